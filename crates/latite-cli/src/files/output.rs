//! Writes matrix files.

use std::path::Path;

use latite::Scalar;

use super::draft::Draft;
use super::{Cause, FileError, Format, HostMatrix, market, npy};

/// Finds out before a long computation whether [`write()`] can create `path`. Leaves no file.
pub fn check_output(path: &Path) -> Result<(), FileError> {
    begin(path).map(drop).map_err(|cause| cause.at(path, None))
}

/// Writes `matrix` exactly, in the format that the extension names. On failure `path` is untouched.
///
/// A `.npy` file keeps the matrix's type and `dimensions`. A `.mtx` file cannot hold a batch.
pub fn write<T: Scalar>(path: &Path, matrix: &HostMatrix<T>) -> Result<(), FileError> {
    let finish = |(draft, format): (Draft, Format)| {
        let shape = matrix.shape()?;
        draft.finish(|output| match format {
            Format::Market => market::write(output, matrix),
            Format::Npy => Ok(npy::write(output, &shape, matrix)?),
        })
    };
    begin(path).and_then(finish).map_err(|cause| cause.at(path, None))
}

fn begin(path: &Path) -> Result<(Draft, Format), Cause> {
    Ok((Draft::begin(path)?, Format::of(path)?))
}
