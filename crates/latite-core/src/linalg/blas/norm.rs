//! Matrix norms. The device measures each column, and the host combines those.

use crate::kernels::reduce::column_sums::{self, Measure};
use crate::kernels::transfer::download_vec;
use crate::linalg::common::*;
use crate::view::Band;
use crate::with_scalar;

/// A matrix norm, of the moduli of the elements. The norm is NaN if any element is.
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
    /// Each norm with LAPACK's letter for it.
    #[doc(hidden)]
    pub const NAMED: [(Self, &str); 4] =
        [(Self::One, "1"), (Self::Infinity, "i"), (Self::Max, "m"), (Self::Frobenius, "f")];
}

/// Waits, and returns each matrix's norm. With a mirror, the band is one triangle of the matrix.
pub(crate) fn norms(norm: Norm, a: Band, mirror: Option<Mirror>) -> Result<Vec<f64>> {
    if a.view.is_empty() {
        return host_zeros(a.view.count());
    }
    let (transposes, of_column, of_matrix) = match norm {
        Norm::One => (false, Measure::Sum, Measure::Largest),
        Norm::Infinity => (mirror.is_none(), Measure::Sum, Measure::Largest),
        Norm::Max => (a.runs_along_rows(), Measure::Largest, Measure::Largest),
        Norm::Frobenius => (a.runs_along_rows(), Measure::Euclidean, Measure::Euclidean),
    };
    let a = if transposes { a.transpose() } else { a };
    let a = mirror.map_or(a, |own| own.with_implied_diagonal(a));
    let sums = measure_columns(of_column, a, mirror.is_some())?;
    let of_sums = |sums: &[f64]| of_matrix.of(sums.iter().map(c64::from));
    host_collect(sums.chunks(a.cols()).map(of_sums))
}

/// Waits, and returns the 1-norm of each column of each matrix.
pub(crate) fn column_norms(a: Band) -> Result<Vec<f64>> {
    measure_columns(Measure::Sum, a, false)
}

/// Waits, and returns the 2-norm of each column of each matrix.
pub(crate) fn column_lengths(a: Band) -> Result<Vec<f64>> {
    measure_columns(Measure::Euclidean, a, false)
}

/// Waits, and returns a measure of each column.
fn measure_columns(measure: Measure, a: Band, is_mirrored: bool) -> Result<Vec<f64>> {
    let (View { device, scalar, .. }, count) = (a.view, a.view.count());
    let real = scalar.computed().real();
    let buffer = device.allocate(&[count, a.cols(), real.size()])?;
    let sums = View::new(device, buffer.memory(), real, Layout::dense(count, 1, a.cols()));
    column_sums::run(measure, a, is_mirrored, sums)?;
    with_scalar!(real, Real => {
        let decode = |stored: Real| column_sums::decode(stored.to_c64().re);
        host_collect(download_vec::<Real>(sums)?.into_iter().map(decode))
    })
}
