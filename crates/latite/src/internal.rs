//! What the `latite` program and its tests need beyond the public interface. None of it is promised.

use latite_device::{Info, Pose, Queue, Source};

pub use crate::check::{Report, check, check_workload, routine_names};
pub use crate::kernels::peak;
pub use crate::workload::oracle::{ACCURACY_LIMIT, HostView, solve_ratio};
pub use crate::workload::{Instance, Options, Transposition};
use crate::{Device, Result, Workload};

/// Opens a device under a pose that is given here and not by `LATITE_POSE`.
pub fn open_posed(name: &str, pose: Pose) -> Result<Device> {
    Device::open_posed(Some(name), pose)
}

/// The queue under a device.
pub fn queue(device: &Device) -> &Queue {
    device.queue()
}

/// How many kernels the driver has rejected on this device.
pub fn fallbacks(device: &Device) -> usize {
    device.planner().fallbacks()
}

/// The kernels that a workload would compile on a device like `info`, under these overrides.
pub fn sources(info: Info, overrides: &str, workload: &Workload) -> Result<Vec<Source>> {
    let device = Device::cpu()?;
    device.set_parameters(overrides)?;
    let steps = crate::explain::rehearse(&device, info, workload)?;
    Ok(steps.into_iter().filter_map(|step| step.source).collect())
}
