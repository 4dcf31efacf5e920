//! LU, Cholesky and the inverses.

use latite::Refinement;
use latite::internal::foreign::{self, Factors, Method, Operand, Part, Temporary};
use latite::internal::host_collect;

use crate::argument::{Argument, apart};
use crate::code::{Code, Outcome};
use crate::matrix::{LATITE_LOWER, LATITE_UNIT_DIAGONAL, LATITE_UPPER, Matrix, Trans};
use crate::queue::Queue;
use crate::run::run;

/// Overwrites A with L and U. `pivots` has a column of min(m, n) integers for each matrix, which
/// count from 1.
///
/// `statuses`, here and wherever it stands, is optional and has one integer for each matrix: 0, the
/// column at which it failed counted from 1, or minus that column if a value is not finite.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_getrf(
    queue: *mut Queue,
    a: Matrix,
    pivots: Matrix,
    statuses: Matrix,
) -> Code {
    run!(queue, [] => [a, pivots, statuses], {
        let (a, statuses) = (a.whole()?, statuses.optional()?);
        Factors::new(Method::Lu, a, None, Some(pivots.pivots()?), statuses).map(drop)
    })
}

/// The same with each pivot taken from the diagonal, which suits some matrices only.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_getrf_nopiv(
    queue: *mut Queue,
    a: Matrix,
    pivots: Matrix,
    statuses: Matrix,
) -> Code {
    run!(queue, [] => [a, pivots, statuses], {
        let (a, statuses) = (a.whole()?, statuses.optional()?);
        Factors::new(Method::UnpivotedLu, a, None, Some(pivots.pivots()?), statuses).map(drop)
    })
}

/// Solves over B with those factors.
///
/// Here and in `latite_getri` and `latite_det`, a matrix whose pivot k is not from k to n gets NaN for
/// all of its results. `latite_check_factors` gives it a status.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_getrs(
    queue: *mut Queue,
    trans: Trans,
    factors: Matrix,
    pivots: Matrix,
    b: Matrix,
) -> Code {
    run!(queue, [factors, pivots] => [b], {
        let (pivots, (b, is_adjoint)) = (pivots.pivots()?, b.acted_on(trans)?);
        Factors::from_parts(Method::Lu, factors.whole()?, Some(pivots))?.solve(b, is_adjoint)?;
        pivots.flag_strays(b)
    })
}

/// `latite_getrf` and `latite_getrs`, which read small matrices only once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_gesv(
    queue: *mut Queue,
    a: Matrix,
    pivots: Matrix,
    b: Matrix,
    statuses: Matrix,
) -> Code {
    run!(queue, [] => [a, pivots, b, statuses], {
        let (a, b) = (a.whole()?, Some(b.whole()?));
        Factors::new(Method::Lu, a, b, Some(pivots.pivots()?), statuses.optional()?).map(drop)
    })
}

/// The inverse from those factors, which it may overwrite.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_getri(
    queue: *mut Queue,
    factors: Matrix,
    pivots: Matrix,
    inverse: Matrix,
) -> Code {
    run!(queue, [factors, pivots] => [inverse], {
        let (pivots, inverse) = (pivots.pivots()?, inverse.whole()?);
        apart(factors.whole()?, inverse, |factors| {
            Factors::from_parts(Method::Lu, factors, Some(pivots))?.invert(inverse)
        })?;
        pivots.flag_strays(inverse)
    })
}

/// One element for each matrix from those factors: its determinant or, if there are `logarithms`, its
/// sign. Those are real, and of the modulus.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_det(
    queue: *mut Queue,
    factors: Matrix,
    pivots: Matrix,
    values: Matrix,
    logarithms: Matrix,
) -> Code {
    run!(queue, [factors, pivots] => [values, logarithms], {
        let (pivots, values) = (pivots.pivots()?, values.whole()?);
        let lu = Factors::from_parts(Method::Lu, factors.whole()?, Some(pivots))?;
        let logarithms = logarithms.optional()?;
        lu.determinant(values, logarithms)?;
        [values].into_iter().chain(logarithms).try_for_each(|results| pivots.flag_strays(results))
    })
}

