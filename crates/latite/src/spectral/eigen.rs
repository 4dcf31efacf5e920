//! The eigenproblem of a general matrix.

use crate::prelude::*;

/// What [`Eigen::with_options`] computes, and how. By default it balances and finds the vectors.
///
/// ```
/// let options = latite::EigenOptions::default().balance(false).vectors(false);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct EigenOptions(pub(crate) Geev);

impl Default for EigenOptions {
    fn default() -> Self {
        Self(Geev { balances: true, has_vectors: true, has_left: false })
    }
}

impl EigenOptions {
    /// Sets whether the left eigenvectors are found. By default they are not.
    pub fn left_vectors(self, left_vectors: bool) -> Self {
        Self(Geev { has_left: left_vectors, ..self.0 })
    }

    /// Sets whether the right eigenvectors are found.
    pub fn vectors(self, vectors: bool) -> Self {
        Self(Geev { has_vectors: vectors, ..self.0 })
    }

    /// Sets whether A is first permuted and scaled, as by LAPACK's `gebal`.
    ///
    /// Balancing keeps the eigenvalues of a badly scaled or triangular matrix accurate. Turn it off if
    /// A's small elements are only rounding errors, which scaling could make as large as the rest.
    pub fn balance(self, balance: bool) -> Self {
        Self(Geev { balances: balance, ..self.0 })
    }
}

/// The eigenvalues and eigenvectors of a square matrix, or of each in a batch.
///
/// On a GPU, matrices up to order 128 are enqueued and never wait. For a larger one the host solves the
/// small windows of early deflation, so that call waits.
///
/// A is left as it is. A matrix that is not finite gets its own [`Status`] and values of NaN, and the
/// others are not affected.
///
/// ```
/// use latite::{Device, Eigen, Mat};
///
/// let device = Device::best()?;
/// let quarter_turn = Mat::from_slice(&device, 2, 2, &[0.0f32, 1.0, -1.0, 0.0])?;
/// let values = Eigen::values_only(&quarter_turn)?.values().to_vec()?;
/// assert!(values.iter().all(|value| (value.im.abs() - 1.0).abs() < 1e-6));
/// # Ok::<(), latite::Error>(())
/// ```
#[doc(alias("eig", "geev"))]
pub struct Eigen<T: Scalar> {
    values: Mat<T::Complex>,
    left: Mat<T::Complex>,
    vectors: Mat<T::Complex>,
    info: Info,
}
debug_as!(Eigen, vectors);

impl<T: Scalar> Eigen<T> {
    /// Solves A·x = λ·x.
    pub fn new(a: impl AsMatRef<T>) -> Result<Self> {
        Self::solve("Eigen::new", a.into_view(), EigenOptions::default())
    }

    /// Finds the eigenvalues alone.
    #[doc(alias = "eigvals")]
    pub fn values_only(a: impl AsMatRef<T>) -> Result<Self> {
        Self::solve("Eigen::values_only", a.into_view(), EigenOptions::default().vectors(false))
    }

    /// Solves A·x = λ·x as the options say.
    #[doc(alias = "geevx")]
    pub fn with_options(a: impl AsMatRef<T>, options: EigenOptions) -> Result<Self> {
        Self::solve("Eigen::with_options", a.into_view(), options)
    }

    fn solve(name: &'static str, a: MatRef<T>, EigenOptions(op): EigenOptions) -> Result<Self> {
        let [values, left, vectors, info] = results(name, op, [read(a)])?;
        let [values, left, vectors] = [values, left, vectors].map(Mat::of);
        Ok(Self { values, left, vectors, info: Info::of(op, info) })
    }

    /// The eigenvalues in no order, as a column for each matrix. A real matrix's complex values come in
    /// adjacent conjugate pairs, with the positive imaginary part first.
    pub fn values(&self) -> MatRef<'_, T::Complex> {
        self.values.view()
    }

    /// The right eigenvectors, as a column for each value, or none if they were not asked for. Each has the
    /// length 1, and its largest element is real and positive.
    pub fn vectors(&self) -> MatRef<'_, T::Complex> {
        self.vectors.view()
    }

    /// The left eigenvectors y, for which yᴴ·A = λ·yᴴ, in the same form, or none if they were not asked for.
    pub fn left_vectors(&self) -> MatRef<'_, T::Complex> {
        self.left.view()
    }

    /// Takes the values and the right vectors, with no copy.
    pub fn into_parts(self) -> (Mat<T::Complex>, Mat<T::Complex>) {
        (self.values, self.vectors)
    }

    /// Returns one status for each matrix.
    pub fn status(&self) -> Result<Vec<Status>> {
        self.info.statuses("Eigen::status")
    }
}
