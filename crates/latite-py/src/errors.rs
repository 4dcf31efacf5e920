//! Latite's errors, as Python's exceptions.

use latite_core::base::{Error, ErrorKind, Failure, Status};
use pyo3::exceptions::{PyMemoryError, PyRuntimeError, PyValueError};
use pyo3::prelude::*;

pyo3::import_exception!(latite._errors, LinAlgError);

pub type Outcome<T> = Result<T, Exception>;

/// What `?` makes of Latite's errors and of Python's.
pub struct Exception(PyErr);

impl Exception {
    /// The exception for the matrix at this index of a batch, which has this status.
    pub fn of_matrix(py: Python, index: Vec<usize>, info: i32, failure: Failure) -> PyResult<Self> {
        let reason = match failure.status(info) {
            status @ Status::BadPivot => {
                format!("{status}: they count from 0, where PyTorch's count from 1")
            }
            status => status.to_string(),
        };
        let error = py.import("latite._errors")?.call_method1("failure", (index, info, reason))?;
        Ok(Self(PyErr::from_value(error)))
    }
}

impl From<Error> for Exception {
    fn from(error: Error) -> Self {
        let message = error.to_string();
        Self(match error.kind() {
            ErrorKind::Shape | ErrorKind::MixedDevices | ErrorKind::InvalidArgument => {
                PyValueError::new_err(message)
            }
            ErrorKind::OutOfMemory { .. } => PyMemoryError::new_err(message),
            _ => PyRuntimeError::new_err(message),
        })
    }
}

/// Shapes that a routine cannot take.
pub struct Misfit {
    pub error: Error,
    /// Whether an operand is no matrix or is not square, which NumPy counts as a `LinAlgError`.
    pub is_lin_alg: bool,
}

impl From<Misfit> for Exception {
    fn from(Misfit { error, is_lin_alg }: Misfit) -> Self {
        if is_lin_alg { Self(LinAlgError::new_err(error.to_string())) } else { error.into() }
    }
}

impl From<latite_device::Error> for Exception {
    fn from(error: latite_device::Error) -> Self {
        Error::from(error).into()
    }
}

impl From<PyErr> for Exception {
    fn from(error: PyErr) -> Self {
        Self(error)
    }
}

impl From<Exception> for PyErr {
    fn from(exception: Exception) -> Self {
        exception.0
    }
}
