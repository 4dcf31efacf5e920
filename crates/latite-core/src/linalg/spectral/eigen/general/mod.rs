//! The eigenproblem of a general matrix, as in LAPACK's `geevx`.
//!
//! The host balances A. The device reduces it to Hessenberg form, A = Q·H·Qᴴ, and forms Q. The host then
//! iterates to the Schur form and finds its vectors.

mod balance;
mod batch;
mod problem;
mod refinement;
mod substitution;
mod vectors;

use std::fmt;

use crate::base::{Result, Scalar, Status, during, host_collect};
use crate::kernels::latrd::two_sided::Form;
use crate::linalg::spectral::reduce::require_reducible;
use crate::matrix::{Mat, MatRef};
use crate::view::View;
pub use batch::decompose_general;

/// What [`Eigen::with_options`] computes, and how. By default it balances and finds the vectors.
///
/// ```
/// let options = latite::EigenOptions::default().balance(false).vectors(false);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct EigenOptions {
    vectors: bool,
    balance: bool,
}

impl Default for EigenOptions {
    fn default() -> Self {
        Self { vectors: true, balance: true }
    }
}

impl EigenOptions {
    /// Sets whether the eigenvectors are found.
    pub fn vectors(self, vectors: bool) -> Self {
        Self { vectors, ..self }
    }

    /// Sets whether A is first permuted and scaled, as by LAPACK's `gebal`.
    ///
    /// Balancing keeps the eigenvalues of a badly scaled or triangular matrix accurate. Turn it off if
    /// A's small elements are only rounding errors, which scaling could make as large as the rest.
    pub fn balance(self, balance: bool) -> Self {
        Self { balance, ..self }
    }
}

/// The eigenvalues and right eigenvectors of a square matrix, or of each in a batch.
///
/// The device reduces A to Hessenberg form. The host balances it before, and afterwards runs the QR
/// iteration and finds the vectors, in `f64` and on one thread for each matrix. So these calls wait.
///
/// A is left as it is. A matrix that is not finite gets its own [`Status`] and values of NaN, and the
/// others are not affected.
///
/// ```
/// use latite::{Device, Eigen, Mat};
///
/// let device = Device::best()?;
/// let quarter_turn = Mat::from_slice(&device, 2, 2, &[0.0f32, 1.0, -1.0, 0.0])?;
/// let values = Eigen::values_only(quarter_turn.view())?.values().to_vec()?;
/// assert!(values.iter().all(|value| (value.im.abs() - 1.0).abs() < 1e-6));
/// # Ok::<(), latite::Error>(())
/// ```
#[doc(alias("eig", "geev"))]
pub struct Eigen<T: Scalar> {
    values: Mat<T::Complex>,
    vectors: Mat<T::Complex>,
    statuses: Vec<Status>,
}

impl<T: Scalar> Eigen<T> {
    /// Solves A·x = λ·x.
    pub fn new(a: MatRef<T>) -> Result<Self> {
        during("Eigen::new", || Self::solve(a.view, EigenOptions::default()))
    }

    /// Finds the eigenvalues alone.
    #[doc(alias = "eigvals")]
    pub fn values_only(a: MatRef<T>) -> Result<Self> {
        during("Eigen::values_only", || Self::solve(a.view, EigenOptions::default().vectors(false)))
    }

    /// Solves A·x = λ·x as the options say.
    #[doc(alias = "geevx")]
    pub fn with_options(a: MatRef<T>, options: EigenOptions) -> Result<Self> {
        during("Eigen::with_options", || Self::solve(a.view, options))
    }

    fn solve(a: View, options: EigenOptions) -> Result<Self> {
        require_reducible(Form::Hessenberg, &a)?;
        let cols = if options.vectors { a.rows() } else { 0 };
        let mut values = Mat::unset(a.device, a.count(), a.rows(), 1)?;
        let mut vectors = Mat::unset(a.device, a.count(), a.rows(), cols)?;
        let outputs = [values.view_mut().view, vectors.view_mut().view];
        let statuses = decompose_general(a, outputs, options.balance)?;
        Ok(Self { values, vectors, statuses })
    }

    /// A column for each matrix, in no order. Those of a real matrix that are not real come in
    /// adjacent conjugate pairs, with the positive imaginary part first.
    pub fn values(&self) -> MatRef<'_, T::Complex> {
        self.values.view()
    }

    /// A column for each value, or none if they were not asked for. Each has the length 1, and its
    /// largest element is real and positive.
    pub fn vectors(&self) -> MatRef<'_, T::Complex> {
        self.vectors.view()
    }

    /// One status for each matrix.
    pub fn status(&self) -> Result<Vec<Status>> {
        during("Eigen::status", || host_collect(self.statuses.iter().copied()))
    }
}

impl<T: Scalar> fmt::Debug for Eigen<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Eigen").field("vectors", &self.vectors).finish_non_exhaustive()
    }
}
