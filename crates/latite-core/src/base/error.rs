//! Failures, as values.

use std::fmt;

use super::Status;

/// The result of a Latite call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. Its message names the operation and the values.
#[derive(Clone, Debug)]
pub struct Error {
    kind: ErrorKind,
    operation: &'static str,
    message: String,
}

/// The kinds of [`Error`], for programs to act on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ErrorKind {
    /// Extents or batch counts do not agree, or a range or layout is out of bounds.
    Shape,
    /// The operands belong to different [`Device`](crate::Device)s.
    MixedDevices,
    /// A device name, a workload, a parameter override or a pivot is not valid.
    InvalidArgument,
    /// The device, its driver or its compiler is absent, or belongs to the parent of a fork.
    Unavailable,
    /// The device cannot do this: it has no `f64`, for example.
    Unsupported,
    /// Memory is full, or the request is larger than the device's largest allocation.
    #[non_exhaustive]
    OutOfMemory {
        /// The bytes asked for.
        requested: u64,
        /// The device's limit that was met, or 0 if it is the host that has no room.
        limit: u64,
    },
    /// The device has stopped working. Every later call on it fails the same way.
    DeviceLost,
    /// The driver or its compiler failed otherwise.
    Driver,
    /// The tuner could not store what it found.
    Storage,
    /// A matrix could not be factored.
    #[non_exhaustive]
    Numerical {
        /// The first such matrix of the batch.
        matrix: usize,
        /// What is wrong with it.
        status: Status,
    },
}

impl Error {
    /// What kind of failure this is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    pub(crate) fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, operation: "", message: message.into() }
    }

    pub(crate) fn shape(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Shape, message)
    }

    pub(crate) fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidArgument, message)
    }

    /// Names which of several things failed.
    pub(crate) fn of(self, subject: impl fmt::Display) -> Self {
        Self::new(self.kind, format!("{subject}: {}", self.message))
    }

    pub(crate) fn cause(&self) -> &str {
        &self.message
    }
}

impl fmt::Display for Error {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.operation {
            "" => formatter.write_str(&self.message),
            operation => write!(formatter, "{operation}: {}", self.message),
        }
    }
}

impl std::error::Error for Error {}

#[doc(hidden)]
impl From<latite_device::Error> for Error {
    fn from(error: latite_device::Error) -> Self {
        use latite_device::Error::*;
        let kind = match error {
            Invalid(_) => ErrorKind::InvalidArgument,
            Absent(_) | Unavailable(_) | Forked => ErrorKind::Unavailable,
            OutOfMemory { requested, limit } | TooLarge { requested, limit } => {
                ErrorKind::OutOfMemory { requested, limit }
            }
            NoRoom { requested } => ErrorKind::OutOfMemory { requested, limit: 0 },
            Lost(_) => ErrorKind::DeviceLost,
            Rejected { .. } | Driver(_) => ErrorKind::Driver,
        };
        Self::new(kind, error.to_string())
    }
}

/// Runs the body of a public call, and puts that call's name on its failure.
pub(crate) fn during<T>(operation: &'static str, body: impl FnOnce() -> Result<T>) -> Result<T> {
    body().map_err(|error| Error { operation, ..error })
}
