//! Picks the shape of a team on a device that has not been tuned.
//!
//! A small team spends less on each step's exchanges, and a large one needs fewer registers and ends
//! sooner. The model counts the instructions and the latency of the steps, and predicts a time.

use latite_device::Info;

use super::geometry::Geometry;
use super::parameters::{Key, OnChip, Parameters};
use super::task::{Method, Task};
use crate::device::Family;
use crate::kernels::halving_from;

/// From this many matrices, or this many elements in all, a batch is worth its own kernel.
const EXACT_COUNT: usize = 512;
const EXACT_ELEMENTS: usize = 1 << 20;

/// The work of one thread.
#[derive(Clone, Copy, Default)]
struct Cost {
    /// The instructions that it runs.
    issued: f64,
    /// The instructions in its unrolled loops.
    code: f64,
    /// The cycles for which it waits.
    latency: f64,
}

impl Cost {
    fn add_run(&mut self, steps: usize, instructions: f64, latency: f64) {
        self.issued += steps as f64 * instructions;
        self.code += instructions;
        self.latency += steps as f64 * latency;
    }
}

fn cost(geometry: &Geometry) -> Cost {
    let (Key { scalar, task, .. }, [rows, a_cols, x_cols]) = (geometry.key, geometry.tile());
    let Parameters { lane_rows, lane_cols, .. } = geometry.parameters;
    let product = if scalar.is_complex() { 4.0 } else { 1.0 };
    let barrier = if geometry.team() > geometry.warp { 50.0 } else { 20.0 };
    let levels = lane_rows.min(geometry.warp).ilog2() as f64 + geometry.links() as f64 / 4.0;
    let runs = |lanes: usize| {
        let steps = geometry.steps();
        (0..steps.div_ceil(lanes)).map(move |run| (run, lanes.min(steps - run * lanes)))
    };
    let mut cost = Cost::default();
    for (run, steps) in runs(lane_cols).filter(|_| task.factors().is_some()) {
        let updates: usize = (run..a_cols).map(|j| geometry.live_rows(run, j)).sum();
        let (updates, down, across) =
            (updates as f64 * product, geometry.live_rows(run, run) as f64, (a_cols - run) as f64);
        let (instructions, latency) = match task.factors() {
            Some(Method::Cholesky) => (updates + 4.0 * down + across + 25.0, 150.0 + barrier),
            Some(Method::Qr) => (
                2.0 * updates + 9.0 * down + (across + 1.0) * (2.0 + 3.0 * levels) + 70.0,
                350.0 + 70.0 * levels + barrier,
            ),
            _ => (
                updates + 20.0 * down + across * (1.0 + down / 2.0) + 45.0,
                200.0 + 20.0 * down + 15.0 * levels + 2.0 * barrier,
            ),
        };
        cost.add_run(steps, instructions, latency);
    }
    for (run, steps) in (0..task.substitutions()).flat_map(|_| runs(lane_rows)) {
        let (down, across) = ((rows - run) as f64, x_cols as f64);
        cost.add_run(steps, down * (across * product + 1.0) + 4.0 * across + 6.0, 90.0);
    }
    let (down, across) = (rows as f64, x_cols as f64);
    if task.has_reflectors() && x_cols > 0 {
        let instructions = down * (2.0 * across * product + 6.0) + across * (2.0 + 3.0 * levels);
        cost.add_run(geometry.steps(), instructions, 100.0 + 35.0 * levels);
    }
    if task.is_product() {
        cost.add_run(geometry.cols, down * across * product + 2.0 * (down + across), 10.0);
    }
    cost
}

/// An estimate of the size of the kernel's unrolled loops.
pub fn instructions(geometry: &Geometry) -> f64 {
    cost(geometry).code
}

/// In cycles.
fn predicted_time(parameters: &Parameters, key: &Key, device: &Info) -> f64 {
    let geometry = Geometry::new(parameters, key, device);
    let (cost, teams) = (cost(&geometry), geometry.teams());
    let cells = geometry.rows * geometry.cols + geometry.x_rows() * geometry.rhs;
    let issued = cost.issued + 20.0 * cells as f64 / geometry.team() as f64 + 100.0;
    let across = key.rhs.size().max(1).div_ceil(geometry.rhs.max(1));
    let groups = (key.count.size().div_ceil(teams) * across) as f64 / device.compute_units as f64;
    let throughput = groups.ceil() * issued * (parameters.threads as f64 / 32.0) / 3.0;
    let waves = (groups / geometry.resident(device) as f64).max(1.0);
    let latency = waves * (cost.latency + 2.0 * issued + 2000.0);
    throughput.hypot(latency)
}

fn is_worth_an_exact_kernel(key: &Key) -> bool {
    let count = key.count.size();
    count >= EXACT_COUNT || (count > 4 && count * key.rows.size() * key.cols.size() >= EXACT_ELEMENTS)
}

/// Whether the family is likely to beat the blocked algorithm.
fn is_worth_trying(key: &Key, device: &Info) -> bool {
    let [rows, cols, rhs] = [key.rows, key.cols, key.rhs].map(|extent| extent.size());
    let is_batch = is_worth_an_exact_kernel(key);
    let suits_task = match key.task {
        Task::Multiply(super::Structure::General) => rows.max(cols) <= 32 && rhs <= 32 || rhs <= 4,
        Task::Multiply(_) | Task::Substitute | Task::Reflect => rows.max(cols) <= 64 || rhs <= 4,
        // Each height of a lone matrix's panels would be one more kernel to compile.
        _ => is_batch || rows.max(cols) <= 128,
    };
    suits_task && (device.is_gpu || is_batch)
}

/// The valid points, best first.
fn ranked_teams(key: &Key, device: &Info) -> Vec<(f64, Parameters)> {
    let exact = is_worth_an_exact_kernel(key);
    let mut points = Vec::new();
    for lane_rows in halving_from(512) {
        for lane_cols in halving_from(64) {
            let threads = (lane_rows * lane_cols).max(32);
            let wanted = key.rhs.size().next_power_of_two().clamp(8, 128);
            for columns in halving_from(wanted).filter(|columns| *columns >= 8) {
                let point =
                    Parameters { enabled: true, exact, lane_rows, lane_cols, threads, columns, spare_registers: 32 };
                if OnChip::check(&point, key, device).is_ok() {
                    points.push((predicted_time(&point, key, device), point));
                }
            }
        }
    }
    points.sort_by(|first, second| first.0.total_cmp(&second.0));
    points
}

pub fn rank(key: &Key, device: &Info) -> Vec<Parameters> {
    let mut points = Vec::from_iter(ranked_teams(key, device).into_iter().map(|(_, point)| point));
    let place = if is_worth_trying(key, device) { points.len() } else { 0 };
    points.insert(place, Parameters::default());
    points
}

/// It grows as a team wastes more lanes, or leaves more of the device idle.
pub fn handicap(parameters: &Parameters, key: &Key, device: &Info) -> f64 {
    let best = ranked_teams(key, device).first().filter(|_| parameters.enabled).map(|best| best.0);
    best.map_or(1.0, |best| predicted_time(parameters, key, device) / best)
}
