//! Scores the search on a space whose every point has been measured.

use std::collections::HashMap;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use super::Optimizer;

const TIME_COLUMN: &str = "time_ms";
const MAX_MEBIBYTES: usize = 64;
const MAX_PARAMETERS: usize = 64;
const MAX_CONFIGURATIONS: usize = 1_000_000;
/// A rank is one byte.
const MAX_VALUES: usize = 256;

/// Why a file is not a recorded space: `PATH:LINE: cause`, or `PATH: cause` if no line is at fault.
#[derive(Debug, thiserror::Error)]
#[error("{}{}: {cause}", path.display(), line.map(|line| format!(":{line}")).unwrap_or_default())]
pub struct ReplayError {
    path: PathBuf,
    line: Option<usize>,
    cause: String,
}

/// The line at fault, if any, and the cause.
type Fault = (Option<usize>, String);

/// A tuning space with the measured time of every configuration.
#[derive(Debug)]
pub struct RecordedSpace {
    points: Vec<Vec<u8>>,
    /// `None` where the configuration failed.
    milliseconds: Vec<Option<f64>>,
}

impl RecordedSpace {
    /// Reads a CSV file with a header, a column per parameter, and `time_ms`, which is empty
    /// where the configuration failed. A column of numbers is ranked by value, any other by text.
    ///
    /// # Errors
    ///
    /// If the file is unreadable or malformed, repeats a configuration, has no time at all, or
    /// exceeds 64 MiB, a million configurations, 64 parameters or 256 values of one parameter.
    pub fn read(path: &Path) -> Result<Self, ReplayError> {
        let mut bytes = Vec::new();
        File::open(path)
            .and_then(|file| file.take((MAX_MEBIBYTES << 20) as u64 + 1).read_to_end(&mut bytes))
            .map_err(|error| (None, error.to_string()))
            .and_then(|_| Self::parse(&bytes))
            .map_err(|(line, cause)| ReplayError { path: path.to_owned(), line, cause })
    }

    /// The best time in the file over the best found in `evaluations`, averaged over the seeds
    /// `0..seeds`. The search has no starts and takes one point at a time, failures included.
    /// Finding nothing scores zero.
    pub fn fraction_of_optimum(&self, evaluations: usize, seeds: u64) -> f64 {
        let optimum = self.milliseconds.iter().flatten().copied().fold(f64::INFINITY, f64::min);
        let score = |seed| {
            let mut optimizer = Optimizer::new(&self.points, &[], seed);
            let mut best = f64::INFINITY;
            for _ in 0..evaluations {
                // Nothing can change the score once the optimum is found.
                if best == optimum {
                    break;
                }
                let Some(point) = optimizer.propose(1).pop() else { break };
                optimizer.observe(point, self.milliseconds[point]);
                best = self.milliseconds[point].map_or(best, |time| time.min(best));
            }
            optimum / best
        };
        (0..seeds).map(score).fold(0.0, |sum, score| sum + score) / seeds.max(1) as f64
    }

    fn parse(bytes: &[u8]) -> Result<Self, Fault> {
        if bytes.len() > MAX_MEBIBYTES << 20 {
            return Err((None, format!("the file is over the limit of {MAX_MEBIBYTES} MiB")));
        }
        let mut rows = rows(bytes);
        let (line, header) = rows.next().ok_or((None, "the file is empty".to_owned()))??;
        let (time_column, mut axes) = parse_header(&header).map_err(|cause| (Some(line), cause))?;

        let mut space = Self { points: Vec::new(), milliseconds: Vec::new() };
        let mut lines = HashMap::new();
        for row in rows {
            let (line, mut fields) = row?;
            let fault = |cause| (Some(line), cause);
            let (point, milliseconds) =
                parse_row(&mut fields, time_column, &mut axes).map_err(fault)?;
            if let Some(earlier) = lines.insert(point.clone(), line) {
                return Err(fault(format!("repeats the configuration on line {earlier}")));
            }
            if lines.len() > MAX_CONFIGURATIONS {
                return Err(fault(format!("over the limit of {MAX_CONFIGURATIONS} rows")));
            }
            space.points.push(point);
            space.milliseconds.push(milliseconds);
        }
        if space.milliseconds.iter().all(Option::is_none) {
            return Err((None, "no configuration has a time".to_owned()));
        }
        for (column, ranks) in axes.iter().map(Axis::ranks).enumerate() {
            for point in &mut space.points {
                point[column] = ranks[usize::from(point[column])];
            }
        }
        Ok(space)
    }
}

/// The number and the trimmed fields of each line that is not blank.
fn rows(bytes: &[u8]) -> impl Iterator<Item = Result<(usize, Vec<String>), Fault>> {
    let mut reader = csv::ReaderBuilder::new();
    let records = reader.has_headers(false).flexible(true).trim(csv::Trim::All).from_reader(bytes);
    // A record's own position is where the one before it ended, which may be blank lines earlier.
    let line = |position: Option<&csv::Position>| {
        position.map(|position| {
            let gap = bytes[position.byte() as usize..].iter().take_while(|c| b"\r\n".contains(c));
            position.line() as usize + gap.filter(|c| **c == b'\n').count()
        })
    };
    let row = move |record: csv::Result<csv::StringRecord>| match record {
        Ok(record) if record.iter().all(str::is_empty) => None,
        Ok(record) if record.len() > MAX_PARAMETERS + 1 => {
            let cause = format!("over the limit of {MAX_PARAMETERS} parameters");
            Some(Err((line(record.position()), cause)))
        }
        Ok(record) => Some(Ok((line(record.position())?, record.iter().map(Into::into).collect()))),
        Err(error) => Some(Err((line(error.position()), "the text is not UTF-8".into()))),
    };
    records.into_records().filter_map(row)
}

