//! The cost model: when the family is used, and with which point.

use super::geometry::{Geometry, Key, Parameters};
use crate::kernels::common::*;
use crate::kernels::small::task::Task;

pub fn rank(key: Key, device: &Info) -> Vec<Parameters> {
    let Key { scalar, rows, .. } = key;
    let registers = if scalar.size() > 8 { 255 } else { 128 };
    let threads =
        [64, 96, 128, 160, 192, 256, 384, 512].into_iter().filter(|own| own * registers <= 65_536);
    let threads = threads.clone().find(|own| *own >= rows.size()).or(threads.max()).unwrap_or(64);
    let points = [(32, 32), (32, 16), (16, 16)].map(|(width, depth)| Parameters {
        enabled: true,
        width,
        depth,
        threads,
        registers,
    });
    let is_valid = |&parameters: &Parameters| Geometry { parameters, key, device }.check().is_ok();
    let mut points = Vec::from_iter(points.into_iter().filter(is_valid));
    let suits = points.first().is_some_and(|best| suits(key, best, device));
    points.insert(if suits { points.len() } else { 0 }, Parameters::default());
    points
}

fn suits(Key { task, rows, cols, rhs, count, .. }: Key, point: &Parameters, device: &Info) -> bool {
    let across = rhs.size().div_ceil(point.width).max(1);
    let fills_the_device = count.size().saturating_mul(across) >= device.compute_units / 2;
    let has_work = matches!(task, Task::Factor(_)) || rhs.size() >= 16;
    device.has_fast_f64
        && !device.compiles_slowly
        && fills_the_device
        && has_work
        && rows.size() > 64
        && cols.size() > 32
        && point.width >= 32
}
