//! Kernels that work on each element alone: copies, fills, scalings and BLAS of level 1.

pub mod assemble;
pub mod convert;
pub mod copy;
pub mod map;
pub mod renumber;
pub mod rescale;
pub mod scales;
