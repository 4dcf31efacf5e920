//! Products of matrices, and solves with many right-hand sides.

use latite::c64;
use latite_core::ops::{Gemm, Mirror, Symm, Syrk, Transposition, Trsm};

use crate::matrix::HostMatrix;

export! {
    ordered:

    [sgemm, dgemm, cgemm, zgemm];
    fn(call, transa: Choice, transb: Choice, m: Extent, n: Extent, k: Extent, alpha, a, lda, b, ldb,
       beta, c, ldc) {
        let (of_a, of_b) = (call.transposition(1, transa), call.transposition(2, transb));
        let [m, n, k] = call.extents(3, [m, n, k]);
        let a = call.matrix_under(of_a, 8, a, lda, [m, k]);
        let b = call.matrix_under(of_b, 10, b, ldb, [k, n]);
        let c = call.matrix(13, c, ldc, [m, n]);
        let op = Gemm { alpha: call.alpha(alpha), beta: beta.to_c64(), triangle: None };
        call.run_if_valid(&[[3, 4], [8, 10]], &op, &[a, b, c])
    }

    [sgemmt, dgemmt, cgemmt, zgemmt];
    [sgemmtr, dgemmtr, cgemmtr, zgemmtr];
    fn(call, uplo: Choice, transa: Choice, transb: Choice, n: Extent, k: Extent, alpha, a, lda, b,
       ldb, beta, c, ldc) {
        let (triangle, [n, k]) = (call.triangle(1, uplo), call.extents(4, [n, k]));
        let (of_a, of_b) = (call.transposition(2, transa), call.transposition(3, transb));
        let a = call.matrix_under(of_a, 8, a, lda, [n, k]);
        let b = call.matrix_under(of_b, 10, b, ldb, [k, n]);
        let c = call.matrix(13, c, ldc, [n, n]);
        let op = Gemm { alpha: call.alpha(alpha), beta: beta.to_c64(), triangle: Some(triangle) };
        call.run_if_valid(&[[8, 10]], &op, &[a, b, c])
    }

    [ssymm, dsymm, csymm, zsymm] where is_hermitian = false;
    [_, _, chemm, zhemm] where is_hermitian = true;
    fn(call, side: Choice, uplo: Choice, m: Extent, n: Extent, alpha, a, lda, b, ldb, beta, c,
       ldc) {
        let (is_right, triangle) = (call.is_right(1, side), call.triangle(2, uplo));
        let [m, n] = call.extents(3, [m, n]);
        let a = call.matrix(7, a, lda, [if is_right { n } else { m }; 2]);
        let (b, c) = (call.matrix(9, b, ldb, [m, n]), call.matrix(12, c, ldc, [m, n]));
        // On the right, Cᵀ = Aᵀ·Bᵀ.
        let matrices = if is_right {
            [a.conjugate_if(is_hermitian), b.transpose(), c.transpose()]
        } else {
            [a, b, c]
        };
        let (mirror, alpha, beta) = (Mirror::new(is_hermitian), call.alpha(alpha), beta.to_c64());
        call.run_if_valid(&[[3, 4]], &Symm { triangle, mirror, alpha, beta }, &matrices)
    }

    [strmm, dtrmm, ctrmm, ztrmm] where solves = false;
    [strsm, dtrsm, ctrsm, ztrsm] where solves = true;
    fn(call, side: Choice, uplo: Choice, trans: Choice, diag: Choice, m: Extent, n: Extent, alpha,
       a, lda, b, ldb) {
        let (is_right, mut triangular) =
            (call.is_right(1, side), call.triangular(2, [uplo, trans, diag]));
        let [m, n] = call.extents(5, [m, n]);
        let mut a = call.matrix(9, a, lda, [if is_right { n } else { m }; 2]);
        let mut b = call.matrix(11, b, ldb, [m, n]);
        if is_right {
            (a, b, triangular.triangle) =
                (a.transpose(), b.transpose(), triangular.triangle.opposite());
        }
        let op = Trsm { a: triangular, solves, alpha: call.alpha(alpha) };
        call.run_if_valid(&[[5, 6]], &op, &[a, b])
    }

    [ssyrk, dsyrk, csyrk, zsyrk] where mirror = Mirror::Transpose, b = None;
    fn(call, uplo: Choice, trans: Choice, n: Extent, k: Extent, alpha, a, lda, beta, c, ldc)
    [_, _, cherk, zherk] where mirror = Mirror::Adjoint, b = None;
    fn(call, uplo: Choice, trans: Choice, n: Extent, k: Extent, alpha: R, a, lda, beta: R, c, ldc)
    [ssyr2k, dsyr2k, csyr2k, zsyr2k] where mirror = Mirror::Transpose, b = Some((b, ldb));
    fn(call, uplo: Choice, trans: Choice, n: Extent, k: Extent, alpha, a, lda, b, ldb, beta, c, ldc)
    [_, _, cher2k, zher2k] where mirror = Mirror::Adjoint, b = Some((b, ldb));
    fn(call, uplo: Choice, trans: Choice, n: Extent, k: Extent, alpha, a, lda, b, ldb, beta: R, c,
       ldc) {
        let (triangle, trans) = (call.triangle(1, uplo), call.transposition(2, trans));
        // In a complex type, only one of the two transpositions is valid.
        let is_suitable = trans == Transposition::None
            || (trans == Transposition::Adjoint) == (mirror == Mirror::Adjoint);
        call.require(2, !T::TYPE.is_complex() || is_suitable);
        let ([n, k], has_b) = (call.extents(3, [n, k]), b.is_some());
        let a = call.matrix_under(trans, 7, a, lda, [n, k]);
        let b = b.map(|(b, ldb)| call.matrix_under::<T>(trans, 9, b, ldb, [n, k]));
        let c = call.matrix(if has_b { 12 } else { 10 }, c, ldc, [n, n]);
        let op = Syrk { triangle, mirror, has_b, alpha: call.alpha(alpha), beta: beta.to_c64() };
        // If C does not change, even the imaginary parts of its diagonal stay.
        if call.is_valid(&[]) && (op.beta != c64::ONE || op.alpha != c64::ZERO && k > 0) {
            call.run(&op, &[a, b.unwrap_or(HostMatrix::UNUSED), c]);
        }
    }
}
