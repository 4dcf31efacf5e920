//! The Schur form.

use crate::prelude::*;

/// The decomposition A = Z·T·Zᴴ of a square matrix, or of each in a batch, with a unitary Z.
///
/// A complex T is upper triangular, with the eigenvalues on its diagonal. A real one also has a diagonal
/// block of order 2 for each conjugate pair. The first k columns of Z span the invariant subspace of the
/// first k eigenvalues.
///
/// A is left as it is. As with [`Eigen`](crate::Eigen), only a large matrix waits, and a matrix that is
/// not finite gets its own [`Status`] and results of NaN.
///
/// ```
/// use latite::{Device, Mat, Region, Schur};
///
/// let device = Device::best()?;
/// let a = Mat::from_slice(&device, 2, 2, &[1.0f32, 3.0, 2.0, 0.0])?;
/// let schur = Schur::sorted(&a, Region::LeftHalfPlane)?;
/// assert_eq!(schur.selected()?, [1]);
/// assert!((schur.t().to_vec()?[0] + 2.0).abs() < 1e-5);
/// # Ok::<(), latite::Error>(())
/// ```
#[doc(alias("gees", "hseqr"))]
pub struct Schur<T: Scalar> {
    t: Mat<T>,
    z: Mat<T>,
    values: Mat<T::Complex>,
    /// The counts have no columns unless the form was reordered.
    counts: Mat<i32>,
    info: Info,
}
debug_as!(Schur, t);

impl<T: Scalar> Schur<T> {
    /// Decomposes A, with its eigenvalues in no order.
    pub fn new(a: impl AsMatRef<T>) -> Result<Self> {
        Self::of("Schur::new", Gees { is_complex: false, sort: None }, [read(a)])
    }

    /// Decomposes A so that the eigenvalues in this region come first.
    pub fn sorted(a: impl AsMatRef<T>, region: Region) -> Result<Self> {
        Self::of("Schur::sorted", Gees { is_complex: false, sort: Some(region) }, [read(a)])
    }

    /// Decomposes A in complex numbers, so that T is triangular even if A is real.
    #[doc(alias = "rsf2csf")]
    pub fn complex(a: impl AsMatRef<T>) -> Result<Schur<T::Complex>> {
        Schur::of("Schur::complex", Gees { is_complex: true, sort: None }, [read(a)])
    }

    fn of<const N: usize>(
        name: &'static str,
        op: impl Op + Copy,
        operands: [Operand; N],
    ) -> Result<Self> {
        let [t, z, values, counts, info] = results(name, op, operands)?;
        let (values, counts, info) = (Mat::of(values), Mat::of(counts), Info::of(op, info));
        Ok(Self { t: Mat::of(t), z: Mat::of(z), values, counts, info })
    }

    /// The form in which the selected eigenvalues come first, in their present order. This waits.
    ///
    /// A real form's conjugate pair is selected if either value is.
    #[doc(alias("trsen", "ordschur"))]
    pub fn reordered(&self, mut is_selected: impl FnMut(c64) -> bool) -> Result<Self> {
        let name = "Schur::reordered";
        let marks = during(name, || {
            let values = self.values.to_vec()?.into_iter();
            let marks = host_collect(values.map(|value| i32::from(is_selected(value.to_c64()))))?;
            self.values.like_from_slice(&marks)
        })?;
        Self::of(name, Trsen, [read(&self.t), read(&self.z), read(&marks)])
    }

    /// The triangular or quasi-triangular T.
    pub fn t(&self) -> MatRef<'_, T> {
        self.t.view()
    }

    /// The Schur vectors Z.
    pub fn z(&self) -> MatRef<'_, T> {
        self.z.view()
    }

    /// The eigenvalues, as a column for each matrix, in the order of T's diagonal.
    pub fn values(&self) -> MatRef<'_, T::Complex> {
        self.values.view()
    }

    /// Waits, and returns how many eigenvalues of each matrix were selected. That is none unless the
    /// form was sorted or reordered.
    pub fn selected(&self) -> Result<Vec<usize>> {
        during("Schur::selected", || {
            let counts = to_indices(&self.counts)?;
            if counts.is_empty() { host_zeros(self.t.count()) } else { Ok(counts) }
        })
    }

    /// Takes T and Z, with no copy.
    pub fn into_parts(self) -> (Mat<T>, Mat<T>) {
        (self.t, self.z)
    }

    /// Waits, and returns one status for each matrix.
    pub fn status(&self) -> Result<Vec<Status>> {
        self.info.statuses("Schur::status")
    }
}
