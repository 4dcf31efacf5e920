//! Picks the product's parameters on a device that has not been tuned.
//!
//! Large tiles run nearer the peak, and small ones fill the device and waste less at the edges. So
//! the model predicts a time for each of a few tilings. They are few because each one that a
//! factorization meets is one more kernel to compile.

use super::parameters::{Key, Parameters, Variant};
use crate::kernels::common::*;

/// Starting and ending a tile costs as much as this many steps in depth.
const OVERHEAD_DEPTH: f64 = 32.0;

/// From this extent, a thin C is worth a kernel of its own.
const LONG: usize = 1 << 14;
/// With every extent at least this, a product is bound by the card's power.
const HUGE: usize = 4096;
/// With every extent at least this, a single wave of tiles is worth a kernel of its own.
const DEEP: usize = 384;

struct Tiling {
    parameters: Parameters,
    /// The tiling's speed on a large product, as a share of the device's peak.
    efficiency: f64,
}

impl Tiling {
    /// The predicted time, in multiply-adds of one compute unit at its peak.
    fn predicted_time(&self, key: &Key, device: &Info) -> f64 {
        let Parameters { tile_rows, tile_cols, .. } = self.parameters;
        let down = key.rows.size().div_ceil(tile_rows) as f64;
        let across = key.cols.size().div_ceil(tile_cols) as f64;
        let per_matrix =
            if key.triangular { (down * across + down.max(across)) / 2.0 } else { down * across };
        let waves = (per_matrix * key.count.size() as f64 / device.compute_units as f64).ceil();
        let tile_work = (tile_rows * tile_cols) as f64 * (key.depth.size() as f64 + OVERHEAD_DEPTH);
        waves * tile_work / self.efficiency
    }
}

/// The tilings for a key, best first.
fn ranked_tilings(key: &Key, device: &Info) -> Vec<Tiling> {
    let by_time = |mut tilings: Vec<Tiling>| {
        let time = |tiling: &Tiling| tiling.predicted_time(key, device);
        tilings.sort_by(|first, second| time(first).total_cmp(&time(second)));
        tilings
    };
    let is_half = key.scalar.is_half();
    let tensor =
        by_time(if is_half { half_tilings(key, device) } else { tensor_tilings(key, device) });
    let portable = if device.is_gpu { by_time(gpu_tilings(key)) } else { processor_tilings(key) };
    // Elsewhere the instruction runs at the rate of plain f64, far under that of f32.
    let prefers_tensor = if is_half {
        device.features.has_half_mma
    } else {
        device.has_fast_f64 && device.features.f64_mma_rows > 0
    };
    let variants = if prefers_tensor { [tensor, portable] } else { [portable, tensor] };
    variants.into_iter().flatten().collect()
}

pub fn rank(key: &Key, device: &Info) -> Vec<Parameters> {
    let ranking = ranked_tilings(key, device).into_iter().map(|tiling| tiling.parameters);
    // The last two are for devices that allow a work-group very few threads.
    ranking.chain([[4, 2], [4, 4]].map(|part| tiled([16, 8, 8], part))).collect()
}

/// A row of a table of tilings for the f64 matrix instruction. See [`Parameters`] for the fields.
struct Tensor {
    /// The rows, columns and depth of a work-group's tile.
    tile: [usize; 3],
    /// The rows and columns of a warp's part of it.
    part: [usize; 2],
    stages: usize,
    resident: usize,
    mma_depth: usize,
    /// The share of the device's peak that the tiling reaches on a large product.
    efficiency: f64,
}

/// A row of the table of tilings for the 16-bit instructions. See [`Tensor`] for the fields.
struct Swizzled {
    variant: Variant,
    tile: [usize; 2],
    part: [usize; 2],
    stages: usize,
    resident: usize,
    efficiency: f64,
}

