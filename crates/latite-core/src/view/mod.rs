//! Where elements lie: layouts, and views whose element type is a run-time value.

mod band;
mod layout;
mod list;
mod per_matrix;
mod scratch;
mod statuses;
mod strided;
mod triangle;

pub(crate) use band::{Band, Diagonal};
pub use layout::Layout;
pub use list::List;
pub(crate) use per_matrix::{PerMatrix, PerMatrixBuffer};
pub(crate) use scratch::{CACHE_LINE_BYTES, Scratch};
pub(crate) use statuses::Statuses;
pub(crate) use strided::View;
pub(crate) use triangle::{Triangle, TriangularView};
