//! Failures, as values.

use std::fmt;

use super::Status;

/// The result of a Latite call.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. The message names the operation and the values.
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
    /// The operands belong to different devices.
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
        /// The device's limit that was reached, or 0 if host memory ran out.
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
        /// The index of the first matrix in the batch that failed.
        matrix: usize,
        /// That matrix's status.
        status: Status,
    },
}

impl Error {
    /// What kind of failure this is.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }
}

/// Constructors and accessors for Latite's other crates.
#[doc(hidden)]
impl Error {
    pub fn new(kind: ErrorKind, message: impl Into<String>) -> Self {
        Self { kind, operation: "", message: message.into() }
    }

    pub fn shape(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::Shape, message)
    }

    pub fn invalid(message: impl Into<String>) -> Self {
        Self::new(ErrorKind::InvalidArgument, message)
    }

    /// Prefixes the message with the name of what failed, such as one matrix of a batch.
    pub fn of(self, subject: impl fmt::Display) -> Self {
        Self::new(self.kind, format!("{subject}: {}", self.message))
    }

    pub fn cause(&self) -> &str {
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
            Rejected { .. } | Interrupted | Driver(_) => ErrorKind::Driver,
        };
        Self::new(kind, error.to_string())
    }
}

/// Runs the body of a public call, and puts that call's name on its failure.
pub fn during<T>(operation: &'static str, body: impl FnOnce() -> Result<T>) -> Result<T> {
    body().map_err(|error| Error { operation, ..error })
}

/// Turns the first failure of a batch into an error.
pub fn require_ok(statuses: &[Status]) -> Result<()> {
    let Some((matrix, &status)) = statuses.iter().enumerate().find(|(_, status)| !status.is_ok())
    else {
        return Ok(());
    };
    let subject =
        if statuses.len() == 1 { "the matrix".into() } else { format!("matrix {matrix}") };
    Err(Error::new(ErrorKind::Numerical { matrix, status }, format!("{subject} is {status}")))
}
