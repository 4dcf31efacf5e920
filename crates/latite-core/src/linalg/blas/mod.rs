//! The routines of BLAS that are more than one kernel.

mod norm;
mod rank_update;
mod reduction;
mod structured_product;
mod triangular_inverse;
mod triangular_solve;

pub use norm::Norm;
pub(crate) use norm::{Fetch, column_lengths, column_norms, enqueue_norms, norms};
pub(crate) use rank_update::RankUpdate;
pub(crate) use reduction::real_column_dots;
pub(crate) use structured_product::{Expansion, Mirrored, StructuredProduct, multiply_triangular};
pub(crate) use triangular_inverse::invert_triangle;
pub(crate) use triangular_solve::{Trsm, solve_triangular};

use super::common::*;

/// Copies a batch to one of the same shape.
pub(crate) fn copy(from: View, to: View) -> Result<()> {
    copy::plain(from.paired_with(&to), to)
}
