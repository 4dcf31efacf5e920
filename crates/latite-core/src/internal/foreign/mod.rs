//! The routines as the C and Python interfaces need them.
//!
//! Types are run-time values, and every result goes to the caller's memory: pivots and statuses too.
//! Nothing waits unless it says so, and no memory is kept from one call to the next.
//!
//! A status is 0, LAPACK's `info`, or `-info` where a value is not finite.

mod factors;
mod operand;
mod spectra;
mod statuses;
mod uneven;

pub use factors::{Factors, Pivots, solve};
pub use operand::{Element, Operand, Temporary};
pub use spectra::*;
pub use statuses::{explain_failures, find_non_finite, keep_non_finite, triangle_status};
pub use uneven::{Part, Uneven};

pub use crate::kernels::Method;
pub use crate::kernels::latrd::two_sided::Form;
pub use crate::kernels::scattered::Axis;
pub use crate::linalg::qr::Turn;
