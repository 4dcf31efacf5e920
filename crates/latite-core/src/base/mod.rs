//! What every other layer stands on: element types, errors, statuses and host memory.

mod error;
mod host_memory;
mod scalar;
mod status;

pub(crate) use error::during;
pub use error::{Error, ErrorKind, Result};
pub use host_memory::{host_collect, host_push, host_repeated, host_with_capacity, host_zeros};
pub use scalar::{Scalar, ScalarType, bf16, c32, c64, f16};
pub use status::Status;
pub(crate) use status::require_ok;
