//! `latite db`.

use latite_core::plan::SHIPPED;
use latite_core::registry::is_stale;
use latite_tune::database::{self, Database, Folder, Record, Writer};

use crate::prelude::*;

#[derive(clap::Subcommand)]
pub enum Action {
    /// List your records
    Show {
        /// List those that came with Latite instead
        #[arg(long)]
        shipped: bool,
    },
    /// Write your records as one file, or to standard output
    Export { file: Option<PathBuf> },
    /// Add the records of a file, if all of it is valid; they replace yours for the same keys
    Import { file: PathBuf },
    /// Merge the database's files into one, dropping records that later ones replace
    Prune {
        /// Also drop records that were made for older kernels, or that this release cannot use
        #[arg(long)]
        stale: bool,
    },
}

impl Action {
    pub fn paths(&self) -> Paths {
        match self {
            Self::Export { file } => Paths::default().with(Role::Output, file),
            Self::Import { file } => Paths::default().with(Role::Input, [file]),
            Self::Show { .. } | Self::Prune { .. } => Paths::default(),
        }
    }
}

/// The files of the user's database, which every command reads.
pub fn files() -> impl Iterator<Item = PathBuf> {
    let listing = latite_device::home::tuning_database().and_then(|folder| folder.read_dir().ok());
    let paths = listing.into_iter().flatten().flatten().map(|entry| entry.path());
    paths.filter(|path| path.extension().is_some_and(|extension| extension == "jsonl"))
}

pub fn run(common: &Common, action: &Action) -> Outcome {
    let path = latite_device::home::tuning_database()
        .ok_or_else(|| Failure::usage("there is no home folder: set LATITE_HOME"))?;
    let folder = Folder::read(&path);
    if let Some(fault) = &folder.fault {
        tracing::warn!(
            "a part of the tuning database cannot be read, and is left as it is: {fault}"
        );
    }
    let unwritable = |error| Failure::at_work(format!("{}: {error}", path.display()));
    let (verb, count) = match action {
        Action::Show { shipped: true } => return show(common, &SHIPPED),
        Action::Show { shipped: false } => return show(common, &folder.database),
        Action::Export { file: None } if common.json => {
            return output::json(&Vec::from_iter(folder.database.records()));
        }
        Action::Export { file: None } => {
            return output::line(database::to_text(&folder.database).trim_end());
        }
        Action::Export { file: Some(file) } => {
            let text = database::to_file_text(&folder.database).map_err(Failure::at_work)?;
            files::write_text(file, &text)?;
            ("exported", folder.database.records().count())
        }
        Action::Import { file } => {
            let records = read_valid(file)?;
            let count = records.len();
            let dated =
                records.into_iter().map(|record| Record { time: database::now(), ..record });
            Writer::new(path.clone()).store(dated, &folder.database).map_err(unwritable)?;
            ("imported", count)
        }
        Action::Prune { stale } => {
            let keep = |record: &Record| !stale || is_stale(record) == Ok(false);
            ("kept", folder.compact(&path, keep).map_err(unwritable)?)
        }
    };
    common.print(&json!({ verb: count }), format!("{verb} {count} records"))
}

/// A record that this release cannot use may serve another, so it is kept, with a warning.
fn read_valid(file: &Path) -> Outcome<Vec<Record>> {
    let records: Vec<Record> =
        database::read_file(file).map_err(Failure::usage)?.records().cloned().collect();
    let unusable: Vec<String> =
        records.iter().filter_map(|record| is_stale(record).err()).collect();
    if let Some(first) = unusable.first() {
        tracing::warn!(
            "{} of the records will be kept but ignored; the first because {first}",
            unusable.len()
        );
    }
    Ok(records)
}

fn show(common: &Common, database: &Database) -> Outcome {
    let state = |record: &Record| match is_stale(record) {
        Ok(false) => "current",
        Ok(true) => "stale",
        Err(_) => "ignored",
    };
    if common.json {
        let with_state = |record: &Record| {
            let mut shown = record.clone();
            shown.others.insert("state".into(), json!(state(record)));
            shown
        };
        return output::json(&database.records().map(with_state).collect::<Vec<_>>());
    }
    let mut device = None;
    for record in database.records() {
        if device.replace(&record.device) != Some(&record.device) {
            let [model, backend] =
                [&record.device.model, &record.device.backend].map(|name| name.escape_debug());
            output::line(format!("{model} through {backend}"))?;
        }
        let Record { workload, evaluations, .. } = record;
        let (ms, state) = (rounded(record.ms), state(record));
        let summary = format!("{workload}: {ms} ms after {evaluations} evaluations, {state}");
        let overrides = record.as_overrides();
        output::line(format!("  {}\n    {}", summary.escape_debug(), overrides.escape_debug()))?;
    }
    if device.is_none() {
        output::line("There are no records. `latite tune` makes some.")
    } else {
        Ok(())
    }
}
