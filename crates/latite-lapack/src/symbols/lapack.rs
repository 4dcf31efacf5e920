//! The names of LAPACK, for Fortran.

use super::*;
use crate::lapack::orthogonal::{self, LQ, QL, QR, RQ};
use crate::lapack::{condensed, general, hermitian, least_squares, svd, triangular};

const LAYER: Layer = Layer::Lapack;

export! {
    fortran (m: Extent, n: Extent, a: *mut T, lda: c_int, ipiv: *mut c_int, info: *mut c_int);
    sgetrf: f32, dgetrf: f64, cgetrf: c32, zgetrf: c64 => general::getrf;
}
export! {
    fortran (trans: Choice, n: Extent, nrhs: Extent, a: *mut T, lda: c_int, ipiv: *mut c_int,
             b: *mut T, ldb: c_int, info: *mut c_int);
    sgetrs: f32, dgetrs: f64, cgetrs: c32, zgetrs: c64 => general::getrs;
}
export! {
    fortran (n: Extent, nrhs: c_int, a: *mut T, lda: c_int, ipiv: *mut c_int, b: *mut T, ldb: c_int,
             info: *mut c_int);
    sgesv: f32, dgesv: f64, cgesv: c32, zgesv: c64 => general::gesv;
}
export! {
    fortran (n: Extent, a: *mut T, lda: c_int, ipiv: *mut c_int, work: *mut T, lwork: c_int,
             info: *mut c_int);
    sgetri: f32, dgetri: f64, cgetri: c32, zgetri: c64 => general::getri;
}

export! {
    fortran (uplo: Choice, n: Extent, a: *mut T, lda: c_int, info: *mut c_int);
    spotrf: f32, dpotrf: f64, cpotrf: c32, zpotrf: c64 => triangular::potrf;
    spotri: f32, dpotri: f64, cpotri: c32, zpotri: c64 => triangular::potri;
}
export! {
    fortran (uplo: Choice, n: Extent, nrhs: Extent, a: *mut T, lda: c_int, b: *mut T, ldb: c_int,
             info: *mut c_int);
    spotrs: f32, dpotrs: f64, cpotrs: c32, zpotrs: c64 => triangular::potrs;
}
export! {
    fortran (uplo: Choice, n: Extent, nrhs: c_int, a: *mut T, lda: c_int, b: *mut T, ldb: c_int,
             info: *mut c_int);
    sposv: f32, dposv: f64, cposv: c32, zposv: c64 => triangular::posv;
}
export! {
    fortran (uplo: Choice, diag: Choice, n: Extent, a: *mut T, lda: c_int, info: *mut c_int);
    strtri: f32, dtrtri: f64, ctrtri: c32, ztrtri: c64 => triangular::trtri;
}

export! {
    fortran (m: Extent, n: Extent, a: *mut T, lda: c_int, tau: *mut T, work: *mut T, lwork: c_int,
             info: *mut c_int);
    sgeqrf: f32, dgeqrf: f64, cgeqrf: c32, zgeqrf: c64 => orthogonal::factor::<T, QR>;
    sgelqf: f32, dgelqf: f64, cgelqf: c32, zgelqf: c64 => orthogonal::factor::<T, LQ>;
    sgeqlf: f32, dgeqlf: f64, cgeqlf: c32, zgeqlf: c64 => orthogonal::factor::<T, QL>;
    sgerqf: f32, dgerqf: f64, cgerqf: c32, zgerqf: c64 => orthogonal::factor::<T, RQ>;
}
export! {
    fortran (m: Extent, n: Extent, k: Extent, a: *mut T, lda: c_int, tau: *mut T, work: *mut T,
             lwork: c_int, info: *mut c_int);
    sorgqr: f32, dorgqr: f64, cungqr: c32, zungqr: c64 => orthogonal::form_q::<T, QR>;
    sorglq: f32, dorglq: f64, cunglq: c32, zunglq: c64 => orthogonal::form_q::<T, LQ>;
    sorgql: f32, dorgql: f64, cungql: c32, zungql: c64 => orthogonal::form_q::<T, QL>;
    sorgrq: f32, dorgrq: f64, cungrq: c32, zungrq: c64 => orthogonal::form_q::<T, RQ>;
}
export! {
    fortran (side: Choice, trans: Choice, m: Extent, n: Extent, k: Extent, a: *mut T, lda: c_int,
             tau: *mut T, c: *mut T, ldc: c_int, work: *mut T, lwork: c_int, info: *mut c_int);
    sormqr: f32, dormqr: f64, cunmqr: c32, zunmqr: c64 => orthogonal::apply_q::<T, QR>;
    sormlq: f32, dormlq: f64, cunmlq: c32, zunmlq: c64 => orthogonal::apply_q::<T, LQ>;
    sormql: f32, dormql: f64, cunmql: c32, zunmql: c64 => orthogonal::apply_q::<T, QL>;
    sormrq: f32, dormrq: f64, cunmrq: c32, zunmrq: c64 => orthogonal::apply_q::<T, RQ>;
}
export! {
    fortran (trans: Choice, m: Extent, n: Extent, nrhs: c_int, a: *mut T, lda: c_int, b: *mut T,
             ldb: c_int, work: *mut T, lwork: c_int, info: *mut c_int);
    sgels: f32, dgels: f64, cgels: c32, zgels: c64 => least_squares::gels;
}