/// The place of the times, and an axis for each other column.
fn parse_header(names: &[String]) -> Result<(usize, Vec<Axis>), String> {
    let time_column = names.iter().position(|name| name.eq_ignore_ascii_case(TIME_COLUMN));
    let Some(time_column) = time_column.filter(|_| names.len() > 1) else {
        return Err(match names {
            [line] if line.contains([';', '\t']) => "separate the columns with commas".into(),
            _ => format!("the first line must name the parameters and {TIME_COLUMN}"),
        });
    };
    for (column, name) in names.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
        if names[..column].iter().any(|earlier| earlier.eq_ignore_ascii_case(name)) {
            return Err(format!("two columns are named {name:?}"));
        }
    }
    let mut axes =
        Vec::from_iter(names.iter().map(|name| Axis { name: name.clone(), values: vec![] }));
    axes.remove(time_column);
    Ok((time_column, axes))
}

fn parse_row(
    fields: &mut Vec<String>,
    time_column: usize,
    axes: &mut [Axis],
) -> Result<(Vec<u8>, Option<f64>), String> {
    if fields.len() != axes.len() + 1 {
        return Err(format!("expected {} fields, found {}", axes.len() + 1, fields.len()));
    }
    let time = &fields.remove(time_column);
    let milliseconds = number(time).filter(|&time| time > 0.0);
    if milliseconds.is_none() && !time.is_empty() {
        return Err(format!("{TIME_COLUMN} must be a positive number or empty, not {time:?}"));
    }
    let point = axes.iter_mut().zip(fields).map(|(axis, value)| axis.intern(value));
    Ok((point.collect::<Result<_, _>>()?, milliseconds))
}

fn number(text: &str) -> Option<f64> {
    text.parse().ok().filter(|number: &f64| number.is_finite())
}

/// A parameter, with its values in order of first appearance.
struct Axis {
    name: String,
    values: Vec<Value>,
}

/// Numbers come before text, and `1` is the same value as `1.0`.
#[derive(PartialEq, PartialOrd)]
enum Value {
    Number(f64),
    Text(String),
}

impl Axis {
    /// The position of a value among `values`, to which it is added if new.
    fn intern(&mut self, text: &str) -> Result<u8, String> {
        let value = number(text).map_or_else(|| Value::Text(text.to_owned()), Value::Number);
        let position = self.values.iter().position(|known| *known == value).unwrap_or_else(|| {
            self.values.push(value);
            self.values.len() - 1
        });
        u8::try_from(position)
            .map_err(|_| format!("{:?} is over the limit of {MAX_VALUES} values", self.name))
    }

    /// The rank of each of `values`.
    fn ranks(&self) -> Vec<u8> {
        let rank = |value| self.values.iter().filter(|&other| other < value).count() as u8;
        self.values.iter().map(rank).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ranks_numbers_by_value_and_text_by_spelling() {
        let text = "\u{feff}tile, order ,Time_MS\r\n\r\n16,row,2\r\n 8 ,\"a,b\",\r\n16.0,col, 0.5";
        let space = RecordedSpace::parse(text.as_bytes()).unwrap();
        assert_eq!(space.points, [[1, 2], [0, 0], [1, 1]]);
        assert_eq!(space.milliseconds, [Some(2.0), None, Some(0.5)]);
        assert_eq!(space.fraction_of_optimum(3, 4), 1.0);
        assert_eq!(space.fraction_of_optimum(0, 4), 0.0);
    }

    #[test]
    fn the_times_may_be_in_any_column() {
        let space = RecordedSpace::parse(b"time_ms,a,\n3,2,\n4,1,").unwrap();
        assert_eq!(space.points, [[1, 0], [0, 0]]);
        assert_eq!(space.milliseconds, [Some(3.0), Some(4.0)]);
    }

    #[test]
    fn a_failure_costs_an_evaluation() {
        let space = RecordedSpace::parse(b"a,time_ms\n1,\n2,1\n3,2").unwrap();
        assert!((space.fraction_of_optimum(1, 1000) - 0.5).abs() < 0.05);
    }

    #[test]
    fn names_the_line_and_the_cause() {
        let wide = (0..=MAX_VALUES).fold("a,time_ms".to_owned(), |s, n| format!("{s}\n{n},1"));
        for (text, expected_line, expected_cause) in [
            ("\n", None, "empty"),
            ("a;time_ms", Some(1), "with commas"),
            ("a,time", Some(1), "the first line must"),
            ("a,A,time_ms", Some(1), "two columns"),
            ("a,time_ms\n1,", None, "no configuration has a time"),
            ("a,time_ms\n\n1", Some(3), "expected 2 fields, found 1"),
            ("a,time_ms\n1,0", Some(2), "positive number"),
            ("a,time_ms\n1,NaN", Some(2), "positive number"),
            ("a,time_ms\n\"1,2", Some(2), "expected 2 fields, found 1"),
            ("a,time_ms\n1,2\n1.0,3", Some(3), "on line 2"),
            (&wide, Some(258), "256 values"),
        ] {
            let (line, cause) = RecordedSpace::parse(text.as_bytes()).unwrap_err();
            assert_eq!(line, expected_line, "{cause}");
            assert!(cause.contains(expected_cause), "{cause}");
        }
    }
}
