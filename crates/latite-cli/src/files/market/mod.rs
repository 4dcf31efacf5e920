//! Matrix Market: a banner, a line of sizes, then one entry on each line.

mod header;
mod lines;
mod number;
mod read;
mod symmetry;
mod write;

pub(super) use header::{Layout, read_header};
pub(super) use lines::Lines;
pub(super) use read::read_values;
pub(super) use write::write;
