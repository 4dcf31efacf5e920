//! The entries.

use latite::{Scalar, c64};

use super::header::{Field, Storage};
use super::symmetry::{Listed, Symmetry};
use super::{Layout, Lines, number, read_header};
use crate::files::matrix::narrow;
use crate::files::{Cause, HostMatrix};

/// Reads the entries into a matrix of zeros.
pub fn read_values<T: Scalar>(
    lines: &mut Lines,
    Layout { storage, field, symmetry, entries }: Layout,
    matrix: &mut HostMatrix<T>,
) -> Result<(), Cause> {
    let (rows, cols) = (matrix.rows, matrix.cols);
    let mut array_positions =
        (0..cols).flat_map(|col| (symmetry.first_row(col)..rows).map(move |row| (row, col)));
    let may_list_both = storage == Storage::Coordinate && symmetry != Symmetry::General;
    let mut listed = Listed::new(if may_list_both { rows * cols } else { 0 })?;
    for found in 0..entries {
        if !lines.advance_to_data()? {
            return Err(Cause::TooFewEntries { found, declared: entries });
        }
        if storage == Storage::Coordinate {
            let (row, col, value) = coordinate_entry(lines, field, rows, cols)?;
            symmetry.check_diagonal(row, col, value)?;
            accumulate(matrix, row, col, value)?;
            listed.insert(row + col * rows);
        } else if let Some((row, col)) = array_positions.next() {
            let value = array_entry(lines, field)?;
            symmetry.check_diagonal(row, col, value)?;
            matrix.values[row + col * rows] = narrow(value)?;
        }
    }
    if lines.advance_to_data()? {
        return Err(Cause::TooManyEntries(entries));
    }
    // Duplicates stand for their sum, so the triangles can be compared only now.
    let Err((row, col)) = symmetry.expand(matrix, &listed) else { return Ok(()) };
    // The error names the current line, so this goes back to the entry.
    lines.rewind()?;
    read_header(lines)?;
    while lines.advance_to_data()? {
        let (listed_row, listed_col, _) = coordinate_entry(lines, field, rows, cols)?;
        if (listed_row, listed_col) == (row, col) {
            break;
        }
    }
    Err(Cause::Asymmetric(row + 1, col + 1))
}

fn array_entry(lines: &Lines, field: Field) -> Result<c64, Cause> {
    if field == Field::Complex {
        let [re, im] = lines.words("\"REAL IMAGINARY\" on each line, column by column")?;
        complex_value(re, im)
    } else {
        let [value] = lines.words("one value on each line, column by column")?;
        real_value(value, field)
    }
}

fn coordinate_entry(
    lines: &Lines,
    field: Field,
    rows: usize,
    cols: usize,
) -> Result<(usize, usize, c64), Cause> {
    let (row, col, value) = match field {
        Field::Pattern => {
            let [row, col] = lines.words("a pattern's \"ROW COLUMN\"")?;
            (row, col, c64::ONE)
        }
        Field::Real | Field::Integer => {
            let [row, col, value] = lines.words("\"ROW COLUMN VALUE\"")?;
            (row, col, real_value(value, field)?)
        }
        Field::Complex => {
            let [row, col, re, im] = lines.words("\"ROW COLUMN REAL IMAGINARY\"")?;
            (row, col, complex_value(re, im)?)
        }
    };
    Ok((number::index(row, "row", rows)?, number::index(col, "column", cols)?, value))
}

fn real_value(word: &str, field: Field) -> Result<c64, Cause> {
    if field == Field::Integer { number::integer(word) } else { number::real(word) }.map(c64::from)
}

fn complex_value(re: &str, im: &str) -> Result<c64, Cause> {
    Ok(c64::new(number::real(re)?, number::real(im)?))
}

/// Adds to an entry, since duplicates stand for their sum.
///
/// The entry is not mirrored yet. So a file that lists both triangles has them compared, not added.
fn accumulate<T: Scalar>(
    matrix: &mut HostMatrix<T>,
    row: usize,
    col: usize,
    value: c64,
) -> Result<(), Cause> {
    let entry = &mut matrix.values[row + col * matrix.rows];
    let total = entry.to_c64() + value;
    if total.is_infinite() && entry.to_c64().is_finite() && value.is_finite() {
        let what = format!("the sum of the entries at ({}, {})", row + 1, col + 1);
        return Err(Cause::Overflow(what, T::TYPE));
    }
    *entry = narrow(total)?;
    Ok(())
}
