//! Reads the traces that programs write under `LATITE_TRACE`.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::Path;

use latite_core::base::{Error, Result};
use latite_core::trace::FORMAT;

use crate::workload::Workload;

const MAX_FILE_BYTES: u64 = 256 << 20;

/// Reads a file that `LATITE_TRACE` wrote: each workload, and about how often it was called.
///
/// A line may also be a bare workload, a `#` comment or blank. A line that a kill cut is skipped.
pub fn read_trace(path: &Path) -> Result<Vec<(Workload, u64)>> {
    let name = path.display();
    let file = File::open(path).map_err(|error| Error::invalid(format!("{name}: {error}")))?;
    if file.metadata().is_ok_and(|metadata| metadata.len() > MAX_FILE_BYTES) {
        let limit = MAX_FILE_BYTES >> 20;
        return Err(Error::invalid(format!("{name}: it is larger than {limit} MiB")));
    }
    let mut reader = BufReader::new(file.take(MAX_FILE_BYTES));
    let mut workloads = BTreeMap::<String, (Workload, u64)>::new();
    for number in 1.. {
        let fault = |cause: String| Error::invalid(format!("{name}:{number}: {cause}"));
        let mut line = String::new();
        if reader.read_line(&mut line).map_err(|error| fault(error.to_string()))? == 0 {
            break;
        }
        let Some((text, calls)) = parse_line(&line).map_err(fault)? else { continue };
        if let Some((_, total)) = workloads.get_mut(text) {
            *total = total.saturating_add(calls);
        } else {
            let workload = text.parse().map_err(|error: Error| fault(error.to_string()))?;
            workloads.insert(text.into(), (workload, calls));
        }
    }
    Ok(workloads.into_values().collect())
}

/// The line's workload and its calls, if it has one.
fn parse_line(line: &str) -> std::result::Result<Option<(&str, u64)>, String> {
    let content = line.trim_start_matches('\u{feff}').split('#').next().unwrap_or_default();
    match after_any_cut(content).split_whitespace().collect::<Vec<_>>()[..] {
        [] => Ok(None),
        [FORMAT, text, calls] => match calls.parse() {
            Ok(calls) => Ok(Some((text, calls))),
            Err(_) => Err(format!("{calls:?} is not a count of calls")),
        },
        [text] if text.contains('/') => Ok(Some((text, 1))),
        [first] | [first, _] if !line.ends_with('\n') && FORMAT.starts_with(first) => Ok(None),
        [first, ..] if first != FORMAT && first.starts_with("latite-trace-") => {
            Err(format!("{first:?} needs a later Latite"))
        }
        _ => Err("this is neither a line of a trace nor a workload".into()),
    }
}

/// What is appended to a line that was cut short shares that line.
fn after_any_cut(line: &str) -> &str {
    let (cut, rest) = line.split_at(line.rfind(FORMAT).unwrap_or(0));
    let is_cut = (cut.starts_with(FORMAT) || FORMAT.starts_with(cut)) && !cut.contains('\r');
    if is_cut { rest } else { line }
}

#[cfg(test)]
mod tests {
    use latite_core::plan::Device;

    use super::*;

    #[test]
    fn version_1_opens_whole_with_its_typed_lines_and_its_cut_end() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/src/trace/version-1.txt");
        let read = read_trace(Path::new(path)).unwrap();
        let read =
            Vec::from_iter(read.iter().map(|(workload, calls)| format!("{workload} {calls}")));
        assert_eq!(read, ["gemm/f64/64x32x16/1:trans=nt 4", "getrf/f32/100 1"]);
    }

    #[test]
    fn version_1_keeps_every_word_of_an_expression_and_the_name_of_its_records() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/src/trace/version-1-fused.txt");
        let (device, read) = (Device::cpu().unwrap(), read_trace(Path::new(path)).unwrap());
        let named = read.iter().map(|(workload, calls)| {
            assert!(crate::check::check_workload(&device, workload).failures.is_empty());
            let key = crate::explain(&device, workload).unwrap().remove(0).key;
            let (_, name) = key.iter().find(|(field, _)| field == "expression").unwrap();
            format!("{name} {calls}")
        });
        assert_eq!(Vec::from_iter(named), ["29cd3adf143486cf 1", "7e4c5828cf89732e 4"]);
    }

    #[test]
    fn a_solve_by_rows_opens_though_its_ld_suits_only_one_operand() {
        for text in ["gesv/f64/3/1:row-major:ld=4:rhs=9", "ormqr/f64/9x7/1:row-major:ld=4:rhs=3"] {
            let report =
                crate::check::check_workload(&Device::cpu().unwrap(), &text.parse().unwrap());
            assert_eq!(report.failures, [""; 0]);
        }
    }

    #[test]
    fn a_cut_line_does_not_cost_the_next() {
        let whole = "latite-trace-1 gemm/f64/8 16\n";
        for length in 0..whole.len() {
            let joined = format!("{}{whole}", &whole[..length]);
            assert_eq!(parse_line(&joined), Ok(Some(("gemm/f64/8", 16))));
        }
    }

    #[test]
    fn a_bad_line_is_answered_with_its_cause() {
        for (line, cause) in [
            ("latite-trace-1 gemm/f64/8 many\n", "not a count"),
            ("latite-trace-2 gemm/f64/8 1\n", "later Latite"),
            ("latite-trace-1 gemm/f64/8\n", "neither"),
            ("latite-trace-1 gemm/f64/8 1\rlatite-trace-1 gemm/f64/9 1\r", "neither"),
        ] {
            assert!(parse_line(line).unwrap_err().contains(cause), "{line}");
        }
    }
}
