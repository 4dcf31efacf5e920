//! trsm

pub mod strip;
pub mod substitution;
pub mod trsv;
