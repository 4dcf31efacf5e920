//! Dense matrices with vectors, which are the operations of level 3 with an extent of 1.

use std::ffi::c_int;

use latite::{Scalar, c64};
use latite_core::ops::{Gemm, Mirror, Symm, Syrk, Trsm};

use crate::matrix::HostMatrix;

/// A real routine of level 2 takes a symmetric matrix, and a complex one a Hermitian matrix.
pub fn mirror<T: Scalar>() -> Mirror {
    Mirror::new(T::TYPE.is_complex())
}

/// The arguments that change places in a row-major update of rank one or two.
pub fn update_swaps<T: Scalar>(has_y: bool) -> &'static [[c_int; 2]] {
    if has_y && T::TYPE.is_complex() { &[[5, 7]] } else { &[] }
}

export! {
    ordered:

    [sgemv, dgemv, cgemv, zgemv];
    fn(call, trans: Choice, m, n, alpha, a, lda, x, incx, beta, y, incy) {
        let (trans, stored) = (call.transposition(1, trans), call.extents(2, [m, n]));
        let a = call.matrix(6, a, lda, stored).under(trans);
        let (x, y) = (call.vector(8, x, incx, a.shape[1]), call.vector(11, y, incy, a.shape[0]));
        let op = Gemm { alpha: call.alpha(alpha), beta: beta.to_c64(), triangle: None };
        // Unlike gemm, it leaves y unscaled if A is empty.
        if call.is_valid(&[[2, 3]]) && !a.is_empty() {
            call.run(&op, &[a, x, y]);
        }
    }

    [ssymv, dsymv, chemv, zhemv];
    fn(call, uplo: Choice, n, alpha, a, lda, x, incx, beta, y, incy) {
        let (triangle, [n]) = (call.triangle(1, uplo), call.extents(2, [n]));
        let (a, x) = (call.matrix(5, a, lda, [n, n]), call.vector(7, x, incx, n));
        let y = call.vector(10, y, incy, n);
        let op =
            Symm { triangle, mirror: mirror::<T>(), alpha: call.alpha(alpha), beta: beta.to_c64() };
        call.run_if_valid(&[], &op, &[a, x, y])
    }

    [strmv, dtrmv, ctrmv, ztrmv] where solves = false;
    [strsv, dtrsv, ctrsv, ztrsv] where solves = true;
    fn(call, uplo: Choice, trans: Choice, diag: Choice, n, a, lda, x, incx) {
        let (triangular, [n]) = (call.triangular(1, [uplo, trans, diag]), call.extents(4, [n]));
        let (a, x) = (call.matrix(6, a, lda, [n, n]), call.vector(8, x, incx, n));
        call.run_if_valid(&[], &Trsm { a: triangular, solves, alpha: c64::ONE }, &[a, x])
    }

    [sger, dger, cgeru, zgeru] where conjugates = false;
    [_, _, cgerc, zgerc] where conjugates = true;
    fn(call, m, n, alpha, x, incx, y, incy, a, lda) {
        let [m, n] = call.extents(1, [m, n]);
        let (x, y) = (call.vector(5, x, incx, m), call.vector(7, y, incy, n));
        let a = call.matrix(9, a, lda, [m, n]);
        let op = Gemm { alpha: call.alpha(alpha), beta: c64::ONE, triangle: None };
        call.run_if_valid(&[[1, 2], [5, 7]], &op, &[x, y.transpose().conjugate_if(conjugates), a])
    }

    [ssyr, dsyr, cher, zher] where y = None;
    fn(call, uplo: Choice, n, alpha: R, x, incx, a, lda)
    [ssyr2, dsyr2, cher2, zher2] where y = Some((y, incy));
    fn(call, uplo: Choice, n, alpha, x, incx, y, incy, a, lda) {
        let (triangle, [n], has_b) = (call.triangle(1, uplo), call.extents(2, [n]), y.is_some());
        let x = call.vector(5, x, incx, n);
        let y = y.map_or(HostMatrix::UNUSED, |(y, incy)| call.vector::<T>(7, y, incy, n));
        let a = call.matrix(if has_b { 9 } else { 7 }, a, lda, [n, n]);
        let (mirror, alpha) = (mirror::<T>(), call.alpha(alpha));
        // With nothing to add, even the imaginary parts of the diagonal stay.
        if call.is_valid(update_swaps::<T>(has_b)) && call.reads_inputs {
            call.run(&Syrk { triangle, mirror, has_b, alpha, beta: c64::ONE }, &[x, y, a]);
        }
    }
}
