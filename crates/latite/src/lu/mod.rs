//! LU with partial pivoting.

mod factor;
mod solve;

use std::fmt;

use crate::device::Integers;
use crate::error::during;
use crate::matrix::{Stored, View};
use crate::status::{Statuses, require_ok};
use crate::{Error, Mat, MatMut, MatRef, Result, Scalar, Status, c64, condition};
pub(crate) use factor::{Getrf, Pivoting, factor};
pub(crate) use solve::{solve as solve_with_factors, solve_adjoint};

/// The factorization P·A = L·U of a matrix, or of each in a batch.
///
/// An m × n matrix, where m < 2³¹, has min(m, n) pivots, and its status tells of those alone. Solves,
/// determinants and condition estimates need a square one.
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
    pivoting: Pivoting,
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
        let pivoting = during("Lu::new", || factor(a.view_mut().view))?;
        Ok(Self { factors: Stored::Owned(a), pivoting })
    }

    /// Overwrites a view with its factors.
    pub fn in_place(a: MatMut<'a, T>) -> Result<Self> {
        let pivoting = during("Lu::in_place", || factor(a.view))?;
        Ok(Self { factors: Stored::Borrowed(a.view), pivoting })
    }

    /// Rebuilds a factorization from what [`Lu::factors`] and [`Lu::pivots`] gave.
    ///
    /// This waits, because the host checks the pivots and finds the statuses from U's diagonal.
    pub fn from_factors(factors: MatRef<'a, T>, pivots: &[usize]) -> Result<Self> {
        let pivoting = during("Lu::from_factors", || rebuild(factors.view, pivots))?;
        Ok(Self { factors: Stored::Borrowed(factors.view), pivoting })
    }

    /// U on and above the diagonal, and L, whose diagonal is ones, below it.
    pub fn factors(&self) -> MatRef<'_, T> {
        MatRef::new(self.factors.view())
    }

    /// Waits, and returns each matrix's pivots in turn: LAPACK's `ipiv`, but counted from 0.
    ///
    /// Row i was swapped with row `pivots[i]`, for i = 0, 1, 2… in that order.
    pub fn pivots(&self) -> Result<Vec<usize>> {
        let pivots = during("Lu::pivots", || self.pivoting.pivots.to_vec())?;
        Ok(pivots.into_iter().map(|pivot| pivot as usize).collect())
    }

    /// Waits, and returns one status for each matrix.
    pub fn status(&self) -> Result<Vec<Status>> {
        during("Lu::status", || self.pivoting.read_statuses())
    }

    /// Overwrites B with A⁻¹·B. A single factorization serves a whole batch of B.
    #[doc(alias = "getrs")]
    pub fn solve_in_place(&self, b: MatMut<T>) -> Result<()> {
        during("Lu::solve_in_place", || {
            solve_with_factors(self.factors.view(), &self.pivoting.pivots, b.view)
        })
    }

    /// Overwrites B with A⁻ᴴ·B. For A⁻ᵀ·B, pass `b.conjugate()`.
    pub fn solve_adjoint_in_place(&self, b: MatMut<T>) -> Result<()> {
        during("Lu::solve_adjoint_in_place", || {
            solve_adjoint(self.factors.view(), &self.pivoting.pivots, b.view)
        })
    }

    /// Waits, and returns each matrix's determinant. The host sums the logarithms of U's diagonal.
    #[doc(alias = "slogdet")]
    pub fn log_determinant(&self) -> Result<Vec<LogDeterminant<T>>> {
        let wide = during("Lu::log_determinant", || {
            log_determinants(self.factors.view(), &self.pivoting)
        })?;
        let round = |(sign, log_abs)| LogDeterminant { sign: T::from_c64(sign), log_abs };
        Ok(wide.into_iter().map(round).collect())
    }

    /// Estimates 1 / (‖A‖₁·‖A⁻¹‖₁) for each matrix, given [`MatRef::one_norm`] from before factoring.
    ///
    /// It is 0 for a matrix that failed. Under the type's unit roundoff, a solution may have no
    /// correct digit. This iterates: the device solves about five times, and the host picks the
    /// next vector.
    #[doc(alias("gecon", "rcond"))]
    pub fn reciprocal_condition(&self, one_norms: &[f64]) -> Result<Vec<f64>> {
        let (factors, pivots) = (self.factors.view(), &self.pivoting.pivots);
        during("Lu::reciprocal_condition", || {
            let system = condition::System {
                solve: &|x| solve_with_factors(factors, pivots, x),
                solve_adjoint: &|x| solve_adjoint(factors, pivots, x),
            };
            condition::estimate(factors, one_norms, &self.pivoting.read_statuses()?, system)
        })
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
        let (lu, mut x) = (Lu::new(a.to_mat()?)?, b.to_mat()?);
        lu.solve_in_place(x.view_mut())?;
        require_ok(&lu.status()?)?;
        Ok(x)
    })
}

impl Pivoting {
    pub(crate) fn read_statuses(&self) -> Result<Vec<Status>> {
        self.statuses.read(|column| Status::Singular { column })
    }
}

fn rebuild(factors: View, pivots: &[usize]) -> Result<Pivoting> {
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
    let pivots =
        Integers::from_slice(factors.device, count, &checked.collect::<Result<Vec<_>>>()?)?;
    Ok(Pivoting { pivots, statuses: Statuses::from_diagonal(factors, |pivot| pivot != c64::ZERO)? })
}

fn log_determinants(factors: View, pivoting: &Pivoting) -> Result<Vec<(c64, f64)>> {
    factors.require_square()?;
    let (order, pivots, diagonal) =
        (factors.rows(), pivoting.pivots.to_vec()?, factors.diagonal().to_c64()?);
    let of_matrix = |matrix: usize| {
        let (mut sign, mut log_abs) = (c64::ONE, 0.0);
        for (row, index) in (matrix * order..(matrix + 1) * order).enumerate() {
            let modulus = diagonal[index].norm();
            let swap = if pivots[index] as usize == row { 1.0 } else { -1.0 };
            sign *= if modulus == 0.0 { c64::ZERO } else { diagonal[index] / modulus * swap };
            log_abs += modulus.ln();
        }
        (sign, log_abs)
    };
    Ok((0..factors.count()).map(of_matrix).collect())
}
