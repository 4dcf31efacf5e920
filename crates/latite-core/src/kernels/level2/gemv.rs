//! On a GPU, the product of a vector with a dense, triangular, symmetric, Hermitian or packed matrix.

pub use super::gemv_parameters::Gemv;
use super::gemv_parameters::{Key, Problem, Sums};
use super::{MatVec, Mirror};
use crate::kernels::common::*;
use crate::kernels::reduce::sum_parts::{Cuts, Summation};

/// Multiplies one column on a GPU. No operand is empty, and Y is not conjugated.
pub(super) fn multiply(action: MatVec) -> Result<()> {
    let (MatVec { alpha, x, beta, y, .. }, (a, sums)) = (action, action.by_columns());
    let (device, scalar) = (y.device, y.scalar);
    let key = Key {
        scalar,
        sums,
        aligned: a.packing == [0; 2] && a.view.has_aligned_columns(PACK_BYTES),
        triangular: a.above == 0 || a.below == 0,
        rows: Bucket::of(a.rows()),
        cols: Bucket::of(a.cols()),
        count: Bucket::of(y.count()),
    };
    let coefficients = [alpha, beta].map(|value| Coefficient::new(value, scalar));
    let unfinished = device.with_plan::<Gemv, _>(key, |plan| {
        let height = plan.parameters.height(&key);
        let tile_rows = a.rows().div_ceil(height) * y.count();
        let span = plan.parameters.span(&key, tile_rows, a.cols(), device.info());
        let of_rows = Cuts::new(a.cols(), span, [a.below, a.above]);
        let of_cols = Cuts::new(a.rows(), height, [a.above, a.below]);
        let cuts = [(Sums::Cols, of_rows), (Sums::Rows, of_cols)]
            .map(|(without, cuts)| if sums == without { Cuts::NONE } else { cuts });
        let slots = cuts[0].slots + cuts[1].slots;
        let is_final = slots == 1 && !action.is_in_place;
        let parts =
            match Scratch::for_sums(&y, y.count(), y.rows(), if is_final { 0 } else { slots }) {
                Ok(parts) => parts,
                Err(error) => return Ok(Err(error)),
            };

        let conjugates_mirror = (action.mirror == Some(Mirror::Adjoint)).into();
        let problem = Problem { span, is_final: is_final.into(), conjugates_mirror };
        let (groups, elements) = (of_rows.slots * of_cols.slots * y.count(), height * span);
        let grid = Grid { groups, scalar, multiply_adds: 2 * elements, elements_moved: elements };
        let [alpha, beta] = &coefficients;
        let buffer = parts.view().memory;
        plan.launch(device, grid, &[&problem, alpha, &a, &Conj(x), beta, &Conj(y), &buffer])?;
        Ok(Ok((!is_final).then_some((parts, cuts))))
    })??;
    unfinished.map_or(Ok(()), |(parts, cuts)| {
        Summation { alpha, parts: parts.view(), cuts, beta, c: y, triangle: None }.run()
    })
}
