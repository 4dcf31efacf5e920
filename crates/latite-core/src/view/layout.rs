//! Where the elements of a batch of matrices lie in a buffer.

use std::ffi::c_void;
use std::fmt;

use crate::base::{Error, Result};

/// Extents and strides, counted in elements.
///
/// Element (i, j) of matrix m lies at `offset + i·row_stride + j·col_stride + m·batch_stride`.
///
/// ```
/// // Ten 3×4 matrices, stored by rows that are padded to five elements.
/// let layout = latite::Layout::column_major(3, 4).with_strides(5, 1).with_batch(10, 15);
/// assert_eq!(layout.count(), 10);
/// ```
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    pub(crate) offset: isize,
    pub(crate) rows: usize,
    pub(crate) cols: usize,
    pub(crate) count: usize,
    pub(crate) row_stride: isize,
    pub(crate) col_stride: isize,
    pub(crate) batch_stride: isize,
}

impl Layout {
    /// One matrix, stored column after column.
    pub fn column_major(rows: usize, cols: usize) -> Self {
        Self::dense(1, rows, cols)
    }

    /// One matrix, stored row after row.
    pub fn row_major(rows: usize, cols: usize) -> Self {
        Self::column_major(cols, rows).transpose()
    }

    /// Sets the distance from one row to the next, and from one column to the next.
    #[must_use]
    pub fn with_strides(self, row_stride: isize, col_stride: isize) -> Self {
        Self { row_stride, col_stride, ..self }
    }

    /// Sets the position of the first matrix's element (0, 0).
    #[must_use]
    pub fn with_offset(self, offset: usize) -> Self {
        Self { offset: offset as isize, ..self }
    }

    /// Sets the number of matrices, and the distance from one to the next.
    #[must_use]
    pub fn with_batch(self, count: usize, batch_stride: isize) -> Self {
        Self { count, batch_stride, ..self }
    }

    /// The rows of each matrix.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The columns of each matrix.
    pub fn cols(&self) -> usize {
        self.cols
    }

    /// The number of matrices.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The position of the first matrix's element (0, 0). It means nothing in an empty layout.
    pub fn offset(&self) -> usize {
        self.offset as usize
    }

    /// The distance from one row to the next.
    pub fn row_stride(&self) -> isize {
        self.row_stride
    }

    /// The distance from one column to the next.
    pub fn col_stride(&self) -> isize {
        self.col_stride
    }

    /// The distance from one matrix to the next.
    pub fn batch_stride(&self) -> isize {
        self.batch_stride
    }

    /// Column-major matrices, one after another.
    pub(crate) fn dense(count: usize, rows: usize, cols: usize) -> Self {
        let (col_stride, batch_stride) = (rows as isize, rows.wrapping_mul(cols) as isize);
        Self { offset: 0, rows, cols, count, row_stride: 1, col_stride, batch_stride }
    }

    fn dimensions(&self) -> [(usize, isize); 3] {
        [
            (self.rows, self.row_stride),
            (self.cols, self.col_stride),
            (self.count, self.batch_stride),
        ]
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.rows == 0 || self.cols == 0 || self.count == 0
    }

    pub(crate) fn elements(&self) -> usize {
        self.rows.saturating_mul(self.cols).saturating_mul(self.count)
    }

    pub(crate) fn is_dense(&self) -> bool {
        let dense = Self::dense(self.count, self.rows, self.cols).dimensions();
        self.dimensions().iter().zip(dense).all(|(own, dense)| own.0 <= 1 || own.1 == dense.1)
    }

    /// Whether walking along a row is the shorter step in memory.
    pub(crate) fn runs_along_rows(&self) -> bool {
        self.col_stride.unsigned_abs() < self.row_stride.unsigned_abs()
    }

    /// The position of an element. The arithmetic wraps because the corner of an empty block may lie
    /// anywhere.
    pub(crate) fn position(&self, matrix: usize, row: usize, col: usize) -> isize {
        let step = |index: usize, stride: isize| (index as isize).wrapping_mul(stride);
        (self.offset.wrapping_add(step(matrix, self.batch_stride)))
            .wrapping_add(step(row, self.row_stride))
            .wrapping_add(step(col, self.col_stride))
    }

    pub(crate) fn transpose(self) -> Self {
        let Self { rows, cols, row_stride, col_stride, .. } = self;
        Self { rows: cols, cols: rows, row_stride: col_stride, col_stride: row_stride, ..self }
    }

