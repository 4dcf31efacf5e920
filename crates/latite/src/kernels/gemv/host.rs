//! The product with a vector on `cpu`. Each thread walks down its share of the columns.

use super::{Action, Gemv, Mirror, Sums};
use crate::device::Family;
use crate::kernels::host::{self, Element, Line, Storable, over_lines, sum_of};
use crate::matrix::{Band, Diagonal};
use crate::{Result, Scalar, with_any_scalar};

/// A cell takes as long as this many multiply-adds of a large product.
const COST: usize = 8;

pub fn multiply(action: Action) -> Result<()> {
    with_any_scalar!(action.y.scalar, T => multiply_as::<T>(action))
}

fn multiply_as<T: Storable>(action: Action) -> Result<()> {
    let (Action { alpha, x, beta, y, .. }, (a, sums)) = (action, action.by_columns());
    let work = a.cols().saturating_mul(a.width().min(a.rows()) * COST);
    let sum_share = |matrix, piece: host::Piece| {
        // SAFETY: nothing is written until every piece of the matrix has ended.
        let x = unsafe { Line::<T>::of(&x, matrix, 0..x.rows(), 0).to_vec() };
        let mut totals = vec![T::Computed::ZERO; y.rows()];
        // In turn, since the columns of a triangle differ in length.
        for col in (piece.index..a.cols()).step_by(piece.of) {
            // SAFETY: as before.
            unsafe { add_column::<T>(&a, sums, action.mirror, (matrix, col), &x, &mut totals) };
        }
        totals
    };
    host::spread_and_merge(Gemv::NAME, &y, work, sum_share, |matrix, shares| {
        let line = Line::<T>::of(&y, matrix, 0..y.rows(), 0);
        let coefficients = [alpha, beta].map(T::Computed::from_c64);
        for row in 0..y.rows() {
            let sum = shares[1..].iter().fold(shares[0][row], |sum, share| sum + share[row]);
            // SAFETY: this call alone has the matrix.
            unsafe { line.update(row, coefficients, sum) };
        }
    })
}

/// # Safety
/// Nothing writes the band.
unsafe fn add_column<T: Storable>(
    a: &Band,
    sums: Sums,
    mirror: Option<Mirror>,
    (matrix, col): (usize, usize),
    x: &[T::Computed],
    totals: &mut [T::Computed],
) {
    let rows = a.plain_rows_of(col, mirror.is_some());
    let column = Line::<T>::of_band(a, matrix, rows.clone(), col);
    // SAFETY: these are cells of the band.
    unsafe {
        if sums != Sums::Cols {
            let (totals, factor) = (totals[rows.clone()].iter_mut().enumerate(), x[col]);
            over_lines!(column => totals.for_each(|(i, sum)| *sum += column.get(i) * factor));
        }
        if sums != Sums::Rows {
            let (x, flips) = (&x[rows], mirror == Some(Mirror::Adjoint));
            totals[col] += over_lines!(column => {
                sum_of(x.len(), |i| column.get(i).conjugate_if(flips) * *x.get_unchecked(i))
            });
        }
        if a.diagonal != Diagonal::Stored || mirror.is_some() {
            totals[col] += x[col].scaled(host::band_entry::<T>(a, matrix, col, col));
        }
    }
}
