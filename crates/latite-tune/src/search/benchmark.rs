//! Times candidates on one workload, and races them against the parameters in use.

use std::time::{Duration, Instant};

use crate::database::Record;
use crate::{Evaluator, Fault, Reply, Request, Task};

/// A run counts as hung after this long plus `RUN_FACTOR` times the incumbent's time. Some drivers
/// compile during the first run.
const RUN_ALLOWANCE: Duration = Duration::from_secs(5);
const RUN_FACTOR: f64 = 10.0;
/// A run that the budget cuts short is reported only if it was given at least this long.
const SUSPICIOUS: Duration = Duration::from_secs(2);
/// The time allowed for building inputs, compiling or verifying.
const PREPARING_ALLOWANCE: Duration = Duration::from_secs(120);
/// A candidate whose first run is within this factor of the incumbent's time is timed three times.
const CONTENDER: f64 = 1.1;
/// A run of at least this many milliseconds is steady enough to need fewer repeats.
const LONG_RUN_MS: f64 = 50.0;
/// A race's rounds, and how many the challenger may lose. An equally fast one wins 2% or 3% of races.
const RACE: (usize, usize) = (9, 1);
const LONG_RACE: (usize, usize) = (5, 0);
/// A winner's median time over the incumbent's must also be below this.
const WINNING_RATIO: f64 = 0.995;

/// One workload on one evaluator.
pub struct Benchmark<'a> {
    /// The records that this run has found so far.
    pub settled: Vec<Record>,
    evaluator: &'a mut dyn Evaluator,
    workload: String,
    deadline: Instant,
    incumbent_ms: f64,
    /// Whether the evaluator is set up. It is not after a fault that has cost the evaluator its
    /// inputs and its kernels.
    is_prepared: bool,
}

impl<'a> Benchmark<'a> {
    /// Sets the workload up, and times it under the parameters in use. No task may outlast `deadline`.
    pub fn open(
        evaluator: &'a mut dyn Evaluator,
        workload: String,
        settled: Vec<Record>,
        deadline: Instant,
    ) -> Result<Self, Fault> {
        let mut benchmark =
            Self { settled, evaluator, workload, deadline, incumbent_ms: 0.0, is_prepared: true };
        let mut times = vec![benchmark.ask(Task::Time(None), PREPARING_ALLOWANCE)?];
        benchmark.incumbent_ms = times[0];
        while times[0] < LONG_RUN_MS && times.len() < 5 {
            times.push(benchmark.time_once(None)?);
        }
        benchmark.incumbent_ms = median(times);
        Ok(benchmark)
    }

    /// The workload's latest time under the parameters in use.
    pub fn incumbent_ms(&self) -> f64 {
        self.incumbent_ms
    }

    pub(super) fn workload(&self) -> &str {
        &self.workload
    }

    pub(super) fn is_over(&self) -> bool {
        Instant::now() >= self.deadline
    }

    fn ask(&mut self, task: Task, allowance: Duration) -> Reply {
        let (workload, settled) = (self.workload.clone(), self.settled.clone());
        let deadline = self.deadline.min(Instant::now() + allowance);
        let reply = self.evaluator.evaluate(&Request { workload, settled, task }, deadline);
        self.is_prepared = !reply.as_ref().is_err_and(Fault::is_fatal);
        reply.map_err(|fault| match fault {
            Fault::Hung if self.is_over() => Fault::OutOfTime,
            fault => fault,
        })
    }

    /// Compiles candidates side by side.
    pub(super) fn prepare(&mut self, candidates: Vec<Record>) -> Result<(), Fault> {
        self.ask(Task::Prepare(candidates), PREPARING_ALLOWANCE).map(drop)
    }

    fn time_once(&mut self, trial: Option<&Record>) -> Reply {
        if !self.is_prepared {
            self.prepare(trial.into_iter().cloned().collect())?;
        }
        self.ask(Task::Time(trial.cloned()), RUN_ALLOWANCE + self.slowest_run())
    }

    fn slowest_run(&self) -> Duration {
        Duration::from_secs_f64(RUN_FACTOR * self.incumbent_ms / 1e3)
    }

    /// A time that is good enough to steer the search, unless the budget ended too soon to tell.
    pub(super) fn time(&mut self, candidate: &Record) -> Option<Reply> {
        let had_its_chance = self.deadline > Instant::now() + SUSPICIOUS + self.slowest_run();
        let reply = self.median_time(candidate);
        (had_its_chance || reply != Err(Fault::OutOfTime)).then_some(reply)
    }

    fn median_time(&mut self, candidate: &Record) -> Reply {
        let mut times = vec![self.time_once(Some(candidate))?];
        while times[0] < LONG_RUN_MS.min(CONTENDER * self.incumbent_ms) && times.len() < 3 {
            times.push(self.time_once(Some(candidate))?);
        }
        Ok(median(times))
    }

    /// The challenger's time over the incumbent's, if it is faster beyond the noise and is right. The
    /// challenger then counts as the incumbent.
    pub(super) fn challenge(&mut self, challenger: &Record) -> Result<Option<f64>, Fault> {
        let Some(ratio) = self.race(challenger)? else { return Ok(None) };
        self.ask(Task::Verify(challenger.clone()), PREPARING_ALLOWANCE)?;
        self.incumbent_ms *= ratio;
        Ok(Some(ratio))
    }

    fn race(&mut self, challenger: &Record) -> Result<Option<f64>, Fault> {
        let (rounds, losses_allowed) =
            if self.incumbent_ms < LONG_RUN_MS { RACE } else { LONG_RACE };
        let has_lost =
            |ratios: &[f64]| ratios.iter().filter(|ratio| **ratio >= 1.0).count() > losses_allowed;
        let (mut ratios, mut incumbent_times) = (Vec::new(), Vec::new());
        while ratios.len() < rounds && !has_lost(&ratios) {
            // The two alternate in going first, so that a drift favours neither.
            let (first, mut times) = (ratios.len() % 2, [0.0; 2]);
            for runner in [first, 1 - first] {
                times[runner] = self.time_once([None, Some(challenger)][runner])?;
            }
            incumbent_times.push(times[0]);
            ratios.push(times[1] / times[0]);
        }
        self.incumbent_ms = median(incumbent_times);
        Ok((!has_lost(&ratios)).then(|| median(ratios)).filter(|ratio| *ratio < WINNING_RATIO))
    }
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
