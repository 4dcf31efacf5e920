//! Matrix norms. The device measures each column, and the host combines those.

use crate::base::{Result, Scalar, c64, during, host_collect, host_zeros};
use crate::kernels::level2::gemv::Mirror;
use crate::kernels::reduce::column_sums::{self, Measure};
use crate::kernels::transfer::download_vec;
use crate::matrix::{Banded, Hermitian, MatRef, Symmetric, Triangular};
use crate::trace::Call;
use crate::view::{Band, Layout, View};
use crate::with_scalar;

/// A matrix norm, of the moduli of the elements. A NaN among those makes it a NaN.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Norm {
    /// The largest column sum.
    #[default]
    One,
    /// The largest row sum.
    Infinity,
    /// The largest element.
    Max,
    /// The root of the sum of the squares.
    Frobenius,
}

impl Norm {
    /// With LAPACK's letters.
    pub(crate) const NAMED: [(Self, &str); 4] =
        [(Self::One, "1"), (Self::Infinity, "i"), (Self::Max, "m"), (Self::Frobenius, "f")];
}

impl<T: Scalar> MatRef<'_, T> {
    /// Waits, and returns each matrix's norm. Nothing overflows or underflows unless that does.
    ///
    /// ```
    /// use latite::{Device, Mat, Norm};
    ///
    /// let device = Device::best()?;
    /// let a = Mat::from_slice(&device, 2, 2, &[1.0f32, -2.0, 3.0, 4.0])?;
    /// assert_eq!(a.view().norm(Norm::Infinity)?, [6.0]);
    /// assert_eq!(a.lower().norm(Norm::One)?, [4.0]);
    /// # Ok::<(), latite::Error>(())
    /// ```
    #[doc(alias = "lange")]
    pub fn norm(self, norm: Norm) -> Result<Vec<f64>> {
        during("norm", || norms(norm, self.view.into(), None))
    }
}

impl<T: Scalar> Triangular<'_, T> {
    /// Like [`MatRef::norm`]. The matrix may be a trapezium.
    #[doc(alias = "lantr")]
    pub fn norm(self, norm: Norm) -> Result<Vec<f64>> {
        during("norm", || norms(norm, self.inner.into(), None))
    }
}

impl<T: Scalar> Symmetric<'_, T> {
    /// Like [`MatRef::norm`].
    #[doc(alias = "lansy")]
    pub fn norm(self, norm: Norm) -> Result<Vec<f64>> {
        during("norm", || norms(norm, self.lower.view.lower().into(), Some(Mirror::Transpose)))
    }
}

impl<T: Scalar> Hermitian<'_, T> {
    /// Like [`MatRef::norm`].
    #[doc(alias = "lanhe")]
    pub fn norm(self, norm: Norm) -> Result<Vec<f64>> {
        during("norm", || norms(norm, self.lower.view.lower().into(), Some(Mirror::Adjoint)))
    }
}

impl<T: Scalar> Banded<'_, T> {
    /// Like [`MatRef::norm`].
    #[doc(alias = "langb")]
    pub fn norm(self, norm: Norm) -> Result<Vec<f64>> {
        during("norm", || norms(norm, self.band, None))
    }
}

pub(crate) fn norms(norm: Norm, a: Band, mirror: Option<Mirror>) -> Result<Vec<f64>> {
    a.view.require_strided()?;
    if mirror.is_some() {
        a.view.require_square()?;
    }
    if a.view.is_empty() {
        return host_zeros(a.view.count());
    }
    Call { routine: "lange", shape: &[a.rows(), a.cols()], inputs: &[], output: a.view }.note(
        || {
            let letters = Norm::NAMED.iter().filter(|named| named.0 == norm && norm != Norm::One);
            letters.map(|(_, letter)| format!(":norm={letter}")).collect()
        },
    );
    let (transposes, of_column, of_matrix) = match norm {
        Norm::One => (false, Measure::Sum, Measure::Largest),
        Norm::Infinity => (mirror.is_none(), Measure::Sum, Measure::Largest),
        Norm::Max => (a.runs_along_rows(), Measure::Largest, Measure::Largest),
        Norm::Frobenius => (a.runs_along_rows(), Measure::Euclidean, Measure::Euclidean),
    };
    let a = if transposes { a.transpose() } else { a };
    let a = mirror.map_or(a, |own| own.settled(a));
    let sums = measure_columns(of_column, a, mirror.is_some())?;
    let of_sums = |sums: &[f64]| of_matrix.of(sums.iter().map(c64::from));
    host_collect(sums.chunks(a.cols()).map(of_sums))
}

/// Waits, and returns the 1-norm of each column of each matrix.
pub(crate) fn column_norms(a: Band) -> Result<Vec<f64>> {
    measure_columns(Measure::Sum, a, false)
}

/// The same for the 2-norm.
pub(crate) fn column_lengths(a: Band) -> Result<Vec<f64>> {
    measure_columns(Measure::Euclidean, a, false)
}

/// A rehearsal gets none.
fn measure_columns(measure: Measure, a: Band, is_mirrored: bool) -> Result<Vec<f64>> {
    let (View { device, scalar, .. }, count) = (a.view, a.view.count());
    let real = scalar.computed().real();
    let buffer = device.allocate(&[count, a.cols(), real.size()])?;
    let sums = View::new(device, buffer.memory(), real, Layout::dense(count, 1, a.cols()));
    column_sums::run(measure, a, is_mirrored, sums)?;
    if device.queue().is_dry() {
        return Ok(Vec::new());
    }
    with_scalar!(real, Real => {
        let decode = |stored: Real| column_sums::decode(stored.to_c64().re);
        host_collect(download_vec::<Real>(sums)?.into_iter().map(decode))
    })
}
