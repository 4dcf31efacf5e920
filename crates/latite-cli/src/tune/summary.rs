//! The closing table of `latite tune`, as text and as JSON.

use latite::{FailedCandidate, SkippedWorkload, TunedWorkload, TuningReport};

use crate::prelude::*;

pub const HEADINGS: [&str; 5] = ["workload", "before, ms", "after, ms", "speed-up", "candidates"];

pub fn cells(row: &TunedWorkload) -> [String; 5] {
    [
        row.workload.to_string(),
        rounded(row.before_ms),
        rounded(row.after_ms),
        format!("{:.2}", row.before_ms / row.after_ms),
        row.candidates_ms.len().to_string(),
    ]
}

/// A line for each workload that was skipped, and for each candidate that failed.
pub fn omissions(report: &TuningReport) -> impl Iterator<Item = String> {
    let skip = |skip: &SkippedWorkload| format!("skipped: {}: {}", skip.workload, skip.reason);
    let failure = |FailedCandidate { workload, parameters, reason, .. }: &FailedCandidate| {
        format!("left out: {workload} --set {parameters}: {reason}")
    };
    report.skipped.iter().map(skip).chain(report.failures.iter().map(failure))
}

/// `given` is the number of workloads that the run had.
pub fn print(report: &TuningReport, given: usize) -> Outcome {
    let rows = [HEADINGS.map(String::from)].into_iter().chain(report.workloads.iter().map(cells));
    for [workload, before, after, speedup, candidates] in rows {
        output::line(format!(
            "{workload:<32} {before:>10} {after:>10} {speedup:>8} {candidates:>10}"
        ))?;
    }
    omissions(report).try_for_each(output::line)?;
    match given.saturating_sub(report.workloads.len() + report.skipped.len()) {
        0 => Ok(()),
        left => output::line(format!(
            "The budget did not reach {left} of the workloads. Run it again to go on."
        )),
    }
}

pub fn to_json(device: &Device, report: &TuningReport) -> serde_json::Value {
    let workload = |row: &TunedWorkload| {
        json!({
            "workload": row.workload.to_string(),
            "before_ms": row.before_ms,
            "after_ms": row.after_ms,
            "candidates": row.candidates_ms.len(),
        })
    };
    let failure = |failure: &FailedCandidate| {
        json!({
            "workload": failure.workload.to_string(),
            "parameters": failure.parameters,
            "reason": failure.reason,
        })
    };
    let skip = |skip: &SkippedWorkload| json!({ "workload": skip.workload.to_string(), "reason": skip.reason });
    json!({
        "device": device.name(),
        "seconds": report.elapsed.as_secs_f64(),
        "workloads": Vec::from_iter(report.workloads.iter().map(workload)),
        "skipped": Vec::from_iter(report.skipped.iter().map(skip)),
        "failures": Vec::from_iter(report.failures.iter().map(failure)),
    })
}
