//! Decides where the budget goes: among workloads, and among the choices that one makes.

use std::collections::{HashMap, VecDeque};
use std::time::{Duration, Instant};

use latite_core::plan::{Device, Step};
use latite_device::Info;
use latite_tune::database::Database;
use latite_tune::{Benchmark, FieldValue, Round};

use crate::explain::explain;
use crate::workload::Workload;

/// Less time than this on a workload mostly goes into setting it up.
const USEFUL_SHARE: Duration = Duration::from_secs(4);
/// So many workloads get a share each, however short the budget is.
pub const ALWAYS_TUNED: usize = 12;
/// When a workload is too slow, those that are not this much lighter go last.
const LIGHTER: f64 = 6.0;
/// Visits that take turns overrun their shares, so one that others must follow gets only this fraction of its part.
const CAUTION: f64 = 0.7;
/// A kernel that takes less of a workload's time cannot help to win a race.
const MIN_KERNEL_SHARE: f64 = 0.002;
/// The heaviest key of an algorithm is searched as a kernel that takes this share of the time.
const ALGORITHM_SHARE: f64 = 0.2;

/// Guesses at any device's rates. Only the proportions among workloads matter.
const FLOPS_PER_UNIT: f64 = 2e11;
const BYTES_PER_UNIT: f64 = 2e10;
const LAUNCH_SECONDS: f64 = 5e-6;
/// More launches than this are a chain of dependent steps, which no parameter shortens much.
const MAX_LAUNCHES: usize = 200;

/// Roughly how long the device computes for.
pub fn busy_seconds(workload: &Workload, device: &Info) -> f64 {
    (workload.flops() / FLOPS_PER_UNIT).max(workload.bytes() / BYTES_PER_UNIT)
        / device.compute_units as f64
}

/// Each workload with its gain, the best first. Past `patience`, few more are planned.
pub fn rank<'w>(
    device: &Device,
    workloads: &'w [(Workload, u64)],
    known: &Database,
    patience: Instant,
) -> Vec<(f64, &'w Workload)> {
    let (info, hardware) = (device.info(), &device.planner().context().hardware);
    let mut tried = HashMap::<&str, u64>::new();
    for record in known.records().filter(|record| record.device == *hardware) {
        let most = tried.entry(&record.workload).or_default();
        *most = record.evaluations.max(*most);
    }
    let estimate = |(workload, calls): &(Workload, u64), steps: &[Step]| {
        let of_keys = steps.iter().filter_map(|step| known.counterpart(&step.tunable.incumbent));
        let of_name = tried.get(workload.to_string().as_str()).copied();
        let tried = of_keys.map(|record| record.evaluations).chain(of_name).max().unwrap_or(0);
        gain(workload, *calls, steps, info, tried)
    };
    let mut guessed = Vec::from_iter(workloads.iter().map(|entry| (estimate(entry, &[]), entry)));
    interleave(&mut guessed);

    let (mut planned, mut rest) = (Vec::new(), guessed.into_iter());
    while (planned.len() < ALWAYS_TUNED || Instant::now() < patience)
        && let Some((_, entry)) = rest.next()
    {
        // A refusal is reported when its turn comes.
        planned.push((estimate(entry, &explain(device, &entry.0).unwrap_or_default()), entry));
    }
    interleave(&mut planned);
    let least = planned.last().map_or(0.0, |(gain, _)| *gain);
    let all = planned.into_iter().chain(rest.map(|(guess, entry)| (guess.min(least), entry)));
    all.map(|(gain, (workload, _))| (gain, workload)).collect()
}

