//! `geqrf`, `orgqr` and `ormqr`, and the same for LQ, QL and RQ.

use latite_core::ops::{Geqrf, Orgqr, Ormqr, QrKind, Transposition};

use super::shapes;
use crate::matrix::HostMatrix;

/// Turns a matrix's rows and columns into the length and the number of its reflectors, or back.
fn oriented(kind: QrKind, [first, second]: [usize; 2]) -> [usize; 2] {
    if [QrKind::Lq, QrKind::Rq].contains(&kind) { [second, first] } else { [first, second] }
}

export! {
    lapack:

    [sgeqrf, dgeqrf, cgeqrf, zgeqrf] where kind = QrKind::Qr;
    [sgelqf, dgelqf, cgelqf, zgelqf] where kind = QrKind::Lq;
    [sgeqlf, dgeqlf, cgeqlf, zgeqlf] where kind = QrKind::Ql;
    [sgerqf, dgerqf, cgerqf, zgerqf] where kind = QrKind::Rq;
    fn(call, m: Extent, n: Extent, a, lda, tau, work, lwork, info) {
        let (op, extents) = (Geqrf { kind, allows_singular: false }, call.extents(1, [m, n]));
        let (a, [_, taus]) = (call.matrix(4, a, lda, extents), shapes(&op, extents));
        let least = if a.is_empty() { 0 } else { oriented(kind, extents)[1] };
        if call.accepts_with(7, (work, lwork), least, info) {
            call.run(&op, &[a, HostMatrix::dense(tau, taus)]);
        }
    }

    [sorgqr, dorgqr, cungqr, zungqr] where kind = QrKind::Qr;
    [sorglq, dorglq, cunglq, zunglq] where kind = QrKind::Lq;
    [sorgql, dorgql, cungql, zungql] where kind = QrKind::Ql;
    [sorgrq, dorgrq, cungrq, zungrq] where kind = QrKind::Rq;
    fn(call, m: Extent, n: Extent, k: Extent, a, lda, tau, work, lwork, info) {
        let [m, n, k] = call.extents(1, [m, n, k]);
        let [length, vectors] = oriented(kind, [m, n]);
        call.require(2, vectors <= length);
        call.require(3, k <= vectors);
        let (a, taus) = (call.matrix(5, a, lda, [m, n]), HostMatrix::vector(tau, 1, k));
        if call.accepts_with(8, (work, lwork), vectors, info) {
            let [rows, cols] = oriented(kind, [length, k]);
            let factors = if kind.is_reversed() {
                a.block(m - rows..m, n - cols..n)
            } else {
                a.block(0..rows, 0..cols)
            };
            call.run(&Orgqr { kind, is_thin: false }, &[factors, taus, a]);
        }
    }

    [sormqr, dormqr, cunmqr, zunmqr] where kind = QrKind::Qr;
    [sormlq, dormlq, cunmlq, zunmlq] where kind = QrKind::Lq;
    [sormql, dormql, cunmql, zunmql] where kind = QrKind::Ql;
    [sormrq, dormrq, cunmrq, zunmrq] where kind = QrKind::Rq;
    fn(call, side: Choice, trans: Choice, m: Extent, n: Extent, k: Extent, a, lda, tau, c, ldc,
       work, lwork, info) {
        let (is_right, is_adjoint) = (call.is_right(1, side), call.is_adjoint::<T>(2, trans));
        let [m, n, k] = call.extents(3, [m, n, k]);
        let (order, least) = if is_right { (n, m) } else { (m, n) };
        call.require(5, k <= order);
        let (a, c) =
            (call.matrix(7, a, lda, oriented(kind, [order, k])), call.matrix(10, c, ldc, [m, n]));
        // C·Q = (Qᴴ·Cᴴ)ᴴ
        let matrices = [a, HostMatrix::vector(tau, 1, k), if is_right { c.adjoint() } else { c }];
        let transposition =
            if is_adjoint == is_right { Transposition::None } else { Transposition::Adjoint };
        if call.accepts_with(12, (work, lwork), least, info) && k > 0 {
            call.run(&Ormqr { kind, transposition }, &matrices);
        }
    }
}
