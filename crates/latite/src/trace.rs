//! Records the workloads that a program calls, in the file that `LATITE_TRACE` names.
//!
//! Each line is one appended write, so any number of processes can share the file, and a kill loses
//! little. A workload gets a line at its 1st, 2nd, 4th… call, with the calls since its last line.

use std::collections::{BTreeMap, HashMap};
use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::path::Path;
use std::sync::{LazyLock, Mutex};

use crate::matrix::{Triangle, View};
use crate::{Error, Result, Workload};

const FORMAT: &str = "latite-trace-1";
const LARGEST_FILE_BYTES: u64 = 256 << 20;
/// The widest load of any kernel.
const ALIGNMENT: usize = 16;

struct Trace {
    file: File,
    calls: Mutex<HashMap<String, u64>>,
}

static TRACE: LazyLock<Option<Trace>> = LazyLock::new(|| {
    let path = std::env::var_os("LATITE_TRACE").filter(|path| !path.is_empty())?;
    let file = File::options().create(true).append(true).open(&path);
    let file =
        file.inspect_err(|error| tracing::warn!("no trace is kept in {}: {error}", path.display()));
    Some(Trace { file: file.ok()?, calls: Mutex::default() })
});

/// A call, as the views that it was given.
pub struct Call<'a> {
    pub routine: &'static str,
    pub shape: &'a [usize],
    /// The inputs that `trans` has a letter for.
    pub inputs: &'a [View<'a>],
    pub output: View<'a>,
}

impl Call<'_> {
    /// Notes the call, if there is a trace. `options` gives those that the views do not show.
    pub fn note(&self, options: impl FnOnce() -> String) {
        if let Some(trace) = TRACE
            .as_ref()
            .filter(|_| !self.output.is_empty() && !self.output.device.queue().is_dry())
        {
            trace.count(self.describe() + &options());
        }
    }

    /// Whether an operand is stored across the output's order.
    pub fn is_transposed(&self, input: &View) -> bool {
        input.layout.runs_along_rows() != self.output.layout.runs_along_rows()
    }

    /// A workload with this call's shape, and with its classes of layout and alignment.
    fn describe(&self) -> String {
        let Self { routine, shape, inputs, output } = self;
        let shape: Vec<String> = shape.iter().map(usize::to_string).collect();
        let mut text =
            format!("{routine}/{}/{}/{}", output.scalar, shape.join("x"), output.count());
        if output.layout.runs_along_rows() {
            text += ":row-major";
        }
        if inputs.iter().any(|input| self.is_transposed(input)) {
            text += ":trans=";
            text.extend(
                inputs.iter().map(|input| if self.is_transposed(input) { 't' } else { 'n' }),
            );
        }
        let lines = |view: &View<'_>| {
            if view.layout.runs_along_rows() { view.layout.transpose() } else { view.layout }
        };
        let read = if inputs.is_empty() { std::slice::from_ref(output) } else { inputs };
        let is_aligned = read
            .iter()
            .all(|view| View { layout: lines(view), ..*view }.has_aligned_columns(ALIGNMENT));
        let is_dense_aligned = read
            .iter()
            .all(|view| (lines(view).rows * view.scalar.size()).is_multiple_of(ALIGNMENT));
        let longest = inputs.iter().chain([output]).map(|view| lines(view).rows).max().unwrap_or(0);
        match (is_aligned, is_dense_aligned) {
            _ if lines(output).row_stride.unsigned_abs() > 1 => text + ":step=2",
            (true, false) => format!("{text}:ld={}", longest.next_multiple_of(4)),
            (false, true) => text + ":offset=1",
            _ => text,
        }
    }
}

/// The option that names a triangle.
pub fn triangle_option(triangle: Triangle) -> &'static str {
    if triangle == Triangle::Upper { ":upper" } else { "" }
}

impl Trace {
    fn count(&self, workload: String) {
        // Waiting could hang in a forked child, so a busy lock just means one more line.
        let calls = self.calls.try_lock().map_or(1, |mut known| {
            let calls = known.entry(workload.clone()).or_default();
            *calls += 1;
            *calls
        });
        if calls.is_power_of_two() {
            let _ = (&self.file)
                .write_all(format!("{FORMAT} {workload} {}\n", calls.div_ceil(2)).as_bytes());
        }
    }
}

/// Reads a file that `LATITE_TRACE` wrote: each workload, and about how often it was called.
///
/// A line may also be a bare workload, a `#` comment or blank. A last line that a kill cut is skipped.
pub fn read_trace(path: &Path) -> Result<Vec<(Workload, u64)>> {
    let fault = |place: String, cause: &dyn std::fmt::Display| {
        Error::invalid(format!("{}{place}: {cause}", path.display()))
    };
    let file = File::open(path).map_err(|error| fault(String::new(), &error))?;
    if file.metadata().is_ok_and(|metadata| metadata.len() > LARGEST_FILE_BYTES) {
        return Err(fault(
            String::new(),
            &format!("it is larger than {} MiB", LARGEST_FILE_BYTES >> 20),
        ));
    }
    let (mut workloads, mut reader) =
        (BTreeMap::<String, (Workload, u64)>::new(), BufReader::new(file.take(LARGEST_FILE_BYTES)));
    for number in 1.. {
        let (mut line, place) = (String::new(), || format!(":{number}"));
        if reader.read_line(&mut line).map_err(|error| fault(place(), &error))? == 0 {
            break;
        }
        let content = line.trim_start_matches('\u{feff}').split('#').next().unwrap_or_default();
        let (text, calls) = match content.split_whitespace().collect::<Vec<_>>()[..] {
            [] => continue,
            [FORMAT, text, calls] => {
                (text, calls.parse::<u64>().map_err(|error| fault(place(), &error))?)
            }
            [text] if text.contains('/') => (text, 1),
            [first, ..] if !line.ends_with('\n') && FORMAT.starts_with(first) => continue,
            [first, ..] if first != FORMAT && first.starts_with("latite-trace-") => {
                return Err(fault(place(), &format!("{first} needs a later Latite")));
            }
            _ => return Err(fault(place(), &"this is neither a line of a trace nor a workload")),
        };
        if !workloads.contains_key(text) {
            workloads
                .insert(text.into(), (text.parse().map_err(|error| fault(place(), &error))?, 0));
        }
        workloads.entry(text.into()).and_modify(|(_, total)| *total = total.saturating_add(calls));
    }
    Ok(workloads.into_values().collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn version_1_opens_whole_with_its_typed_lines_and_its_cut_end() {
        let read =
            read_trace(Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/src/trace-version-1.txt")))
                .unwrap();
        let read: Vec<(String, u64)> =
            read.iter().map(|(workload, calls)| (workload.to_string(), *calls)).collect();
        assert_eq!(read, [("gemm/f64/64x32x16/1:trans=nt".into(), 4), ("getrf/f32/100".into(), 1)]);
    }
}
