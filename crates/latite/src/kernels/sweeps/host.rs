//! The QR iteration on `cpu`. It follows `sweeps.cl`, in `f64` for both types.

use super::{MOST_SWEEPS_PER_VALUE, Sweeps};
use crate::Result;
use crate::device::Family;
use crate::kernels::chain::{Chain, NULL_VALUE};
use crate::kernels::host;
use crate::kernels::rescale::{Failure, Scales};
use crate::matrix::View;

/// A node of order n takes as long as this many times n³ multiply-adds of a large product.
const COST: usize = 64;

pub fn run(chain: Chain, values: View, vectors: &[View], scales: &Scales) -> Result<()> {
    let capacity = chain.capacity;
    host::spread(Sweeps::NAME, &values, COST * capacity.pow(3), |_| 1, &|number, _| {
        let mut node = Node::of(chain, number, vectors.len());
        let has_converged = host::with_simd(
            #[inline(always)]
            || node.iterate(chain.is_bidiagonal),
        );
        if !has_converged {
            scales.on_host(chain.node(number)[0]).report(Failure::NotConverged);
        }
        let size = node.diagonal.len();
        let value = |index: usize| match node.diagonal[index] {
            value if !chain.is_bidiagonal => value,
            _ if chain.has_null_vectors && index == size - 1 => NULL_VALUE,
            value => value.abs(),
        };
        let order = chain.in_order(size, value);
        for col in 0..capacity {
            let index = order.get(col).copied();
            let flips =
                chain.is_bidiagonal && index.is_some_and(|index| node.diagonal[index] < 0.0);
            // SAFETY: this task alone has the node's results.
            unsafe {
                values.set_real(number, col, 0, index.map_or(0.0, value));
                for (side, (target, held)) in vectors.iter().zip(&node.vectors).enumerate() {
                    let column = index.map_or(&[][..], |index| &held[index * size..][..size]);
                    let sign = if flips && side == 0 { -1.0 } else { 1.0 };
                    for row in 0..capacity {
                        target.set_real(
                            number,
                            row,
                            col,
                            column.get(row).map_or(0.0, |x| sign * x),
                        );
                    }
                }
            }
        }
    })
}

struct Node {
    diagonal: Vec<f64>,
    beside: Vec<f64>,
    /// By columns, for each side that is wanted.
    vectors: Vec<Vec<f64>>,
}

/// How far Wilkinson's shift is below the last cell of [[last + 2·gap, beside], [beside, last]].
fn shift_below_last(gap: f64, beside: f64) -> f64 {
    beside * beside / (gap + (gap * gap + beside * beside).sqrt().copysign(gap))
}

impl Node {
    fn of(chain: Chain, number: usize, sides: usize) -> Self {
        let [matrix, first, size] = chain.node(number);
        let [mut diagonal, beside] = [0, 1].map(|below| {
            Vec::from_iter((first..first + size).map(|n| chain.entry(matrix, n, below)))
        });
        if size > 0 && chain.has_null_vectors {
            diagonal[size - 1] = 0.0;
        } else if size > 0 && !chain.is_bidiagonal {
            diagonal[0] -= chain.entry(matrix, first.wrapping_sub(1), 1).abs();
            diagonal[size - 1] -= beside[size - 1].abs();
        }
        let mut identity = vec![0.0; size * size];
        identity.iter_mut().step_by(size + 1).for_each(|one| *one = 1.0);
        Self { diagonal, beside, vectors: vec![identity; sides] }
    }

    /// Says whether it converged.
    #[inline(always)]
    fn iterate(&mut self, is_bidiagonal: bool) -> bool {
        let mut last = self.diagonal.len().saturating_sub(1);
        let cells = self.diagonal.iter().chain(&self.beside[..last]);
        let norm = cells.fold(1.0, |norm: f64, cell| norm.max(cell.abs()));
        let tolerance = norm * f64::EPSILON * if is_bidiagonal { 2.0 } else { 1.0 };
        for _ in 0..=MOST_SWEEPS_PER_VALUE * self.diagonal.len() {
            let is_negligible = |cell: &f64| cell.abs() <= tolerance;
            let Some(end) = self.beside[..last].iter().rposition(|cell| !is_negligible(cell))
            else {
                return true;
            };
            last = end + 1;
            let first =
                self.beside[..last].iter().rposition(is_negligible).map_or(0, |gap| gap + 1);
            if is_bidiagonal {
                self.chase_bidiagonal(first, last, tolerance);
            } else {
                self.chase_tridiagonal(first, last);
            }
        }
        false
    }

