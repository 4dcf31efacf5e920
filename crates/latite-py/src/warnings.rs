//! Latite's warnings, as Python's. They arise without the GIL, so they wait here until a call ends.

use std::ffi::CString;
use std::io;
use std::sync::{Mutex, PoisonError};

use pyo3::exceptions::PyRuntimeWarning;
use pyo3::prelude::*;

static PENDING: Mutex<Vec<u8>> = Mutex::new(Vec::new());

struct Collector;

impl io::Write for Collector {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        PENDING.lock().unwrap_or_else(PoisonError::into_inner).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// Starts to collect Latite's warnings. Later calls do nothing.
pub fn collect() {
    let plain = tracing_subscriber::fmt().without_time().with_level(false).with_target(false);
    let _ = plain.with_max_level(tracing::Level::WARN).with_writer(|| Collector).try_init();
}

/// Issues the pending warnings as one `RuntimeWarning`.
pub fn raise(py: Python) -> PyResult<()> {
    let text = PENDING.try_lock().map(|mut text| std::mem::take(&mut *text)).unwrap_or_default();
    if text.is_empty() {
        return Ok(());
    }
    let message = CString::new(text.trim_ascii())?;
    PyErr::warn(py, &py.get_type::<PyRuntimeWarning>(), &message, 1)
}
