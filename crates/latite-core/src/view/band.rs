//! The one form in which kernels take dense, triangular, banded and packed matrices.

use std::ops::Range;

use super::{Part, Triangle, TriangularView, View};
use crate::plan::c_enum;

c_enum! {
    /// What the elements of the diagonal stand for.
    pub(crate) enum Diagonal {
        Stored,
        /// The diagonal is all ones, and is not read.
        One,
        RealPart,
    }
}

/// A matrix of which only some diagonals are stored. The rest is zero, or is their mirror image.
///
/// LAPACK's band storage is an ordinary view whose columns are one element closer together. In packed
/// storage the columns change in length, which adds a quadratic term to their starts. So only the
/// elements of `view` that are in the band need lie in live memory.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Band<'a> {
    pub view: View<'a>,
    /// The greatest row − column that is stored. It may be negative in a block off the diagonal.
    pub below: isize,
    /// The greatest column − row.
    pub above: isize,
    /// The quadratic terms of packed storage: row k starts `packing[0]`·k·(k + 1)/2 elements past
    /// where its stride puts it, and column k likewise with `packing[1]`.
    pub packing: [isize; 2],
    /// How the diagonal is read. Unless that is `Stored`, the band is a square triangle that ends at
    /// the diagonal.
    pub diagonal: Diagonal,
}

/// A bandwidth that exceeds that of any matrix in memory, and is small enough that sums cannot
/// overflow.
const EVERY_DIAGONAL: isize = 1 << 60;

fn triangle_number(index: usize) -> isize {
    (index as u128 * (index as u128 + 1) / 2) as isize
}

impl<'a> From<View<'a>> for Band<'a> {
    fn from(view: View<'a>) -> Self {
        let (below, above) = (EVERY_DIAGONAL, EVERY_DIAGONAL);
        Self { view, below, above, packing: [0; 2], diagonal: Diagonal::Stored }
    }
}

impl<'a> From<TriangularView<'a>> for Band<'a> {
    fn from(TriangularView { view, triangle, has_unit_diagonal }: TriangularView<'a>) -> Self {
        let diagonal = if has_unit_diagonal { Diagonal::One } else { Diagonal::Stored };
        match triangle {
            Triangle::Lower => Self { above: 0, diagonal, ..view.into() },
            Triangle::Upper => Self { below: 0, diagonal, ..view.into() },
        }
    }
}

impl<'a> Band<'a> {
    pub fn of_part(view: View<'a>, part: Part) -> Self {
        match part {
            Part::Whole => view.into(),
            Part::Triangle(triangle) => view.triangular(triangle).into(),
            Part::UnitTriangle(triangle) => view.triangular(triangle).unit_diagonal().into(),
        }
    }

    /// A matrix in LAPACK's band storage: column j of `storage` holds its column j, with the diagonal
    /// in row `above`.
    pub fn in_band_storage(storage: View<'a>, rows: usize, above: usize) -> Self {
        let (mut view, below) = (storage, storage.rows() - 1 - above);
        view.layout.offset = storage.layout.position(0, above, 0);
        view.layout.col_stride = view.layout.col_stride.wrapping_sub(view.layout.row_stride);
        view.layout.rows = rows;
        let [below, above] = [below, above].map(|count| (count as isize).min(EVERY_DIAGONAL));
        Self { below, above, ..view.into() }
    }

    /// A triangle in packed storage. The one column of `storage` holds the columns of the triangle,
    /// one after another.
    pub fn in_packed_storage(storage: View<'a>, order: usize, triangle: Triangle) -> Self {
        let (mut view, step) = (storage, storage.layout.row_stride);
        let (col_stride, packing) = match triangle {
            Triangle::Lower => (step.wrapping_mul(order as isize), step.wrapping_neg()),
            Triangle::Upper => (0, step),
        };
        (view.layout.rows, view.layout.cols, view.layout.col_stride) = (order, order, col_stride);
        Self { packing: [0, packing], ..view.triangular(triangle).into() }
    }

    pub fn rows(&self) -> usize {
        self.view.rows()
    }

    pub fn cols(&self) -> usize {
        self.view.cols()
    }

    /// The most elements that a row or a column has in the band.
    pub fn width(&self) -> usize {
        ((self.below + self.above + 1).max(0) as usize).min(self.rows().max(self.cols()))
    }

    /// Whether most rows and columns end at the band's edges on both sides, and not at the matrix's.
    pub fn is_narrow(&self) -> bool {
        self.width() < self.rows().min(self.cols())
    }

    /// The rows of a column that are in the band.
    #[inline]
    pub fn rows_of(&self, col: usize) -> Range<usize> {
        let clipped = |row: isize| (row.max(0) as usize).min(self.rows());
        let top = clipped(col as isize - self.above);
        top..clipped(col as isize + self.below + 1).max(top)
    }

