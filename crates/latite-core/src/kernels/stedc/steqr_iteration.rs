//! The QR iteration for the host. `steqr.cl` explains the method.
//!
//! With no warp to keep together, this applies each rotation at once, and reads a block backwards in
//! place.

use crate::kernels::host::power_of_two;

/// LAPACK gives up after this many sweeps too. A value usually takes about two.
pub const MAX_SWEEPS_PER_VALUE: usize = 30;

// The kernel explains these three.
const HEADROOM: f64 = power_of_two(200);
const MIN_ELEMENT: f64 = HEADROOM * f64::MIN_POSITIVE;
const MIN_GRADE: f64 = 100.0;
/// 2⁶⁰⁰, which lifts a pair of numbers whose squares would underflow.
const RESCALE: f64 = power_of_two(600);

pub struct Node {
    pub is_bidiagonal: bool,
    pub diagonal: Vec<f64>,
    pub off_diagonal: Vec<f64>,
    /// A column-major matrix for each side that is wanted.
    pub vectors: Vec<Vec<f64>>,
}

/// An unreduced block, in the direction of its sweep.
#[derive(Clone, Copy)]
struct Block {
    from: usize,
    to: usize,
}

impl Block {
    /// The block's order less 1.
    fn last(self) -> usize {
        self.from.abs_diff(self.to)
    }

    fn reversed(self) -> Self {
        Self { from: self.to, to: self.from }
    }

    fn runs_backwards(self) -> bool {
        self.to < self.from
    }

    /// The node's index for the block's nth diagonal element.
    fn d(self, n: usize) -> usize {
        if self.runs_backwards() { self.from - n } else { self.from + n }
    }

    /// The node's index for the block's nth off-diagonal element.
    fn e(self, n: usize) -> usize {
        self.d(n) - usize::from(self.runs_backwards())
    }
}

/// How far Wilkinson's shift is below the last element of [[last + 2·gap, e], [e, last]].
fn shift_below_last(gap: f64, e: f64) -> f64 {
    let ratio = gap / e;
    e / (ratio + (ratio * ratio + 1.0).sqrt().copysign(ratio))
}

impl Node {
    /// Diagonalises the node, and says whether it converged. Only a whole matrix is worth the relative
    /// tests, since merges would lose the digits that those keep.
    #[inline(always)]
    pub fn iterate(&mut self, is_whole: bool) -> bool {
        let Some(last) = self.diagonal.len().checked_sub(1) else { return true };
        self.diagonal
            .iter_mut()
            .chain(&mut self.off_diagonal)
            .for_each(|element| *element *= HEADROOM);
        let (whole, max_iterations) =
            (Block { from: 0, to: last }, MAX_SWEEPS_PER_VALUE * (last + 1));
        let whole_norm = self.norm_of(whole).max(HEADROOM);
        // The rows from `plain` on are not graded, and have this norm.
        let mut plain = if is_whole && self.is_graded(whole, whole_norm) { last } else { 0 };
        let (mut norm, mut runs_backwards) = (whole_norm, false);
        let mut block = Block { from: usize::MAX, to: last };
        for iteration in 0..=max_iterations {
            if iteration == max_iterations / 2 {
                (plain, norm) = (0, whole_norm);
            }
            let (earlier_first, mut is_graded) = (block.from, false);
            block = self.last_block(plain, block.to, self.tolerance() * norm);
            if (1..=plain).contains(&block.to) {
                self.split_relatively(block.to);
                block = self.last_block(0, block.to, MIN_ELEMENT);
                norm = self.norm_of(block);
                is_graded = self.is_graded(block, norm);
                plain = if is_graded { plain } else { block.from };
                if block.to < earlier_first {
                    let [first, last] = [block, block.reversed()].map(|from| self.row(from, 0));
                    runs_backwards =
                        first[0].abs() + first[1].abs() < last[0].abs() + last[1].abs();
                }
            }
            let directed = if runs_backwards { block.reversed() } else { block };
            match (self.is_bidiagonal, is_graded) {
                _ if block.to == 0 => break,
                (true, true) => self.chase_bidiagonal(directed, norm, MIN_ELEMENT, true),
                (true, false) => self.chase_bidiagonal(block, norm, self.tolerance() * norm, false),
                (false, true) => self.factor_shifted(directed),
                (false, false) => self.chase_tridiagonal(block),
            }
        }
        self.diagonal.iter_mut().for_each(|value| *value /= HEADROOM);
        block.to == 0
    }

