//! What the search learns of a workload from dry runs.

use std::sync::Arc;
use std::time::Instant;

use latite_core::base::Result;
use latite_core::plan::{Device, Step};
use latite_device::Source;
use latite_tune::database::Record;
use latite_tune::{Bucket, Fields, Plans, Preparation, Start, Task, Ticket, Trial};

use super::compilers::Compilers;
use super::ladder::fits;
use super::ragged;
use crate::explain::explain;
use crate::workload::Workload;

/// Sizes that agree modulo this have the same classes of alignment, in any type.
const ALIGNMENT: usize = 8;
/// How far the extents and the batch go towards an edge, in the order of trying. An algorithm may take
/// another path within a bucket. Some keys hold their extents exactly, and then only the batch has a range.
const QUARTERS: [(usize, usize); 6] = [(4, 4), (3, 4), (2, 4), (1, 4), (0, 4), (0, 2)];
/// Each end costs a new set of inputs and a race.
const MAX_ENDS_AT_AN_EDGE: usize = 2;

#[derive(Clone, Copy)]
pub struct DryRuns<'a> {
    pub device: &'a Device,
    pub compilers: &'a Compilers,
    pub workload: &'a Workload,
}

/// The steps of a workload under a trial.
fn steps_under(device: &Device, workload: &Workload, trial: &Trial) -> Vec<Step> {
    let device = device.with_own_parameters();
    device.planner().try_out(trial);
    // A trial that cannot be planned is blamed when it is timed.
    explain(&device, workload).unwrap_or_default()
}

fn steps(device: &Device, workload: &Workload, trials: &[Record]) -> Vec<Step> {
    steps_under(device, workload, &Trial::of(trials))
}

fn sources(steps: Vec<Step>) -> impl Iterator<Item = Source> {
    steps.into_iter().filter_map(|step| step.source)
}

impl DryRuns<'_> {
    /// The workload's steps as it stands, and their kernels, which start to compile.
    pub fn incumbents(&self) -> Result<(Vec<Step>, Vec<Ticket>)> {
        let steps = explain(self.device, self.workload)?;
        Ok((steps.clone(), self.compilers.hasten(sources(steps))))
    }

    /// The cost model's choices, if the workload has others that were not found on this model of device.
    pub fn choices_of_the_model(&self) -> Vec<Record> {
        let unborrowed = self.device.with_own_parameters();
        unborrowed.planner().revise(|context| {
            let own =
                context.shipped.records().filter(|own| own.device.model == context.hardware.model);
            context.shipped = Arc::new(own.cloned().collect());
            if let Start::Random(_) = context.start {
                context.start = Start::Model;
            }
        });
        let [now, then] = [self.device, &unborrowed].map(|own| steps(own, self.workload, &[]));
        let choice = |step: &Step| step.tunable.incumbent.clone();
        if now.iter().map(choice).eq(then.iter().map(choice)) {
            return Vec::new();
        }
        let modelled = then.iter().filter(|step| step.origin == "cost model").map(choice);
        let workload = self.workload.to_string();
        modelled.map(|own| Record { won: true, workload: workload.clone(), ..own }).collect()
    }

    /// Starts to compile a race of the cost model's choices, and says whether there are any.
    pub fn prepare_the_model(&self) -> bool {
        let rivals = self.choices_of_the_model();
        if !rivals.is_empty() && self.device.info().is_gpu {
            for problem in [self.workload.clone()].into_iter().chain(self.across_range(&rivals)) {
                self.compilers.enqueue(self.sources_of_race(&problem, &rivals));
            }
        }
        !rivals.is_empty()
    }

    fn sources_of_race(&self, problem: &Workload, trials: &[Record]) -> Vec<Source> {
        let runners = [&[], trials].into_iter().take(if trials.is_empty() { 1 } else { 2 });
        runners.flat_map(|runner| sources(steps(self.device, problem, runner))).collect()
    }

    /// The workload at both ends of the winners' range, and in its middle.
    fn across_range(&self, winners: &[Record]) -> Vec<Workload> {
        let middle = |bucket: Bucket| bucket.smallest().midpoint(bucket.size());
        let edges: [fn(Bucket) -> usize; 3] = [Bucket::smallest, Bucket::size, middle];
        edges.map(|edge| self.ends_at(edge, winners)).concat()
    }

    /// The workload with its sizes at one edge of their buckets, and nearer for the winners that it
    /// does not use there.
    fn ends_at(&self, edge: fn(Bucket) -> usize, winners: &[Record]) -> Vec<Workload> {
        let (mut ends, mut unused) = (Vec::new(), Vec::from_iter(winners));
        for (extents, batch) in QUARTERS {
            let moved = self
                .workload
                .resized(&|size| towards(edge, extents, size), &|size| towards(edge, batch, size));
            let is_usable = |own: &Workload| {
                own.to_string() != self.workload.to_string() && fits(own, self.device.info())
            };
            let Some(moved) = moved.ok().filter(is_usable) else { continue };
            let (steps, before) = (steps(self.device, &moved, winners), unused.len());
            unused.retain(|own| {
                !steps.iter().any(|step| own.is_counterpart_of(&step.tunable.incumbent))
            });
            if unused.len() < before {
                ends.push(moved);
            }
            if unused.is_empty() || ends.len() == MAX_ENDS_AT_AN_EDGE {
                break;
            }
        }
        ends
    }
}

