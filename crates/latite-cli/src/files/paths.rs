//! Keeps a command from writing over a file that it reads, or from writing one file twice.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use super::draft::resolve;
use super::{Cause, Draft, FileError, Role};

/// The files that a command reads and writes.
#[derive(Default)]
pub struct Paths(Vec<(Role, PathBuf)>);

impl Paths {
    pub fn with(mut self, role: Role, paths: impl IntoIterator<Item: Into<PathBuf>>) -> Self {
        self.0.extend(paths.into_iter().map(|path| (role, path.into())));
        self
    }

    /// Finds out before any work whether each output can be written, and harms no other file.
    pub fn check(&self) -> Result<(), FileError> {
        let mut named = HashMap::new();
        for &(role, ref path) in &self.0 {
            // Whatever opens a path that leads nowhere will say what is wrong with it.
            let Ok(identity) = Identity::of(path) else { continue };
            if let Some((other_role, other)) = named.insert(identity, (role, path))
                && (role != other_role || role == Role::Output)
            {
                let cause = Cause::NamedTwice { role, other_role, other: other.clone() };
                return Err(cause.at(path, None));
            }
        }
        let mut outputs = self.0.iter().filter(|(role, _)| *role == Role::Output);
        outputs.try_for_each(|(_, path)| Draft::new(path, |_| Ok(())).map(drop))
    }
}

/// Two paths have one identity if they name one file, by any spelling or link.
#[derive(PartialEq, Eq, Hash)]
enum Identity {
    #[cfg(unix)]
    Inode {
        device: u64,
        number: u64,
    },
    Place(PathBuf),
}

impl Identity {
    fn of(path: &Path) -> io::Result<Self> {
        #[cfg(unix)]
        if let Ok(file) = fs::metadata(path) {
            use std::os::unix::fs::MetadataExt;
            return Ok(Self::Inode { device: file.dev(), number: file.ino() });
        }
        resolve(path).map(Self::Place)
    }
}
