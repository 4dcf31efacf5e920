//! The reductions: `gehrd`, `sytrd`, `gebrd` and `sygst`.

use std::ffi::c_int;

use latite::{
    Bidiagonal, Generalized, Hessenberg, MatMut, MatRef, Result, Scalar, Tridiagonal,
    reduce_to_standard,
};

use super::{Workspace, elimination, store};
use crate::abi::Choice;
use crate::call::{Call, Transposition, Triangle};

pub unsafe fn gehrd<T: Scalar>(
    call: &mut Call,
    n: c_int,
    ilo: c_int,
    ihi: c_int,
    a: *mut T,
    lda: c_int,
    tau: *mut T,
    work: *mut T,
    lwork: c_int,
    info: *mut c_int,
) {
    call.require(2, (1..=n.max(1)).contains(&ilo));
    call.require(3, (ilo.min(n)..=n).contains(&ihi));
    let [n] = call.extents(1, [n]);
    let a = call.matrix(5, a, lda, [n, n]);
    let (first, end) = (ilo.max(1) as usize - 1, ihi.max(0) as usize);
    let routine = |[]: [MatRef<T>; 0], [a]: [MatMut<T>; 1]| {
        // Outside these rows and columns, the matrix is triangular already.
        let (above, rest) = a.block(..end, first..)?.split_at_row(first)?;
        let (square, beside) = rest.split_at_col(end - first)?;
        let reduced = Hessenberg::in_place(square)?;
        reduced.q().apply_adjoint(beside)?;
        reduced.q().apply_adjoint(above.block(.., ..end - first)?.adjoint())?;
        reduced.q().taus().to_vec()
    };
    // SAFETY: the caller vouches for the arrays.
    unsafe {
        if call.accepts_with(8, Workspace { first: work, given: lwork, least: n }, info)
            && n > 0
            && let Some(own) = call.run_for(5.0 * elimination([end - first; 2]), [], [a], &routine)
        {
            store(tau, &padded([vec![T::ZERO; first], own].concat(), n - 1));
        }
    }
}

fn padded<T: Scalar>(mut taus: Vec<T>, length: usize) -> Vec<T> {
    taus.resize(length, T::ZERO);
    taus
}

fn download<T: Scalar>([first, second]: [MatRef<T>; 2]) -> Result<[Vec<T>; 2]> {
    Ok([first.to_vec()?, second.to_vec()?])
}

pub unsafe fn sytrd<T: Scalar>(
    call: &mut Call,
    uplo: Choice,
    n: c_int,
    a: *mut T,
    lda: c_int,
    d: *mut T::RealPart,
    e: *mut T::RealPart,
    tau: *mut T,
    work: *mut T,
    lwork: c_int,
    info: *mut c_int,
) {
    let (half, [n]) = (call.half(1, uplo), call.extents(2, [n]));
    let a = call.matrix(4, a, lda, [n, n]).only(half);
    let routine = |[]: [MatRef<T>; 0], [a]: [MatMut<T>; 1]| {
        let reduced = Tridiagonal::in_place(half.of(a))?;
        Ok((download([reduced.diagonal(), reduced.off_diagonal()])?, reduced.q().taus().to_vec()?))
    };
    // SAFETY: the caller vouches for the arrays.
    unsafe {
        if call.accepts_with(9, Workspace { first: work, given: lwork, least: 1 }, info)
            && n > 0
            && let Some(([diagonal, beside], taus)) =
                call.run_for(2.0 * elimination([n, n]), [], [a], &routine)
        {
            store(d, &diagonal);
            store(e, &beside);
            store(tau, &taus);
        }
    }
}

pub unsafe fn gebrd<T: Scalar>(
    call: &mut Call,
    m: c_int,
    n: c_int,
    a: *mut T,
    lda: c_int,
    d: *mut T::RealPart,
    e: *mut T::RealPart,
    tauq: *mut T,
    taup: *mut T,
    work: *mut T,
    lwork: c_int,
    info: *mut c_int,
) {
    let [m, n] = call.extents(1, [m, n]);
    let (a, steps) = (call.matrix(4, a, lda, [m, n]), m.min(n));
    let routine = |[]: [MatRef<T>; 0], [a]: [MatMut<T>; 1]| {
        let reduced = Bidiagonal::in_place(a)?;
        let diagonals = download([reduced.diagonal(), reduced.off_diagonal()])?;
        Ok((diagonals, download([reduced.q().taus(), reduced.p().taus()])?))
    };
    let least = if steps == 0 { 0 } else { m.max(n) };
    // SAFETY: the caller vouches for the arrays.
    unsafe {
        if call.accepts_with(10, Workspace { first: work, given: lwork, least }, info)
            && steps > 0
            && let Some(([diagonal, beside], [of_q, of_p])) =
                call.run_for(4.0 * elimination([m, n]), [], [a], &routine)
        {
            store(d, &diagonal);
            store(e, &beside);
            store(tauq, &padded(of_q, steps));
            store(taup, &padded(of_p, steps));
        }
    }
}

impl Call {
    /// LAPACK's `itype`, which is always the first argument.
    pub(super) fn generalized(&mut self, itype: c_int) -> Generalized {
        let problem = usize::try_from(itype).ok().and_then(Generalized::of_type);
        self.require(1, problem.is_some());
        problem.unwrap_or_default()
    }
}

pub unsafe fn sygst<T: Scalar>(
    call: &mut Call,
    itype: c_int,
    uplo: Choice,
    n: c_int,
    a: *mut T,
    lda: c_int,
    b: *mut T,
    ldb: c_int,
    info: *mut c_int,
) {
    let (problem, half, [n]) = (call.generalized(itype), call.half(2, uplo), call.extents(3, [n]));
    let (a, b) = (call.matrix(5, a, lda, [n, n]).only(half), call.matrix(7, b, ldb, [n, n]));
    let routine = |[b]: [MatRef<T>; 1], a: MatMut<T>| {
        reduce_to_standard(problem, half.of(a), Triangle(half, Transposition::None, false).of(b))
    };
    // SAFETY: the caller vouches for the arrays.
    unsafe {
        if call.accepts(info) {
            call.run(1.5 * elimination([n, n]), [b], a, &routine);
        }
    }
}
