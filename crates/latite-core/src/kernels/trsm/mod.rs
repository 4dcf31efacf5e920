//! The kernels of the triangular solves.

pub mod fused;
pub mod substitution;
mod substitution_host;
pub mod trsv;
mod trsv_host;
