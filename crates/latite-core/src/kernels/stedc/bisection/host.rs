//! The bisection of `bisection.cl` on `cpu`, in `f64` for both types and with a SIMD lane for each value.

use std::array;

use super::Bisection;
use crate::base::Result;
use crate::kernels::host;
use crate::kernels::stedc::chain::Chain;
use crate::plan::Family;
use crate::view::View;

/// For each row, a small value takes as long as this many multiply-adds of a large product.
pub const COST: usize = 1024;
/// The values that are sought together, whose divisions overlap.
const LANES: usize = 16;

pub fn run(chain: Chain, from: View, to: View, [smallness, reach]: [f64; 2]) -> Result<()> {
    let order = to.rows();
    // Most matrices have few small values.
    host::spread(Bisection::NAME, &to, COST * order, |threads| threads, &|matrix, piece| {
        // SAFETY: these are cells of the values, which nothing writes meanwhile.
        let rough = |index| unsafe { from.real_at(matrix, index, 0) };
        // SAFETY: the pieces have different values.
        let set = |index, value| unsafe { to.set_real(matrix, index, 0, value) };
        let largest = rough(0).abs().max(rough(order - 1).abs());
        let (limit, reach) = (smallness * largest, reach * largest);
        let own = (piece.index..order).step_by(piece.of).inspect(|&index| set(index, rough(index)));
        let small = Vec::from_iter(own.filter(|&index| rough(index).abs() < limit));
        let floor = if chain.is_bidiagonal { 0.0 } else { -limit };
        for group in small.chunks(LANES) {
            let indices: [usize; LANES] = array::from_fn(|lane| group[lane % group.len()]);
            let ranks =
                indices.map(|own| if chain.is_bidiagonal { 2 * order - 1 - own } else { own });
            let brackets = indices.map(|own| {
                [(rough(own) - reach).max(floor), (rough(own) + reach).min(limit)].map(place_of)
            });
            let values = host::with_simd(
                #[inline(always)]
                || bisect(chain, matrix, ranks, brackets),
            );
            group.iter().zip(values).for_each(|(&index, value)| set(index, value));
        }
    })
}

/// Neighbouring numbers have neighbouring places.
fn place_of(number: f64) -> i64 {
    number.abs().to_bits() as i64 * if number < 0.0 { -1 } else { 1 }
}

fn number_at(place: i64) -> f64 {
    f64::from_bits(place.unsigned_abs()).copysign(place as f64)
}

/// The eigenvalues of these ranks, each over the first place of its bracket and at most the second.
#[inline(always)]
fn bisect(
    chain: Chain,
    matrix: usize,
    ranks: [usize; LANES],
    mut brackets: [[i64; 2]; LANES],
) -> [f64; LANES] {
    while brackets.iter().any(|[low, high]| low + 1 < *high) {
        let middles = brackets.map(|[low, high]| high - (high - low) / 2);
        let counts = count_values(chain, matrix, middles.map(number_at));
        for (lane, bracket) in brackets.iter_mut().enumerate() {
            bracket[usize::from(counts[lane] > ranks[lane])] = middles[lane];
        }
    }
    brackets
        .map(|[_, high]| number_at(high))
        .map(|x| if x.abs() <= f64::MIN_POSITIVE { 0.0 } else { x })
}

/// For each point, the eigenvalues that are no greater. A bidiagonal matrix stands for the tridiagonal
/// one of twice its order that has a zero diagonal, and its elements in turn beside that.
#[inline(always)]
fn count_values(chain: Chain, matrix: usize, points: [f64; LANES]) -> [usize; LANES] {
    let (mut pivots, mut counts, mut beside) = ([1.0; LANES], [0; LANES], 0.0);
    for row in 0..chain.matrix.rows() << usize::from(chain.is_bidiagonal) {
        let (diagonal, next) = match chain.is_bidiagonal {
            true => (0.0, chain.entry(matrix, row / 2, row % 2)),
            false => (chain.entry(matrix, row, 0), chain.entry(matrix, row, 1)),
        };
        for lane in 0..LANES {
            let pivot = (diagonal - points[lane]) - beside * (beside / pivots[lane]);
            pivots[lane] = if pivot == 0.0 { -f64::MIN_POSITIVE } else { pivot };
            counts[lane] += usize::from(pivot <= 0.0);
        }
        beside = next;
    }
    counts
}
