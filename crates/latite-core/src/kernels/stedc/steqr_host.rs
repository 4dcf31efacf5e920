//! The leaves of divide and conquer on `cpu`, in `f64` for both types.

use super::partition::{NULL_VALUE, Partition};
use super::steqr_iteration::Node;
use crate::kernels::common::*;
use crate::kernels::elementwise::scales::{Failure, Scales};

/// A node of order n takes as long as this many times n³ multiply-adds of a large product.
const COST: usize = 64;

pub fn run(
    family: &'static str,
    partition: Partition,
    values: View,
    vectors: &[View],
    scales: &Scales,
) -> Result<()> {
    let capacity = partition.capacity;
    host::spread_whole(family, &values, COST * capacity.pow(3), |number| {
        let mut node = node_of(partition, number, vectors.len());
        let has_converged = simd!(node.iterate(partition.nodes == 1));
        if !has_converged {
            scales.on_host(partition.node(number)[0]).report(Failure::NotConverged);
        }
        let size = node.diagonal.len();
        let value = |index: usize| match node.diagonal[index] {
            value if !partition.is_bidiagonal => value,
            _ if partition.has_null_vectors && index == size - 1 => NULL_VALUE,
            value => value.abs(),
        };
        let order = partition.in_order(size, value);
        for col in 0..capacity {
            let index = order.get(col).copied();
            let flips =
                partition.is_bidiagonal && index.is_some_and(|index| node.diagonal[index] < 0.0);
            // SAFETY: this task alone has the node's results.
            unsafe {
                values.set_real(number, col, 0, index.map_or(0.0, value));
                for (side, (target, found)) in vectors.iter().zip(&node.vectors).enumerate() {
                    let column = index.map_or(&[][..], |index| &found[index * size..][..size]);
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

fn node_of(partition: Partition, number: usize, sides: usize) -> Node {
    let [matrix, first, size] = partition.node(number);
    let [mut diagonal, off_diagonal] = [0, 1].map(|below| {
        Vec::from_iter((first..first + size).map(|n| partition.entry(matrix, n, below)))
    });
    if size > 0 && partition.has_null_vectors {
        diagonal[size - 1] = 0.0;
    } else if size > 0 && !partition.is_bidiagonal {
        diagonal[0] -= partition.entry(matrix, first.wrapping_sub(1), 1).abs();
        diagonal[size - 1] -= off_diagonal[size - 1].abs();
    }
    let mut identity = vec![0.0; size * size];
    identity.iter_mut().step_by(size + 1).for_each(|one| *one = 1.0);
    Node {
        is_bidiagonal: partition.is_bidiagonal,
        diagonal,
        off_diagonal,
        vectors: vec![identity; sides],
    }
}