    pub(crate) fn reverse_rows(self) -> Self {
        let offset = self.position(0, self.rows.saturating_sub(1), 0);
        Self { offset, row_stride: self.row_stride.wrapping_neg(), ..self }
    }

    /// The least and the greatest position of an element.
    pub(crate) fn ends(&self) -> (i128, i128) {
        let (mut first, mut last) = (self.offset as i128, self.offset as i128);
        for (extent, stride) in self.dimensions() {
            let reach = extent.saturating_sub(1) as i128 * stride as i128;
            first = first.saturating_add(reach.min(0));
            last = last.saturating_add(reach.max(0));
        }
        (first, last)
    }

    /// An address at or before every element, and the layout that counts from there.
    ///
    /// `self` counts from `origin`, in elements of `size` bytes, and may reach to before it.
    pub(crate) fn rebased(self, origin: *mut c_void, size: usize) -> (*mut c_void, Self) {
        match isize::try_from(self.ends().0) {
            Ok(first @ ..0) if !origin.is_null() => (
                origin.wrapping_byte_offset(first.wrapping_mul(size as isize)),
                Self { offset: self.offset.wrapping_sub(first), ..self },
            ),
            _ => (origin, self),
        }
    }

    /// Fails unless every element lies in a buffer of `length` elements.
    pub(crate) fn require_within(&self, length: usize) -> Result<()> {
        let (first, last) = self.ends();
        if self.is_empty() {
            Ok(())
        } else if self.elements() > isize::MAX as usize {
            Err(Error::shape(format!("{self} has more elements than can be counted")))
        } else if first < 0 || last >= length as i128 {
            Err(Error::shape(format!(
                "{self} reaches from element {first} to {last}, in a buffer of {length}"
            )))
        } else {
            Ok(())
        }
    }

    /// Fails unless each stride steps over all that the smaller ones span, as a mutable view needs.
    pub(crate) fn require_distinct(&self) -> Result<()> {
        let mut dimensions = self.dimensions();
        dimensions.sort_unstable_by_key(|(_, stride)| stride.unsigned_abs());
        let mut span = 0usize;
        for (extent, stride) in dimensions.into_iter().filter(|(extent, _)| *extent > 1) {
            if stride.unsigned_abs() <= span && !self.is_empty() {
                return Err(Error::shape(format!("{self} may overlap itself, so it is read-only")));
            }
            span = span.saturating_add(stride.unsigned_abs().saturating_mul(extent - 1));
        }
        Ok(())
    }
}

/// The layout as the subject of a message, such as "a 3×4 matrix with strides (1, 3)".
impl fmt::Display for Layout {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self { offset, rows, cols, count, row_stride, col_stride, batch_stride } = self;
        let strides = format_args!("with strides ({row_stride}, {col_stride})");
        match count {
            1 => write!(formatter, "a {rows}×{cols} matrix {strides}")?,
            _ => write!(
                formatter,
                "a batch of {count} {rows}×{cols} matrices {strides} and batch stride {batch_stride}"
            )?,
        }
        if *offset == 0 { Ok(()) } else { write!(formatter, " at offset {offset}") }
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    #[test]
    fn accepted_layouts_stay_inside_and_never_overlap() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut accepted = 0;
        for _ in 0..20_000 {
            let layout = Layout::column_major(random.usize(1..4), random.usize(1..4))
                .with_strides(random.isize(-6..7), random.isize(-6..7))
                .with_batch(random.usize(1..3), random.isize(-20..21))
                .with_offset(random.usize(..40));
            let positions = (0..layout.elements()).map(|index| {
                let (col, row) = (index / layout.rows, index % layout.rows);
                layout.position(col / layout.cols, row, col % layout.cols)
            });
            let positions: HashSet<isize> = positions.collect();
            let is_inside = positions.iter().all(|index| (0..40).contains(index));
            assert_eq!(layout.require_within(40).is_ok(), is_inside, "{layout:?}");
            if layout.require_distinct().is_ok() {
                assert_eq!(positions.len(), layout.elements(), "{layout:?}");
                accepted += 1;
            }
        }
        assert!(accepted > 10_000);
    }

    #[test]
    fn extents_that_overflow_are_refused() {
        let huge = Layout::column_major(usize::MAX, usize::MAX);
        for layout in [huge, huge.with_strides(0, 0), huge.with_strides(isize::MIN, isize::MIN)] {
            assert!(layout.require_within(usize::MAX).is_err());
        }
        assert!(Layout::column_major(1, 1).with_offset(usize::MAX).require_within(9).is_err());
    }
}
