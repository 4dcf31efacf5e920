//! C = α·A·X + β·C, on all of C or on one triangle. A may be symmetric or Hermitian.

use pulp::Simd;

use super::columns::{Columns, FEW, in_groups};
use super::lanes::Lanes;
use super::matrix::{Matrix, Padded, Part};
use super::tile::with_height;
use super::{Job, Kernel, Structure, Task};
use crate::kernels::common::*;

pub struct Product;

/// Whether the tiles can go straight to C.
pub fn suits(job: &Job) -> bool {
    let Layout { row_stride, col_stride, .. } = job.output.layout;
    row_stride == 1 || (col_stride == 1 && job.triangle.is_none())
}

impl Kernel for Product {
    #[inline(always)]
    unsafe fn run<T: Element, S: Simd>(
        lanes: Lanes<T, S>,
        job: &Job,
        matrices: Range<usize>,
    ) -> Result<()> {
        let (given, x, c) = (Matrix::<T>::of(&job.a), Matrix::of(&job.x), Matrix::of(&job.output));
        let is_mirrored = job.task == Task::Multiply(Structure::Mirrored);
        let whole = Padded::zeros(lanes, given.rows, if is_mirrored { given.cols } else { 0 })?;
        let a = if is_mirrored { whole.matrix } else { given };
        let (mut conjugates, is_transposed) =
            ([job.a.is_conjugated, job.x.is_conjugated], c.down != 1);
        // Cᵀ = Xᵀ·Aᵀ
        let [left, right, c] = if is_transposed {
            conjugates.reverse();
            [x.transpose(), a.transpose(), c.transpose()]
        } else {
            [a, x, c]
        };
        let is_padded = is_mirrored && !is_transposed;
        let is_outer =
            left.cols == 1 && job.beta == c64::ONE && !conjugates[0] && job.triangle.is_none();
        let height = match (is_outer, job.triangle) {
            (true, _) => left.rows,
            // A taller tile would waste more beside the diagonal.
            (_, Some(_)) => Lanes::<T, S>::TILE_ROWS,
            _ => Lanes::<T, S>::TALL_ROWS,
        };
        let copy = Padded::zeros(lanes, height, left.cols)?;
        let [alpha, beta] = [job.alpha, job.beta].map(T::from_c64);
        let beta = (job.beta != c64::ZERO).then_some(beta);
        let tiles = Tiles { lanes, alpha, beta, conjugates, part: Part::of(job.triangle) };
        for matrix in matrices {
            let [left, right, c] = [left.nth(matrix), right.nth(matrix), c.nth(matrix)];
            // SAFETY: the caller vouches for the operands, and the scratch has their shapes.
            unsafe {
                if is_mirrored {
                    expand(lanes, given.nth(matrix), a, job.is_hermitian);
                }
                for rows in pieces(0..c.rows, height) {
                    let mut strip = left.block(rows.clone(), 0..left.cols);
                    let is_whole =
                        strip.down == 1 && strip.rows.is_multiple_of(Lanes::<T, S>::WIDTH);
                    if !is_whole && !is_padded {
                        strip.copy_in(lanes, Part::ALL, copy.matrix);
                        strip = copy.matrix.block(0..strip.rows, 0..strip.cols);
                    }
                    let is_tall = Lanes::<T, S>::TALL_ROWS > Lanes::<T, S>::TILE_ROWS;
                    match lanes.registers(rows.len()) {
                        _ if is_outer => tiles.add_outer(strip, right, c),
                        3 if is_tall => tiles.multiply::<3>(strip, right, c, rows.start),
                        4 if is_tall => tiles.multiply::<4>(strip, right, c, rows.start),
                        _ => with_height!(lanes, rows.len(), HEIGHT => {
                            tiles.multiply::<HEIGHT>(strip, right, c, rows.start)
                        }),
                    }
                }
                if job.has_real_diagonal {
                    for col in 0..c.cols {
                        *c.at(col, col) = (*c.at(col, col)).without_imaginary_part();
                    }
                }
            }
        }
        Ok(())
    }
}

