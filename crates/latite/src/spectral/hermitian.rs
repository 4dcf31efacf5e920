//! The Hermitian eigenproblem, standard and generalized.

use crate::cholesky::{Cholesky, stored_lower};
use crate::mirrored::Hermitian;
use crate::prelude::*;

/// The eigenvalues and eigenvectors of a Hermitian matrix, or of each in a batch.
///
/// A is left as it is. Each value is within a small multiple of eps·‖A‖ of the true one. A matrix that
/// is not finite gets its own [`Status`] and values of NaN, and the others are not affected.
///
/// ```
/// use latite::{Device, Hermitian, HermitianEigen, Mat};
///
/// let device = Device::best()?;
/// let a = Mat::from_slice(&device, 2, 2, &[2.0f32, 1.0, 1.0, 2.0])?;
/// let eigen = HermitianEigen::new(Hermitian::from_lower(&a))?;
/// let values = eigen.values().to_vec()?;
/// assert!((values[0] - 1.0).abs() < 1e-6 && (values[1] - 3.0).abs() < 1e-6);
/// # Ok::<(), latite::Error>(())
/// ```
#[doc(alias("eigh", "syevd", "heevd"))]
pub struct HermitianEigen<T: Scalar> {
    values: Mat<T::RealPart>,
    vectors: Mat<T>,
    info: Info,
    /// The `info` of B's factorization.
    definiteness: Option<Mat<i32>>,
}
debug_as!(HermitianEigen, vectors);

impl<T: Scalar> HermitianEigen<T> {
    /// Solves A·x = λ·x. This enqueues the work and returns.
    pub fn new(a: Hermitian<T>) -> Result<Self> {
        Self::solve("HermitianEigen::new", a, None, true)
    }

    /// Like [`HermitianEigen::new`], without the vectors.
    #[doc(alias = "eigvalsh")]
    pub fn values_only(a: Hermitian<T>) -> Result<Self> {
        Self::solve("HermitianEigen::values_only", a, None, false)
    }

    /// Solves a problem with a positive definite B, given its factorization. A single B serves a
    /// whole batch. Where B's factorization has failed, the problem gets that status.
    #[doc(alias("sygvd", "hegvd"))]
    pub fn generalized(problem: Generalized, a: Hermitian<T>, b: &Cholesky<T>) -> Result<Self> {
        Self::solve("HermitianEigen::generalized", a, Some((problem, b)), true)
    }

    /// Like [`HermitianEigen::generalized`], without the vectors.
    pub fn generalized_values_only(
        problem: Generalized,
        a: Hermitian<T>,
        b: &Cholesky<T>,
    ) -> Result<Self> {
        Self::solve("HermitianEigen::generalized_values_only", a, Some((problem, b)), false)
    }

    fn solve(
        name: &'static str,
        a: Hermitian<T>,
        b: Option<(Generalized, &Cholesky<T>)>,
        has_vectors: bool,
    ) -> Result<Self> {
        let generalized = b.map(|(problem, _)| (problem, Triangle::Lower));
        let op = Syevd { triangle: a.0.triangle, generalized, has_vectors };
        let factor = b.map(|(_, b)| b.factor().storage());
        let [values, vectors, info] = results(name, op, [read(a.0.stored), factor.into()])?;
        let definiteness = during(name, || b.map(|(_, b)| b.info()).transpose())?;
        let (values, vectors) = (Mat::of(values), Mat::of(vectors));
        Ok(Self { values, vectors, info: Info::of(op, info), definiteness })
    }

    /// The eigenvalues in ascending order, as a column for each matrix.
    pub fn values(&self) -> MatRef<'_, T::RealPart> {
        self.values.view()
    }

    /// The eigenvectors, as a column for each value, or none if they were not asked for.
    ///
    /// The vectors are orthonormal. In a generalized problem Xᴴ·B·X = I or, for [`Generalized::BAx`],
    /// Xᴴ·B⁻¹·X = I.
    pub fn vectors(&self) -> MatRef<'_, T> {
        self.vectors.view()
    }

    /// Takes the values and the vectors, with no copy.
    pub fn into_parts(self) -> (Mat<T::RealPart>, Mat<T>) {
        (self.values, self.vectors)
    }

    /// Waits, and returns one status for each matrix.
    pub fn status(&self) -> Result<Vec<Status>> {
        let name = "HermitianEigen::status";
        let mut statuses = self.info.statuses(name)?;
        let of_b = during(name, || self.definiteness.as_ref().map(Mat::to_vec).transpose())?;
        for (status, code) in statuses.iter_mut().zip(of_b.iter().flatten().cycle()) {
            if *code != 0 {
                *status = Failure::NotPositiveDefinite.status(*code);
            }
        }
        Ok(statuses)
    }
}

/// Overwrites a triangle of A with that of the problem's standard form.
///
/// `factor` is B's lower L or upper Lᴴ, and a single one serves a whole batch. The imaginary parts of
/// A's diagonal are ignored.
#[doc(alias("sygst", "hegst"))]
pub fn reduce_to_standard<T: Scalar>(
    problem: Generalized,
    a: TriangularMut<T>,
    factor: Triangular<T>,
) -> Result<()> {
    let (name, op) =
        ("reduce_to_standard", Sygst { problem, of_factor: Triangle::Lower, triangle: a.triangle });
    call(name, op, [read(during(name, || stored_lower(factor))?), write(a.storage)])
}
