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
/// At an end of its range, a challenger that has won a race need only win most rounds.
const END_RACE: (usize, usize) = (5, 2);
/// A winner's median time over the incumbent's must also be below this.
const WINNING_RATIO: f64 = 0.995;

/// What dry runs tell of the workload.
pub trait Plans {
    /// For each trial, whether it changes nothing but its own kernel, which can then be timed alone.
    fn are_local(&self, trials: &[Record]) -> Vec<bool>;
    /// The problems at the two ends of the range of sizes that these records would serve.
    fn ends(&self, winners: &[Record]) -> Vec<String>;
}

/// How a challenge ended.
pub(super) enum Verdict {
    /// The challengers are right, and take this fraction of the incumbents' time.
    Won(f64),
    Lost,
    /// The challengers are faster on the workload, but not over all the range that they would serve.
    LostAtAnEnd,
}

/// One workload on one evaluator.
pub struct Benchmark<'a> {
    /// The records that this run has stored so far.
    pub settled: Vec<Record>,
    evaluator: &'a mut dyn Evaluator,
    workload: String,
    deadline: Instant,
    incumbent_ms: f64,
    /// The problem whose inputs and kernels the evaluator has. A fault may cost it both.
    loaded: Option<String>,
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
            Self { settled, evaluator, workload, deadline, incumbent_ms: 0.0, loaded: None };
        let workload = benchmark.workload.clone();
        benchmark.load(&workload, &[])?;
        benchmark.incumbent_ms =
            benchmark.ask(&workload, Task::Time(Vec::new()), PREPARING_ALLOWANCE).map(only)?;
        if benchmark.incumbent_ms < LONG_RUN_MS {
            let times = (0..5).map(|_| benchmark.run(&workload, Task::Time(Vec::new())).map(only));
            benchmark.incumbent_ms = median(times.collect::<Result<_, _>>()?);
        }
        Ok(benchmark)
    }

    /// The workload's latest time under the parameters in use.
    pub fn incumbent_ms(&self) -> f64 {
        self.incumbent_ms
    }

    /// The time that the kernels of each of these keys take in the workload.
    pub fn profile(&mut self, keys: Vec<Record>) -> Reply {
        self.run(&self.workload.clone(), Task::Profile(keys))
    }

    pub(super) fn workload(&self) -> &str {
        &self.workload
    }

    pub(super) fn is_over(&self) -> bool {
        Instant::now() >= self.deadline
    }

    /// Whether a run that starts now, and that the budget cuts short, is likely to have hung.
    pub(super) fn has_time_to_spare(&self) -> bool {
        self.deadline > Instant::now() + SUSPICIOUS + self.slowest_run()
    }

    fn slowest_run(&self) -> Duration {
        Duration::from_secs_f64(RUN_FACTOR * self.incumbent_ms / 1e3)
    }

    fn ask(&mut self, workload: &str, task: Task, allowance: Duration) -> Reply {
        let request = Request { workload: workload.into(), settled: self.settled.clone(), task };
        let reply =
            self.evaluator.evaluate(&request, self.deadline.min(Instant::now() + allowance));
        if reply.as_ref().is_err_and(Fault::is_fatal) {
            self.loaded = None;
        }
        reply.map_err(|fault| match fault {
            Fault::Hung if self.is_over() => Fault::OutOfTime,
            fault => fault,
        })
    }

    /// Compiles candidates side by side.
    pub(super) fn compile(&mut self, trials: Vec<Record>) -> Reply {
        self.ask(&self.workload.clone(), Task::compile(trials), PREPARING_ALLOWANCE)
    }

    /// Gets a problem ready to run, as it stands and under each trial.
    fn load(&mut self, workload: &str, trials: &[Record]) -> Result<(), Fault> {
        if self.loaded.as_deref() != Some(workload) {
            self.ask(workload, Task::compile(trials.to_vec()), PREPARING_ALLOWANCE)?;
            self.ask(workload, Task::Load, PREPARING_ALLOWANCE)?;
            self.loaded = Some(workload.into());
        }
        Ok(())
    }

    fn run(&mut self, workload: &str, task: Task) -> Reply {
        self.load(workload, task.trials())?;
        self.ask(workload, task, RUN_ALLOWANCE + self.slowest_run())
    }

    /// The whole workload's time under a trial, well enough to steer the search.
    pub(super) fn time_workload(&mut self, trial: &Record) -> Result<f64, Fault> {
        self.sample(&Task::Time(vec![trial.clone()]), self.incumbent_ms)
    }

    /// The time of a trial's kernel alone, well enough to compare it with `rival_ms`.
    pub(super) fn time_kernel(&mut self, trial: &Record, rival_ms: f64) -> Result<f64, Fault> {
        self.sample(&Task::TimeKernel(trial.clone().into()), rival_ms)
    }

    fn sample(&mut self, task: &Task, rival_ms: f64) -> Result<f64, Fault> {
        let workload = self.workload.clone();
        let mut times = vec![only(self.run(&workload, task.clone())?)];
        while times[0] < LONG_RUN_MS.min(CONTENDER * rival_ms) && times.len() < 3 {
            times.push(only(self.run(&workload, task.clone())?));
        }
        Ok(median(times))
    }

    /// Whether the challengers together are faster beyond the noise, are right, and are faster at both
    /// ends of their range too. If so, the incumbents' time becomes theirs.
    pub(super) fn challenge(
        &mut self,
        challengers: &[Record],
        plans: &dyn Plans,
    ) -> Result<Verdict, Fault> {
        let workload = self.workload.clone();
        let rules = if self.incumbent_ms < LONG_RUN_MS { RACE } else { LONG_RACE };
        let ratio = self.race(&workload, challengers, rules)?;
        let Some(ratio) = ratio.filter(|ratio| *ratio < WINNING_RATIO) else {
            return Ok(Verdict::Lost);
        };
        self.ask(&workload, Task::Verify(challengers.to_vec()), PREPARING_ALLOWANCE)?;
        for end in plans.ends(challengers) {
            if self.race(&end, challengers, END_RACE)?.is_none() {
                return Ok(Verdict::LostAtAnEnd);
            }
        }
        self.incumbent_ms *= ratio;
        Ok(Verdict::Won(ratio))
    }

    /// The challengers' time over the incumbents', unless they lose too many rounds or the problem will
    /// not run at all.
    fn race(
        &mut self,
        workload: &str,
        challengers: &[Record],
        (rounds, losses_allowed): (usize, usize),
    ) -> Result<Option<f64>, Fault> {
        // A challenger may have been timed on another workload, and need other kernels here.
        self.ask(workload, Task::compile(challengers.to_vec()), PREPARING_ALLOWANCE)?;
        let (mut ratios, mut incumbent_times, mut losses) = (Vec::new(), Vec::new(), 0);
        while ratios.len() < rounds && losses <= losses_allowed {
            // The two alternate in going first, so that a drift favours neither.
            let (first, mut times) = (ratios.len() % 2, [0.0; 2]);
            for runner in [first, 1 - first] {
                let trials = [&[], challengers][runner].to_vec();
                times[runner] = match self.run(workload, Task::Time(trials)) {
                    Err(fault) if runner == 0 && fault != Fault::OutOfTime => return Ok(None),
                    reply => only(reply?),
                };
            }
            losses += usize::from(times[1] >= times[0]);
            incumbent_times.push(times[0]);
            ratios.push(times[1] / times[0]);
        }
        if workload == self.workload {
            self.incumbent_ms = median(incumbent_times);
        }
        Ok((losses <= losses_allowed).then(|| median(ratios)))
    }
}

/// The time in the reply to a task that measures one.
fn only(times: Vec<f64>) -> f64 {
    times.first().copied().unwrap_or(f64::INFINITY)
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
