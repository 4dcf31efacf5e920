//! The matrix product.

use super::group::Group;
use super::pack::Pack;
use super::share_out;
use crate::kernels::common::*;

/// Computes C = α·A·B + β·C, on all of C or on one triangle. C is not conjugated, and no operand is
/// empty.
pub fn multiply(
    alpha: c64,
    factors: [View; 2],
    beta: c64,
    c: View,
    triangle: Option<Triangle>,
) -> Result<()> {
    share_out!(c, multiply_share(alpha, factors, beta, c, triangle))
}

/// # Safety
/// Nothing else uses these matrices of C, or writes those of A and B, meanwhile.
#[inline(always)]
unsafe fn multiply_share<T: Element, const LANES: usize>(
    alpha: c64,
    [a, b]: [View; 2],
    beta: c64,
    c: View,
    triangle: Option<Triangle>,
    matrices: Range<usize>,
) -> Result<()> {
    let (depth, reads_c) = (a.cols(), beta != c64::ZERO);
    let [negated_alpha, beta] = [-alpha, beta].map(T::from_c64);
    let whole = |view| Group::<T, LANES>::new(view, |_, _| true);
    let (mut a_rows, mut b_cols) = (whole(a.transpose())?, whole(b)?);
    let mut output = Group::<T, LANES>::new(c, |row, col| match triangle {
        None => true,
        Some(Triangle::Lower) => row >= col,
        Some(Triangle::Upper) => row <= col,
    })?;
    for matrices in pieces(matrices, LANES) {
        // SAFETY: the caller rules out other writers.
        unsafe {
            a_rows.load_values(matrices.clone());
            b_cols.load_values(matrices.clone());
            if reads_c {
                output.load(matrices.clone());
            }
        }
        let columns = output.packs.chunks_exact_mut(c.rows());
        for (column, b_col) in columns.zip(b_cols.packs.chunks_exact(depth)) {
            for (result, a_row) in column.iter_mut().zip(a_rows.packs.chunks_exact(depth)) {
                let mut negated = Pack::splat(T::ZERO);
                a_row.iter().zip(b_col).for_each(|(a, b)| negated.subtract_product(a, b));
                let old = result.map(|old| if reads_c { old.scaled(beta) } else { T::ZERO });
                *result =
                    Pack::from_fn(|lane| negated.get(lane).scaled(negated_alpha) + old.get(lane));
            }
        }
        // SAFETY: the caller has them alone.
        unsafe { output.store(matrices) };
    }
    Ok(())
}
