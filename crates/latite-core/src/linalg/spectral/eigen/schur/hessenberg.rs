//! The unblocked reduction to Hessenberg form, as LAPACK's `gehd2`, for a matrix that fits in a cache.

use super::Schur;
use super::field::Field;
use super::matrix::Matrix;
use crate::linalg::common::*;

impl<T: Field> Schur<T> {
    /// Reduces T's leading block of this order, below which its columns are zero.
    pub fn reduce_to_hessenberg(&mut self, end: usize) -> Result<()> {
        let mut scratch = host_zeros::<T>(2 * self.order())?;
        let (v, sums) = scratch.split_at_mut(self.order());
        simd!({
            for head in 1..end.saturating_sub(1) {
                let (column, v) = (&mut self.t.col_mut(head - 1)[head..end], &mut v[head..end]);
                let reflector = Reflector::of(column[0], column[1..].iter().copied());
                for (element, stored) in v.iter_mut().zip(&mut *column) {
                    *element = reflector.vector_from(std::mem::take(stored));
                }
                (v[0], column[0]) = (T::ONE, reflector.beta);
                if reflector.tau == T::ZERO {
                    continue;
                }
                for column in self.t.cols_mut(head..end, head..sums.len()) {
                    let dot = host::dot(v, column);
                    subtract_multiple(column, v, reflector.tau.conjugate() * dot);
                }
                reflect_right(&mut self.t, head, v, reflector.tau, &mut sums[..end]);
                let rows = self.z.rows();
                reflect_right(&mut self.z, head, v, reflector.tau, &mut sums[..rows]);
            }
        });
        Ok(())
    }
}

/// Applies I − τ·v·vᴴ to the columns from `first` on, in as many rows as there are `sums`.
#[inline(always)]
fn reflect_right<T: Field>(x: &mut Matrix<T>, first: usize, v: &[T], tau: T, sums: &mut [T]) {
    if sums.is_empty() {
        return;
    }
    let (rows, cols) = (0..sums.len(), first..first + v.len());
    sums.fill(T::ZERO);
    for (column, &weight) in x.cols_mut(rows.clone(), cols.clone()).zip(v) {
        subtract_multiple(sums, column, -weight);
    }
    for (column, &weight) in x.cols_mut(rows, cols).zip(v) {
        subtract_multiple(column, sums, tau * weight.conjugate());
    }
}
