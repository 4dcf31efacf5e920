//! Eigenvalues and eigenvectors.

mod general;
mod generalized;
mod hermitian;
mod schur;

pub(crate) use general::decompose_general;
pub use general::{Eigen, EigenOptions};
pub use generalized::{Generalized, reduce_to_standard};
pub(crate) use generalized::{Sygst, standardise};
pub use hermitian::HermitianEigen;
pub(crate) use hermitian::{decompose_generalized, decompose_hermitian};
pub(crate) use schur::Hseqr;
