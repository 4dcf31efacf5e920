//! getrf

pub mod lu_panel;
