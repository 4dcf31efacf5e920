//! Picks how many threads share a matrix, and in what shape, on a device that has not been tuned.
//!
//! Few threads spend less on each step's exchanges. Many need fewer registers each, and end sooner.
//! The model counts the instructions and the latency of the steps, and predicts a time. Its
//! constants are fitted to the times of 600 kernels on an H100.

use super::constraints;
use super::geometry::{Geometry, SECTOR_BYTES};
use super::parameters::{Key, Parameters};
use crate::kernels::common::*;
use crate::kernels::small::task::{Structure, Task};
use crate::kernels::small::warp_tiles;

/// From this many matrices, or this many elements in all, a batch is worth its own kernel.
const EXACT_COUNT: usize = 512;
const EXACT_ELEMENTS: usize = 1 << 20;
/// Up to this many matrices, each height of a panel is not worth one more kernel to compile.
const FEW_MATRICES: usize = 4;
/// The matrices and the right-hand sides of a typical leaf of a blocked algorithm.
const TYPICAL_LEAF: [usize; 2] = [64, 128];
/// From this many right-hand sides in a whole batch, a leaf is worth a point of its own.
const MANY_COLUMNS: usize = 1 << 16;
/// A panel this narrow is not worth splitting.
const NARROW: usize = 32;
/// With many right-hand sides, a larger matrix is better left to the large product.
const SMALL: usize = 80;
/// About what a large matrix needs in local memory beside its elements.
const WORKSPACE_EXTRA: usize = 4096;

/// An exact kernel of up to this many rows is most of its call, and is rolled only if it would take
/// `LONE_COMPILE_SECONDS`. A call may need a dozen of the others.
const LONE_ROWS: usize = 128;
const LONE_COMPILE_SECONDS: f64 = 1.85;
const COMPILE_SECONDS: f64 = 0.8;

/// The work of one thread.
#[derive(Clone, Copy, Default)]
struct Cost {
    /// The instructions that the thread runs.
    issued: f64,
    /// The cycles for which the thread waits.
    latency: f64,
}

impl Cost {
    fn add(&mut self, steps: usize, instructions: f64, latency: f64) {
        self.issued += steps as f64 * instructions;
        self.latency += steps as f64 * latency;
    }
}

fn cost(geometry: &Geometry) -> Cost {
    let (Key { scalar, task, .. }, [rows, a_cols, x_cols]) = (geometry.key, geometry.tile());
    let Parameters { thread_rows, thread_cols, .. } = geometry.parameters;
    let product = scalar.flops_per_multiply_add() * if scalar.is_double() { 1.0 } else { 0.6 };
    let (width, is_in_warp) =
        (geometry.key.computed_bytes() as f64 / 8.0, geometry.matrix_threads() <= geometry.warp);
    let barrier = if is_in_warp { 0.0 } else { 35.0 };
    let shuffles = f64::from(thread_rows.min(geometry.warp).ilog2());
    let levels = shuffles + if geometry.column_warps() > 1 { 2.0 } else { 0.0 };
    let runs = |threads: usize| {
        let steps = geometry.steps();
        (0..steps.div_ceil(threads)).map(move |run| (run, threads.min(steps - run * threads)))
    };
    let mut cost = Cost::default();
    for (run, steps) in runs(thread_cols) {
        let Some(method) = task.factors() else { break };
        let updates = (run..a_cols).map(|j| geometry.live_rows(run, j)).sum::<usize>() as f64;
        let (down, across) = (geometry.live_rows(run, run) as f64, (a_cols - run) as f64);
        let common = updates * product + 0.7 * width * (across + down);
        let (instructions, latency) = match method {
            Method::Cholesky => (6.0 * down + 15.0, 60.0 + barrier),
            Method::Qr => (
                updates * product + 16.0 * down + 3.5 * width * (across + 1.0) * levels + 57.0,
                310.0 + 42.0 * levels + barrier,
            ),
            Method::Lu | Method::UnpivotedLu => {
                let publishing = 3.4 * width * across * down.min(geometry.group_matrices() as f64);
                let rounds = if geometry.matrix_threads() < geometry.warp { shuffles } else { 0.0 };
                let searching = 11.0 * (rounds + geometry.column_warps() as f64);
                (36.0 * down + publishing + searching, 270.0 + 2.0 * barrier)
            }
        };
        cost.add(steps, common + instructions, latency);
    }
    let (down, across) = (rows as f64, x_cols as f64);
    // A substitution takes the incomplete run of rows first.
    let solved_runs = || runs(thread_rows).rev().map(|(_, steps)| steps).enumerate();
    let passes = 0..task.substitutions();
    for (pass, (run, steps)) in passes.flat_map(|pass| solved_runs().map(move |run| (pass, run))) {
        let reached = ((run + 1) * thread_rows).div_ceil(thread_cols) as f64;
        let across = if task.inverts() && pass == 0 { across.min(reached) } else { across };
        let updates = (down - run as f64) * (across * product + 0.7 * width);
        let barrier = if geometry.column_warps() > 1 { barrier } else { 0.0 };
        let (exchange, wait) = if thread_rows > 1 { (8.5, 33.0) } else { (0.0, 10.0) };
        cost.add(steps, updates + exchange * width * across + 11.0, wait + barrier);
    }
    if task.has_reflectors() && x_cols > 0 {
        let sums = 3.5 * width * across * levels;
        cost.add(
            geometry.steps(),
            down * (2.0 * across * product + 8.0) + sums,
            100.0 + 42.0 * levels,
        );
    }
    if task.is_product() {
        cost.add(geometry.cols, down * across * product + 3.0 * width * (down + across), 0.0);
        // C is stored from the tiles, and a few threads down a column fill only part of a sector.
        let sectors =
            (SECTOR_BYTES as f64 / (thread_rows * geometry.key.computed_bytes()) as f64).max(1.0);
        cost.add(1, 8.0 * down * across * sectors * sectors, 0.0);
    }
    cost
}

