//! The search of one workload, in turns between which its candidates compile.

use std::time::{Duration, Instant};

use latite_core::base::Result;
use latite_core::plan::Step;
use latite_tune::database::Record;
use latite_tune::{Benchmark, Findings, Plans, Round, Ticket};

use super::plans::DryRuns;
use super::schedule;

/// The leaders are confirmed after this fraction of the visit's remaining time, which leaves the rest
/// to confirm them in.
const EXPLORING: f64 = 0.6;
/// They wait no longer than this, since a kill loses them.
const LONGEST_EXPLORING: Duration = Duration::from_secs(10);
/// A turn times candidates for about this long, so that slow ones do not hold up the other visits.
const TURN: Duration = Duration::from_millis(300);
/// About how many runs of the workload a candidate costs, until that has been measured.
const RUNS_PER_CANDIDATE: f64 = 6.0;

pub struct Visit<'a> {
    pub plans: DryRuns<'a>,
    /// The seconds that tuning may save the workload.
    pub gain: f64,
    /// The workload's share of time.
    pub share: Duration,
    /// When its share ends. The candidates that are pending then are still timed.
    pub until: Instant,
    /// When it ends, however slow its candidates are.
    pub deadline: Instant,
    /// The workload's time under the parameters in use, once it has run.
    pub incumbent_ms: Option<f64>,
    /// The choices that can be tuned.
    pub steps: Vec<Step>,
    /// The kernels of those choices.
    kernels: Vec<Ticket>,
    /// The search of those choices, once they have been profiled.
    pub round: Option<Round>,
    confirm_at: Instant,
    /// The candidates that have been timed, and the time that this took.
    timed: (usize, Duration),
}

impl<'a> Visit<'a> {
    /// Plans the workload, and starts to compile it.
    pub fn new(plans: DryRuns<'a>, gain: f64, share: Duration, overrun: Duration) -> Result<Self> {
        let (now, steps, kernels) = (Instant::now(), Vec::new(), Vec::new());
        let (until, deadline, confirm_at) = (now + share, now + share + overrun, now);
        let (incumbent_ms, round, timed) = Default::default();
        let mut visit = Self {
            plans,
            gain,
            share,
            until,
            deadline,
            incumbent_ms,
            steps,
            kernels,
            round,
            confirm_at,
            timed,
        };
        visit.replan()?;
        Ok(visit)
    }

    /// Plans again after a record has won. The round ends if that has changed any choice.
    pub fn replan(&mut self) -> Result<()> {
        let (mut steps, kernels) = self.plans.incumbents()?;
        steps.retain(|step| step.origin != "override");
        let choices = |steps: &[Step]| {
            Vec::from_iter(steps.iter().map(|step| step.tunable.incumbent.clone()))
        };
        if choices(&steps) != choices(&self.steps) {
            self.round = None;
        }
        (self.steps, self.kernels) = (steps, kernels);
        Ok(())
    }

    /// Whether a turn now would have something to do.
    pub fn is_ready(&self) -> bool {
        let has_work = match &self.round {
            None => self.plans.are_ready(&self.kernels),
            Some(round) => round.pending() == 0 || round.has_ready(&self.plans),
        };
        has_work || Instant::now() >= self.deadline
    }

    /// Profiles the workload, and starts an empty round with so many candidates.
    pub fn start_round(&mut self, mut round: Round, benchmark: &mut Benchmark, candidates: usize) {
        schedule::add_keys(&mut round, self.steps.clone(), benchmark);
        round.propose(&self.plans, candidates);
        self.round = Some(round);
        self.postpone_confirming();
    }

    pub fn postpone_confirming(&mut self) {
        let exploring = self.until.saturating_duration_since(Instant::now()).mul_f64(EXPLORING);
        self.confirm_at = Instant::now() + exploring.min(LONGEST_EXPLORING);
    }

    /// Times the candidates that are ready, for one turn or until `end`.
    pub fn explore(&mut self, benchmark: &mut Benchmark, end: Instant) -> Findings {
        let (start, round) = (Instant::now(), self.round.as_mut());
        let findings =
            round.map(|own| own.explore(benchmark, end.min(start + TURN))).unwrap_or_default();
        self.timed = (self.timed.0 + findings.times.len(), self.timed.1 + start.elapsed());
        findings
    }

    /// How many more candidates can be timed in the visit's share, if so many visits take turns.
    pub fn affordable(&self, visits: usize) -> usize {
        let guess = RUNS_PER_CANDIDATE * self.incumbent_ms.unwrap_or_default() / 1e3;
        let each = (guess + self.timed.1.as_secs_f64()) / (1 + self.timed.0) as f64;
        let left = self.until.saturating_duration_since(Instant::now()).as_secs_f64();
        (left / visits as f64 / each).ceil() as usize
    }

    /// Whether every candidate that was proposed has been timed.
    pub fn is_drained(&self) -> bool {
        self.round.as_ref().is_none_or(|round| round.pending() == 0)
    }

    /// Whether no more candidates will be timed.
    pub fn is_spent(&self) -> bool {
        Instant::now() >= if self.is_drained() { self.until } else { self.deadline }
    }

    pub fn is_exhausted(&self) -> bool {
        self.round.as_ref().is_some_and(Round::is_exhausted)
    }

    /// Whether the leaders should race before the search goes on.
    pub fn is_due(&self) -> bool {
        (self.confirm_at < self.until && self.confirm_at <= Instant::now())
            || self.round.as_ref().is_some_and(Round::is_ripe)
    }

    /// The best point of each key that has been searched.
    pub fn records(&self) -> Vec<Record> {
        let (workload, ms) = (self.plans.workload.to_string(), self.incumbent_ms.unwrap_or(0.0));
        self.round.iter().flat_map(|round| round.incumbents(&workload, ms)).collect()
    }
}
