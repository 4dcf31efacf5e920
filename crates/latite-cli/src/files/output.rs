//! Writes files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use latite::Scalar;
use tempfile::NamedTempFile;

use super::{Cause, FileError, Format, HostMatrix, market, npy};

/// Finds out before a long computation whether [`write()`] can create `path`. Leaves no file.
pub fn check_output(path: &Path) -> Result<(), FileError> {
    Draft::begin(path).map(drop).map_err(|cause| cause.at(path, None))
}

/// Writes `matrix` exactly, in the format that the extension names. On failure `path` is untouched.
///
/// A `.npy` file keeps the matrix's type and `dimensions`. A `.mtx` file cannot hold a batch.
pub fn write<T: Scalar>(path: &Path, matrix: &HostMatrix<T>) -> Result<(), FileError> {
    Draft::begin(path).and_then(|draft| draft.finish(matrix)).map_err(|cause| cause.at(path, None))
}

/// A temporary file beside the target, which either replaces it or is removed.
struct Draft {
    file: NamedTempFile,
    target: PathBuf,
    format: Format,
}

impl Draft {
    fn begin(path: &Path) -> Result<Self, Cause> {
        // A rename would replace a symbolic link rather than the file that it names.
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        if target.exists() && !target.is_file() {
            return Err(Cause::NotRegular);
        }
        let format = Format::of(path)?;
        let folder = target.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."));
        // `create_new` follows the umask, whereas tempfile's own files are private to their owner.
        let file = tempfile::Builder::new()
            .prefix(".latite-")
            .make_in(folder, |path| File::create_new(path))
            .map_err(|error| Cause::Folder { folder: folder.to_owned(), error })?;
        Ok(Self { file, target, format })
    }

    fn finish<T: Scalar>(self, matrix: &HostMatrix<T>) -> Result<(), Cause> {
        let shape = matrix.shape()?;
        let mut output = BufWriter::with_capacity(1 << 16, self.file.as_file());
        match self.format {
            Format::Market => market::write(&mut output, matrix)?,
            Format::Npy => npy::write(&mut output, &shape, matrix)?,
        }
        output.flush()?;
        drop(output);
        self.file.as_file().sync_all()?;
        self.file.persist(self.target).map_err(io::Error::from)?;
        Ok(())
    }
}
