//! Records the workloads that a program calls, in the file that `LATITE_TRACE` names.
//!
//! Each line is one appended write, so any number of processes can share the file, and a kill loses
//! little. A workload gets a line at its 1st, 2nd, 4th… call, with the calls since its last line.

use std::collections::HashMap;
use std::fs::File;
use std::io::Write;
use std::sync::{LazyLock, Mutex};

/// The first word of each line.
pub const FORMAT: &str = "latite-trace-1";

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

pub(crate) fn is_on() -> bool {
    TRACE.is_some()
}

/// Notes a call of this workload, if there is a trace.
pub(crate) fn note(workload: impl FnOnce() -> String) {
    if let Some(trace) = &*TRACE {
        trace.count(workload());
    }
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
            let line = format!("{FORMAT} {workload} {}\n", calls.div_ceil(2));
            let _ = (&self.file).write_all(line.as_bytes());
        }
    }
}