    /// Rotates two vectors of a side as takes (x, y) to (length, 0). Gives cosine, sine and length.
    #[inline(always)]
    fn rotate(&mut self, x: f64, y: f64, index: usize, side: usize) -> [f64; 3] {
        let (squares, size) = (x * x + y * y, self.diagonal.len());
        if y == 0.0 || squares < 1e-270 {
            return [1.0, 0.0, x];
        }
        let length = squares.sqrt().copysign(x);
        let [cosine, sine] = [x / length, y / length];
        if let Some(vectors) = self.vectors.get_mut(side) {
            let (first, second) = vectors[index * size..][..2 * size].split_at_mut(size);
            for (x, y) in first.iter_mut().zip(second) {
                (*x, *y) = (cosine * *x + sine * *y, cosine * *y - sine * *x);
            }
        }
        [cosine, sine, length]
    }

    /// The cells of the diagonal and beside it that follow an index of a sweep.
    #[inline(always)]
    fn after(&self, index: usize, last: usize) -> [f64; 2] {
        [self.diagonal[index + 1], if index + 1 < last { self.beside[index + 1] } else { 0.0 }]
    }

    #[inline(always)]
    fn chase_tridiagonal(&mut self, first: usize, last: usize) {
        let (d, e) = (&self.diagonal, &self.beside);
        let (mut diagonal, mut beside, mut y) = (d[first], e[first], e[first]);
        let mut x =
            (diagonal - d[last]) + shift_below_last((d[last - 1] - d[last]) / 2.0, e[last - 1]);
        for index in first..last {
            let [next_diagonal, next_beside] = self.after(index, last);
            let [cosine, sine, length] = self.rotate(x, y, index, 0);
            if index > first {
                self.beside[index - 1] = length;
            }
            let turned = (next_diagonal - diagonal) * sine + 2.0 * cosine * beside;
            self.diagonal[index] = diagonal + sine * turned;
            (x, y) = (cosine * turned - beside, sine * next_beside);
            (diagonal, beside) = (next_diagonal - sine * turned, cosine * next_beside);
        }
        (self.diagonal[last], self.beside[last - 1]) = (diagonal, x);
    }

    #[inline(always)]
    fn chase_bidiagonal(&mut self, first: usize, last: usize, tolerance: f64) {
        let block = self.diagonal[first..=last].iter_mut();
        let zeros = block.filter(|cell| cell.abs() <= tolerance).map(|cell| *cell = 0.0).count();
        let (d, e) = (&self.diagonal, &self.beside);
        let (mut diagonal, mut beside) = (d[first], e[first]);
        let (mut x, mut y) = (diagonal, beside);
        if zeros == 0 {
            let less_last = |cell: f64| (cell - d[last]) * (cell + d[last]);
            let gap = (less_last(d[last - 1]) + e[last - 1] * e[last - 1]) / 2.0;
            x = less_last(diagonal) + shift_below_last(gap, e[last - 1] * d[last]);
            y = diagonal * beside;
        }
        for index in first..last {
            let [next_diagonal, next_beside] = self.after(index, last);
            let [cosine, sine, length] = self.rotate(x, y, index, 0);
            if index > first {
                self.beside[index - 1] = length;
            }
            let (above, corner) = (cosine * beside - sine * diagonal, cosine * next_diagonal);
            let [cosine, sine, length] =
                self.rotate(cosine * diagonal + sine * beside, sine * next_diagonal, index, 1);
            self.diagonal[index] = length;
            (x, y) = (cosine * above + sine * corner, sine * next_beside);
            (diagonal, beside) = (cosine * corner - sine * above, cosine * next_beside);
        }
        (self.diagonal[last], self.beside[last - 1]) = (diagonal, x);
    }
}
