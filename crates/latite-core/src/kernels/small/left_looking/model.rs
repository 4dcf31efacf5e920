//! The cost model: when the family is used, and with which point. Its limits are from an H100.

use super::geometry::{Geometry, Key, Parameters, SIDE, THREADS};
use crate::kernels::common::*;
use crate::kernels::small::task::Task;

/// A narrower panel reads the earlier ones too often, and a wider one leaves too few work-groups.
const WIDTH: usize = 32;
/// So few columns of LU are worth a narrow panel, if they are too tall for the usual one.
const MAX_NARROW_COLS: usize = 64;
/// Up to this order, `on_chip` is the faster.
const MAX_ORDER_ON_CHIP: usize = 80;

pub fn rank(key: Key, device: &Info) -> Vec<Parameters> {
    let [usual, narrow] = [WIDTH, WIDTH / 2].map(|width| best_of_width(width, key, device));
    let unused = Some(Parameters::default());
    let ranked = match suits(key, device) {
        true if key.cols.size() <= MAX_NARROW_COLS && key.task.factors_lu() => {
            [usual, narrow, unused]
        }
        true => [usual, unused, narrow],
        false => [unused, usual, narrow],
    };
    ranked.into_iter().flatten().collect()
}

fn best_of_width(width: usize, key: Key, device: &Info) -> Option<Parameters> {
    let registers = if key.scalar.size() > 8 { 255 } else { 128 };
    let resident = |parameters: Parameters| {
        let geometry = Geometry { parameters, key, device };
        geometry.check().map_or(0, |()| geometry.resident())
    };
    let point = |thread_rows: usize, depth| {
        // Cholesky's first rows are the diagonal block's, and need no threads.
        let spared = if key.task == Task::Factor(Method::Cholesky) { SIDE } else { 0 };
        let has_enough = |threads: &usize| threads * thread_rows + spared >= key.rows.size();
        let threads = THREADS.into_iter().find(has_enough)?;
        Some(Parameters { enabled: true, width, depth, threads, registers })
    };
    // A thread for each row is fastest, unless that leaves much of the local memory unused. Deep
    // updates take more of it, and pay only in a tall panel. In `c64` they take too long to compile.
    let goes_deep = key.rows.size() > 160 && !key.task.has_reflectors() && key.scalar.size() <= 8;
    let deepest = if goes_deep { 32 } else { 16 };
    let points =
        [1, 2, 4].into_iter().flat_map(|rows| [deepest, 16].map(|depth| point(rows, depth)));
    let valid = points.flatten().filter(|own| resident(*own) > 0);
    valid.reduce(|best, other| if 2 * resident(other) > 3 * resident(best) { other } else { best })
}

fn suits(Key { scalar, task, rows, cols, rhs, count }: Key, device: &Info) -> bool {
    let (rows, groups) = (rows.size(), count.size().saturating_mul(rhs.size().div_ceil(WIDTH)));
    let has_groups = |share: usize| groups >= device.compute_units / share;
    let beats_the_others = match task {
        Task::Factor(Method::Lu) => has_groups(8),
        Task::Factor(Method::Qr) => {
            let heights = match scalar {
                ScalarType::F32 => 97..=256,
                ScalarType::C64 => 193..=usize::MAX,
                _ => 97..=512,
            };
            heights.contains(&rows) && has_groups(2)
        }
        Task::Factor(_) => has_groups(3) && (scalar != ScalarType::F64 || cols.size() <= 384),
        // Halving a triangle leaves only products, which are hard to beat.
        Task::Substitute => false,
        _ => rhs.size() >= 4 && has_groups(3),
    };
    let is_large = rows > MAX_ORDER_ON_CHIP && cols.size() > WIDTH;
    device.has_fast_f64 && !device.compiles_slowly && is_large && beats_the_others
}
