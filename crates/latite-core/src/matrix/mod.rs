//! Matrices and views whose element type is known at compile time.

mod arguments;
mod display;
mod owned;
mod triangular;
mod views;

pub use arguments::{AsMatMut, AsMatRef};
pub use owned::Mat;
pub use triangular::{Triangular, TriangularMut};
pub(crate) use views::require_host;
pub use views::{MatMut, MatRef};
