//! Files that appear whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use super::{Cause, FileError};

/// A temporary file beside the target, which either replaces it or is removed.
pub(super) struct Draft {
    file: NamedTempFile,
    target: PathBuf,
}

impl Draft {
    pub fn begin(path: &Path) -> Result<Self, Cause> {
        // A rename would replace a symbolic link rather than the file that it names.
        let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
        if target.exists() && !target.is_file() {
            return Err(Cause::NotRegular);
        }
        let folder = target.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."));
        // `create_new` follows the umask, whereas tempfile's own files are private to their owner.
        let file = tempfile::Builder::new()
            .prefix(".latite-")
            .make_in(folder, |path| File::create_new(path))
            .map_err(|error| Cause::Folder { folder: folder.to_owned(), error })?;
        Ok(Self { file, target })
    }

    pub fn finish(
        self,
        write: impl FnOnce(&mut BufWriter<&File>) -> Result<(), Cause>,
    ) -> Result<(), Cause> {
        let mut output = BufWriter::with_capacity(1 << 16, self.file.as_file());
        write(&mut output)?;
        output.flush()?;
        drop(output);
        self.file.as_file().sync_all()?;
        self.file.persist(self.target).map_err(io::Error::from)?;
        Ok(())
    }
}

/// Finds out before a long computation whether [`write_text`] can create `path`. Leaves no file.
pub fn check_text_output(path: &Path) -> Result<(), FileError> {
    Draft::begin(path).map(drop).map_err(|cause| cause.at(path, None))
}

/// On failure `path` is untouched.
pub fn write_text(path: &Path, text: &str) -> Result<(), FileError> {
    let write = |draft: Draft| draft.finish(|output| Ok(output.write_all(text.as_bytes())?));
    Draft::begin(path).and_then(write).map_err(|cause| cause.at(path, None))
}
