//! The LU factorization.

mod determinant;
mod factor;
mod solve;

use std::fmt;

use super::condition;
use super::factorization::{Auxiliary, factor, factor_and_invert, factor_and_solve};
use crate::base::{
    Error, Result, Scalar, Status, c64, during, host_collect, host_with_capacity, require_ok,
};
use crate::kernels::Method;
use crate::matrix::{Mat, MatMut, MatRef, Stored};
use crate::view::{PerMatrixBuffer, Statuses, View};
pub(crate) use determinant::Determinant;
use determinant::determinants;
pub(crate) use factor::{Getrf, factor_off_chip};
pub(crate) use solve::Solve;

/// The factorization P·A = L·U of a matrix, or of each in a batch.
///
/// An m × n matrix, where m < 2³¹, has min(m, n) pivots. Solves, determinants and condition estimates
/// need a square one.
///
/// A singular or non-finite matrix is no error: it gets its own [`Status`], its solutions are
/// meaningless, and the other matrices are not affected.
///
/// ```
/// use latite::{Device, Lu, Mat};
///
/// let device = Device::best()?;
/// let lu = Lu::new(Mat::from_slice(&device, 2, 2, &[0.0f32, 2.0, 1.0, 0.0])?)?;
/// let mut x = Mat::from_slice(&device, 2, 1, &[3.0, 8.0])?;
/// lu.solve_in_place(x.view_mut())?;
/// assert!(lu.status()?[0].is_ok());
/// assert_eq!(x.to_vec()?, [4.0, 3.0]);
/// # Ok::<(), latite::Error>(())
/// ```
#[doc(alias = "getrf")]
pub struct Lu<'a, T> {
    factors: Stored<'a, T>,
    auxiliary: Auxiliary,
}

/// A determinant as `sign · exp(log_abs)`, which cannot overflow.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct LogDeterminant<T> {
    /// A number of modulus one, or zero for a singular matrix.
    pub sign: T,
    /// The natural logarithm of the modulus: −∞ for a singular matrix.
    pub log_abs: f64,
}

impl<'a, T: Scalar> Lu<'a, T> {
    /// Factors `a` in its own memory. This enqueues the work and returns.
    pub fn new(mut a: Mat<T>) -> Result<Self> {
        let auxiliary = during("Lu::new", || factor(Method::Lu, a.view_mut().view))?;
        Ok(Self { factors: Stored::Owned(a), auxiliary })
    }

    /// Overwrites a view with its factors.
    pub fn in_place(a: MatMut<'a, T>) -> Result<Self> {
        let auxiliary = during("Lu::in_place", || factor(Method::Lu, a.view))?;
        Ok(Self { factors: Stored::Borrowed(a.view), auxiliary })
    }

    /// Like [`Lu::in_place`], but takes each pivot from the diagonal.
    ///
    /// That is stable for some matrices only, such as those that are diagonally dominant. After a
    /// zero pivot the factors mean nothing, nor does the determinant, though A may be regular.
    #[doc(alias("getrfnp", "nopiv"))]
    pub fn in_place_without_pivoting(a: MatMut<'a, T>) -> Result<Self> {
        let auxiliary =
            during("Lu::in_place_without_pivoting", || factor(Method::UnpivotedLu, a.view))?;
        Ok(Self { factors: Stored::Borrowed(a.view), auxiliary })
    }

    /// Overwrites A with its factors and B with A⁻¹·B. Small matrices are read just once for both.
    #[doc(alias = "gesv")]
    pub fn factor_and_solve(a: MatMut<'a, T>, b: MatMut<T>) -> Result<Self> {
        let auxiliary =
            during("Lu::factor_and_solve", || factor_and_solve(Method::Lu, a.view, b.view))?;
        Ok(Self { factors: Stored::Borrowed(a.view), auxiliary })
    }

    /// Rebuilds a factorization from what [`Lu::factors`] and [`Lu::pivots`] gave, unless it is listed.
    ///
    /// This waits, because the host checks the pivots and U's diagonal.
    pub fn from_factors(factors: MatRef<'a, T>, pivots: &[usize]) -> Result<Self> {
        let auxiliary = during("Lu::from_factors", || rebuild(factors.view, pivots))?;
        Ok(Self { factors: Stored::Borrowed(factors.view), auxiliary })
    }

