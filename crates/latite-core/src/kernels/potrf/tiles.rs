//! Cholesky of a matrix of order up to some thousands, or of a panel, in one launch on the f64
//! matrix instruction.

use crate::kernels::common::*;
use crate::kernels::gemm::{self, Gemm, TENSOR_PIPELINE as PIPELINE, Variant};

/// The widest block that is taken. A wider one is better split, since GEMM's tiles are larger.
const MAX_COLS: usize = 16_384;

pub struct CholeskyTiles;

latite_tune::key! {
    pub struct Key {
        scalar: ScalarType,
        along_rows: bool,
        aligned: bool,
        rows: Bucket,
        cols: Bucket,
        count: Bucket,
    }
}

latite_tune::parameters! {
    pub struct Parameters {
        /// Whether the family is used. Over the keys, this is the cross-over to halving the matrix.
        enabled: bool = [false, true],
        /// The side of a tile.
        side: usize = [32, 64] if |point| point.enabled,
        warps: usize = [4, 8] if |point| point.enabled,
        /// The depth of a slab of the products.
        depth: usize = [8, 16, 32] if |point| point.enabled,
        /// The slabs in flight.
        stages: usize = [2, 3, 4] if |point| point.enabled,
        /// The work-groups that share a multiprocessor. More do more work, and delay one another.
        resident: usize = [1, 2, 3] if |point| point.enabled,
    }
}

impl Parameters {
    /// The product whose pipeline the kernel uses.
    fn product(&self, key: &Key, device: &Info) -> (gemm::Parameters, gemm::Key) {
        let Self { side, warps, depth, stages, resident, .. } = *self;
        let parameters = gemm::Parameters {
            variant: Variant::Tensor,
            tile_rows: side,
            tile_cols: side,
            tile_depth: depth,
            part_rows: side / 2,
            part_cols: 2 * side / warps,
            stages,
            resident,
            mma_rows: device.features.f64_mma_rows,
            mma_depth: 4,
            ..Default::default()
        };
        let Key { scalar, along_rows, aligned, rows, cols, count } = *key;
        let key = gemm::Key {
            scalar,
            a_along_depth: along_rows,
            b_along_depth: along_rows,
            aligned,
            c_is_contiguous: !along_rows,
            triangular: true,
            rows,
            cols,
            depth: cols,
            count,
        };
        (parameters, key)
    }

    /// The local memory that the pipeline's stages need, or the two tiles that later take their
    /// place.
    fn local_bytes(&self, key: &Key, device: &Info) -> usize {
        let (product, product_key) = self.product(key, device);
        product.local_bytes(&product_key).max(2 * self.side * (self.side + 4) * key.scalar.size())
    }
}

impl Family for CholeskyTiles {
    const NAME: &'static str = "cholesky_tiles";
    const TEXT: &'static [&'static str] = &[
        PIPELINE[0],
        PIPELINE[1],
        PIPELINE[2],
        PIPELINE[3],
        PIPELINE[4],
        PIPELINE[5],
        PIPELINE[6],
        PIPELINE[7],
        STATUS,
        GROUP_SYNC,
        DIVISOR,
        MMA_SUMS,
        SQUARE,
        kernel_file!("tiles.cl"),
    ];
    const COMPILE_MS: usize = 400;
    type Key = Key;
    type Parameters = Parameters;

    fn check(parameters: &Parameters, key: &Key, device: &Info) -> Constraint {
        if !parameters.enabled {
            return Ok(());
        }
        let across = key.cols.size().div_ceil(parameters.side);
        let tickets = key.rows.size().saturating_mul(across).saturating_mul(key.count.size());
        require(i32::try_from(tickets).is_ok(), "a ticket has 31 bits")?;
        let local_bytes = parameters.local_bytes(key, device) * parameters.resident + 16;
        require(local_bytes <= device.dynamic_local_bytes, "the tiles must fit in local memory")?;
        let (product, product_key) = parameters.product(key, device);
        Gemm::check(&product, &product_key, device)
    }

    fn model(key: &Key, device: &Info) -> Vec<Parameters> {
        // A batch that fills the device gains nothing from a shorter latency within each matrix.
        let suits = device.has_fast_f64
            && !device.compiles_slowly
            && key.count.size() <= device.compute_units / 4
            && (33..=4096).contains(&key.cols.size());
        let depth = if key.scalar.size() > 8 { 8 } else { 16 };
        let points = [(64, 8, 1), (32, 4, 2)].map(|(side, warps, resident)| Parameters {
            enabled: true,
            side,
            warps,
            depth,
            stages: 3,
            resident,
        });
        let mut points = points.to_vec();
        points.insert(if suits { points.len() } else { 0 }, Parameters::default());
        points
    }

    fn source(parameters: &Parameters, key: &Key, device: &Info) -> Option<Source> {
        parameters.enabled.then(|| {
            let (product, product_key) = parameters.product(key, device);
            let defines = product
                .defines(key.scalar, [key.along_rows; 2], key.aligned, device)
                .with("USES_DOUBLE", true);
            let source = product
                .with_pitches(defines, &product_key)
                .source("factor_cholesky_tiles", Self::TEXT);
            // Asking for more local memory than it needs keeps further work-groups off the
            // multiprocessor.
            let excluding = device.dynamic_local_bytes / (parameters.resident + 1);
            Source {
                dynamic_local_bytes: parameters.local_bytes(key, device).max(excluding),
                ..source
            }
        })
    }

    fn is_portable(parameters: &Parameters) -> bool {
        !parameters.enabled
    }
}

/// Factors a block, which may be tall, if this family is the best way to, and says whether it did.
pub fn offer(Block { a, origin, statuses, .. }: Block) -> Result<bool> {
    let (device, scalar, [rows, cols, count]) = (a.device, a.scalar, a.buckets());
    let features = &device.info().features;
    if features.f64_mma_rows == 0 || !features.has_chained_launches || a.cols() > MAX_COLS {
        return Ok(false);
    }
    let (along_rows, aligned) = (a.layout.runs_along_rows(), gemm::is_aligned(a));
    let key = Key { scalar, along_rows, aligned, rows, cols, count };
    device.with_plan::<CholeskyTiles, _>(key, |plan| {
        let Parameters { enabled, side, .. } = plan.parameters;
        if !enabled {
            return Ok(false);
        }
        let [down, across] = [a.rows(), a.cols()].map(|extent| extent.div_ceil(side));
        let grid = Grid {
            groups: (down * across - across * (across - 1) / 2) * a.count(),
            scalar,
            multiply_adds: side * side * a.cols(),
            elements_moved: 2 * side * a.cols(),
        };
        let bytes = (1 + down * a.count()) * size_of::<i32>();
        let mut counters = device.queue().allocate_briefly(bytes as u64)?;
        counters.fill(0)?;
        let [rows, cols, count, origin] =
            &[a.rows(), a.cols(), a.count(), origin].map(|n| n as i32);
        let arguments: Arguments =
            &[rows, cols, count, &a, origin, &statuses.memory, &counters.memory()];
        plan.launch(device, grid, arguments)?;
        Ok(true)
    })
}
