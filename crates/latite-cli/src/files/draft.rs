//! Files that appear whole and together, or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::{Builder, NamedTempFile, TempPath};

use super::{Cause, FileError};

const PREFIX: &str = ".latite-";

/// A complete temporary file beside its target, which it replaces if it is published.
#[derive(Debug)]
pub struct Draft {
    file: NamedTempFile,
    /// The path as the user gave it.
    path: PathBuf,
    /// The end of any links, since a rename would replace a link and not the file that it names.
    target: PathBuf,
}

impl Draft {
    pub(super) fn new(
        path: &Path,
        write: impl FnOnce(&mut BufWriter<&File>) -> Result<(), Cause>,
    ) -> Result<Self, FileError> {
        let filled = Self::empty(path).and_then(|draft| {
            let mut output = BufWriter::with_capacity(1 << 16, draft.file.as_file());
            write(&mut output)?;
            output.into_inner().map_err(io::Error::from)?.sync_all()?;
            Ok(draft)
        });
        filled.map_err(|cause| cause.at(path, None))
    }

    fn empty(path: &Path) -> Result<Self, Cause> {
        let unusable = |folder: &Path, error| Cause::Folder { folder: folder.to_owned(), error };
        let target = resolve(path).map_err(|error| unusable(folder_of(path), error))?;
        let (folder, mut builder) = (folder_of(&target), Builder::new());
        let in_folder = |error| unusable(folder, error);
        builder.prefix(PREFIX);
        let file = match fs::metadata(&target) {
            Ok(earlier) if earlier.is_file() => {
                // A rename needs only the folder's permission, so it would replace a read-only file.
                File::options().write(true).open(&target)?;
                let file = builder.tempfile_in(folder).map_err(in_folder)?;
                inherit_access(file.as_file(), &earlier)?;
                file
            }
            Ok(_) => return Err(Cause::NotRegular),
            // `create_new` follows the umask, whereas tempfile's own files are private.
            Err(_) => builder.make_in(folder, |path| File::create_new(path)).map_err(in_folder)?,
        };
        Ok(Self { file, path: path.to_owned(), target })
    }

    /// Moves the file that this draft is to replace, if there is one, to a temporary name.
    fn set_target_aside(&self) -> io::Result<Option<TempPath>> {
        if !self.target.is_file() {
            return Ok(None);
        }
        let aside = NamedTempFile::with_prefix_in(PREFIX, folder_of(&self.target))?;
        fs::rename(&self.target, &aside).map(|()| Some(aside.into_temp_path()))
    }

    /// Puts this draft in its place, in one step.
    pub fn publish(self) -> Result<(), FileError> {
        let replaced = self.file.persist(self.target).map(drop);
        replaced.map_err(|failure| Cause::Io(failure.error).at(&self.path, None))
    }
}

fn inherit_access(file: &File, earlier: &fs::Metadata) -> io::Result<()> {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{MetadataExt, fchown};
        // Only a group's members may give a file to it, and only root to another owner.
        let _ = fchown(file, None, Some(earlier.gid()));
        let _ = fchown(file, Some(earlier.uid()), None);
    }
    file.set_permissions(earlier.permissions())
}

/// Puts every draft in its place. If one cannot go there, all places keep what they had.
pub fn publish_all(mut drafts: Vec<Draft>) -> Result<(), FileError> {
    let Some(draft) = drafts.pop() else { return Ok(()) };
    if drafts.is_empty() {
        return draft.publish();
    }
    let earlier =
        draft.set_target_aside().map_err(|error| Cause::Io(error).at(&draft.path, None))?;
    let target = draft.target.clone();
    draft.publish().and_then(|()| publish_all(drafts)).inspect_err(|_| match earlier {
        Some(mut earlier) => {
            // If it cannot go back, it is better kept under its temporary name than lost.
            earlier.disable_cleanup(true);
            let _ = fs::rename(&earlier, &target);
        }
        None => drop(fs::remove_file(&target)),
    })
}

/// Writes a text file. On failure `path` is untouched.
pub fn write_text(path: &Path, text: &str) -> Result<(), FileError> {
    Draft::new(path, |output| Ok(output.write_all(text.as_bytes())?))?.publish()
}

/// The canonical path of the file that writing to `path` would reach, which need not exist yet.
pub(super) fn resolve(path: &Path) -> io::Result<PathBuf> {
    match (fs::canonicalize(path), path.file_name()) {
        (Err(error), Some(name)) if error.kind() == io::ErrorKind::NotFound => {
            let folder = fs::canonicalize(folder_of(path))?;
            let place = folder.join(name);
            // A circle of links is another error than `NotFound`, so this ends.
            fs::read_link(&place).map_or(Ok(place), |target| resolve(&folder.join(target)))
        }
        (resolved, _) => resolved,
    }
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| *folder != "").unwrap_or(Path::new("."))
}
