//! The algorithms, written once over views for every device and type.

pub mod blas;
pub mod blocking;
pub mod cholesky;
pub mod condition;
pub mod factorization;
pub mod inversion;
pub mod lu;
pub mod non_finite;
pub mod offload;
pub mod qr;
pub mod recursion;
pub mod refinement;
pub mod spectral;
