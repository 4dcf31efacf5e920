//! BLAS. Each function only names an operation and its operands.

mod band;
mod level1;
mod level2;
mod level3;
mod rotation;

pub use band::*;
pub use level1::*;
pub use level2::*;
pub use level3::*;
pub use rotation::*;