/// What a plan launches: each key, its calls, and whether it has a kernel.
fn outline(steps: &[Step]) -> impl Iterator<Item = (&str, &Fields, usize, bool)> {
    steps
        .iter()
        .map(|step| (&*step.family, &step.tunable.incumbent.key, step.calls, step.kernel.is_some()))
}

/// The size so many quarters of the way to an edge of its bucket, of the same alignment if there is one.
fn towards(edge: fn(Bucket) -> usize, quarters: usize, size: usize) -> usize {
    let edge = edge(Bucket::of(size));
    let way = edge.abs_diff(size) * quarters / 4;
    let step = if way < ALIGNMENT { way } else { way - way % ALIGNMENT };
    if edge < size { size - step } else { size + step }
}

impl Plans for DryRuns<'_> {
    fn prepare(&self, trials: &[Record]) -> Vec<Preparation> {
        let Self { device, compilers, workload } = *self;
        // Only a kernel can be timed alone, so the host needs no dry run.
        if device.is_host() || trials.is_empty() {
            return trials.iter().map(|_| Preparation::default()).collect();
        }
        let mut plans = latite_device::threads::map(trials.len() + 1, |place| {
            steps(device, workload, trials.get(place..=place).unwrap_or_default())
        });
        let usual = plans.pop().unwrap_or_default();
        let prepare = |own: Vec<Step>| Preparation {
            is_local: outline(&own).eq(outline(&usual)),
            kernels: compilers.enqueue(sources(own)),
        };
        plans.into_iter().map(prepare).collect()
    }

    fn are_ready(&self, kernels: &[Ticket]) -> bool {
        self.compilers.are_ready(kernels)
    }

    fn compile(&self, problem: &str, task: &Task, deadline: Instant) -> bool {
        let Some(problem) = problem.parse().ok().filter(|_| !self.device.is_host()) else {
            return true;
        };
        let sources = match task {
            Task::VerifyRagged(trials) => {
                let (cases, device) =
                    (ragged::cases(&problem, trials).unwrap_or_default(), self.device);
                let plans = latite_device::threads::map(cases.len(), |place| {
                    steps_under(device, &cases[place].workload, &cases[place].trial)
                });
                plans.into_iter().flat_map(sources).collect()
            }
            _ => self.sources_of_race(&problem, task.trials()),
        };
        self.compilers.wait_for(&self.compilers.hasten(sources), deadline)
    }

    fn ends(&self, winners: &[Record]) -> Vec<String> {
        let ends = self.across_range(winners);
        // These compile while the winners are verified.
        for end in ends.iter().filter(|_| self.device.info().is_gpu) {
            self.compilers.hasten(self.sources_of_race(end, winners));
        }
        ends.iter().map(Workload::to_string).collect()
    }
}

#[cfg(test)]
mod tests {
    use latite_device::Info;

    use super::*;

    fn with_plans<T>(text: &str, family: &str, ask: impl FnOnce(&DryRuns, Record) -> T) -> T {
        // SAFETY: it is only planned on.
        let device = unsafe { Device::cpu().unwrap().dry(Info::imaginary_cuda(90)) };
        let (compilers, workload) = (&Compilers::default(), &text.parse().unwrap());
        let plans = DryRuns { device: &device, compilers, workload };
        let mut steps = steps(&device, workload, &[]).into_iter();
        ask(&plans, steps.rfind(|step| step.family == family).unwrap().tunable.incumbent.clone())
    }

    #[test]
    fn the_ends_of_a_range_keep_the_workloads_classes() {
        let ends = |text, family| with_plans(text, family, |plans, own| plans.ends(&[own]));
        assert_eq!(ends("gemm/f64/4096", "gemm"), ["gemm/f64/3080", "gemm/f64/3584"]);
        assert_eq!(ends("lacpy/f64/20", "copy"), ["lacpy/f64/17", "lacpy/f64/24"]);
        assert_eq!(
            ends("gemm/f32/3999x3500x600:trans=tn", "gemm"),
            [
                "gemm/f32/3079x3076x520:trans=tn",
                "gemm/f32/4095x4092x768:trans=tn",
                "gemm/f32/3591x3580x640:trans=tn"
            ]
        );
        assert_eq!(
            ends("getrf/f32/53/40000", "on_chip"),
            ["getrf/f32/53/32776", "getrf/f32/53/49152", "getrf/f32/53/40960"]
        );
    }

    #[test]
    fn a_trial_that_changes_the_launches_is_not_local() {
        let are_local = with_plans("getrf/f32/53/40000", "on_chip", |plans, own| {
            let changed = |name: &str, value: &str| {
                let mut trial = own.clone();
                trial.parameters.insert(name.into(), value.into());
                trial
            };
            let prepared = plans.prepare(&[changed("exact", "false"), changed("enabled", "false")]);
            Vec::from_iter(prepared.iter().map(|own| own.is_local))
        });
        assert_eq!(are_local, [true, false]);
    }
}
