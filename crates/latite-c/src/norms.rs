//! Norms and condition numbers, which are values of the host.

use latite::internal::foreign::{self, Element, Factors, Method, Temporary};
use latite::internal::host_collect;

use crate::argument::Argument;
use crate::code::{Code, Outcome, bad};
use crate::matrix::{LATITE_NO_TRANS, Matrix};
use crate::queue::Queue;
use crate::run::run;

/// A norm of a matrix.
pub type Norm = i32;
/// The largest sum of moduli in a column.
pub const LATITE_ONE_NORM: Norm = 1;
/// The same in a row.
pub const LATITE_INFINITY_NORM: Norm = 2;
/// The largest modulus.
pub const LATITE_MAX_NORM: Norm = 3;
/// The root of the sum of squares.
pub const LATITE_FROBENIUS_NORM: Norm = 4;

fn measure(
    norm: Norm,
    a: Argument,
    norms: *mut f64,
    of: impl FnOnce(latite::Norm) -> Outcome<latite::Result<Vec<f64>>>,
) -> Outcome {
    let norm = match norm {
        LATITE_ONE_NORM => latite::Norm::One,
        LATITE_INFINITY_NORM => latite::Norm::Infinity,
        LATITE_MAX_NORM => latite::Norm::Max,
        LATITE_FROBENIUS_NORM => latite::Norm::Frobenius,
        _ => return bad(format!("the norm is {norm}, which means nothing")),
    };
    // SAFETY: the crate's contract.
    unsafe { a.tell(&of(norm)??, norms) }
}

/// Waits, and gives the host the norm of each matrix.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_lange(
    queue: *mut Queue,
    norm: Norm,
    a: Matrix,
    norms: *mut f64,
) -> Code {
    run!(queue, [a] => [], T => { measure(norm, a, norms, |norm| Ok(a.read::<T>()?.norm(norm))) })
}

/// The same for a triangle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_lantr(
    queue: *mut Queue,
    norm: Norm,
    a: Matrix,
    norms: *mut f64,
) -> Code {
    run!(queue, [a] => [], T => {
        measure(norm, a, norms, |norm| Ok(a.triangular::<T>()?.norm(norm)))
    })
}

/// The same for the symmetric matrix that has this triangle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_lansy(
    queue: *mut Queue,
    norm: Norm,
    a: Matrix,
    norms: *mut f64,
) -> Code {
    run!(queue, [a] => [], T => {
        measure(norm, a, norms, |norm| Ok(a.symmetric::<T>()?.norm(norm)))
    })
}

/// The same for the Hermitian one.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_lanhe(
    queue: *mut Queue,
    norm: Norm,
    a: Matrix,
    norms: *mut f64,
) -> Code {
    run!(queue, [a] => [], T => {
        measure(norm, a, norms, |norm| Ok(a.hermitian::<T>()?.norm(norm)))
    })
}

/// The same for a band, as `latite_gbmv` takes it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_langb(
    queue: *mut Queue,
    norm: Norm,
    a: Matrix,
    rows: i64,
    above: i64,
    norms: *mut f64,
) -> Code {
    run!(queue, storage a, [a] => [], T => {
        measure(norm, a, norms, |norm| Ok(a.banded::<T>(LATITE_NO_TRANS, rows, above)?.norm(norm)))
    })
}

fn estimate(factors: Factors, a: Argument, one_norms: *const f64, estimates: *mut f64) -> Outcome {
    let count = a.operand.map_or(0, |operand| operand.count());
    if one_norms.is_null() && count > 0 {
        return bad("the norms are null");
    }
    // SAFETY: the crate's contract.
    unsafe {
        let one_norms =
            host_collect((0..count).map(|matrix| *one_norms.add(a.first_matrix + matrix)))?;
        a.tell(&factors.reciprocal_condition(&one_norms)?, estimates)
    }
}

/// Waits.
fn require_in_range(factors: Argument, pivots: Argument) -> Outcome {
    let a = factors.whole()?;
    let statuses = Temporary::new(a.device(), Element::Integer, a.count(), [1, 1])?;
    foreign::triangle_status(a, None, statuses.operand())?;
    pivots.pivots()?.flag_strays(statuses.operand())?;
    let stray = statuses.operand().to_integers()?.iter().position(|status| *status != 0);
    stray.map_or(Ok(()), |matrix| {
        bad(format!("matrix {} has a pivot outside its range", factors.first_matrix + matrix))
    })
}

/// Waits, and estimates each reciprocal condition number from the factors of `latite_getrf` and the
/// 1-norm from before. Both arrays are the host's. A pivot outside its range is a bad argument.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_gecon(
    queue: *mut Queue,
    factors: Matrix,
    pivots: Matrix,
    one_norms: *const f64,
    estimates: *mut f64,
) -> Code {
    run!(queue, [factors, pivots] => [], {
        let lu = Factors::from_parts(Method::Lu, factors.whole()?, Some(pivots.pivots()?))?;
        require_in_range(factors, pivots)?;
        estimate(lu, factors, one_norms, estimates)
    })
}

/// The same from the factor of `latite_potrf`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_pocon(
    queue: *mut Queue,
    factor: Matrix,
    one_norms: *const f64,
    estimates: *mut f64,
) -> Code {
    run!(queue, [factor] => [], {
        let cholesky = Factors::from_parts(Method::Cholesky, factor.as_lower()?, None)?;
        estimate(cholesky, factor, one_norms, estimates)
    })
}
