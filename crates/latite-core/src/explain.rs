//! Says what would run, without running it.

use latite_device::Info;

use crate::Workload;
use crate::base::{Result, during};
use crate::plan::{Device, Step};
use crate::workload::Instance;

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

/// The steps on a device like `info`, under the overrides of `device`.
pub(crate) fn dry_run(device: &Device, info: Info, workload: &Workload) -> Result<Vec<Step>> {
    let dry = device.dry(info);
    let mut instance = Instance::new(&dry, workload)?;
    // Preparing a solve's factors is no part of the workload.
    let earlier = dry.planner().journal();
    instance.run()?;
    let mut steps = dry.planner().journal();
    steps.iter_mut().zip(earlier).for_each(|(step, earlier)| step.calls -= earlier.calls);
    steps.retain(|step| step.calls > 0);
    Ok(steps)
}
