//! Determinants, from the diagonal of U and the interchanges.

use crate::base::c64;
use crate::kernels::host::power_of_two;

/// 2²⁵⁶. The product of two numbers within this factor of 1 is far from the ends of the range.
const BASE: f64 = power_of_two(256);

/// `digits · BASE^power`, which cannot overflow or underflow.
#[derive(Clone, Copy)]
pub struct Determinant {
    digits: c64,
    power: i64,
}

impl Determinant {
    fn new(mut digits: c64, mut power: i64) -> Self {
        while digits.is_finite() && digits.l1_norm() > BASE {
            (digits, power) = (digits / BASE, power + 1);
        }
        while digits != c64::ZERO && digits.l1_norm() < BASE.recip() {
            (digits, power) = (digits * BASE, power - 1);
        }
        Self { digits, power }
    }

    /// The determinant of a matrix with this diagonal of U and these interchanges.
    pub fn of(diagonal: impl Iterator<Item = c64>, pivots: &[i32]) -> Self {
        let signed = diagonal
            .zip(pivots)
            .enumerate()
            .map(|(row, (element, &pivot))| if pivot as usize == row { element } else { -element });
        signed.fold(Self::new(c64::ONE, 0), Self::times)
    }

    fn times(self, factor: c64) -> Self {
        let factor = Self::new(factor, 0);
        Self::new(self.digits * factor.digits, self.power + factor.power)
    }

    pub fn value(self) -> c64 {
        // So many steps take any digits out of range.
        let steps = self.power.unsigned_abs().min(8);
        let step = if self.power > 0 { BASE } else { BASE.recip() };
        (0..steps).fold(self.digits, |value, _| value * step)
    }

    pub fn sign(self) -> c64 {
        if self.digits == c64::ZERO { c64::ZERO } else { self.digits / self.digits.norm() }
    }

    pub fn log_abs(self) -> f64 {
        self.digits.norm().ln() + self.power as f64 * BASE.ln()
    }
}
