//! Where elements lie: layouts, views and batches, whose element type is a run-time value.

mod array;
mod band;
mod batch;
mod layout;
mod list;
mod orientation;
mod per_matrix;
mod scratch;
mod statuses;
mod strided;
mod triangle;

pub use array::Array;
pub(crate) use band::{Band, Diagonal};
pub use batch::{Axis, Batch, Operand};
pub(crate) use batch::{Placement, offset_along};
pub use layout::Layout;
pub use list::List;
pub use orientation::{Orientation, Transposition};
pub(crate) use per_matrix::{PerMatrix, PerMatrixBuffer};
pub(crate) use scratch::{CACHE_LINE_BYTES, PACK_BYTES, Scratch};
pub(crate) use statuses::Statuses;
pub(crate) use strided::{Pages, View};
pub(crate) use triangle::TriangularView;
pub use triangle::{Part, Triangle};
