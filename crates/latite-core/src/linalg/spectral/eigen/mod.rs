//! Eigenvalues and eigenvectors.

mod general;
mod generalized;
mod hermitian;
mod schur;

pub use general::decompose_general;
pub use generalized::{Generalized, Sygst, standardise};
pub use hermitian::{decompose_generalized, decompose_hermitian};
pub use schur::Hseqr;
