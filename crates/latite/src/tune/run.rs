//! One run of the tuner: visits workloads in turn, and their sites in turn, until the budget ends.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;
use std::time::{Duration, Instant};

use latite_tune::database::{Database, Fields, Ledger, Record};
use latite_tune::{Arena, Contest, Evaluator, Fault, Site, Trial};

use super::report::TuningReport;
use super::schedule;
use crate::{Device, DeviceKind, Error, ErrorKind, Result, Workload, explain};

/// A candidate that is under way when the budget ends has this long, and this share more, to finish.
const GRACE: Duration = Duration::from_millis(500);
const GRACE_SHARE: u32 = 25;

/// A family and a key.
type SiteName = (String, Fields);

fn name_of(site: &Site) -> SiteName {
    (site.incumbent.family.clone(), site.incumbent.key.clone())
}

pub struct Run<'a> {
    device: &'a Device,
    ledger: Ledger,
    start: Instant,
    budget: Duration,
    on_progress: &'a mut dyn FnMut(&TuningReport),
    report: TuningReport,
    /// Workloads that share a site share its search.
    contests: BTreeMap<SiteName, Contest>,
}

impl<'a> Run<'a> {
    /// Starts the clock.
    pub fn new(
        device: &'a Device,
        ledger: Ledger,
        budget: Duration,
        on_progress: &'a mut dyn FnMut(&TuningReport),
    ) -> Self {
        let (start, report, contests) = (Instant::now(), TuningReport::default(), BTreeMap::new());
        Self { device, ledger, start, budget, on_progress, report, contests }
    }

    fn left(&self) -> Duration {
        self.budget.saturating_sub(self.start.elapsed())
    }

    fn known(&self) -> Arc<Database> {
        self.device.planner().knowledge().user.clone()
    }

    pub fn tune(
        mut self,
        evaluator: &mut dyn Evaluator,
        workloads: &[(Workload, u64)],
    ) -> Result<TuningReport> {
        let mut waiting = Vec::new();
        for (workload, calls) in workloads.iter().take_while(|_| !self.left().is_zero()) {
            let (steps, info) = (explain(self.device, workload)?, self.device.info());
            let prospect = schedule::prospect(workload, *calls, &steps, info, &self.known());
            waiting.push((prospect, workload));
        }
        waiting.sort_by(|a, b| b.0.total_cmp(&a.0));

        // Time that small spaces leave over goes into another pass over the large ones.
        while !waiting.is_empty() && !self.left().is_zero() {
            let prospects: Vec<f64> = waiting.iter().map(|(prospect, _)| *prospect).collect();
            for (position, entry) in std::mem::take(&mut waiting).into_iter().enumerate() {
                let share = schedule::share(self.left(), &prospects[position..]);
                if !share.is_zero() && self.visit(evaluator, entry.1, share)? {
                    waiting.push(entry);
                }
            }
        }
        self.report.elapsed = self.start.elapsed();
        Ok(self.report)
    }

    /// Works on one workload, and says whether it has points left to try.
    fn visit(
        &mut self,
        evaluator: &mut dyn Evaluator,
        workload: &Workload,
        share: Duration,
    ) -> Result<bool> {
        let until = Instant::now() + share;
        // However slow its candidates are, those that come after it keep half of their time.
        let overrun = self.left().saturating_sub(share) / 2;
        let deadline = until + overrun.max(GRACE + self.budget / GRACE_SHARE);
        let mut arena = match Arena::open(evaluator, workload.to_string(), self.found(), deadline) {
            Ok(arena) => arena,
            Err(Fault::OutOfTime) => return Ok(true),
            Err(fault) => {
                let cause = format!("{workload} does not run: {fault}");
                return Err(Error::new(ErrorKind::Driver, cause));
            }
        };
        self.report.note_arrival(workload, arena.incumbent_ms());

        let (mut visited, mut has_more) = (BTreeSet::new(), false);
        loop {
            // A new record may change which sites there are, and what the others choose.
            let mut steps = schedule::worth_tuning(explain(self.device, workload)?);
            steps.retain(|step| !visited.contains(&name_of(&step.site)));
            let Some(step) = steps.first() else { return Ok(has_more) };
            let time_left = until.saturating_duration_since(Instant::now());
            if time_left.is_zero() && !visited.is_empty() {
                return Ok(true);
            }
            let until = Instant::now() + time_left / steps.len() as u32;
            has_more |= self.search(&mut arena, workload, &step.site, until)?;
            visited.insert(name_of(&step.site));
        }
    }

    /// Works on one site, and says whether it has points left to try.
    fn search(
        &mut self,
        arena: &mut Arena,
        workload: &Workload,
        site: &Site,
        until: Instant,
    ) -> Result<bool> {
        let is_current =
            |contest: &Contest| contest.incumbent().parameters == site.incumbent.parameters;
        let mut contest =
            self.contests.remove(&name_of(site)).filter(is_current).unwrap_or_else(|| {
                let earlier = self.known().counterpart(&site.incumbent).map(|old| old.evaluations);
                Contest::new(site, earlier.unwrap_or(0))
            });
        // Even a site that is out of time gets one step, so that the workload has its record.
        while !contest.is_exhausted() {
            let findings = contest.step(arena, batch_size(self.device), until);
            if findings.improvement.is_some() || self.is_harmless(workload, contest.incumbent())? {
                self.store(contest.incumbent().clone())?;
                arena.settled = self.found();
            }
            self.report.note_findings(workload, findings);
            self.report.elapsed = self.start.elapsed();
            (self.on_progress)(&self.report);
            if Instant::now() >= until {
                break;
            }
        }
        let has_more = !contest.is_exhausted();
        self.contests.insert(name_of(site), contest);
        Ok(has_more)
    }

    /// A record also serves nearby keys. One that has won no race must not change them.
    fn is_harmless(&self, workload: &Workload, record: &Record) -> Result<bool> {
        let (with_record, trial) =
            (self.device.twin(), Trial { record: record.clone(), serves_all_sizes: false });
        with_record.planner().revise(|knowledge| knowledge.trial = Some(trial.clone()));
        let (now, then) = (explain(self.device, workload)?, explain(&with_record, workload)?);
        Ok(now.iter().map(|step| &step.parameters).eq(then.iter().map(|step| &step.parameters)))
    }

    fn found(&self) -> Vec<Record> {
        self.ledger.found().records().cloned().collect()
    }

    /// Writes a record at once, so that a kill loses nothing, and puts it to use on the device.
    fn store(&mut self, record: Record) -> Result<()> {
        let mut user = Database::clone(&self.known());
        self.ledger.store([record], &user).map_err(|error| {
            Error::new(ErrorKind::Storage, format!("cannot write the tuning database: {error}"))
        })?;
        user.extend(self.found());
        let user = Arc::new(user);
        self.device.planner().revise(|knowledge| knowledge.user = user.clone());
        Ok(())
    }
}

/// As many candidates as compile in the time of one.
fn batch_size(device: &Device) -> usize {
    let threads = latite_device::threads::count();
    match device.kind() {
        DeviceKind::Cuda => threads.min(16),
        // Most drivers compile one program at a time.
        DeviceKind::OpenCl => threads.min(2),
        DeviceKind::Cpu => 1,
    }
}
