//! The singular value decomposition, and what it solves.

mod cutoff;
mod decompose;

use std::fmt;

use super::reduce::require_reducible;
use crate::base::{Error, Result, Scalar, Status, c64, during, host_collect, require_ok};
use crate::kernels::elementwise::rescale::{Scales, divide_rows};
use crate::kernels::gemm::Product;
use crate::kernels::latrd::two_sided::Form;
use crate::linalg::blas;
use crate::matrix::{Mat, MatRef};
use crate::view::{Scratch, View};
use cutoff::largest_false_value;
pub(crate) use cutoff::{Cutoff, rayleigh_quotients};
pub(crate) use decompose::{Aspect, decompose};

/// The decomposition A = U·Σ·Vᴴ of an m × n matrix, or of each in a batch.
///
/// A is left as it is. Each value is within a small multiple of eps·‖A‖ of the true one, and the
/// vectors are orthonormal whatever the rank. A matrix that is not finite gets its own [`Status`] and
/// values of NaN, and the others are not affected.
///
/// ```
/// use latite::{Device, Mat, Svd};
///
/// // Two equal columns, which share the solution.
/// let device = Device::best()?;
/// let svd = Svd::new(Mat::from_fn(&device, 3, 2, |i, _| i as f32)?.view())?;
/// assert_eq!(svd.rank(None)?, [1]);
/// let b = Mat::from_slice(&device, 3, 1, &[0.0, 2.0, 4.0])?;
/// let x = svd.solve(b.view(), None)?.to_vec()?;
/// assert!(x.iter().all(|x| (x - 1.0).abs() < 1e-5));
/// # Ok::<(), latite::Error>(())
/// ```
#[doc(alias("gesdd", "gesvd"))]
pub struct Svd<T: Scalar> {
    values: Mat<T::RealPart>,
    u: Mat<T>,
    v: Mat<T>,
    scales: Scales,
    /// A copy of A, if the default cut-off needs one.
    a: Option<Mat<T>>,
}

impl<T: Scalar> Svd<T> {
    /// The thin decomposition, with min(m, n) columns in U and V. This enqueues the work and returns.
    pub fn new(a: MatRef<T>) -> Result<Self> {
        during("Svd::new", || Self::with_columns(a.view, [a.rows().min(a.cols()); 2]))
    }

    /// The same, with U and V square.
    pub fn full(a: MatRef<T>) -> Result<Self> {
        during("Svd::full", || Self::with_columns(a.view, [a.rows(), a.cols()]))
    }

    /// The same, with no columns in U and V.
    #[doc(alias = "svdvals")]
    pub fn values_only(a: MatRef<T>) -> Result<Self> {
        during("Svd::values_only", || Self::with_columns(a.view, [0, 0]))
    }

    fn with_columns(a: View, [of_u, of_v]: [usize; 2]) -> Result<Self> {
        require_reducible(Form::Bidiagonal, &a)?;
        let (device, count) = (a.device, a.count());
        let mut values = Mat::unset(device, count, a.rows().min(a.cols()), 1)?;
        let mut u = Mat::unset(device, count, a.rows(), of_u)?;
        let mut v = Mat::unset(device, count, a.cols(), of_v)?;
        let scales = decompose(a, values.view_mut().view, [u.view_mut().view, v.view_mut().view])?;
        let is_needed = Cutoff::new(None, T::TYPE, [a.rows(), a.cols()])?.needs_quotients;
        Ok(Self { values, u, v, scales, a: is_needed.then(|| Mat::copy_of(a)).transpose()? })
    }

