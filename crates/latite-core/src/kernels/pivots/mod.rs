//! Kernels that apply row interchanges.

pub mod permute;
pub mod pivot_rows;
