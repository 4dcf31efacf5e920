//! Eigenvalues and eigenvectors, and the Schur form.

mod device;
mod general;
mod generalized;
mod hermitian;
mod host;
mod problem;
mod schur;

pub use general::{decompose_general, reorder};
pub use generalized::{Generalized, Sygst, standardise};
pub use hermitian::{decompose_generalized, decompose_hermitian};
pub use problem::{Eigenproblem, SchurForms};
pub use schur::Hseqr;