export! {
    fortran (n: Extent, ilo: c_int, ihi: c_int, a: *mut T, lda: c_int, tau: *mut T, work: *mut T,
             lwork: c_int, info: *mut c_int);
    sgehrd: f32, dgehrd: f64, cgehrd: c32, zgehrd: c64 => condensed::gehrd;
}
export! {
    fortran (uplo: Choice, n: Extent, a: *mut T, lda: c_int, d: *mut R, e: *mut R, tau: *mut T,
             work: *mut T, lwork: c_int, info: *mut c_int);
    ssytrd: f32, dsytrd: f64, chetrd: c32, zhetrd: c64 => condensed::sytrd;
}
export! {
    fortran (m: Extent, n: Extent, a: *mut T, lda: c_int, d: *mut R, e: *mut R, tauq: *mut T,
             taup: *mut T, work: *mut T, lwork: c_int, info: *mut c_int);
    sgebrd: f32, dgebrd: f64, cgebrd: c32, zgebrd: c64 => condensed::gebrd;
}
export! {
    fortran (itype: c_int, uplo: Choice, n: Extent, a: *mut T, lda: c_int, b: *mut T, ldb: c_int,
             info: *mut c_int);
    ssygst: f32, dsygst: f64, chegst: c32, zhegst: c64 => condensed::sygst;
}

export! {
    fortran (jobz: Choice, uplo: Choice, n: Extent, a: *mut T, lda: c_int, w: *mut R, work: *mut T,
             lwork: c_int, iwork: *mut c_int, liwork: c_int, info: *mut c_int);
    ssyevd: f32, dsyevd: f64 => hermitian::syevd;
}
export! {
    fortran (jobz: Choice, uplo: Choice, n: Extent, a: *mut T, lda: c_int, w: *mut R, work: *mut T,
             lwork: c_int, rwork: *mut R, lrwork: c_int, iwork: *mut c_int, liwork: c_int,
             info: *mut c_int);
    cheevd: c32, zheevd: c64 => hermitian::heevd;
}
export! {
    fortran (itype: c_int, jobz: Choice, uplo: Choice, n: Extent, a: *mut T, lda: c_int, b: *mut T,
             ldb: c_int, w: *mut R, work: *mut T, lwork: c_int, iwork: *mut c_int, liwork: c_int,
             info: *mut c_int);
    ssygvd: f32, dsygvd: f64 => hermitian::sygvd;
}
export! {
    fortran (itype: c_int, jobz: Choice, uplo: Choice, n: Extent, a: *mut T, lda: c_int, b: *mut T,
             ldb: c_int, w: *mut R, work: *mut T, lwork: c_int, rwork: *mut R, lrwork: c_int,
             iwork: *mut c_int, liwork: c_int, info: *mut c_int);
    chegvd: c32, zhegvd: c64 => hermitian::hegvd;
}
export! {
    fortran (jobz: Choice, m: Extent, n: Extent, a: *mut T, lda: c_int, s: *mut R, u: *mut T,
             ldu: c_int, vt: *mut T, ldvt: c_int, work: *mut T, lwork: c_int, iwork: *mut c_int,
             info: *mut c_int);
    sgesdd: f32, dgesdd: f64 => svd::real_gesdd;
}
export! {
    fortran (jobz: Choice, m: Extent, n: Extent, a: *mut T, lda: c_int, s: *mut R, u: *mut T,
             ldu: c_int, vt: *mut T, ldvt: c_int, work: *mut T, lwork: c_int, rwork: *mut R,
             iwork: *mut c_int, info: *mut c_int);
    cgesdd: c32, zgesdd: c64 => svd::complex_gesdd;
}
