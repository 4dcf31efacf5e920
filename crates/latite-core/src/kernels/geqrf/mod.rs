//! The kernels of the QR factorization, which factor its panels.

pub mod panel;
mod panel_host;
pub mod register_panel;
