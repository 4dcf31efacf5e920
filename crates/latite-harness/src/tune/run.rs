//! One run of the tuner: visits workloads until the budget ends.
//!
//! On a GPU a few visits take turns, so that the candidates of one are timed while the others' compile.

use std::collections::{HashSet, VecDeque};
use std::time::{Duration, Instant};

use latite_core::base::{Error, ErrorKind, Result};
use latite_core::plan::Device;
use latite_tune::database::{self, Record};
use latite_tune::{Benchmark, Evaluator, Fault, Findings, Round, Searches, Trust, Verdict};

use super::compilers::Compilers;
use super::ledger::Ledger;
use super::plans::DryRuns;
use super::report::{Metered, TuningReport};
use super::schedule::{self, ALWAYS_TUNED, Agenda};
use super::visit::Visit;
use crate::workload::Workload;

/// A candidate that is under way when the budget ends has this long, and this share more, to finish.
const GRACE: Duration = Duration::from_millis(500);
const GRACE_SHARE: u32 = 25;
/// Ranking may take this share of the budget, which a long trace would otherwise use up.
const RANKING_SHARE: u32 = 20;
/// Racing borrowed parameters against the cost model may take this fraction of the budget.
const BORROWED_SHARE: f64 = 0.9;
/// The visits that take turns on a GPU.
pub const LANES: usize = 3;
/// The candidates that are pending for each compiler, which keep it busy while leaders race.
const PENDING_PER_COMPILER: usize = 3;

/// How a turn ended.
enum Turn {
    Continues,
    Unfinished,
    Finished,
    /// The workload's share of time ended before it had run once.
    TooSlow,
    /// Its first run held up the other lanes, so it waits for the next pass.
    InTheWay,
}

pub struct Run<'a> {
    device: &'a Device,
    compilers: &'a Compilers,
    ledger: Ledger<'a>,
    budget: Duration,
    searches: Searches,
    /// The visits that wait for their next turn.
    visits: VecDeque<Visit<'a>>,
    /// The workloads that have had a first run beside other visits.
    opened: HashSet<String>,
    /// The first workload's error, in case none can be tuned.
    refusal: Option<Error>,
}

impl<'a> Run<'a> {
    pub fn new(
        device: &'a Device,
        compilers: &'a Compilers,
        ledger: Ledger<'a>,
        budget: Duration,
    ) -> Self {
        let (searches, visits, opened) = Default::default();
        Self { device, compilers, ledger, budget, searches, visits, opened, refusal: None }
    }

    fn end(&self) -> Instant {
        self.ledger.start + self.budget
    }

    fn left(&self) -> Duration {
        self.end().saturating_duration_since(Instant::now())
    }

    fn grace(&self) -> Duration {
        GRACE + self.budget / GRACE_SHARE
    }

