//! Which singular values count as zero.
//!
//! NumPy's default drops those up to max(m, n)·eps times the largest, since the errors of long sums
//! can all have the same sign. In double precision that costs nothing. In single precision it would
//! drop real columns from some thousand rows on, and all from 2²³. No smaller bound is safe by
//! itself: a matrix of ones gets false values of a hundred eps and more.
//!
//! So in single precision each value is checked against A. The quotient uᴴ·A·v is wrong only to
//! second order in the errors of u and v, so it agrees with a true value, and vanishes for a false
//! one.

use crate::linalg::blas;
use crate::linalg::common::*;

/// The rounding of A's own elements can make or hide a value of up to this many eps of the largest.
const MIN_RESOLVED: f64 = 4.0;

#[derive(Clone, Copy)]
pub struct Cutoff {
    /// A value up to this fraction of the largest is dropped.
    pub tolerance: f64,
    /// Whether the tolerance applies to the [`rayleigh_quotients`], which then stand for the values.
    pub needs_quotients: bool,
}

impl Cutoff {
    /// The cut-off that a caller has given.
    pub fn at(tolerance: f64) -> Self {
        Self { tolerance, needs_quotients: false }
    }

    /// The default for a matrix of this type and shape.
    pub fn default_for(scalar: ScalarType, [rows, cols]: [usize; 2]) -> Self {
        if scalar.is_double() || rows.max(cols) as f64 <= MIN_RESOLVED {
            return Self::at(largest_false_value(scalar, [rows, cols]));
        }
        Self { tolerance: MIN_RESOLVED * 2.0 * scalar.unit_roundoff(), needs_quotients: true }
    }
}

/// NumPy's bound on what rounding can make of a singular value of zero, as a share of the largest.
pub fn largest_false_value(scalar: ScalarType, [rows, cols]: [usize; 2]) -> f64 {
    (rows.max(cols) as f64 * 2.0 * scalar.unit_roundoff()).min(1.0)
}

/// Fills a real column with uᴴ·A·v for each pair of vectors of A's thin decomposition.
pub fn rayleigh_quotients(a: View, [u, v]: [View; 2], quotients: View) -> Result<()> {
    // The product's sums run over the short side, and the long sums go to the dot product, which is
    // more accurate.
    let (a, u, v) = if a.rows() < a.cols() { (a.adjoint(), v, u) } else { (a, u, v) };
    let like_a = || Scratch::like(&a, a.rows(), a.cols());
    let (scales, copy, images) = (Scales::of(a, false)?, like_a()?, like_a()?);
    scales.normalise(a, copy.view(), false)?;
    Product::assigning(copy.view(), v, images.view()).run()?;
    blas::copy(u, copy.view())?;
    blas::real_column_dots([&copy, &images], quotients)?;
    scales.restore_values(quotients)
}
