//! The text of a database: a line that names the format, then one JSON object for each record.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::renamed::migrated;
use super::{Database, Record};

const FORMAT: &str = "latite-tuning";
const VERSION: u64 = 1;

/// The largest file that is read or written, which holds some 30,000 records.
pub const MAX_FILE_BYTES: u64 = 16 << 20;

#[derive(Serialize, Deserialize)]
struct Header {
    format: String,
    version: u64,
}

/// Why a file, or a part of it, could not be read.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct Unreadable(pub(super) String);

fn line(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("every key of a record is a string") + "\n"
}

fn header_line() -> String {
    line(&Header { format: FORMAT.into(), version: VERSION })
}

/// The records as text, one to a line and in a fixed order, so that it diffs well.
pub fn to_text(database: &Database) -> String {
    header_line() + &database.records().map(line).collect::<String>()
}

/// The text for a file, unless it is too large to be read back.
pub fn to_file_text(database: &Database) -> io::Result<String> {
    let text = to_text(database);
    if text.len() as u64 > MAX_FILE_BYTES {
        let limit = MAX_FILE_BYTES >> 20;
        return Err(io::Error::other(format!("the records pass a file's limit of {limit} MiB")));
    }
    Ok(text)
}

/// The records that can be read, and the first fault if there is one. `name` is for its message.
pub fn parse(name: &str, text: &str) -> (Vec<Record>, Option<Unreadable>) {
    let fault = |line: usize, cause: String| Some(Unreadable(format!("{name}:{line}: {cause}")));
    let lines = (1..).zip(text.trim_start_matches('\u{feff}').lines());
    let mut lines = lines.filter(|(_, line)| !line.trim().is_empty());
    let (number, first) = lines.next().unwrap_or((1, ""));
    let header = serde_json::from_str::<Header>(first).ok();
    let refusal = match header.filter(|header| header.format == FORMAT) {
        Some(Header { version: VERSION, .. }) => None,
        Some(Header { version, .. }) => {
            Some(format!("format version {version} needs a later Latite"))
        }
        None => Some(format!("a tuning database begins with the line {}", header_line().trim())),
    };
    if let Some(cause) = refusal {
        return (Vec::new(), fault(number, cause));
    }
    let (mut records, mut first_fault) = (Vec::new(), None);
    for (number, line) in lines {
        match serde_json::from_str(line) {
            Ok(record) => records.push(migrated(record)),
            // Files that were joined end to end repeat the header.
            Err(_) if line == first => {}
            Err(error) => {
                let cause = error.to_string().replace(" at line 1 column", " at column");
                first_fault = first_fault.or_else(|| fault(number, cause));
            }
        }
    }
    (records, first_fault)
}

pub(super) fn read_text(path: &Path) -> io::Result<String> {
    let mut text = String::new();
    File::open(path)?.take(MAX_FILE_BYTES + 1).read_to_string(&mut text)?;
    if text.len() as u64 > MAX_FILE_BYTES {
        let limit = MAX_FILE_BYTES >> 20;
        return Err(io::Error::other(format!("it is larger than {limit} MiB")));
    }
    Ok(text)
}

/// Reads a file whole, or not at all.
pub fn read_file(path: &Path) -> Result<Database, Unreadable> {
    let name = path.display().to_string();
    match parse(&name, &read_text(path).map_err(|error| Unreadable(format!("{name}: {error}")))?) {
        (records, None) => Ok(records.into_iter().collect()),
        (_, Some(fault)) => Err(fault),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{Bucket, FieldValue};

    const VERSION_1: &str = include_str!("version-1.jsonl");

    #[test]
    fn version_1_opens_whole_and_is_written_back_the_same() {
        let (records, fault) = parse("fixture", VERSION_1);
        assert_eq!((records.len(), fault), (2, None));
        assert_eq!(records[0].key["rows"], FieldValue::Size(Bucket::of(4096)));
        assert_eq!(records[0].key["aligned"], FieldValue::Class("true".into()));
        assert_eq!(records[1].as_overrides(), "lu.leaf=8");
        assert_eq!(to_text(&records.into_iter().rev().collect()), VERSION_1);
    }

    #[test]
    fn text_as_an_editor_saves_it_reads_the_same() {
        let edited = format!("\u{feff}{}\r\n{VERSION_1}", VERSION_1.replace('\n', "\r\n\r\n"));
        let (records, fault) = parse("edited", &edited);
        assert_eq!((to_text(&records.into_iter().collect()).as_str(), fault), (VERSION_1, None));
    }

    #[test]
    fn a_fault_is_named_and_costs_only_what_it_touches() {
        for (text, records, cause) in [
            (VERSION_1.replacen("\"family\"", "\"famil", 1), 1, "f:2: "),
            (VERSION_1.replace("\"version\":1", "\"version\":2"), 0, "f:1: format version 2"),
            (String::new(), 0, "f:1: a tuning database begins with"),
        ] {
            let (read, fault) = parse("f", &text);
            assert!(read.len() == records && fault.unwrap().to_string().starts_with(cause));
        }
    }
}
