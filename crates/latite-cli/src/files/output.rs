//! Writes matrix files.

use std::path::Path;

use latite::Scalar;

use super::{Cause, Draft, FileError, Format, HostMatrix, market, npy};

/// Finds out before a long computation whether `path` names a format that can hold the result.
pub fn check_format(path: &Path, is_batch: bool) -> Result<(), FileError> {
    format(path, is_batch).map(drop).map_err(|cause| cause.at(path, None))
}

/// Writes `matrix` exactly, in the format that the extension names, and leaves `path` as it is.
///
/// A `.npy` file keeps the matrix's type and `dimensions`.
pub fn draft<T: Scalar>(path: &Path, matrix: &HostMatrix<T>) -> Result<Draft, FileError> {
    Draft::new(path, |output| {
        let shape = matrix.shape()?;
        Ok(match format(path, matrix.dimensions == 3)? {
            Format::Market => market::write(output, matrix),
            Format::Npy => npy::write(output, &shape, matrix),
        }?)
    })
}

fn format(path: &Path, is_batch: bool) -> Result<Format, Cause> {
    match Format::of(path)? {
        Format::Market if is_batch => Err(Cause::BatchAsMarket),
        format => Ok(format),
    }
}