/// The seconds that tuning may save a workload, over all its calls. Without steps it is a guess.
///
/// The gain falls with the candidates that have been `tried`, so a later run turns to the others.
fn gain(workload: &Workload, calls: u64, steps: &[Step], device: &Info, tried: u64) -> f64 {
    let launches = steps.iter().filter(|step| step.kernel.is_some()).map(|step| step.calls);
    let seconds = busy_seconds(workload, device)
        + launches.sum::<usize>().min(MAX_LAUNCHES) as f64 * LAUNCH_SECONDS;
    // A workload of many kernels spreads its candidates thinly. Where each takes seconds to compile, it
    // uses its share up before it has run.
    let kernels = steps.iter().filter(|step| step.kernel.is_some()).count().max(1) as f64;
    let dilution = kernels.powf(if device.compiles_slowly { 2.0 } else { 0.5 });
    calls as f64 * seconds / (1.0 + tried as f64).powi(2) / dilution
}

/// Sorts by gain. The sizes of one ladder learn from each other, so each counts for less than the one
/// before.
fn interleave(workloads: &mut [(f64, &(Workload, u64))]) {
    workloads.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut taken = HashMap::new();
    for (gain, (workload, _)) in workloads.iter_mut() {
        let ladder = (workload.routine(), workload.scalar(), workload.batch_count() > 1);
        let place = taken.entry(ladder).or_insert(0.0f64);
        *place += 1.0;
        *gain /= place.powi(2);
    }
    workloads.sort_by(|a, b| b.0.total_cmp(&a.0));
}

/// The first workload's part of a whole. Half is shared evenly, and half by gain.
pub fn fraction(gains: &[f64]) -> f64 {
    let by_gain = gains[0] / gains.iter().sum::<f64>();
    (1.0 / gains.len() as f64 + if by_gain.is_finite() { by_gain } else { 1.0 }) / 2.0
}

