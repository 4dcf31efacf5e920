//! A matrix in the host's memory, and the ways in which a similarity transforms it.

use std::ops::{Index, IndexMut};

use faer::linalg::matmul::matmul;
use faer::{Accum, MatMut, MatRef, Par};

use super::field::{Field, exponent_of, largest_part};
use crate::kernels::host::prepare_products;
use crate::linalg::common::*;

/// A product in place goes through a copy of this many rows or columns at a time.
const PANEL: usize = 192;

/// A column-major matrix.
#[derive(Default)]
pub struct Matrix<T> {
    elements: Vec<T>,
    rows: usize,
    cols: usize,
    /// The distance between columns.
    pitch: usize,
}

impl<T: Field> Matrix<T> {
    pub fn zeros(rows: usize, cols: usize) -> Result<Self> {
        // With a pitch that is a power of two, a whole row would fall in a few sets of the cache.
        let pitch = if rows.is_multiple_of(32) { rows + 4 } else { rows };
        Ok(Self { elements: host_zeros(pitch.saturating_mul(cols))?, rows, cols, pitch })
    }

    pub fn identity(order: usize) -> Result<Self> {
        let mut identity = Self::zeros(order, order)?;
        (0..order).for_each(|index| identity[(index, index)] = T::ONE);
        Ok(identity)
    }

    pub fn rows(&self) -> usize {
        self.rows
    }

    pub fn cols(&self) -> usize {
        self.cols
    }

    #[inline(always)]
    pub fn col(&self, col: usize) -> &[T] {
        &self.elements[col * self.pitch..][..self.rows]
    }

    #[inline(always)]
    pub fn col_mut(&mut self, col: usize) -> &mut [T] {
        &mut self.elements[col * self.pitch..][..self.rows]
    }

    /// Some rows of each of these columns.
    #[inline(always)]
    pub fn cols_mut(
        &mut self,
        rows: Range<usize>,
        cols: Range<usize>,
    ) -> impl Iterator<Item = &mut [T]> {
        let columns = &mut self.elements[cols.start * self.pitch..cols.end * self.pitch];
        columns.chunks_exact_mut(self.pitch).map(move |column| &mut column[rows.clone()])
    }