    /// U on and above the diagonal, and L, whose diagonal is ones, below it.
    pub fn factors(&self) -> MatRef<'_, T> {
        MatRef::new(self.factors.view())
    }

    /// Waits, and returns each matrix's pivots in turn: LAPACK's `ipiv`, but counted from 0.
    ///
    /// Row i was swapped with row `pivots[i]`, for i = 0, 1, 2… in that order.
    pub fn pivots(&self) -> Result<Vec<usize>> {
        during("Lu::pivots", || {
            host_collect(
                self.auxiliary.steps.to_integers()?.into_iter().map(|pivot| pivot as usize),
            )
        })
    }

    /// Waits, and returns one status for each matrix.
    pub fn status(&self) -> Result<Vec<Status>> {
        during("Lu::status", || self.auxiliary.read_complete_statuses(self.factors.view()))
    }

    /// Overwrites B with A⁻¹·B. A single factorization serves a whole batch of B.
    #[doc(alias = "getrs")]
    pub fn solve_in_place(&self, b: MatMut<T>) -> Result<()> {
        during("Lu::solve_in_place", || self.solving(b.view).run())
    }

    /// Overwrites B with A⁻ᴴ·B. For A⁻ᵀ·B, pass `b.conjugate()`.
    pub fn solve_adjoint_in_place(&self, b: MatMut<T>) -> Result<()> {
        during("Lu::solve_adjoint_in_place", || self.solving(b.view).adjoint().run())
    }

    /// Overwrites a view with A⁻¹, without reading it.
    #[doc(alias = "getri")]
    pub fn inverse_into(&self, inverse: MatMut<T>) -> Result<()> {
        during("Lu::inverse_into", || self.solving(inverse.view).inverting().run())
    }

    /// A⁻¹, in new memory.
    pub fn inverse(&self) -> Result<Mat<T>> {
        during("Lu::inverse", || {
            let mut inverse = Mat::unset_like(self.factors.view())?;
            self.inverse_into(inverse.view_mut())?;
            Ok(inverse)
        })
    }

    /// Waits, and returns each matrix's determinant. The host multiplies U's diagonal.
    ///
    /// It overflows or underflows only if the type cannot hold it.
    #[doc(alias = "det")]
    pub fn determinant(&self) -> Result<Vec<T>> {
        let all = during("Lu::determinant", || determinants(self.factors.view(), &self.auxiliary))?;
        host_collect(all.into_iter().map(|determinant| T::from_c64(determinant.value())))
    }

    /// The same, in a form that any size fits.
    #[doc(alias = "slogdet")]
    pub fn log_determinant(&self) -> Result<Vec<LogDeterminant<T>>> {
        let all =
            during("Lu::log_determinant", || determinants(self.factors.view(), &self.auxiliary))?;
        let round = |determinant: Determinant| LogDeterminant {
            sign: T::from_c64(determinant.sign()),
            log_abs: determinant.log_abs(),
        };
        host_collect(all.into_iter().map(round))
    }

    /// Estimates 1 / (‖A‖₁·‖A⁻¹‖₁) for each matrix, given [`MatRef::one_norm`] from before factoring.
    ///
    /// It is 0 for a matrix that failed, or whose norm is infinite. Under the type's unit roundoff, a
    /// solution may have no correct digit. This iterates: the device solves about five times, and the
    /// host picks the next vector.
    #[doc(alias("gecon", "rcond"))]
    pub fn reciprocal_condition(&self, one_norms: &[f64]) -> Result<Vec<f64>> {
        during("Lu::reciprocal_condition", || {
            let system = condition::System {
                solve: &|x| self.solving(x).run(),
                solve_adjoint: &|x| self.solving(x).adjoint().run(),
            };
            let statuses = self.auxiliary.read_statuses()?;
            condition::estimate(self.factors.view(), one_norms, &statuses, system)
        })
    }

    fn solving<'s>(&'s self, x: View<'s>) -> Solve<'s> {
        Solve::new(self.factors.view(), &self.auxiliary, x)
    }
}

impl<T: Scalar> fmt::Debug for Lu<'_, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Lu").field("factors", &self.factors()).finish_non_exhaustive()
    }
}

/// Solves A·X = B through [`Lu`], leaving A and B as they are.
///
/// This waits, and a matrix that cannot be factored is an [`ErrorKind::Numerical`](crate::ErrorKind).
#[doc(alias = "gesv")]
pub fn solve<T: Scalar>(a: MatRef<T>, b: MatRef<T>) -> Result<Mat<T>> {
    during("solve", || {
        a.view.require_solvable(&b.view)?;
        let (mut factors, mut x) = (a.to_mat()?, b.to_mat()?);
        require_ok(&Lu::factor_and_solve(factors.view_mut(), x.view_mut())?.status()?)?;
        Ok(x)
    })
}

/// A⁻¹ through [`Lu`], leaving A as it is. It waits and fails as [`solve`] does.
#[doc(alias = "inv")]
pub fn inverse<T: Scalar>(a: MatRef<T>) -> Result<Mat<T>> {
    during("inverse", || {
        a.view.require_square()?;
        let (mut factors, mut inverse) = (a.to_mat()?, Mat::unset_like(a.view)?);
        let auxiliary = factor_and_invert(factors.view_mut().view, inverse.view_mut().view)?;
        require_ok(&auxiliary.read_complete_statuses(factors.view().view)?)?;
        Ok(inverse)
    })
}

/// Like [`Lu::inverse_into`], but it is X·A − I that is small, as after LAPACK's `getri`.
pub fn invert_from_the_left<T: Scalar>(lu: &Lu<T>, inverse: MatMut<T>) -> Result<()> {
    lu.solving(inverse.view.adjoint()).adjoint().inverting().run()
}

fn rebuild(factors: View, pivots: &[usize]) -> Result<Auxiliary> {
    factors.scalar.require_full()?;
    factors.require_strided()?;
    let (rows, steps, count) = (factors.rows(), factors.diagonal().rows(), factors.count());
    if Some(pivots.len()) != steps.checked_mul(count) {
        let given = pivots.len();
        return Err(Error::shape(format!(
            "{count} × {factors} needs {steps} pivots each, not {given} in all"
        )));
    }
    let checked = pivots.iter().enumerate().map(|(index, &pivot)| {
        let (matrix, row) = (index / steps, index % steps);
        i32::try_from(pivot).ok().filter(|_| (row..rows).contains(&pivot)).ok_or_else(|| {
            Error::invalid(format!(
                "pivot {row} of matrix {matrix} is {pivot}, outside {row}..{rows}"
            ))
        })
    });
    let mut pivots = host_with_capacity(pivots.len())?;
    for pivot in checked {
        pivots.push(pivot?);
    }
    Ok(Auxiliary {
        method: Method::Lu,
        steps: PerMatrixBuffer::from_values(factors.device, count, &pivots)?,
        statuses: Statuses::from_diagonal(factors, |pivot| pivot != c64::ZERO)?,
        is_given: true,
    })
}
