//! What a run has found so far: its records and its report.

use std::sync::Arc;
use std::time::{Duration, Instant};

use latite_core::base::{Error, ErrorKind, Result};
use latite_core::plan::{Device, Step};
use latite_tune::Findings;
use latite_tune::database::{Database, Record, Writer};

use super::report::TuningReport;
use crate::workload::Workload;

/// Records that have only been tried more are written this often.
const WRITING_INTERVAL: Duration = Duration::from_secs(1);

pub struct Ledger<'a> {
    device: &'a Device,
    writer: Writer,
    on_progress: &'a mut dyn FnMut(&TuningReport),
    written: Option<Instant>,
    pub start: Instant,
    pub report: TuningReport,
    /// The stored records that have won, without which a worker would make other choices.
    pub winners: Vec<Record>,
}

impl<'a> Ledger<'a> {
    /// Starts the clock.
    pub fn new(
        device: &'a Device,
        writer: Writer,
        on_progress: &'a mut dyn FnMut(&TuningReport),
    ) -> Self {
        let (start, report, winners) = (Instant::now(), TuningReport::default(), Vec::new());
        Self { device, writer, on_progress, written: None, start, report, winners }
    }

    /// The user's records, with those of this run.
    pub fn known(&self) -> Arc<Database> {
        self.device.planner().context().user.clone()
    }

    /// Reports findings. The workload's records are stored at once if one has won.
    pub fn note(
        &mut self,
        workload: &Workload,
        findings: Findings,
        records: Vec<Record>,
    ) -> Result<()> {
        let has_won = findings.improvement.is_some();
        let is_due = self.written.is_none_or(|last| last.elapsed() >= WRITING_INTERVAL);
        if has_won || (is_due && !findings.times.is_empty()) {
            self.store(records)?;
        }
        if has_won {
            self.winners = self.writer.found().records().filter(|own| own.won).cloned().collect();
        }
        self.report.note_findings(workload, findings);
        self.report.elapsed = self.start.elapsed();
        (self.on_progress)(&self.report);
        Ok(())
    }

    /// Counts a workload that never ran as one evaluation, so that the next run starts with others.
    pub fn note_attempt(&mut self, workload: &Workload, steps: &[Step]) -> Result<()> {
        let (known, first) = (self.known(), steps.first().map(|step| &step.tunable.incumbent));
        let attempted = first.map(|own| {
            let untimed = || Record { workload: workload.to_string(), ..own.clone() };
            let earlier = known.counterpart(own).cloned().unwrap_or_else(untimed);
            Record { evaluations: earlier.evaluations.saturating_add(1), ..earlier }
        });
        self.store(Vec::from_iter(attempted))
    }

    /// Writes records, so that a kill does not lose them, and puts them to use on the device.
    pub fn store(&mut self, records: Vec<Record>) -> Result<()> {
        if records.is_empty() {
            return Ok(());
        }
        let mut user = Database::clone(&self.known());
        self.writer.store(records, &user).map_err(|error| {
            let folder = self.writer.folder().display();
            Error::new(ErrorKind::Storage, format!("cannot write to {folder}: {error}"))
        })?;
        self.written = Some(Instant::now());
        user.extend(self.writer.found().records().cloned());
        let user = Arc::new(user);
        self.device.planner().revise(|context| context.user = user.clone());
        Ok(())
    }
}
