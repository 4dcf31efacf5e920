//! Rank updates, which are products with a transpose or an adjoint.

use super::product::{checked, traced};
use crate::base::{Result, Scalar, c64, during};
use crate::gemm;
use crate::kernels::gemm::Product;
use crate::kernels::level2::gemv::Mirror;
use crate::kernels::level2::outer::Update;
use crate::matrix::{MatMut, MatRef, TriangularMut};
use crate::view::{TriangularView, View};

/// C = α·A·Aᵀ + β·C on one triangle, for each matrix of a batch. A single A serves the whole batch.
pub fn syrk<T: Scalar>(alpha: T, a: MatRef<T>, beta: T, c: TriangularMut<T>) -> Result<()> {
    during("syrk", || RankUpdate::new(false, alpha, a, None, beta, c).run())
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
    during("herk", || RankUpdate::new(true, alpha, a, None, beta, c).run())
}

/// C = α·A·Bᵀ + α·B·Aᵀ + β·C, like [`syrk`].
pub fn syr2k<T: Scalar>(
    alpha: T,
    a: MatRef<T>,
    b: MatRef<T>,
    beta: T,
    c: TriangularMut<T>,
) -> Result<()> {
    during("syr2k", || RankUpdate::new(false, alpha, a, Some(b), beta, c).run())
}

/// C = α·A·Bᴴ + conj(α)·B·Aᴴ + β·C, like [`herk`].
pub fn her2k<T: Scalar>(
    alpha: T,
    a: MatRef<T>,
    b: MatRef<T>,
    beta: T::RealPart,
    c: TriangularMut<T>,
) -> Result<()> {
    during("her2k", || RankUpdate::new(true, alpha, a, Some(b), beta, c).run())
}

/// A += α·x·yᵀ, for an X and a Y that are one column. For x·yᴴ, conjugate the view of y.
///
/// ```
/// use latite::{Device, Mat, ger};
///
/// let device = Device::best()?;
/// let x = Mat::from_slice(&device, 2, 1, &[1.0f32, 10.0])?;
/// let mut a = Mat::zeros(&device, 2, 2)?;
/// ger(2.0, x.view(), x.view().reverse_rows(), a.view_mut())?;
/// assert_eq!(a.to_vec()?, [20.0, 200.0, 2.0, 20.0]);
/// # Ok::<(), latite::Error>(())
/// ```
#[doc(alias("geru", "gerc"))]
pub fn ger<T: Scalar>(alpha: T, x: MatRef<T>, y: MatRef<T>, a: MatMut<T>) -> Result<()> {
    during("ger", || {
        [x.view, y.view].iter().try_for_each(View::require_column)?;
        gemm(alpha, x, y.transpose(), T::ONE, a)
    })
}

/// [`syrk`] with β = 1, for an X that is one column.
pub fn syr<T: Scalar>(alpha: T, x: MatRef<T>, a: TriangularMut<T>) -> Result<()> {
    during("syr", || x.view.require_column().and_then(|()| syrk(alpha, x, T::ONE, a)))
}

/// [`herk`] with β = 1, for an X that is one column.
pub fn her<T: Scalar>(alpha: T::RealPart, x: MatRef<T>, a: TriangularMut<T>) -> Result<()> {
    during("her", || x.view.require_column().and_then(|()| herk(alpha, x, Scalar::ONE, a)))
}

/// [`syr2k`] with β = 1, for an X and a Y that are one column.
pub fn syr2<T: Scalar>(alpha: T, x: MatRef<T>, y: MatRef<T>, a: TriangularMut<T>) -> Result<()> {
    during("syr2", || x.view.require_column().and_then(|()| syr2k(alpha, x, y, T::ONE, a)))
}

/// [`her2k`] with β = 1, for an X and a Y that are one column.
pub fn her2<T: Scalar>(alpha: T, x: MatRef<T>, y: MatRef<T>, a: TriangularMut<T>) -> Result<()> {
    during("her2", || x.view.require_column().and_then(|()| her2k(alpha, x, y, Scalar::ONE, a)))
}

/// With a B, the update is of rank 2k.
pub(crate) struct RankUpdate<'a> {
    pub is_hermitian: bool,
    pub alpha: c64,
    pub a: View<'a>,
    pub b: Option<View<'a>>,
    pub beta: c64,
    pub c: TriangularView<'a>,
}

impl<'a> RankUpdate<'a> {
    fn new<T: Scalar>(
        is_hermitian: bool,
        alpha: impl Scalar,
        a: MatRef<'a, T>,
        b: Option<MatRef<'a, T>>,
        beta: impl Scalar,
        c: TriangularMut<'a, T>,
    ) -> Self {
        let (alpha, beta, b) = (alpha.to_c64(), beta.to_c64(), b.map(|b| b.view));
        Self { is_hermitian, alpha, a: a.view, b, beta, c: c.inner }
    }

    pub fn run(self) -> Result<()> {
        let Self { is_hermitian, mut alpha, a, b, mut beta, c } = self;
        let product = |alpha, left, right: View<'a>, beta| {
            let (b, triangle) = (right.transpose().conjugate_if(is_hermitian), Some(c.triangle));
            checked(Product { alpha, a: left, b, beta, c: c.view, triangle }).map(traced)
        };
        if a.cols() == 1 && c.view.count() == 1 && alpha != c64::ZERO && beta == c64::ONE {
            // Checking and tracing go by the product, and one pass does both terms.
            product(alpha, a, b.unwrap_or(a), beta)?;
            return Update::mirrored(Mirror::new(is_hermitian), alpha, a, b, c.into()).run();
        }
        if let Some(b) = b {
            // Its shapes are those of the other, so nothing is written before a refusal.
            product(alpha, a, b, beta)?.run()?;
            (alpha, beta) = (if is_hermitian { alpha.conj() } else { alpha }, c64::ONE);
        }
        let last = product(alpha, b.unwrap_or(a), a, beta)?;
        if is_hermitian { last.run_hermitian() } else { last.run() }
    }
}
