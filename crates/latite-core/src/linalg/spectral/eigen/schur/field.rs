//! The arithmetic of the host's eigensolver, which is in double precision whatever a matrix's type.

use std::ops::{Div, Mul};

use crate::base::c64;
use crate::kernels::host::{Element, power_of_two};

/// The distance from 1 to the next `f64`.
pub const ULP: f64 = f64::EPSILON;
/// In a matrix whose largest element is near 1, anything smaller is as good as zero. Its product with
/// an ulp is still a normal number.
pub const TINY: f64 = f64::MIN_POSITIVE / ULP;

/// `f64` or `c64`.
pub trait Field: Element + Mul<f64, Output = Self> + Div<f64, Output = Self> + From<f64> {
    const IS_COMPLEX: bool = Self::TYPE.is_complex();

    /// Divides, with no overflow or underflow on the way.
    fn over(self, divisor: Self) -> Self;

    #[inline(always)]
    fn conjugate(self) -> Self {
        self.conjugate_if(true)
    }

    /// Multiplies by 2 to any power.
    #[inline(always)]
    fn ldexp(mut self, mut exponent: i32) -> Self {
        const STEP: i32 = 1000;
        while exponent.abs() > STEP {
            self = self * power_of_two(STEP * exponent.signum());
            exponent -= STEP * exponent.signum();
        }
        self * power_of_two(exponent)
    }
}

impl Field for f64 {
    #[inline(always)]
    fn over(self, divisor: Self) -> Self {
        self / divisor
    }
}

impl Field for c64 {
    #[inline(always)]
    fn over(self, divisor: Self) -> Self {
        let size = divisor.l1_norm();
        self * ((divisor / size).inv()) / size
    }
}

/// The largest real or imaginary part in absolute value, which is NaN if any is.
#[inline(always)]
pub fn largest_part<T: Field>(values: &[T]) -> f64 {
    // Sizes order as their bits do, with NaN on top, and maxima of integers use SIMD.
    let bits =
        bytemuck::cast_slice::<T, f64>(values).iter().map(|part| part.abs().to_bits() as i64);
    f64::from_bits(bits.max().unwrap_or(0) as u64)
}

/// C's `ilogb` of a finite size, or 0 for zero.
pub fn exponent_of(size: f64) -> i32 {
    if size == 0.0 { 0 } else { crate::kernels::elementwise::scales::exponent_of(size) }
}
