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
    enqueue_norms(norm, a, mirror)?()
}

/// Enqueues the work of [`norms`]. The function that it returns waits, so several can share one wait.
pub(crate) fn enqueue_norms<'a>(
    norm: Norm,
    a: Band<'a>,
    mirror: Option<Mirror>,
) -> Result<impl Fetch + 'a> {
    let (transposes, of_column, of_matrix) = match norm {
        Norm::One => (false, Measure::Sum, Measure::Largest),
        Norm::Infinity => (mirror.is_none(), Measure::Sum, Measure::Largest),
        Norm::Max => (a.runs_along_rows(), Measure::Largest, Measure::Largest),
        Norm::Frobenius => (a.runs_along_rows(), Measure::Euclidean, Measure::Euclidean),
    };
    let a = if transposes { a.transpose() } else { a };
    let a = mirror.map_or(a, |own| own.with_implied_diagonal(a));
    let sums = (!a.view.is_empty())
        .then(|| measure_columns(of_column, a, mirror.is_some()))
        .transpose()?;
    let of_sums = move |sums: &[f64]| of_matrix.of(sums.iter().map(c64::from));
    Ok(move || match sums {
        Some(fetch) => host_collect(fetch()?.chunks(a.cols()).map(of_sums)),
        None => host_zeros(a.view.count()),
    })
}

/// Waits for some numbers that have been enqueued, and returns them.
pub(crate) trait Fetch: FnOnce() -> Result<Vec<f64>> {}
impl<F: FnOnce() -> Result<Vec<f64>>> Fetch for F {}

/// Waits, and returns the 1-norm of each column of each matrix.
pub(crate) fn column_norms(a: Band) -> Result<Vec<f64>> {
    measure_columns(Measure::Sum, a, false)?()
}

/// Waits, and returns the 2-norm of each column of each matrix.
pub(crate) fn column_lengths(a: Band) -> Result<Vec<f64>> {
    measure_columns(Measure::Euclidean, a, false)?()
}

/// Enqueues a measure of each column.
fn measure_columns(measure: Measure, a: Band<'_>, is_mirrored: bool) -> Result<impl Fetch + '_> {
    let real = a.view.scalar.computed().real();
    let sums = Scratch::like(&View { scalar: real, ..a.view }, 1, a.cols())?;
    column_sums::run(measure, a, is_mirrored, sums.view())?;
    Ok(move || {
        with_scalar!(real, Real => {
            let decode = |stored: Real| column_sums::decode(stored.to_c64().re);
            host_collect(download_vec::<Real>(sums.view())?.into_iter().map(decode))
        })
    })
}
