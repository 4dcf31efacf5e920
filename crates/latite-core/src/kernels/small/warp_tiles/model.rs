//! The cost model: when the family is used, and with which point. Its limits are from an H100.

use super::geometry::{Geometry, Key, Parameters, REGISTERS, SIDE, column_words};
use crate::kernels::common::*;
use crate::kernels::small::task::Task;

pub fn rank(key: Key, device: &Info) -> Vec<Parameters> {
    let (best, unused) = (best_point(key, device), Some(Parameters::default()));
    let ranked = if suits(key, device) { [best, unused] } else { [unused, best] };
    ranked.into_iter().flatten().collect()
}

fn best_point(key: Key, device: &Info) -> Option<Parameters> {
    let [down, across] = [key.rows, key.rhs].map(|extent| extent.size().div_ceil(SIDE));
    let words = column_words(key);
    // The work-groups of a matrix share out its columns evenly.
    let shared = |rhs_tiles: usize, most: usize| {
        let warps = across.div_ceil(rhs_tiles);
        (warps.div_ceil(warps.div_ceil(most).max(1)), rhs_tiles)
    };
    let (warps, rhs_tiles) = match key.task {
        Task::Factor(Method::Qr) if words > 9 && device.features.warp_size > 1 => (2, 1),
        Task::Factor(_) => (1, 1),
        _ if across > 2 && (words <= 12 || key.task == Task::Reflect) => shared(2, 8),
        // One triangle leaves room for a second work-group, which hides the first one's loads.
        Task::Substitute => shared(1, if words <= 16 { 8 } else { 6 }),
        _ => shared(1, 16),
    };
    let points =
        REGISTERS.map(|registers| Parameters { enabled: true, warps, rhs_tiles, registers });
    let geometries = points.map(|parameters| Geometry { parameters, key, device });
    let mut valid = geometries.iter().filter(|geometry| geometry.check().is_ok());
    // Cholesky's steps overlap only if they have registers to spare.
    let spare = if key.task == Task::Factor(Method::Cholesky) { 2 * down.min(4).pow(2) } else { 0 };
    let roomy =
        valid.clone().find(|own| own.needed_registers() + spare <= own.parameters.registers);
    roomy.or(valid.next_back()).map(|geometry| geometry.parameters)
}

/// Whether the family is likely to be the fastest for a key.
pub fn suits(Key { scalar, task, rows, cols, rhs, count }: Key, device: &Info) -> bool {
    use ScalarType::{C32, C64, F32, F64};
    let has_order = |order: usize| match (task, scalar) {
        // In other types the instruction rounds otherwise than a substitution does, so two equal rows
        // would not leave a pivot of exactly zero.
        (Task::Factor(Method::Lu), F64) => matches!(order, 35..=80),
        (Task::Factor(Method::Cholesky), F32) => matches!(order, 33..=64),
        (Task::Factor(Method::Cholesky), F64) => matches!(order, 15..=16 | 19..=80),
        (Task::Factor(Method::Cholesky), C32) => matches!(order, 33..=40),
        (Task::Factor(Method::Cholesky), C64) => matches!(order, 25..=48),
        (Task::Factor(Method::Qr), F32) => matches!(order, 47..=120),
        (Task::Factor(Method::Qr), F64) => matches!(order, 28..=144),
        (Task::Factor(Method::Qr), C32) => matches!(order, 49..=72),
        (Task::Factor(Method::Qr), C64) => matches!(order, 23..=80),
        _ if rhs.size() < 2 * SIDE => false,
        (Task::Reflect, F32) => matches!(order, 33..=112),
        (Task::Reflect, F64) => matches!(order, 23..=128),
        (Task::Reflect, C64) => matches!(order, 33..=72),
        (Task::Substitute, F64) => matches!(order, 39..=160),
        (_, F64) => matches!(order, 39..=128),
        (_, C64) => matches!(order, 41..=72),
        _ => false,
    };
    // With few matrices, `on_chip` ends sooner by giving each many threads.
    let least = match task {
        Task::Factor(Method::Lu | Method::Cholesky) => 4 * device.compute_units,
        _ => device.compute_units / 4,
    };
    device.has_fast_f64
        && device.features.f64_mma_rows > 0
        && !device.compiles_slowly
        && has_order(rows.size())
        && has_order(cols.size())
        && count.size() >= least
}
