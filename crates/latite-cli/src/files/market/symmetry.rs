//! How the two triangles of a matrix relate.

use latite::{Scalar, c64};
use latite_core::base::host_zeros;

use crate::files::{Cause, HostMatrix};

/// A bit for each element that a file lists, which tells an explicit zero from an absent entry.
///
/// An element beyond the length that it was made with is ignored.
pub struct Listed(Vec<u8>);

impl Listed {
    pub fn new(elements: usize) -> latite::Result<Self> {
        host_zeros(elements.div_ceil(8)).map(Self)
    }

    pub fn insert(&mut self, element: usize) {
        if let Some(bits) = self.0.get_mut(element / 8) {
            *bits |= 1 << (element % 8);
        }
    }

    fn contains(&self, element: usize) -> bool {
        self.0.get(element / 8).is_some_and(|bits| bits & (1 << (element % 8)) != 0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Symmetry {
    General,
    Symmetric,
    Skew,
    Hermitian,
}

impl Symmetry {
    /// The row at which an array file begins column `col`.
    pub fn first_row(self, col: usize) -> usize {
        match self {
            Self::General => 0,
            Self::Symmetric | Self::Hermitian => col,
            Self::Skew => col + 1,
        }
    }

    /// The entries that an array file lists.
    pub fn array_entries(self, rows: usize, cols: usize) -> usize {
        let below_diagonal = || rows * rows.saturating_sub(1) / 2;
        match self {
            Self::General => rows * cols,
            Self::Symmetric | Self::Hermitian => below_diagonal() + rows,
            Self::Skew => below_diagonal(),
        }
    }

    /// The value at (j, i), given the one at (i, j).
    fn mirror<T: Scalar>(self, value: T) -> T {
        match self {
            Self::General | Self::Symmetric => value,
            Self::Skew => T::from_c64(-value.to_c64()),
            Self::Hermitian => T::from_c64(value.to_c64().conj()),
        }
    }

    fn agree<T: Scalar>(self, value: T, opposite: T) -> bool {
        self.mirror(value) == opposite || value.to_c64().is_nan() && opposite.to_c64().is_nan()
    }

    pub fn check_diagonal(self, row: usize, col: usize, value: c64) -> Result<(), Cause> {
        match self {
            Self::Skew if row == col && value != c64::ZERO => Err(Cause::SkewDiagonal(row + 1)),
            Self::Hermitian if row == col && value.im != 0.0 => {
                Err(Cause::HermitianDiagonal(row + 1))
            }
            _ => Ok(()),
        }
    }

    /// Fills in the mirror image of each non-zero entry, whichever triangle it is in.
    ///
    /// This fails with the row and column of an upper entry that contradicts the lower one.
    pub fn expand<T: Scalar>(
        self,
        matrix: &mut HostMatrix<T>,
        listed: &Listed,
    ) -> Result<(), (usize, usize)> {
        // A band of columns at a time, so that the walk along rows stays in the cache.
        const BAND: usize = 32;
        if self == Self::General {
            return Ok(());
        }
        let (order, values) = (matrix.rows, &mut matrix.values);
        for first_col in (0..order).step_by(BAND) {
            for row in first_col..order {
                for col in first_col..row.min(first_col + BAND) {
                    let (lower, upper) = (row + col * order, col + row * order);
                    if listed.contains(lower) && listed.contains(upper) {
                        if !self.agree(values[lower], values[upper]) {
                            return Err((col, row));
                        }
                    } else if values[lower] != T::ZERO {
                        values[upper] = self.mirror(values[lower]);
                    } else if values[upper] != T::ZERO {
                        values[lower] = self.mirror(values[upper]);
                    }
                }
            }
        }
        Ok(())
    }
}
