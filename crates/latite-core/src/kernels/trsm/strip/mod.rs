//! The solve with a triangle of some hundreds and many right-hand sides, in one launch.

use latite_device::{Info, Source};
use latite_tune::{Bucket, Constraint, require};

use crate::base::{Result, ScalarType, c64};
use crate::kernels::launch::{Coefficient, Grid};
use crate::kernels::require_group_fits;
use crate::kernels::source::{DIVISOR, Defines, ELEMENT, kernel_file};
use crate::kernels::target::{ASYNC_COPY, F64_MMA, WARP};
use crate::plan::Family;
use crate::view::{TriangularView, View};

/// The orders at which a strip has more than one warp's work, and may fit in local memory.
const ORDERS: std::ops::RangeInclusive<usize> = 33..=1024;
/// The rows of a warp.
const SIDE: usize = 16;

pub struct Strip;

latite_tune::key! {
    pub struct Key {
        scalar: ScalarType,
        order: Bucket,
        cols: Bucket,
        count: Bucket,
    }
}

latite_tune::parameters! {
    pub struct Parameters {
        /// Over the keys, this is the cross-over to halving the triangle.
        enabled: bool = [false, true],
        /// The right-hand sides of a work-group.
        columns: usize = [8, 16, 24, 32] if |point| point.enabled,
        threads: usize = [64, 128, 256, 512] if |point| point.enabled,
    }
}

impl Parameters {
    fn strip_bytes(&self, key: &Key) -> usize {
        key.order.size() * (self.columns + 4) * key.scalar.size()
    }
}

impl Family for Strip {
    const NAME: &'static str = "strip";
    const TEXT: &'static [&'static str] =
        &[ELEMENT, ASYNC_COPY, WARP, DIVISOR, F64_MMA, kernel_file!("strip.cl")];
    type Key = Key;
    type Parameters = Parameters;

    fn check(parameters: &Parameters, key: &Key, device: &Info) -> Constraint {
        if !parameters.enabled {
            return Ok(());
        }
        // A square of the diagonal for each warp, and its divisors.
        let declared =
            parameters.threads / device.features.simd_width * SIDE * (SIDE + 4) * key.scalar.size();
        let fits = parameters.strip_bytes(key) + declared <= device.dynamic_local_bytes;
        require(fits, "a strip must fit in local memory")?;
        require(
            parameters.threads < 512 || !key.scalar.is_complex(),
            "the sums must fit in registers",
        )?;
        require_group_fits(device, parameters.threads, declared)
    }

    fn model(key: &Key, device: &Info) -> Vec<Parameters> {
        let (order, cols, count) = (key.order.size(), key.cols.size(), key.count.size());
        // The narrowest strips that still make a single wave end soonest.
        let is_one_wave =
            |columns: &usize| cols.div_ceil(*columns).saturating_mul(count) <= device.compute_units;
        let columns = [8, 16, 24].into_iter().find(is_one_wave).unwrap_or(32);
        // A large batch has other matrices to fill the time between launches.
        let suits = (count == 1 || is_one_wave(&columns)) && (65..=512).contains(&order);
        let enabled = suits && device.has_fast_f64 && !device.compiles_slowly;
        vec![Parameters { enabled, columns, threads: 256 }, Parameters::default()]
    }

    fn source(parameters: &Parameters, key: &Key, device: &Info) -> Option<Source> {
        let defines = Defines::new(key.scalar, parameters, parameters.threads)
            .with("CAPACITY", key.order.size())
            .with("USES_DOUBLE", true)
            .with("MMA_ROWS", device.features.f64_mma_rows)
            .with("MMA_DEPTH", 4usize);
        let dynamic_local_bytes = parameters.strip_bytes(key);
        parameters
            .enabled
            .then(|| Source { dynamic_local_bytes, ..defines.source("solve_strip", Self::TEXT) })
    }

    fn is_portable(parameters: &Parameters) -> bool {
        !parameters.enabled
    }
}

/// Overwrites `x`, which is not conjugated, with α·L⁻¹·x if this family is the best way to, and says
/// whether it did.
pub fn offer(alpha: c64, l: TriangularView, x: View) -> Result<bool> {
    let (device, scalar, order) = (x.device, x.scalar, x.rows());
    let has_instruction = device.info().features.f64_mma_rows > 0 && !scalar.is_half();
    if !has_instruction || !ORDERS.contains(&order) || x.cols() == 1 {
        return Ok(false);
    }
    let [capacity, cols, count] = x.buckets();
    device.with_plan::<Strip, _>(Key { scalar, order: capacity, cols, count }, |plan| {
        let Parameters { enabled, columns, .. } = plan.parameters;
        if !enabled {
            return Ok(false);
        }
        let grid = Grid {
            groups: x.cols().div_ceil(columns) * x.count(),
            scalar,
            multiply_adds: order * order * columns / 2,
            elements_moved: order * (order / 2 + 2 * columns),
        };
        let [conjugates, is_unit] = &[l.view.is_conjugated, l.has_unit_diagonal].map(i32::from);
        let (alpha, l) = (Coefficient::new(alpha, scalar), l.view);
        // SAFETY: these are the kernel's parameters, and it stays within the views.
        unsafe {
            plan.launch(
                device,
                grid,
                &[
                    &(order as i32),
                    &x.cols(),
                    conjugates,
                    is_unit,
                    &alpha,
                    &l.memory,
                    &l.strides(),
                    &x.memory,
                    &x.strides(),
                ],
            )
        }?;
        Ok(true)
    })
}
