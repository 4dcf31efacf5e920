//! The size of each matrix of a spectral problem, and how it has fared.

use std::sync::atomic::{AtomicI32, Ordering};

use super::{Operation, Rescaling};
use crate::base::{Result, Status, c64, host_collect};
use crate::kernels::pivots::renumber::Renumbering;
use crate::view::{PerMatrixBuffer, View};

// These are the constants of `scale.h`.
const EXPONENT_BIAS: i32 = 2048;
const NON_FINITE: i32 = i32::MAX;
/// A vector's length is less than its largest element times this power of two.
const HEADROOM: i32 = 32;

#[derive(Clone, Copy)]
pub enum Failure {
    Overflowed = 1,
    NotConverged = 2,
}

/// A `Scale` of `scale.h` for each matrix, on the device.
///
/// The spectral kernels take matrices whose largest part is from 1 to 2. Then no square overflows,
/// one that underflows does not matter, and nothing is NaN: such a matrix is taken as zero.
pub struct Scales {
    pub(in crate::kernels) runs: PerMatrixBuffer,
    /// If it is not 0, a matrix is only scaled down, until its finite elements are within this power of two.
    pub(super) kept_exponent: i32,
}

impl Scales {
    pub fn unset(a: &View) -> Result<Self> {
        Ok(Self { runs: PerMatrixBuffer::of_integers(a.device, a.count(), 2)?, kept_exponent: 0 })
    }

    /// Of a Hermitian matrix, here and below, only the lower triangle is read or written.
    pub fn of(a: View, is_hermitian: bool) -> Result<Self> {
        Self::measure(a, is_hermitian, 0)
    }

    fn measure(a: View, is_hermitian: bool, kept_exponent: i32) -> Result<Self> {
        let mut scales = Self { kept_exponent, ..Self::unset(&a)? };
        scales.runs.clear()?;
        Rescaling { operation: Operation::Measure(&scales), from: a, to: a, is_hermitian }.run()?;
        Ok(scales)
    }

    /// Runs a linear map from B to X, where a length of B's columns may overflow though X does not.
    ///
    /// `map` finds B in `room`, which may be B itself, and a little smaller if it is near the end of the
    /// range. X has as many matrices, and is scaled back afterwards.
    pub fn with_headroom([b, room, x]: [View; 3], map: impl FnOnce() -> Result<()>) -> Result<()> {
        let limit = if b.scalar.is_double() { f64::MAX_EXP } else { f32::MAX_EXP };
        let scales = Self::measure(b, false, limit - HEADROOM)?;
        scales.normalise(b, room, false)?;
        map()?;
        scales.restore([x.rows(), x.cols()], x, x, false)
    }

    /// Copies `from`, times a power of two for each matrix. `to` may be the same view.
    pub fn normalise(&self, from: View, to: View, is_hermitian: bool) -> Result<()> {
        Rescaling { operation: Operation::Normalise(self), from, to, is_hermitian }.run()
    }

    /// Copies `from`, and undoes the scaling on so many diagonals below and above the main one.
    /// There, a matrix that was not finite gets NaN.
    pub fn restore(
        &self,
        band: [usize; 2],
        from: View,
        to: View,
        is_hermitian: bool,
    ) -> Result<()> {
        Rescaling { operation: Operation::Restore(self, band), from, to, is_hermitian }.run()
    }

    /// The same for all of a column.
    pub fn restore_values(&self, values: View) -> Result<()> {
        self.restore([values.rows(), 0], values, values, false)
    }

    /// Waits.
    pub fn read_statuses(&self) -> Result<Vec<Status>> {
        host_collect(self.runs.to_integers()?.as_chunks().0.iter().copied().map(Self::status_of))
    }

    /// Enqueues [`Status::code`] of each, into integers in a view of `f32`.
    pub fn write_statuses(&self, to: View) -> Result<()> {
        Renumbering::FromScale.run(self.runs.integers(), to)
    }

    pub(in crate::kernels) fn status_of([size, failure]: [i32; 2]) -> Status {
        match failure {
            _ if is_non_finite(size) => Status::NonFinite { column: (NON_FINITE - size) as usize },
            0 => Status::Ok,
            _ if failure == Failure::NotConverged as i32 => Status::NotConverged,
            _ => Status::Overflow,
        }
    }

    pub(in crate::kernels) fn on_host(&self, matrix: usize) -> HostScale<'_> {
        let fields = self.runs.per_matrix().on_host::<i32>(matrix).cast::<[AtomicI32; 2]>();
        // SAFETY: the run has two integers, and host kernels reach them in no other way.
        HostScale { fields: unsafe { &*fields }, kept_exponent: self.kept_exponent }
    }
}

fn is_non_finite(size: i32) -> bool {
    size > 2 * EXPONENT_BIAS
}

/// One matrix's `Scale`, on `cpu`.
pub struct HostScale<'a> {
    fields: &'a [AtomicI32; 2],
    kept_exponent: i32,
}

impl HostScale<'_> {
    /// Takes account of the elements of a column.
    pub fn measure(&self, col: usize, values: impl Iterator<Item = c64>) {
        // Sizes order as their bits do, with infinity and NaN on top.
        let bits = values.map(|value| value.re.abs().to_bits().max(value.im.abs().to_bits()));
        let kept = self.kept_exponent;
        let bits = bits.filter(|bits| kept == 0 || *bits < f64::INFINITY.to_bits());
        let code = match f64::from_bits(bits.max().unwrap_or(0)) {
            0.0 => 0,
            size if kept > 0 && exponent_of(size) <= kept => 0,
            size if size.is_finite() => exponent_of(size) - kept + EXPONENT_BIAS,
            _ => NON_FINITE - col.min(NON_FINITE as usize / 2) as i32,
        };
        self.fields[0].fetch_max(code, Ordering::Relaxed);
    }

    /// The size, as two factors since the whole may be out of range. Any other than a finite matrix
    /// that is not zero has zero or NaN.
    pub fn factors(&self) -> [f64; 2] {
        match self.fields[0].load(Ordering::Relaxed) {
            0 if self.kept_exponent > 0 => [1.0; 2],
            0 => [0.0; 2],
            size if is_non_finite(size) => [f64::NAN; 2],
            size => {
                let power = size - EXPONENT_BIAS;
                [power / 2, power - power / 2].map(|power| 2f64.powi(power))
            }
        }
    }

    pub fn report(&self, failure: Failure) {
        self.fields[1].fetch_max(failure as i32, Ordering::Relaxed);
    }
}

/// C's `ilogb`, of a positive finite number.
pub fn exponent_of(size: f64) -> i32 {
    let field = |size: f64| (size.to_bits() >> 52) as i32 - 1023;
    if size.is_normal() { field(size) } else { field(size * 2f64.powi(64)) - 64 }
}
