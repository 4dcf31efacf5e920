//! Takes the eigenvectors of the Schur form back to those of A.

use super::substitution::{Parts, Triangle};
use crate::linalg::common::*;
use crate::linalg::spectral::eigen::schur::{Field, Matrix, exponent_of, largest_part, multiply};

/// The number of vectors that share one product with Z.
const VECTORS_PER_PRODUCT: usize = 64;

/// Calls `take` with each diagonal block of T and Z times its first eigenvector, until `take` returns
/// false. Z is the identity outside the `core`.
pub fn for_each_vector<T: Field>(
    triangle: &Triangle<T>,
    z: &Matrix<T>,
    core: &Range<usize>,
    mut take: impl FnMut(Range<usize>, &mut [c64]) -> Result<bool>,
) -> Result<bool> {
    let order = triangle.t.rows();
    let width = order.min(VECTORS_PER_PRODUCT + 1);
    let (mut x, mut product) = (Matrix::zeros(order, width)?, Matrix::zeros(core.len(), width)?);
    let mut vector = host_zeros::<c64>(order)?;
    let mut done = 0;
    while done < order {
        let group = done..triangle.block_at(order.min(done + VECTORS_PER_PRODUCT) - 1).end;
        let blocks =
            group.clone().filter_map(|k| Some(triangle.block_at(k)).filter(|own| own.start == k));
        x.cols_mut(0..order, 0..group.len()).for_each(|column| column.fill(T::ZERO));
        for own in blocks.clone() {
            triangle.solve(own.clone(), parts(&mut x, own.end, own.start - done..own.end - done));
        }
        // The rows past the group are zero.
        let (rows, cols) = (core.start..group.end.clamp(core.start, core.end), 0..group.len());
        if !rows.is_empty() {
            let z = z.block(0..core.len(), 0..rows.len());
            let to = product.block_mut(0..core.len(), cols.clone());
            multiply(to, z, x.block(rows, cols.clone()))?;
            cols.for_each(|col| x.col_mut(col)[core.clone()].copy_from_slice(product.col(col)));
        }
        for own in blocks {
            let parts = parts(&mut x, order, own.start - done..own.end - done);
            vector.iter_mut().enumerate().for_each(|(row, element)| *element = parts.get(row));
            if !take(own, &mut vector)? {
                return Ok(false);
            }
        }
        done = group.end;
    }
    Ok(true)
}

/// The first rows of one column or two.
fn parts<T: Field>(x: &mut Matrix<T>, rows: usize, cols: Range<usize>) -> Parts<'_, T> {
    let mut columns = x.cols_mut(0..rows, cols);
    let [whole_or_real, imaginary] = [(); 2].map(|()| columns.next().unwrap_or_default());
    Parts { whole_or_real, imaginary }
}

/// Scales a vector to the length 1, with its largest element real and positive.
pub fn normalise(vector: &mut [c64]) {
    simd!({
        let scale = 1f64.ldexp(-exponent_of(largest_part(vector)).max(f64::MIN_EXP));
        let (mut squares, mut largest, mut place) = (0.0, 0.0, 0);
        for (row, element) in vector.iter().enumerate() {
            let square = (element * scale).norm_sqr();
            squares += square;
            if square > largest {
                (largest, place) = (square, row);
            }
        }
        let factor = (vector[place] * scale).conj() / (largest * squares).sqrt();
        // Adding zero clears the sign of a real vector's imaginary parts.
        vector.iter_mut().for_each(|element| *element = *element * scale * factor + c64::ZERO);
        vector[place].im = 0.0;
    })
}
