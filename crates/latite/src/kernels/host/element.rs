//! The arithmetic of `prelude/scalar.h`, for the host.

use std::array::from_fn;

use crate::{Scalar, c32, c64};

/// A scalar that host kernels and faer compute with.
pub trait Element: Scalar + faer::traits::ComplexField {
    fn conjugate_if(self, condition: bool) -> Self;

    /// |re| + |im|, by which LAPACK picks pivots.
    fn magnitude(self) -> f64;

    /// Orders as the magnitude does, with NaN on top. Maxima of integers use SIMD.
    #[inline(always)]
    fn merit(self) -> i64 {
        self.magnitude().abs().to_bits() as i64
    }

    fn root_of_real_part(self) -> Self;

    fn over_real_part(self, divisor: Self) -> Self;

    fn times_real_part(self, factor: Self) -> Self;

    /// Divides each value, without overflow in between.
    fn divide_all(values: &mut [Self], divisor: Self);

    /// The same, with a divisor for each lane.
    fn divide_lanes<'a, const LANES: usize>(
        values: impl Iterator<Item = &'a mut [Self; LANES]>,
        divisors: [Self; LANES],
    );

    /// Multiplies by a coefficient. A real one scales each part alone, so infinities gain no NaN.
    fn scaled(self, coefficient: Self) -> Self;
}

macro_rules! impl_element {
    ($real:ty, $complex:ty) => {
        impl Element for $real {
            #[inline(always)]
            fn conjugate_if(self, _: bool) -> Self {
                self
            }
            #[inline(always)]
            fn magnitude(self) -> f64 {
                self.abs().into()
            }
            #[inline(always)]
            fn divide_all(values: &mut [Self], divisor: Self) {
                values.iter_mut().for_each(|value| *value /= divisor);
            }
            #[inline(always)]
            fn divide_lanes<'a, const LANES: usize>(
                values: impl Iterator<Item = &'a mut [Self; LANES]>,
                divisors: [Self; LANES],
            ) {
                values.for_each(|pack| *pack = from_fn(|lane| pack[lane] / divisors[lane]));
            }
            #[inline(always)]
            fn root_of_real_part(self) -> Self {
                self.sqrt()
            }
            #[inline(always)]
            fn over_real_part(self, divisor: Self) -> Self {
                self / divisor
            }
            #[inline(always)]
            fn times_real_part(self, factor: Self) -> Self {
                self * factor
            }
            #[inline(always)]
            fn scaled(self, coefficient: Self) -> Self {
                self * coefficient
            }
        }

        impl Element for $complex {
            #[inline(always)]
            fn conjugate_if(self, condition: bool) -> Self {
                if condition { self.conj() } else { self }
            }
            #[inline(always)]
            fn magnitude(self) -> f64 {
                self.l1_norm().into()
            }
            #[inline(always)]
            fn divide_all(values: &mut [Self], divisor: Self) {
                let size = divisor.re.abs().max(divisor.im.abs());
                let inverse_of_unit = (divisor / size).inv();
                if size < 1.0 {
                    values.iter_mut().for_each(|value| *value = *value * inverse_of_unit / size);
                } else {
                    values.iter_mut().for_each(|value| *value = *value / size * inverse_of_unit);
                }
            }
            #[inline(always)]
            fn divide_lanes<'a, const LANES: usize>(
                values: impl Iterator<Item = &'a mut [Self; LANES]>,
                divisors: [Self; LANES],
            ) {
                let sizes: [$real; LANES] =
                    from_fn(|lane| divisors[lane].re.abs().max(divisors[lane].im.abs()));
                let inverses: [Self; LANES] = from_fn(|lane| (divisors[lane] / sizes[lane]).inv());
                // One of the two divisions is by 1, which spares the lanes a branch.
                values.for_each(|pack| {
                    *pack = from_fn(|lane| {
                        pack[lane] / sizes[lane].max(1.0) * inverses[lane] / sizes[lane].min(1.0)
                    })
                });
            }
            #[inline(always)]
            fn root_of_real_part(self) -> Self {
                self.re.sqrt().into()
            }
            #[inline(always)]
            fn over_real_part(self, divisor: Self) -> Self {
                self / divisor.re
            }
            #[inline(always)]
            fn times_real_part(self, factor: Self) -> Self {
                self * factor.re
            }
            #[inline(always)]
            fn scaled(self, coefficient: Self) -> Self {
                if coefficient.im == 0.0 { self * coefficient.re } else { self * coefficient }
            }
        }
    };
}
impl_element!(f32, c32);
impl_element!(f64, c64);
