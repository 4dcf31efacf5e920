//! Picks the product's parameters on a device that has not been tuned.
//!
//! Large tiles run nearer the peak, and small ones fill the device and waste less at the edges. So
//! the model predicts a time for each of a few tilings. They are few because each one that a
//! factorization meets is one more kernel to compile.

use latite_device::Info;

use super::parameters::{Key, Parameters, Variant};

/// Starting and ending a tile costs as much as this many steps in depth.
const OVERHEAD_DEPTH: f64 = 32.0;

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

pub fn rank(key: &Key, device: &Info) -> Vec<Parameters> {
    let by_time = |mut tilings: Vec<Tiling>| {
        let time = |tiling: &Tiling| tiling.predicted_time(key, device);
        tilings.sort_by(|first, second| time(first).total_cmp(&time(second)));
        tilings.into_iter().map(|tiling| tiling.parameters)
    };
    let tensor = by_time(tensor_tilings(key, device));
    let portable = by_time(portable_tilings(key, device));
    // Elsewhere the instruction runs at the rate of plain f64, far under that of f32.
    let mut ranking: Vec<Parameters> = if device.has_fast_f64 && device.capability >= 80 {
        tensor.chain(portable).collect()
    } else {
        portable.chain(tensor).collect()
    };
    ranking.push(portable_tiling(key, [16, 8, 8], [4, 2], 0.0).parameters);
    ranking
}

fn tensor_tilings(key: &Key, device: &Info) -> Vec<Tiling> {
    let tiling = |tile: [usize; 3], part: [usize; 2], stages, resident, efficiency| Tiling {
        parameters: Parameters {
            variant: Variant::Tensor,
            tile_rows: tile[0],
            tile_cols: tile[1],
            tile_depth: tile[2],
            part_rows: part[0],
            part_cols: part[1],
            band: 8,
            stages,
            resident,
            mma_rows: if device.capability >= 90 { 16 } else { 8 },
            mma_depth: 4,
            ..Parameters::default()
        },
        efficiency,
    };
    if key.scalar.is_complex() {
        vec![tiling([64, 64, 8], [32, 32], 3, 2, 0.9), tiling([32, 32, 8], [16, 16], 3, 2, 0.7)]
    } else {
        vec![tiling([128, 64, 16], [64, 32], 3, 2, 0.9), tiling([32, 32, 16], [16, 16], 4, 2, 0.5)]
    }
}

fn portable_tiling(key: &Key, tile: [usize; 3], part: [usize; 2], efficiency: f64) -> Tiling {
    let parameters = Parameters {
        variant: Variant::Portable,
        tile_rows: tile[0],
        tile_cols: tile[1],
        tile_depth: tile[2],
        part_rows: part[0],
        part_cols: part[1],
        band: 8,
        run: (super::PACK_BYTES / key.scalar.size()).min(part[0]),
        unrolled_depth: 8,
        ..Parameters::default()
    };
    Tiling { parameters, efficiency }
}

fn portable_tilings(key: &Key, device: &Info) -> Vec<Tiling> {
    let tiling = |tile, part, efficiency| portable_tiling(key, tile, part, efficiency);
    if !device.is_gpu {
        // A processor's SIMD runs down a thread's rows, and its compiler is slow to unroll.
        let rows = 64 / key.scalar.size();
        let mut tiling = tiling([64, 32, 32], [rows, 4], 0.5);
        (tiling.parameters.run, tiling.parameters.unrolled_depth) = (rows, 1);
        return vec![tiling];
    }
    let large = match key.scalar.size() {
        4 => tiling([128, 128, 8], [8, 8], 0.7),
        8 => tiling([128, 64, 8], [8, 4], 0.7),
        _ => tiling([64, 64, 8], [4, 4], 0.7),
    };
    vec![large, tiling([32, 32, 16], [2, 2], 0.3)]
}
