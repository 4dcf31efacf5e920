//! Tuning records, and the versioned text in which they are kept.

mod folder;
mod format;
mod renamed;

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::Fields;
pub use folder::{Folder, Writer, now};
pub use format::{MAX_FILE_BYTES, Unreadable, parse, read_file, to_file_text, to_text};

/// Parameters by name.
pub type Values = BTreeMap<String, String>;

/// A kind of device. Records of one model serve every card of that model.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Hardware {
    /// `cuda`, `opencl` or `cpu`.
    pub backend: String,
    /// The product's name.
    pub model: String,
    /// The instruction set, or nothing if that is not known.
    pub architecture: String,
    /// The device's maker.
    pub vendor: String,
    /// Whether the device is a GPU.
    pub gpu: bool,
}

/// The best parameters that were found for one key of one family on one kind of device.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Record {
    /// The kind of device on which the point was found.
    pub device: Hardware,
    /// The kernel family or algorithm.
    pub family: String,
    /// The class of problems.
    pub key: Fields,
    /// The value of each parameter.
    pub parameters: Values,
    /// The problem on which the point was timed.
    pub workload: String,
    /// The workload's time in milliseconds.
    pub ms: f64,
    /// How many points have been tried for this key, over all runs.
    pub evaluations: u64,
    /// Whether the point won a race, or was merely never beaten.
    pub won: bool,
    /// A hash of the family's kernel text at the time.
    pub kernel: String,
    /// The versions of the driver and the compiler at the time.
    pub driver: String,
    /// When the point won, in milliseconds since 1970. Of two records for one key, the later counts.
    /// So a run that only confirms a point cannot undo what another run has found meanwhile.
    pub time: u64,
    /// Fields that a later release has added, which are kept as they are.
    #[serde(flatten)]
    pub others: BTreeMap<String, serde_json::Value>,
}

type Identity = (String, String, String, Fields);

impl Record {
    fn identity(&self) -> Identity {
        let Self { device, family, key, .. } = self;
        (device.backend.clone(), device.model.clone(), family.clone(), key.clone())
    }

    /// Whether the two are for the same device, family and key.
    pub fn is_counterpart_of(&self, other: &Self) -> bool {
        self.identity() == other.identity()
    }

    /// The parameters as `--set` takes them.
    pub fn as_overrides(&self) -> String {
        let items =
            self.parameters.iter().map(|(name, value)| format!("{}.{name}={value}", self.family));
        items.collect::<Vec<_>>().join(",")
    }
}

/// The latest record for each device, family and key.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Database(BTreeMap<Identity, Record>);

impl Database {
    /// The records, in an order that depends only on what they are for.
    pub fn records(&self) -> impl Iterator<Item = &Record> {
        self.0.values()
    }

    /// The record for the same device, family and key as this one.
    pub fn counterpart(&self, record: &Record) -> Option<&Record> {
        self.0.get(&record.identity())
    }
}

impl Extend<Record> for Database {
    fn extend<I: IntoIterator<Item = Record>>(&mut self, records: I) {
        for record in records {
            // The parameters break a tie, so that the order of reading never matters.
            let is_later = |known: &Record| {
                (known.time, &known.parameters) > (record.time, &record.parameters)
            };
            if !self.counterpart(&record).is_some_and(is_later) {
                self.0.insert(record.identity(), record);
            }
        }
    }
}

impl FromIterator<Record> for Database {
    fn from_iter<I: IntoIterator<Item = Record>>(records: I) -> Self {
        let mut database = Self::default();
        database.extend(records);
        database
    }
}