/// The predicted time, in cycles.
fn predicted_time(parameters: &Parameters, key: &Key, device: &Info) -> f64 {
    let geometry = Geometry::new(parameters, key, device);
    let (cost, group_matrices) = (cost(&geometry), geometry.group_matrices());
    let elements = geometry.rows * geometry.cols + geometry.x_rows() * geometry.rhs;
    let issued = cost.issued + 47.0 * elements as f64 / geometry.matrix_threads() as f64;
    let across = key.rhs.size().max(1).div_ceil(geometry.rhs.max(1));
    let groups =
        (key.count.size().div_ceil(group_matrices) * across) as f64 / device.compute_units as f64;
    let throughput =
        groups.ceil() * issued * (parameters.threads as f64 / device.features.simd_width as f64)
            / 4.0;
    let waves = (groups / geometry.resident(device) as f64).max(1.0);
    let loading = geometry.local_bytes() as f64 / 26.0 + 360.0;
    // If few threads are idle, a point that bypasses local memory beats any that stages its
    // matrices.
    let is_full = geometry.matrix_threads() == geometry.warp
        || 4 * geometry.rows > 3 * geometry.matrix_threads();
    let bypasses = geometry.can_bypass() && is_full && geometry.cols <= geometry.rows;
    let share = if bypasses { 0.5 } else { 1.0 };
    share * throughput.hypot(waves * (cost.latency + 1.3 * issued + loading))
}

fn is_worth_an_exact_kernel(key: &Key) -> bool {
    let count = key.count.size();
    count >= EXACT_COUNT
        || (count > FEW_MATRICES && count * key.rows.size() * key.cols.size() >= EXACT_ELEMENTS)
}

/// Whether the family is likely to beat the blocked algorithm.
fn is_worth_trying(best: &Parameters, key: &Key, device: &Info) -> bool {
    let [rows, cols, rhs] = [key.rows, key.cols, key.rhs].map(|extent| extent.size());
    let (count, bytes) = (key.count.size(), rows * cols * key.computed_bytes());
    // While a matrix is loaded, or waits at a barrier, only another can keep its unit busy.
    let keeps_units_busy = |matrices: usize| {
        matrices * (bytes + WORKSPACE_EXTRA) < device.dynamic_local_bytes
            || count <= device.compute_units
    };
    let largest = rows.max(cols).max(rhs);
    let suits_task = match key.task {
        // The large product's tiles would be mostly edge.
        Task::Multiply(Structure::General) => {
            let is_ragged = count > device.compute_units
                && [rows, cols, rhs].iter().any(|extent| extent % 16 != 0);
            largest <= 32 || rhs <= 4 || (is_ragged && largest <= SMALL && keeps_units_busy(5))
        }
        Task::Multiply(_) | Task::Substitute | Task::Reflect if rhs > 4 => rows.max(cols) <= SMALL,
        // Fusing saves a launch, but no one grid of threads suits both the factorization and the
        // inverse.
        Task::FactorAndInvert => rows <= 8 || (rows <= NARROW && count <= 8 * device.compute_units),
        _ if count <= FEW_MATRICES && rows.max(cols) > 128 => false,
        // Its faster factorization is worth reading the factors again.
        Task::FactorAndSolve(method @ (Method::Lu | Method::Qr))
            if warp_tiles::suits(Key { task: Task::Factor(method), ..*key }, device) =>
        {
            false
        }
        Task::Solve(_) | Task::Substitute if rhs <= 4 => keeps_units_busy(5),
        Task::Factor(_) | Task::FactorAndSolve(_) => {
            rows.min(cols) <= NARROW
                || count <= device.compute_units
                || (keeps_units_busy(2) && Geometry::new(best, key, device).resident(device) > 1)
        }
        _ => true,
    };
    suits_task && (!device.compiles_slowly || is_worth_an_exact_kernel(key))
}

