//! potrf

pub mod cholesky_panel;
pub mod cholesky_tiles;
