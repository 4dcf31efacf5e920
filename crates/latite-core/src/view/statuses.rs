//! The statuses of a batch, as kernels write them.

use crate::base::{Scalar, c64};

/// One status per matrix, on the device.
///
/// A status is 0, LAPACK's `info` for a pivot that cannot be used, or `-info` for one that is not
/// finite.
pub(crate) struct Statuses;

impl Statuses {
    /// The code of one matrix with these pivots. A pivot that is not finite takes precedence.
    pub fn code_of(pivots: impl Iterator<Item = c64>, is_usable: fn(c64) -> bool) -> i32 {
        let failures =
            pivots.enumerate().filter(|(_, pivot)| !(pivot.is_finite() && is_usable(*pivot)));
        let first = failures.min_by_key(|(_, pivot)| pivot.is_finite());
        first.map_or(0, |(column, pivot)| Self::code(column, pivot.is_finite()))
    }

    /// The code of a matrix that first fails at this column.
    fn code(column: usize, is_finite: bool) -> i32 {
        let info = column as i32 + 1;
        if is_finite { info } else { -info }
    }

    /// Updates a matrix's code on the host, as `prelude/status.h` does on a device.
    #[inline(always)]
    pub fn note_pivot<T: Scalar>(code: &mut i32, column: usize, pivot: T) {
        let is_finite = pivot.to_c64().is_finite();
        if *code == 0 && (pivot == T::ZERO || !is_finite) {
            *code = Self::code(column, is_finite);
        }
    }

    /// Like [`Self::note_pivot`], for a Cholesky pivot, which must be positive.
    #[inline(always)]
    pub fn note_cholesky_pivot<T: Scalar>(code: &mut i32, column: usize, pivot: T) {
        let pivot = pivot.to_c64().re;
        if *code == 0 && !(pivot > 0.0 && pivot.is_finite()) {
            *code = Self::code(column, pivot.is_finite());
        }
    }
}
