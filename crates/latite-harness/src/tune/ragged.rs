//! The small problems on which a candidate is verified, with shapes that its tiles do not divide.

use latite_core::base::Result;
use latite_tune::database::Record;
use latite_tune::{FieldValue, Trial};

use crate::workload::{Workload, vectors};

pub struct Case {
    pub workload: Workload,
    /// The candidate, which serves every size here.
    pub trial: Trial,
    /// What the case proves. Candidates for different sizes may share that.
    pub name: String,
}

/// The distinct cases for candidates that have won on this workload.
pub fn cases(workload: &Workload, candidates: &[Record]) -> Result<Vec<Case>> {
    let mut cases = Vec::<Case>::new();
    for candidate in candidates {
        // Each ragged size would otherwise be one more kernel to compile.
        let mut general = candidate.clone();
        general.parameters.entry("exact".into()).and_modify(|own| *own = false.to_string());
        let is_class = |(_, value): &(_, &FieldValue)| matches!(value, FieldValue::Class(_));
        let classes = Vec::from_iter(candidate.key.iter().filter(is_class));
        for workload in problems(workload, candidate)? {
            let name = format!("{workload} {} {classes:?}", general.as_overrides());
            if cases.iter().all(|case| case.name != name) {
                let trial = Trial { records: vec![general.clone()], serves_all_sizes: true };
                cases.push(Case { workload, trial, name });
            }
        }
    }
    Ok(cases)
}

/// The routine's small cases, in the layout and alignment that select the trial's kernel.
fn problems(workload: &Workload, trial: &Record) -> Result<Vec<Workload>> {
    const REPLACED: [&str; 5] = ["ld=", "offset=", "rhs=", "alpha=", "beta="];
    let Some(problem) = workload.on_matrices() else {
        return vectors::SMALL_LENGTHS.iter().map(|length| workload.reshaped(length)).collect();
    };
    let (routine, text) = (problem.routine, workload.to_string().to_ascii_lowercase());
    let is_kept = |option: &&str| !REPLACED.iter().any(|name| option.starts_with(name));
    let mut options: String =
        text.split(':').skip(1).filter(is_kept).flat_map(|option| [":", option]).collect();
    if routine.takes("beta") {
        options += ":alpha=-1.5:beta=0.5";
    }
    let alignment = match trial.key.get("aligned") {
        Some(FieldValue::Class(aligned)) if aligned == "false" => ":offset=1",
        _ => ":ld=272",
    };
    let parse = |case| {
        let text = format!("{}/{}/{case}{options}", routine.name, problem.scalar);
        // A case may be too long for that leading dimension.
        format!("{text}{alignment}").parse().or_else(|_| text.parse())
    };
    routine.small_cases.iter().map(parse).collect()
}
