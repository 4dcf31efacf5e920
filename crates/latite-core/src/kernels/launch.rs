//! Launches a kernel, and splits its grid into launches that the driver will accept.
//!
//! Like the families that call it, a launch trusts that the kernel may use the memory that its
//! arguments describe, and that its grid keeps it within that memory.

use latite_device::{Error, Groups, Info, Kernel};

use super::arguments::{Argument, ArgumentList};
use crate::base::{Result, ScalarType};
use crate::plan::{Device, Family, Plan};

/// Drivers with a watchdog kill a kernel after about two seconds.
const LONGEST_LAUNCH_SECONDS: f64 = 0.5;
/// What one compute unit of the slowest GPUs manages in a second.
const SLOWEST_F32_FLOPS: f64 = 8e9;
const SLOWEST_F64_FLOPS: f64 = 1e9;
const SLOWEST_BYTES: f64 = 2e8;

/// A number of work-groups, and what each does.
#[derive(Clone, Copy)]
pub struct Grid {
    pub groups: usize,
    pub scalar: ScalarType,
    pub multiply_adds: usize,
    pub elements_moved: usize,
}

/// The arguments of a kernel, in the order of its declaration and without `first_group`.
pub type Arguments<'a> = &'a [&'a dyn Argument];

impl Grid {
    /// A grid whose work-groups each move so many elements, and compute next to nothing.
    pub fn moving(groups: usize, scalar: ScalarType, elements_moved: usize) -> Self {
        Self { groups, scalar, multiply_adds: 0, elements_moved }
    }

    /// How many groups a compute unit surely ends in the longest launch. It may be under one.
    pub fn groups_in_time(&self, device: &Info) -> f64 {
        if !device.may_have_watchdog {
            return f64::INFINITY;
        }
        let rate = if self.scalar.is_double() { SLOWEST_F64_FLOPS } else { SLOWEST_F32_FLOPS };
        let flops = self.multiply_adds as f64 * self.scalar.flops_per_multiply_add();
        let bytes = self.elements_moved as f64 * self.scalar.size() as f64;
        LONGEST_LAUNCH_SECONDS / (flops / rate + bytes / SLOWEST_BYTES)
    }
}

impl Device {
    /// Plans and launches the kernel of a family that is its own key, as `kernel_family!` declares.
    pub(super) fn launch<F: Family<Key = F>>(
        &self,
        key: F,
        arguments: Arguments,
        grid: impl Fn(F::Parameters) -> Grid,
    ) -> Result<()> {
        self.with_plan::<F, _>(key, |plan| plan.launch(self, grid(plan.parameters), arguments))
    }
}

impl<F: Family> Plan<F> {
    /// Runs the plan's kernel over the grid. `first_group` goes in front of the arguments.
    pub(super) fn launch(
        &self,
        device: &Device,
        grid: Grid,
        arguments: Arguments,
    ) -> latite_device::Result<()> {
        let arguments = ArgumentList::new(arguments, F::TEXT);
        let Some(kernel) = &self.kernel else { return Ok(()) };
        let (queue, info) = (device.queue(), device.info());
        let in_time =
            (grid.groups_in_time(info) as usize).max(1).saturating_mul(info.compute_units);
        let per_launch = in_time.min(queue.group_limit(kernel));
        device.under_stopwatch::<F>(&self.key, &|| {
            for first_group in (0..grid.groups).step_by(per_launch) {
                let groups = Groups::Independent(per_launch.min(grid.groups - first_group));
                enqueue(device, kernel, groups, first_group, &arguments)
                    .map_err(|error| if first_group > 0 { midway(error) } else { error })?;
            }
            Ok(())
        })
    }

    /// Runs the plan's kernel in one launch, as work-groups that wait for one another need.
    pub(super) fn launch_at_once(
        &self,
        device: &Device,
        groups: Groups,
        arguments: Arguments,
    ) -> latite_device::Result<()> {
        let arguments = ArgumentList::new(arguments, F::TEXT);
        let Some(kernel) = &self.kernel else { return Ok(()) };
        device.under_stopwatch::<F>(&self.key, &|| enqueue(device, kernel, groups, 0, &arguments))
    }
}

/// Makes a rejection final. Once part of the work has run, no other kernel may start it again.
pub(super) fn midway(error: Error) -> Error {
    if matches!(error, Error::Rejected { .. }) { Error::Driver(error.to_string()) } else { error }
}

fn enqueue(
    device: &Device,
    kernel: &Kernel,
    groups: Groups,
    first_group: usize,
    arguments: &ArgumentList,
) -> latite_device::Result<()> {
    // SAFETY: the plan is this device's, the arguments have the types that its kernel declares, and
    // the family keeps that kernel within their memory.
    arguments.with_bytes(first_group, |bytes| unsafe {
        device.queue().launch(kernel, groups, bytes, arguments.are_pointers)
    })
}
