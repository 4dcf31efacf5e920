//! pivots

pub mod permute;
pub mod pivot_rows;
pub mod renumber;
