//! What every other layer stands on: element types, errors, statuses and host memory.

mod error;
mod host_memory;
mod scalar;
mod status;

pub use error::{Error, ErrorKind, Result, during, require_ok};
pub use host_memory::{host_collect, host_push, host_repeated, host_with_capacity, host_zeros};
pub use scalar::{Element, Scalar, ScalarType, bf16, c32, c64, f16};
pub use status::{Failure, Status};
