//! Cholesky of the lower triangle.

use std::ops::Range;

use super::group::{Group, groups, subtract_multiple};
use super::share_out;
use crate::Result;
use crate::kernels::host::Element;
use crate::matrix::View;
use crate::status::Statuses;

/// Overwrites the lower triangle of `a` with L.
pub fn factor(a: View, statuses: &Statuses) -> Result<()> {
    share_out!(a, factor_share(a, statuses))
}

/// # Safety
/// Nothing else uses these matrices or their statuses meanwhile.
#[inline(always)]
unsafe fn factor_share<T: Element, const LANES: usize>(
    a: View,
    statuses: &Statuses,
    matrices: Range<usize>,
) {
    let (mut group, order) = (Group::<T, LANES>::new(a, |row, col| row >= col), a.rows());
    for matrices in groups(matrices, LANES) {
        // SAFETY: the caller has them alone.
        let statuses = unsafe {
            group.load(matrices.clone());
            &mut *statuses.0.runs_on_host(matrices.clone())
        };
        for step in 0..order {
            let (column, later_columns) = group.packs[step * order..].split_at_mut(order);
            for (status, pivot) in statuses.iter_mut().zip(column[step].0) {
                Statuses::note_cholesky_pivot(status, step, pivot);
            }
            let roots = column[step].map(T::root_of_real_part);
            column[step] = roots;
            for pack in &mut column[step + 1..] {
                pack.0 = std::array::from_fn(|lane| pack.0[lane].over_real_part(roots.0[lane]));
            }
            for (col, later) in (step + 1..).zip(later_columns.chunks_exact_mut(order)) {
                let factor = column[col].map(|value| value.conjugate_if(true));
                subtract_multiple(&mut later[col..], &column[col..], factor);
            }
        }
        // SAFETY: as above.
        unsafe { group.store(matrices) };
    }
}
