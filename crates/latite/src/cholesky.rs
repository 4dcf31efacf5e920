//! The Cholesky factorization.

use latite_core::ops::Triangle::Lower;

use crate::prelude::*;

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
/// cholesky.solve_in_place(&mut x)?;
/// assert!(cholesky.status()?[0].is_ok());
/// assert_eq!(x.to_vec()?, [1.0, 1.0]);
/// # Ok::<(), latite::Error>(())
/// ```
#[doc(alias = "potrf")]
pub struct Cholesky<'a, T> {
    /// The storage whose lower triangle is L.
    factor: Factors<'a, T>,
    info: Info,
}
debug_as!(Cholesky<'_>, factor);

impl<'a, T: Scalar> Cholesky<'a, T> {
    /// Factors the lower triangle of `a` in its own memory. This enqueues the work and returns.
    pub fn new(a: Mat<T>) -> Result<Self> {
        Self::of("Cholesky::new", Factors::Owned(a))
    }

    /// Overwrites a lower triangle with L, or an upper one with Lᴴ.
    pub fn in_place(a: TriangularMut<'a, T>) -> Result<Self> {
        Self::of("Cholesky::in_place", as_lower(a))
    }

    fn of(name: &'static str, mut factor: Factors<'a, T>) -> Result<Self> {
        let [info] = results(name, Potrf(Lower), [factor.operand()])?;
        Ok(Self { factor, info: Info::of(Potrf(Lower), info) })
    }

    /// Like [`Cholesky::in_place`], and overwrites B with A⁻¹·B. Small matrices are read just once for both.
    #[doc(alias = "posv")]
    pub fn factor_and_solve(a: TriangularMut<'a, T>, b: impl AsMatMut<T>) -> Result<Self> {
        let mut factor = as_lower(a);
        let [info] =
            results("Cholesky::factor_and_solve", Posv(Lower), [factor.operand(), write(b)])?;
        Ok(Self { factor, info: Info::of(Posv(Lower), info) })
    }

    /// Rebuilds a factorization from a lower L or an upper Lᴴ.
    pub fn from_factor(factor: Triangular<'a, T>) -> Result<Self> {
        let name = "Cholesky::from_factor";
        let l = during(name, || stored_lower(factor))?;
        let op =
            CheckFactors { part: Part::LOWER, failure: Failure::NotPositiveDefinite, pivots: None };
        let [info] = results(name, op, [read(l), Operand::NONE, Operand::NONE])?;
        Ok(Self { factor: Factors::Given(l), info: Info::of(op, info) })
    }

    /// The factor L.
    pub fn factor(&self) -> Triangular<'_, T> {
        self.factor.view().lower()
    }

    /// Waits, and returns one status for each matrix.
    pub fn status(&self) -> Result<Vec<Status>> {
        self.info.statuses("Cholesky::status")
    }

    /// Enqueues each matrix's [`info`](crate::lapack#info) into new memory on the device.
    pub fn info(&self) -> Result<Mat<i32>> {
        during("Cholesky::info", || self.info.diagnosed(self.factor.view()))
    }

    /// Overwrites B with A⁻¹·B. A single factorization serves a whole batch of B.
    #[doc(alias = "potrs")]
    pub fn solve_in_place(&self, b: impl AsMatMut<T>) -> Result<()> {
        call("Cholesky::solve_in_place", Potrs(Lower), [read(self.factor.view()), write(b)])
    }

    /// Overwrites a view with all of A⁻¹, without reading the view. The result is Hermitian up to
    /// rounding.
    #[doc(alias = "potri")]
    pub fn inverse_into(&self, inverse: impl AsMatMut<T>) -> Result<()> {
        call("Cholesky::inverse_into", Potri(Lower), [read(self.factor.view()), write(inverse)])
    }

    /// A⁻¹, in new memory.
    pub fn inverse(&self) -> Result<Mat<T>> {
        result("Cholesky::inverse", Potri(Lower), [read(self.factor.view())])
    }

    /// Waits, and returns the logarithm of each matrix's determinant, or NaN for one that failed.
    ///
    /// The host sums the logarithms of L's diagonal.
    pub fn log_determinant(&self) -> Result<Vec<f64>> {
        let name = "Cholesky::log_determinant";
        let statuses = self.info.statuses(name)?;
        let mut logarithms = during(name, || host_zeros(statuses.len()))?;
        let op = CholeskyLogDet { triangle: Lower, logarithms: logarithms.as_mut_slice().into() };
        call(name, op, [read(self.factor.view())])?;
        Ok(unless_failed(logarithms, &statuses, f64::NAN))
    }

    /// Like [`Lu::reciprocal_condition`](crate::Lu::reciprocal_condition), given
    /// [`Hermitian::one_norm`](crate::Hermitian::one_norm) from before factoring.
    #[doc(alias("pocon", "rcond"))]
    pub fn reciprocal_condition(&self, one_norms: &[f64]) -> Result<Vec<f64>> {
        let (name, l) = ("Cholesky::reciprocal_condition", self.factor.view());
        let mut estimates = during(name, || room_for_estimates(one_norms, l.count()))?;
        let op = Pocon { triangle: Lower, one_norms, estimates: estimates.as_mut_slice().into() };
        call(name, op, [read(l)])?;
        Ok(unless_failed(estimates, &self.info.statuses(name)?, 0.0))
    }
}

/// Puts `mark` in the place of the value of each matrix that failed.
fn unless_failed(mut values: Vec<f64>, statuses: &[Status], mark: f64) -> Vec<f64> {
    let failed = values.iter_mut().zip(statuses).filter(|(_, status)| !status.is_ok());
    failed.for_each(|(value, _)| *value = mark);
    values
}

fn as_lower<T: Scalar>(a: TriangularMut<T>) -> Factors<T> {
    Factors::Overwritten(a.storage.oriented(a.triangle.to_lower()))
}

/// The view whose lower triangle is L, of a lower L or an upper Lᴴ.
pub(crate) fn stored_lower<T: Scalar>(factor: Triangular<T>) -> Result<MatRef<T>> {
    if factor.structure().has_unit_diagonal {
        return Err(Error::invalid("a Cholesky factor's diagonal must be stored"));
    }
    Ok(factor.storage().oriented(factor.structure().triangle.to_lower()))
}
