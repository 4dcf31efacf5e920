//! The QR factorization, and least squares.

mod block_reflector;
mod factor;
mod rank;
mod reflect;
mod solve;
mod tall;
mod turned;

use std::fmt;

use super::blas;
use super::factorization::{Auxiliary, factor, factor_and_solve};
use crate::base::{Error, Result, Scalar, Status, c64, during, require_ok};
use crate::kernels::Method;
use crate::kernels::reduce::scan::Scan;
use crate::matrix::{Mat, MatMut, MatRef, Stored};
use crate::view::{PerMatrixBuffer, Statuses, View};
pub(crate) use factor::{Geqrf, factor_off_chip};
pub(crate) use reflect::{Ormqr, Reflection};
pub(crate) use solve::{Reflectors, copy_upper, require_tall_system};
pub(crate) use tall::Tall;
pub use turned::{Lq, Ql, Rq, Turn};

/// The factorization A = Q·R of an m × n matrix, or of each in a batch, by Householder reflectors.
///
/// Q is unitary and R upper triangular whatever the rank of A. A matrix that is not finite, or whose
/// R has an exact zero on its diagonal, gets its own [`Status`], and the others are not affected.
///
/// ```
/// use latite::{Device, Mat, Qr};
///
/// // The line through (0, 1), (1, 3) and (2, 5).
/// let device = Device::best()?;
/// let qr = Qr::new(Mat::from_fn(&device, 3, 2, |i, j| (i as f32).powi(j as i32))?)?;
/// let mut b = Mat::from_slice(&device, 3, 1, &[1.0, 3.0, 5.0])?;
/// qr.solve_in_place(b.view_mut())?;
/// let line = b.to_vec()?;
/// assert!((line[0] - 1.0).abs() < 1e-5 && (line[1] - 2.0).abs() < 1e-5);
/// # Ok::<(), latite::Error>(())
/// ```
#[doc(alias = "geqrf")]
pub struct Qr<'a, T> {
    factors: Stored<'a, T>,
    auxiliary: Auxiliary,
}

impl<'a, T: Scalar> Qr<'a, T> {
    /// Factors `a` in its own memory. This enqueues the work and returns.
    pub fn new(mut a: Mat<T>) -> Result<Self> {
        let auxiliary = during("Qr::new", || factor(Method::Qr, a.view_mut().view))?;
        Ok(Self { factors: Stored::Owned(a), auxiliary })
    }

    /// Overwrites a view with its factors.
    pub fn in_place(a: MatMut<'a, T>) -> Result<Self> {
        let auxiliary = during("Qr::in_place", || factor(Method::Qr, a.view))?;
        Ok(Self { factors: Stored::Borrowed(a.view), auxiliary })
    }

    /// The same, and then [`Qr::solve_in_place`]. Small matrices are read just once for both.
    #[doc(alias = "gels")]
    pub fn factor_and_solve(a: MatMut<'a, T>, b: MatMut<T>) -> Result<Self> {
        let auxiliary =
            during("Qr::factor_and_solve", || factor_and_solve(Method::Qr, a.view, b.view))?;
        Ok(Self { factors: Stored::Borrowed(a.view), auxiliary })
    }

    /// Rebuilds a factorization from what [`Qr::factors`] and [`Qr::taus`] gave.
    ///
    /// This waits, because the host checks R's diagonal.
    pub fn from_factors(factors: MatRef<'a, T>, taus: MatRef<T>) -> Result<Self> {
        let auxiliary = during("Qr::from_factors", || rebuild(factors.view, taus.view))?;
        Ok(Self { factors: Stored::Borrowed(factors.view), auxiliary })
    }

