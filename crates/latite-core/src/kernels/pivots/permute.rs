//! Row interchanges.

use super::permute_whole;
use crate::kernels::common::*;

kernel_family! {
    pub struct Permute { scalar: ScalarType, cols: Bucket, count: Bucket }
    name = "permute";
    parameters {
        /// The columns of a work-group.
        columns = [1, 2, 4, 8, 16],
        /// Twice the interchanges that a work-group makes at a time.
        threads = [2, 4, 8, 16, 32, 64, 128, 256, 512],
    }
    model = |key, device| {
        // Tracing costs each thread the length of a chunk, which only a GPU's threads can afford.
        let (columns, threads) = match (key.count.size() / device.compute_units, key.cols.size()) {
            _ if !device.is_gpu => (8, 16),
            // A large batch fills the device anyway, and wider groups share more of the tracing.
            (1.., 16..) => (16, 128),
            // With one column there is none to share it with, so chunks are short.
            (8.., 1) => (1, 32),
            _ => (8, 128),
        };
        halving_from(threads).map(move |threads| Parameters { columns, threads })
    };
    entry = "permute_rows";
    text = [kernel_file!("permute.cl")];
    defines = |_, point| { COLUMNS: point.columns };
    local_bytes = |_, point| point.threads / 2 * size_of::<i32>();
    host_cost = 64;
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    /// The interchanges in the order that the factorization made them.
    Forward,
    /// The interchanges in the opposite order, which undoes them.
    Inverse,
}

/// Swaps row i with row `pivots[i]`, for each i of `steps`.
///
/// `a` holds the rows from `steps.start` down, and each pivot lies from its own row to the last.
pub fn run(a: View, pivots: PerMatrix, steps: Range<usize>, direction: Direction) -> Result<()> {
    let (device, scalar) = (a.device, a.scalar);
    if a.is_empty() || steps.is_empty() {
        return Ok(());
    }
    if device.is_host() {
        let work = (steps.len() * a.cols()).saturating_mul(Permute::HOST_COST);
        return host::spread(Permute::NAME, &a, work, &|matrix, piece| {
            let a = a.matrix(matrix).col_range(piece.share(a.cols(), 1));
            if !a.is_empty() {
                // SAFETY: the pieces are disjoint, and these pivots are complete.
                with_scalar!(scalar, T => unsafe {
                    let pivots = &(&*pivots.on_host(matrix))[steps.clone()];
                    swap_rows(a.on_host_mut::<T>(), pivots, steps.start, direction)
                });
            }
        });
    }
    let is_inverse = direction == Direction::Inverse;
    if permute_whole::offer(a, pivots, &steps, is_inverse)? {
        return Ok(());
    }
    let [_, cols, count] = a.buckets();
    let [origin, end, is_inverse] = &[steps.start as i32, steps.end as i32, is_inverse.into()];
    let key = Permute { scalar, cols, count };
    let arguments: Arguments = &[&a.cols(), &a, &pivots, origin, end, is_inverse];
    device.launch(key, arguments, |Parameters { columns, .. }| {
        // Each element costs a whole sector of memory.
        let elements_moved = 16 * steps.len() * columns;
        Grid::moving(a.cols().div_ceil(columns) * a.count(), scalar, elements_moved)
    })
}

fn swap_rows<T: Element>(
    mut a: faer::MatMut<T>,
    pivots: &[i32],
    origin: usize,
    direction: Direction,
) {
    let steps = (0..pivots.len()).map(|n| match direction {
        Direction::Forward => n,
        Direction::Inverse => pivots.len() - 1 - n,
    });
    let pairs = steps.map(|row| (row, pivots[row] as usize - origin));
    if a.row_stride() == 1 {
        for column in a.col_iter_mut().filter_map(|column| column.try_as_col_major_mut()) {
            let column = column.as_slice_mut();
            pairs.clone().for_each(|(row, partner)| column.swap(row, partner));
        }
    } else {
        pairs.for_each(|(row, partner)| faer::perm::swap_rows_idx(a.as_mut(), row, partner));
    }
}
