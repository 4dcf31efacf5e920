//! Gives the small values of a tridiagonal or bidiagonal matrix the digits that its merges lost.
//!
//! Divide and conquer errs by a multiple of eps times the largest value. A Sturm count is exact for a
//! matrix whose elements each differ by a few roundings, so bisection finds any value of a bidiagonal
//! or graded matrix to nearly full precision.

mod host;

use latite_device::{Info, Source};
use latite_tune::Constraint;

use super::chain::{CHAIN, Chain, ChainArgument};
use crate::base::{Result, ScalarType};
use crate::kernels::launch::{Coefficient, Grid};
use crate::kernels::source::{DIVISOR, Defines, kernel_file};
use crate::kernels::{halving_from, require_group_fits};
use crate::plan::Family;
use crate::view::View;

/// A merge's error is well under this many unit roundoffs of the largest value, and one more for each row.
const MIN_REACH: usize = 32;

pub struct Bisection;

latite_tune::key! {
    pub struct Key {
        scalar: ScalarType,
        bidiagonal: bool,
    }
}

latite_tune::parameters! {
    pub struct Parameters {
        threads: usize = [4, 8, 16, 32, 64, 128],
    }
}

impl Family for Bisection {
    const NAME: &'static str = "bisection";
    const TEXT: &'static [&'static str] =
        &[DIVISOR, ChainArgument::TEXT, CHAIN, kernel_file!("bisection.cl")];
    type Key = Key;
    type Parameters = Parameters;

    fn check(parameters: &Parameters, _: &Key, device: &Info) -> Constraint {
        require_group_fits(device, parameters.threads, 0)
    }

    fn model(_: &Key, _: &Info) -> Vec<Parameters> {
        halving_from(16).map(|quarter| Parameters { threads: 4 * quarter }).collect()
    }

    fn source(parameters: &Parameters, key: &Key, _: &Info) -> Option<Source> {
        let defines = Defines::new(key.scalar, parameters, parameters.threads);
        Some(
            defines.with("IS_BIDIAGONAL", key.bidiagonal).source("bisect_small_values", Self::TEXT),
        )
    }
}

/// Copies the sorted values of a chain of whole matrices, and recomputes the small ones.
pub fn run(chain: Chain, from: View, to: View) -> Result<()> {
    let (device, scalar, order) = (to.device, to.scalar, to.rows());
    // A value over this share of the largest has three quarters of its digits already.
    let smallness = scalar.unit_roundoff().sqrt().sqrt();
    let reach = (MIN_REACH + order) as f64 * scalar.unit_roundoff();
    if device.is_host() {
        return host::run(chain, from, to, [smallness, reach]);
    }
    let [smallness, reach] = [smallness, reach].map(|share| Coefficient::new(share.into(), scalar));
    device.with_plan::<Bisection, _>(Key { scalar, bidiagonal: chain.is_bidiagonal }, |plan| {
        let threads = plan.parameters.threads;
        let groups = (order * to.count()).div_ceil(threads);
        let multiply_adds = host::COST * order * threads;
        let grid = Grid { groups, scalar, multiply_adds, elements_moved: 2 * threads };
        // SAFETY: these are the kernel's parameters. It stays within the views.
        unsafe {
            plan.launch(
                device,
                grid,
                &[
                    &chain.argument(),
                    &chain.matrix.memory,
                    &from.memory,
                    &from.strides(),
                    &to.memory,
                    &to.strides(),
                    &smallness,
                    &reach,
                ],
            )
        }
    })
}
