//! Eigenproblems and the SVD. A status of 1 says that a result overflows or did not converge.

use latite::Generalized;
use latite::internal::foreign::{self, Operand, Temporary, ThinSvd};

use crate::argument::Argument;
use crate::code::{Code, Outcome, bad};
use crate::matrix::Matrix;
use crate::queue::Queue;
use crate::run::run;

fn problem_of(number: i32) -> Outcome<Generalized> {
    let problem = usize::try_from(number).ok().and_then(Generalized::of_type);
    problem.map_or_else(|| bad(format!("itype is {number}, and must be 1, 2 or 3")), Ok)
}

/// The rising, real eigenvalues of the Hermitian matrix that has this triangle, as a column. `vectors`
/// is optional, and may overwrite A, which is otherwise left as it is. It is also `heevd`.
///
/// Here and below, a status of 1 says that a result overflows or that an iteration did not converge.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_syevd(
    queue: *mut Queue,
    a: Matrix,
    values: Matrix,
    vectors: Matrix,
    statuses: Matrix,
) -> Code {
    run!(queue, [a] => [values, vectors, statuses], {
        let (vectors, statuses) = (vectors.optional()?, statuses.optional()?);
        foreign::hermitian_eigen(a.half()?, None, values.whole()?, vectors, statuses)
    })
}

/// The same for A * x = w * B * x, A * B * x = w * x or B * A * x = w * x, by an `itype` of 1, 2 or 3.
/// `factor` is what `latite_potrf` made of B. It is also `hegvd`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_sygvd(
    queue: *mut Queue,
    itype: i32,
    a: Matrix,
    factor: Matrix,
    values: Matrix,
    vectors: Matrix,
    statuses: Matrix,
) -> Code {
    run!(queue, [a, factor] => [values, vectors, statuses], {
        let (a, b) = (a.half()?, Some((problem_of(itype)?, factor.as_lower()?)));
        foreign::hermitian_eigen(a, b, values.whole()?, vectors.optional()?, statuses.optional()?)
    })
}

/// Overwrites the triangle of A with that of the problem's standard form. It is also `hegst`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_sygst(
    queue: *mut Queue,
    itype: i32,
    a: Matrix,
    factor: Matrix,
) -> Code {
    run!(queue, [factor] => [a], T => {
        let problem = problem_of(itype)?;
        latite::reduce_to_standard::<T>(problem, a.triangular_mut()?, factor.triangular()?)
    })
}

/// Waits for the eigenvalues, and optionally the right vectors. Both are complex, whatever A is. It
/// balances, as LAPACK's does, and leaves A as it is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_geev(
    queue: *mut Queue,
    a: Matrix,
    values: Matrix,
    vectors: Matrix,
    statuses: Matrix,
) -> Code {
    // SAFETY: the caller vouches for the arguments.
    unsafe { latite_geevx(queue, 1, a, values, vectors, statuses) }
}

/// `latite_geev`, but with a `balance` of 0 it neither permutes nor scales A first.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_geevx(
    queue: *mut Queue,
    balance: i32,
    a: Matrix,
    values: Matrix,
    vectors: Matrix,
    statuses: Matrix,
) -> Code {
    run!(queue, [a] => [values, vectors, statuses], {
        let (vectors, statuses) = (vectors.optional()?, statuses.optional()?);
        foreign::general_eigen(a.whole()?, balance != 0, values.whole()?, vectors, statuses)
    })
}

/// A = U * S * Vh, where the values are real and fall. Each of U and Vh is thin or square, or both are
/// left out. A is left as it is.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_gesdd(
    queue: *mut Queue,
    a: Matrix,
    values: Matrix,
    u: Matrix,
    vh: Matrix,
    statuses: Matrix,
) -> Code {
    run!(queue, [a] => [values, u, vh, statuses], {
        let sides = match (u.optional()?, vh.optional()?) {
            (None, None) => None,
            _ => Some([u.whole()?, vh.whole()?.adjoint()]),
        };
        foreign::singular_values(a.whole()?, values.whole()?, sides, statuses.optional()?)
    })
}

fn solve_any_rank(
    a: Operand,
    b: Option<Operand>,
    tolerance: f64,
    [x, values, ranks, statuses]: [Argument; 4],
) -> Outcome {
    let given = if tolerance < 0.0 { None } else { Some(tolerance) };
    let svd = ThinSvd::new(a, given, statuses.optional()?)?;
    let [u, divisors, v] = [&svd.u, svd.divisors(), &svd.v].map(Temporary::operand);
    foreign::solve_singular([u, v], divisors, svd.tolerance, b, x.whole()?)?;
    values.optional()?.map(|values| values.copy_from(svd.values.operand())).transpose()?;
    ranks.optional()?.map(|ranks| svd.rank(ranks)).transpose()?;
    Ok(())
}

/// The X of least norm among those that minimise |A * X - B|, or with no B the pseudo-inverse. Singular
/// values up to `tolerance` times the largest count as zero; a negative one asks for the default,
/// which is eps * max(m, n) in double precision and keeps all that single precision can resolve.
/// A and B are left as they are. `values`, and `ranks` with an integer for each matrix, are optional.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn latite_gelsd(
    queue: *mut Queue,
    a: Matrix,
    b: Matrix,
    tolerance: f64,
    x: Matrix,
    values: Matrix,
    ranks: Matrix,
    statuses: Matrix,
) -> Code {
    run!(queue, [a, b] => [x, values, ranks, statuses], {
        solve_any_rank(a.whole()?, b.optional()?, tolerance, [x, values, ranks, statuses])
    })
}
