//! The Hermitian eigenproblem: A = Q·T·Qᴴ, and then T = Z·Λ·Zᵀ.

use std::fmt;

use super::generalized::{Generalized, standardise};
use crate::Cholesky;
use crate::base::{Result, Scalar, Status, c64, during, host_collect};
use crate::kernels::elementwise::assemble::{Assembly, Fill};
use crate::kernels::elementwise::copy;
use crate::kernels::elementwise::rescale::Scales;
use crate::kernels::latrd::two_sided::Form;
use crate::linalg::blas::{multiply_triangular, solve_triangular};
use crate::linalg::spectral::divide;
use crate::linalg::spectral::reduce::{Condensation, require_reducible};
use crate::matrix::{Hermitian, Mat, MatRef};
use crate::trace::note_spectral;
use crate::view::{Scratch, Statuses, View};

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
/// let eigen = HermitianEigen::new(Hermitian::from_lower(a.view()))?;
/// let values = eigen.values().to_vec()?;
/// assert!((values[0] - 1.0).abs() < 1e-6 && (values[1] - 3.0).abs() < 1e-6);
/// # Ok::<(), latite::Error>(())
/// ```
#[doc(alias("eigh", "syevd", "heevd"))]
pub struct HermitianEigen<T: Scalar> {
    values: Mat<T::RealPart>,
    vectors: Mat<T>,
    scales: Scales,
    /// Those of B's factorization.
    definiteness: Option<Statuses>,
}

impl<T: Scalar> HermitianEigen<T> {
    /// Solves A·x = λ·x. This enqueues the work and returns.
    pub fn new(a: Hermitian<T>) -> Result<Self> {
        during("HermitianEigen::new", || Self::solve(a, None, true))
    }

    /// The same, without the vectors.
    #[doc(alias = "eigvalsh")]
    pub fn values_only(a: Hermitian<T>) -> Result<Self> {
        during("HermitianEigen::values_only", || Self::solve(a, None, false))
    }

    /// Solves a problem with a positive definite B, given its factorization. A single B serves a whole
    /// batch. Where that has failed, so has this.
    #[doc(alias("sygvd", "hegvd"))]
    pub fn generalized(problem: Generalized, a: Hermitian<T>, b: &Cholesky<T>) -> Result<Self> {
        during("HermitianEigen::generalized", || Self::solve(a, Some((problem, b)), true))
    }

    /// The same, without the vectors.
    pub fn generalized_values_only(
        problem: Generalized,
        a: Hermitian<T>,
        b: &Cholesky<T>,
    ) -> Result<Self> {
        during("HermitianEigen::generalized_values_only", || {
            Self::solve(a, Some((problem, b)), false)
        })
    }

    fn solve(
        a: Hermitian<T>,
        b: Option<(Generalized, &Cholesky<T>)>,
        has_vectors: bool,
    ) -> Result<Self> {
        let (a, is_upper) = (a.lower.view, a.is_upper);
        require_reducible(Form::Tridiagonal, &a)?;
        let (device, count, order) = (a.device, a.count(), a.rows());
        let mut values = Mat::unset(device, count, order, 1)?;
        let mut vectors = Mat::unset(device, count, order, if has_vectors { order } else { 0 })?;
        let outputs = [values.view_mut().view, vectors.view_mut().view];
        let scales = match b {
            None => decompose_hermitian(a, is_upper, outputs),
            Some((problem, b)) => decompose_generalized(problem, a, b.factor().inner.view, outputs),
        }?;
        let definiteness =
            b.map(|(_, b)| b.auxiliary().statuses.0.duplicate().map(Statuses)).transpose()?;
        Ok(Self { values, vectors, scales, definiteness })
    }

    /// A column for each matrix, in rising order.
    pub fn values(&self) -> MatRef<'_, T::RealPart> {
        self.values.view()
    }

    /// A column for each value, or none if they were not asked for.
    ///
    /// They are orthonormal. In a generalized problem Xᴴ·B·X = I or, for [`Generalized::BAx`],
    /// Xᴴ·B⁻¹·X = I.
    pub fn vectors(&self) -> MatRef<'_, T> {
        self.vectors.view()
    }

    /// Waits, and returns one status for each matrix.
    pub fn status(&self) -> Result<Vec<Status>> {
        during("HermitianEigen::status", || {
            let own = self.scales.read_statuses()?;
            let Some(of_b) = &self.definiteness else { return Ok(own) };
            let of_b = of_b.read(|column| Status::NotPositiveDefinite { column })?;
            let first = |(own, of_b): (Status, &Status)| if of_b.is_ok() { own } else { *of_b };
            host_collect(own.into_iter().zip(of_b.iter().cycle()).map(first))
        })
    }
}

impl<T: Scalar> fmt::Debug for HermitianEigen<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("HermitianEigen")
            .field("vectors", &self.vectors)
            .finish_non_exhaustive()
    }
}

/// Fills the values and, unless they have no columns, the vectors. Only A's lower triangle is read.
///
/// If the caller gave the upper one, A is reduced from its last row up, as in LAPACK. That decides which
/// way a matrix may be graded and keep its small values.
pub fn decompose_hermitian(
    a: View,
    is_upper: bool,
    [values, vectors]: [View; 2],
) -> Result<Scales> {
    note_spectral("syevd", a, vectors.cols() > 0, if is_upper { ":upper" } else { "" });
    let (scales, work) = (Scales::of(a, true)?, Scratch::for_copy_of(&a)?);
    if !is_upper {
        return decompose_in(a, work.view(), scales, [values, vectors]);
    }
    let reversed = Scratch::like(&vectors, vectors.rows(), vectors.cols())?;
    let scales =
        decompose_in(a.adjoint().reversed(), work.view(), scales, [values, reversed.view()])?;
    copy::run(c64::ONE, reversed.view().reverse_rows(), vectors)?;
    Ok(scales)
}

/// Solves a generalized problem, given the lower triangles of A and of B's Cholesky factor.
pub fn decompose_generalized(
    problem: Generalized,
    a: View,
    l: View,
    outputs: [View; 2],
) -> Result<Scales> {
    let ([_, vectors], copy) = (outputs, Scratch::for_copy_of(&a)?);
    // The workload always has vectors.
    note_spectral("sygvd", a, true, [":type=1", ":type=2", ":type=3"][problem as usize]);
    Assembly::new([Fill::Copy, Fill::Copy, Fill::Keep], a, copy.view()).run()?;
    standardise(problem, l, copy.view())?;
    let scales = decompose_in(copy.view(), copy.view(), Scales::of(copy.view(), true)?, outputs)?;
    match problem {
        Generalized::AxBx | Generalized::ABx => {
            solve_triangular(c64::ONE, l.paired_with(&a)?.lower().adjoint(), vectors)
        }
        Generalized::BAx => multiply_triangular(c64::ONE, l.lower(), vectors),
    }?;
    Ok(scales)
}

fn decompose_in(
    a: View,
    work: View,
    scales: Scales,
    [values, vectors]: [View; 2],
) -> Result<Scales> {
    scales.normalise(a, work, true)?;
    let condensation = Condensation::of_normalised(Form::Tridiagonal, work, scales)?;
    if vectors.scalar.is_complex() {
        Assembly::new([Fill::Zero; 3], vectors, vectors).run()?;
    }
    let sides = &[vectors.real_parts()][..usize::from(vectors.cols() > 0)];
    divide::solve(condensation.chain(work), false, values, sides, &condensation.scales)?;
    condensation.left(work).multiply(false, vectors)?;
    condensation.scales.restore_values(values)?;
    Ok(condensation.scales)
}