    /// The last block that has not converged, among the rows from `top` to `last`.
    fn last_block(&self, top: usize, mut last: usize, negligible: f64) -> Block {
        while last > top && self.off_diagonal[last - 1].abs() <= negligible {
            last -= 1;
        }
        let first = (top..last).rfind(|&row| self.off_diagonal[row].abs() <= negligible);
        Block { from: first.map_or(top.min(last), |gap| gap + 1), to: last }
    }

    fn norm_of(&self, block: Block) -> f64 {
        (0..=block.last())
            .flat_map(|n| self.row(block, n))
            .fold(0.0, |norm, element| element.abs().max(norm))
    }

    fn tolerance(&self) -> f64 {
        f64::EPSILON * if self.is_bidiagonal { 2.0 } else { 1.0 }
    }

    fn is_graded(&mut self, block: Block, norm: f64) -> bool {
        if self.is_bidiagonal {
            return self.least_value(block, 0.0) * MIN_GRADE * ((block.last() + 1) as f64) < norm;
        }
        let off_diagonal =
            |n: usize| if n < block.last() { self.off_diagonal[block.e(n)].abs() } else { 0.0 };
        let row = |n: usize| {
            off_diagonal(n.wrapping_sub(1)) + self.diagonal[block.d(n)].abs() + off_diagonal(n)
        };
        (0..=block.last()).any(|n| row(n) * MIN_GRADE < norm)
    }

    /// Estimates a bidiagonal block's least singular value, and clears each off-diagonal element
    /// that changes no value by more than `tolerance` of itself.
    fn least_value(&mut self, block: Block, tolerance: f64) -> f64 {
        let mut bound = self.diagonal[block.from].abs();
        (0..block.last()).fold(bound, |least, n| {
            let off_diagonal = &mut self.off_diagonal[block.e(n)];
            if off_diagonal.abs() <= tolerance * bound {
                *off_diagonal = 0.0;
            }
            let share =
                if *off_diagonal == 0.0 { 1.0 } else { bound / (bound + off_diagonal.abs()) };
            bound = self.diagonal[block.d(n + 1)].abs() * share;
            least.min(bound)
        })
    }

    fn split_relatively(&mut self, last: usize) {
        let tolerance = self.tolerance();
        if self.is_bidiagonal {
            self.least_value(Block { from: 0, to: last }, tolerance);
            self.least_value(Block { from: last, to: 0 }, tolerance);
            return;
        }
        for (off_diagonal, pair) in
            self.off_diagonal[..last].iter_mut().zip(self.diagonal.windows(2))
        {
            if off_diagonal.abs() <= tolerance * pair[0].abs().sqrt() * pair[1].abs().sqrt() {
                *off_diagonal = 0.0;
            }
        }
    }

    /// Finds the rotation that takes (x, y) to (length, 0), and applies it to a side's vectors n and
    /// n + 1 of a block. Gives the cosine, the sine and the length.
    #[inline(always)]
    fn rotate(&mut self, [x, y]: [f64; 2], block: Block, n: usize, side: usize) -> [f64; 3] {
        if y == 0.0 {
            return [1.0, 0.0, x];
        }
        let [scale, unscale] =
            if x * x + y * y < 1e-270 { [RESCALE, 1.0 / RESCALE] } else { [1.0; 2] };
        let (x, y, size) = (x * scale, y * scale, self.diagonal.len());
        let length = (x * x + y * y).sqrt().copysign(x);
        let [cosine, sine] = [x / length, y / length];
        if let Some(vectors) = self.vectors.get_mut(side) {
            let (first, second) = vectors[block.e(n) * size..][..2 * size].split_at_mut(size);
            let sine = if block.runs_backwards() { -sine } else { sine };
            for (x, y) in first.iter_mut().zip(second) {
                (*x, *y) = (cosine * *x + sine * *y, cosine * *y - sine * *x);
            }
        }
        [cosine, sine, length * unscale]
    }

    /// A block's nth diagonal element, and the one that joins it to the next.
    #[inline(always)]
    fn row(&self, block: Block, n: usize) -> [f64; 2] {
        [
            self.diagonal[block.d(n)],
            if n < block.last() { self.off_diagonal[block.e(n)] } else { 0.0 },
        ]
    }