/// Further tilings for a large batch. Only there do the edges waste enough to be worth more
/// kernels.
#[rustfmt::skip]
fn batch_tilings(key: &Key) -> &'static [Tensor] {
    match key.scalar {
        ScalarType::F32 => &[
            Tensor { tile: [96, 48, 16], part: [32, 48], stages: 3, resident: 3, mma_depth: 4, efficiency: 0.86 },
            Tensor { tile: [48, 48, 16], part: [48, 16], stages: 3, resident: 4, mma_depth: 4, efficiency: 0.78 },
        ],
        ScalarType::F64 if !key.aligned => &[
            Tensor { tile: [112, 112, 8], part: [112, 16], stages: 6, resident: 1, mma_depth: 4, efficiency: 0.62 },
            Tensor { tile: [96, 96, 16], part: [32, 48], stages: 3, resident: 2, mma_depth: 4, efficiency: 0.69 },
            Tensor { tile: [48, 48, 8], part: [48, 16], stages: 4, resident: 4, mma_depth: 4, efficiency: 0.55 },
        ],
        ScalarType::F64 => &[
            Tensor { tile: [112, 112, 8], part: [112, 16], stages: 6, resident: 1, mma_depth: 4, efficiency: 0.73 },
            Tensor { tile: [96, 96, 8], part: [32, 48], stages: 4, resident: 2, mma_depth: 4, efficiency: 0.79 },
            Tensor { tile: [96, 48, 8], part: [32, 24], stages: 4, resident: 3, mma_depth: 4, efficiency: 0.74 },
            Tensor { tile: [48, 48, 16], part: [48, 16], stages: 3, resident: 4, mma_depth: 8, efficiency: 0.6 },
        ],
        _ => &[
            Tensor { tile: [48, 48, 8], part: [48, 16], stages: 3, resident: 3, mma_depth: 4, efficiency: 0.83 },
        ],
    }
}

/// Tilings for a C with few columns or rows. Memory is the limit, and a square tile would be mostly
/// empty.
#[rustfmt::skip]
fn thin_tilings(key: &Key) -> &'static [Tensor] {
    match (key.rows.size(), key.cols.size(), key.scalar) {
        (LONG.., ..=16, ScalarType::C64) => &[
            Tensor { tile: [64, 16, 8], part: [16, 16], stages: 2, resident: 4, mma_depth: 4, efficiency: 0.6 },
        ],
        (LONG.., ..=16, _) => &[
            Tensor { tile: [128, 16, 16], part: [32, 16], stages: 2, resident: 4, mma_depth: 4, efficiency: 0.6 },
        ],
        (..=16, LONG.., ScalarType::C64) => &[
            Tensor { tile: [16, 64, 8], part: [16, 16], stages: 2, resident: 4, mma_depth: 4, efficiency: 0.6 },
        ],
        (..=16, LONG.., _) => &[
            Tensor { tile: [16, 128, 16], part: [16, 32], stages: 2, resident: 4, mma_depth: 4, efficiency: 0.6 },
        ],
        _ => &[],
    }
}

/// The general tilings. Their efficiencies are an H100's, whose L2 cache limits small `f64` tiles.
#[rustfmt::skip]
fn square_tilings(key: &Key, is_many: bool) -> &'static [Tensor] {
    match key.scalar {
        // Copies of single elements limit these, and a square tile makes fewest for its size.
        ScalarType::F32 if !key.aligned && is_many => &[
            Tensor { tile: [64, 64, 16], part: [32, 32], stages: 3, resident: 3, mma_depth: 8, efficiency: 0.88 },
            Tensor { tile: [32, 32, 16], part: [16, 16], stages: 4, resident: 4, mma_depth: 8, efficiency: 0.6 },
        ],
        ScalarType::F64 if !key.aligned && is_many => &[
            Tensor { tile: [64, 64, 8], part: [32, 32], stages: 4, resident: 4, mma_depth: 4, efficiency: 0.6 },
            Tensor { tile: [32, 32, 16], part: [16, 16], stages: 4, resident: 4, mma_depth: 8, efficiency: 0.4 },
        ],
        ScalarType::F32 => &[
            Tensor { tile: [64, 64, 16], part: [32, 32], stages: 3, resident: 3, mma_depth: 8, efficiency: 0.88 },
            Tensor { tile: [32, 32, 16], part: [16, 16], stages: 4, resident: 4, mma_depth: 8, efficiency: 0.75 },
        ],
        ScalarType::F64 => &[
            Tensor { tile: [128, 64, 16], part: [64, 32], stages: 3, resident: 2, mma_depth: 4, efficiency: 0.87 },
            Tensor { tile: [64, 32, 16], part: [32, 16], stages: 4, resident: 3, mma_depth: 8, efficiency: 0.66 },
            Tensor { tile: [32, 32, 16], part: [16, 16], stages: 4, resident: 4, mma_depth: 8, efficiency: 0.5 },
        ],
        ScalarType::C32 => &[
            Tensor { tile: [64, 32, 16], part: [32, 16], stages: 3, resident: 2, mma_depth: 4, efficiency: 0.93 },
            Tensor { tile: [32, 16, 16], part: [16, 8], stages: 4, resident: 4, mma_depth: 8, efficiency: 0.86 },
        ],
        _ => &[
            Tensor { tile: [64, 64, 8], part: [32, 32], stages: 4, resident: 2, mma_depth: 4, efficiency: 0.86 },
            Tensor { tile: [32, 16, 16], part: [16, 8], stages: 3, resident: 3, mma_depth: 8, efficiency: 0.65 },
        ],
    }
}

