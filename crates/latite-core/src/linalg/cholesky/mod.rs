//! The Cholesky factorization.

mod factor;
mod solve;

use std::fmt;

use super::condition;
use super::factorization::{Auxiliary, factor, factor_and_solve};
use crate::base::{Error, Result, Scalar, Status, during, host_collect};
use crate::kernels::Method;
use crate::listed::{Batch, Operand};
use crate::matrix::{Mat, MatMut, MatRef, Stored, Triangular, TriangularMut};
use crate::view::{PerMatrixBuffer, Statuses, Triangle, View};
pub(crate) use factor::{Potrf, factor_off_chip};
pub(crate) use solve::Solve;
pub use solve::invert_from_factor;

/// The factorization A = L·Lᴴ of a Hermitian positive definite matrix, or of each in a batch.
///
/// Only one triangle of A is read and written, and the imaginary parts of its diagonal are ignored.
/// An indefinite or non-finite matrix is no error: it gets its own [`Status`], its solutions are
/// meaningless, and the other matrices are not affected.
///
/// ```
/// use latite::{Cholesky, Device, Mat};
///
/// let device = Device::best()?;
/// let cholesky = Cholesky::new(Mat::from_slice(&device, 2, 2, &[4.0f32, 2.0, 2.0, 2.0])?)?;
/// let mut x = Mat::from_slice(&device, 2, 1, &[6.0, 4.0])?;
/// cholesky.solve_in_place(x.view_mut())?;
/// assert!(cholesky.status()?[0].is_ok());
/// assert_eq!(x.to_vec()?, [1.0, 1.0]);
/// # Ok::<(), latite::Error>(())
/// ```
#[doc(alias = "potrf")]
pub struct Cholesky<'a, T> {
    /// L is the lower triangle.
    factor: Stored<'a, T>,
    auxiliary: Auxiliary,
}

impl<'a, T: Scalar> Cholesky<'a, T> {
    /// Factors the lower triangle of `a` in its own memory. This enqueues the work and returns.
    pub fn new(mut a: Mat<T>) -> Result<Self> {
        let auxiliary = during("Cholesky::new", || factor(Method::Cholesky, a.view_mut().view))?;
        Ok(Self { factor: Stored::Owned(a), auxiliary })
    }

    /// Overwrites a lower triangle with L, or an upper one with Lᴴ.
    pub fn in_place(a: TriangularMut<'a, T>) -> Result<Self> {
        let lower = a.inner.reflected_to_lower();
        let auxiliary = during("Cholesky::in_place", || factor(Method::Cholesky, lower))?;
        Ok(Self { factor: Stored::Borrowed(lower), auxiliary })
    }

    /// The same, and overwrites B with A⁻¹·B. Small matrices are read just once for both.
    #[doc(alias = "posv")]
    pub fn factor_and_solve(a: TriangularMut<'a, T>, b: MatMut<T>) -> Result<Self> {
        let lower = a.inner.reflected_to_lower();
        let auxiliary = during("Cholesky::factor_and_solve", || {
            factor_and_solve(Method::Cholesky, lower, b.view)
        })?;
        Ok(Self { factor: Stored::Borrowed(lower), auxiliary })
    }

    /// Rebuilds a factorization from a lower L or an upper Lᴴ, which is not listed.
    ///
    /// This waits, because the host checks the diagonal.
    pub fn from_factor(factor: Triangular<'a, T>) -> Result<Self> {
        during("Cholesky::from_factor", || {
            if factor.inner.has_unit_diagonal {
                return Err(Error::invalid("a Cholesky factor's diagonal must be stored"));
            }
            let lower = factor.inner.reflected_to_lower();
            lower.scalar.require_full()?;
            lower.require_square()?;
            let statuses = Statuses::from_diagonal(lower, |root| root.re > 0.0)?;
            let steps = PerMatrixBuffer::of_integers(lower.device, lower.count(), 0)?;
            let auxiliary = Auxiliary { method: Method::Cholesky, steps, statuses, is_given: true };
            Ok(Self { factor: Stored::Borrowed(lower), auxiliary })
        })
    }

    /// L.
    pub fn factor(&self) -> Triangular<'_, T> {
        MatRef::new(self.factor.view()).lower()
    }

    /// Waits, and returns one status for each matrix.
    pub fn status(&self) -> Result<Vec<Status>> {
        during("Cholesky::status", || self.auxiliary.read_complete_statuses(self.factor.view()))
    }

    pub(crate) fn auxiliary(&self) -> &Auxiliary {
        &self.auxiliary
    }

    /// Overwrites B with A⁻¹·B. A single factorization serves a whole batch of B.
    #[doc(alias = "potrs")]
    pub fn solve_in_place(&self, b: MatMut<T>) -> Result<()> {
        during("Cholesky::solve_in_place", || Solve::new(self.factor.view(), b.view).run())
    }

    /// Overwrites a view with all of A⁻¹, without reading it. That is Hermitian up to rounding.
    #[doc(alias = "potri")]
    pub fn inverse_into(&self, inverse: MatMut<T>) -> Result<()> {
        during("Cholesky::inverse_into", || {
            Solve::new(self.factor.view(), inverse.view).inverting().run()
        })
    }

    /// A⁻¹, in new memory.
    pub fn inverse(&self) -> Result<Mat<T>> {
        during("Cholesky::inverse", || {
            let mut inverse = Mat::unset_like(self.factor.view())?;
            self.inverse_into(inverse.view_mut())?;
            Ok(inverse)
        })
    }

    /// Waits, and returns the logarithm of each matrix's determinant, or NaN for one that failed.
    ///
    /// The host sums the logarithms of L's diagonal.
    pub fn log_determinant(&self) -> Result<Vec<f64>> {
        during("Cholesky::log_determinant", || {
            log_determinants(self.factor.view(), &self.auxiliary)
        })
    }

    /// Like [`Lu::reciprocal_condition`](crate::Lu::reciprocal_condition), given
    /// [`Hermitian::one_norm`](crate::Hermitian::one_norm) from before factoring.
    #[doc(alias("pocon", "rcond"))]
    pub fn reciprocal_condition(&self, one_norms: &[f64]) -> Result<Vec<f64>> {
        let l = self.factor.view();
        during("Cholesky::reciprocal_condition", || {
            let solve = &|x: View| Solve::new(l, x).run();
            let system = condition::System { solve, solve_adjoint: solve };
            condition::estimate(l, one_norms, &self.auxiliary.read_statuses()?, system)
        })
    }
}

impl<T: Scalar> fmt::Debug for Cholesky<'_, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Cholesky").field("factor", &self.factor()).finish_non_exhaustive()
    }
}

fn log_determinants(l: View, auxiliary: &Auxiliary) -> Result<Vec<f64>> {
    let logarithms = match Batch::of([Operand::system(l, Some(Triangle::Lower))])? {
        Some(batch) => batch.collect(|chunk| log_products_of_diagonals(chunk.views[0])),
        None => log_products_of_diagonals(l),
    }?;
    let if_ok = |(logarithm, status): (f64, Status)| {
        if status.is_ok() { 2.0 * logarithm } else { f64::NAN }
    };
    host_collect(logarithms.into_iter().zip(auxiliary.read_complete_statuses(l)?).map(if_ok))
}

fn log_products_of_diagonals(l: View) -> Result<Vec<f64>> {
    let (roots, order) = (l.diagonal().to_c64()?, l.rows());
    let of_matrix = |matrix| roots[matrix * order..][..order].iter().map(|root| root.re.ln()).sum();
    host_collect((0..l.count()).map(of_matrix))
}
