//! The Cholesky panel on `cpu`. It works on a dense copy, whatever the view's strides.

use crate::kernels::common::*;

/// A multiply-add here takes as long as this many in a large product.
const COST: usize = 16;

pub fn run(
    family: &'static str,
    Block { a, origin, statuses, .. }: Block,
    multiply_adds: usize,
) -> Result<()> {
    host::spread_whole(family, &a, multiply_adds * COST, |matrix| {
        // SAFETY: this task alone has the matrix and its status.
        with_scalar!(a.scalar, T => unsafe {
            let status = &mut (*statuses.on_host(matrix))[0];
            host::with_dense_copy(a.matrix(matrix).on_host_mut::<T>(), |col| col, |block| {
                simd!(factor(block, origin, status));
            })
        })
    })
}

#[inline(always)]
fn factor<T: Element>(block: &mut [T], origin: usize, status: &mut i32) {
    let order = block.len().isqrt();
    for step in 0..order {
        let (column, later_columns) = block[step * order..].split_at_mut(order);
        Statuses::note_cholesky_pivot(status, origin + step, column[step]);
        let root = column[step].root_of_real_part();
        column[step] = root;
        column[step + 1..].iter_mut().for_each(|value| *value = value.over_real_part(root));
        for (col, later) in (step + 1..).zip(later_columns.chunks_exact_mut(order)) {
            host::subtract_multiple(
                &mut later[col..],
                &column[col..],
                column[col].conjugate_if(true),
            );
        }
    }
}