/// Tilings for work-groups that have more of a compute unit each. That is so when there are too few
/// tiles to share a unit, and pays in a huge product, which then moves less data.
#[rustfmt::skip]
fn lone_tilings(key: &Key, device: &Info) -> &'static [Tensor] {
    let [rows, cols, depth, count] = [key.rows, key.cols, key.depth, key.count].map(Bucket::size);
    let tiles = rows.div_ceil(128).saturating_mul(cols.div_ceil(64)).saturating_mul(count);
    match (key.scalar, rows.min(cols).min(depth), key.aligned) {
        (ScalarType::F32, HUGE.., true) => &[
            Tensor { tile: [64, 64, 16], part: [64, 32], stages: 4, resident: 2, mma_depth: 8, efficiency: 0.9 },
        ],
        (ScalarType::F64, HUGE.., true) => &[
            Tensor { tile: [128, 128, 16], part: [32, 64], stages: 3, resident: 1, mma_depth: 8, efficiency: 0.92 },
        ],
        (ScalarType::F64, HUGE.., false) if key.b_along_depth => &[
            Tensor { tile: [128, 96, 16], part: [64, 24], stages: 4, resident: 1, mma_depth: 8, efficiency: 0.92 },
        ],
        (ScalarType::F64, DEEP.., true) if tiles <= device.compute_units => &[
            Tensor { tile: [128, 64, 16], part: [32, 32], stages: 3, resident: 1, mma_depth: 4, efficiency: 0.88 },
        ],
        _ => &[],
    }
}

fn tensor_tilings(key: &Key, device: &Info) -> Vec<Tiling> {
    let is_many = key.count.size() > device.compute_units;
    let has_wide_instructions = device.features.f64_mma_rows >= 16;
    let special = if is_many { batch_tilings(key) } else { thin_tilings(key) };
    let rows = square_tilings(key, is_many).iter().chain(special).chain(lone_tilings(key, device));
    let tilings = rows.map(|&Tensor { tile, part, stages, resident, mma_depth, efficiency }| {
        let parameters = Parameters {
            variant: Variant::Tensor,
            stages,
            // Only the data-centre cards have the local memory for more.
            resident: if device.dynamic_local_bytes > 200 << 10 {
                resident
            } else {
                resident.min(2)
            },
            mma_rows: if has_wide_instructions { 16 } else { 8 },
            mma_depth: if has_wide_instructions { mma_depth } else { 4 },
            ..tiled(tile, part)
        };
        Tiling { parameters, efficiency }
    });
    tilings.collect()
}

/// The tilings for 16-bit types, with the efficiencies of an H100.
fn half_tilings(key: &Key, device: &Info) -> Vec<Tiling> {
    use Variant::{Half, Warpgroup};
    #[rustfmt::skip]
    let table = [
        Swizzled { variant: Warpgroup, tile: [128, 256], part: [1, 1], stages: 4, resident: 1, efficiency: 0.7 },
        Swizzled { variant: Warpgroup, tile: [128, 128], part: [1, 1], stages: 3, resident: 2, efficiency: 0.5 },
        Swizzled { variant: Warpgroup, tile: [64, 64], part: [1, 1], stages: 4, resident: 3, efficiency: 0.29 },
        Swizzled { variant: Half, tile: [128, 128], part: [64, 64], stages: 3, resident: 2, efficiency: 0.31 },
        Swizzled { variant: Half, tile: [128, 128], part: [64, 32], stages: 3, resident: 1, efficiency: 0.29 },
        Swizzled { variant: Half, tile: [64, 64], part: [32, 32], stages: 3, resident: 2, efficiency: 0.28 },
    ];
    let is_possible =
        |variant| key.aligned && (variant == Half || device.features.has_warpgroup_mma);
    let rows = table.into_iter().filter(|row| is_possible(row.variant));
    let tilings = rows.map(|row| {
        let Swizzled { variant, tile: [rows, cols], part, stages, resident, efficiency } = row;
        let parameters = Parameters { variant, stages, resident, ..tiled([rows, cols, 8], part) };
        Tiling { parameters, efficiency }
    });
    tilings.collect()
}

