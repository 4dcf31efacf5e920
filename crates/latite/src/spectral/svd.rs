//! The singular value decomposition, and what it solves.

use crate::prelude::*;

/// The decomposition A = U·Σ·Vᴴ of an m × n matrix, or of each in a batch.
///
/// A is left as it is. Each value is within a small multiple of eps·‖A‖ of the true one, and the
/// vectors are orthonormal whatever the rank. A matrix that is not finite gets its own [`Status`] and
/// values of NaN, and the others are not affected.
///
/// ```
/// use latite::{Device, Mat, Svd};
///
/// // Two equal columns, which share the solution.
/// let device = Device::best()?;
/// let svd = Svd::new(&Mat::from_fn(&device, 3, 2, |i, _| i as f32)?)?;
/// assert_eq!(svd.rank(None)?, [1]);
/// let b = Mat::from_slice(&device, 3, 1, &[0.0, 2.0, 4.0])?;
/// let x = svd.solve(&b, None)?.to_vec()?;
/// assert!(x.iter().all(|x| (x - 1.0).abs() < 1e-5));
/// # Ok::<(), latite::Error>(())
/// ```
#[doc(alias("gesdd", "gesvd"))]
pub struct Svd<T: Scalar> {
    vectors: Vectors,
    u: Mat<T>,
    values: Mat<T::RealPart>,
    v: Mat<T>,
    info: Info,
    /// A copy of A, if the default tolerance needs one.
    a: Option<Mat<T>>,
}
debug_as!(Svd, values);

impl<T: Scalar> Svd<T> {
    /// The thin decomposition, with min(m, n) columns in U and V. This enqueues the work and returns.
    pub fn new(a: impl AsMatRef<T>) -> Result<Self> {
        Self::of("Svd::new", a.into_view(), Vectors::Thin)
    }

    /// Like [`Svd::new`], with U and V square.
    pub fn full(a: impl AsMatRef<T>) -> Result<Self> {
        Self::of("Svd::full", a.into_view(), Vectors::Full)
    }

    /// Like [`Svd::new`], with no columns in U and V.
    #[doc(alias = "svdvals")]
    pub fn values_only(a: impl AsMatRef<T>) -> Result<Self> {
        Self::of("Svd::values_only", a.into_view(), Vectors::None)
    }

    fn of(name: &'static str, a: MatRef<T>, vectors: Vectors) -> Result<Self> {
        let op = Gesdd { vectors: [vectors; 2], gives_vh: false };
        let [u, values, v, info] = results(name, op, [read(a)])?;
        let is_needed = Tolerance::Default.needs_matrix(T::TYPE, [a.rows(), a.cols()]);
        let a = during(name, || is_needed.then(|| a.to_mat()).transpose())?;
        let ([u, v], values) = ([u, v].map(Mat::of), Mat::of(values));
        Ok(Self { vectors, u, values, v, info: Info::of(op, info), a })
    }

