//! The LU panel on `cpu`. It works on a dense copy, whatever the view's strides.

use crate::kernels::common::*;

/// A multiply-add here takes as long as this many in a large product.
const COST: usize = 16;

pub fn run(
    family: &'static str,
    Block { method, a, origin, ipiv_or_tau: pivots, statuses }: Block,
) -> Result<()> {
    let work = a.rows() * a.cols() * a.cols() * COST;
    host::spread_whole(family, &a, work, |matrix| {
        // SAFETY: this task alone has the matrix, its pivots and its status.
        with_scalar!(a.scalar, T => unsafe {
            let pivots = &mut (&mut *pivots.on_host(matrix))[origin..origin + a.cols()];
            let status = &mut (*statuses.on_host(matrix))[0];
            host::with_dense_copy(a.matrix(matrix).on_host_mut::<T>(), |_| 0, |panel| {
                simd!(factor(method, panel, origin, pivots, status));
            })
        })
    })
}

#[inline(always)]
fn factor<T: Element>(
    method: Method,
    panel: &mut [T],
    origin: usize,
    pivots: &mut [i32],
    status: &mut i32,
) {
    let rows = panel.len() / pivots.len();
    for (step, recorded) in pivots.iter_mut().enumerate() {
        let end = if method.searches_for_pivots() { rows } else { step + 1 };
        let winner = step + first_largest(&panel[step * rows..][step..end]);
        *recorded = (origin + winner) as i32;
        panel.chunks_exact_mut(rows).for_each(|column| column.swap(step, winner));

        let (column, later_columns) = panel[step * rows..].split_at_mut(rows);
        let (pivot, factors) = (column[step], &mut column[step + 1..]);
        Statuses::note_pivot(status, origin + step, pivot);
        if pivot != T::ZERO {
            let divide = pivot.divider();
            factors.iter_mut().for_each(|factor| *factor = divide(*factor));
        }
        for later in later_columns.chunks_exact_mut(rows) {
            let in_pivot_row = later[step];
            host::subtract_multiple(&mut later[step + 1..], factors, in_pivot_row);
        }
    }
}

/// The position of the first value of the largest magnitude. NaN counts as largest, so that it
/// becomes a pivot and is reported.
#[inline(always)]
fn first_largest<T: Element>(values: &[T]) -> usize {
    let largest = values.iter().map(|value| value.magnitude_bits()).fold(0, i64::max);
    values.iter().position(|value| value.magnitude_bits() == largest).unwrap_or(0)
}
