//! Forward substitution on `cpu`, with SIMD across the right-hand sides.

use std::iter::repeat_n;

use crate::kernels::common::*;

/// The right-hand sides that are solved together: a few SIMD registers' worth.
const LANES: usize = 16;
/// A multiply-add here takes as long as this many in a large product.
const COST: usize = 8;

pub fn run(family: &'static str, l: TriangularView, x: View) -> Result<()> {
    let work = (x.rows() * x.rows() / 2 * COST).saturating_mul(x.cols());
    host::spread(family, &x, work, &|matrix, piece| {
        let is_narrow = x.cols() < LANES / 4;
        let x = x.matrix(matrix).col_range(piece.share(x.cols(), LANES));
        if x.is_empty() {
            return Ok(());
        }
        with_any_scalar!(x.scalar, T => {
            // SAFETY: the pieces are disjoint, and none overlaps the triangle.
            let (triangle, x) = unsafe { (pack_rows::<T>(&l, matrix)?, x.on_host_mut()) };
            if is_narrow {
                solve::<T, 1>(&triangle, l.has_unit_diagonal, x)
            } else {
                solve::<T, LANES>(&triangle, l.has_unit_diagonal, x)
            }
        })
    })
}

/// Copies the triangle row by row, each row ending with its diagonal element.
///
/// # Safety
/// Nothing writes the triangle.
unsafe fn pack_rows<T: Storable>(l: &TriangularView, matrix: usize) -> Result<Vec<T::Computed>> {
    let (order, rows) = (l.view.rows(), l.view.transpose());
    let mut packed = host_with_capacity(order * (order + 1) / 2)?;
    for row in 0..order {
        let of_row = Strided::<T>::of(&rows, matrix, 0..row + 1, row);
        // SAFETY: these are elements of the triangle.
        let element = |col| unsafe { of_row.get(col) };
        packed.extend((0..row).map(element));
        packed.push(if l.has_unit_diagonal { Scalar::ONE } else { element(row) });
    }
    Ok(packed)
}

fn solve<T: Storable, const WIDTH: usize>(
    triangle: &[T::Computed],
    is_unit: bool,
    mut x: faer::MatMut<T>,
) -> Result<()> {
    let mut rows = host_collect(repeat_n([T::Computed::ZERO; WIDTH], x.nrows()))?;
    for first in (0..x.ncols()).step_by(WIDTH) {
        let width = WIDTH.min(x.ncols() - first);
        let mut block = x.as_mut().subcols_mut(first, width);
        for (lanes, row) in rows.iter_mut().zip(block.as_ref().row_iter()) {
            lanes.iter_mut().zip(row.iter()).for_each(|(lane, value)| *lane = value.widen());
        }
        simd!({
            for row in 0..rows.len() {
                let coefficients = &triangle[row * (row + 1) / 2..][..=row];
                let mut lanes = rows[row];
                for (solved, &coefficient) in rows[..row].iter().zip(coefficients) {
                    host::subtract_multiple(&mut lanes, solved, coefficient);
                }
                if !is_unit {
                    Element::divide_all(&mut lanes, coefficients[row]);
                }
                rows[row] = lanes;
            }
        });
        for (lanes, row) in rows.iter().zip(block.as_mut().row_iter_mut()) {
            lanes.iter().zip(row.iter_mut()).for_each(|(lane, value)| *value = T::narrow(*lane));
        }
    }
    Ok(())
}