    /// The singular values in descending order, as a column of min(m, n) for each matrix.
    pub fn values(&self) -> MatRef<'_, T::RealPart> {
        self.values.view()
    }

    /// The left vectors, as columns.
    pub fn u(&self) -> MatRef<'_, T> {
        self.u.view()
    }

    /// The right vectors, as columns. LAPACK's `vt` is their adjoint.
    pub fn v(&self) -> MatRef<'_, T> {
        self.v.view()
    }

    /// Takes U, the values and V, with no copy.
    pub fn into_parts(self) -> (Mat<T>, Mat<T::RealPart>, Mat<T>) {
        (self.u, self.values, self.v)
    }

    /// Waits, and returns one status for each matrix.
    pub fn status(&self) -> Result<Vec<Status>> {
        self.info.statuses("Svd::status")
    }

    /// Waits, and counts each matrix's values that exceed `tolerance` times its largest.
    ///
    /// In double precision, `None` stands for max(m, n) times the type's epsilon, as in NumPy's `lstsq`.
    /// In single precision it keeps each value over 4 epsilons that A itself confirms, however large A
    /// is. For that, the decomposition holds a copy of A.
    pub fn rank(&self, tolerance: Option<f64>) -> Result<Vec<usize>> {
        during("Svd::rank", || {
            let (None, Vectors::None, Some(a)) = (tolerance, self.vectors, &self.a) else {
                return self.ranks_at(tolerance.into());
            };
            // Only a value between these two bounds is worth finding the vectors for.
            let [low, high] = Tolerance::around_default(T::TYPE, [a.rows(), a.cols()]);
            let sure = self.ranks_at(high)?;
            if sure == self.ranks_at(low)? { Ok(sure) } else { Self::new(a)?.rank(None) }
        })
    }

    fn ranks_at(&self, tolerance: Tolerance) -> Result<Vec<usize>> {
        let [u, values, v, a] = self.operands();
        let op = FromSvd { vectors: self.vectors, tolerance, has_b: false };
        to_indices(&result("Svd::rank", op, [u, values, v, a, Operand::NONE, Operand::NONE])?)
    }

    /// The X of least norm among those that minimise ‖A·X − B‖, in new memory.
    ///
    /// Values past the [`rank`](Svd::rank) count as zero. A single A serves a whole batch of B.
    #[doc(alias("gelsd", "gelss", "lstsq"))]
    pub fn solve(&self, b: impl AsMatRef<T>, tolerance: Option<f64>) -> Result<Mat<T>> {
        self.solve_for("Svd::solve", Some(b.into_view()), tolerance)
    }

    /// The pseudo-inverse A⁺, which is [`Svd::solve`] for B = I.
    pub fn pseudo_inverse(&self, tolerance: Option<f64>) -> Result<Mat<T>> {
        self.solve_for("Svd::pseudo_inverse", None, tolerance)
    }

    fn solve_for(
        &self,
        name: &'static str,
        b: Option<MatRef<T>>,
        tolerance: Option<f64>,
    ) -> Result<Mat<T>> {
        let [u, values, v, a] = self.operands();
        let op = FromSvd { vectors: self.vectors, tolerance: tolerance.into(), has_b: b.is_some() };
        result(name, op, [u, values, v, a, b.into()])
    }

    fn operands(&self) -> [Operand<'_>; 4] {
        [read(&self.u), read(&self.values), read(&self.v), self.a.as_ref().map(Mat::view).into()]
    }
}

/// The pseudo-inverse A⁺ at the default tolerance, in new memory. This waits, and a matrix that fails
/// is an [`ErrorKind::Numerical`](crate::ErrorKind).
pub fn pseudo_inverse<T: Scalar>(a: impl AsMatRef<T>) -> Result<Mat<T>> {
    let (name, a) = ("pseudo_inverse", a.into_view());
    let op = Gelsd { tolerance: Tolerance::Default, has_b: false, has_details: false };
    let [inverse, _, _, _, info] = results(name, op, [read(a), Operand::NONE])?;
    Info::of(op, info).require_ok(name, a).map(|()| Mat::of(inverse))
}

/// Waits, and returns each matrix's [rank](Svd::rank). A matrix whose status is not ok is an
/// [`ErrorKind::Numerical`](crate::ErrorKind).
///
/// ```
/// use latite::{Device, Mat, matrix_rank};
///
/// let a = Mat::from_fn(&Device::best()?, 9, 7, |i, j| (i + j) as f32)?;
/// assert_eq!(matrix_rank(&a, None)?, [2]);
/// assert_eq!(matrix_rank(&a, Some(0.5))?, [1]);
/// # Ok::<(), latite::Error>(())
/// ```
pub fn matrix_rank<T: Scalar>(a: impl AsMatRef<T>, tolerance: Option<f64>) -> Result<Vec<usize>> {
    let (name, op, a) = ("matrix_rank", MatrixRank(tolerance.into()), a.into_view());
    let [ranks, info] = results(name, op, [read(a)])?;
    Info::of(op, info).require_ok(name, a)?;
    during(name, || to_indices(&Mat::of(ranks)))
}