/// The workloads that are yet to be visited, with their gains.
pub struct Agenda<'w> {
    pass: VecDeque<(f64, &'w Workload)>,
    /// Time that small spaces leave over goes into another pass over the large ones.
    next_pass: VecDeque<(f64, &'w Workload)>,
}

impl<'w> Agenda<'w> {
    pub fn new(ranked: Vec<(f64, &'w Workload)>) -> Self {
        Self { pass: ranked.into(), next_pass: VecDeque::new() }
    }

    /// The next workload, with its gain and its share of the time that is free in all `lanes` together.
    pub fn next(&mut self, free: Duration, lanes: usize) -> Option<(f64, &'w Workload, Duration)> {
        if self.pass.is_empty() {
            std::mem::swap(&mut self.pass, &mut self.next_pass);
        }
        let affordable = free.div_duration_f64(USEFUL_SHARE) as usize / lanes;
        let sharing =
            if self.pass.len() <= ALWAYS_TUNED { ALWAYS_TUNED } else { affordable.max(1) };
        let gains = Vec::from_iter(self.pass.iter().take(sharing).map(|(gain, _)| *gain));
        let (gain, workload) = self.pass.pop_front()?;
        let is_awaited = lanes > 1 && (1..ALWAYS_TUNED).contains(&self.pass.len());
        let part = fraction(&gains) * if is_awaited { CAUTION } else { 1.0 };
        Some((gain, workload, free.mul_f64(part)))
    }

    pub fn revisit(&mut self, gain: f64, workload: &'w Workload) {
        self.next_pass.push_back((gain, workload));
    }

    /// Moves the workloads that are about as heavy as a slow one, or heavier, to the end of the pass.
    pub fn put_off_those_like(&mut self, slow: &Workload, device: &Info) {
        let cost = |workload| busy_seconds(workload, device);
        self.pass.make_contiguous().sort_by_key(|(_, other)| LIGHTER * cost(other) > cost(slow));
    }
}

/// Gives a round the workload's keys: kernels by the time that they take, and algorithms by their work.
pub fn add_keys(round: &mut Round, steps: Vec<Step>, benchmark: &mut Benchmark) {
    let (kernels, mut algorithms): (Vec<_>, Vec<_>) =
        steps.into_iter().partition(|step| step.kernel.is_some());
    let keys = kernels.iter().map(|step| step.tunable.incumbent.clone()).collect();
    match (!kernels.is_empty()).then(|| benchmark.profile(keys)) {
        Some(Ok(times)) => {
            // Alone, the kernels may take longer than they do in the workload, where some overlap.
            let total = times.iter().sum::<f64>().max(benchmark.incumbent_ms);
            let shares = kernels.into_iter().zip(times.iter().map(|ms| ms / total));
            for (step, share) in shares.filter(|(_, share)| *share >= MIN_KERNEL_SHARE) {
                round.add_kernel(step.tunable, share);
            }
        }
        _ => algorithms.extend(kernels),
    }

    algorithms.sort_by(|a, b| work(b).total_cmp(&work(a)));
    let mut taken = HashMap::new();
    for step in algorithms {
        let place = taken.entry(step.family).or_insert(0.0f64);
        *place += 1.0;
        round.add_algorithm(step.tunable, ALGORITHM_SHARE / place.powi(2));
    }
}

/// The product of a step's calls and its sizes, which orders the keys of one family.
fn work(step: &Step) -> f64 {
    let size = |value: &FieldValue| {
        if let FieldValue::Size(bucket) = value { bucket.size() as f64 } else { 1.0 }
    };
    step.calls as f64 * step.tunable.incumbent.key.values().map(size).product::<f64>()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::explain::dry_run;

    fn steps(workload: &str) -> Vec<Step> {
        dry_run(&Device::cpu().unwrap(), Info::imaginary_cuda(90), &workload.parse().unwrap())
            .unwrap()
    }

    #[test]
    fn time_goes_to_what_is_long_frequent_and_untried() {
        let of = |text: &str, calls, tried| {
            gain(&text.parse().unwrap(), calls, &steps(text), &Info::imaginary_cuda(90), tried)
        };
        let (large, small) = ("gemm/f64/4096", "gemm/f64/512");
        assert!(of(large, 1, 0) > of(small, 1, 0) && of(small, 10_000, 0) > of(large, 1, 0));
        assert!(of(large, 1, 100) < of(small, 1, 0));

        let minute = Duration::from_secs(60);
        let workload = small.parse().unwrap();
        let share = |gains: &[f64]| {
            let ranked = gains.iter().map(|gain| (*gain, &workload)).collect();
            Agenda::new(ranked).next(minute, 1).unwrap().2
        };
        assert_eq!(share(&[3.0, 1.0]), minute * 5 / 8);
        assert_eq!([share(&[1.0]), share(&[1.0; 500])], [minute, USEFUL_SHARE]);
    }

    #[test]
    fn routines_take_turns() {
        let texts = ["gemm/f32/1000", "gemm/f32/999", "trsm/f32/1000"];
        let workloads: [(Workload, u64); 3] = texts.map(|text| (text.parse().unwrap(), 1));
        let mut ranked = Vec::from_iter([10.0, 9.0, 5.0].into_iter().zip(&workloads));
        interleave(&mut ranked);
        assert!(
            ranked.iter().map(|(_, (workload, _))| workload.routine()).eq(["gemm", "trsm", "gemm"])
        );
    }

    #[test]
    fn panel_widths_are_searched_only_where_panels_are_held_in_registers() {
        let widths_searched = |steps: Vec<Step>| {
            let blocking = steps.iter().find(|step| step.family == "blocking").unwrap();
            let tunable = &blocking.tunable;
            assert_eq!(tunable.values(&tunable.starts()[0]), tunable.incumbent.parameters);
            let points = tunable.points().into_iter().map(|point| tunable.values(&point));
            let widths = points.map(|values| [values["leaf"].clone(), values["run"].clone()]);
            widths.collect::<std::collections::BTreeSet<_>>().len()
        };
        assert_eq!(widths_searched(steps("getrf/f64/3000")), 21);
        assert_eq!(widths_searched(steps("potrf/f64/9000")), 1);
        let on_cpu = crate::explain(&Device::cpu().unwrap(), &"geqrf/f64/300".parse().unwrap());
        assert_eq!(widths_searched(on_cpu.unwrap()), 1);
    }
}
