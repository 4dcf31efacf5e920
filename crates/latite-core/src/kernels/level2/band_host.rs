//! The product of a small triangle with many columns on `cpu`, with SIMD across the columns.

use super::{MatVec, Mirror};
use crate::kernels::common::*;

/// The columns that are multiplied together: a few SIMD registers' worth.
const LANES: usize = 16;
/// A multiply-add here takes as long as this many in a large product.
const COST: usize = 4;

pub fn multiply(family: &'static str, action: MatVec) -> Result<()> {
    let MatVec { a, y, .. } = action;
    let work = (a.rows() * a.width() * COST).saturating_mul(y.cols());
    host::spread(family, &y, work, &|matrix, piece| {
        // SAFETY: the pieces are disjoint, and none overlaps A.
        with_any_scalar!(y.scalar, T => unsafe { multiply_share::<T>(&action, matrix, piece) })
    })
}

/// # Safety
/// This call alone uses its share of the columns of Y, and nothing writes A or its columns of X.
unsafe fn multiply_share<T: Storable>(
    action: &MatVec,
    matrix: usize,
    piece: host::Piece,
) -> Result<()> {
    let MatVec { alpha, a, mirror, x, beta, y, .. } = *action;
    let share = piece.share(y.cols(), LANES);
    let mut elements = host_zeros::<[T::Computed; LANES]>(x.rows() + y.rows())?;
    let (factors, sums) = elements.split_at_mut(x.rows());
    let coefficients = [alpha, beta].map(T::Computed::from_c64);
    for lanes in pieces(share, LANES).map(Iterator::enumerate) {
        for (lane, col) in lanes.clone() {
            let column = Strided::<T>::of(&x, matrix, 0..x.rows(), col);
            // SAFETY: the caller vouches for the column.
            (0..x.rows()).for_each(|row| factors[row][lane] = unsafe { column.get(row) });
        }
        simd!({
            let transpose = a.transpose();
            // SAFETY: it is given only elements of the band.
            let entry = |row, col| unsafe { host::band_entry::<T>(&a, matrix, row, col) };
            for (row, sums) in sums.iter_mut().enumerate() {
                let diagonal = entry(row, row);
                let mut own = factors[row].map(|factor| factor.scaled(diagonal));
                for k in transpose.plain_rows_of(row, true) {
                    host::subtract_multiple(&mut own, &factors[k], -entry(row, k));
                }
                for k in mirror.map_or(0..0, |_| a.plain_rows_of(row, true)) {
                    let image = entry(k, row).conjugate_if(mirror == Some(Mirror::Adjoint));
                    host::subtract_multiple(&mut own, &factors[k], -image);
                }
                *sums = own;
            }
        });
        for (lane, col) in lanes {
            let column = Strided::<T>::of(&y, matrix, 0..y.rows(), col);
            // SAFETY: the caller vouches for the column.
            (0..y.rows())
                .for_each(|row| unsafe { column.update(row, coefficients, sums[row][lane]) });
        }
    }
    Ok(())
}
