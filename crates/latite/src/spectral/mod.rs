//! Eigenvalues, singular values, and the reductions under them.

mod eigen;
mod hermitian;
mod reduction;
mod schur;
mod svd;

pub use eigen::*;
pub use hermitian::*;
pub use reduction::*;
pub use schur::*;
pub use svd::*;