    /// Overwrites the top left corner with a block of another matrix, and gives that corner.
    fn copy_of(&mut self, other: &Self, rows: Range<usize>, cols: Range<usize>) -> MatRef<'_, T> {
        for (own, col) in cols.clone().enumerate() {
            self.col_mut(own)[..rows.len()].copy_from_slice(&other.col(col)[rows.clone()]);
        }
        self.block(0..rows.len(), 0..cols.len())
    }

    /// A copy of the rows and columns in this range.
    pub fn diagonal_block(&self, range: Range<usize>) -> Result<Self> {
        let mut block = Self::zeros(range.len(), range.len())?;
        block.copy_of(self, range.clone(), range);
        Ok(block)
    }

    /// Overwrites the diagonal block that starts at `first`.
    pub fn set_diagonal_block(&mut self, first: usize, block: &Self) {
        for col in 0..block.cols {
            self.col_mut(first + col)[first..][..block.rows].copy_from_slice(block.col(col));
        }
    }

    /// The largest real or imaginary part in absolute value, which is NaN if any is.
    pub fn largest_part(&self) -> f64 {
        simd!(largest_part(&self.elements))
    }

    /// Multiplies by 2 to this power.
    pub fn ldexp(&mut self, exponent: i32) {
        if exponent != 0 {
            self.elements.iter_mut().for_each(|element| *element = element.ldexp(exponent));
        }
    }

    /// Brings the largest part to between 1 and 2. Gives the power of two that undoes this.
    pub fn normalise(&mut self) -> i32 {
        let exponent = exponent_of(self.largest_part());
        self.ldexp(-exponent);
        exponent
    }

    /// Exchanges two rows, and the same two columns.
    pub fn swap_indices(&mut self, first: usize, second: usize) {
        if first != second {
            self.cols_mut(0..self.rows, 0..self.cols).for_each(|col| col.swap(first, second));
            let starts = [first, second].map(|col| col * self.pitch);
            (0..self.rows).for_each(|row| self.elements.swap(starts[0] + row, starts[1] + row));
        }
    }

    fn whole(&self) -> MatRef<'_, T> {
        self.block(0..self.rows, 0..self.cols)
    }

    pub fn block(&self, rows: Range<usize>, cols: Range<usize>) -> MatRef<'_, T> {
        MatRef::from_column_major_slice(&self.elements, self.pitch, self.cols).get(rows, cols)
    }

    pub fn block_mut(&mut self, rows: Range<usize>, cols: Range<usize>) -> MatMut<'_, T> {
        MatMut::from_column_major_slice_mut(&mut self.elements, self.pitch, self.cols)
            .get_mut(rows, cols)
    }

    /// Overwrites these rows of the columns from `first` on with their product with U.
    pub fn multiply_right(&mut self, rows: Range<usize>, first: usize, u: &Self) -> Result<()> {
        let (cols, mut copy) = (first..first + u.rows, Self::zeros(PANEL.min(rows.len()), u.rows)?);
        for panel in pieces(rows, PANEL) {
            let x = copy.copy_of(self, panel.clone(), cols.clone());
            multiply(self.block_mut(panel, cols.clone()), x, u.whole())?;
        }
        Ok(())
    }

    /// Overwrites these columns of the rows from `first` on with the product of Uᴴ with them.
    pub fn multiply_left(&mut self, first: usize, cols: Range<usize>, u: &Self) -> Result<()> {
        if cols.is_empty() {
            return Ok(());
        }
        let (rows, mut copy) = (first..first + u.rows, Self::zeros(u.rows, PANEL.min(cols.len()))?);
        let adjoint = u.adjoint()?;
        for panel in pieces(cols, PANEL) {
            let x = copy.copy_of(self, rows.clone(), panel.clone());
            multiply(self.block_mut(rows.clone(), panel), adjoint.whole(), x)?;
        }
        Ok(())
    }

    fn from_fn(rows: usize, cols: usize, element: impl Fn(usize, usize) -> T) -> Result<Self> {
        let mut matrix = Self::zeros(rows, cols)?;
        for col in 0..cols {
            matrix
                .col_mut(col)
                .iter_mut()
                .enumerate()
                .for_each(|(row, own)| *own = element(row, col));
        }
        Ok(matrix)
    }

    pub fn adjoint(&self) -> Result<Self> {
        Self::from_fn(self.cols, self.rows, |row, col| self[(col, row)].conjugate())
    }

    pub fn map<To: Field>(&self, map: impl Fn(T) -> To) -> Result<Matrix<To>> {
        Matrix::from_fn(self.rows, self.cols, |row, col| map(self[(row, col)]))
    }

    /// The last row and column first.
    pub fn reversed(&self) -> Result<Self> {
        Self::from_fn(self.rows, self.cols, |row, col| {
            self[(self.rows - 1 - row, self.cols - 1 - col)]
        })
    }
}

/// C = A·B
pub fn multiply<T: Field>(c: MatMut<T>, a: MatRef<T>, b: MatRef<T>) -> Result<()> {
    if a.ncols() > 0 {
        prepare_products()?;
        matmul(c, Accum::Replace, a, b, T::ONE, Par::Seq);
    }
    Ok(())
}

impl<T> Index<(usize, usize)> for Matrix<T> {
    type Output = T;

    #[inline(always)]
    fn index(&self, (row, col): (usize, usize)) -> &T {
        &self.elements[col * self.pitch + row]
    }
}

impl<T> IndexMut<(usize, usize)> for Matrix<T> {
    #[inline(always)]
    fn index_mut(&mut self, (row, col): (usize, usize)) -> &mut T {
        &mut self.elements[col * self.pitch + row]
    }
}
