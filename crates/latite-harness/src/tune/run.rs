//! One run of the tuner: visits workloads in turn, until the budget ends.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::{Duration, Instant};

use latite_core::base::{Error, ErrorKind, Result};
use latite_core::plan::{Device, Step};
use latite_tune::database::{Database, Record, Writer};
use latite_tune::{Benchmark, Evaluator, Fault, Findings, Round, Searches};

use super::plans::DryRuns;
use super::report::{Metered, TuningReport};
use super::schedule;
use crate::explain::explain;
use crate::workload::Workload;

/// A candidate that is under way when the budget ends has this long, and this share more, to finish.
const GRACE: Duration = Duration::from_millis(500);
const GRACE_SHARE: u32 = 25;

/// Ranking may take this share of the budget, which a long trace would otherwise use up.
const RANKING_SHARE: u32 = 20;
/// When a workload is too slow, those that are not this much lighter go last.
const LIGHTER: f64 = 6.0;

/// A round explores for this fraction of the visit's remaining time, and leaves the rest to confirm.
const EXPLORING: f64 = 0.6;
/// A round explores for no longer than this, since a kill loses its leaders.
const LONGEST_ROUND: Duration = Duration::from_secs(10);

/// How a visit to a workload ended.
enum Visit {
    Unfinished,
    Finished,
    /// The workload's share of time ended before it had run once.
    TooSlow,
}

pub struct Run<'a> {
    device: &'a Device,
    writer: Writer,
    start: Instant,
    budget: Duration,
    /// The number of candidates that compile in the time of one.
    batch: usize,
    on_progress: &'a mut dyn FnMut(&TuningReport),
    report: TuningReport,
}

impl<'a> Run<'a> {
    /// Starts the clock.
    pub fn new(
        device: &'a Device,
        writer: Writer,
        budget: Duration,
        on_progress: &'a mut dyn FnMut(&TuningReport),
    ) -> Self {
        let batch = if device.is_host() { 1 } else { latite_device::threads::count() };
        let (start, report) = (Instant::now(), TuningReport::default());
        Self { device, writer, start, budget, batch, on_progress, report }
    }

    fn left(&self) -> Duration {
        self.budget.saturating_sub(self.start.elapsed())
    }

    fn known(&self) -> Arc<Database> {
        self.device.planner().context().user.clone()
    }

    pub fn tune(
        mut self,
        evaluator: &mut dyn Evaluator,
        workloads: &[(Workload, u64)],
    ) -> Result<TuningReport> {
        let patience = self.start + self.budget / RANKING_SHARE;
        let ranked = schedule::rank(self.device, workloads, &self.known(), patience);
        let (mut evaluator, mut searches) = (Metered::new(evaluator), Searches::new());
        let (mut waiting, mut refusal) = (ranked.clone(), None);
        // Time that small spaces leave over goes into another pass over the large ones.
        while !waiting.is_empty() && !self.left().is_zero() {
            let mut pass = std::mem::take(&mut waiting);
            while !pass.is_empty() && !self.left().is_zero() {
                let gains = Vec::from_iter(pass.iter().map(|(gain, _)| *gain));
                let (gain, workload) = pass.remove(0);
                let share = schedule::share(self.left(), &gains);
                match self.visit(&mut evaluator, &mut searches, workload, share) {
                    Ok(Visit::Unfinished) => waiting.push((gain, workload)),
                    Ok(Visit::Finished) => {}
                    Ok(Visit::TooSlow) => {
                        let cost = |workload| schedule::busy_seconds(workload, self.device.info());
                        pass.sort_by_key(|(_, other)| LIGHTER * cost(other) > cost(workload));
                    }
                    Err(error) if error.kind() == ErrorKind::Storage => return Err(error),
                    Err(error) => {
                        self.report.note_skip(workload, error.cause());
                        refusal.get_or_insert(error.of(workload));
                    }
                }
            }
        }
        let TuningReport { workloads: rows, skipped, .. } = &self.report;
        let reached =
            rows.iter().map(|row| &row.workload).chain(skipped.iter().map(|s| &s.workload));
        let reached: HashSet<String> = reached.map(Workload::to_string).collect();
        let all = ranked.into_iter().map(|(_, workload)| workload);
        self.report.unreached =
            all.filter(|own| !reached.contains(&own.to_string())).cloned().collect();
        (self.report.elapsed, self.report.spent) = (self.start.elapsed(), evaluator.spent);
        refusal.filter(|_| self.report.workloads.is_empty()).map_or(Ok(self.report), Err)
    }

