//! Reflectors of two or three elements, which chase bulges and swap blocks.

use std::array;

use super::Schur;
use super::field::Field;
use super::matrix::Matrix;
use crate::linalg::common::*;

/// P = I − τ·v·vᴴ, where v starts with 1.
#[derive(Clone, Copy)]
pub struct Householder<T, const N: usize> {
    v: [T; N],
    /// τ·vᴴ
    w: [T; N],
}

impl<T: Field, const N: usize> Householder<T, N> {
    pub const IDENTITY: Self = Self { v: [T::ZERO; N], w: [T::ZERO; N] };

    /// The reflector whose adjoint takes x to (β, 0, …), and that β.
    #[inline(always)]
    pub fn of(x: [T; N]) -> (Self, T) {
        let reflector = Reflector::of(x[0], x[1..].iter().copied());
        let v = array::from_fn(|n| if n == 0 { T::ONE } else { reflector.vector_from(x[n]) });
        (Self { v, w: v.map(|element| reflector.tau * element.conjugate()) }, reflector.beta)
    }

    /// Whether the reflector mixes no rows.
    #[inline(always)]
    pub fn is_diagonal(&self) -> bool {
        self.w[1..].iter().all(|element| *element == T::ZERO)
    }

    /// x·P, for a row x.
    #[inline(always)]
    pub fn on_row(&self, x: [T; N]) -> [T; N] {
        let sum = (1..N).fold(x[0], |sum, n| sum + x[n] * self.v[n]);
        array::from_fn(|n| x[n] - sum * self.w[n])
    }

    /// Pᴴ·x, for a column x.
    #[inline(always)]
    pub fn on_column(&self, x: [T; N]) -> [T; N] {
        Self { v: self.v.map(T::conjugate), w: self.w.map(T::conjugate) }.on_row(x)
    }

    /// Applies Pᴴ to the rows from `first` on, within these columns.
    #[inline(always)]
    pub fn apply_left(&self, matrix: &mut Matrix<T>, first: usize, cols: Range<usize>) {
        for x in matrix.cols_mut(first..first + N, cols) {
            let reflected = self.on_column(array::from_fn(|n| x[n]));
            x.copy_from_slice(&reflected);
        }
    }

    /// Applies P to the columns from `first` on, within these rows.
    #[inline(always)]
    pub fn apply_right(&self, matrix: &mut Matrix<T>, rows: Range<usize>, first: usize) {
        if rows.is_empty() {
            return;
        }
        let (length, mut columns) = (rows.len(), matrix.cols_mut(rows, first..first + N));
        let mut next = || &mut columns.next().unwrap_or_default()[..length];
        let columns: [&mut [T]; N] = array::from_fn(|_| next());
        #[expect(clippy::needless_range_loop, reason = "it indexes each of the columns")]
        for row in 0..length {
            let reflected = self.on_row(array::from_fn(|n| columns[n][row]));
            (0..N).for_each(|n| columns[n][row] = reflected[n]);
        }
    }

    /// Applies the similarity to a diagonal block of T alone. P starts at the index `first`.
    #[inline(always)]
    pub fn apply_within(&self, t: &mut Matrix<T>, first: usize, block: Range<usize>) {
        self.apply_left(t, first, block.clone());
        self.apply_right(t, block, first);
    }

    /// Applies the similarity to the rest: what lies above and beside that block, and Z.
    #[inline(always)]
    pub fn apply_around(&self, schur: &mut Schur<T>, first: usize, block: Range<usize>) {
        let kept = schur.kept_around(&block);
        self.apply_left(&mut schur.t, first, block.end..kept.end);
        self.apply_right(&mut schur.t, kept.start..block.start, first);
        let rows = 0..schur.z.rows();
        self.apply_right(&mut schur.z, rows, first);
    }
}
