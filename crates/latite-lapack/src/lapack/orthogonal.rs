//! `geqrf`, `orgqr` and `ormqr`, and the same for LQ, QL and RQ.

use std::ffi::c_int;

use latite::{MatMut, MatRef, Scalar};

use super::{Workspace, elimination};
use crate::abi::Choice;
use crate::call::Call;
use crate::operand::Operand;

pub const QR: u8 = 0;
pub const LQ: u8 = 1;
pub const QL: u8 = 2;
pub const RQ: u8 = 3;

/// Evaluates `$body` with `$factors` as the type of that form.
macro_rules! with_form {
    ($form:expr, $factors:ident => $body:expr) => {
        match $form {
            QR => {
                use latite::Qr as $factors;
                $body
            }
            LQ => {
                use latite::Lq as $factors;
                $body
            }
            QL => {
                use latite::Ql as $factors;
                $body
            }
            _ => {
                use latite::Rq as $factors;
                $body
            }
        }
    };
}

/// Between a matrix's rows and columns, and the length and the number of its vectors.
fn oriented(form: u8, [first, second]: [usize; 2]) -> [usize; 2] {
    if [LQ, RQ].contains(&form) { [second, first] } else { [first, second] }
}

pub unsafe fn factor<T: Scalar, const FORM: u8>(
    call: &mut Call,
    m: c_int,
    n: c_int,
    a: *mut T,
    lda: c_int,
    tau: *mut T,
    work: *mut T,
    lwork: c_int,
    info: *mut c_int,
) {
    let extents @ [m, n] = call.extents(1, [m, n]);
    let (a, taus) = (call.matrix(4, a, lda, extents), Operand::vector(tau, 1, m.min(n)).unread());
    let least = if a.elements() == 0 { 0 } else { oriented(FORM, extents)[1] };
    let routine = |[]: [MatRef<T>; 0], [a, mut taus]: [MatMut<T>; 2]| with_form!(FORM, Factors => taus.copy_from(Factors::in_place(a)?.taus()));
    // SAFETY: the caller vouches for the arrays.
    unsafe {
        if call.accepts_with(7, Workspace { first: work, given: lwork, least }, info) && least > 0 {
            call.run_for(2.0 * elimination(extents), [], [a, taus], &routine);
        }
    }
}

pub unsafe fn form_q<T: Scalar, const FORM: u8>(
    call: &mut Call,
    m: c_int,
    n: c_int,
    k: c_int,
    a: *mut T,
    lda: c_int,
    tau: *mut T,
    work: *mut T,
    lwork: c_int,
    info: *mut c_int,
) {
    let [m, n, k] = call.extents(1, [m, n, k]);
    let [length, vectors] = oriented(FORM, [m, n]);
    call.require(2, vectors <= length);
    call.require(3, k <= vectors);
    let (a, taus) = (call.matrix(5, a, lda, [m, n]), Operand::vector(tau, 1, k));
    let routine = |[taus]: [MatRef<T>; 1], a: MatMut<T>| {
        let [rows, cols] = oriented(FORM, [length, k]);
        let [row, col] = if [QL, RQ].contains(&FORM) { [m - rows, n - cols] } else { [0, 0] };
        let factors = a.view().block(row..row + rows, col..col + cols)?.to_mat()?;
        with_form!(FORM, Factors => Factors::from_factors(factors.view(), taus)?.q_into(a))
    };
    // SAFETY: the caller vouches for the arrays.
    unsafe {
        if call.accepts_with(8, Workspace { first: work, given: lwork, least: vectors }, info) {
            call.run(a.elements() as f64 * k as f64, [taus], a, &routine);
        }
    }
}

pub unsafe fn apply_q<T: Scalar, const FORM: u8>(
    call: &mut Call,
    side: Choice,
    trans: Choice,
    m: c_int,
    n: c_int,
    k: c_int,
    a: *mut T,
    lda: c_int,
    tau: *mut T,
    c: *mut T,
    ldc: c_int,
    work: *mut T,
    lwork: c_int,
    info: *mut c_int,
) {
    let (is_right, is_adjoint) = (call.is_right(1, side), call.is_adjoint::<T>(2, trans));
    let [m, n, k] = call.extents(3, [m, n, k]);
    let (order, least) = if is_right { (n, m) } else { (m, n) };
    call.require(5, k <= order);
    let (a, c) =
        (call.matrix(7, a, lda, oriented(FORM, [order, k])), call.matrix(10, c, ldc, [m, n]));
    let routine = |[a, taus]: [MatRef<T>; 2], c: MatMut<T>| {
        // C·Q = (Qᴴ·Cᴴ)ᴴ
        let c = if is_right { c.adjoint() } else { c };
        with_form!(FORM, Factors => {
            let factors = Factors::from_factors(a, taus)?;
            if is_adjoint == is_right { factors.apply_q(c) } else { factors.apply_q_adjoint(c) }
        })
    };
    let multiply_adds = (2 * order).saturating_sub(k) as f64 * (k * least) as f64;
    // SAFETY: the caller vouches for the arrays.
    unsafe {
        if call.accepts_with(12, Workspace { first: work, given: lwork, least }, info) && k > 0 {
            call.run(multiply_adds, [a, Operand::vector(tau, 1, k)], c, &routine);
        }
    }
}
