//! What the search learns of a workload from dry runs.

use latite_core::plan::{Device, Step};
use latite_tune::database::Record;
use latite_tune::{Bucket, Fields, Plans, Trial};

use super::ladder::fits;
use crate::explain::explain;
use crate::workload::Workload;

/// Sizes that agree modulo this have the same classes of alignment, in any type.
const ALIGNMENT: usize = 8;
/// How far the extents and the batch go towards an edge, in the order of trying. An algorithm may take
/// another path within a bucket. Some keys hold their extents exactly, and then only the batch has a range.
const QUARTERS: [(usize, usize); 6] = [(4, 4), (3, 4), (2, 4), (1, 4), (0, 4), (0, 2)];
/// Each end costs a new set of inputs and a race.
const MAX_ENDS_AT_AN_EDGE: usize = 2;

pub struct DryRuns<'a> {
    pub device: &'a Device,
    pub workload: &'a Workload,
}

impl DryRuns<'_> {
    fn steps(&self, workload: &Workload, trials: &[Record]) -> Vec<Step> {
        let device = self.device.with_own_parameters();
        let trial = Trial { records: trials.to_vec(), serves_all_sizes: false };
        device.planner().revise(|context| context.trial = trial.clone());
        // A trial that cannot be planned is blamed when it is timed.
        explain(&device, workload).unwrap_or_default()
    }

    /// The workload with its sizes at one edge of their buckets, and nearer for the winners that it
    /// does not use there.
    fn ends_at(&self, edge: fn(Bucket) -> usize, winners: &[Record]) -> Vec<String> {
        let (mut ends, mut unused) = (Vec::new(), Vec::from_iter(winners));
        for (extents, batch) in QUARTERS {
            let moved = self
                .workload
                .resized(&|size| towards(edge, extents, size), &|size| towards(edge, batch, size));
            let is_usable = |own: &Workload| {
                own.to_string() != self.workload.to_string() && fits(own, self.device.info())
            };
            let Some(moved) = moved.ok().filter(is_usable) else { continue };
            let (steps, before) = (self.steps(&moved, winners), unused.len());
            unused.retain(|own| {
                !steps.iter().any(|step| own.is_counterpart_of(&step.tunable.incumbent))
            });
            if unused.len() < before {
                ends.push(moved.to_string());
            }
            if unused.is_empty() || ends.len() == MAX_ENDS_AT_AN_EDGE {
                break;
            }
        }
        ends
    }
}

/// What a plan launches: each key, its calls, and whether it has a kernel.
fn outline(steps: Vec<Step>) -> Vec<(String, Fields, usize, bool)> {
    let of_step = |step: Step| {
        (step.family, step.tunable.incumbent.key.clone(), step.calls, step.kernel.is_some())
    };
    steps.into_iter().map(of_step).collect()
}

/// A size of the same alignment, so many quarters of the way to an edge of its bucket.
fn towards(edge: fn(Bucket) -> usize, quarters: usize, size: usize) -> usize {
    let edge = edge(Bucket::of(size));
    let step = edge.abs_diff(size) * quarters / 4 / ALIGNMENT * ALIGNMENT;
    if edge < size { size - step } else { size + step }
}

impl Plans for DryRuns<'_> {
    fn are_local(&self, trials: &[Record]) -> Vec<bool> {
        let usual = outline(self.steps(self.workload, &[]));
        latite_device::threads::map(trials.len(), |place| {
            outline(self.steps(self.workload, &trials[place..=place])) == usual
        })
    }

    fn ends(&self, winners: &[Record]) -> Vec<String> {
        [Bucket::smallest, Bucket::size].map(|edge| self.ends_at(edge, winners)).concat()
    }
}

#[cfg(test)]
mod tests {
    use latite_device::Info;

    use super::*;

    fn with_plans<T>(text: &str, family: &str, ask: impl FnOnce(&DryRuns, Record) -> T) -> T {
        // SAFETY: it is only planned on.
        let device = unsafe { Device::cpu().unwrap().dry(Info::imaginary_cuda(90)) };
        let plans = DryRuns { device: &device, workload: &text.parse().unwrap() };
        let mut steps = plans.steps(plans.workload, &[]).into_iter();
        ask(&plans, steps.rfind(|step| step.family == family).unwrap().tunable.incumbent.clone())
    }

    #[test]
    fn the_ends_of_a_range_keep_the_workloads_classes() {
        let ends = |text, family| with_plans(text, family, |plans, own| plans.ends(&[own]));
        assert_eq!(ends("gemm/f64/4096", "gemm"), ["gemm/f64/3080"]);
        assert_eq!(
            ends("gemm/f32/3999x3500x600:trans=tn", "gemm"),
            ["gemm/f32/3079x3076x520:trans=tn", "gemm/f32/4095x4092x768:trans=tn"]
        );
        assert_eq!(
            ends("getrf/f64/53/40000", "on_chip"),
            ["getrf/f64/53/32776", "getrf/f64/53/49152"]
        );
    }

    #[test]
    fn a_trial_that_changes_the_launches_is_not_local() {
        let are_local = with_plans("getrf/f64/53/40000", "on_chip", |plans, own| {
            let changed = |name: &str, value: &str| {
                let mut trial = own.clone();
                trial.parameters.insert(name.into(), value.into());
                trial
            };
            plans.are_local(&[changed("exact", "false"), changed("enabled", "false")])
        });
        assert_eq!(are_local, [true, false]);
    }
}
