//! level2

pub mod band;
pub mod gemv;
pub mod outer;
