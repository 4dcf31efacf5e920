//! The LU factorization, and the solves and inverses that go through it.

use crate::prelude::*;

// SAFETY: an `Lu` has only pivots that a factorization wrote, or that `from_factors` checked.
const PIVOTS: Pivots = unsafe { Pivots::trusted() };
const GETRI: Getri = Getri { pivots: PIVOTS, is_from_the_left: false };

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
/// lu.solve_in_place(&mut x)?;
/// assert!(lu.status()?[0].is_ok());
/// assert_eq!(x.to_vec()?, [4.0, 3.0]);
/// # Ok::<(), latite::Error>(())
/// ```
#[doc(alias = "getrf")]
pub struct Lu<'a, T> {
    factors: Factors<'a, T>,
    pivots: Mat<i32>,
    info: Info,
}
debug_as!(Lu<'_>, factors);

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
    pub fn new(a: Mat<T>) -> Result<Self> {
        Self::of("Lu::new", Getrf::PIVOTED, Factors::Owned(a))
    }

    /// Overwrites a view with its factors.
    pub fn in_place(a: impl Into<MatMut<'a, T>>) -> Result<Self> {
        Self::of("Lu::in_place", Getrf::PIVOTED, Factors::Overwritten(a.into()))
    }

    /// Like [`Lu::in_place`], but takes each pivot from the diagonal.
    ///
    /// That is stable for some matrices only, such as those that are diagonally dominant. After a
    /// zero pivot the factors mean nothing, nor does the determinant, though A may be regular.
    #[doc(alias("getrfnp", "nopiv"))]
    pub fn in_place_without_pivoting(a: impl Into<MatMut<'a, T>>) -> Result<Self> {
        let op = Getrf { is_pivoted: false, base: 0 };
        Self::of("Lu::in_place_without_pivoting", op, Factors::Overwritten(a.into()))
    }

    fn of(name: &'static str, op: Getrf, mut factors: Factors<'a, T>) -> Result<Self> {
        let [pivots, info] = results(name, op, [factors.operand()])?;
        Ok(Self { factors, pivots: Mat::of(pivots), info: Info::of(op, info) })
    }

    /// Overwrites A with its factors and B with A⁻¹·B. Small matrices are read just once for both.
    #[doc(alias = "gesv")]
    pub fn factor_and_solve(a: impl Into<MatMut<'a, T>>, b: impl AsMatMut<T>) -> Result<Self> {
        let (op, mut factors) = (Gesv { base: 0 }, Factors::Overwritten(a.into()));
        let [pivots, info] = results("Lu::factor_and_solve", op, [factors.operand(), write(b)])?;
        Ok(Self { factors, pivots: Mat::of(pivots), info: Info::of(op, info) })
    }

    /// Rebuilds a factorization from what [`Lu::factors`] and [`Lu::pivots`] gave, for an evenly
    /// spaced batch.
    ///
    /// This waits, while the pivots are sent to the device.
    pub fn from_factors(factors: impl Into<MatRef<'a, T>>, pivots: &[usize]) -> Result<Self> {
        let (name, factors) = ("Lu::from_factors", factors.into());
        let pivots = during(name, || checked_pivots(factors, pivots))?;
        let op = CheckFactors { part: Part::Whole, failure: Failure::Singular, pivots: None };
        let [info] = results(name, op, [read(factors), Operand::NONE, Operand::NONE])?;
        Ok(Self { factors: Factors::Given(factors), pivots, info: Info::of(op, info) })
    }

    /// U on and above the diagonal, and L, whose diagonal is ones, below it.
    pub fn factors(&self) -> MatRef<'_, T> {
        self.factors.view()
    }

    /// Waits, and returns the pivots, one matrix after another: LAPACK's `ipiv`, but counted from 0.
    ///
    /// Row i was swapped with row `pivots[i]`, for i = 0, 1, 2… in that order.
    pub fn pivots(&self) -> Result<Vec<usize>> {
        during("Lu::pivots", || to_indices(&self.pivots))
    }

    /// The [pivots](Lu::pivots) where they lie on the device, as a column for each matrix.
    #[doc(alias = "ipiv")]
    pub fn device_pivots(&self) -> MatRef<'_, i32> {
        self.pivots.view()
    }

    /// Waits, and returns one status for each matrix.
    pub fn status(&self) -> Result<Vec<Status>> {
        self.info.diagnosed_statuses("Lu::status", self.factors())
    }

    /// Enqueues each matrix's [`info`](crate::lapack#info) into new memory on the device.
    pub fn info(&self) -> Result<Mat<i32>> {
        during("Lu::info", || self.info.diagnosed(self.factors()))
    }

    /// Overwrites B with A⁻¹·B. A single factorization serves a whole batch of B.
    #[doc(alias = "getrs")]
    pub fn solve_in_place(&self, b: impl AsMatMut<T>) -> Result<()> {
        self.solve("Lu::solve_in_place", Transposition::None, write(b))
    }

    /// Overwrites B with A⁻ᴴ·B. For A⁻ᵀ·B, pass `b.conjugate()`.
    pub fn solve_adjoint_in_place(&self, b: impl AsMatMut<T>) -> Result<()> {
        self.solve("Lu::solve_adjoint_in_place", Transposition::Adjoint, write(b))
    }

    fn solve(&self, name: &'static str, transposition: Transposition, b: Operand) -> Result<()> {
        call(name, Getrs { pivots: PIVOTS, transposition }, self.with(b))
    }

    /// Overwrites a view with A⁻¹, without reading it.
    #[doc(alias = "getri")]
    pub fn inverse_into(&self, inverse: impl AsMatMut<T>) -> Result<()> {
        call("Lu::inverse_into", GETRI, self.with(write(inverse)))
    }

    /// A⁻¹, in new memory.
    pub fn inverse(&self) -> Result<Mat<T>> {
        result("Lu::inverse", GETRI, self.operands())
    }

    /// Waits, and returns each matrix's determinant. It overflows or underflows only if the type
    /// cannot hold it.
    #[doc(alias = "det")]
    pub fn determinant(&self) -> Result<Vec<T>> {
        let (name, op) = ("Lu::determinant", Det { pivots: Some(PIVOTS), is_logarithm: false });
        during(name, || result(name, op, self.operands())?.to_vec())
    }

    /// Waits, and returns each matrix's determinant in a form that any size fits.
    #[doc(alias = "slogdet")]
    pub fn log_determinant(&self) -> Result<Vec<LogDeterminant<T>>> {
        let name = "Lu::log_determinant";
        let mut found = during(name, || host_repeated(&[Default::default()], self.pivots.count()))?;
        call(name, LogDet(found.as_mut_slice().into()), self.operands())?;
        let typed = |(sign, log_abs)| LogDeterminant { sign: T::from_c64(sign), log_abs };
        host_collect(found.into_iter().map(typed))
    }

    /// Estimates 1 / (‖A‖₁·‖A⁻¹‖₁) for each matrix, given [`MatRef::one_norm`] from before factoring.
    ///
    /// The estimate is 0 for a matrix that failed, or whose norm is infinite. Under the type's unit
    /// roundoff, a solution may have no correct digit. This iterates: the device solves about five
    /// times, and the host picks the next vector.
    #[doc(alias("gecon", "rcond"))]
    pub fn reciprocal_condition(&self, one_norms: &[f64]) -> Result<Vec<f64>> {
        let name = "Lu::reciprocal_condition";
        let mut estimates = during(name, || room_for_estimates(one_norms, self.pivots.count()))?;
        let op = Gecon { pivots: PIVOTS, one_norms, estimates: estimates.as_mut_slice().into() };
        call(name, op, self.operands()).map(|()| estimates)
    }

    fn with<'s>(&'s self, other: Operand<'s>) -> [Operand<'s>; 3] {
        [read(self.factors()), read(&self.pivots), other]
    }

    fn operands(&self) -> [Operand<'_>; 2] {
        [read(self.factors()), read(&self.pivots)]
    }
}