    /// R on and above the diagonal. Below it are the reflectors' vectors, less their leading ones.
    pub fn factors(&self) -> MatRef<'_, T> {
        MatRef::new(self.factors.view())
    }

    /// A column of min(m, n) for each matrix, LAPACK's `tau`: Q is the product of the I − τ·v·vᴴ.
    pub fn taus(&self) -> MatRef<'_, T> {
        MatRef::new(self.reflectors().taus)
    }

    /// Waits, and returns one status for each matrix.
    pub fn status(&self) -> Result<Vec<Status>> {
        during("Qr::status", || self.read_statuses())
    }

    /// For m ≥ n, like [`Qr::status`], but it also finds each matrix that is [`Status::RankDeficient`].
    ///
    /// `a` is the matrix as it was before factoring. With its columns scaled to a norm of 1, a deficient
    /// one has a singular value under 8 unit roundoffs, or one that its factors miss by half. Then a
    /// solution may have no correct digit. This iterates: the device solves three times.
    pub fn rank_status(&self, a: MatRef<T>) -> Result<Vec<Status>> {
        during("Qr::rank_status", || {
            let (factors, a) = (self.factors.view(), a.view);
            require_tall_system(&factors, &a)?;
            if (a.count(), a.cols()) != (factors.count(), factors.cols()) {
                let (given, count) = (a.count(), factors.count());
                return Err(Error::shape(format!(
                    "{count} × {factors} was factored, not {given} × {a}"
                )));
            }
            let mut statuses = self.read_statuses()?;
            rank::mark_deficient(a, self.reflectors(), &mut statuses)?;
            Ok(statuses)
        })
    }

    /// The min(m, n) × n factor R with its zeros, in new memory.
    pub fn r(&self) -> Result<Mat<T>> {
        during("Qr::r", || {
            let top = self.reflectors().top();
            let mut r = Mat::unset_like(top)?;
            solve::copy_upper(top, r.view_mut().view)?;
            Ok(r)
        })
    }

    /// The first min(m, n) columns of Q, in new memory.
    pub fn q(&self) -> Result<Mat<T>> {
        during("Qr::q", || {
            let mut q = Mat::unset_like(self.reflectors().vectors())?;
            self.q_into(q.view_mut())?;
            Ok(q)
        })
    }

    /// Overwrites a view of m rows with Q's first columns, any number up to m, without reading it.
    #[doc(alias("orgqr", "ungqr"))]
    pub fn q_into(&self, q: MatMut<T>) -> Result<()> {
        during("Qr::q_into", || self.reflectors().form_q(q.view))
    }

    /// Overwrites B with Q·B. For B·Qᴴ, pass `b.adjoint()`. A single Q serves a whole batch of B.
    #[doc(alias("ormqr", "unmqr"))]
    pub fn apply_q(&self, b: MatMut<T>) -> Result<()> {
        during("Qr::apply_q", || self.reflectors().multiply(false, b.view))
    }

    /// Overwrites B with Qᴴ·B. For B·Q, pass `b.adjoint()`.
    pub fn apply_q_adjoint(&self, b: MatMut<T>) -> Result<()> {
        during("Qr::apply_q_adjoint", || self.reflectors().multiply(true, b.view))
    }

    /// For m ≥ n, overwrites the first n rows of B with the X that minimises ‖A·X − B‖.
    ///
    /// The other rows of each column then have the norm of its residual.
    #[doc(alias = "geqrs")]
    pub fn solve_in_place(&self, b: MatMut<T>) -> Result<()> {
        during("Qr::solve_in_place", || self.reflectors().solve_least_squares(b.view))
    }

    /// For m ≥ n, overwrites a view of m rows with the X of least norm for which Aᴴ·X = B.
    ///
    /// B is its first n rows. The others are not read.
    pub fn solve_adjoint_in_place(&self, b: MatMut<T>) -> Result<()> {
        during("Qr::solve_adjoint_in_place", || self.reflectors().solve_least_norm(b.view))
    }

    fn read_statuses(&self) -> Result<Vec<Status>> {
        self.auxiliary.read_complete_statuses(self.factors.view())
    }

    fn reflectors(&self) -> Reflectors<'_> {
        Reflectors::new(self.factors.view(), &self.auxiliary)
    }
}

impl<T: Scalar> fmt::Debug for Qr<'_, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Qr").field("factors", &self.factors()).finish_non_exhaustive()
    }
}

/// The X that minimises ‖A·X − B‖, or for a wide A the solution of least norm, through [`Qr`].
///
/// A and B are left as they are. This iterates, and a matrix whose [`Qr::rank_status`] is not ok is
/// an [`ErrorKind::Numerical`](crate::ErrorKind). For a wide A, that names a row.
/// [`Qr::factor_and_solve`] solves without asking.
#[doc(alias("gels", "lstsq"))]
pub fn least_squares<T: Scalar>(a: MatRef<T>, b: MatRef<T>) -> Result<Mat<T>> {
    during("least_squares", || {
        a.view.require_same_rows(&b.view)?;
        if a.rows() >= a.cols() {
            let (mut factors, mut x) = (a.to_mat()?, b.to_mat()?);
            require_ok(&Qr::factor_and_solve(factors.view_mut(), x.view_mut())?.rank_status(a)?)?;
            return x.view().block(..a.cols(), ..)?.to_mat();
        }
        let qr = Qr::new(a.adjoint().to_mat()?)?;
        let mut x = Mat::unset(b.device(), b.count(), a.cols(), b.cols())?;
        x.view_mut().block(..a.rows(), ..)?.copy_from(b)?;
        qr.solve_adjoint_in_place(x.view_mut())?;
        require_ok(&qr.rank_status(a.adjoint())?)?;
        Ok(x)
    })
}

fn rebuild(factors: View, taus: View) -> Result<Auxiliary> {
    factors.scalar.require_full()?;
    factors.require_strided()?;
    let (count, steps) = (factors.count(), factors.diagonal().rows());
    if (taus.count(), taus.rows(), taus.cols()) != (count, steps, 1) {
        let given = taus.count();
        return Err(Error::shape(format!(
            "{count} × {factors} needs as many columns of {steps} taus, not {given} × {taus}"
        )));
    }
    let auxiliary = Auxiliary {
        method: Method::Qr,
        steps: PerMatrixBuffer::new(factors.device, count, steps, factors.scalar.size())?,
        statuses: Statuses::from_diagonal(factors, |beta| beta != c64::ZERO)?,
        is_given: true,
    };
    blas::copy(c64::ONE, taus, auxiliary.taus(factors))?;
    Scan::of(taus.transpose()).run(auxiliary.statuses.0.integers())?;
    Ok(auxiliary)
}
