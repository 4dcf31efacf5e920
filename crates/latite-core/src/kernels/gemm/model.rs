//! Picks the product's parameters on a device that has not been tuned.
//!
//! Large tiles run nearer the peak, and small ones fill the device and waste less at the edges. So
//! the model predicts a time for each of a few tilings. They are few because each one that a
//! factorization meets is one more kernel to compile.

use latite_device::Info;

use super::parameters::{Key, Parameters, Variant};
use crate::base::ScalarType;
use crate::kernels::PACK_BYTES;

/// Starting and ending a tile costs as much as this many steps in depth.
const OVERHEAD_DEPTH: f64 = 32.0;

/// From this extent, a thin C is worth a kernel of its own.
const LONG: usize = 1 << 14;

struct Tiling {
    parameters: Parameters,
    /// Its speed on a large product, as a share of the device's peak.
    efficiency: f64,
}

impl Tiling {
    /// In multiply-adds of one compute unit at its peak.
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

/// Best first.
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
    // For devices that allow a work-group very few threads.
    ranking.chain([[4, 2], [4, 4]].map(|part| tiled([16, 8, 8], part))).collect()
}

/// It grows as a tile wastes more at the edges, or leaves more of the device idle.
pub fn predicted_slowdown(&parameters: &Parameters, key: &Key, device: &Info) -> f64 {
    let time = Tiling { parameters, efficiency: 1.0 }.predicted_time(key, device);
    time / ranked_tilings(key, device)[0].predicted_time(key, device)
}

/// The tile, a warp's part of it, [stages, resident groups, mma_depth], and the efficiency.
type Row = ([usize; 3], [usize; 2], [usize; 3], f64);

/// Only in a large batch do the edges waste enough to be worth more kernels.
fn batch_rows(key: &Key) -> &'static [Row] {
    match key.scalar {
        ScalarType::F32 => {
            &[([96, 48, 16], [32, 48], [3, 3, 4], 0.86), ([48, 48, 16], [48, 16], [3, 4, 4], 0.78)]
        }
        ScalarType::F64 if !key.aligned => {
            &[([96, 96, 16], [32, 48], [3, 2, 4], 0.69), ([48, 48, 8], [48, 16], [4, 4, 4], 0.55)]
        }
        ScalarType::F64 => &[
            ([96, 96, 8], [32, 48], [4, 2, 4], 0.79),
            ([96, 48, 8], [32, 24], [4, 3, 4], 0.74),
            ([48, 48, 16], [48, 16], [3, 4, 8], 0.6),
        ],
        _ => &[([48, 48, 8], [48, 16], [3, 3, 4], 0.83)],
    }
}

/// For a C with few columns or rows, in which memory is the limit and a square tile would be mostly empty.
fn thin_rows(key: &Key) -> &'static [Row] {
    match (key.rows.size(), key.cols.size(), key.scalar) {
        (LONG.., ..=16, ScalarType::C64) => &[([64, 16, 8], [16, 16], [2, 4, 4], 0.6)],
        (LONG.., ..=16, _) => &[([128, 16, 16], [32, 16], [2, 4, 4], 0.6)],
        (..=16, LONG.., ScalarType::C64) => &[([16, 64, 8], [16, 16], [2, 4, 4], 0.6)],
        (..=16, LONG.., _) => &[([16, 128, 16], [16, 32], [2, 4, 4], 0.6)],
        _ => &[],
    }
}

