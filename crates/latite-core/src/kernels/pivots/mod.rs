//! Kernels that apply row interchanges.

pub mod permute;
pub mod permute_whole;
pub mod pivot_rows;
