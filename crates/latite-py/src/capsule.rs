//! DLPack's capsules, which on a card are made and dropped by one thread at a time.
//!
//! XLA's GPU plug-in keeps an array's exports in a vector with no lock, and JAX adds to it without the
//! GIL. Threads that share an array would race there, as would a call and the thread of `keep_alive`.

use parking_lot::ReentrantMutex;
use pyo3::exceptions::PyTypeError;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::MutexExt;
use pyo3::types::{PyCapsule, PyDict};

/// The lock is reentrant since Python runs under it, and a finaliser may call Latite. Arrays of the
/// host do not take it, so a forked child never waits for it.
static ON_CARD: ReentrantMutex<()> = ReentrantMutex::new(());

/// An export of an array. It is never consumed, so it calls the deleter when it is dropped.
pub struct Capsule {
    object: Option<Py<PyCapsule>>,
    is_on_card: bool,
}

impl Capsule {
    /// Calls `__dlpack__`. An array on a card needs the stream that will use it.
    pub fn of(array: &Bound<PyAny>, version: (u32, u32), stream: Option<usize>) -> PyResult<Self> {
        let (py, options) = (array.py(), PyDict::new(array.py()));
        options.set_item(intern!(py, "max_version"), version)?;
        if let Some(stream) = stream {
            options.set_item(intern!(py, "stream"), stream)?;
        }
        let is_on_card = stream.is_some();
        let _lock = is_on_card.then(|| ON_CARD.lock_py_attached(py));
        let export = || array.call_method(intern!(py, "__dlpack__"), (), Some(&options));
        let exported = match export() {
            // The standard has a consumer ask again, since older producers know of no versions.
            Err(error) if error.is_instance_of::<PyTypeError>(py) => {
                options.del_item(intern!(py, "max_version")).and_then(|()| export())
            }
            exported => exported,
        }?;
        Ok(Self { object: Some(exported.cast_into()?.unbind()), is_on_card })
    }

    pub fn bind<'py>(&self, py: Python<'py>) -> &Bound<'py, PyCapsule> {
        self.object.as_ref().expect("only `drop` takes it").bind(py)
    }
}

impl Drop for Capsule {
    fn drop(&mut self) {
        if self.is_on_card {
            Python::attach(|py| {
                let _lock = ON_CARD.lock_py_attached(py);
                self.object = None;
            });
        }
    }
}
