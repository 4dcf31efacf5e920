//! The diagonal blocks of a Schur form: their eigenvalues, their standard form (LAPACK's `lanv2`) and
//! their exchange (`laexc` and `trexc`).
//!
//! A block has one row or, for a conjugate pair of a real matrix, two.

use std::array;

use super::Schur;
use super::field::{Field, TINY, ULP};
use super::householder::Householder;
use super::small::{Floor, SmallSystem};
use crate::linalg::common::*;

/// An exchange is refused if it would perturb its two blocks by more than this many ulps.
const SWAP_TOLERANCE: f64 = 10.0;

/// The eigenproblem of [[a, b], [c, d]].
pub struct TwoByTwo<T> {
    /// The eigenvalue nearer to a and the one nearer to d, or a conjugate pair with the upper one first.
    pub values: [c64; 2],
    /// The eigenvector of the first value, or `None` if that is complex in a real matrix.
    vector: Option<[T; 2]>,
}

impl<T: Field> TwoByTwo<T> {
    #[inline(always)]
    pub fn of([[a, b], [c, d]]: [[T; 2]; 2]) -> Self {
        if b == T::ZERO || c == T::ZERO {
            return Self { values: [a.to_c64(), d.to_c64()], vector: Some([a - d, c]) };
        }
        let half_gap = (a - d) * 0.5;
        let scale = half_gap.magnitude().max(b.magnitude().sqrt() * c.magnitude().sqrt());
        let [p, q, r] = [half_gap, b, c].map(|element| element / scale);
        let root = (p * p + q * r).to_c64().sqrt() * scale;
        if !T::IS_COMPLEX && root.im != 0.0 {
            let upper = c64::new((d + half_gap).to_c64().re, root.im.abs());
            return Self { values: [upper, upper.conj()], vector: None };
        }
        // With this sign nothing cancels, so a small eigenvalue beside a large one keeps its digits.
        let sign = 1f64.copysign((p.to_c64().conj() * root).re);
        let z = half_gap + T::from_c64(root) * sign;
        let shift = b.over(z) * c;
        Self { values: [(a + shift).to_c64(), (d - shift).to_c64()], vector: Some([z, c]) }
    }
}

/// Turns a Schur form's diagonal into its eigenvalues, given its block of order 2 at each index.
pub fn pair_up<T: Field>(values: &mut [c64], block: impl Fn(usize) -> [[T; 2]; 2]) {
    for index in (0..values.len().saturating_sub(1)).filter(|index| block(*index)[1][0] != T::ZERO)
    {
        values[index..index + 2].copy_from_slice(&TwoByTwo::of(block(index)).values);
    }
}

impl<T: Field> Schur<T> {
    /// The rows of T's diagonal block of order 2 that starts at `first`.
    #[inline(always)]
    pub(super) fn two_by_two(&self, first: usize) -> [[T; 2]; 2] {
        array::from_fn(|row| array::from_fn(|col| self.t[(first + row, first + col)]))
    }

    /// The block of a Schur form that ends here.
    #[inline(always)]
    pub(super) fn block_before(&self, end: usize) -> Range<usize> {
        let is_pair = end >= 2 && self.t[(end - 1, end - 2)] != T::ZERO;
        end - 1 - usize::from(is_pair)..end
    }

    /// The eigenvalue at this index of a Schur form.
    pub fn value(&self, index: usize) -> c64 {
        match self.block_before(index + 1) {
            block if block.len() == 2 => self.value(block.start).conj(),
            _ if index + 1 < self.order() && self.block_before(index + 2).len() == 2 => {
                TwoByTwo::of(self.two_by_two(index)).values[0]
            }
            _ => self.t[(index, index)].to_c64(),
        }
    }

    /// Makes a diagonal block of order 2 triangular or, if it is real and its eigenvalues are not,
    /// gives it equal diagonal elements.
    #[inline(always)]
    pub(super) fn standardise(&mut self, first: usize) {
        let second = first + 1;
        if self.t[(second, first)] == T::ZERO {
            return;
        }
        if TwoByTwo::of(self.two_by_two(first)).vector.is_none() {
            let [[a, b], [c, d]] = self.two_by_two(first).map(|row| row.map(|x| x.to_c64().re));
            let (sum, gap) = (b + c, a - d);
            self.rotate_towards([sum + sum.hypot(gap).copysign(sum), -gap].map(T::from), first);
            self.t[(first, first)] = ((a + d) / 2.0).into();
            self.t[(second, second)] = self.t[(first, first)];
        }
        // Rounding may have made a nearly real pair real.
        if let TwoByTwo { values, vector: Some(vector) } = TwoByTwo::of(self.two_by_two(first)) {
            self.rotate_towards(vector, first);
            [self.t[(first, first)], self.t[(second, second)]] = values.map(T::from_c64);
            self.t[(second, first)] = T::ZERO;
        }
    }

