//! The piece of a factorization that a kernel is given.

use std::ops::Range;

use crate::plan::{Device, named_enum};
use crate::view::{PerMatrix, View};

named_enum! {
    /// A way to factor a matrix. Its name is that of its LAPACK routine.
    pub enum Method {
        Lu = "getrf",
        UnpivotedLu = "getrf_unpivoted",
        Cholesky = "potrf",
        /// A solve with these factors is by least squares.
        Qr = "geqrf",
    }
}

impl Method {
    /// Whether each step searches its column for a pivot, and interchanges two rows.
    pub(crate) fn searches_for_pivots(self) -> bool {
        match self {
            Self::Lu => true,
            Self::UnpivotedLu | Self::Cholesky | Self::Qr => false,
        }
    }
}

/// Columns that are yet to be factored, from the diagonal to the bottom of the matrix.
#[derive(Clone, Copy)]
pub struct Block<'a> {
    pub method: Method,
    pub a: View<'a>,
    /// The block's first row and column in the whole matrix, which `ipiv_or_tau` and `statuses` describe.
    pub origin: usize,
    /// LU's pivots or QR's taus. Cholesky has neither.
    pub ipiv_or_tau: PerMatrix<'a>,
    pub statuses: PerMatrix<'a>,
}

impl<'a> Block<'a> {
    /// Whole matrices, with a packed column of pivots or taus and a packed status for each.
    pub fn whole(method: Method, a: View<'a>, ipiv_or_tau: View<'a>, statuses: View<'a>) -> Self {
        let [ipiv_or_tau, statuses] = [ipiv_or_tau, statuses].map(PerMatrix::under);
        Self { method, a, origin: 0, ipiv_or_tau, statuses }
    }

    pub fn leading_columns(self, cols: usize) -> Self {
        Self { a: self.a.col_range(0..cols), ..self }
    }

    /// The trailing block that is left once this many columns are factored.
    pub fn after(self, cols: usize) -> Self {
        let [_, [_, a]] = self.a.quarters(cols);
        Self { a, origin: self.origin + cols, ..self }
    }

    /// The block that starts at the first of these columns and ends with the last.
    pub fn panel(self, cols: &Range<usize>) -> Self {
        self.after(cols.start).leading_columns(cols.len())
    }

    /// This block, with its launches sent to the queue of another handle on the same device.
    pub fn through(self, device: &'a Device) -> Self {
        Self { a: View { device, ..self.a }, ..self }
    }

    /// On `cpu`, this block in a range of the matrices of the batch.
    pub fn matrices(self, range: Range<usize>) -> Self {
        let [ipiv_or_tau, statuses] =
            [self.ipiv_or_tau, self.statuses].map(|array| array.of(range.clone()));
        Self { a: self.a.matrices(range), ipiv_or_tau, statuses, ..self }
    }
}
