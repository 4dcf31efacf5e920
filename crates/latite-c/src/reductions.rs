//! The reductions to Hessenberg, tridiagonal and bidiagonal form.

use latite_core::ops::Form::{self, Bidiagonal, Hessenberg, Tridiagonal};
use latite_core::ops::{Reduction, Side, Transform, Use};

use crate::argument::transposition;
use crate::code::Outcome;
use crate::matrix::{Matrix, Trans, latite_none};

fn reduction(form: Form, a: Matrix) -> Reduction {
    Reduction { form, triangle: a.triangle(), pads_taus: true }
}

fn form(form: Form, side: Side, factors: Matrix) -> Transform {
    Transform { of: reduction(form, factors), side, purpose: Use::Form }
}

fn apply(form: Form, side: Side, trans: Trans, factors: Matrix) -> Outcome<Transform> {
    Ok(Transform { of: reduction(form, factors), side, purpose: Use::Apply(transposition(trans)?) })
}

routines! {
    /// A = Q * H * Q^H, stored over A as LAPACK does. `taus` has a column of n - 1 for each matrix.
    latite_gehrd(a, taus, statuses) => {
        let none = latite_none();
        (reduction(Hessenberg, a), [a, taus, none, none, none, statuses])
    },

    /// A = Q * T * Q^H, stored over a triangle of A as LAPACK does. `d` and `e` are real, and get the
    /// diagonal and the off-diagonal of T. This is also `hetrd`.
    latite_sytrd(a, d, e, taus, statuses) =>
        (reduction(Tridiagonal, a), [a, taus, latite_none(), d, e, statuses]),

    /// A = Q * B * P^H, stored over A as LAPACK does. `d` and `e` are real, and get the diagonal and the
    /// off-diagonal of B. `d` and each of the taus have min(m, n) elements, and `e` has one less.
    latite_gebrd(a, d, e, q_taus, p_taus, statuses) =>
        (reduction(Bidiagonal, a), [a, q_taus, p_taus, d, e, statuses]),

    /// `latite_orgqr` for the Q of `latite_gehrd`.
    latite_orghr(factors, taus, q) => (form(Hessenberg, Side::Q, factors), [factors, taus, q]),

    /// `latite_ormqr` for the Q of `latite_gehrd`.
    latite_ormhr(trans: Trans, factors, taus, x) =>
        (apply(Hessenberg, Side::Q, trans, factors)?, [factors, taus, x]),

    /// `latite_orgqr` for the Q of `latite_sytrd`.
    latite_orgtr(factors, taus, q) => (form(Tridiagonal, Side::Q, factors), [factors, taus, q]),

    /// `latite_ormqr` for the Q of `latite_sytrd`.
    latite_ormtr(trans: Trans, factors, taus, x) =>
        (apply(Tridiagonal, Side::Q, trans, factors)?, [factors, taus, x]),

    /// `latite_orgqr` for the Q of `latite_gebrd`.
    latite_orgbr_q(factors, taus, q) => (form(Bidiagonal, Side::Q, factors), [factors, taus, q]),

    /// `latite_ormqr` for the Q of `latite_gebrd`.
    latite_ormbr_q(trans: Trans, factors, taus, x) =>
        (apply(Bidiagonal, Side::Q, trans, factors)?, [factors, taus, x]),

    /// `latite_orgqr` for the P of `latite_gebrd`. For LAPACK's P^H, pass the adjoint of `q`.
    latite_orgbr_p(factors, taus, q) => (form(Bidiagonal, Side::P, factors), [factors, taus, q]),

    /// `latite_ormqr` for the P of `latite_gebrd`.
    latite_ormbr_p(trans: Trans, factors, taus, x) =>
        (apply(Bidiagonal, Side::P, trans, factors)?, [factors, taus, x]),
}
