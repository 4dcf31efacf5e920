//! The cost model: when the family is used, and with which point. Its limits are from an H100.

use super::geometry::{Geometry, Key, Parameters, THREADS};
use crate::kernels::common::*;
use crate::kernels::small::task::Task;

/// A narrower panel reads the earlier ones too often, and a wider one leaves too few work-groups.
const WIDTH: usize = 32;

pub fn rank(key: Key, device: &Info) -> Vec<Parameters> {
    let [usual, narrow] = [WIDTH, WIDTH / 2].map(|width| best_of_width(width, key, device));
    let unused = Some(Parameters::default());
    let ranked = if suits(key, device) { [usual, unused, narrow] } else { [unused, usual, narrow] };
    ranked.into_iter().flatten().collect()
}

fn best_of_width(width: usize, key: Key, device: &Info) -> Option<Parameters> {
    let registers = if key.scalar.size() > 8 { 255 } else { 128 };
    let resident = |parameters: Parameters| {
        let geometry = Geometry { parameters, key, device };
        geometry.check().map_or(0, |()| geometry.resident())
    };
    let point = |thread_rows: usize, depth| {
        let has_enough = |threads: &usize| threads * thread_rows >= key.rows.size();
        let threads = THREADS.into_iter().find(has_enough)?;
        Some(Parameters { enabled: true, width, depth, threads, registers })
    };
    // A thread for each row is fastest, unless that leaves much of the local memory unused. Deep
    // updates take more of it, and pay only in a tall panel.
    let deepest = if key.rows.size() > 160 && !key.task.has_reflectors() { 32 } else { 16 };
    let points =
        [1, 2, 4].into_iter().flat_map(|rows| [deepest, 16].map(|depth| point(rows, depth)));
    let valid = points.flatten().filter(|own| resident(*own) > 0);
    valid.reduce(|best, other| if 2 * resident(other) > 3 * resident(best) { other } else { best })
}

fn suits(Key { scalar, task, rows, cols, rhs, count }: Key, device: &Info) -> bool {
    let (rows, groups) = (rows.size(), count.size().saturating_mul(rhs.size().div_ceil(WIDTH)));
    let has_groups = |share: usize| groups >= device.compute_units / share;
    // `f32` is widened for the matrix instruction, and so gains less on the blocked algorithms.
    let beats_the_others = match task {
        Task::Factor(Method::Lu) => rows > 64 && has_groups(8),
        Task::Factor(Method::Qr) => (97..=64 * scalar.size()).contains(&rows) && has_groups(2),
        Task::Factor(_) => rows > 64 && has_groups(3),
        Task::Substitute => {
            let is_short = scalar.size() >= 8 && (65..=2048 / scalar.size()).contains(&rows);
            is_short && rhs.size() >= WIDTH && has_groups(3)
        }
        _ => rows > 64 && rhs.size() >= 4 && has_groups(3),
    };
    device.has_fast_f64 && !device.compiles_slowly && cols.size() > WIDTH && beats_the_others
}
