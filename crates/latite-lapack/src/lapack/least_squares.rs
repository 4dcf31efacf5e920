//! `gels`.

use std::ffi::c_int;

use latite::{Mat, MatMut, MatRef, Norm, Qr, Result, Scalar, scal};

use super::{Workspace, elimination, first_zero};
use crate::abi::Choice;
use crate::call::Call;

pub unsafe fn gels<T: Scalar>(
    call: &mut Call,
    trans: Choice,
    m: c_int,
    n: c_int,
    nrhs: c_int,
    a: *mut T,
    lda: c_int,
    b: *mut T,
    ldb: c_int,
    work: *mut T,
    lwork: c_int,
    info: *mut c_int,
) {
    let (is_adjoint, [m, n, nrhs]) =
        (call.is_adjoint::<T>(1, trans), call.extents(2, [m, n, nrhs]));
    let (a, b) = (call.matrix(6, a, lda, [m, n]), call.matrix(8, b, ldb, [m.max(n), nrhs]));
    let least = m.min(n) + m.min(n).max(nrhs);
    let multiply_adds = 2.0 * (elimination([m, n]) + a.elements() as f64 * nrhs as f64);
    let routine = |[]: [MatRef<T>; 0], [a, b]: [MatMut<T>; 2]| {
        if m >= n { solve(a, is_adjoint, b) } else { solve(a.adjoint(), !is_adjoint, b) }
    };
    // SAFETY: the caller vouches for the arrays.
    unsafe {
        if call.accepts_with(10, Workspace { first: work, given: lwork, least }, info)
            && b.elements() > 0
            && let Some(failure) = call.run_for(multiply_adds, [], [a, b], &routine)
        {
            info.write(failure);
        }
    }
}

/// For a tall A. Returns `info`.
fn solve<T: Scalar>(mut a: MatMut<T>, is_adjoint: bool, mut b: MatMut<T>) -> Result<c_int> {
    let [given, solved] = if is_adjoint { [a.cols(), a.rows()] } else { [a.rows(), a.cols()] };
    let Some(of_a) = bring_into_range(a.view_mut())? else {
        return b.copy_from(Mat::zeros(a.device(), b.rows(), b.cols())?.view()).map(|()| 0);
    };
    let of_b = bring_into_range(b.view_mut().block(..given, ..)?)?.unwrap_or(1.0);
    let qr = Qr::in_place(a)?;
    let failure = first_zero(qr.factors())?;
    if failure == 0 {
        if is_adjoint {
            qr.solve_adjoint_in_place(b.view_mut())
        } else {
            qr.solve_in_place(b.view_mut())
        }?;
        let (x, residual) = b.split_at_row(solved)?;
        scale(of_a / of_b, x)?;
        scale(of_b.recip(), residual)?;
    }
    Ok(failure)
}

/// Scales a matrix whose factors could overflow or lose digits, and says by what. `None` if it is zero.
fn bring_into_range<T: Scalar>(matrix: MatMut<T>) -> Result<Option<f64>> {
    let (largest, margin) = (matrix.view().norm(Norm::Max)?[0], T::TYPE.unit_roundoff());
    let least_normal =
        if T::TYPE.is_double() { f64::MIN_POSITIVE } else { f32::MIN_POSITIVE.into() };
    let factor = match largest {
        0.0 => return Ok(None),
        _ if largest < least_normal / margin => margin.recip(),
        _ if largest > margin / least_normal => margin,
        _ => 1.0,
    };
    scale(factor, matrix).map(|()| Some(factor))
}

fn scale<T: Scalar>(factor: f64, matrix: MatMut<T>) -> Result<()> {
    if factor == 1.0 { Ok(()) } else { scal(T::from_c64(factor.into()), matrix) }
}