    fn visit(
        &mut self,
        evaluator: &mut dyn Evaluator,
        searches: &mut Searches,
        workload: &Workload,
        share: Duration,
    ) -> Result<Visit> {
        let mut steps = self.steps(workload)?;
        let until = Instant::now() + share;
        // However slow its candidates are, those that come after it keep half of their time.
        let overrun = self.left().saturating_sub(share) / 2;
        let overrun = overrun.max(GRACE + self.budget / GRACE_SHARE);
        let opened =
            Benchmark::open(evaluator, workload.to_string(), self.found(), until + overrun);
        let mut benchmark = match opened {
            Ok(benchmark) => benchmark,
            Err(Fault::OutOfTime) => {
                // A workload that only met the end of the run is not to blame.
                if share + overrun > self.budget / 4 && self.report.row(workload).is_none() {
                    self.report.note_skip(workload, "it needs a larger budget");
                    self.note_attempt(workload, &steps)?;
                }
                return Ok(Visit::TooSlow);
            }
            Err(fault) => return Err(Error::new(ErrorKind::Driver, fault.to_string())),
        };
        self.report.note_arrival(workload, benchmark.incumbent_ms());

        loop {
            let mut round = Round::new(searches, self.known());
            schedule::add_keys(&mut round, steps, &mut benchmark);
            let has_won = self.play(&mut round, &mut benchmark, workload, until)?;
            if Instant::now() >= until {
                return Ok(Visit::Unfinished);
            }
            if round.is_exhausted() && !has_won {
                return Ok(Visit::Finished);
            }
            // A new record may change which keys there are.
            steps = self.steps(workload)?;
        }
    }

    /// The choices of a workload that can be tuned.
    fn steps(&self, workload: &Workload) -> Result<Vec<Step>> {
        let mut steps = explain(self.device, workload)?;
        steps.retain(|step| step.origin != "override");
        Ok(steps)
    }

    /// Explores, confirms the leaders, and says whether any has won.
    fn play(
        &mut self,
        round: &mut Round,
        benchmark: &mut Benchmark,
        workload: &Workload,
        until: Instant,
    ) -> Result<bool> {
        let plans = DryRuns { device: self.device, workload };
        let exploring = until.saturating_duration_since(Instant::now()).mul_f64(EXPLORING);
        let halt = Instant::now() + exploring.min(LONGEST_ROUND);
        // Even a round that is out of time gets one batch, so that the workload has its record.
        loop {
            let findings = round.explore(benchmark, &plans, self.batch, halt);
            self.note(round, benchmark, workload, findings)?;
            if round.is_exhausted() || round.is_ripe() || Instant::now() >= halt {
                break;
            }
        }
        let mut has_won = false;
        while let Some(findings) = round.confirm(benchmark, &plans) {
            has_won |= findings.improvement.is_some();
            self.note(round, benchmark, workload, findings)?;
            if Instant::now() >= until {
                break;
            }
        }
        Ok(has_won)
    }

    fn note(
        &mut self,
        round: &Round,
        benchmark: &mut Benchmark,
        workload: &Workload,
        findings: Findings,
    ) -> Result<()> {
        self.store(round.incumbents(benchmark))?;
        benchmark.settled = self.found();
        self.report.note_findings(workload, findings);
        self.report.elapsed = self.start.elapsed();
        (self.on_progress)(&self.report);
        Ok(())
    }

    /// Counts a workload that never ran as one evaluation, so that the next run starts with others.
    fn note_attempt(&mut self, workload: &Workload, steps: &[Step]) -> Result<()> {
        let (known, first) = (self.known(), steps.first().map(|step| &step.tunable.incumbent));
        let attempted = first.map(|own| {
            let untimed = || Record { workload: workload.to_string(), ..own.clone() };
            let earlier = known.counterpart(own).cloned().unwrap_or_else(untimed);
            Record { evaluations: earlier.evaluations.saturating_add(1), ..earlier }
        });
        self.store(Vec::from_iter(attempted))
    }

    fn found(&self) -> Vec<Record> {
        self.writer.found().records().cloned().collect()
    }

    /// Writes records at once, so that a kill loses nothing, and puts them to use on the device.
    fn store(&mut self, records: Vec<Record>) -> Result<()> {
        if records.is_empty() {
            return Ok(());
        }
        let mut user = Database::clone(&self.known());
        self.writer.store(records, &user).map_err(|error| {
            let folder = self.writer.folder().display();
            Error::new(ErrorKind::Storage, format!("cannot write to {folder}: {error}"))
        })?;
        user.extend(self.found());
        let user = Arc::new(user);
        self.device.planner().revise(|context| context.user = user.clone());
        Ok(())
    }
}
