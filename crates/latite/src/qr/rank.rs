//! Whether the columns behind an R are independent, as far as the precision can tell.
//!
//! Without pivoting, a small element on R's diagonal proves a dependence, but a dependence need not
//! leave one. So the condition is estimated. Each column is first scaled to a norm of 1, since
//! neither the rank nor the accuracy of a least-squares solution depends on its unit.

use crate::blas::{column_norms, solve_triangular};
use crate::kernels::assemble::{Assembly, Fill};
use crate::matrix::{Scratch, View};
use crate::{Result, Status, c64, condition};

/// In unit roundoffs, what rounding may leave of a dependent column of this length.
fn noise(rows: usize) -> f64 {
    (rows as f64).sqrt().max(8.0)
}

/// Marks those of the sound `statuses` whose square R, from columns of `rows` elements, is deficient.
pub fn mark_deficient(r: View, rows: usize, statuses: &mut [Status]) -> Result<()> {
    if r.is_empty() {
        return Ok(());
    }
    let (order, norms) = (r.cols(), column_norms(r.upper().into())?);
    let limit = f64::from(if r.scalar.is_double() { 1020 } else { 124 }).exp2();
    let weights = Vec::from_iter(norms.iter().map(|norm| norm.recip().clamp(limit.recip(), limit)));
    let (stored_weights, scaled) = (Scratch::like(&r, order, 1)?, Scratch::like(&r, order, order)?);
    stored_weights.view().set_from_c64(&Vec::from_iter(weights.iter().map(c64::from)))?;
    let by_column = Some(stored_weights.view().repeated(order).transpose());
    let fills = [Fill::Keep, Fill::Copy, Fill::Copy];
    Assembly { weights: by_column, ..Assembly::new(fills, r, scaled.view()) }.run()?;

    let scaled_norms =
        Vec::from_iter(norms.iter().zip(&weights).map(|(norm, weight)| norm * weight));
    let largest = |norms: &[f64]| norms.iter().copied().fold(0.0, f64::max);
    let one_norms = Vec::from_iter(scaled_norms.chunks(order).map(largest));
    let triangle = scaled.view().upper();
    let system = condition::System {
        solve: &|x| solve_triangular(c64::ONE, triangle, x),
        solve_adjoint: &|x| solve_triangular(c64::ONE, triangle.adjoint(), x),
    };
    let reciprocals = condition::estimate(scaled.view(), &one_norms, statuses, system)?;

    let (diagonals, least) =
        (scaled.view().diagonal().to_c64()?, noise(rows) * r.scalar.unit_roundoff());
    for ((status, reciprocal), diagonal) in
        statuses.iter_mut().zip(reciprocals).zip(diagonals.chunks(order))
    {
        if status.is_ok() && reciprocal < least {
            // After one dependent column, the later ones are compared with its noise.
            let smallest = diagonal.iter().map(|beta| beta.norm()).fold(1.0, f64::min);
            let column = diagonal.iter().position(|beta| beta.norm() <= smallest.max(least));
            *status = Status::RankDeficient { column: column.unwrap_or(0) };
        }
    }
    Ok(())
}
