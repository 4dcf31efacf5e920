//! Products of matrices, and solves with many right-hand sides.
//!
//! Each function is unsafe because it needs the caller's arrays to be as BLAS requires.

use std::ffi::c_int;

use latite::{Hermitian, MatMut, MatRef, Result, Scalar, Symmetric};

use crate::abi::Choice;
use crate::call::{Call, Half, Transposition};
use crate::run::work;

pub unsafe fn gemm<T: Scalar>(
    call: &mut Call,
    transa: Choice,
    transb: Choice,
    m: c_int,
    n: c_int,
    k: c_int,
    alpha: T,
    a: *mut T,
    lda: c_int,
    b: *mut T,
    ldb: c_int,
    beta: T,
    c: *mut T,
    ldc: c_int,
) {
    let (of_a, of_b) = (call.transposition(1, transa), call.transposition(2, transb));
    let [m, n, k] = call.extents(3, [m, n, k]);
    let a = call.matrix(8, a, lda, of_a.extents([m, k]));
    let b = call.matrix(10, b, ldb, of_b.extents([k, n]));
    let c = call.matrix(13, c, ldc, [m, n]).scaled_by(beta);
    if call.is_valid(&[[3, 4], [8, 10]]) {
        // SAFETY: the caller vouches for the arrays.
        unsafe {
            call.run(work(alpha, [m, n, k]), [a, b], c, &|[a, b], c| {
                latite::gemm(alpha, of_a.of(a), of_b.of(b), beta, c)
            })
        }
    }
}

pub unsafe fn gemmt<T: Scalar>(
    call: &mut Call,
    uplo: Choice,
    transa: Choice,
    transb: Choice,
    n: c_int,
    k: c_int,
    alpha: T,
    a: *mut T,
    lda: c_int,
    b: *mut T,
    ldb: c_int,
    beta: T,
    c: *mut T,
    ldc: c_int,
) {
    let (half, [n, k]) = (call.half(1, uplo), call.extents(4, [n, k]));
    let (of_a, of_b) = (call.transposition(2, transa), call.transposition(3, transb));
    let a = call.matrix(8, a, lda, of_a.extents([n, k]));
    let b = call.matrix(10, b, ldb, of_b.extents([k, n]));
    let c = call.matrix(13, c, ldc, [n, n]).scaled_by(beta).only(half);
    if call.is_valid(&[[8, 10]]) {
        // SAFETY: the caller vouches for the arrays.
        unsafe {
            call.run(work(alpha, [n, n, k]) / 2.0, [a, b], c, &|[a, b], c| {
                latite::gemmt(alpha, of_a.of(a), of_b.of(b), beta, half.of(c))
            })
        }
    }
}

/// C = α·A·B + β·C, where one half of `a` stands for a symmetric or Hermitian matrix.
pub fn multiply_mirrored<T: Scalar>(
    is_hermitian: bool,
    half: Half,
    alpha: T,
    [a, b]: [MatRef<T>; 2],
    beta: T,
    c: MatMut<T>,
) -> Result<()> {
    match (is_hermitian, half) {
        (false, Half::Lower) => latite::symm(alpha, Symmetric::from_lower(a), b, beta, c),
        (false, Half::Upper) => latite::symm(alpha, Symmetric::from_upper(a), b, beta, c),
        (true, Half::Lower) => latite::hemm(alpha, Hermitian::from_lower(a), b, beta, c),
        (true, Half::Upper) => latite::hemm(alpha, Hermitian::from_upper(a), b, beta, c),
    }
}

/// `symm` and `hemm`.
pub unsafe fn mirrored<T: Scalar, const IS_HERMITIAN: bool>(
    call: &mut Call,
    side: Choice,
    uplo: Choice,
    m: c_int,
    n: c_int,
    alpha: T,
    a: *mut T,
    lda: c_int,
    b: *mut T,
    ldb: c_int,
    beta: T,
    c: *mut T,
    ldc: c_int,
) {
    let (is_right, half, [m, n]) =
        (call.is_right(1, side), call.half(2, uplo), call.extents(3, [m, n]));
    let order = if is_right { n } else { m };
    let (a, b) = (call.matrix(7, a, lda, [order; 2]), call.matrix(9, b, ldb, [m, n]));
    let c = call.matrix(12, c, ldc, [m, n]).scaled_by(beta);
    if !call.is_valid(&[[3, 4]]) {
        return;
    }
    let routine = |[a, b]: [MatRef<T>; 2], c: MatMut<T>| match is_right {
        false => multiply_mirrored(IS_HERMITIAN, half, alpha, [a, b], beta, c),
        true => {
            // Cᵀ = Aᵀ·Bᵀ
            let a = if IS_HERMITIAN { a.conjugate() } else { a };
            multiply_mirrored(IS_HERMITIAN, half, alpha, [a, b.transpose()], beta, c.transpose())
        }
    };
    // SAFETY: the caller vouches for the arrays.
    unsafe { call.run(work(alpha, [m, n, order]), [a, b], c, &routine) }
}

