//! `latite warm`.

use crate::prelude::*;
use crate::tune::Subjects;

#[derive(clap::Args)]
pub struct Arguments {
    #[command(flatten)]
    subjects: Subjects,
    /// Compile for a CUDA card that is not in this machine, such as sm_90
    #[arg(long = "for", value_name = "ARCHITECTURE", conflicts_with = "device")]
    architecture: Option<String>,
}

impl Arguments {
    pub fn paths(&self) -> Paths {
        self.subjects.paths()
    }
}

pub fn run(common: &Common, arguments: &Arguments) -> Outcome {
    let open = |scalar| match &arguments.architecture {
        // SAFETY: warming only plans and compiles.
        Some(name) => common.with_overrides(unsafe { latite_core::open::open_offline(name) }?),
        None => common.open_device(scalar),
    };
    let (device, workloads) =
        arguments.subjects.resolve(common, latite_harness::principal_routines(), open)?;
    latite::warm(&device, &Vec::from_iter(workloads.into_iter().map(|(workload, _)| workload)))?;
    let kernels = device.queue().compilations();
    let (compiled, cached) = (kernels.compiled, kernels.cached);
    let (name, title) = match &arguments.architecture {
        Some(name) => (name.clone(), format!("{name} ({})", device.model())),
        None => (device.name(), device.to_string()),
    };
    common.print(
        &json!({ "device": name, "kernels_compiled": compiled, "kernels_cached": cached }),
        format!("compiled {compiled} kernels for {title}; {cached} were cached"),
    )
}
