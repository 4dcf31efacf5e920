//! The eigenproblem of a general matrix, as in LAPACK's `geevx`.
//!
//! The host balances A. The device reduces it to Hessenberg form, A = Q·H·Qᴴ, and forms Q. The host then
//! iterates to the Schur form and finds its vectors.

mod balance;
mod batch;
mod problem;
mod refinement;
mod substitution;
mod vectors;

pub use batch::decompose_general;