/// Solves A·X = B through [`Lu`], leaving A and B as they are.
///
/// This waits, and a matrix that cannot be factored is an [`ErrorKind::Numerical`](crate::ErrorKind).
#[doc(alias = "gesv")]
pub fn solve<T: Scalar>(a: impl AsMatRef<T>, b: impl AsMatRef<T>) -> Result<Mat<T>> {
    let a = a.into_view();
    let [x, info] = results("solve", Solve, [read(a), read(b)])?;
    Info::of(Solve, info).require_ok("solve", a).map(|()| Mat::of(x))
}

/// A⁻¹, in new memory.
pub fn inverse<T: Scalar>(a: impl AsMatRef<T>) -> Result<Mat<T>> {
    let a = a.into_view();
    let [x, info] = results("inverse", Inverse, [read(a)])?;
    Info::of(Inverse, info).require_ok("inverse", a).map(|()| Mat::of(x))
}

/// Like [`solve`](crate::solve) for `f64` or `c64`, and as accurate, but factors in `f32` or `c32`.
///
/// That pays where single precision is much faster, and B has few columns. Where the refinement does
/// not converge, as from a condition number of about 10⁷, the matrix is factored again in double
/// precision. The second result says which happened to each of B's matrices. This iterates.
///
/// ```
/// use latite::{Device, Mat, Refinement, solve_refined};
///
/// let device = Device::cpu()?;
/// let a = Mat::from_slice(&device, 2, 2, &[3.0f64, 1.0, 1.0, 7.0])?;
/// let b = Mat::from_slice(&device, 2, 1, &[1.0, 1.0])?;
/// let (x, refinements) = solve_refined(&a, &b)?;
/// assert!(matches!(refinements[0], Refinement::Converged { .. }));
/// assert!((x.to_vec()?[0] - 0.3).abs() < 1e-15);
/// # Ok::<(), latite::Error>(())
/// ```
#[doc(alias("dsgesv", "zcgesv"))]
pub fn solve_refined<T: Scalar>(
    a: impl AsMatRef<T>,
    b: impl AsMatRef<T>,
) -> Result<(Mat<T>, Vec<Refinement>)> {
    let (name, a, b) = ("solve_refined", a.into_view(), b.into_view());
    let count = if b.count() == 1 { a.count() } else { b.count() };
    let mut refinements = during(name, || host_repeated(&[Refinement::FellBack], count))?;
    let op = Refine { falls_back: true, refinements: refinements.as_mut_slice().into() };
    let [x, info] = results(name, op, [read(a), read(b)])?;
    Info::of(Solve, info).require_ok(name, a).map(|()| (Mat::of(x), refinements))
}

fn checked_pivots<T: Scalar>(factors: MatRef<T>, pivots: &[usize]) -> Result<Mat<i32>> {
    // Only an evenly spaced batch has blocks.
    let (rows, cols, count) = (factors.block(.., ..)?.rows(), factors.cols(), factors.count());
    let (length, given) = (rows.min(cols), pivots.len());
    if Some(given) != length.checked_mul(count) {
        return Err(Error::shape(format!(
            "{count} × {rows}×{cols} needs {length} pivots each, not {given} in all"
        )));
    }
    let mut checked = host_with_capacity(given)?;
    for (index, &pivot) in pivots.iter().enumerate() {
        let (matrix, row) = (index / length, index % length);
        let stray = || format!("pivot {row} of matrix {matrix} is {pivot}, outside {row}..{rows}");
        let in_range = i32::try_from(pivot).ok().filter(|_| (row..rows).contains(&pivot));
        checked.push(in_range.ok_or_else(|| Error::invalid(stray()))?);
    }
    Mat::batch_from_slice(factors.device(), count, length, 1, &checked)
}
