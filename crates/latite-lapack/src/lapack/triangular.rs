//! The routines that write one triangle, or read one: `potrf`, `potrs`, `posv`, `potri` and `trtri`.

use latite_core::ops::{Posv, Potrf, PotriInPlace, Potrs, Transposition, Triangular, Trtri};

use super::is_invertible;
use crate::matrix::HostMatrix;

export! {
    lapack:

    [spotrf, dpotrf, cpotrf, zpotrf];
    fn(call, uplo: Choice, n: Extent, a, lda, info) {
        let (triangle, [n]) = (call.triangle(1, uplo), call.extents(2, [n]));
        let a = call.matrix(4, a, lda, [n, n]);
        if call.accepts(info)
            && n > 0
            && call.run(&Potrf(triangle), &[a, HostMatrix::element(info)])
        {
            // LAPACK does not tell a value that is not finite from a minor that is not positive.
            info.write(info.read().abs());
        }
    }

    [spotri, dpotri, cpotri, zpotri];
    fn(call, uplo: Choice, n: Extent, a, lda, info) {
        let (triangle, [n]) = (call.triangle(1, uplo), call.extents(2, [n]));
        let a = call.matrix(4, a, lda, [n, n]);
        if call.accepts(info) && is_invertible::<T>(a, info) {
            call.run(&PotriInPlace(triangle), &[a]);
        }
    }

    [spotrs, dpotrs, cpotrs, zpotrs];
    fn(call, uplo: Choice, n: Extent, nrhs: Extent, a, lda, b, ldb, info) {
        let (triangle, [n, nrhs]) = (call.triangle(1, uplo), call.extents(2, [n, nrhs]));
        let (a, b) = (call.matrix(5, a, lda, [n, n]), call.matrix(7, b, ldb, [n, nrhs]));
        if call.accepts(info) {
            call.run(&Potrs(triangle), &[a, b]);
        }
    }

    [sposv, dposv, cposv, zposv];
    fn(call, uplo: Choice, n: Extent, nrhs, a, lda, b, ldb, info) {
        let (triangle, [n, nrhs]) = (call.triangle(1, uplo), call.extents(2, [n, nrhs]));
        let (a, b) = (call.matrix(5, a, lda, [n, n]), call.matrix(7, b, ldb, [n, nrhs]));
        let matrices = [a, b, HostMatrix::element(info)];
        if call.accepts(info)
            && n > 0
            && call.factor_and_solve(&Posv(triangle), &matrices, &|| info.read() != 0)
        {
            info.write(info.read().abs());
        }
    }

    [strtri, dtrtri, ctrtri, ztrtri];
    fn(call, uplo: Choice, diag: Choice, n: Extent, a, lda, info) {
        let (triangle, has_unit_diagonal) = (call.triangle(1, uplo), call.is_unit(2, diag));
        let [n] = call.extents(3, [n]);
        let a = call.matrix(5, a, lda, [n, n]);
        let op =
            Trtri(Triangular { triangle, has_unit_diagonal, transposition: Transposition::None });
        if call.accepts(info) && (has_unit_diagonal || is_invertible::<T>(a, info)) {
            call.run(&op, &[a]);
        }
    }
}
