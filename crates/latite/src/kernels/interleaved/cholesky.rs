//! Cholesky of the lower triangle.

use std::ops::Range;

use super::group::{Group, groups, subtract_multiple};
use super::share_out;
use crate::Result;
use crate::factorization::Block;
use crate::kernels::host::Element;
use crate::status::Statuses;

/// Overwrites the lower triangles of whole matrices with L.
pub fn factor(whole: Block) -> Result<()> {
    share_out!(whole.a, factor_share(whole))
}

/// # Safety
/// Nothing else uses these matrices or their statuses meanwhile.
#[inline(always)]
unsafe fn factor_share<T: Element, const LANES: usize>(
    Block { a, statuses, .. }: Block,
    matrices: Range<usize>,
) {
    let (mut group, order) = (Group::<T, LANES>::new(a, |row, col| row >= col), a.rows());
    for matrices in groups(matrices, LANES) {
        // SAFETY: the caller has them alone.
        let statuses = unsafe {
            group.load(matrices.clone());
            &mut *statuses.of(matrices.clone()).all_on_host::<i32>()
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
