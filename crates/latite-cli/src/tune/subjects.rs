//! The workloads that `latite tune` and `latite warm` are given.

use std::collections::BTreeSet;

use latite_harness::default_workloads;

use crate::prelude::*;

#[derive(clap::Args)]
pub struct Subjects {
    /// Workloads, or routines to take in a ladder of sizes; else the default ladders
    #[arg(value_name = "WORKLOAD|ROUTINE")]
    subjects: Vec<String>,
    /// Also the workloads that a program recorded under LATITE_TRACE
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
}

impl Subjects {
    pub fn paths(&self) -> Paths {
        Paths::default().with(Role::Trace, &self.trace)
    }

    /// The device that `open` gives for the widest type, and each workload with its calls.
    pub fn resolve(
        &self,
        common: &Common,
        default_routines: Vec<&str>,
        open: impl FnOnce(ScalarType) -> Outcome<Device>,
    ) -> Outcome<(Device, Vec<(Workload, u64)>)> {
        let (named, mut routines): (Vec<&str>, Vec<&str>) =
            self.subjects.iter().map(String::as_str).partition(|text| text.contains('/'));
        if self.subjects.is_empty() && self.trace.is_none() {
            routines.extend(default_routines);
        }
        let scalars = common.scalar.as_ref().map_or(ScalarType::ALL, std::slice::from_ref);

        let mut workloads = self.trace.as_deref().map_or(Ok(Vec::new()), latite::read_trace)?;
        workloads
            .retain(|(workload, _)| common.scalar.is_none_or(|only| only == workload.scalar()));
        for text in named {
            workloads.push((common.workload(text)?, 1));
        }
        let double =
            workloads.iter().map(|(workload, _)| workload.scalar()).find(|s| s.is_double());
        let device = open(common.scalar.or(double).unwrap_or(ScalarType::F32))?;
        workloads.extend(default_workloads(&device, &routines, scalars)?);

        let mut seen = BTreeSet::new();
        workloads.retain(|(workload, _)| seen.insert(workload.to_string()));
        if workloads.is_empty() {
            return Err(Failure::usage(format!("what was given has no workload for {device}")));
        }
        Ok((device, workloads))
    }
}
