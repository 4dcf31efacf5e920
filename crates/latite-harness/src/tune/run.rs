//! One run of the tuner: visits workloads in turn, and their tunables in turn, until the budget ends.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use latite_core::base::{Error, ErrorKind, Result};
use latite_core::plan::{Device, DeviceKind};
use latite_tune::database::{Database, Record, Writer};
use latite_tune::{Benchmark, Evaluator, Fault, Fields, Search, Tunable};

use super::report::TuningReport;
use super::schedule;
use crate::explain::explain;
use crate::workload::Workload;

/// A candidate that is under way when the budget ends has this long, and this share more, to finish.
const GRACE: Duration = Duration::from_millis(500);
const GRACE_SHARE: u32 = 25;

/// Ranking may take this share of the budget, which a long trace would otherwise use up.
const RANKING_SHARE: u32 = 10;
/// When a workload is too slow, those that are not this much lighter go last.
const LIGHTER: f64 = 6.0;

/// How a visit to a workload ended.
enum Visit {
    Unfinished,
    Finished,
    /// The workload's share of time ended before it had run once.
    TooSlow,
}

/// A family and a key.
type TunableId = (String, Fields);

fn name_of(tunable: &Tunable) -> TunableId {
    (tunable.incumbent.family.clone(), tunable.incumbent.key.clone())
}

pub struct Run<'a> {
    device: &'a Device,
    writer: Writer,
    start: Instant,
    budget: Duration,
    on_progress: &'a mut dyn FnMut(&TuningReport),
    report: TuningReport,
    /// Workloads that share a tunable share its search.
    searches: BTreeMap<TunableId, Search>,
}

impl<'a> Run<'a> {
    /// Starts the clock.
    pub fn new(
        device: &'a Device,
        writer: Writer,
        budget: Duration,
        on_progress: &'a mut dyn FnMut(&TuningReport),
    ) -> Self {
        let (start, report, searches) = (Instant::now(), TuningReport::default(), BTreeMap::new());
        Self { device, writer, start, budget, on_progress, report, searches }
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
        let (mut waiting, mut refusal) = (self.rank(workloads), None);
        // Time that small spaces leave over goes into another pass over the large ones.
        while !waiting.is_empty() && !self.left().is_zero() {
            let mut pass = std::mem::take(&mut waiting);
            while !pass.is_empty() && !self.left().is_zero() {
                let gains = Vec::from_iter(pass.iter().map(|(gain, _)| *gain));
                let (gain, workload) = pass.remove(0);
                match self.visit(evaluator, workload, schedule::share(self.left(), &gains)) {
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
        self.report.elapsed = self.start.elapsed();
        refusal.filter(|_| self.report.workloads.is_empty()).map_or(Ok(self.report), Err)
    }

    /// Each workload with its gain, the best first.
    fn rank<'w>(&self, workloads: &'w [(Workload, u64)]) -> Vec<(f64, &'w Workload)> {
        let (info, known) = (self.device.info(), self.known());
        let guess = |(workload, calls): &(Workload, u64)| {
            schedule::gain(workload, *calls, &[], info, &known)
        };
        let mut by_guess = Vec::from_iter(workloads.iter().map(|entry| (guess(entry), entry)));
        by_guess.sort_by(|a, b| b.0.total_cmp(&a.0));

        let mut ranked = Vec::new();
        for (guess, (workload, calls)) in by_guess {
            let has_time = ranked.len() < schedule::ALWAYS_TUNED
                || self.start.elapsed() < self.budget / RANKING_SHARE;
            let gain = match has_time.then(|| explain(self.device, workload)) {
                Some(Ok(steps)) => schedule::gain(workload, *calls, &steps, info, &known),
                // A refusal is reported when its turn comes.
                _ => guess,
            };
            ranked.push((gain, workload));
        }
        schedule::rank(&mut ranked);
        ranked
    }

    fn visit(
        &mut self,
        evaluator: &mut dyn Evaluator,
        workload: &Workload,
        share: Duration,
    ) -> Result<Visit> {
        let mut steps = schedule::worth_tuning(explain(self.device, workload)?);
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
                }
                return Ok(Visit::TooSlow);
            }
            Err(fault) => return Err(Error::new(ErrorKind::Driver, fault.to_string())),
        };
        self.report.note_arrival(workload, benchmark.incumbent_ms());

        let (mut visited, mut has_more) = (BTreeSet::new(), false);
        while let Some(step) = steps.first() {
            let time_left = until.saturating_duration_since(Instant::now());
            if time_left.is_zero() && !visited.is_empty() {
                return Ok(Visit::Unfinished);
            }
            let until = Instant::now() + time_left / steps.len() as u32;
            has_more |= self.search(&mut benchmark, workload, &step.tunable, until)?;
            visited.insert(name_of(&step.tunable));
            // A new record may change which tunables there are, and what the others choose.
            steps = schedule::worth_tuning(explain(self.device, workload)?);
            steps.retain(|step| !visited.contains(&name_of(&step.tunable)));
        }
        Ok(if has_more { Visit::Unfinished } else { Visit::Finished })
    }

    /// Works on one tunable, and says whether it has points left to try.
    fn search(
        &mut self,
        benchmark: &mut Benchmark,
        workload: &Workload,
        tunable: &Tunable,
        until: Instant,
    ) -> Result<bool> {
        let is_current =
            |search: &Search| search.incumbent().parameters == tunable.incumbent.parameters;
        let mut search =
            self.searches.remove(&name_of(tunable)).filter(is_current).unwrap_or_else(|| {
                Search::new(tunable, self.known().counterpart(&tunable.incumbent))
            });
        // Even a tunable that is out of time gets one step, so that the workload has its record.
        while !search.is_exhausted() {
            let findings = search.step(benchmark, batch_size(self.device), until);
            self.store(search.incumbent().clone())?;
            benchmark.settled = self.found();
            self.report.note_findings(workload, findings);
            self.report.elapsed = self.start.elapsed();
            (self.on_progress)(&self.report);
            if Instant::now() >= until {
                break;
            }
        }
        let has_more = !search.is_exhausted();
        self.searches.insert(name_of(tunable), search);
        Ok(has_more)
    }

    fn found(&self) -> Vec<Record> {
        self.writer.found().records().cloned().collect()
    }

    /// Writes a record at once, so that a kill loses nothing, and puts it to use on the device.
    fn store(&mut self, record: Record) -> Result<()> {
        let mut user = Database::clone(&self.known());
        self.writer.store([record], &user).map_err(|error| {
            let folder = self.writer.folder().display();
            Error::new(ErrorKind::Storage, format!("cannot write to {folder}: {error}"))
        })?;
        user.extend(self.found());
        let user = Arc::new(user);
        self.device.planner().revise(|context| context.user = user.clone());
        Ok(())
    }
}

/// The number of candidates that compile in the time of one.
fn batch_size(device: &Device) -> usize {
    let threads = latite_device::threads::count();
    match device.kind() {
        DeviceKind::Cuda => threads.min(16),
        // Most drivers compile one program at a time.
        DeviceKind::OpenCl => threads.min(2),
        _ => 1,
    }
}
