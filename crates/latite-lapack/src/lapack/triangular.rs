//! The routines that write one triangle, or read one: `potrf`, `potrs`, `posv`, `potri` and `trtri`.

use std::ffi::c_int;

use latite::{Cholesky, MatMut, MatRef, Result, Scalar, internal};

use super::{elimination, is_invertible};
use crate::abi::Choice;
use crate::call::{Call, Transposition, Triangle};

fn info_of<T: Scalar>(cholesky: &Cholesky<T>) -> Result<c_int> {
    Ok(cholesky.status()?[0].info() as c_int)
}

pub unsafe fn potrf<T: Scalar>(
    call: &mut Call,
    uplo: Choice,
    n: c_int,
    a: *mut T,
    lda: c_int,
    info: *mut c_int,
) {
    let (half, [n]) = (call.half(1, uplo), call.extents(2, [n]));
    let a = call.matrix(4, a, lda, [n, n]).only(half);
    let routine =
        |[]: [MatRef<T>; 0], [a]: [MatMut<T>; 1]| info_of(&Cholesky::in_place(half.of(a))?);
    // SAFETY: the caller vouches for the arrays.
    unsafe {
        if call.accepts(info)
            && n > 0
            && let Some(failure) = call.run_for(elimination([n, n]) / 2.0, [], [a], &routine)
        {
            info.write(failure);
        }
    }
}

pub unsafe fn potrs<T: Scalar>(
    call: &mut Call,
    uplo: Choice,
    n: c_int,
    nrhs: c_int,
    a: *mut T,
    lda: c_int,
    b: *mut T,
    ldb: c_int,
    info: *mut c_int,
) {
    let (half, [n, nrhs]) = (call.half(1, uplo), call.extents(2, [n, nrhs]));
    let (a, b) = (call.matrix(5, a, lda, [n, n]), call.matrix(7, b, ldb, [n, nrhs]));
    let routine = |[a]: [MatRef<T>; 1], b: MatMut<T>| {
        Cholesky::from_factor(Triangle(half, Transposition::None, false).of(a))?.solve_in_place(b)
    };
    // SAFETY: the caller vouches for the arrays.
    unsafe {
        if call.accepts(info) {
            call.run(a.elements() as f64 * nrhs as f64, [a], b, &routine);
        }
    }
}

pub unsafe fn posv<T: Scalar>(
    call: &mut Call,
    uplo: Choice,
    n: c_int,
    nrhs: c_int,
    a: *mut T,
    lda: c_int,
    b: *mut T,
    ldb: c_int,
    info: *mut c_int,
) {
    let (half, [n, nrhs]) = (call.half(1, uplo), call.extents(2, [n, nrhs]));
    let (a, b) = (call.matrix(5, a, lda, [n, n]).only(half), call.matrix(7, b, ldb, [n, nrhs]));
    let work = elimination([n, n]) / 2.0 + a.elements() as f64 * nrhs as f64;
    let routine = |[]: [MatRef<T>; 0], [a, b]: [MatMut<T>; 2]| {
        let cholesky = Cholesky::in_place(half.of(a))?;
        let failure = info_of(&cholesky)?;
        if failure == 0 {
            cholesky.solve_in_place(b)?;
        }
        Ok(failure)
    };
    // SAFETY: the caller vouches for the arrays.
    unsafe {
        if call.accepts(info)
            && n > 0
            && let Some(failure) = call.run_for(work, [], [a, b], &routine)
        {
            info.write(failure);
        }
    }
}

pub unsafe fn potri<T: Scalar>(
    call: &mut Call,
    uplo: Choice,
    n: c_int,
    a: *mut T,
    lda: c_int,
    info: *mut c_int,
) {
    let (half, [n]) = (call.half(1, uplo), call.extents(2, [n]));
    let a = call.matrix(4, a, lda, [n, n]).only(half);
    let routine = |[]: [MatRef<T>; 0], a: MatMut<T>| internal::invert_from_factor(half.of(a));
    // SAFETY: the caller vouches for the arrays.
    unsafe {
        if call.accepts(info) && is_invertible(&a, n, info) {
            call.run(elimination([n, n]), [], a, &routine);
        }
    }
}

pub unsafe fn trtri<T: Scalar>(
    call: &mut Call,
    uplo: Choice,
    diag: Choice,
    n: c_int,
    a: *mut T,
    lda: c_int,
    info: *mut c_int,
) {
    let (half, is_unit, [n]) = (call.half(1, uplo), call.is_unit(2, diag), call.extents(3, [n]));
    let a = call.matrix(5, a, lda, [n, n]).only(half);
    let invert = if is_unit { latite::invert_unit_triangular } else { latite::invert_triangular };
    let routine = |[]: [MatRef<T>; 0], a: MatMut<T>| invert(half.of(a));
    // SAFETY: the caller vouches for the arrays.
    unsafe {
        if call.accepts(info) && (is_unit || is_invertible(&a, n, info)) {
            call.run(elimination([n, n]) / 2.0, [], a, &routine);
        }
    }
}
