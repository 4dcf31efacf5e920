//! The statuses of a batch, as kernels write them.

use super::{PerMatrixBuffer, View};
use crate::base::{Result, Scalar, Status, c64, host_collect, host_zeros};
use crate::plan::Device;

/// One status per matrix, on the device.
///
/// Each is 0, LAPACK's `info` for a pivot that cannot be used, or `-info` for one that is not finite.
pub(crate) struct Statuses(pub PerMatrixBuffer);

impl Statuses {
    /// They are arbitrary until they are cleared, or a kernel overwrites them.
    pub fn unset(device: &Device, count: usize) -> Result<Self> {
        PerMatrixBuffer::of_integers(device, count, 1).map(Self)
    }

    /// The statuses that these factors imply, by which of their finite pivots are usable.
    pub fn from_diagonal(factors: View, is_usable: fn(c64) -> bool) -> Result<Self> {
        let (diagonal, order) = (factors.diagonal().to_c64()?, factors.diagonal().rows());
        let code_of = |matrix: usize| {
            Self::code_of(diagonal[matrix * order..][..order].iter().copied(), is_usable)
        };
        let mut codes = host_zeros(factors.count())?;
        codes.iter_mut().enumerate().for_each(|(matrix, code)| *code = code_of(matrix));
        Ok(Self(PerMatrixBuffer::from_values(factors.device, codes.len(), &codes)?))
    }

    /// The code of one matrix with these pivots. One that is not finite takes precedence.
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

    /// The same, for a pivot whose root is to be taken.
    #[inline(always)]
    pub fn note_cholesky_pivot<T: Scalar>(code: &mut i32, column: usize, pivot: T) {
        let pivot = pivot.to_c64().re;
        if *code == 0 && !(pivot > 0.0 && pivot.is_finite()) {
            *code = Self::code(column, pivot.is_finite());
        }
    }

    /// Waits for the codes. `unusable` is what a finite but unusable pivot means to the caller.
    pub fn read(&self, unusable: fn(usize) -> Status) -> Result<Vec<Status>> {
        let decode = |code: i32| match code {
            0 => Status::Ok,
            1.. => unusable(code as usize - 1),
            _ => Status::NonFinite { column: code.unsigned_abs() as usize - 1 },
        };
        host_collect(self.0.to_integers()?.into_iter().map(decode))
    }
}
