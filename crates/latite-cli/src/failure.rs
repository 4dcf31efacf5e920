//! Why a command ends, and with which exit status.

use std::io::Write;

use latite::ErrorKind;

use crate::files::FileError;

pub type Outcome<T = ()> = Result<T, Failure>;

#[derive(Debug)]
pub struct Failure {
    status: u8,
    message: String,
}

impl Failure {
    /// A numerical or device failure, or a lack of memory.
    pub fn at_work(message: impl ToString) -> Self {
        Self { status: 1, message: message.to_string() }
    }

    /// Bad usage, or a file that cannot be read or written.
    pub fn usage(message: impl ToString) -> Self {
        Self { status: 2, message: message.to_string() }
    }

    pub fn message(&self) -> &str {
        &self.message
    }

    /// Prints the message, and returns the exit status.
    pub fn report(self) -> u8 {
        let _ = writeln!(std::io::stderr(), "error: {}", self.message);
        self.status
    }
}

impl From<latite::Error> for Failure {
    fn from(error: latite::Error) -> Self {
        match error.kind() {
            ErrorKind::InvalidArgument | ErrorKind::Shape => Self::usage(error),
            _ => Self::at_work(error),
        }
    }
}

impl From<latite_device::Error> for Failure {
    fn from(error: latite_device::Error) -> Self {
        latite::Error::from(error).into()
    }
}

impl From<FileError> for Failure {
    fn from(error: FileError) -> Self {
        if error.is_out_of_memory() { Self::at_work(error) } else { Self::usage(error) }
    }
}
