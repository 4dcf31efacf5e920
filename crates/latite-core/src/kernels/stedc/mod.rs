//! stedc

pub mod bisection;
pub mod chain;
pub mod merge;
pub mod sweeps;
