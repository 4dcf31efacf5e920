//! Batches of matrices that are too large for `on_chip`, in one launch on the f64 matrix instruction.
//!
//! A work-group holds a panel of a matrix's whole height in local memory, and applies the earlier
//! columns to it from global memory. So no partial result is written out, and an interchange moves no
//! row. Several work-groups share a compute unit, and fill one another's waits.

mod family;
mod geometry;
mod model;

use super::job::Job;
use super::task::Task;
use crate::kernels::common::*;
pub use family::LeftLooking;
use geometry::Key;

/// A matrix with fewer columns is no work for the matrix instruction.
const MIN_COLS: usize = 17;
/// No device has the local memory for a taller panel.
const MAX_ROWS: usize = 2048;

/// Runs the job if this family is the best way to, and says whether it did.
pub fn offer(job: Job) -> Result<bool> {
    let Job { task, a, x, .. } = job;
    let (device, scalar) = (a.device, a.scalar);
    let has_shape = (MIN_COLS..=a.rows()).contains(&a.cols()) && a.rows() <= MAX_ROWS;
    if !has_shape || family::kernel_for(task).is_none() || device.info().features.f64_mma_rows == 0
    {
        return Ok(false);
    }
    if !job.has_short_offsets() {
        return Ok(false);
    }
    // The height decides how many work-groups are resident, so the usual buckets are too coarse.
    let step = if a.rows() <= 128 { 16 } else { 32 };
    let rows = Bucket::exact_up_to(a.rows().next_multiple_of(step), 512);
    let ([_, cols, _], [_, rhs, count]) = (a.buckets(), x.buckets());
    device.with_plan::<LeftLooking, _>(Key { scalar, task, rows, cols, rhs, count }, |plan| {
        let parameters = plan.parameters;
        if !parameters.enabled {
            return Ok(false);
        }
        let (across, cols) = match task {
            Task::Factor(_) => (1, a.cols()),
            _ => (x.cols().div_ceil(parameters.width), parameters.width),
        };
        let multiply_adds = a.rows() * a.cols() * cols;
        let elements_moved = multiply_adds / parameters.width;
        let grid = Grid { groups: x.count() * across, scalar, multiply_adds, elements_moved };
        job.with_arguments(|arguments| plan.launch(device, grid, arguments))?;
        Ok(true)
    })
}
