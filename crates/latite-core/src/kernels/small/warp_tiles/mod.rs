//! Batches of orders from about 20 to 128, in tiles of 8×8 on the f64 matrix instruction.
//!
//! A warp factors a whole matrix, or solves for some of its right-hand sides, and seldom waits for another
//! warp. Each element is read once and written once. All orders with as many tiles share a kernel.

mod family;
mod geometry;
mod model;

use super::job::Job;
use super::task::Task;
use crate::kernels::common::*;
pub use family::WarpTiles;
use geometry::{Geometry, Key, MAX_ROWS, SIDE};
pub(super) use model::suits;

/// Runs the job if this family is the best way to, and says whether it did.
pub fn offer(job: Job) -> Result<bool> {
    let Job { task, a, x, .. } = job;
    let (device, scalar) = (a.device, a.scalar);
    let least_cols = if task == Task::Factor(Method::Cholesky) { a.rows() } else { 0 };
    let has_shape =
        (least_cols.max(SIDE + 1)..=a.rows()).contains(&a.cols()) && a.rows() <= MAX_ROWS;
    let has_kernel = family::kernel_for(task).is_some() && device.info().features.f64_mma_rows > 0;
    if !has_shape || !has_kernel || !job.has_short_offsets() {
        return Ok(false);
    }
    let [rows, cols, rhs] =
        [a.rows(), a.cols(), x.cols()].map(|extent| Bucket::exact_up_to(extent, MAX_ROWS));
    let key = Key { scalar, task, rows, cols, rhs, count: Bucket::of(x.count()) };
    device.with_plan::<WarpTiles, _>(key, |plan| {
        let parameters = plan.parameters;
        if !parameters.enabled {
            return Ok(false);
        }
        let cols = Geometry { parameters, key, device: device.info() }.group_cols();
        let grid = Grid {
            groups: x.count() * x.cols().div_ceil(cols).max(1),
            scalar,
            multiply_adds: a.rows() * a.cols() * cols,
            elements_moved: 2 * a.rows() * (a.cols() + cols),
        };
        job.with_arguments(|arguments| plan.launch(device, grid, arguments))?;
        Ok(true)
    })
}