    fn plans(&self, workload: &'a Workload) -> DryRuns<'a> {
        DryRuns { device: self.device, compilers: self.compilers, workload }
    }

    pub fn tune(
        mut self,
        evaluator: &mut dyn Evaluator,
        workloads: &'a [(Workload, u64)],
    ) -> Result<TuningReport> {
        let mut evaluator = Metered::new(evaluator);
        let mut ranked = self.rank(workloads);
        if self.race_the_model(&mut evaluator, &ranked[..ranked.len().min(ALWAYS_TUNED)])? {
            ranked = self.rank(workloads);
        }
        self.search(&mut evaluator, Agenda::new(ranked.clone()))?;

        let mut report = self.ledger.report;
        let rows = report.workloads.iter().map(|row| &row.workload);
        let reached = rows.chain(report.skipped.iter().map(|skip| &skip.workload));
        let reached: HashSet<String> = reached.map(Workload::to_string).collect();
        let all = ranked.into_iter().map(|(_, workload)| workload);
        report.unreached = all.filter(|own| !reached.contains(&own.to_string())).cloned().collect();
        (report.elapsed, report.spent) = (self.ledger.start.elapsed(), evaluator.spent);
        report.spent.compiling = self.compilers.waited();
        self.refusal.filter(|_| report.workloads.is_empty()).map_or(Ok(report), Err)
    }

    fn rank(&self, workloads: &'a [(Workload, u64)]) -> Vec<(f64, &'a Workload)> {
        let patience = Instant::now() + self.budget / RANKING_SHARE;
        schedule::rank(self.device, workloads, &self.ledger.known(), patience)
    }

    fn benchmark<'b>(
        &self,
        evaluator: &'b mut dyn Evaluator,
        plans: &'b DryRuns,
        deadline: Instant,
    ) -> Benchmark<'b> {
        let mut benchmark = Benchmark::new(evaluator, plans, plans.workload.to_string(), deadline);
        benchmark.settled = self.ledger.winners.clone();
        benchmark
    }

    /// Races all the cost model's choices at once against any that were borrowed from another device,
    /// and says whether they have won anywhere. Key by key, that would take most of a run.
    fn race_the_model(
        &mut self,
        evaluator: &mut dyn Evaluator,
        ranked: &[(f64, &'a Workload)],
    ) -> Result<bool> {
        let end = self.ledger.start + self.budget.mul_f64(BORROWED_SHARE);
        let mut all = Vec::from_iter(ranked.iter().map(|(_, workload)| self.plans(workload)));
        let patience = Instant::now() + self.budget / 4;
        all.retain(|plans| Instant::now() < patience && plans.prepare_the_model());
        for (place, plans) in all.iter().enumerate() {
            // A slow workload gets twice its even share, and leaves the others half of the time.
            let left = end.saturating_duration_since(Instant::now());
            let deadline = Instant::now() + left * 2 / (all.len() - place).max(4) as u32;
            self.compilers.abandon();
            let (rivals, workload) = (plans.choices_of_the_model(), plans.workload);
            let mut benchmark = self.benchmark(evaluator, plans, deadline);
            // A workload that fails is reported when it is visited.
            if rivals.is_empty() || benchmark.time_incumbents().is_err() {
                continue;
            }
            self.ledger.report.note_arrival(workload, benchmark.incumbent_ms);
            if let Ok(Verdict::Won(ratio)) = benchmark.challenge(&rivals, Trust::Defaults) {
                let (ms, time) = (benchmark.incumbent_ms, database::now());
                let records = rivals.into_iter().map(|own| Record { ms, time, ..own }).collect();
                let findings =
                    Findings { times: vec![ms], improvement: Some(ratio), ..Findings::default() };
                self.ledger.note(workload, findings, records)?;
            }
        }
        Ok(!self.ledger.winners.is_empty())
    }

    fn search(&mut self, evaluator: &mut dyn Evaluator, mut agenda: Agenda<'a>) -> Result<()> {
        loop {
            self.admit(&mut agenda)?;
            if self.visits.is_empty() {
                return Ok(());
            }
            let is_ready = |visit: &Visit| self.left().is_zero() || visit.is_ready();
            let place = self.visits.iter().position(is_ready);
            let Some(mut visit) = place.and_then(|place| self.visits.remove(place)) else {
                let deadlines = self.visits.iter().map(|visit| visit.deadline);
                self.compilers.wait_for_any(deadlines.fold(self.end(), Instant::min));
                continue;
            };
            let workload = visit.plans.workload;
            let turn = self.turn(evaluator, &mut visit);
            if !matches!(turn, Ok(Turn::Continues)) {
                self.compilers.abandon();
            }
            match turn {
                Ok(Turn::Continues) => self.visits.push_back(visit),
                Ok(Turn::Unfinished) => agenda.revisit(visit.gain, workload),
                Ok(Turn::Finished) => {}
                Ok(Turn::TooSlow) => agenda.put_off_those_like(workload, self.device.info()),
                Ok(Turn::InTheWay) => {
                    agenda.put_off_those_like(workload, self.device.info());
                    agenda.revisit(visit.gain, workload);
                }
                Err(error) => self.skip(workload, error)?,
            }
        }
    }

    fn skip(&mut self, workload: &Workload, error: Error) -> Result<()> {
        if error.kind() == ErrorKind::Storage {
            return Err(error);
        }
        self.ledger.report.note_skip(workload, error.cause());
        self.refusal.get_or_insert(error.of(workload));
        Ok(())
    }

    /// Starts a visit in each lane that is free.
    fn admit(&mut self, agenda: &mut Agenda<'a>) -> Result<()> {
        let lanes = if self.device.info().is_gpu { LANES } else { 1 };
        while self.visits.len() < lanes && !self.left().is_zero() {
            let (left, now) = (self.left(), Instant::now());
            let taken = self.visits.iter().map(|visit| visit.until.saturating_duration_since(now));
            let free = (left * lanes as u32).saturating_sub(taken.sum());
            let Some((gain, workload, share)) = agenda.next(free, lanes) else { break };
            let share = share.min(left);
            // However slow its candidates are, those that come after it keep half of their time.
            let overrun = ((left - share) / 2).max(self.grace());
            match Visit::new(self.plans(workload), gain, share, overrun) {
                Ok(visit) => self.visits.push_back(visit),
                Err(error) => self.skip(workload, error)?,
            }
        }
        Ok(())
    }

    /// How many of its candidates a visit should have pending.
    fn window(&self, visit: &Visit) -> usize {
        let each = if self.device.info().is_gpu { PENDING_PER_COMPILER } else { 1 };
        let others = self.visits.iter().filter(|other| other.until > Instant::now());
        let gains = Vec::from_iter([visit].into_iter().chain(others).map(|own| own.gain));
        let wanted = (each * self.compilers.count()) as f64 * schedule::fraction(&gains);
        (wanted.ceil() as usize).min(visit.affordable(1 + self.visits.len())).max(1)
    }

    fn turn(&mut self, evaluator: &mut dyn Evaluator, visit: &mut Visit<'a>) -> Result<Turn> {
        let (plans, workload) = (visit.plans, visit.plans.workload);
        if visit.round.is_none() {
            return self.open(evaluator, visit);
        }
        let mut benchmark = self.benchmark(evaluator, &plans, visit.deadline);
        benchmark.incumbent_ms = visit.incumbent_ms.unwrap_or_default();
        let findings = visit.explore(&mut benchmark, self.end());
        self.ledger.note(workload, findings, visit.records())?;

        let ends = visit.is_spent() || self.left().is_zero();
        if ends || visit.is_exhausted() || visit.is_due() {
            // However late the turn is, the leaders get their race.
            benchmark.deadline = visit.deadline.max(Instant::now().min(self.end()) + self.grace());
            self.confirm(&mut benchmark, visit)?;
        }
        if ends || visit.is_exhausted() {
            self.ledger.store(visit.records())?;
            return Ok(if visit.is_exhausted() { Turn::Finished } else { Turn::Unfinished });
        }
        // Where nothing is timed while a kernel compiles, candidates come in whole batches.
        let has_room =
            Instant::now() < visit.until && (self.device.info().is_gpu || visit.is_drained());
        let window = if has_room { self.window(visit) } else { 0 };
        visit.round.iter_mut().for_each(|round| round.propose(&plans, window));
        Ok(Turn::Continues)
    }

    /// Times the workload as it stands, and starts a round.
    fn open(&mut self, evaluator: &mut dyn Evaluator, visit: &mut Visit) -> Result<Turn> {
        let (plans, workload) = (visit.plans, visit.plans.workload);
        let has_run = visit.incumbent_ms.is_some();
        if (has_run && visit.is_spent())
            || (self.left().is_zero() && visit.share <= self.budget / 4)
        {
            return Ok(Turn::Unfinished);
        }
        // A workload that is far slower than it seemed must not hold up the other lanes for long.
        let is_on_probation = !self.visits.is_empty() && self.opened.insert(workload.to_string());
        let patience = Instant::now() + (visit.share / LANES as u32).max(self.grace());
        let deadline = if is_on_probation { patience.min(visit.deadline) } else { visit.deadline };
        let benchmark = &mut self.benchmark(evaluator, &plans, deadline);
        match benchmark.time_incumbents() {
            Ok(()) => visit.incumbent_ms = Some(benchmark.incumbent_ms),
            Err(Fault::OutOfTime) if is_on_probation => {
                self.ledger.note_attempt(workload, &visit.steps)?;
                return Ok(Turn::InTheWay);
            }
            Err(Fault::OutOfTime) => {
                // A workload that only met the end of the run is not to blame.
                let had = visit.share + visit.deadline.duration_since(visit.until);
                if had > self.budget / 4 && self.ledger.report.row(workload).is_none() {
                    self.ledger.report.note_skip(workload, "it needs a larger budget");
                    self.ledger.note_attempt(workload, &visit.steps)?;
                }
                return Ok(Turn::TooSlow);
            }
            Err(fault) => return Err(Error::new(ErrorKind::Driver, fault.to_string())),
        }
        self.ledger.report.note_arrival(workload, benchmark.incumbent_ms);
        // Even a visit that is out of time gets candidates, so that the workload has its record.
        let round = Round::new(self.searches.clone(), self.ledger.known());
        visit.start_round(round, benchmark, self.window(visit));
        Ok(Turn::Continues)
    }

    /// Races the visit's leaders, and stores those that win.
    fn confirm(&mut self, benchmark: &mut Benchmark, visit: &mut Visit) -> Result<()> {
        let mut has_won = false;
        while let Some(findings) = visit.round.as_mut().and_then(|round| round.confirm(benchmark)) {
            has_won |= findings.improvement.is_some();
            visit.incumbent_ms = Some(benchmark.incumbent_ms);
            self.ledger.note(visit.plans.workload, findings, visit.records())?;
            benchmark.settled = self.ledger.winners.clone();
            if has_won && Instant::now() >= visit.until {
                break;
            }
        }
        visit.postpone_confirming();
        if has_won {
            // A new record may change the keys of any workload.
            for visit in self.visits.iter_mut() {
                self.ledger.store(visit.records())?;
                visit.replan()?;
            }
            visit.replan()?;
        }
        Ok(())
    }
}