    #[inline(always)]
    fn factor_shifted(&mut self, block: Block) {
        let (last, end) = (block.last(), self.diagonal[block.to]);
        let [near, coupling] = self.row(block, last - 1);
        let below_last = shift_below_last((near - end) / 2.0, coupling);
        let mut pivot = (self.diagonal[block.from] - end) + below_last;
        let (mut on_diagonal, mut previous) = (pivot, [1.0, 0.0]);
        for n in 0..last {
            let (next, off_diagonal) =
                (self.diagonal[block.d(n + 1)], self.off_diagonal[block.e(n)]);
            let [cosine, sine, length] = self.rotate([pivot, off_diagonal], block, n, 0);
            if n > 0 {
                self.off_diagonal[block.e(n - 1)] = previous[1] * length;
            }
            pivot = cosine * ((next - end) + below_last) - sine * (previous[0] * off_diagonal);
            self.diagonal[block.d(n)] = on_diagonal + (next - cosine * pivot);
            (on_diagonal, previous) = (cosine * pivot, [cosine, sine]);
        }
        self.diagonal[block.to] = end + (on_diagonal - below_last);
        self.off_diagonal[block.e(last - 1)] = previous[1] * pivot;
    }

    #[inline(always)]
    fn chase_tridiagonal(&mut self, block: Block) {
        let (last, end) = (block.last(), self.diagonal[block.to]);
        let ([mut diagonal, mut off_diagonal], [near, coupling]) =
            (self.row(block, 0), self.row(block, last - 1));
        let (mut x, mut y) =
            ((diagonal - end) + shift_below_last((near - end) / 2.0, coupling), off_diagonal);
        for n in 0..last {
            let [next_diagonal, next_beside] = self.row(block, n + 1);
            let [cosine, sine, length] = self.rotate([x, y], block, n, 0);
            if n > 0 {
                self.off_diagonal[block.e(n - 1)] = length;
            }
            let r = (next_diagonal - diagonal) * sine + 2.0 * cosine * off_diagonal;
            self.diagonal[block.d(n)] = diagonal + sine * r;
            (x, y) = (cosine * r - off_diagonal, sine * next_beside);
            (diagonal, off_diagonal) = (next_diagonal - sine * r, cosine * next_beside);
        }
        (self.diagonal[block.to], self.off_diagonal[block.e(last - 1)]) = (diagonal, x);
    }

    #[inline(always)]
    fn chase_bidiagonal(&mut self, block: Block, norm: f64, negligible: f64, is_graded: bool) {
        let elements =
            self.diagonal[block.from.min(block.to)..=block.from.max(block.to)].iter_mut();
        let zeros = elements
            .filter(|element| element.abs() <= negligible)
            .map(|element| *element = 0.0)
            .count();
        let (last, end) = (block.last(), self.diagonal[block.to]);
        let is_unshifted = zeros > 0 || is_graded;

        let ([mut diagonal, mut off_diagonal], [near, coupling]) =
            (self.row(block, 0), self.row(block, last - 1));
        let (mut x, mut y, mut weight) = (diagonal, off_diagonal, 1.0);
        if !is_unshifted {
            let less_end = |element: f64| (element - end) * ((element + end) / norm);
            let gap = (less_end(near) + coupling * (coupling / norm)) / 2.0;
            x = less_end(diagonal) + shift_below_last(gap, coupling * (end / norm));
            y = off_diagonal * (diagonal / norm);
        }
        let right = usize::from(block.runs_backwards());
        for n in 0..last {
            let [next_diagonal, next_beside] = self.row(block, n + 1);
            let [cosine, sine, length] = self.rotate([x, y], block, n, right);
            if n > 0 {
                self.off_diagonal[block.e(n - 1)] = weight * length;
            }
            let above = if is_unshifted { 0.0 } else { cosine * off_diagonal - sine * diagonal };
            let corner = cosine * next_diagonal;
            let column = [cosine * diagonal + sine * off_diagonal, sine * next_diagonal];
            let [cosine, sine, length] = self.rotate(column, block, n, 1 - right);
            self.diagonal[block.d(n)] = length;
            (x, y, weight) = match is_unshifted {
                true => (corner, next_beside, sine),
                false => (cosine * above + sine * corner, sine * next_beside, 1.0),
            };
            (diagonal, off_diagonal) = (cosine * corner - sine * above, cosine * next_beside);
        }
        (self.diagonal[block.to], self.off_diagonal[block.e(last - 1)]) = (diagonal, weight * x);
    }
}
