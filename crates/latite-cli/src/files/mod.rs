//! Matrix files: Matrix Market (`.mtx`) and NumPy (`.npy`).
//!
//! Reading has two steps, so that the caller can choose a type from the header. The values then
//! stream into their final place: a matrix is never in memory twice.

mod draft;
mod error;
mod input;
mod market;
mod matrix;
mod npy;
mod output;
mod paths;
#[cfg(test)]
mod tests;

use std::fmt;
use std::path::Path;

pub use draft::{Draft, publish_all, write_text};
use error::Cause;
pub use error::FileError;
pub use input::MatrixFile;
pub use matrix::{Header, HostMatrix};
pub use output::{check_format, draft};
pub use paths::Paths;

/// What a command does with a file.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Input,
    /// A trace may be read and appended to at once.
    Trace,
    Output,
}

impl fmt::Display for Role {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Input => "input",
            Self::Trace => "trace",
            Self::Output => "output",
        })
    }
}

#[derive(Clone, Copy)]
enum Format {
    Market,
    Npy,
}

impl Format {
    fn of(path: &Path) -> Result<Self, Cause> {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        match extension.to_str() {
            Some("mtx") => Ok(Self::Market),
            Some("npy") => Ok(Self::Npy),
            Some("gz" | "tgz" | "bz2" | "xz" | "zst" | "zip" | "tar" | "npz") => {
                Err(Cause::Archive)
            }
            _ => Err(Cause::Extension),
        }
    }
}
