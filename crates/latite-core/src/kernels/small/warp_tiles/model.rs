//! The cost model: when the family is used, and with which point. Its limits are from an H100.

use super::geometry::{Geometry, Key, Parameters, REGISTERS, SIDE};
use crate::kernels::common::*;
use crate::kernels::small::task::Task;

pub fn rank(key: Key, device: &Info) -> Vec<Parameters> {
    let (best, unused) = (best_point(key, device), Some(Parameters::default()));
    let ranked = if suits(key, device) { [best, unused] } else { [unused, best] };
    ranked.into_iter().flatten().collect()
}

fn best_point(key: Key, device: &Info) -> Option<Parameters> {
    let (down, across) = (key.rows.size().div_ceil(SIDE), key.rhs.size().div_ceil(SIDE).min(16));
    let words = down * key.scalar.size().max(8) / 8;
    let (warps, rhs_tiles) = match key.task {
        Task::Factor(Method::Qr) if words > 9 && device.features.warp_size > 1 => (2, 1),
        Task::Factor(_) => (1, 1),
        _ if across > 2 && (words <= 12 || key.task == Task::Reflect) => (across.div_ceil(2), 2),
        // One triangle leaves room for a second work-group, which hides the first one's loads.
        Task::Substitute if across > 8 => (across.div_ceil(2), 1),
        _ => (across, 1),
    };
    let points =
        REGISTERS.map(|registers| Parameters { enabled: true, warps, rhs_tiles, registers });
    let geometries = points.map(|parameters| Geometry { parameters, key, device });
    let mut valid = geometries.iter().filter(|geometry| geometry.check().is_ok());
    let roomy = valid.clone().find(|own| own.needed_registers() <= own.parameters.registers);
    roomy.or(valid.next_back()).map(|geometry| geometry.parameters)
}

/// Whether the family is likely to be the fastest for a key.
pub fn suits(Key { scalar, task, rows, cols, rhs, count }: Key, device: &Info) -> bool {
    use ScalarType::{C32, C64, F32, F64};
    let has_order = |order: usize| match (task, scalar) {
        (Task::Factor(Method::Lu), F32) => matches!(order, 44..=96),
        (Task::Factor(Method::Lu), F64) => matches!(order, 35..=104),
        (Task::Factor(Method::Lu), C32) => matches!(order, 37..=80),
        (Task::Factor(Method::Lu), C64) => matches!(order, 33..=64),
        (Task::Factor(Method::Cholesky), F32) => matches!(order, 33..=80),
        (Task::Factor(Method::Cholesky), F64) => matches!(order, 15..=16 | 19..=80),
        (Task::Factor(Method::Cholesky), C32) => matches!(order, 33..=40),
        (Task::Factor(Method::Cholesky), C64) => matches!(order, 25..=48),
        (Task::Factor(Method::Qr), F32) => matches!(order, 47..=128),
        (Task::Factor(Method::Qr), F64) => matches!(order, 28..=128),
        (Task::Factor(Method::Qr), C32) => matches!(order, 49..=80),
        (Task::Factor(Method::Qr), C64) => matches!(order, 23..=80),
        _ if rhs.size() < 2 * SIDE => false,
        (Task::Reflect, F32 | F64) => matches!(order, 23..=128),
        (Task::Reflect, _) => matches!(order, 33..=80),
        (_, F64) => matches!(order, 39..=128),
        (_, C64) => matches!(order, 41..=80),
        _ => false,
    };
    // With few matrices, `on_chip` ends sooner by giving each many threads.
    let least = match task {
        Task::Factor(Method::Lu | Method::Cholesky) => 4 * device.compute_units,
        _ => device.compute_units / 4,
    };
    device.has_fast_f64
        && !device.compiles_slowly
        && has_order(rows.size())
        && has_order(cols.size())
        && count.size() >= least
}
