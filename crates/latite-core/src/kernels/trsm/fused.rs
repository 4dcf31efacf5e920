//! The solve with a triangle of order up to some hundreds and many right-hand sides, in one launch.

use crate::kernels::common::*;

/// The orders at which a block column of X is work for more than one warp, and may fit in local
/// memory.
const ORDERS: std::ops::RangeInclusive<usize> = 33..=1024;
/// The rows of a warp.
const SIDE: usize = 16;

tuned_family! {
    pub struct FusedTrsm { scalar: ScalarType, order: Bucket, cols: Bucket, count: Bucket }
    name = "fused_trsm";
    parameters Parameters {
        /// Whether the family is used. Over the keys, this is the cross-over to halving the
        /// triangle.
        enabled: bool = [false, true],
        /// The right-hand sides of a work-group.
        columns: usize = [8, 16, 24, 32] if |point| point.enabled,
        threads: usize = [64, 128, 256, 512] if |point| point.enabled,
    }
    model = |key, device| {
        let (order, cols, count) = (key.order.size(), key.cols.size(), key.count.size());
        // The fastest block columns are the narrowest whose work-groups all run at once. Each
        // width is one more kernel for a factorization to compile.
        let is_one_wave =
            |columns: &usize| cols.div_ceil(*columns).saturating_mul(count) <= device.compute_units;
        let columns = [8, 16].into_iter().find(is_one_wave).unwrap_or(32);
        // A large batch has other matrices to fill the time between launches.
        let suits = (count == 1 || is_one_wave(&columns)) && (65..=512).contains(&order);
        let enabled = suits && device.has_fast_f64 && !device.compiles_slowly;
        [Parameters { enabled, columns, threads: 256 }, Parameters::default()]
    };
    rule = |key, parameters, device| {
        if !parameters.enabled {
            return Ok(());
        }
        // Each warp has a diagonal block of L, and its divisors.
        let declared =
            parameters.threads / device.features.simd_width * SIDE * (SIDE + 4) * key.scalar.size();
        let fits = parameters.block_bytes(key) + declared <= device.dynamic_local_bytes;
        require(fits, "a block column must fit in local memory")?;
        require(
            parameters.threads < 512 || !key.scalar.is_complex(),
            "the sums must fit in registers",
        )?;
        require_group_fits(device, parameters.threads, declared)
    };
    text = [ELEMENT, ASYNC_COPY, WARP, DIVISOR, F64_MMA, MMA_SUMS, kernel_file!("fused.cl")];
    source = |key, parameters, device| {
        // Where the launch gives the size of local memory, all orders share one text.
        let capacity = if device.features.sizes_local_memory { *ORDERS.end() } else { key.order.size() };
        let defines = Defines::new(key.scalar, parameters, parameters.threads)
            .with("CAPACITY", capacity)
            .with("USES_DOUBLE", true)
            .with("MMA_ROWS", device.features.f64_mma_rows)
            .with("MMA_DEPTH", 4usize);
        let dynamic_local_bytes = parameters.block_bytes(key);
        parameters
            .enabled
            .then(|| Source { dynamic_local_bytes, ..defines.source("fused_trsm", Self::TEXT) })
    };
    items {
        const COMPILE_MS: usize = 400;

        fn is_portable(parameters: &Parameters) -> bool {
            !parameters.enabled
        }
    }
}

impl Parameters {
    fn block_bytes(&self, key: &FusedTrsm) -> usize {
        key.order.size() * (self.columns + 4) * key.scalar.size()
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
    device.with_plan::<FusedTrsm, _>(FusedTrsm { scalar, order: capacity, cols, count }, |plan| {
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
        let alpha = Coefficient::new(alpha, scalar);
        let arguments: Arguments =
            &[&(order as i32), &x.cols(), conjugates, is_unit, &alpha, &l.view, &x];
        plan.launch(device, grid, arguments)?;
        Ok(true)
    })
}
