//! Passes arguments to a kernel, and splits its grid into launches that the driver will accept.

use bytemuck::{Pod, Zeroable};
use latite_device::{Error, Groups, Info, Kernel};

use crate::base::{Scalar, ScalarType, c64};
use crate::plan::{Device, Family, Plan};
use crate::view::{Band, View};
use crate::with_scalar;

/// Drivers with a watchdog kill a kernel after about two seconds.
const LONGEST_LAUNCH_SECONDS: f64 = 0.5;
/// What one compute unit of the slowest GPUs manages in a second.
const SLOWEST_F32_FLOPS: f64 = 8e9;
const SLOWEST_F64_FLOPS: f64 = 1e9;
const SLOWEST_BYTES: f64 = 2e8;

const MAX_ARGUMENTS: usize = 32;

/// A value that a kernel takes. A `usize` is an `index_t`, and an `i32` is an `int`.
pub trait Argument {
    fn bytes(&self) -> &[u8];
}

impl<T: Pod> Argument for T {
    fn bytes(&self) -> &[u8] {
        bytemuck::bytes_of(self)
    }
}

const _: () = assert!(size_of::<usize>() == 8, "Latite needs a 64-bit host");

/// The kernels' `Strides`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Strides([isize; 4]);

/// The kernels' `Steps`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Steps(Strides, usize);

/// The kernels' `Band`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct BandArgument {
    strides: Strides,
    extents: [usize; 2],
    diagonals: [isize; 2],
    bends: [isize; 2],
    diagonal: i32,
    conjugates: i32,
}

impl Band<'_> {
    pub(super) fn argument(&self) -> BandArgument {
        BandArgument {
            strides: self.view.strides(),
            extents: [self.rows(), self.cols()],
            diagonals: [self.below, self.above],
            bends: self.bends,
            diagonal: self.diagonal as i32,
            conjugates: self.view.is_conjugated.into(),
        }
    }
}

impl View<'_> {
    pub(super) fn steps(&self) -> Steps {
        Steps(self.strides(), self.is_conjugated.into())
    }

    pub(super) fn strides(&self) -> Strides {
        let layout = &self.layout;
        Strides([layout.offset, layout.row_stride, layout.col_stride, layout.batch_stride])
    }
}

/// A `scalar` argument, such as alpha.
pub struct Coefficient {
    storage: c64,
    size: usize,
}

impl Coefficient {
    pub fn new(value: c64, scalar: ScalarType) -> Self {
        let (mut storage, scalar) = (c64::ZERO, scalar.computed());
        let bytes = &mut bytemuck::bytes_of_mut(&mut storage)[..scalar.size()];
        with_scalar!(scalar, T => bytes.copy_from_slice(T::from_c64(value).bytes()));
        Self { storage, size: scalar.size() }
    }
}

impl Argument for Coefficient {
    fn bytes(&self) -> &[u8] {
        &self.storage.bytes()[..self.size]
    }
}

/// A number of work-groups, and what each does.
#[derive(Clone, Copy)]
pub struct Grid {
    pub groups: usize,
    pub scalar: ScalarType,
    pub multiply_adds: usize,
    pub elements_moved: usize,
}

impl Grid {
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

impl<F: Family> Plan<F> {
    /// Runs the plan's kernel over the grid. `first_group` goes in front of the arguments.
    ///
    /// # Safety
    /// The arguments are those that the kernel declares, and describe memory that it may use.
    pub(super) unsafe fn launch(
        &self,
        device: &Device,
        grid: Grid,
        arguments: &[&dyn Argument],
    ) -> latite_device::Result<()> {
        let Some(kernel) = &self.kernel else { return Ok(()) };
        let (queue, info) = (device.queue(), device.info());
        let in_time =
            (grid.groups_in_time(info) as usize).max(1).saturating_mul(info.compute_units);
        let per_launch = in_time.min(queue.group_limit(kernel));
        for first_group in (0..grid.groups).step_by(per_launch) {
            let groups = Groups::Independent(per_launch.min(grid.groups - first_group));
            // SAFETY: the caller vouches for the arguments, and the plan is this device's.
            unsafe { enqueue(device, kernel, groups, first_group, arguments) }
                .map_err(|error| if first_group > 0 { midway(error) } else { error })?;
        }
        Ok(())
    }

    /// The same in one launch, for work-groups that wait for one another.
    ///
    /// # Safety
    /// As for [`Plan::launch`].
    pub(super) unsafe fn launch_at_once(
        &self,
        device: &Device,
        groups: Groups,
        arguments: &[&dyn Argument],
    ) -> latite_device::Result<()> {
        // SAFETY: the caller vouches for the arguments, and the plan is this device's.
        self.kernel
            .as_ref()
            .map_or(Ok(()), |kernel| unsafe { enqueue(device, kernel, groups, 0, arguments) })
    }
}

/// The same failure, once part of the work has run, so that no other kernel starts it again.
pub(super) fn midway(error: Error) -> Error {
    if matches!(error, Error::Rejected { .. }) { Error::Driver(error.to_string()) } else { error }
}

/// # Safety
/// The kernel is of this device, and takes `first_group` and then these arguments.
unsafe fn enqueue(
    device: &Device,
    kernel: &Kernel,
    groups: Groups,
    first_group: usize,
    arguments: &[&dyn Argument],
) -> latite_device::Result<()> {
    let mut bytes = [first_group.bytes(); MAX_ARGUMENTS];
    let bytes = &mut bytes[..=arguments.len()];
    bytes[1..].iter_mut().zip(arguments).for_each(|(slot, value)| *slot = value.bytes());
    // SAFETY: the caller vouches for both.
    unsafe { device.queue().launch(kernel, groups, bytes) }
}