    /// The rows of a column that are in the band, less a diagonal that is implied or is shared with
    /// the mirror image.
    #[inline]
    pub fn plain_rows_of(&self, col: usize, is_mirrored: bool) -> Range<usize> {
        let rows = self.rows_of(col);
        match self.above {
            _ if self.diagonal == Diagonal::Stored && !is_mirrored => rows,
            0 => rows.start + 1..rows.end,
            _ => rows.start..rows.end - 1,
        }
    }

    #[inline]
    pub fn position(&self, matrix: usize, row: usize, col: usize) -> isize {
        let packed_offset =
            |packing: isize, index: usize| packing.wrapping_mul(triangle_number(index));
        (self.view.layout.position(matrix, row, col))
            .wrapping_add(packed_offset(self.packing[0], row))
            .wrapping_add(packed_offset(self.packing[1], col))
    }

    /// Whether the matrix is better traversed by rows than by columns.
    pub fn runs_along_rows(&self) -> bool {
        match (self.packing, self.rows(), self.cols()) {
            ([0, 0], 1, 2..) => true,
            ([0, 0], _, 2..) => self.view.layout.runs_along_rows(),
            ([row_packing, _], ..) => row_packing != 0,
        }
    }

    pub fn transpose(self) -> Self {
        let Self { view, below, above, packing: [row_packing, col_packing], .. } = self;
        Self {
            view: view.transpose(),
            below: above,
            above: below,
            packing: [col_packing, row_packing],
            ..self
        }
    }

    pub fn conjugate_if(self, condition: bool) -> Self {
        Self { view: self.view.conjugate_if(condition), ..self }
    }

    pub fn with_diagonal(self, diagonal: Diagonal) -> Self {
        Self { diagonal, ..self }
    }

    /// Like [`View::paired_with`].
    pub fn paired_with(self, output: &View) -> Self {
        Self { view: self.view.paired_with(output), ..self }
    }

    /// A block that lies along the diagonal, or does not meet it.
    pub fn block(self, rows: Range<usize>, cols: Range<usize>) -> Self {
        let (row, col) = (rows.start as isize, cols.start as isize);
        let mut view = self.view.block(rows.clone(), cols.clone());
        view.layout.offset = self.position(0, rows.start, cols.start);
        view.layout.row_stride += self.packing[0] * row;
        view.layout.col_stride += self.packing[1] * col;
        let diagonal = if row == col { self.diagonal } else { Diagonal::Stored };
        let (below, above) = (self.below - (row - col), self.above + (row - col));
        Self { view, below, above, diagonal, ..self }
    }

    /// The band with its rows and its columns in reverse order. It must not be empty.
    pub fn reversed(self) -> Self {
        let (mut view, [rows, cols]) = (self.view.reversed(), [self.rows(), self.cols()]);
        view.layout.offset = self.position(0, rows - 1, cols - 1);
        view.layout.row_stride -= self.packing[0] * rows as isize;
        view.layout.col_stride -= self.packing[1] * cols as isize;
        let excess = rows as isize - cols as isize;
        Self { view, below: self.above + excess, above: self.below - excess, ..self }
    }
}

#[cfg(test)]
mod tests {
    use latite_device::Memory;

    use super::*;
    use crate::base::ScalarType;
    use crate::plan::Device;
    use crate::view::Layout;

    fn positions(band: Band) -> Vec<isize> {
        let column = |col| band.rows_of(col).map(move |row| band.position(0, row, col));
        (0..band.cols()).flat_map(column).collect()
    }

    #[test]
    fn cells_lie_where_lapack_has_them_also_in_blocks_and_backwards() {
        let device = Device::cpu().unwrap();
        let storage = |rows, cols| {
            View::new(&device, Memory(0), ScalarType::F32, Layout::column_major(rows, cols))
        };
        let banded = Band::in_band_storage(storage(3, 4), 3, 1);
        assert_eq!(positions(banded), [1, 2, 3, 4, 5, 6, 7, 9]);
        assert_eq!(positions(banded.block(1..3, 0..1)), [2]);

        let [lower, upper] = [Triangle::Lower, Triangle::Upper]
            .map(|triangle| Band::in_packed_storage(storage(10, 1), 4, triangle));
        for packed in [lower, upper] {
            assert_eq!(positions(packed), Vec::from_iter(0..10));
            assert_eq!(positions(packed.reversed()), Vec::from_iter((0..10).rev()));
        }
        assert_eq!(positions(lower.block(2..4, 1..2)), [5, 6]);
        assert_eq!(positions(upper.transpose().block(1..4, 1..4)), [2, 4, 7, 5, 8, 9]);
    }
}
