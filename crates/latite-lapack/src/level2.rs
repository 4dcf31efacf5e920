//! Dense matrices with vectors.
//!
//! Each function is unsafe because it needs the caller's arrays to be as BLAS requires.

use std::ffi::c_int;

use latite::{MatMut, MatRef, Scalar};

use crate::abi::Choice;
use crate::call::Call;
use crate::level3::{convert, multiply_mirrored};
use crate::run::work;

pub unsafe fn gemv<T: Scalar>(
    call: &mut Call,
    trans: Choice,
    m: c_int,
    n: c_int,
    alpha: T,
    a: *mut T,
    lda: c_int,
    x: *mut T,
    incx: c_int,
    beta: T,
    y: *mut T,
    incy: c_int,
) {
    let (of_a, stored) = (call.transposition(1, trans), call.extents(2, [m, n]));
    let [rows, cols] = of_a.extents(stored);
    let (a, x) = (call.matrix(6, a, lda, stored), call.vector(8, x, incx, cols));
    let y = call.vector(11, y, incy, rows).scaled_by(beta);
    // Unlike gemm, it leaves y unscaled if A is empty.
    if call.is_valid(&[[2, 3]]) && cols > 0 {
        // SAFETY: the caller vouches for the arrays.
        unsafe {
            call.run(work(alpha, [rows, cols, 1]), [a, x], y, &|[a, x], y| {
                latite::gemv(alpha, of_a.of(a), x, beta, y)
            })
        }
    }
}

/// `symv` and `hemv`.
pub unsafe fn mirrored<T: Scalar>(
    call: &mut Call,
    uplo: Choice,
    n: c_int,
    alpha: T,
    a: *mut T,
    lda: c_int,
    x: *mut T,
    incx: c_int,
    beta: T,
    y: *mut T,
    incy: c_int,
) {
    let (half, [n]) = (call.half(1, uplo), call.extents(2, [n]));
    let (a, x) = (call.matrix(5, a, lda, [n, n]), call.vector(7, x, incx, n));
    let y = call.vector(10, y, incy, n).scaled_by(beta);
    if call.is_valid(&[]) {
        // SAFETY: the caller vouches for the arrays.
        unsafe {
            call.run(work(alpha, [n, n, 1]), [a, x], y, &|inputs, y| {
                multiply_mirrored(T::TYPE.is_complex(), half, alpha, inputs, beta, y)
            })
        }
    }
}

/// `trmv` and `trsv`.
pub unsafe fn triangular<T: Scalar, const SOLVES: bool>(
    call: &mut Call,
    uplo: Choice,
    trans: Choice,
    diag: Choice,
    n: c_int,
    a: *mut T,
    lda: c_int,
    x: *mut T,
    incx: c_int,
) {
    let (triangle, [n]) = (call.triangle(1, [uplo, trans, diag]), call.extents(4, [n]));
    let (a, x) = (call.matrix(6, a, lda, [n, n]), call.vector(8, x, incx, n));
    let routine = if SOLVES { latite::trsv } else { latite::trmv };
    if call.is_valid(&[]) {
        // SAFETY: the caller vouches for the arrays.
        unsafe {
            call.run(work(T::ONE, [n, n, 1]) / 2.0, [a], x, &|[a], x| routine(triangle.of(a), x))
        }
    }
}

/// `ger`, `geru` and `gerc`.
pub unsafe fn ger<T: Scalar, const CONJUGATES: bool>(
    call: &mut Call,
    m: c_int,
    n: c_int,
    alpha: T,
    x: *mut T,
    incx: c_int,
    y: *mut T,
    incy: c_int,
    a: *mut T,
    lda: c_int,
) {
    let [m, n] = call.extents(1, [m, n]);
    let (x, y) = (call.vector(5, x, incx, m), call.vector(7, y, incy, n));
    let a = call.matrix(9, a, lda, [m, n]);
    if call.is_valid(&[[1, 2], [5, 7]]) {
        // SAFETY: the caller vouches for the arrays.
        unsafe {
            call.run(work(alpha, [m, n, 1]), [x, y], a, &|[x, y], a| {
                latite::ger(alpha, x, if CONJUGATES { y.conjugate() } else { y }, a)
            })
        }
    }
}

/// `syr` and `her`.
pub unsafe fn rank_1<T: Scalar>(
    call: &mut Call,
    uplo: Choice,
    n: c_int,
    alpha: T::RealPart,
    x: *mut T,
    incx: c_int,
    a: *mut T,
    lda: c_int,
) {
    let (half, [n]) = (call.half(1, uplo), call.extents(2, [n]));
    let (x, a) = (call.vector(5, x, incx, n), call.matrix(7, a, lda, [n, n]).only(half));
    // With nothing to do, even the imaginary parts of the diagonal stay.
    if call.is_valid(&[]) && alpha != Scalar::ZERO {
        let routine = |[x]: [MatRef<T>; 1], a: MatMut<T>| match T::TYPE.is_complex() {
            false => latite::syr(convert(alpha), x, half.of(a)),
            true => latite::her(alpha, x, half.of(a)),
        };
        // SAFETY: the caller vouches for the arrays.
        unsafe { call.run(work(alpha, [n, n, 1]) / 2.0, [x], a, &routine) }
    }
}

/// `syr2` and `her2`.
pub unsafe fn rank_2<T: Scalar>(
    call: &mut Call,
    uplo: Choice,
    n: c_int,
    alpha: T,
    x: *mut T,
    incx: c_int,
    y: *mut T,
    incy: c_int,
    a: *mut T,
    lda: c_int,
) {
    let (half, [n]) = (call.half(1, uplo), call.extents(2, [n]));
    let (x, y) = (call.vector(5, x, incx, n), call.vector(7, y, incy, n));
    let a = call.matrix(9, a, lda, [n, n]).only(half);
    let routine = if T::TYPE.is_complex() { latite::her2 } else { latite::syr2 };
    let swaps: &[_] = if T::TYPE.is_complex() { &[[5, 7]] } else { &[] };
    if call.is_valid(swaps) && alpha != T::ZERO {
        // SAFETY: the caller vouches for the arrays.
        unsafe {
            call.run(work(alpha, [n, n, 1]), [x, y], a, &|[x, y], a| {
                routine(alpha, x, y, half.of(a))
            })
        }
    }
}
