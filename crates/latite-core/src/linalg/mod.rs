//! The algorithms, written once over strided views for every device and type.
//!
//! An algorithm trusts its caller: the views agree in device, type and shape, and an output overlaps
//! no input. An input has as many matrices as the output, or one that serves them all.

pub mod blas;
pub mod blocking;
pub mod cholesky;
mod common;
pub mod condition;
pub mod factorization;
pub mod functions;
pub mod inversion;
pub mod lu;
pub mod qr;
pub mod recursion;
pub mod refinement;
pub mod spectral;
