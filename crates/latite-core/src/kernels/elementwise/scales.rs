//! The magnitude of each matrix of a spectral problem, and its failure if it has one.

use std::sync::atomic::{AtomicI32, Ordering};

use crate::base::Status;
use crate::kernels::common::*;
use crate::view::Array;

pub const SCALE: &str = kernel_file!("scale.h");

// These are the constants of `scale.h`.
const EXPONENT_BIAS: i32 = 2048;
const NON_FINITE: i32 = i32::MAX;
pub(in crate::kernels) const MAX_FINITE_SIZE: i32 = 2 * EXPONENT_BIAS;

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
    pub(in crate::kernels) runs: Array,
    /// If this is not 0, a matrix is only scaled down, until its finite elements are within this power of two.
    pub(super) kept_exponent: i32,
}

impl Scales {
    pub fn unset(a: &View) -> Result<Self> {
        Ok(Self {
            runs: Array::unset(a.device, ScalarType::I32, a.count(), [2, 1])?,
            kept_exponent: 0,
        })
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
        let run = PerMatrix::under(self.runs.storage()).on_host::<i32>(matrix);
        // SAFETY: the run has two integers, and host kernels reach them in no other way.
        HostScale { fields: unsafe { &*run.cast() }, kept_exponent: self.kept_exponent }
    }
}

fn is_non_finite(size: i32) -> bool {
    size > MAX_FINITE_SIZE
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

    /// The size, as two factors since the whole may be out of range. They are zero for a matrix
    /// of zeros, and NaN for one that is not finite.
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