    /// Makes this vector the first of a new basis for a diagonal block of order 2.
    #[inline(always)]
    fn rotate_towards(&mut self, vector: [T; 2], first: usize) {
        let (reflector, _) = Householder::of(vector);
        reflector.apply_within(&mut self.t, first, first..first + 2);
        reflector.apply_around(self, first, first..first + 2);
    }

    /// Moves a block up until it starts at `top`, or an exchange is refused. Returns the block's new
    /// end.
    #[inline(always)]
    pub(super) fn move_up(&mut self, mut block: Range<usize>, top: usize) -> usize {
        while block.start > top {
            let above = self.block_before(block.start);
            let is_swapped = match above.len() {
                1 => self.swap::<2>(above.start, block.len()),
                _ => self.swap::<3>(above.start, block.len()),
            };
            if !is_swapped {
                break;
            }
            block = above.start..above.start + block.len();
        }
        block.end
    }

    /// Exchanges the block A of order N − 1 at `first` with the next one, B, unless that is unstable.
    ///
    /// If A·X − X·B = C, then the columns of [−X; I] span B's invariant subspace in [[A, C], [0, B]].
    /// Their QR factorization rotates that subspace to the front.
    #[inline(always)]
    fn swap<const N: usize>(&mut self, first: usize, lower: usize) -> bool {
        let (upper, both) = (N - 1, first..first + N - 1 + lower);
        let mut old = [[T::ZERO; 4]; 4];
        for (col, saved) in both.clone().zip(&mut old) {
            saved[..both.len()].copy_from_slice(&self.t.col(col)[both.clone()]);
        }
        let x = solve_sylvester(&old, [upper, lower]);
        let basis = |col: usize| -> [T; N] {
            array::from_fn(|row| if row < upper { -x[col * upper + row] } else { T::ZERO })
        };
        let (mut column, mut reflectors) = (basis(0), [Householder::IDENTITY; 2]);
        column[upper] = T::ONE;
        reflectors[0] = Householder::of(column).0;
        if lower == 2 {
            let mut column = reflectors[0].on_column(basis(1));
            column.rotate_left(1);
            column[upper] = T::ONE;
            reflectors[1] = Householder::of(column).0;
        }
        for (start, reflector) in (first..).zip(&reflectors[..lower]) {
            reflector.apply_within(&mut self.t, start, both.clone());
        }

        let largest =
            old.as_flattened().iter().fold(0.0, |max, element| element.magnitude().max(max));
        let tolerance = (SWAP_TOLERANCE * ULP * largest).max(TINY);
        let (split, mut is_stable) = (first + lower, true);
        for element in self.t.cols_mut(split..both.end, first..split).flatten() {
            is_stable &= std::mem::take(element).magnitude() <= tolerance;
        }
        if !is_stable {
            let columns = self.t.cols_mut(both.clone(), both.clone()).zip(&old);
            columns.for_each(|(column, saved)| column.copy_from_slice(&saved[..both.len()]));
            return false;
        }
        for (start, reflector) in (first..).zip(&reflectors[..lower]) {
            reflector.apply_around(self, start, both.clone());
        }
        for (start, order, source) in [(first, lower, upper), (split, upper, 0)] {
            match order {
                1 => self.t[(start, start)] = old[source][source],
                _ => self.standardise(start),
            }
        }
        true
    }
}

/// X by columns, where A·X − X·B = C. The matrix is [[A, C], [0, B]] by columns, with these orders.
#[inline(always)]
fn solve_sylvester<T: Field>(matrix: &[[T; 4]; 4], [upper, lower]: [usize; 2]) -> [T; 4] {
    let mut system = SmallSystem::zeros(upper * lower);
    for (row, col) in (0..lower).flat_map(|col| (0..upper).map(move |row| (row, col))) {
        let equation = &mut system.rows[col * upper + row];
        (0..upper).for_each(|n| equation[col * upper + n] += matrix[n][row]);
        (0..lower).for_each(|n| equation[n * upper + row] -= matrix[upper + col][upper + n]);
        system.rhs[col * upper + row] = matrix[upper + col][row];
    }
    let largest = system.rows.as_flattened().iter().fold(0.0, |max, x| x.magnitude().max(max));
    system.solve(Floor { pivot: (ULP * largest).max(TINY), rhs: 0.0 })
}
