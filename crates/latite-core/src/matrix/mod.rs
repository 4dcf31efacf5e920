//! Matrices, and views of them.

mod compact;
mod owned;
mod structured;
mod typed;

pub use compact::{Banded, BandedTriangle, Packed, PackedMut};
pub use owned::Mat;
pub use structured::{Hermitian, Symmetric, Triangular, TriangularMut};
pub use typed::{MatMut, MatRef};

pub(crate) use owned::Stored;
pub(crate) use typed::{over_handle, require_host};
