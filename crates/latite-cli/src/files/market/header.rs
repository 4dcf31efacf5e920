//! The banner and the line of sizes.

use latite::ScalarType;

use super::symmetry::Symmetry;
use super::{Lines, number};
use crate::files::{Cause, Header};

/// How the entries are written.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    pub storage: Storage,
    pub field: Field,
    pub symmetry: Symmetry,
    pub entries: usize,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Storage {
    /// Entries with their row and column, in any order.
    Coordinate,
    /// Values alone, column by column.
    Array,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Field {
    Real,
    Complex,
    Integer,
    Pattern,
}

impl Layout {
    /// Each word takes a character and a separator, but the file may end without a newline.
    fn fits_in(self, bytes: u64) -> bool {
        let index_words = if self.storage == Storage::Coordinate { 2 } else { 0 };
        let value_words = match self.field {
            Field::Pattern => 0,
            Field::Real | Field::Integer => 1,
            Field::Complex => 2,
        };
        self.entries as u64 <= bytes.saturating_add(1) / (2 * (index_words + value_words))
    }
}

pub fn read_header(lines: &mut Lines) -> Result<(Header, Layout), Cause> {
    let (storage, field, symmetry) = read_banner(lines)?;
    lines.advance_to_data()?;
    let (rows, cols, listed) = match storage {
        Storage::Coordinate => {
            let [rows, cols, entries] = lines.words("the sizes \"ROWS COLUMNS ENTRIES\"")?;
            (number::size(rows)?, number::size(cols)?, Some(number::size(entries)?))
        }
        Storage::Array => {
            let [rows, cols] = lines.words("the sizes \"ROWS COLUMNS\"")?;
            (number::size(rows)?, number::size(cols)?, None)
        }
    };
    if symmetry != Symmetry::General && rows != cols {
        return Err(Cause::NotSquare { rows, cols });
    }
    let scalar = if field == Field::Complex { ScalarType::C64 } else { ScalarType::F64 };
    let header = Header::new(&[rows, cols], scalar)?;
    let entries = listed.unwrap_or_else(|| symmetry.array_entries(rows, cols));
    let layout = Layout { storage, field, symmetry, entries };
    if !layout.fits_in(lines.bytes_left()) {
        return Err(Cause::CannotHold { declared: entries, bytes: lines.bytes_left() });
    }
    Ok((header, layout))
}

fn read_banner(lines: &mut Lines) -> Result<(Storage, Field, Symmetry), Cause> {
    while lines.advance()? && !lines.is_data() {
        if lines.text().contains('\r') {
            return Err(Cause::CarriageReturns);
        }
        let comment = lines.text().trim_start_matches('%').to_ascii_lowercase();
        let mut words = comment.split_whitespace();
        if words.next() == Some("matrixmarket") {
            return parse_banner(words);
        }
    }
    Err(Cause::NoBanner)
}

fn parse_banner<'a>(
    mut words: impl Iterator<Item = &'a str>,
) -> Result<(Storage, Field, Symmetry), Cause> {
    let mut word = || words.next().unwrap_or_default();
    match word() {
        "matrix" => {}
        other => return Err(Cause::unexpected("the word matrix", other)),
    }
    let storage = match word() {
        "coordinate" => Storage::Coordinate,
        "array" => Storage::Array,
        other => return Err(Cause::unexpected("coordinate or array", other)),
    };
    let field = match word() {
        "real" | "double" => Field::Real,
        "complex" => Field::Complex,
        "integer" | "unsigned-integer" => Field::Integer,
        "pattern" if storage == Storage::Array => return Err(Cause::PatternArray),
        "pattern" => Field::Pattern,
        other => return Err(Cause::unexpected("real, complex, integer or pattern", other)),
    };
    let symmetry = match word() {
        "general" => Symmetry::General,
        "symmetric" => Symmetry::Symmetric,
        "skew-symmetric" => Symmetry::Skew,
        "hermitian" => Symmetry::Hermitian,
        other => {
            return Err(Cause::unexpected(
                "general, symmetric, skew-symmetric or hermitian",
                other,
            ));
        }
    };
    match word() {
        other if other.is_empty() || other.starts_with('%') => Ok((storage, field, symmetry)),
        other => Err(Cause::unexpected("the end of the banner", other)),
    }
}
