//! The arithmetic of `prelude/scalar.h`, for the host.

use crate::{Scalar, c32, c64};

/// A scalar that host kernels and faer compute with.
pub trait Element: Scalar + faer::traits::ComplexField {
    fn conjugate_if(self, condition: bool) -> Self;

    /// |re| + |im|, by which LAPACK picks pivots.
    fn magnitude(self) -> f64;

    /// Divides each value, without overflow in between.
    fn divide_all(values: &mut [Self], divisor: Self);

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
            fn scaled(self, coefficient: Self) -> Self {
                if coefficient.im == 0.0 { self * coefficient.re } else { self * coefficient }
            }
        }
    };
}
impl_element!(f32, c32);
impl_element!(f64, c64);
