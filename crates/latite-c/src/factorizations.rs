//! LU, Cholesky and the inverses.

use latite_core::base::{Failure, host_collect, require_ok};
use latite_core::ops::{
    CheckFactors, Det, Diagnosed, Gesv, Getrf, Getri, Getrs, Pivots, Posv, Potrf, PotriInPlace,
    Potrs, Refine, Refinement, Trtri,
};

use crate::argument::transposition;
use crate::matrix::{Matrix, Trans, latite_none};
use crate::run::{integers, one_for_each, store};

/// The number that pivots give the first row, as in LAPACK.
const BASE: i32 = 1;
pub(crate) const PIVOTS: Pivots = Pivots::counted_from(BASE);

pub(crate) fn check_factors(factors: Matrix, has_pivots: bool) -> CheckFactors {
    CheckFactors {
        part: factors.part(),
        failure: Failure::Singular,
        pivots: has_pivots.then_some(PIVOTS),
    }
}

routines! {
    /// Overwrites A with the factors of P * A = L * U. `pivots` has a column of min(m, n) integers for each
    /// matrix, which count from 1.
    ///
    /// In every routine, `statuses` is LAPACK's `info`, is optional, and has one integer for each matrix: 0,
    /// the column at which it failed counted from 1, or minus that column if a value is not finite.
    latite_getrf(a, pivots, statuses) =>
        (Getrf { is_pivoted: true, base: BASE }, [a, pivots, statuses]),

    /// `latite_getrf` without row interchanges, which is stable only for some matrices, such as diagonally
    /// dominant ones. `pivots` is optional, and gets 1, 2, 3 and so on for `latite_getrs`.
    latite_getrf_nopiv(a, pivots, statuses) =>
        (Getrf { is_pivoted: false, base: BASE }, [a, pivots, statuses]),

    /// B = A^-1 * B, with A under `trans`, from the factors and the pivots of `latite_getrf`.
    ///
    /// Here and in `latite_getri` and `latite_det`, a matrix whose pivot k is not from k to n gets NaN for
    /// all of its results. `latite_check_factors` gives it a status.
    latite_getrs(trans: Trans, factors, pivots, b) =>
        (Getrs { pivots: PIVOTS, transposition: transposition(trans)? }, [factors, pivots, b]),

    /// `latite_getrf` and then `latite_getrs`, in one pass over a small matrix. `pivots` is optional.
    latite_gesv(a, pivots, b, statuses) => (Gesv { base: BASE }, [a, b, pivots, statuses]),

    /// The inverse of A, from the factors and the pivots of `latite_getrf`. `inverse` may be `factors`.
    latite_getri(factors, pivots, inverse) =>
        (Getri { pivots: PIVOTS, is_from_the_left: false }, [factors, pivots, inverse]),

    /// The determinant of each matrix, from the factors and the pivots of `latite_getrf`. If the optional,
    /// real `logarithms` are given, they get log |det A|, and `values` get the signs.
    latite_det(factors, pivots, values, logarithms) => {
        let op = Det { pivots: Some(PIVOTS), is_logarithm: logarithms.is_given() };
        (op, [factors, pivots, values, logarithms])
    },

    /// The statuses of a triangle or of factors, for the routines that have none: the solves and inverses
    /// that take factors, and `latite_geqrf` and its kin. `pivots` is optional, and is for square factors.
    ///
    /// A status is `INT32_MAX` for a pivot outside its range, else minus the first column that holds a NaN
    /// or an infinity, else the first column that has a zero on the main diagonal, else 0.
    latite_check_factors(factors, pivots, statuses) =>
        (check_factors(factors, pivots.is_given()), [factors, pivots, latite_none(), statuses]),

    /// `dsgesv` and `zcgesv`: X = A^-1 * B from factors in single precision, refined to double. It leaves A
    /// and B as they are, and waits. Unless `steps` is NULL, the host gets the number of corrections of each
    /// X, or -1 for a system that was solved in double precision.
    latite_gesv_refined(a, b, x, steps: *mut i64) = |queue| {
        let number = |refinement| match refinement {
            Refinement::Converged { steps, .. } => steps as i64,
            _ => -1,
        };
        let mut refinements = one_for_each(x, Refinement::FellBack)?;
        let op = Refine { falls_back: true, refinements: refinements.as_mut_slice().into() };
        let infos = integers(queue, Diagnosed(op), [a, b, x])?;
        require_ok(&host_collect(infos.into_iter().map(|info| Failure::Singular.status(info)))?)?;
        if steps.is_null() {
            return Ok(());
        }
        store(refinements.into_iter().map(number), steps)
    },

    /// Overwrites a lower triangle with L, or an upper one with L^H, where A = L * L^H.
    latite_potrf(a, statuses) => (Potrf(a.triangle()), [a, statuses]),

    /// B = A^-1 * B, from the factor of `latite_potrf`.
    latite_potrs(factor, b) => (Potrs(factor.triangle()), [factor, b]),

    /// `latite_potrf` and then `latite_potrs`, in one pass over a small matrix.
    latite_posv(a, b, statuses) => (Posv(a.triangle()), [a, b, statuses]),

    /// Overwrites the factor of `latite_potrf` with the same triangle of A's inverse.
    latite_potri(factor) => (PotriInPlace(factor.triangle()), [factor]),

    /// Overwrites a triangle with its inverse.
    latite_trtri(a, statuses) => (Trtri(a.triangular()), [a, statuses]),
}
