//! The sum of squares of `prelude/squares.h`, for the host.

use std::ops::Add;

use super::power_of_two;
use crate::base::c64;

/// The sums of middling, small and large values, each at its own scale.
#[derive(Clone, Copy)]
pub struct Squares([f64; 3]);

const SMALL_BELOW: f64 = power_of_two(-511);
const LARGE_ABOVE: f64 = power_of_two(486);
const SCALES: [f64; 3] = [1.0, power_of_two(537), power_of_two(-538)];

impl Squares {
    pub const ZERO: Self = Self([0.0; 3]);

    /// Converts a plain sum of squares, if no overflow or underflow can have mattered to it.
    pub fn from_plain(sum: f64) -> Option<Self> {
        (SMALL_BELOW..LARGE_ABOVE).contains(&sum).then_some(Self([sum, 0.0, 0.0]))
    }

    pub fn of(value: c64) -> Self {
        Self::of_real(value.re) + Self::of_real(value.im)
    }

    fn of_real(value: f64) -> Self {
        let class =
            usize::from(value.abs() < SMALL_BELOW) + 2 * usize::from(value.abs() > LARGE_ABOVE);
        let mut sums = [0.0; 3];
        sums[class] = (value * SCALES[class]).powi(2);
        Self(sums)
    }

    pub fn root(self) -> f64 {
        let [middling, small, large] = [0, 1, 2].map(|class| self.0[class].sqrt() / SCALES[class]);
        if middling.is_nan() { middling } else { small.hypot(middling).hypot(large) }
    }
}

impl Add for Squares {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self([0, 1, 2].map(|class| self.0[class] + other.0[class]))
    }
}

impl std::iter::Sum for Squares {
    fn sum<I: Iterator<Item = Self>>(terms: I) -> Self {
        terms.fold(Self::ZERO, Self::add)
    }
}