fn tiled(tile: [usize; 3], [part_rows, part_cols]: [usize; 2]) -> Parameters {
    let [tile_rows, tile_cols, tile_depth] = tile;
    Parameters {
        tile_rows,
        tile_cols,
        tile_depth,
        part_rows,
        part_cols,
        band: 8,
        ..Parameters::default()
    }
}

/// A processor's SIMD runs down a thread's rows, and its compiler is slow to unroll.
fn processor_tilings(key: &Key) -> Vec<Tiling> {
    let cols = if key.scalar.size() > 8 { 4 } else { 8 };
    let points = [
        tiled([64, 64, 32], [8, cols]),
        tiled([128, 128, 16], [16, cols]),
        tiled([64, 64, 32], [8, 2]),
    ];
    let points = points.map(|point| Parameters { run: point.part_rows, ..point });
    points.map(|parameters| Tiling { parameters, efficiency: 0.5 }).into()
}

fn gpu_tilings(key: &Key) -> Vec<Tiling> {
    let size = key.scalar.computed().size();
    let tiling = |tile: [usize; 3], part: [usize; 2], efficiency| {
        let run = (PACK_BYTES / size).min(part[0]);
        Tiling {
            parameters: Parameters { run, unrolled_depth: tile[2], ..tiled(tile, part) },
            efficiency,
        }
    };
    let large = match size {
        4 => tiling([128, 64, 16], [8, 8], 0.66),
        8 => tiling([64, 64, 8], [8, 4], 0.6),
        _ => tiling([64, 64, 8], [4, 4], 0.6),
    };
    vec![large, tiling([32, 32, 16], [2, 2], 0.25)]
}

#[cfg(test)]
mod tests {
    use latite_tune::Bucket;

    use super::*;
    use crate::kernels::gemm::Gemm;
    use crate::plan::Family;

    /// A tiling that is not valid is passed over in silence, and a far slower one runs.
    #[test]
    fn each_tiling_is_valid_on_the_devices_that_it_is_for() {
        let card = Info::imaginary_cuda(90);
        let processor = Info { is_gpu: false, local_bytes: 512 << 10, ..card.clone() };
        for (&scalar, layout) in
            ScalarType::OF_BLAS.iter().flat_map(|s| (0..32).map(move |n| (s, n)))
        {
            let size = Bucket::of(if layout & 16 != 0 { HUGE } else { 1000 });
            let key = Key {
                scalar,
                a_along_depth: layout & 1 != 0,
                b_along_depth: layout & 2 != 0,
                aligned: layout & 4 != 0,
                c_is_contiguous: true,
                triangular: false,
                rows: size,
                cols: size,
                depth: size,
                count: Bucket::of(if layout & 8 != 0 { 1000 } else { 1 }),
            };
            for device in [&card, &processor] {
                for Tiling { parameters: point, .. } in ranked_tilings(&key, device) {
                    assert_eq!(Gemm::check(&point, &key, device), Ok(()), "{point:?} for {key:?}");
                }
            }
        }
    }

    #[test]
    fn a_point_leaves_the_matrix_instruction_the_registers_that_the_assembler_demands() {
        let size = Bucket::of(128);
        let key = Key {
            scalar: ScalarType::F32,
            a_along_depth: false,
            b_along_depth: false,
            aligned: true,
            c_is_contiguous: true,
            triangular: true,
            rows: size,
            cols: size,
            depth: size,
            count: size,
        };
        // Nine warps, four times over, would have 56 registers for each thread.
        let check = |resident| {
            let (variant, tile) = (Variant::Tensor, tiled([48, 48, 8], [16, 16]));
            let point =
                Parameters { variant, stages: 4, resident, mma_rows: 16, mma_depth: 8, ..tile };
            Gemm::check(&point, &key, &Info::imaginary_cuda(90))
        };
        assert_eq!(
            [3, 4].map(check),
            [Ok(()), Err("the sums and fragments must fit in registers")]
        );
    }
}
