//! The product of a matrix with its own transpose or adjoint.

use super::product::{checked, traced};
use crate::error::during;
use crate::kernels::gemm::Product;
use crate::matrix::{TriangularView, View};
use crate::{MatRef, Result, Scalar, TriangularMut, c64};

/// C = α·A·Aᵀ + β·C on one triangle, for each matrix of a batch. A single A serves the whole batch.
pub fn syrk<T: Scalar>(alpha: T, a: MatRef<T>, beta: T, c: TriangularMut<T>) -> Result<()> {
    during("syrk", || update_rank(false, alpha.to_c64(), a.view, beta.to_c64(), c.inner))
}

/// C = α·A·Aᴴ + β·C, like [`syrk`]. The imaginary parts of C's diagonal are ignored, and become zero.
///
/// ```
/// use latite::{Device, Mat, c32, herk};
///
/// let device = Device::best()?;
/// let a = Mat::from_slice(&device, 1, 1, &[c32::new(3.0, 4.0)])?;
/// let mut c = Mat::zeros(&device, 1, 1)?;
/// herk(1.0, a.view(), 0.0, c.view_mut().lower())?;
/// assert_eq!(c.to_vec()?, [c32::new(25.0, 0.0)]);
/// # Ok::<(), latite::Error>(())
/// ```
pub fn herk<T: Scalar>(
    alpha: T::RealPart,
    a: MatRef<T>,
    beta: T::RealPart,
    c: TriangularMut<T>,
) -> Result<()> {
    during("herk", || update_rank(true, alpha.to_c64(), a.view, beta.to_c64(), c.inner))
}

pub(crate) fn update_rank(
    is_hermitian: bool,
    alpha: c64,
    a: View,
    beta: c64,
    c: TriangularView,
) -> Result<()> {
    let (b, triangle, c) = (a.transpose().conjugate_if(is_hermitian), Some(c.triangle), c.view);
    let product = traced(checked(Product { alpha, a, b, beta, c, triangle })?);
    if is_hermitian && c.scalar.is_complex() { product.run_hermitian() } else { product.run() }
}