/// The efficiencies are those of an H100, where small `f64` tiles are limited by the L2 cache.
fn tensor_tilings(key: &Key, device: &Info) -> Vec<Tiling> {
    let is_many = key.count.size() > device.compute_units;
    let table: &[Row] = match key.scalar {
        // Copies of single elements limit these, and a square tile makes fewest for its size.
        ScalarType::F32 if !key.aligned && is_many => {
            &[([64, 64, 16], [32, 32], [3, 3, 8], 0.88), ([32, 32, 16], [16, 16], [4, 4, 8], 0.6)]
        }
        ScalarType::F64 if !key.aligned && is_many => {
            &[([64, 64, 8], [32, 32], [4, 4, 4], 0.6), ([32, 32, 16], [16, 16], [4, 4, 8], 0.4)]
        }
        ScalarType::F32 => {
            &[([64, 64, 16], [32, 32], [3, 3, 8], 0.88), ([32, 32, 16], [16, 16], [4, 4, 8], 0.75)]
        }
        ScalarType::F64 => &[
            ([128, 64, 16], [64, 32], [3, 2, 4], 0.87),
            ([64, 32, 16], [32, 16], [4, 3, 8], 0.66),
            ([32, 32, 16], [16, 16], [4, 4, 8], 0.5),
        ],
        ScalarType::C32 => {
            &[([64, 32, 16], [32, 16], [3, 2, 4], 0.93), ([32, 16, 16], [16, 8], [4, 4, 8], 0.86)]
        }
        _ => &[([64, 64, 8], [32, 32], [4, 2, 4], 0.86), ([32, 16, 16], [16, 8], [3, 3, 8], 0.65)],
    };
    let has_wide_instructions = device.features.f64_mma_rows >= 16;
    let rows = table.iter().chain(if is_many { batch_rows(key) } else { thin_rows(key) });
    let tilings = rows.map(|&(tile, part, [stages, resident, mma_depth], efficiency)| {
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

/// The efficiencies are those of an H100.
fn half_tilings(key: &Key, device: &Info) -> Vec<Tiling> {
    use Variant::{Half, Warpgroup};
    let table = [
        (Warpgroup, [128, 256], [1, 1], [4, 1], 0.7),
        (Warpgroup, [128, 128], [1, 1], [3, 2], 0.5),
        (Warpgroup, [64, 64], [1, 1], [4, 3], 0.29),
        (Half, [128, 128], [64, 64], [3, 2], 0.31),
        (Half, [128, 128], [64, 32], [3, 1], 0.29),
        (Half, [64, 64], [32, 32], [3, 2], 0.28),
    ];
    let is_possible =
        |variant| key.aligned && (variant == Half || device.features.has_warpgroup_mma);
    let rows = table.into_iter().filter(|(variant, ..)| is_possible(*variant));
    let tilings = rows.map(|(variant, [rows, cols], part, [stages, resident], efficiency)| {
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
    let tilings = [([64, 64, 32], [8, cols]), ([128, 128, 16], [16, cols]), ([64, 64, 32], [8, 2])];
    let points = tilings.map(|(tile, part)| Parameters { run: part[0], ..tiled(tile, part) });
    points.map(|parameters| Tiling { parameters, efficiency: 0.5 }).into()
}

fn gpu_tilings(key: &Key) -> Vec<Tiling> {
    let size = key.scalar.computed().size();
    let large = match size {
        4 => ([128, 64, 16], [8, 8], 0.66),
        8 => ([64, 64, 8], [8, 4], 0.6),
        _ => ([64, 64, 8], [4, 4], 0.6),
    };
    let tilings = [large, ([32, 32, 16], [2, 2], 0.25)].map(|(tile, part, efficiency)| {
        let run = (PACK_BYTES / size).min(part[0]);
        Tiling {
            parameters: Parameters { run, unrolled_depth: tile[2], ..tiled(tile, part) },
            efficiency,
        }
    });
    tilings.into()
}

#[cfg(test)]
mod tests {
    use latite_tune::Bucket;

    use super::*;
    use crate::kernels::gemm::Gemm;
    use crate::plan::Family;

    /// One that is not valid is passed over in silence, and a far slower one runs.
    #[test]
    fn each_tiling_is_valid_on_the_devices_that_it_is_for() {
        let card = Info::imaginary_cuda(90);
        let processor = Info { is_gpu: false, local_bytes: 512 << 10, ..card.clone() };
        for (&scalar, layout) in
            ScalarType::OF_BLAS.iter().flat_map(|s| (0..16).map(move |n| (s, n)))
        {
            let size = Bucket::of(1000);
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
}
