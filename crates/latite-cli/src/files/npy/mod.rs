//! NumPy's `.npy`: a Python dictionary that gives type, order and shape, then the raw elements.

mod element;
mod header;
mod read;
mod write;

pub(super) use header::{Layout, read_header};
pub(super) use read::read_values;
pub(super) use write::write;
