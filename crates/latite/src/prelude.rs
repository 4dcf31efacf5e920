//! What the typed shells over the operations need.

pub use latite_core::base::*;
pub use latite_core::matrix::{AsMatMut, AsMatRef, Mat, MatMut, MatRef, Triangular, TriangularMut};
pub use latite_core::ops::{self, *};

pub use crate::call::*;
pub(crate) use crate::factors::*;
