//! Says what would run, without running it.

use latite_core::base::{Result, during};
use latite_core::plan::{Device, Step};
use latite_device::{Info, Source};

use crate::workload::{Instance, Workload};

/// The kernels and parameters that `workload` would use on `device`, in the order of first use.
///
/// Nothing is allocated, compiled or run.
///
/// ```
/// let steps = latite::explain(&latite::Device::cpu()?, &"getrf/f64/1000".parse()?)?;
/// assert!(steps.iter().any(|step| step.family == "lu"));
/// # Ok::<(), latite::Error>(())
/// ```
pub fn explain(device: &Device, workload: &Workload) -> Result<Vec<Step>> {
    during("explain", || dry_run(device, device.info().clone(), workload))
}

/// The kernels that a workload would compile on a device like `info`, under these overrides.
pub fn sources(info: Info, overrides: &str, workload: &Workload) -> Result<Vec<Source>> {
    let device = Device::cpu()?;
    device.set_parameters(overrides)?;
    Ok(dry_run(&device, info, workload)?.into_iter().filter_map(|step| step.source).collect())
}

/// The steps on a device like `info`, under the overrides of `device`.
pub(crate) fn dry_run(device: &Device, info: Info, workload: &Workload) -> Result<Vec<Step>> {
    // SAFETY: an instance only allocates and dispatches, until it is judged.
    let dry = unsafe { device.dry(info) };
    let mut instance = Instance::new(&dry, workload)?;
    // Preparing a solve's factors is no part of the workload.
    let earlier = dry.planner().journal();
    instance.run()?;
    let mut steps = dry.planner().journal();
    steps.iter_mut().zip(earlier).for_each(|(step, earlier)| step.calls -= earlier.calls);
    steps.retain(|step| step.calls > 0);
    Ok(steps)
}
