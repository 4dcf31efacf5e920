//! The eigenproblem of a general matrix: A = Q·H·Qᴴ on the device, and H's on the host.

use std::fmt;

use super::schur::Spectrum;
use crate::device::Family;
use crate::error::during;
use crate::kernels::host;
use crate::kernels::two_sided::{Form, TwoSided};
use crate::matrix::{Scratch, View};
use crate::reduce::{Condensation, require_reducible};
use crate::trace::note_spectral;
use crate::{Mat, MatRef, Result, Scalar, Status, c64};

/// The QR iteration takes as long as this many times n³ multiply-adds of a large product.
const ITERATION_COST: usize = 256;

/// The eigenvalues and right eigenvectors of a square matrix, or of each in a batch.
///
/// The device reduces A to Hessenberg form and transforms the vectors back. In between, the host runs
/// the QR iteration in `f64`, through faer, on one thread for each matrix. So these calls wait.
///
/// A is left as it is, and is not balanced. A matrix that is not finite gets its own [`Status`] and
/// values of NaN, and the others are not affected.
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
        during("Eigen::new", || Self::solve(a.view, a.cols()))
    }

    /// The same, without the vectors.
    #[doc(alias = "eigvals")]
    pub fn values_only(a: MatRef<T>) -> Result<Self> {
        during("Eigen::values_only", || Self::solve(a.view, 0))
    }

    fn solve(a: View, vectors: usize) -> Result<Self> {
        require_reducible(Form::Hessenberg, &a)?;
        let mut values = Mat::unset(a.device, a.count(), a.rows(), 1)?;
        let mut vectors = Mat::unset(a.device, a.count(), a.rows(), vectors)?;
        let statuses = decompose_general(a, [values.view_mut().view, vectors.view_mut().view])?;
        Ok(Self { values, vectors, statuses })
    }

    /// A column for each matrix, in no order. Those of a real matrix that are not real come in
    /// adjacent conjugate pairs, with the positive imaginary part first.
    pub fn values(&self) -> MatRef<'_, T::Complex> {
        self.values.view()
    }

    /// A column of length 1 for each value, or none if they were not asked for.
    pub fn vectors(&self) -> MatRef<'_, T::Complex> {
        self.vectors.view()
    }

    /// One status for each matrix.
    pub fn status(&self) -> Result<Vec<Status>> {
        Ok(self.statuses.clone())
    }
}

impl<T: Scalar> fmt::Debug for Eigen<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Eigen").field("vectors", &self.vectors).finish_non_exhaustive()
    }
}

/// Fills the values and, unless they have no columns, the vectors. Both are complex.
pub fn decompose_general(a: View, [values, vectors]: [View; 2]) -> Result<Vec<Status>> {
    let (order, has_vectors) = (a.rows(), vectors.cols() > 0);
    note_spectral("geev", a, has_vectors, "");
    let work = Scratch::for_copy_of(&a)?;
    let condensation = Condensation::normalised(Form::Hessenberg, a, work.view())?;

    let mut has_converged = Vec::new();
    if !a.device.queue().is_dry() && order > 0 {
        let cost = order.saturating_pow(3).saturating_mul(ITERATION_COST);
        let threads = match a.device.is_host() {
            true => host::useful_threads(TwoSided::NAME, &a, cost)?,
            false => latite_device::threads::count(),
        };
        let forms = work.view().to_c64()?;
        let spectra =
            host::map_in_shares(threads.clamp(1, a.count().max(1)), a.count(), |matrix| {
                Spectrum::of(
                    &forms[matrix * order * order..][..order * order],
                    order,
                    a.scalar,
                    has_vectors,
                )
            });
        let all = |part: fn(&Spectrum) -> &Vec<c64>| {
            Vec::from_iter(spectra.iter().flat_map(part).copied())
        };
        values.set_from_c64(&all(|spectrum| &spectrum.values))?;
        vectors.set_from_c64(&all(|spectrum| &spectrum.vectors))?;
        has_converged.extend(spectra.iter().map(|spectrum| spectrum.has_converged));
    }
    let q = condensation.left(work.view());
    if !a.scalar.is_complex() {
        q.multiply(false, vectors.real_parts())?;
        q.multiply(false, vectors.imaginary_parts())?;
    } else {
        q.multiply(false, vectors)?;
    }
    condensation.scales.restore_values(values)?;
    let mut statuses = condensation.scales.read_statuses()?;
    for (status, _) in statuses.iter_mut().zip(has_converged).filter(|(_, converged)| !converged) {
        *status = Status::NotConverged;
    }
    Ok(statuses)
}
