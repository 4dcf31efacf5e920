//! Norms and condition numbers, which are values of the host.

use latite_core::base::host_collect;
use latite_core::ops::{self, Format, Gecon, Lange, Mirror, Part, Pocon};

use crate::code::{Outcome, bad};
use crate::descriptor::band;
use crate::factorizations::{PIVOTS, check_factors};
use crate::matrix::{Matrix, latite_none};
use crate::queue::Queue;
use crate::run::{dispatch, integers, one_for_each, store};

/// A norm of a matrix.
pub type Norm = i32;
/// The largest sum of moduli in a column.
pub const LATITE_ONE_NORM: Norm = 1;
/// The largest sum of moduli in a row.
pub const LATITE_INFINITY_NORM: Norm = 2;
/// The largest modulus.
pub const LATITE_MAX_NORM: Norm = 3;
/// The square root of the sum of squared moduli.
pub const LATITE_FROBENIUS_NORM: Norm = 4;

unsafe fn lange(
    queue: *mut Queue,
    norm: Norm,
    format: Outcome<Format>,
    mirror: Option<Mirror>,
    a: Matrix,
    norms: *mut f64,
) -> Outcome {
    let norm = match norm {
        LATITE_ONE_NORM => ops::Norm::One,
        LATITE_INFINITY_NORM => ops::Norm::Infinity,
        LATITE_MAX_NORM => ops::Norm::Max,
        LATITE_FROBENIUS_NORM => ops::Norm::Frobenius,
        _ => return bad(format!("the norm is {norm}, which means nothing")),
    };
    let mut values = one_for_each(a, 0.0)?;
    let op = Lange { norm, a: format?.into(), mirror, norms: values.as_mut_slice().into() };
    // SAFETY: the crate's contract.
    unsafe { dispatch(queue, op, [a]).and_then(|()| store(values.into_iter(), norms)) }
}

fn one_triangle(a: Matrix) -> Format {
    Format::Full(Part::Triangle(a.triangle()))
}

/// A copy of the caller's norms, whose array may also be the one for the estimates.
unsafe fn load(one_norms: *const f64, factors: Matrix) -> Outcome<Vec<f64>> {
    if one_norms.is_null() && factors.count > 0 {
        return bad("the norms are null");
    }
    // SAFETY: the crate's contract.
    Ok(host_collect((0..factors.count).map(|matrix| unsafe { *one_norms.add(matrix as usize) }))?)
}

routines! {
    /// Waits, and gives the host the norm of each matrix.
    latite_lange(norm: Norm, a, norms: *mut f64) = |queue|
        lange(queue, norm, Ok(Format::Full(Part::Whole)), None, a, norms),

    /// `latite_lange` for a triangular or trapezoidal matrix.
    latite_lantr(norm: Norm, a, norms: *mut f64) = |queue| {
        let part = Part::new(a.triangle(), a.triangular().has_unit_diagonal);
        lange(queue, norm, Ok(Format::Full(part)), None, a, norms)
    },

    /// `latite_lange` where `a` is one triangle of a symmetric matrix.
    latite_lansy(norm: Norm, a, norms: *mut f64) = |queue|
        lange(queue, norm, Ok(one_triangle(a)), Some(Mirror::Transpose), a, norms),

    /// `latite_lange` where `a` is one triangle of a Hermitian matrix.
    latite_lanhe(norm: Norm, a, norms: *mut f64) = |queue|
        lange(queue, norm, Ok(one_triangle(a)), Some(Mirror::Adjoint), a, norms),

    /// `latite_lange` for a band matrix, stored as for `latite_gbmv`.
    latite_langb(norm: Norm, a, rows: i64, above: i64, norms: *mut f64) = |queue|
        lange(queue, norm, band(rows, above), None, a, norms),

    /// Waits, and estimates each reciprocal condition number from the factors of `latite_getrf` and the
    /// 1-norm of A. Both arrays are the host's. A pivot outside its range is a bad argument.
    latite_gecon(factors, pivots, one_norms: *const f64, estimates: *mut f64) = |queue| {
        let infos =
            integers(queue, check_factors(factors, true), [factors, pivots, latite_none()])?;
        if let Some(matrix) = infos.iter().position(|info| *info == i32::MAX) {
            return bad(format!("matrix {matrix} has a pivot outside its range"));
        }
        let (one_norms, mut found) = (&load(one_norms, factors)?, one_for_each(factors, 0.0)?);
        let op = Gecon { pivots: PIVOTS, one_norms, estimates: found.as_mut_slice().into() };
        dispatch(queue, op, [factors, pivots])?;
        store(found.into_iter(), estimates)
    },

    /// Like `latite_gecon`, from the factor of `latite_potrf`.
    latite_pocon(factor, one_norms: *const f64, estimates: *mut f64) = |queue| {
        let (one_norms, mut found) = (&load(one_norms, factor)?, one_for_each(factor, 0.0)?);
        let triangle = factor.triangle();
        let op = Pocon { triangle, one_norms, estimates: found.as_mut_slice().into() };
        dispatch(queue, op, [factor])?;
        store(found.into_iter(), estimates)
    },
}