/// `trmm` and `trsm`.
pub unsafe fn triangular<T: Scalar, const SOLVES: bool>(
    call: &mut Call,
    side: Choice,
    uplo: Choice,
    trans: Choice,
    diag: Choice,
    m: c_int,
    n: c_int,
    alpha: T,
    a: *mut T,
    lda: c_int,
    b: *mut T,
    ldb: c_int,
) {
    let (is_right, triangle) = (call.is_right(1, side), call.triangle(2, [uplo, trans, diag]));
    let [m, n] = call.extents(5, [m, n]);
    let order = if is_right { n } else { m };
    let (a, b) = (call.matrix(9, a, lda, [order; 2]), call.matrix(11, b, ldb, [m, n]));
    if !call.is_valid(&[[5, 6]]) {
        return;
    }
    let routine = |[a]: [MatRef<T>; 1], b: MatMut<T>| {
        let a = triangle.of(a);
        let (a, b) = if is_right { (a.transpose(), b.transpose()) } else { (a, b) };
        if SOLVES { latite::trsm(alpha, a, b) } else { latite::trmm(alpha, a, b) }
    };
    // SAFETY: the caller vouches for the arrays.
    unsafe { call.run(work(alpha, [m, n, order]) / 2.0, [a], b, &routine) }
}

/// The first four arguments of a rank update: the half, what is done to each input, N and K.
fn update_options<T: Scalar>(
    call: &mut Call,
    is_hermitian: bool,
    [uplo, trans]: [Choice; 2],
    extents: [c_int; 2],
) -> (Half, Transposition, [usize; 2]) {
    let (half, of_inputs) = (call.half(1, uplo), call.transposition(2, trans));
    let unsuitable = if is_hermitian { Transposition::Transpose } else { Transposition::Adjoint };
    call.require(2, !T::TYPE.is_complex() || of_inputs != unsuitable);
    (half, of_inputs, call.extents(3, extents))
}

/// `syrk` and `herk`. The coefficients of the second are real.
pub unsafe fn rank_k<T: Scalar, C: Scalar, const IS_HERMITIAN: bool>(
    call: &mut Call,
    uplo: Choice,
    trans: Choice,
    n: c_int,
    k: c_int,
    alpha: C,
    a: *mut T,
    lda: c_int,
    beta: C,
    c: *mut T,
    ldc: c_int,
) {
    let (half, of_a, [n, k]) = update_options::<T>(call, IS_HERMITIAN, [uplo, trans], [n, k]);
    let a = call.matrix(7, a, lda, of_a.extents([n, k]));
    let c = call.matrix(10, c, ldc, [n, n]).scaled_by(beta).only(half);
    let work = work(alpha, [n, n, k]) / 2.0;
    // With nothing to do, even the imaginary parts of the diagonal stay.
    if !call.is_valid(&[]) || (work == 0.0 && beta == C::ONE) {
        return;
    }
    let routine = |[a]: [MatRef<T>; 1], c: MatMut<T>| match IS_HERMITIAN {
        false => latite::syrk(convert(alpha), of_a.of(a), convert(beta), half.of(c)),
        true => latite::herk(convert(alpha), of_a.of(a), convert(beta), half.of(c)),
    };
    // SAFETY: the caller vouches for the arrays.
    unsafe { call.run(work, [a], c, &routine) }
}

/// `syr2k` and `her2k`. The β of the second is real.
pub unsafe fn rank_2k<T: Scalar, C: Scalar, const IS_HERMITIAN: bool>(
    call: &mut Call,
    uplo: Choice,
    trans: Choice,
    n: c_int,
    k: c_int,
    alpha: T,
    a: *mut T,
    lda: c_int,
    b: *mut T,
    ldb: c_int,
    beta: C,
    c: *mut T,
    ldc: c_int,
) {
    let (half, of_both, [n, k]) = update_options::<T>(call, IS_HERMITIAN, [uplo, trans], [n, k]);
    let a = call.matrix(7, a, lda, of_both.extents([n, k]));
    let b = call.matrix(9, b, ldb, of_both.extents([n, k]));
    let c = call.matrix(12, c, ldc, [n, n]).scaled_by(beta).only(half);
    let work = work(alpha, [n, n, k]);
    if !call.is_valid(&[]) || (work == 0.0 && beta == C::ONE) {
        return;
    }
    let routine = |[a, b]: [MatRef<T>; 2], c: MatMut<T>| match IS_HERMITIAN {
        false => latite::syr2k(alpha, of_both.of(a), of_both.of(b), convert(beta), half.of(c)),
        true => latite::her2k(alpha, of_both.of(a), of_both.of(b), convert(beta), half.of(c)),
    };
    // SAFETY: the caller vouches for the arrays.
    unsafe { call.run(work, [a, b], c, &routine) }
}

/// Between types that are the same, though the compiler cannot know it.
pub fn convert<To: Scalar>(value: impl Scalar) -> To {
    To::from_c64(value.to_c64())
}