/// The values of `spare_registers` to try, in order. A few spills cost QR less than the barriers of
/// a second warp, if the grid of threads is wide enough for the unrolled steps to stay in the
/// instruction cache.
fn spare_registers(
    key: &Key,
    [thread_rows, thread_cols]: [usize; 2],
    device: &Info,
) -> &'static [usize] {
    let is_one_wide_warp =
        thread_rows * thread_cols == device.features.simd_width && thread_cols > thread_rows;
    if key.task.factors() == Some(Method::Qr) && is_one_wide_warp { &[32, 16] } else { &[32] }
}

/// The key that a point is chosen for. A blocked algorithm substitutes and multiplies with every width
/// of X, so in a batch that is not worth exact kernels its leaves get the point of a typical one.
fn representative(key: &Key) -> Key {
    let is_leaf = match key.task {
        Task::Substitute => key.count.size().saturating_mul(key.rhs.size()) < MANY_COLUMNS,
        Task::Multiply(structure) => structure != Structure::General,
        _ => false,
    };
    let is_shared = is_leaf
        && key.rhs.size() > 4
        && key.count.size() > FEW_MATRICES
        && !is_worth_an_exact_kernel(key);
    let [count, rhs] = TYPICAL_LEAF.map(Bucket::of);
    if is_shared { Key { count, rhs, ..*key } } else { *key }
}

/// The valid points, best first.
fn ranked_points(key: &Key, device: &Info) -> Vec<Parameters> {
    let (exact, key) = (is_worth_an_exact_kernel(key), &representative(key));
    let mut points = Vec::new();
    for thread_rows in halving_from(512) {
        for thread_cols in halving_from(64) {
            // Work-groups of one warp could not start as fast as the tiniest matrices are done.
            let min_warps = if exact && key.rows.size() * key.cols.size() <= 9 { 4 } else { 1 };
            let threads = (thread_rows * thread_cols).max(min_warps * device.features.simd_width);
            let wanted = key.rhs.size().next_power_of_two().clamp(8, 128);
            for columns in halving_from(wanted).filter(|columns| *columns >= 8) {
                let budgets = spare_registers(key, [thread_rows, thread_cols], device).iter();
                let mut tries = budgets.map(|&spare_registers| Parameters {
                    enabled: true,
                    exact,
                    thread_rows,
                    thread_cols,
                    threads,
                    columns,
                    spare_registers,
                    roll: 1,
                });
                if let Some(point) =
                    tries.find(|point| constraints::check(point, key, device).is_ok())
                {
                    points.push((predicted_time(&point, key, device), point));
                }
            }
        }
    }
    points.sort_by(|first, second| first.0.total_cmp(&second.0));
    points.into_iter().map(|(_, point)| rolled(point, key, device)).collect()
}

/// A valid point that is not rolled, with as much `roll` as it needs to compile soon.
fn rolled(point: Parameters, key: &Key, device: &Info) -> Parameters {
    let is_lone = point.exact && key.rows.size() <= LONE_ROWS;
    let limit = if is_lone { LONE_COMPILE_SECONDS } else { COMPILE_SECONDS };
    let is_quick = |own: &Parameters| {
        device.compiles_slowly
            || constraints::compile_seconds(&Geometry::new(own, key, device)) <= limit
    };
    let mut best = point;
    for more in [2, 4].map(|roll| Parameters { roll, ..point }) {
        if !is_quick(&best) && constraints::check(&more, key, device).is_ok() {
            best = more;
        }
    }
    best
}

pub fn rank(key: &Key, device: &Info) -> Vec<Parameters> {
    let mut points = ranked_points(key, device);
    let place = if points.first().is_some_and(|best| is_worth_trying(best, key, device)) {
        points.len()
    } else {
        0
    };
    points.insert(place, Parameters::default());
    points
}
