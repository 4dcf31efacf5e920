//! Banded and packed matrices with vectors.
//!
//! A row-major call holds the transpose as a column-major one would. Each function is unsafe because
//! it needs the caller's arrays to be as BLAS requires.

use std::ffi::c_int;

use latite::{Banded, BandedTriangle, MatMut, MatRef, Packed, PackedMut, Result, Scalar};

use crate::abi::Choice;
use crate::call::{Call, Half, Transposition, Triangle};
use crate::level3::convert;
use crate::operand::Operand;
use crate::run::work;

/// `$stored` under a call's order and then its `trans`. The kinds of band share no trait.
macro_rules! turned {
    ($stored:expr, $call:expr, $transposition:expr) => {{
        let own = if $call.is_row_major { $stored.transpose() } else { $stored };
        match $transposition {
            Transposition::None => own,
            Transposition::Transpose => own.transpose(),
            Transposition::Adjoint => own.adjoint(),
        }
    }};
}

/// The triangle of this `$kind` that a call's array holds.
macro_rules! triangle {
    ($kind:ident, $array:expr, $call:expr, $half:expr, $transposition:expr) => {{
        let is_upper = ($half == Half::Upper) != $call.is_row_major;
        let stored = if is_upper { $kind::from_upper($array) } else { $kind::from_lower($array) }?;
        turned!(stored, $call, $transposition)
    }};
}

pub unsafe fn gbmv<T: Scalar>(
    call: &mut Call,
    trans: Choice,
    m: c_int,
    n: c_int,
    kl: c_int,
    ku: c_int,
    alpha: T,
    a: *mut T,
    lda: c_int,
    x: *mut T,
    incx: c_int,
    beta: T,
    y: *mut T,
    incy: c_int,
) {
    let (of_a, [m, n, kl, ku]) = (call.transposition(1, trans), call.extents(2, [m, n, kl, ku]));
    let [rows, cols] = of_a.extents([m, n]);
    let (length, lines, before) = if call.is_row_major { (n, m, kl) } else { (m, n, ku) };
    let (a, x) = (call.band(8, a, lda, [kl + ku + 1, lines]), call.vector(10, x, incx, cols));
    let y = call.vector(13, y, incy, rows).scaled_by(beta);
    if call.is_valid(&[[2, 3], [4, 5]]) && cols > 0 {
        // SAFETY: the caller vouches for the arrays.
        unsafe {
            call.run(work(alpha, [a.elements(), 1, 1]), [a, x], y, &|[a, x], y| {
                let stored = Banded::new(a, length, before)?;
                latite::gbmv(alpha, turned!(stored, call, of_a), x, beta, y)
            })
        }
    }
}

/// `sbmv` and `hbmv`.
pub unsafe fn mirrored_band<T: Scalar>(
    call: &mut Call,
    uplo: Choice,
    n: c_int,
    k: c_int,
    alpha: T,
    a: *mut T,
    lda: c_int,
    x: *mut T,
    incx: c_int,
    beta: T,
    y: *mut T,
    incy: c_int,
) {
    let (half, [n, k]) = (call.half(1, uplo), call.extents(2, [n, k]));
    let (a, x) = (call.band(6, a, lda, [k + 1, n]), call.vector(8, x, incx, n));
    let y = call.vector(11, y, incy, n).scaled_by(beta);
    let routine = if T::TYPE.is_complex() { latite::hbmv } else { latite::sbmv };
    if call.is_valid(&[]) {
        // SAFETY: the caller vouches for the arrays.
        unsafe {
            call.run(work(alpha, [a.elements(), 2, 1]), [a, x], y, &|[a, x], y| {
                routine(
                    alpha,
                    triangle!(BandedTriangle, a, call, half, Transposition::None),
                    x,
                    beta,
                    y,
                )
            })
        }
    }
}

