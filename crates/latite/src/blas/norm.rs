//! Matrix norms. The device measures each column, and the host combines those.

use crate::device::host_zeros;
use crate::error::during;
use crate::kernels::column_sums::{self, Measure};
use crate::kernels::gemv::Mirror;
use crate::matrix::{Band, Layout, View, download_vec};
use crate::trace::Call;
use crate::{Banded, Hermitian, MatRef, Result, Scalar, Symmetric, Triangular, with_scalar};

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
    let View { device, scalar, .. } = a.view;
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
    let (real, count) = (scalar.computed().real(), a.view.count());
    let buffer = device.allocate(&[count, a.cols(), real.size()])?;
    let sums = View::new(device, buffer.memory(), real, Layout::dense(count, 1, a.cols()));
    column_sums::run(of_column, mirror.map_or(a, |own| own.settled(a)), mirror.is_some(), sums)?;
    if device.queue().is_dry() {
        return Ok(Vec::new());
    }
    with_scalar!(real, Real => {
        let (stored, mut norms) = (download_vec::<Real>(sums)?, host_zeros(count)?);
        for (norm, sums) in norms.iter_mut().zip(stored.chunks(a.cols())) {
            *norm = of_matrix.of(sums.iter().map(|sum| column_sums::decode(sum.to_c64().re).into()));
        }
        Ok(norms)
    })
}
