//! reduce

pub mod column_sums;
pub mod scan;
pub mod sum_parts;
pub mod summary;
pub mod vector;
