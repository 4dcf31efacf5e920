//! `gels`.

use latite::{Norm, Result, c64};
use latite_core::ops::{Elementwise, Format, Gels, Geqrf, Geqrs, Lacpy, Lange, Part, QrKind};

use super::first_zero;
use crate::matrix::HostMatrix;
use crate::target::Target;

const GELS: Gels = Gels { is_tall: false };

/// Scales a matrix whose factors could overflow or lose digits, and returns the factor. A matrix of
/// zeros has none.
unsafe fn bring_into_range(target: &mut Target, matrix: HostMatrix) -> Result<Option<f64>> {
    let (mut largest, a) = ([0.0], Format::Full(Part::Whole).into());
    let lange = Lange { norm: Norm::Max, a, mirror: None, norms: largest.as_mut_slice().into() };
    // SAFETY: the caller vouches for the matrix.
    unsafe { target.step_on_cpu(&lange, &[matrix]) }?;
    let least_normal =
        if matrix.scalar.is_double() { f64::MIN_POSITIVE } else { f32::MIN_POSITIVE.into() };
    let margin = matrix.scalar.unit_roundoff();
    let factor = match largest[0] {
        0.0 => return Ok(None),
        largest if largest < least_normal / margin => margin.recip(),
        largest if largest > margin / least_normal => margin,
        _ => 1.0,
    };
    // SAFETY: the caller vouches for the matrix.
    unsafe { scale(target, factor, matrix) }.map(|()| Some(factor))
}

unsafe fn scale(target: &mut Target, factor: f64, matrix: HostMatrix) -> Result<()> {
    if factor == 1.0 {
        return Ok(());
    }
    // SAFETY: the caller vouches for the matrix.
    unsafe { target.step_on_cpu(&Elementwise::Scal(factor.into()), &[matrix]) }
}

export! {
    lapack:

    [sgels, dgels, cgels, zgels];
    fn(call, trans: Choice, m: Extent, n: Extent, nrhs, a, lda, b, ldb, work, lwork, info) {
        let (is_adjoint, [m, n, nrhs]) =
            (call.is_adjoint::<T>(1, trans), call.extents(2, [m, n, nrhs]));
        let (a, b) = (call.matrix(6, a, lda, [m, n]), call.matrix(8, b, ldb, [m.max(n), nrhs]));
        let least = m.min(n) + m.min(n).max(nrhs);
        let system = if is_adjoint { a.adjoint() } else { a };
        let [given, solved] = system.shape;
        let steps = |target: &mut Target| {
            let Some(of_a) = bring_into_range(target, a)? else {
                return target.step_on_cpu(&Lacpy { alpha: c64::ZERO }, &[b, b]);
            };
            let of_b = bring_into_range(target, b.rows(0..given))?.unwrap_or(1.0);
            let solve = if [of_a, of_b] == [1.0; 2] { Target::last_step } else { Target::step };
            if is_adjoint && m == n {
                // LAPACK leaves a square A its own QR factors, and not those of its adjoint.
                let (size, taus) = (work.read(), HostMatrix::vector(work, 1, n));
                target.step(&Geqrf { kind: QrKind::Qr, allows_singular: false }, &[a, taus])?;
                solve(target, &Geqrs { is_adjoint }, &[a, taus, b])?;
                work.write(size);
            } else {
                solve(target, &GELS, &[system, b])?;
            }
            scale(target, of_a / of_b, b.rows(0..solved))?;
            scale(target, of_b.recip(), b.rows(solved..b.shape[0]))?;
            info.write(first_zero::<T>(a));
            Ok(())
        };
        if call.accepts_with(10, (work, lwork), least, info) && !b.is_empty() {
            call.run_steps(&GELS, &[system, b], &steps);
        }
    }
}