/// `spmv` and `hpmv`.
pub unsafe fn mirrored_packed<T: Scalar>(
    call: &mut Call,
    uplo: Choice,
    n: c_int,
    alpha: T,
    a: *mut T,
    x: *mut T,
    incx: c_int,
    beta: T,
    y: *mut T,
    incy: c_int,
) {
    let (half, [n]) = (call.half(1, uplo), call.extents(2, [n]));
    let (a, x) = (Operand::packed(a, n), call.vector(6, x, incx, n));
    let y = call.vector(9, y, incy, n).scaled_by(beta);
    let routine = if T::TYPE.is_complex() { latite::hpmv } else { latite::spmv };
    if call.is_valid(&[]) {
        // SAFETY: the caller vouches for the arrays.
        unsafe {
            call.run(work(alpha, [n, n, 1]), [a, x], y, &|[a, x], y| {
                routine(alpha, triangle!(Packed, a, call, half, Transposition::None), x, beta, y)
            })
        }
    }
}

/// `tbmv` and `tbsv`.
pub unsafe fn triangular_band<T: Scalar, const SOLVES: bool>(
    call: &mut Call,
    uplo: Choice,
    trans: Choice,
    diag: Choice,
    n: c_int,
    k: c_int,
    a: *mut T,
    lda: c_int,
    x: *mut T,
    incx: c_int,
) {
    let (Triangle(half, of_a, is_unit), [n, k]) =
        (call.triangle(1, [uplo, trans, diag]), call.extents(4, [n, k]));
    let (a, x) = (call.band(7, a, lda, [k + 1, n]), call.vector(9, x, incx, n));
    let routine = if SOLVES { latite::tbsv } else { latite::tbmv };
    if call.is_valid(&[]) {
        // SAFETY: the caller vouches for the arrays.
        unsafe {
            call.run(a.elements() as f64, [a], x, &|[a], x| {
                let a = triangle!(BandedTriangle, a, call, half, of_a);
                routine(if is_unit { a.unit_diagonal() } else { a }, x)
            })
        }
    }
}

/// `tpmv` and `tpsv`.
pub unsafe fn triangular_packed<T: Scalar, const SOLVES: bool>(
    call: &mut Call,
    uplo: Choice,
    trans: Choice,
    diag: Choice,
    n: c_int,
    a: *mut T,
    x: *mut T,
    incx: c_int,
) {
    let (Triangle(half, of_a, is_unit), [n]) =
        (call.triangle(1, [uplo, trans, diag]), call.extents(4, [n]));
    let (a, x) = (Operand::packed(a, n), call.vector(7, x, incx, n));
    let routine = if SOLVES { latite::tpsv } else { latite::tpmv };
    if call.is_valid(&[]) {
        // SAFETY: the caller vouches for the arrays.
        unsafe {
            call.run(a.elements() as f64, [a], x, &|[a], x| {
                let a = triangle!(Packed, a, call, half, of_a);
                routine(if is_unit { a.unit_diagonal() } else { a }, x)
            })
        }
    }
}

/// `spr` and `hpr`.
pub unsafe fn rank_1<T: Scalar>(
    call: &mut Call,
    uplo: Choice,
    n: c_int,
    alpha: T::RealPart,
    x: *mut T,
    incx: c_int,
    a: *mut T,
) {
    let (half, [n]) = (call.half(1, uplo), call.extents(2, [n]));
    let (x, a) = (call.vector(5, x, incx, n), Operand::packed(a, n));
    if call.is_valid(&[]) {
        let routine = |[x]: [MatRef<T>; 1], a: MatMut<T>| -> Result<()> {
            let a = triangle!(PackedMut, a, call, half, Transposition::None);
            if T::TYPE.is_complex() {
                latite::hpr(alpha, x, a)
            } else {
                latite::spr(convert(alpha), x, a)
            }
        };
        // SAFETY: the caller vouches for the arrays.
        unsafe { call.run(work(alpha, [a.elements(), 1, 1]), [x], a, &routine) }
    }
}

/// `spr2` and `hpr2`.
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
) {
    let (half, [n]) = (call.half(1, uplo), call.extents(2, [n]));
    let (x, y, a) = (call.vector(5, x, incx, n), call.vector(7, y, incy, n), Operand::packed(a, n));
    let routine = if T::TYPE.is_complex() { latite::hpr2 } else { latite::spr2 };
    let swaps: &[_] = if T::TYPE.is_complex() { &[[5, 7]] } else { &[] };
    if call.is_valid(swaps) {
        // SAFETY: the caller vouches for the arrays.
        unsafe {
            call.run(work(alpha, [n, n, 1]), [x, y], a, &|[x, y], a| {
                routine(alpha, x, y, triangle!(PackedMut, a, call, half, Transposition::None))
            })
        }
    }
}
