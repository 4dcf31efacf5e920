//! Says what would run, without running it.

use std::sync::Arc;

use latite_device::{Info, Source};
use latite_tune::{Origin, Setting, Site};

use crate::Workload;
use crate::base::{Result, during};
use crate::plan::Device;
use crate::workload::Instance;

/// One choice of parameters that a workload uses.
///
/// The names of families, keys and parameters describe this release, and may change in the next.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Step {
    /// The kernel family or algorithm.
    pub family: String,
    /// The kernel's name, unless the parameters are an algorithm's or the host's.
    pub kernel: Option<String>,
    /// The class of problems that the choice serves. A size stands for a range that ends there.
    pub key: Vec<(String, String)>,
    /// Each parameter and its value.
    pub parameters: Vec<(String, String)>,
    /// Where the values came from.
    pub origin: String,
    /// How often the workload uses this choice.
    pub calls: usize,
    pub(crate) source: Option<Source>,
    pub(crate) site: Arc<Site>,
}

impl Step {
    pub(crate) fn new(
        site: Site,
        settings: Vec<Setting>,
        origin: Origin,
        source: Option<Source>,
    ) -> Self {
        let (fields, settings) = (site.incumbent.key.iter(), settings.into_iter());
        Self {
            family: site.incumbent.family.clone(),
            kernel: source.as_ref().map(|source| source.entry.into()),
            key: fields.map(|(name, value)| (name.into(), value.to_string())).collect(),
            parameters: settings.map(|setting| (setting.name.into(), setting.text)).collect(),
            origin: origin.to_string(),
            calls: 0,
            source,
            site: Arc::new(site),
        }
    }
}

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
    during("explain", || rehearse(device, device.info().clone(), workload))
}

/// The steps on a device like `info`, under the overrides of `device`.
pub(crate) fn rehearse(device: &Device, info: Info, workload: &Workload) -> Result<Vec<Step>> {
    let rehearsal = device.rehearsal(info);
    let mut instance = Instance::new(&rehearsal, workload)?;
    // Preparing a solve's factors is no part of the workload.
    let earlier = rehearsal.planner().journal();
    instance.run()?;
    let mut steps = rehearsal.planner().journal();
    steps.iter_mut().zip(earlier).for_each(|(step, earlier)| step.calls -= earlier.calls);
    steps.retain(|step| step.calls > 0);
    Ok(steps)
}
