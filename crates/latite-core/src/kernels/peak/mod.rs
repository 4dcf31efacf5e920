//! Measures a device's peak bandwidth and arithmetic rate, which bound a benchmark's time. Nothing
//! here is tuned.

use std::time::{Duration, Instant};

use latite_device::threads;

use super::common::*;
use super::gemm::{self, Variant};

/// The bytes that a measurement of bandwidth copies: far more than any cache holds.
const STREAMED_BYTES: u64 = 1 << 30;
/// A measurement is the best of this many runs, each at least this long.
const RUNS: usize = 5;
const MIN_RUN_TIME: Duration = Duration::from_millis(2);
/// The system can take this long to move new threads onto cores of their own.
const THREADS_SPREAD: Duration = Duration::from_millis(400);
const GROUPS_PER_UNIT: usize = 8;
/// The host's best product is on matrices of about this order, which stay in its caches.
const HOST_ORDER: usize = 384;

/// The product that a work-group repeats on the 16-bit instructions.
const HALF_TILE: [usize; 2] = [128, 256];
const HALF_DEPTH: usize = 64;

const PEAK: &str = kernel_file!("peak.cl");
const HALF_PEAK: &str = kernel_file!("half_peak.cl");

tuned_family! {
    struct Peak { scalar: ScalarType, uses_matrix_instruction: bool }
    name = "peak";
    parameters Parameters {
        threads: usize = [1, 2, 4, 8, 16, 32, 64, 128, 256],
        chains: usize = [8, 128],
    }
    model = |_, device| {
        // A processor finds its SIMD among the chains of one thread.
        let chains = if device.is_gpu { 8 } else { 128 };
        halving_from(256).map(move |threads| Parameters { threads, chains })
    };
    rule = |_, parameters, device| require_group_fits(device, parameters.threads, 0);
    text = [ELEMENT, F64_MMA, HALF_MMA, PEAK, HALF_PEAK];
    source = |key, parameters, device| {
        if key.scalar.is_half() {
            let defines = half_tiling(device).defines(key.scalar, [true; 2], true, device);
            let files = [ELEMENT, HALF_MMA, HALF_PEAK];
            let dynamic_local_bytes =
                HALF_TILE.iter().sum::<usize>() * HALF_DEPTH * key.scalar.size();
            return Some(Source { dynamic_local_bytes, ..defines.source("run_at_peak", &files) });
        }
        let defines = Defines::new(key.scalar, parameters, parameters.threads)
            .with("USES_DOUBLE", key.uses_matrix_instruction)
            .with("MMA_ROWS", device.features.f64_mma_rows)
            .with("MMA_DEPTH", 4usize);
        let primitives = if key.uses_matrix_instruction { F64_MMA } else { "" };
        Some(defines.source("run_at_peak", &[primitives, PEAK]))
    };
}

fn half_tiling(device: &Info) -> gemm::Parameters {
    let variant =
        if device.features.has_warpgroup_mma { Variant::Warpgroup } else { Variant::Half };
    let ([tile_rows, tile_cols], [part_rows, part_cols]) = (HALF_TILE, [64, 64]);
    gemm::Parameters { variant, tile_rows, tile_cols, part_rows, part_cols, ..Default::default() }
}

/// The best rate of `run`, which takes a number of repeats and returns the work that it did.
fn best_rate(device: &Device, mut run: impl FnMut(usize) -> Result<f64>) -> Result<f64> {
    run(1)?;
    let (mut repeats, mut rates) = (1, Vec::new());
    let start = Instant::now();
    while rates.len() < RUNS || (!device.info().is_gpu && start.elapsed() < THREADS_SPREAD) {
        let mut work = 0.0;
        let time = device.queue().time(|| run(repeats).map(|done| work = done))?;
        if time < MIN_RUN_TIME && repeats < 1 << 24 {
            repeats *= 4;
        } else {
            rates.push(work / time.as_secs_f64());
        }
    }
    Ok(rates.into_iter().fold(0.0, f64::max))
}

