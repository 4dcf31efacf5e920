//! The singular value decomposition, and what it solves.

mod cutoff;
mod decompose;

use crate::kernels::elementwise::rescale::divide_rows;
use crate::linalg::blas;
use crate::linalg::common::*;
pub use cutoff::{Cutoff, largest_false_value, rayleigh_quotients};
pub use decompose::{Aspect, decompose};

/// X = V·Σ⁺·Uᴴ·B, from a thin decomposition. A missing B stands for the identity.
pub fn solve(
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
        Product::assigning(v.paired_with(&x), y, x).run()
    };
    let Some(b) = b else { return blas::copy(u.adjoint(), y).and_then(|()| finish()) };
    let [u, b] = [u.paired_with(&x), b.paired_with(&x)];
    let scaled = Scratch::like(&b, b.rows(), b.cols())?;
    Scales::with_headroom([b, scaled.view(), x], || {
        Product::assigning(u.adjoint(), scaled.view(), y).run().and_then(|()| finish())
    })
}
