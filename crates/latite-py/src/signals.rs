//! Lets Python's signal handlers run while a call waits for a device, so that Ctrl-C ends the wait.

use std::cell::Cell;

use latite_core::base::Result;
use latite_device::interrupt;
use pyo3::prelude::*;

use crate::errors::Outcome;

thread_local! {
    /// What a handler raised during this thread's wait.
    static RAISED: Cell<Option<PyErr>> = const { Cell::new(None) };
}

fn has_handler_raised() -> bool {
    let outcome = Python::try_attach(|py| py.check_signals());
    outcome.and_then(PyResult::err).map(|error| RAISED.set(Some(error))).is_some()
}

/// Runs `work` without the GIL. If a handler raises during one of its waits, so does this.
pub fn detach<T: Send>(py: Python, work: impl FnOnce() -> Result<T> + Send) -> Outcome<T> {
    let outcome = py.detach(|| interrupt::allowing(has_handler_raised, work));
    RAISED.take().map_or_else(|| Ok(outcome?), |error| Err(error.into()))
}
