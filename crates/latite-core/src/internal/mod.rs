//! What the other crates and the tests need beyond the public interface. None of it is promised.

pub mod foreign;

use std::ffi::c_void;

use latite_device::{Info, Queue, Source};
use latite_tune::database::Record;

use crate::Workload;
use crate::base::Result;
pub use crate::base::{host_collect, host_push, host_repeated, host_with_capacity, host_zeros};
pub use crate::check::shipped::product_is_exact;
pub use crate::check::{Report, Scope, check, check_workload, routine_names};
pub use crate::kernels::peak;
pub use crate::linalg::cholesky::invert_from_factor;
pub use crate::linalg::lu::invert_from_the_left;
pub use crate::linalg::offload::{is_worth_offloading, send};
pub use crate::linalg::refinement::refine_in_single;
pub use crate::open::{name_in_environment, open_best};
use crate::plan::Device;
pub use crate::plan::SHIPPED;
pub use crate::tune::{BASIC_ROUTINES, default_workloads};
pub use crate::workload::matrices::{Instance as Matrices, Options, Transposition};
pub use crate::workload::oracle::{ACCURACY_LIMIT, HostView, least_squares_ratio, solve_ratio};
pub use crate::workload::spectrum::{decomposition_ratio, orthogonality_ratio};
pub use crate::workload::vectors::{COEFFICIENTS, EXPRESSION as FUSED, Instance as Vectors};
pub use crate::workload::{Instance, Operands, routine_name, routine_types};

/// A device on this queue, with the environment's settings.
pub fn device_on(queue: Queue) -> Result<Device> {
    Device::new(queue)
}

/// Opens a CUDA card, for which OpenCL never stands in.
pub fn open_cuda(index: usize) -> Result<Device> {
    Device::new(Queue::open_cuda(index)?)
}

/// A device on a CUDA stream of this one's card, as [`Queue::on_transient_stream`] is. It shares the parameters.
///
/// # Safety
/// Whenever the result is used, `stream` is a `CUstream` of the card's primary context.
pub unsafe fn on_transient_stream(device: &Device, stream: *mut c_void) -> Device {
    // SAFETY: the caller vouches for the stream.
    device.on(unsafe { device.queue().on_transient_stream(stream) })
}

/// The queue under a device.
pub fn queue(device: &Device) -> &Queue {
    device.queue()
}

/// The largest of a workload's M, N and K, or the length of its vectors.
pub fn largest_extent(workload: &Workload) -> usize {
    workload.largest_extent()
}

/// The matrices of each of a workload's operands.
pub fn batch_count(workload: &Workload) -> usize {
    workload.on_matrices().map_or(1, |problem| problem.count)
}

/// How many kernels the driver has rejected on this device.
pub fn fallbacks(device: &Device) -> usize {
    device.planner().fallbacks()
}

/// The kernels that a workload would compile on a device like `info`, under these overrides.
pub fn sources(info: Info, overrides: &str, workload: &Workload) -> Result<Vec<Source>> {
    let device = Device::cpu()?;
    device.set_parameters(overrides)?;
    let steps = crate::explain::dry_run(&device, info, workload)?;
    Ok(steps.into_iter().filter_map(|step| step.source).collect())
}

/// Whether a record was made for older kernel text, or else why this release cannot use it.
pub fn judge(record: &Record) -> std::result::Result<bool, String> {
    let family =
        crate::registry::families().into_iter().find(|family| family.name == record.family);
    let family = family.ok_or_else(|| format!("there is no family {:?}", record.family))?;
    latite_tune::Overrides::parse(&record.as_overrides(), &[(family.name, family.axes)])
        .map_err(|bad| bad.to_string())?;
    Ok(record.kernel != latite_tune::kernel_hash(crate::kernels::PRELUDE, family.text))
}
