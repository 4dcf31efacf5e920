//! Forward substitution.

use super::group::Group;
use super::pack::{divide_all, subtract_multiple};
use super::share_out;
use crate::kernels::common::*;

/// Overwrites `x`, which is not conjugated, with L⁻¹·x.
pub fn solve(l: TriangularView, x: View) -> Result<()> {
    share_out!(x, solve_share(l, x))
}

/// # Safety
/// Nothing else uses these matrices of `x`, or writes those of `l`, meanwhile.
#[inline(always)]
unsafe fn solve_share<T: Element, const LANES: usize>(
    l: TriangularView,
    x: View,
    matrices: Range<usize>,
) -> Result<()> {
    let (order, is_unit) = (x.rows(), l.has_unit_diagonal);
    let mut triangles =
        Group::<T, LANES>::new(l.view, |row, col| row >= col + usize::from(is_unit))?;
    let mut solutions = Group::<T, LANES>::new(x, |_, _| true)?;
    for matrices in pieces(matrices, LANES) {
        // SAFETY: the caller rules out other writers.
        unsafe {
            triangles.load_values(matrices.clone());
            solutions.load(matrices.clone());
        }
        for (step, column) in triangles.packs.chunks_exact(order).enumerate() {
            for x in solutions.packs.chunks_exact_mut(order) {
                if !is_unit {
                    divide_all(&mut x[step..=step], column[step]);
                }
                let solved = x[step];
                subtract_multiple(&mut x[step + 1..], &column[step + 1..], solved);
            }
        }
        // SAFETY: the caller has them alone.
        unsafe { solutions.store(matrices) };
    }
    Ok(())
}
