//! QR, LQ, QL and RQ, and least squares.

use latite_core::ops::QrKind::{self, Lq, Ql, Qr, Rq};
use latite_core::ops::{Gels, Geqrf, Geqrs, Orgqr, Ormqr};

use crate::argument::transposition;
use crate::code::Outcome;
use crate::matrix::{Trans, latite_none};

fn factor(kind: QrKind) -> Geqrf {
    Geqrf { kind, allows_singular: false }
}

fn form(kind: QrKind) -> Orgqr {
    Orgqr { kind, is_thin: false }
}

fn apply(kind: QrKind, trans: Trans) -> Outcome<Ormqr> {
    Ok(Ormqr { kind, transposition: transposition(trans)? })
}

routines! {
    /// A = Q * R, stored over A as LAPACK does. `taus` has a column of min(m, n) for each matrix.
    latite_geqrf(a, taus) => (factor(Qr), [a, taus]),

    /// Forms as many of the first columns of `latite_geqrf`'s Q as `q` has, from a reflector for each of
    /// `taus`. `q` may be `factors`. This is also `ungqr`.
    latite_orgqr(factors, taus, q) => (form(Qr), [factors, taus, q]),

    /// X = Q * X, with `latite_geqrf`'s Q under `trans`. For X * Q, pass X's adjoint and Q's. This is also
    /// `unmqr`.
    latite_ormqr(trans: Trans, factors, taus, x) => (apply(Qr, trans)?, [factors, taus, x]),

    /// A = L * Q, like `latite_geqrf`.
    latite_gelqf(a, taus) => (factor(Lq), [a, taus]),

    /// Like `latite_orgqr`, for the first rows of `latite_gelqf`'s Q.
    latite_orglq(factors, taus, q) => (form(Lq), [factors, taus, q]),

    /// `latite_ormqr` for the Q of `latite_gelqf`.
    latite_ormlq(trans: Trans, factors, taus, x) => (apply(Lq, trans)?, [factors, taus, x]),

    /// A = Q * L, like `latite_geqrf`.
    latite_geqlf(a, taus) => (factor(Ql), [a, taus]),

    /// Like `latite_orgqr`, for the last columns of `latite_geqlf`'s Q.
    latite_orgql(factors, taus, q) => (form(Ql), [factors, taus, q]),

    /// `latite_ormqr` for the Q of `latite_geqlf`.
    latite_ormql(trans: Trans, factors, taus, x) => (apply(Ql, trans)?, [factors, taus, x]),

    /// A = R * Q, like `latite_geqrf`.
    latite_gerqf(a, taus) => (factor(Rq), [a, taus]),

    /// Like `latite_orgqr`, for the last rows of `latite_gerqf`'s Q.
    latite_orgrq(factors, taus, q) => (form(Rq), [factors, taus, q]),

    /// `latite_ormqr` for the Q of `latite_gerqf`.
    latite_ormrq(trans: Trans, factors, taus, x) => (apply(Rq, trans)?, [factors, taus, x]),

    /// For m >= n, overwrites the first n rows of B with the least-squares solution, from `latite_geqrf`.
    latite_geqrs(factors, taus, b) => (Geqrs { is_adjoint: false }, [factors, taus, b]),

    /// Least squares, or for a wide A the solution of least norm. A has full rank, and is overwritten with
    /// its QR or LQ factors. B has max(m, n) rows: the first m go in, and the first n come out.
    latite_gels(a, b, statuses) => (Gels { is_tall: false }, [a, b, latite_none(), statuses]),
}