fn check_factors(factors: Argument, statuses: Operand) -> Outcome {
    let has_diagonal = !factors.has_unit_diagonal();
    let (stored, part) = match factors.flags & (LATITE_LOWER | LATITE_UPPER) {
        0 => (factors.whole()?, Part::Whole),
        _ => factors
            .triangle()
            .map(|(stored, is_lower)| (stored, Part::triangle(is_lower, has_diagonal)))?,
    };
    foreign::triangle_status(stored, has_diagonal.then_some(Method::Lu), statuses)?;
    Ok(foreign::find_non_finite(stored, part, None, statuses)?)
}

/// The statuses of a triangle or of factors, for the routines that have none: the solves and inverses
/// that take factors, and `latite_geqrf` and its kin. `pivots` is optional, and is for square factors.
///
/// A status is `INT32_MAX` for a pivot outside its range, else minus the first column that holds a NaN
/// or an infinity, else the first column that has a zero on the main diagonal, else 0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_check_factors(
    queue: *mut Queue,
    factors: Matrix,
    pivots: Matrix,
    statuses: Matrix,
) -> Code {
    run!(queue, [factors, pivots] => [statuses], {
        let statuses = statuses.whole()?;
        if pivots.operand.is_none() {
            return check_factors(factors, statuses);
        }
        let pivots = pivots.pivots()?;
        pivots.require_to_fit(factors.whole()?)?;
        check_factors(factors, statuses)?;
        pivots.flag_strays(statuses)
    })
}

fn tell_steps(refinements: &[Refinement], x: Argument, steps: *mut i64) -> Outcome {
    let number = |refinement: &Refinement| match refinement {
        Refinement::Converged { steps, .. } => *steps as i64,
        _ => -1,
    };
    if steps.is_null() {
        return Ok(());
    }
    // SAFETY: the crate's contract.
    unsafe { x.tell(&host_collect(refinements.iter().map(number))?, steps) }
}

/// `dsgesv` and `zcgesv`: solves with factors in single precision, leaves A and B as they are, and waits.
/// Unless `steps` is NULL, the host gets the corrections of each X, or -1 where double precision did it.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_gesv_refined(
    queue: *mut Queue,
    a: Matrix,
    b: Matrix,
    x: Matrix,
    steps: *mut i64,
) -> Code {
    run!(queue, [a, b] => [x], T => {
        let (solution, refinements) = latite::solve_refined::<T>(a.read()?, b.read()?)?;
        x.write()?.copy_from(solution.view())?;
        tell_steps(&refinements, x, steps)
    })
}

/// Overwrites a lower triangle with L, or an upper one with L^H, where A = L * L^H.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_potrf(queue: *mut Queue, a: Matrix, statuses: Matrix) -> Code {
    run!(queue, [] => [a, statuses], {
        Factors::new(Method::Cholesky, a.as_lower()?, None, None, statuses.optional()?).map(drop)
    })
}

/// Solves over B with that factor.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_potrs(queue: *mut Queue, factor: Matrix, b: Matrix) -> Code {
    run!(queue, [factor] => [b], {
        Factors::from_parts(Method::Cholesky, factor.as_lower()?, None)?.solve(b.whole()?, false)
    })
}

/// `latite_potrf` and `latite_potrs`, which read small matrices only once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_posv(
    queue: *mut Queue,
    a: Matrix,
    b: Matrix,
    statuses: Matrix,
) -> Code {
    run!(queue, [] => [a, b, statuses], {
        let (a, b) = (a.as_lower()?, Some(b.whole()?));
        Factors::new(Method::Cholesky, a, b, None, statuses.optional()?).map(drop)
    })
}

/// Overwrites that factor with the same triangle of the inverse.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_potri(queue: *mut Queue, factor: Matrix) -> Code {
    run!(queue, [] => [factor], {
        let l = factor.as_lower()?;
        let inverse = Temporary::like(l.device(), &l, l.count())?;
        Factors::from_parts(Method::Cholesky, l, None)?.invert(inverse.operand())?;
        l.copy_lower_from(inverse.operand(), false)
    })
}

/// Overwrites a triangle with its inverse.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_trtri(queue: *mut Queue, a: Matrix, statuses: Matrix) -> Code {
    run!(queue, [] => [a, statuses], T => {
        let is_unit = a.has_unit_diagonal();
        let triangle = Argument { flags: a.flags & !LATITE_UNIT_DIAGONAL, ..a }.triangular_mut::<T>()?;
        if let Some(statuses) = statuses.optional()? {
            check_factors(a, statuses)?;
        }
        match is_unit {
            true => latite::invert_unit_triangular(triangle),
            false => latite::invert_triangular(triangle),
        }
    })
}
