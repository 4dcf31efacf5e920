//! The user's database: a folder of files that readers merge.
//!
//! A file appears by rename under a new name, and never changes afterwards. It is deleted only once
//! another holds its records. So writers need no lock, and a kill at any moment loses nothing.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use super::format::{Unreadable, parse, read_text, to_file_text};
use super::{Database, Record};

const EXTENSION: &str = "jsonl";
/// How often a reader starts again because a file was replaced under it.
const MAX_LISTINGS: usize = 100;

/// What a folder held when it was read.
#[derive(Default)]
pub struct Folder {
    /// Every record that could be read, merged.
    pub database: Database,
    /// Why the first unreadable file or line could not be read.
    pub fault: Option<Unreadable>,
    whole_files: Vec<PathBuf>,
}

impl Folder {
    /// Reads every file of the folder. An absent folder is an empty one.
    pub fn read(path: &Path) -> Self {
        let mut folder = Self::default();
        // A listing that races a writer can miss both the old file and the new, so it must repeat.
        let mut listed = Vec::new();
        for _ in 0..MAX_LISTINGS {
            let files = list(path).unwrap_or_else(|error| {
                folder.blame(path, &error);
                Vec::new()
            });
            if files == listed {
                break;
            }
            files.iter().filter(|file| !listed.contains(*file)).for_each(|file| folder.add(file));
            listed = files;
        }
        folder
    }

    fn blame(&mut self, path: &Path, error: &io::Error) {
        if !matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) {
            self.fault.get_or_insert(Unreadable(format!("{}: {error}", path.display())));
        }
    }

    fn add(&mut self, file: &Path) {
        match read_text(file).map(|text| parse(&file.display().to_string(), &text)) {
            Ok((records, fault)) => {
                self.database.extend(records);
                self.whole_files.extend(fault.is_none().then(|| file.to_owned()));
                self.fault = self.fault.take().or(fault);
            }
            Err(error) => self.blame(file, &error),
        }
    }

    /// Replaces the files that were read whole by one that holds the records to keep, and returns
    /// how many those are. A file that could not be read whole stays as it is.
    pub fn compact(self, path: &Path, keep: impl Fn(&Record) -> bool) -> io::Result<usize> {
        let kept: Database =
            self.database.records().filter(|record| keep(record)).cloned().collect();
        let count = kept.records().count();
        if count > 0 {
            write_new_file(path, &kept)?;
        }
        self.whole_files.iter().try_for_each(|file| remove(file))?;
        Ok(count)
    }
}

fn list(folder: &Path) -> io::Result<Vec<PathBuf>> {
    let mut files =
        fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    files.retain(|file| file.extension().is_some_and(|extension| extension == EXTENSION));
    files.sort();
    Ok(files)
}

fn remove(file: &Path) -> io::Result<()> {
    fs::remove_file(file)
        .or_else(|error| if error.kind() == io::ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

/// The present time, in the unit of [`Record::time`].
pub fn now() -> u64 {
    SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |time| time.as_millis() as u64)
}

fn write_new_file(folder: &Path, database: &Database) -> io::Result<PathBuf> {
    let text = to_file_text(database)?;
    fs::create_dir_all(folder)?;
    let prefix = format!("{}-", now());
    let mut builder = tempfile::Builder::new();
    #[cfg(unix)]
    builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o666));
    let mut file = builder.prefix(&prefix).rand_bytes(12).suffix(".part").tempfile_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.as_file().sync_all()?;
    let path = file.path().with_extension(EXTENSION);
    file.persist(&path)?;
    Ok(path)
}

/// The records of one run, kept in a file of its own.
pub struct Writer {
    folder: PathBuf,
    file: Option<PathBuf>,
    found: Database,
}

impl Writer {
    /// A writer into this folder. Nothing is written until there is a record.
    pub fn new(folder: PathBuf) -> Self {
        Self { folder, file: None, found: Database::default() }
    }

    /// The folder that this writes into.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// What this run has stored.
    pub fn found(&self) -> &Database {
        &self.found
    }

    /// Stores records. Each one's time is raised until it replaces any for the same key, here or in
    /// `earlier`.
    pub fn store(
        &mut self,
        records: impl IntoIterator<Item = Record>,
        earlier: &Database,
    ) -> io::Result<()> {
        for mut record in records {
            let replaced =
                [&self.found, earlier].into_iter().filter_map(|known| known.counterpart(&record));
            record.time =
                replaced.map(|known| known.time.saturating_add(1)).fold(record.time, u64::max);
            self.found.extend([record]);
        }
        let file = write_new_file(&self.folder, &self.found)?;
        self.file.replace(file).map_or(Ok(()), |previous| remove(&previous))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn record(family: impl ToString) -> Record {
        Record { family: family.to_string(), ..Record::default() }
    }

    #[test]
    fn writers_readers_and_compactors_at_once_lose_no_record() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path();
        std::thread::scope(|scope| {
            for thread in 0..4 {
                scope.spawn(move || {
                    let mut writer = Writer::new(path.into());
                    for number in 0..20 {
                        writer
                            .store([record(100 * thread + number)], &Database::default())
                            .unwrap();
                        let seen = Folder::read(path);
                        assert!(
                            writer
                                .found()
                                .records()
                                .all(|own| seen.database.counterpart(own).is_some())
                        );
                        if number % 5 == 0 {
                            seen.compact(path, |_| true).unwrap();
                        }
                    }
                });
            }
        });
        let all = Folder::read(path);
        assert_eq!((all.database.records().count(), all.fault), (80, None));
    }

    #[test]
    fn a_file_that_cannot_be_read_whole_survives_compaction() {
        let folder = tempfile::tempdir().unwrap();
        let (path, newer) = (folder.path(), "{\"format\":\"latite-tuning\",\"version\":9}\n");
        fs::write(path.join("newer.jsonl"), newer).unwrap();
        Writer::new(path.into())
            .store([record("kept"), record("dropped")], &Database::default())
            .unwrap();
        assert_eq!(Folder::read(path).compact(path, |record| record.family == "kept").unwrap(), 1);
        assert_eq!(fs::read_to_string(path.join("newer.jsonl")).unwrap(), newer);
        assert!(Folder::read(path).fault.is_some());
    }

    #[test]
    fn files_are_not_merged_into_one_that_is_too_large_to_read() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path();
        for family in ["a", "b"] {
            let large = Record { workload: " ".repeat(9 << 20), ..record(family) };
            Writer::new(path.into()).store([large], &Database::default()).unwrap();
        }
        assert!(Folder::read(path).compact(path, |_| true).is_err());
        let all = Folder::read(path);
        assert_eq!((all.database.records().count(), all.fault), (2, None));
    }

    #[test]
    fn a_new_record_replaces_one_from_a_clock_that_is_ahead() {
        let folder = tempfile::tempdir().unwrap();
        let mut database: Database =
            [Record { time: u64::MAX / 2, ..record("a") }].into_iter().collect();
        Writer::new(folder.path().into())
            .store([Record { ms: 1.0, ..record("a") }], &database)
            .unwrap();
        database.extend(Folder::read(folder.path()).database.records().cloned());
        assert_eq!(database.records().map(|record| record.ms).collect::<Vec<_>>(), [1.0]);
    }
}
