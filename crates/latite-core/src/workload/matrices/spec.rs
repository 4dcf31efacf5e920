//! What a routine asks of each of its operands, and where that puts the operand's cells.

use super::Problem;
use crate::base::{Error, Result};
use crate::view::{Layout, Triangle};

/// The guards at each end of a buffer. A multiple of 128 bytes, which keeps its alignment.
const GUARD_CELLS: usize = 64;

/// How a matrix's cells are arranged in the array that holds them.
#[derive(Clone, Copy, PartialEq)]
pub enum Packing {
    Dense,
    Banded {
        below: usize,
        above: usize,
    },
    /// Of a triangle.
    Packed,
}

/// What an operand holds at the start.
#[derive(Clone, Copy, PartialEq)]
pub enum Entries {
    /// Uniform in (−1, 1), in each part.
    Uniform,
    /// Well conditioned when cut to a triangle, even with a unit diagonal.
    Triangular,
    PositiveDefinite,
    /// With a diagonal so large that LU needs no pivoting.
    Dominant,
    /// Guards: the routine must not read the operand.
    Unset,
}

#[derive(Clone, Copy)]
pub struct Spec {
    pub rows: usize,
    pub cols: usize,
    pub entries: Entries,
    /// The only cells that the routine may touch, if not all.
    pub triangle: Option<Triangle>,
    pub omits_diagonal: bool,
    pub packing: Packing,
    pub is_written: bool,
    /// An input that the verdict needs as the routine found it, after the preparation.
    pub is_inspected: bool,
    pub is_shared: bool,
}

impl Spec {
    pub fn input((rows, cols): (usize, usize), entries: Entries) -> Self {
        Self {
            rows,
            cols,
            entries,
            triangle: None,
            omits_diagonal: false,
            packing: Packing::Dense,
            is_written: false,
            is_inspected: false,
            is_shared: false,
        }
    }

    pub fn output(extents: (usize, usize), entries: Entries) -> Self {
        Self { is_written: true, ..Self::input(extents, entries) }
    }

    fn count(&self, problem: &Problem) -> usize {
        if self.is_shared { 1 } else { problem.count }
    }

    /// The diagonals below and above the main one that may be other than zero.
    pub fn reach(&self) -> [usize; 2] {
        match self.packing {
            Packing::Banded { below, above } => [below, above],
            _ => [self.rows, self.cols],
        }
    }

    /// The rows and columns of the array.
    fn stored_extents(&self) -> (usize, usize) {
        match self.packing {
            Packing::Dense => (self.rows, self.cols),
            Packing::Banded { below, above } => (below + above + 1, self.cols),
            Packing::Packed => (self.rows.saturating_mul(self.rows + 1) / 2, 1),
        }
    }

    /// The row and column in the array of a cell that it has.
    pub fn stored_at(&self, row: usize, col: usize) -> (usize, usize) {
        match (self.packing, self.triangle) {
            (Packing::Dense, _) => (row, col),
            (Packing::Banded { above, .. }, _) => (above + row - col, col),
            (Packing::Packed, Some(Triangle::Upper)) => (row + col * (col + 1) / 2, 0),
            (Packing::Packed, _) => (row + col * self.rows - col * (col + 1) / 2, 0),
        }
    }

    /// About how many it has.
    pub fn cells(&self) -> f64 {
        let ([below, above], rows, cols) = (self.reach(), self.rows as f64, self.cols as f64);
        let cells = if self.triangle.is_some() { rows * (cols + 1.0) / 2.0 } else { rows * cols };
        cells.min((below + above + 1) as f64 * cols)
    }

    pub fn holds(&self, row: usize, col: usize) -> bool {
        match self.triangle {
            _ if row == col => !self.omits_diagonal,
            Some(Triangle::Lower) => row > col,
            Some(Triangle::Upper) => row < col,
            None => true,
        }
    }

    /// The least bytes that a routine must read and write of this operand.
    pub fn traffic(&self, problem: &Problem) -> f64 {
        let passes = f64::from(self.entries != Entries::Unset) + f64::from(self.is_written);
        self.cells() * passes * self.count(problem) as f64 * problem.scalar.size() as f64
    }

    /// The layout that the options ask for, and the cells of its buffer.
    pub fn layout(&self, problem: &Problem) -> Result<(Layout, usize)> {
        let (options, count) = (&problem.options, self.count(problem));
        let (rows, cols) = self.stored_extents();
        let (length, lines) = if options.is_row_major { (cols, rows) } else { (rows, cols) };
        let leading = options.leading_dimension.filter(|_| self.packing != Packing::Packed);
        let leading = leading.unwrap_or(length.max(1));
        if leading < length {
            return Err(Error::invalid(format!("ld={leading} is less than {length}")));
        }
        let step = options.step.unsigned_abs();
        let cells =
            [step, leading, lines.max(1), count.max(1)].into_iter().try_fold(1, usize::checked_mul);
        let cells = cells
            .filter(|cells| *cells < 1 << 58)
            .ok_or_else(|| Error::invalid("it is too large"))?;

        let mut layout = Layout::column_major(length, lines)
            .with_strides(step as isize, (step * leading) as isize)
            .with_batch(count, (step * leading * lines) as isize)
            .with_offset(GUARD_CELLS + options.offset);
        if options.step < 0 {
            layout = layout.reverse_rows().transpose().reverse_rows().transpose();
        }
        let layout = if options.is_row_major { layout.transpose() } else { layout };
        Ok((layout, cells + options.offset + 2 * GUARD_CELLS))
    }
}
