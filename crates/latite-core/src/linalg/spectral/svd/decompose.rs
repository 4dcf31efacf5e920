//! A = Q·B·Pᴴ, and then B = X·Σ·Yᵀ. A tall matrix is first factored by QR.

use latite_device::Info;
use latite_tune::{Bucket, Constraint};

use crate::base::{Result, ScalarType};
use crate::kernels::Method;
use crate::kernels::elementwise::assemble::Assembly;
use crate::kernels::elementwise::rescale::Scales;
use crate::kernels::latrd::two_sided::Form;
use crate::linalg::factorization::factor;
use crate::linalg::qr::{Reflectors, copy_upper};
use crate::linalg::spectral::divide;
use crate::linalg::spectral::reduce::Condensation;
use crate::plan::Family;
use crate::trace::note_spectral;
use crate::view::{Scratch, View};

pub struct Aspect;

latite_tune::key! {
    pub struct Key {
        scalar: ScalarType,
        rows: Bucket,
        cols: Bucket,
        count: Bucket,
    }
}

latite_tune::parameters! {
    pub struct Parameters {
        /// QR comes first if the rows are more than this many per cent of the columns.
        percent: usize = [100, 125, 150, 200, 400, 1600],
    }
}

impl Family for Aspect {
    const NAME: &'static str = "svd";
    type Key = Key;
    type Parameters = Parameters;

    fn check(_: &Parameters, _: &Key, _: &Info) -> Constraint {
        Ok(())
    }

    fn model(key: &Key, _: &Info) -> Vec<Parameters> {
        // A small matrix is reduced on the chip, where QR would only add launches.
        vec![Parameters { percent: if key.rows.size() <= 64 { 400 } else { 150 } }]
    }
}

/// Fills the values, U and V. Each of the last two is thin or square, or both have no columns.
pub fn decompose(a: View, values: View, [u, v]: [View; 2]) -> Result<Scales> {
    let steps = values.rows();
    let widest = u.cols().max(v.cols());
    note_spectral("gesdd", a, widest > 0, if widest > steps { ":full" } else { "" });
    let scales = Scales::of(a, false)?;
    // Aᴴ = V·Σ·Uᴴ
    let (a, u, v) = if a.rows() < a.cols() { (a.adjoint(), v, u) } else { (a, u, v) };
    let copy = Scratch::for_copy_of(&a)?;
    let work = copy.view();
    scales.normalise(a, work, false)?;
    // The vectors of B fill only the real parts of a corner.
    let is_left_unset = |side: &View| side.scalar.is_complex() || side.rows() > steps;
    [u, v].into_iter().filter(is_left_unset).try_for_each(|side| Assembly::identity(side).run())?;

    let (scalar, [rows, cols, count]) = (a.scalar, a.buckets());
    let percent = a.device.parameters::<Aspect>(Key { scalar, rows, cols, count })?.percent;
    if a.rows().saturating_mul(100) <= a.cols() * percent {
        return decompose_normalised(work, scales, values, [u, v]);
    }
    let (qr, r) = (factor(Method::Qr, work)?, Scratch::for_copy_of(&work.row_range(0..steps))?);
    copy_upper(work.row_range(0..steps), r.view())?;
    let corner = u.block(0..steps, 0..steps.min(u.cols()));
    let scales = decompose_normalised(r.view(), scales, values, [corner, v])?;
    Reflectors::new(work, &qr).multiply(false, u)?;
    Ok(scales)
}

fn decompose_normalised(
    a: View,
    scales: Scales,
    values: View,
    [u, v]: [View; 2],
) -> Result<Scales> {
    let (condensation, steps) =
        (Condensation::of_normalised(Form::Bidiagonal, a, scales)?, a.cols());
    let wanted = [v, u].into_iter().filter(|side| side.cols() > 0);
    let corners = Vec::from_iter(wanted.map(|side| side.block(0..steps, 0..steps).real_parts()));
    divide::solve(condensation.chain(a), true, values, &corners, &condensation.scales)?;
    condensation.left(a).multiply(false, u)?;
    condensation.right(a).multiply(false, v)?;
    condensation.scales.restore_values(values)?;
    Ok(condensation.scales)
}
