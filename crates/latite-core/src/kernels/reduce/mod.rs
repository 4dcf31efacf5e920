//! Kernels that reduce a vector or a matrix to a few numbers.

pub mod column_sums;
pub mod determinant;
pub mod measure;
pub mod scan;
pub mod sum_parts;
pub mod summary;
pub mod vector;
mod vector_host;