/// Writes the whole of the matrix whose lower triangle is given, which may be the result's own.
///
/// # Safety
/// That triangle may be read, and `whole` is padded scratch.
#[inline(always)]
pub unsafe fn expand<T: Element, S: Simd>(
    lanes: Lanes<T, S>,
    lower: Matrix<T>,
    whole: Matrix<T>,
    is_hermitian: bool,
) {
    // SAFETY: the caller vouches for both.
    unsafe {
        lower.copy_in(lanes, Part::LOWER, whole);
        for col in 0..whole.cols {
            for row in 0..col {
                *whole.at(row, col) = (*whole.at(col, row)).conjugate_if(is_hermitian);
            }
            if is_hermitian {
                *whole.at(col, col) = (*whole.at(col, col)).without_imaginary_part();
            }
        }
    }
}

/// The coefficients of a product, and the part of C that it writes.
#[derive(Clone, Copy)]
struct Tiles<T, S> {
    lanes: Lanes<T, S>,
    alpha: T,
    /// The factor of the old C, or `None` if C is not read.
    beta: Option<T>,
    conjugates: [bool; 2],
    part: Part,
}

/// # Safety
/// In each method the caller has C alone, and A and B may be read. C's columns are contiguous, and
/// A's are whole registers.
impl<T: Element, S: Simd> Tiles<T, S> {
    /// Computes the strip of C that starts at row `top`, from that strip of A.
    #[inline(always)]
    unsafe fn multiply<const HEIGHT: usize>(
        self,
        a: Matrix<T>,
        b: Matrix<T>,
        c: Matrix<T>,
        top: usize,
    ) {
        let cols_of = |row| self.part.transpose().rows(row, c.cols);
        for cols in
            pieces(cols_of(top).start..cols_of(top + a.rows - 1).end, Lanes::<T, S>::TILE_COLS)
        {
            // SAFETY: the caller vouches for the operands.
            unsafe {
                self.block::<HEIGHT>(a, b.block(0..b.rows, cols.clone()), c, [top, cols.start])
            };
        }
    }

    /// Computes the tile that starts at this row and column of C.
    #[inline(always)]
    unsafe fn block<const HEIGHT: usize>(
        self,
        a: Matrix<T>,
        b: Matrix<T>,
        c: Matrix<T>,
        [top, left]: [usize; 2],
    ) {
        let (Self { lanes, alpha, beta, conjugates, part }, width) = (self, Lanes::<T, S>::WIDTH);
        // SAFETY: the caller vouches for the operands, and the masks keep within C's part.
        unsafe {
            let tile = lanes.tile::<HEIGHT>(a, b, conjugates);
            for (place, sums) in tile.into_iter().enumerate().take(Lanes::<T, S>::TILE_COLS) {
                if place == b.cols {
                    break;
                }
                let (rows, column) = (part.rows(left + place, c.rows), c.at(0, left + place));
                let is_whole = rows.start <= top && top + HEIGHT * width <= rows.end;
                for (register, sum) in sums.into_iter().enumerate() {
                    let row = top + register * width;
                    let mask = if is_whole { None } else { lanes.mask(row, &rows) };
                    let (own, mut new) = (column.wrapping_add(row), lanes.scaled(sum, alpha));
                    if let Some(beta) = beta {
                        new = lanes.add(new, lanes.scaled(lanes.load(mask, own), beta));
                    }
                    lanes.store(mask, own, new);
                }
            }
        }
    }

    /// C += α·a·b, for a column and a row. A tile would spend its time getting ready.
    #[inline(always)]
    unsafe fn add_outer(self, a: Matrix<T>, b: Matrix<T>, c: Matrix<T>) {
        let Self { lanes, alpha, conjugates, .. } = self;
        // SAFETY: the caller vouches for the operands.
        in_groups!(0..c.cols, cols => unsafe {
            let factors = cols.map(|col| (*b.at(0, col)).conjugate_if(conjugates[1]).scaled(alpha));
            let columns = Columns { lanes, starts: cols.map(|col| c.at(0, col)) };
            columns.add_outer(0..c.rows, a.at(0, 0), factors, false);
        });
    }
}
