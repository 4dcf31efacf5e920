//! The kernels of the Cholesky factorization.

pub mod panel;
mod panel_host;
pub mod tiles;
