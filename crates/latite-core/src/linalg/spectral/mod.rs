//! Eigenproblems, the SVD and the reductions under them.

pub mod divide;
pub mod eigen;
pub mod svd;
pub mod two_sided;
