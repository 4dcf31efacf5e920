//! The kernels of the LU factorization, which factor its panels.

pub mod panel;
mod panel_host;
pub mod register_panel;
