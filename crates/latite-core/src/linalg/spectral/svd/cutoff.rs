//! Which singular values count as zero.
//!
//! NumPy's default drops those up to max(m, n)·eps times the largest, since the errors of long sums can
//! all lean one way. In double precision that costs nothing. In single precision it would drop real
//! columns from some thousand rows on, and all from 2²³. No smaller bound is safe by itself: a matrix
//! of ones gets false values of a hundred eps and more.
//!
//! So there A itself is asked. The quotient uᴴ·A·v is wrong only to second order in the errors of u and
//! v, so it agrees with a true value, and vanishes for a false one.

use crate::base::{Error, Result, ScalarType, c64};
use crate::kernels::elementwise::rescale::Scales;
use crate::kernels::gemm::Product;
use crate::linalg::blas;
use crate::view::{Scratch, View};

/// The rounding of A's own elements can make or hide a value of up to this many eps of the largest.
const MIN_RESOLVED: f64 = 4.0;

#[derive(Clone, Copy)]
pub struct Cutoff {
    /// The share of the largest value up to which another is dropped.
    pub tolerance: f64,
    /// Whether that applies to the [`rayleigh_quotients`], which then stand for the values.
    pub needs_quotients: bool,
}

impl Cutoff {
    /// The cut-off that the caller has given, or the default for a matrix of this type and shape.
    pub fn new(given: Option<f64>, scalar: ScalarType, [rows, cols]: [usize; 2]) -> Result<Self> {
        let needs_quotients =
            given.is_none() && !scalar.is_double() && rows.max(cols) as f64 > MIN_RESOLVED;
        let tolerance = match given {
            Some(given @ 0.0..=1.0) => given,
            Some(given) => {
                let message = format!("the tolerance is {given}, and must be from 0 to 1");
                return Err(Error::invalid(message));
            }
            None if needs_quotients => MIN_RESOLVED * 2.0 * scalar.unit_roundoff(),
            None => largest_false_value(scalar, [rows, cols]),
        };
        Ok(Self { tolerance, needs_quotients })
    }
}

/// NumPy's bound on what rounding can make of a singular value of zero, as a share of the largest.
pub fn largest_false_value(scalar: ScalarType, [rows, cols]: [usize; 2]) -> f64 {
    (rows.max(cols) as f64 * 2.0 * scalar.unit_roundoff()).min(1.0)
}

/// Fills a real column with uᴴ·A·v for each pair of vectors of A's thin decomposition.
pub fn rayleigh_quotients(a: View, [u, v]: [View; 2], quotients: View) -> Result<()> {
    // The product's sums run over the short side, and the long ones are the more accurate dots.
    let (a, u, v) = if a.rows() < a.cols() { (a.adjoint(), v, u) } else { (a, u, v) };
    let like_a = || Scratch::like(&a, a.rows(), a.cols());
    let (scales, copy, images) = (Scales::of(a, false)?, like_a()?, like_a()?);
    scales.normalise(a, copy.view(), false)?;
    Product::assigning(copy.view(), v, images.view()).run()?;
    blas::copy(c64::ONE, u, copy.view())?;
    blas::real_column_dots([&copy, &images], quotients)?;
    scales.restore_values(quotients)
}