    /// A column of min(m, n) for each matrix, in falling order.
    pub fn values(&self) -> MatRef<'_, T::RealPart> {
        self.values.view()
    }

    /// The left vectors, as columns.
    pub fn u(&self) -> MatRef<'_, T> {
        self.u.view()
    }

    /// The right vectors, as columns. LAPACK's `vt` is their adjoint.
    pub fn v(&self) -> MatRef<'_, T> {
        self.v.view()
    }

    /// Waits, and returns one status for each matrix.
    pub fn status(&self) -> Result<Vec<Status>> {
        during("Svd::status", || self.scales.read_statuses())
    }

    /// Waits, and counts each matrix's values that exceed `tolerance` times its largest.
    ///
    /// In double precision, `None` stands for max(m, n) times the type's epsilon, as in NumPy's `lstsq`.
    /// In single precision it keeps each value over 4 epsilons that A itself confirms, however large A
    /// is. For that, the decomposition holds a copy of A.
    pub fn rank(&self, tolerance: Option<f64>) -> Result<Vec<usize>> {
        during("Svd::rank", || {
            let (shape, values) = ([self.u.rows(), self.v.rows()], self.values().view);
            let cutoff = Cutoff::new(tolerance, T::TYPE, shape)?;
            match self.a.as_ref().filter(|_| cutoff.needs_quotients && self.thin().is_err()) {
                None => self.with_divisors(cutoff, |divisors| ranks(divisors, cutoff.tolerance)),
                Some(a) => {
                    // Only a value between the two bounds is worth finding the vectors for.
                    let sure = ranks(values, largest_false_value(T::TYPE, shape))?;
                    let is_clear = sure == ranks(values, cutoff.tolerance)?;
                    if is_clear { Ok(sure) } else { Self::new(a.view())?.rank(None) }
                }
            }
        })
    }

    /// The X of least norm among those that minimise ‖A·X − B‖, in new memory.
    ///
    /// Values past the [`rank`](Svd::rank) count as zero. A single A serves a whole batch of B.
    #[doc(alias("gelsd", "gelss", "lstsq"))]
    pub fn solve(&self, b: MatRef<T>, tolerance: Option<f64>) -> Result<Mat<T>> {
        during("Svd::solve", || self.solve_for(Some(b.view), tolerance))
    }

    /// The same for B = I: the pseudo-inverse A⁺.
    pub fn pseudo_inverse(&self, tolerance: Option<f64>) -> Result<Mat<T>> {
        during("Svd::pseudo_inverse", || self.solve_for(None, tolerance))
    }

    fn solve_for(&self, b: Option<View>, tolerance: Option<f64>) -> Result<Mat<T>> {
        let [u, v] = self.thin()?;
        let like = b.unwrap_or(u.adjoint());
        let mut x = Mat::unset(like.device, like.count(), v.rows(), like.cols())?;
        let cutoff = Cutoff::new(tolerance, T::TYPE, [u.rows(), v.rows()])?;
        let to = x.view_mut().view;
        self.with_divisors(cutoff, |divisors| solve([u, v], divisors, cutoff.tolerance, b, to))?;
        Ok(x)
    }

    fn thin(&self) -> Result<[View<'_>; 2]> {
        let steps = self.values.rows();
        if self.u.cols() < steps {
            return Err(Error::invalid(
                "this needs the vectors, and only the values were computed",
            ));
        }
        Ok([self.u(), self.v()].map(|side| side.view.col_range(0..steps)))
    }

    /// Gives `action` the values to which a cut-off applies.
    fn with_divisors<R>(
        &self,
        cutoff: Cutoff,
        action: impl FnOnce(View) -> Result<R>,
    ) -> Result<R> {
        let values = self.values().view;
        let Some(a) = self.a.as_ref().filter(|_| cutoff.needs_quotients) else {
            return action(values);
        };
        let quotients = Scratch::like(&values, values.rows(), 1)?;
        rayleigh_quotients(a.view().view, self.thin()?, quotients.view())?;
        action(quotients.view())
    }
}

/// Waits, and counts each column's values that exceed `tolerance` times its first.
fn ranks(values: View, tolerance: f64) -> Result<Vec<usize>> {
    let (steps, all) = (values.rows(), values.to_c64()?);
    let rank = |matrix: usize| {
        let own = &all[matrix * steps..][..steps];
        own.iter().filter(|value| value.re > tolerance * own[0].re).count()
    };
    host_collect((0..values.count()).map(rank))
}

/// X = V·Σ⁺·Uᴴ·B, from a thin decomposition. With no B, that is the identity.
pub(crate) fn solve(
    [u, v]: [View; 2],
    values: View,
    tolerance: f64,
    b: Option<View>,
    x: View,
) -> Result<()> {
    let projected = Scratch::like(&x, u.cols(), x.cols())?;
    let y = projected.view();
    let finish = || {
        divide_rows(y, values, tolerance)?;
        Product::assigning(v.paired_with(&x)?, y, x).run()
    };
    let Some(b) = b else { return blas::copy(c64::ONE, u.adjoint(), y).and_then(|()| finish()) };
    let [u, b] = [u.paired_with(&x)?, b.paired_with(&x)?];
    u.require_same_rows(&b)?;
    let scaled = Scratch::like(&b, b.rows(), b.cols())?;
    Scales::with_headroom([b, scaled.view(), x], || {
        Product::assigning(u.adjoint(), scaled.view(), y).run().and_then(|()| finish())
    })
}

impl<T: Scalar> fmt::Debug for Svd<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Svd")
            .field("u", &self.u)
            .field("v", &self.v)
            .finish_non_exhaustive()
    }
}

/// The pseudo-inverse A⁺, through [`Svd`] and with its default tolerance.
///
/// This waits, and a matrix whose status is not ok is an [`ErrorKind::Numerical`](crate::ErrorKind).
#[doc(alias = "pinv")]
pub fn pseudo_inverse<T: Scalar>(a: MatRef<T>) -> Result<Mat<T>> {
    during("pseudo_inverse", || {
        let svd = Svd::new(a)?;
        let inverse = svd.pseudo_inverse(None)?;
        require_ok(&svd.status()?).map(|()| inverse)
    })
}
