//! The points that are valid for a key.

use super::geometry::Geometry;
use super::parameters::{Key, Parameters};
use crate::kernels::common::*;

/// The limit on the estimate. No kernel is to take 3 s, and one may take a third more than its
/// estimate.
const MAX_COMPILE_SECONDS: f64 = 2.2;

pub fn check(parameters: &Parameters, key: &Key, device: &Info) -> Constraint {
    if !parameters.enabled {
        return Ok(());
    }
    let (geometry, threads) = (Geometry::new(parameters, key, device), parameters.threads);
    require(geometry.matrix_threads() <= threads, "a matrix has more threads than its work-group")?;
    let widest = geometry.rhs.max(key.task.factors().map_or(0, |_| geometry.cols));
    require(
        parameters.thread_rows < 2 * geometry.rows && parameters.thread_cols < 2 * widest,
        "half of the threads would have nothing",
    )?;
    require(
        !key.task.writes_a() || key.rhs.size() <= geometry.rhs,
        "the threads that write A must have every right-hand side",
    )?;
    // PoCL aborts on other fused kernels, or loses their statuses: it duplicates all the code after
    // a loop with barriers that may run zero times.
    let is_plain = geometry.exact_extents() == [true; 3] && geometry.group_matrices() > 1;
    require(
        is_plain || !device.compiles_slowly || !key.task.is_fused(),
        "this compiler can fuse a solve only for exact sizes, with several matrices to a work-group",
    )?;
    require(
        geometry.registers() <= device.features.register_budget(threads),
        "the tiles must fit in registers",
    )?;
    require(
        geometry.local_bytes() <= device.dynamic_local_bytes,
        "the matrices must fit in local memory",
    )?;
    require(
        compile_seconds(&geometry) <= MAX_COMPILE_SECONDS,
        "the unrolled steps would compile slowly",
    )?;
    require_group_fits(device, threads, 0)
}

/// An estimate of the seconds that NVRTC needs on a server's core. They grow with the unrolled loops.
pub fn compile_seconds(geometry: &Geometry) -> f64 {
    let (Key { scalar, task, .. }, tile) = (geometry.key, geometry.tile());
    let [rows, a_cols, x_cols] = tile.map(|extent| extent as f64);
    let product = if scalar.is_complex() { 2.5 } else { 1.0 };
    let updates = rows * a_cols * product;
    let levels = f64::from(geometry.parameters.thread_rows.min(geometry.warp).ilog2());
    let factoring = match task.factors() {
        None => 0.0,
        Some(Method::Cholesky) => 0.33 * updates + 2.0 * rows + 18.0,
        Some(Method::Qr) => 0.46 * updates + 8.0 * levels * product + 65.0,
        Some(Method::Lu | Method::UnpivotedLu) => {
            // The widest candidates take far longer to compare across warps.
            let spans_warps = geometry.warp > 1 && geometry.column_warps() > 1;
            let argmax = if geometry.key.computed_bytes() > 8 && spans_warps { 2.5 } else { 1.0 };
            0.34 * updates + argmax * (15.6 * rows + 5.7 * geometry.column_warps() as f64 + 6.7)
        }
    };
    let per_row = if scalar.is_complex() { 2.1 } else { 0.52 };
    let substituting = task.substitutions() as f64 * (per_row * rows + 6.7);
    let multiplying = if task.has_reflectors() {
        35.0
    } else if task.is_product() {
        21.0
    } else {
        0.0
    };
    let [across, down] = [a_cols, rows].map(|runs| (runs / geometry.roll() as f64).ceil());
    0.25 + (across * factoring + x_cols * (down * substituting + rows * multiplying * product))
        / 1000.0
}