/// The bytes that a copy reads and writes in a second.
pub fn bandwidth(device: &Device) -> Result<f64> {
    let info = device.info();
    // Each of the host's threads copies its own share.
    let shares = if device.is_host() { info.compute_units } else { 1 };
    let bytes =
        STREAMED_BYTES.min(info.memory_bytes / 16).min(info.largest_allocation) as usize / shares;
    let pairs = (0..shares).map(|_| {
        let (mut from, to) = (device.allocate(&[bytes])?, device.allocate(&[bytes])?);
        from.fill(1)?;
        Ok(std::sync::Mutex::new((from, to, Ok(()))))
    });
    let mut pairs = pairs.collect::<Result<Vec<_>>>()?;
    best_rate(device, |repeats| {
        threads::for_each(shares, &|share| {
            if let Ok((from, to, outcome)) = pairs[share].lock().as_deref_mut() {
                *outcome = (0..repeats).try_for_each(|_| to.copy_from(from));
            }
        });
        pairs.iter_mut().flat_map(|pair| pair.get_mut()).try_for_each(|pair| pair.2.clone())?;
        Ok::<_, Error>((2 * bytes * shares * repeats) as f64)
    })
}

/// The most operations a second in this precision, by whichever means is fastest.
pub fn flops(device: &Device, scalar: ScalarType) -> Result<f64> {
    let features = &device.info().features;
    if scalar.is_half() && features.has_half_mma && !features.are_emulated {
        return flops_of_kernel(device, Peak { scalar, uses_matrix_instruction: true });
    }
    let scalar = scalar.computed().real();
    if device.is_host() {
        return with_scalar!(scalar, T => flops_on_host::<T>(device));
    }
    let plain = flops_of_kernel(device, Peak { scalar, uses_matrix_instruction: false })?;
    if features.f64_mma_rows > 0 && !features.are_emulated {
        Ok(plain.max(flops_of_kernel(device, Peak { scalar, uses_matrix_instruction: true })?))
    } else {
        Ok(plain)
    }
}

fn flops_of_kernel(device: &Device, key: Peak) -> Result<f64> {
    let (scalar, groups) = (key.scalar, GROUPS_PER_UNIT * device.info().compute_units);
    let results =
        device.allocate(&[groups, device.info().group_threads, scalar.computed().size()])?;
    let factor = Coefficient::new(c64::from(1.0 / 3.0), scalar);
    // The lanes of a warp share the 16×8×4 multiply-adds of an instruction.
    let lanes = device.info().features.simd_width;
    let per_chain = if key.uses_matrix_instruction { 16 * 8 * 4 / lanes } else { 1 };
    best_rate(device, |rounds| {
        device.with_plan::<Peak, _>(key, |plan| {
            let per_round = match scalar.is_half() {
                true => HALF_TILE[0] * HALF_TILE[1] * HALF_DEPTH,
                false => plan.parameters.threads * plan.parameters.chains * per_chain,
            };
            let multiply_adds = per_round * rounds;
            let grid = Grid { groups, scalar, multiply_adds, elements_moved: 0 };
            plan.launch(device, grid, &[&(rounds as i32), &factor, &results.memory()])?;
            Ok(2.0 * (groups * multiply_adds) as f64)
        })
    })
}

fn flops_on_host<T: Element>(device: &Device) -> Result<f64> {
    let threads = device.info().compute_units;
    let a = faer::Mat::full(HOST_ORDER, HOST_ORDER, T::ONE);
    best_rate(device, |repeats| {
        // Enough products that allocating the result does not count.
        let repeats = 8 * repeats;
        threads::for_each(threads, &|_| {
            let mut c = a.clone();
            for _ in 0..repeats {
                faer::linalg::matmul::matmul(
                    &mut c,
                    faer::Accum::Add,
                    &a,
                    &a,
                    T::ONE,
                    faer::Par::Seq,
                );
            }
        });
        Ok(2.0 * (threads * repeats * HOST_ORDER.pow(3)) as f64)
    })
}
