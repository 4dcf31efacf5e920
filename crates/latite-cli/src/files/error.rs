//! All that can be wrong with a file, in the words that the user reads.

use std::io;
use std::path::{Path, PathBuf};

use latite::ScalarType;

use super::Role;

/// A file that cannot be read or written. Displays as `PATH:LINE: cause` or `PATH: cause`.
#[derive(Debug, thiserror::Error)]
#[error("{}{}: {cause}", path.display(), line.map(|line| format!(":{line}")).unwrap_or_default())]
pub struct FileError {
    path: PathBuf,
    line: Option<u64>,
    cause: Cause,
}

impl FileError {
    /// Whether memory ran short, through no fault of the file.
    pub fn is_out_of_memory(&self) -> bool {
        matches!(self.cause, Cause::OutOfMemory(_))
    }
}

#[derive(Debug, thiserror::Error)]
pub(super) enum Cause {
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("unknown format: the name must end in .mtx (Matrix Market) or .npy (NumPy)")]
    Extension,
    #[error("archives and compressed files are not supported: use a plain .mtx or .npy file")]
    Archive,
    #[error("this is a folder or a special file, not a regular file")]
    NotRegular,
    #[error("the shape is too large for any memory")]
    HugeShape,
    #[error("the matrix needs {needed} bytes of memory, but {limit} are available")]
    MemoryLimit { needed: u128, limit: u64 },
    #[error(transparent)]
    OutOfMemory(#[from] latite::Error),
    #[error("the values are complex, and cannot be read as {0}")]
    ComplexAsReal(ScalarType),
    #[error("{0} is too large for {1}")]
    Overflow(String, ScalarType),

    // Matrix Market
    #[error("the line is longer than {0} bytes")]
    LongLine(usize),
    #[error(
        "expected ASCII or UTF-8 text that begins like \"%%MatrixMarket matrix array real general\""
    )]
    NoBanner,
    #[error("the lines end in CR alone: save the file with LF or CRLF")]
    CarriageReturns,
    #[error("expected {expected}, found {found}")]
    Unexpected { expected: &'static str, found: String },
    #[error("{0} has a comma: write decimals with a point, and separate numbers with spaces")]
    Comma(String),
    #[error("a pattern has no values, so its format must be coordinate, not array")]
    PatternArray,
    #[error("a matrix with a symmetry must be square, but this one is {rows}x{cols}")]
    NotSquare { rows: usize, cols: usize },
    #[error("the header declares {declared} entries, too many for the {bytes} bytes after it")]
    CannotHold { declared: usize, bytes: u64 },
    #[error("the file ends after {found} of the {declared} entries that its header declares")]
    TooFewEntries { found: usize, declared: usize },
    #[error("the file goes on after the {0} entries that its header declares")]
    TooManyEntries(usize),
    #[error("{axis} {index} is outside 1 to {extent} (Matrix Market counts from 1)")]
    Index { axis: &'static str, index: usize, extent: usize },
    #[error("entry ({0}, {0}) is on the diagonal of a skew-symmetric matrix, so it must be zero")]
    SkewDiagonal(usize),
    #[error("entry ({0}, {0}) is on the diagonal of a hermitian matrix, so it must be real")]
    HermitianDiagonal(usize),
    #[error(
        "entries ({0}, {1}) and ({1}, {0}) break the declared symmetry: \
         list one triangle, or declare the matrix general"
    )]
    Asymmetric(usize, usize),

    // NumPy
    #[error("this is not a NumPy file: write it with numpy.save")]
    NotNpy,
    #[error("the header is damaged or cut short")]
    DamagedHeader,
    #[error("{0} is not supported: convert the array with .astype(float) or .astype(complex)")]
    Dtype(String),
    #[error("the array has {0} dimensions, but a vector has 1, a matrix 2 and a batch 3")]
    Dimensions(usize),
    #[error(
        "the file is cut short: its header declares {declared} bytes of data, but {held} follow"
    )]
    Truncated { declared: u128, held: u128 },
    #[error("{0} bytes follow the array: the file is damaged, or holds several arrays")]
    TrailingBytes(u128),

    // Output
    #[error("cannot create a file in {}: {error}", folder.display())]
    Folder { folder: PathBuf, error: io::Error },
    #[error(
        "the file is named twice, as this {role} and as the {other_role} {}: choose another name",
        other.display()
    )]
    NamedTwice { role: Role, other_role: Role, other: PathBuf },
    #[error("a batch can be written only as .npy")]
    BatchAsMarket,
    #[error("the values to write do not match their shape")]
    Inconsistent,
}

impl Cause {
    pub(super) fn unexpected(expected: &'static str, found: &str) -> Self {
        Self::Unexpected { expected, found: quote(found) }
    }

    pub(super) fn at(self, path: &Path, line: Option<u64>) -> FileError {
        FileError { path: path.to_owned(), line, cause: self }
    }
}

/// Makes a file's text fit for a terminal: short, and with control characters escaped.
pub(super) fn quote(text: &str) -> String {
    const MAX_CHARS: usize = 60;
    match text.char_indices().nth(MAX_CHARS) {
        Some((end, _)) => format!("{:?}...", &text[..end]),
        None if text.is_empty() => "nothing".to_owned(),
        None => format!("{text:?}"),
    }
}
