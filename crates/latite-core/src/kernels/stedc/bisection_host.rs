//! The bisection of `bisection.cl` on `cpu`, in `f64` for both types and with a SIMD lane for each value.

use std::array;

use super::partition::Partition;
use crate::kernels::common::*;

/// For each row, a small value takes as long as this many multiply-adds of a large product.
pub const COST: usize = 1024;
/// The values that are sought together, whose divisions overlap.
const LANES: usize = 16;

pub fn run(
    family: &'static str,
    partition: Partition,
    from: View,
    to: View,
    [threshold, radius]: [f64; 2],
) -> Result<()> {
    let order = to.rows();
    // Most matrices have few small values.
    host::spread(family, &to, COST * order, &|matrix, piece| {
        // SAFETY: these are elements of the view, which nothing writes meanwhile.
        let rough = |index| unsafe { from.real_at(matrix, index, 0) };
        // SAFETY: the pieces have different values.
        let set = |index, value| unsafe { to.set_real(matrix, index, 0, value) };
        let largest = rough(0).abs().max(rough(order - 1).abs());
        let (limit, radius) = (threshold * largest, radius * largest);
        let own = (piece.index..order).step_by(piece.of).inspect(|&index| set(index, rough(index)));
        let small = Vec::from_iter(own.filter(|&index| rough(index).abs() < limit));
        let floor = if partition.is_bidiagonal { 0.0 } else { -limit };
        for group in small.chunks(LANES) {
            let indices: [usize; LANES] = array::from_fn(|lane| group[lane % group.len()]);
            let ranks =
                indices.map(|own| if partition.is_bidiagonal { 2 * order - 1 - own } else { own });
            let brackets = indices.map(|own| {
                [(rough(own) - radius).max(floor), (rough(own) + radius).min(limit)].map(ordinal_of)
            });
            let values = simd!(bisect(partition, matrix, ranks, brackets));
            group.iter().zip(values).for_each(|(&index, value)| set(index, value));
        }
    })
}

/// Numbers the reals in order, so that adjacent ones differ by 1.
fn ordinal_of(number: f64) -> i64 {
    number.abs().to_bits() as i64 * if number < 0.0 { -1 } else { 1 }
}

fn number_at(ordinal: i64) -> f64 {
    f64::from_bits(ordinal.unsigned_abs()).copysign(ordinal as f64)
}

/// Finds the eigenvalues of these ranks. Each is over the first ordinal of its bracket, and at most
/// the second.
#[inline(always)]
fn bisect(
    partition: Partition,
    matrix: usize,
    ranks: [usize; LANES],
    mut brackets: [[i64; 2]; LANES],
) -> [f64; LANES] {
    while brackets.iter().any(|[low, high]| low + 1 < *high) {
        let middles = brackets.map(|[low, high]| high - (high - low) / 2);
        let counts = count_values(partition, matrix, middles.map(number_at));
        for (lane, bracket) in brackets.iter_mut().enumerate() {
            bracket[usize::from(counts[lane] > ranks[lane])] = middles[lane];
        }
    }
    brackets
        .map(|[_, high]| number_at(high))
        .map(|x| if x.abs() <= f64::MIN_POSITIVE { 0.0 } else { x })
}

/// Counts the eigenvalues that are at most each point. A bidiagonal matrix stands for its Golub-Kahan
/// form, as in the kernel.
#[inline(always)]
fn count_values(partition: Partition, matrix: usize, points: [f64; LANES]) -> [usize; LANES] {
    let (mut pivots, mut counts, mut off_diagonal) = ([1.0; LANES], [0; LANES], 0.0);
    for row in 0..partition.matrix.rows() << usize::from(partition.is_bidiagonal) {
        let (diagonal, next) = match partition.is_bidiagonal {
            true => (0.0, partition.entry(matrix, row / 2, row % 2)),
            false => (partition.entry(matrix, row, 0), partition.entry(matrix, row, 1)),
        };
        for lane in 0..LANES {
            let pivot = (diagonal - points[lane]) - off_diagonal * (off_diagonal / pivots[lane]);
            pivots[lane] = if pivot == 0.0 { -f64::MIN_POSITIVE } else { pivot };
            counts[lane] += usize::from(pivot <= 0.0);
        }
        off_diagonal = next;
    }
    counts
}
