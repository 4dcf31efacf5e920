//! geqrf

pub mod qr_panel;
