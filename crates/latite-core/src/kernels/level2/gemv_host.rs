//! The product with a vector on `cpu`, which walks down the columns of the band.

use super::gemv_parameters::{Gemv, Sums};
use super::{MatVec, Mirror};
use crate::kernels::common::*;

/// An element takes as long as this many multiply-adds of a large product.
const COST: usize = 8;
/// The elements of y that are summed together.
const CHUNK: usize = 256;

pub fn multiply(action: MatVec) -> Result<()> {
    let MatVec { x, is_in_place, .. } = action;
    // A single chunk has read all of x before it writes.
    if is_in_place && x.rows() > CHUNK {
        return action.with_x_copied(multiply);
    }
    let (a, sums) = action.by_columns();
    let product = ByColumns { action, a, sums };
    let work = a.cols().saturating_mul(a.width().min(a.rows()).saturating_mul(COST));
    with_any_scalar!(x.scalar, T => match sums {
        Sums::Both if !a.is_narrow() && a.rows() > CHUNK => product.share_columns::<T>(work),
        _ => product.share_chunks::<T>(work),
    })
}

struct ByColumns<'a> {
    action: MatVec<'a>,
    a: Band<'a>,
    sums: Sums,
}

/// Threads take their shares cyclically, since a triangle's rows and columns differ in length.
impl ByColumns<'_> {
    fn share_chunks<T: Storable>(&self, work: usize) -> Result<()> {
        let (y, across) = (self.action.y, self.a.transpose());
        host::spread(Gemv::NAME, &y, work, &|matrix, piece| {
            for first in (piece.index * CHUNK..y.rows()).step_by(piece.of * CHUNK) {
                let own = first..y.rows().min(first + CHUNK);
                let reached = across.rows_of(own.start).start..across.rows_of(own.end - 1).end;
                let cols = if self.sums == Sums::Cols { own.clone() } else { reached };
                let totals = &mut [T::Computed::ZERO; CHUNK][..own.len()];
                // SAFETY: the chunks are disjoint, and nothing writes A or x meanwhile.
                unsafe {
                    cols.for_each(|col| self.add_column::<T>(matrix, col, own.clone(), totals));
                    self.finish::<T>(matrix, first, totals);
                }
            }
        })
    }

    /// Each thread has totals for all of y, so that an element and its image are read once.
    fn share_columns<T: Storable>(&self, work: usize) -> Result<()> {
        let y = self.action.y;
        let sum_share = |matrix, piece: Piece| {
            let mut totals = host_zeros(y.rows())?;
            for col in (piece.index..self.a.cols()).step_by(piece.of) {
                // SAFETY: nothing writes A or x.
                unsafe { self.add_column::<T>(matrix, col, 0..y.rows(), &mut totals) };
            }
            Ok(totals)
        };
        host::spread_and_merge(Gemv::NAME, &y, work, sum_share, |matrix, shares| {
            let [totals, others @ ..] = shares else { return };
            for other in others {
                totals.iter_mut().zip(other).for_each(|(total, term)| *total += *term);
            }
            // SAFETY: this call alone has the matrix.
            unsafe { self.finish::<T>(matrix, 0, totals) }
        })
    }

    /// Adds what a column gives to `totals`, which are the sums for the `own` elements of y.
    ///
    /// # Safety
    /// Nothing writes A or x.
    #[inline(always)]
    unsafe fn add_column<T: Storable>(
        &self,
        matrix: usize,
        col: usize,
        own: Range<usize>,
        totals: &mut [T::Computed],
    ) {
        let (Self { a, sums, .. }, MatVec { mirror, x, .. }) = (self, &self.action);
        let rows = a.plain_rows_of(col, mirror.is_some());
        let operands = |rows: Range<usize>| {
            (
                Strided::<T>::of_band(a, matrix, rows.clone(), col),
                Strided::<T>::of(x, matrix, rows, 0),
            )
        };
        // SAFETY: these are elements of the band, and the elements of x that they multiply.
        unsafe {
            let factor = || Strided::<T>::of(x, matrix, col..col + 1, 0).get(0);
            let shared = rows.start.max(own.start)..rows.end.min(own.end);
            if *sums != Sums::Cols && !shared.is_empty() {
                let totals =
                    totals[shared.start - own.start..shared.end - own.start].iter_mut().enumerate();
                let (column, factor) = (operands(shared).0, factor());
                over_strided!(column => totals.for_each(|(i, sum)| *sum += column.get(i) * factor));
            }
            if *sums != Sums::Rows && own.contains(&col) {
                let ((column, x), flips) = (operands(rows), *mirror == Some(Mirror::Adjoint));
                totals[col - own.start] += over_strided!(column, x => {
                    sum_of(x.length, |i| column.get(i).conjugate_if(flips) * x.get(i))
                });
            }
            if (a.diagonal != Diagonal::Stored || mirror.is_some()) && own.contains(&col) {
                totals[col - own.start] +=
                    factor().scaled(host::band_entry::<T>(a, matrix, col, col));
            }
        }
    }

    /// # Safety
    /// This call alone uses these elements of y.
    unsafe fn finish<T: Storable>(&self, matrix: usize, first: usize, totals: &[T::Computed]) {
        let MatVec { alpha, beta, y, .. } = &self.action;
        let chunk = Strided::<T>::of(y, matrix, first..first + totals.len(), 0);
        let coefficients = [*alpha, *beta].map(T::Computed::from_c64);
        // SAFETY: the caller vouches for them.
        totals
            .iter()
            .enumerate()
            .for_each(|(row, sum)| unsafe { chunk.update(row, coefficients, *sum) });
    }
}
