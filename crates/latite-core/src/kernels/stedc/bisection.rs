//! Gives the small values of a tridiagonal or bidiagonal matrix the digits that its merges lost, as
//! LAPACK's stebz would.
//!
//! Divide and conquer errs by a multiple of eps times the largest value. A Sturm count is exact for a
//! matrix whose elements each differ by a few roundings, so bisection finds any value of a bidiagonal
//! or graded matrix to nearly full precision.

use super::bisection_host;
use super::partition::{PARTITION, Partition, PartitionShape};
use crate::kernels::common::*;

/// A merge's error is well under this many unit roundoffs of the largest value, plus one for each
/// row.
const MIN_RADIUS: usize = 32;

kernel_family! {
    pub struct Bisection { scalar: ScalarType, bidiagonal: bool }
    name = "bisection";
    parameters {
        threads = [4, 8, 16, 32, 64, 128],
    }
    model = |_, _| halving_from(64).map(|threads| Parameters { threads });
    entry = "bisect_small_values";
    text = [DIVISOR, PartitionShape::TEXT, PARTITION, kernel_file!("bisection.cl")];
    defines = |key, _| { IS_BIDIAGONAL: key.bidiagonal };
}

/// Copies the sorted values of matrices that are one node each, and recomputes the small ones.
pub fn run(partition: Partition, from: View, to: View) -> Result<()> {
    let (device, scalar, order) = (to.device, to.scalar, to.rows());
    // A value over this fraction of the largest has three quarters of its digits already.
    let threshold = scalar.unit_roundoff().sqrt().sqrt();
    let radius = (MIN_RADIUS + order) as f64 * scalar.unit_roundoff();
    if device.is_host() {
        return bisection_host::run(Bisection::NAME, partition, from, to, [threshold, radius]);
    }
    let [threshold, radius] =
        [threshold, radius].map(|ratio| Coefficient::new(ratio.into(), scalar));
    let key = Bisection { scalar, bidiagonal: partition.is_bidiagonal };
    device.launch(key, &[&partition, &from, &to, &threshold, &radius], |Parameters { threads }| {
        Grid {
            groups: (order * to.count()).div_ceil(threads),
            scalar,
            multiply_adds: bisection_host::COST * order * threads,
            elements_moved: 2 * threads,
        }
    })
}
