//! The verdict and the closing table of `latite tune`, as text and as JSON.

use std::collections::BTreeMap;

use latite::{FailedCandidate, SkippedWorkload, TunedWorkload, TuningReport};

use crate::prelude::*;

pub const HEADINGS: [&str; 5] = ["workload", "before, ms", "after, ms", "speed-up", "candidates"];

/// The verdict names at most this many workloads in a sentence.
const NAMED: usize = 3;

fn speed_up(row: &TunedWorkload) -> f64 {
    row.before_ms / row.after_ms
}

/// The first few of these, and how many more there are.
fn listed(items: impl ExactSizeIterator<Item = String>) -> String {
    let more = items.len().saturating_sub(NAMED);
    let named = Vec::from_iter(items.take(NAMED)).join(", ");
    if more > 0 { format!("{named} and {more} more") } else { named }
}

/// What got faster, where the time went, and what was not reached.
pub fn verdict(report: &TuningReport) -> Vec<String> {
    let TuningReport { workloads, unreached, elapsed, .. } = report;
    let mut faster = Vec::from_iter(workloads.iter().filter(|row| speed_up(row) > 1.0));
    faster.sort_by(|a, b| speed_up(b).total_cmp(&speed_up(a)));
    let gain =
        |row: &&TunedWorkload| format!("{} by {:.1}%", row.workload, 100.0 * (speed_up(row) - 1.0));
    let outcome = match (faster.len(), workloads.len()) {
        (_, 0) => "No workload was tuned.".into(),
        (0, _) => "Nothing got faster: no candidate beat the parameters in use.".into(),
        (count, all) => {
            format!("{count} of {all} got faster: {}.", listed(faster.iter().map(gain)))
        }
    };
    let tried = workloads.iter().map(|row| row.candidates_ms.len()).sum::<usize>();
    let parts = parts_of(report).map(|(name, time)| format!("{time:.1} s {name}"));
    let seconds = elapsed.as_secs_f64();
    let cost = format!("Candidates tried: {tried}, in {seconds:.1} s: {}.", parts.join(", "));
    let rest = (!unreached.is_empty()).then(|| {
        let names = listed(unreached.iter().map(Workload::to_string));
        format!("Not reached: {names}. Run it again to go on.")
    });
    [outcome, cost].into_iter().chain(rest).collect()
}

/// The seconds of each part of the run.
fn parts_of(TuningReport { elapsed, spent, .. }: &TuningReport) -> [(&'static str, f64); 5] {
    let planning =
        elapsed.saturating_sub(spent.compiling + spent.loading + spent.timing + spent.verifying);
    [
        ("compiling", spent.compiling),
        ("loading", spent.loading),
        ("timing", spent.timing),
        ("verifying", spent.verifying),
        ("planning", planning),
    ]
    .map(|(name, time)| (name, time.as_secs_f64()))
}

pub fn cells(row: &TunedWorkload) -> [String; 5] {
    [
        row.workload.to_string(),
        rounded(row.before_ms),
        rounded(row.after_ms),
        format!("{:.2}", speed_up(row)),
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

pub fn print(report: &TuningReport) -> Outcome {
    output::line(verdict(report).join("\n") + "\n")?;
    let rows = [HEADINGS.map(String::from)].into_iter().chain(report.workloads.iter().map(cells));
    for [workload, before, after, speedup, candidates] in rows {
        output::line(format!(
            "{workload:<32} {before:>10} {after:>10} {speedup:>8} {candidates:>10}"
        ))?;
    }
    omissions(report).try_for_each(output::line)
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
        "seconds_spent": BTreeMap::from(parts_of(report)),
        "unreached": Vec::from_iter(report.unreached.iter().map(Workload::to_string)),
        "workloads": Vec::from_iter(report.workloads.iter().map(workload)),
        "skipped": Vec::from_iter(report.skipped.iter().map(skip)),
        "failures": Vec::from_iter(report.failures.iter().map(failure)),
    })
}
