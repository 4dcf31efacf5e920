//! What a run of the tuner found.

use std::time::Duration;

use latite_tune::Findings;

use crate::Workload;

/// The outcome of [`Tuner::run`](crate::Tuner::run).
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct TuningReport {
    /// The workloads that were reached, in that order.
    pub workloads: Vec<TunedWorkload>,
    /// The workloads that would not run, or that are too slow for the budget.
    pub skipped: Vec<SkippedWorkload>,
    /// The candidates that failed. None of them was stored.
    pub failures: Vec<FailedCandidate>,
    /// How long the run has taken.
    pub elapsed: Duration,
}

/// One workload, before and after.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct TunedWorkload {
    /// The workload.
    pub workload: Workload,
    /// The workload's time when the run reached it.
    pub before_ms: f64,
    /// The time before, scaled by the result of each race that a candidate won.
    pub after_ms: f64,
    /// The time of each candidate that ran, in order.
    pub candidates_ms: Vec<f64>,
}

/// A workload that the run gave up on.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SkippedWorkload {
    /// The workload.
    pub workload: Workload,
    /// Why the run gave up.
    pub reason: String,
}

/// A candidate that hung, crashed, was wrong or would not run.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct FailedCandidate {
    /// The workload that the candidate was tried on.
    pub workload: Workload,
    /// The candidate's parameters, as [`Device::set_parameters`](latite_core::plan::Device::set_parameters) takes them.
    pub parameters: String,
    /// What happened to the candidate.
    pub reason: String,
}

impl TuningReport {
    pub(super) fn row(&mut self, workload: &Workload) -> Option<&mut TunedWorkload> {
        self.workloads.iter_mut().find(|row| row.workload.to_string() == workload.to_string())
    }

    pub(super) fn note_arrival(&mut self, workload: &Workload, ms: f64) {
        if self.row(workload).is_none() {
            let (workload, candidates_ms) = (workload.clone(), Vec::new());
            self.workloads.push(TunedWorkload {
                workload,
                before_ms: ms,
                after_ms: ms,
                candidates_ms,
            });
        }
    }

    pub(super) fn note_skip(&mut self, workload: &Workload, reason: &str) {
        self.skipped.push(SkippedWorkload { workload: workload.clone(), reason: reason.into() });
    }

    pub(super) fn note_findings(&mut self, workload: &Workload, findings: Findings) {
        let mut times = Vec::new();
        for (candidate, reply) in findings.outcomes {
            let parameters = candidate.as_overrides();
            tracing::debug!("{workload} --set {parameters}: {reply:?}");
            match reply {
                Ok(ms) => times.push(ms),
                Err(fault) => {
                    let (workload, reason) = (workload.clone(), fault.to_string());
                    self.failures.push(FailedCandidate { workload, parameters, reason });
                }
            }
        }
        if let Some(row) = self.row(workload) {
            row.after_ms *= findings.improvement.unwrap_or(1.0);
            row.candidates_ms.extend(times);
        }
    }
}
