//! Problems that fit on a GPU's chip: each matrix is read once, worked on in registers, and written
//! once.
//!
//! A matrix has anything from one thread to a whole work-group, so the same kernels serve a million
//! 4×4 matrices and the 512×32 panels of a blocked factorization.

mod constraints;
mod family;
mod geometry;
mod model;
mod parameters;

use super::job::Job;
use crate::kernels::common::*;
use crate::plan::Variant;
pub use family::OnChip;
use geometry::{Geometry, MAX_EXACT_EXTENT};
use parameters::Key;

/// Runs the job if this family is the best way to, and says whether it did.
pub fn offer(job: Job) -> Result<bool> {
    let Job { task, a, x, .. } = job;
    let (device, scalar) = (a.device, a.scalar);
    let register_bytes = device.info().features.unit_registers * 4;
    let room = device.info().dynamic_local_bytes.min(register_bytes) / scalar.computed().size();
    if a.rows().saturating_mul(a.cols()) > room {
        return Ok(false);
    }
    let capacity = |size: usize| match (device.variant(), size) {
        (Variant::Mixed, 5..=64) => size.next_multiple_of(4),
        (Variant::Mixed, 65..) => size.next_multiple_of(16),
        _ => size,
    };
    let [rows, cols, rhs] = [a.rows(), a.cols(), x.cols()]
        .map(|size| Bucket::exact_up_to(capacity(size), MAX_EXACT_EXTENT));
    let key = Key { scalar, task, rows, cols, rhs, count: Bucket::of(x.count()) };
    device.with_plan::<OnChip, _>(key, |plan| {
        if !plan.parameters.enabled {
            return Ok(false);
        }
        let (problem, geometry) =
            (job.problem(), Geometry::new(&plan.parameters, &key, device.info()));
        let [alpha, beta] = [job.alpha, job.beta].map(|value| Coefficient::new(value, scalar));
        let [ipiv_or_tau, statuses] = &job.auxiliary_memory();
        let arguments: Arguments = if task.is_product() {
            &[&problem, &alpha, &a, &x, &beta, &job.output]
        } else {
            &[&problem, &alpha, &a, &x, ipiv_or_tau, ipiv_or_tau, statuses, &job.source]
        };
        plan.launch(device, job.grid(&geometry), arguments)?;
        Ok(true)
    })
}

impl Job<'_> {
    fn grid(&self, geometry: &Geometry) -> Grid {
        let Geometry { rows, cols, rhs, .. } = *geometry;
        let (group_matrices, across) =
            (geometry.group_matrices(), self.x.cols().max(1).div_ceil(rhs.max(1)));
        Grid {
            groups: self.x.count().div_ceil(group_matrices) * across,
            scalar: self.a.scalar,
            multiply_adds: 2 * group_matrices * rows * cols * (geometry.steps() + rhs),
            elements_moved: 2 * group_matrices * rows.max(cols) * (geometry.steps() + rhs),
        }
    }
}
