//! The leaves on `cpu`, in `f64` for both types.

use super::Sweeps;
use super::iteration::Node;
use crate::base::Result;
use crate::kernels::elementwise::rescale::{Failure, Scales};
use crate::kernels::host;
use crate::kernels::stedc::chain::{Chain, NULL_VALUE};
use crate::plan::Family;
use crate::view::View;

/// A node of order n takes as long as this many times n³ multiply-adds of a large product.
const COST: usize = 64;

pub fn run(chain: Chain, values: View, vectors: &[View], scales: &Scales) -> Result<()> {
    let capacity = chain.capacity;
    host::spread(Sweeps::NAME, &values, COST * capacity.pow(3), |_| 1, &|number, _| {
        let mut node = node_of(chain, number, vectors.len());
        let has_converged = host::with_simd(
            #[inline(always)]
            || node.iterate(chain.nodes == 1),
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

fn node_of(chain: Chain, number: usize, sides: usize) -> Node {
    let [matrix, first, size] = chain.node(number);
    let [mut diagonal, beside] = [0, 1]
        .map(|below| Vec::from_iter((first..first + size).map(|n| chain.entry(matrix, n, below))));
    if size > 0 && chain.has_null_vectors {
        diagonal[size - 1] = 0.0;
    } else if size > 0 && !chain.is_bidiagonal {
        diagonal[0] -= chain.entry(matrix, first.wrapping_sub(1), 1).abs();
        diagonal[size - 1] -= beside[size - 1].abs();
    }
    let mut identity = vec![0.0; size * size];
    identity.iter_mut().step_by(size + 1).for_each(|one| *one = 1.0);
    Node { is_bidiagonal: chain.is_bidiagonal, diagonal, beside, vectors: vec![identity; sides] }
}
