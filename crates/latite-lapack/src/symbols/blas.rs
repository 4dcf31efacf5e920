//! The names of BLAS, each for Fortran and for C.

use super::*;
use crate::abi::Index;
use crate::{compact, level1, level2, level3};

const LAYER: Layer = Layer::Blas;

/// Whether two letters are the same in any case, for the Fortran that calls a BLAS.
#[unsafe(no_mangle)]
unsafe extern "C" fn lsame_(first: *const u8, second: *const u8) -> c_int {
    // SAFETY: each string has a letter.
    unsafe { Choice::from_fortran(first) == Choice::from_fortran(second) }.into()
}

export! {
    plain (n: c_int, alpha: T, x: *mut T, incx: c_int, y: *mut T, incy: c_int);
    saxpy: f32, daxpy: f64, caxpy: c32, zaxpy: c64 => level1::axpy;
}
export! {
    plain (n: c_int, x: *mut T, incx: c_int, y: *mut T, incy: c_int);
    scopy: f32, dcopy: f64, ccopy: c32, zcopy: c64 => level1::copy;
    sswap: f32, dswap: f64, cswap: c32, zswap: c64 => level1::swap;
}
export! {
    plain (n: c_int, alpha: T, x: *mut T, incx: c_int);
    sscal: f32, dscal: f64, cscal: c32, zscal: c64 => level1::scal;
}
export! {
    plain (n: c_int, alpha: R, x: *mut T, incx: c_int);
    csscal: c32, zdscal: c64 => level1::scal;
}
export! {
    plain (n: c_int, x: *mut T, incx: c_int, y: *mut T, incy: c_int, c: R, s: R);
    srot: f32, drot: f64, csrot: c32, zdrot: c64 => level1::rot;
}
export! {
    plain (n: c_int, x: *mut T, incx: c_int, y: *mut T, incy: c_int, parameters: *mut T);
    srotm: f32, drotm: f64 => level1::rotm;
}
export! {
    plain (a: *mut T, b: *mut T, c: *mut R, s: *mut T);
    srotg: f32, drotg: f64, crotg: c32, zrotg: c64 => level1::rotg;
}
export! {
    plain (d1: *mut T, d2: *mut T, x: *mut T, y: T, parameters: *mut T);
    srotmg: f32, drotmg: f64 => level1::rotmg;
}
export! {
    plain (n: c_int, x: *mut T, incx: c_int, y: *mut T, incy: c_int) -> T;
    sdot: f32, ddot: f64 => level1::dot::<T, false>;
}
export! {
    fortran (n: c_int, x: *mut T, incx: c_int, y: *mut T, incy: c_int) -> T;
    cdotu: c32, zdotu: c64 => level1::dot::<T, false>;
    cdotc: c32, zdotc: c64 => level1::dot::<T, true>;
}
export! {
    c (n: c_int, x: *mut T, incx: c_int, y: *mut T, incy: c_int, result: *mut T);
    cdotu_sub: c32, zdotu_sub: c64 => level1::dot_into::<T, false>;
    cdotc_sub: c32, zdotc_sub: c64 => level1::dot_into::<T, true>;
}
export! {
    plain (n: c_int, x: *mut T, incx: c_int, y: *mut T, incy: c_int) -> f64;
    dsdot: f32 => level1::wide_dot;
}
export! {
    plain (n: c_int, start: T, x: *mut T, incx: c_int, y: *mut T, incy: c_int) -> T;
    sdsdot: f32 => level1::wide_dot_from;
}
export! {
    plain (n: c_int, x: *mut T, incx: c_int) -> R;
    snrm2: f32, dnrm2: f64, scnrm2: c32, dznrm2: c64 => level1::nrm2;
    sasum: f32, dasum: f64, scasum: c32, dzasum: c64 => level1::asum;
}
export! {
    plain (n: c_int, x: *mut T, incx: c_int) -> Index;
    isamax: f32, idamax: f64, icamax: c32, izamax: c64 => level1::iamax;
}
export! {
    plain (value: T) -> R;
    scabs1: c32, dcabs1: c64 => level1::abs1;
}

export! {
    (trans: Choice, m: c_int, n: c_int, kl: c_int, ku: c_int, alpha: T, a: *mut T, lda: c_int,
     x: *mut T, incx: c_int, beta: T, y: *mut T, incy: c_int);
    sgbmv: f32, dgbmv: f64, cgbmv: c32, zgbmv: c64 => compact::gbmv;
}
export! {
    (uplo: Choice, n: c_int, k: c_int, alpha: T, a: *mut T, lda: c_int, x: *mut T, incx: c_int,
     beta: T, y: *mut T, incy: c_int);
    ssbmv: f32, dsbmv: f64, chbmv: c32, zhbmv: c64 => compact::mirrored_band;
}
export! {
    (uplo: Choice, n: c_int, alpha: T, a: *mut T, x: *mut T, incx: c_int, beta: T, y: *mut T, incy: c_int);
    sspmv: f32, dspmv: f64, chpmv: c32, zhpmv: c64 => compact::mirrored_packed;
}
export! {
    (uplo: Choice, trans: Choice, diag: Choice, n: c_int, k: c_int, a: *mut T, lda: c_int, x: *mut T,
     incx: c_int);
    stbmv: f32, dtbmv: f64, ctbmv: c32, ztbmv: c64 => compact::triangular_band::<T, false>;
    stbsv: f32, dtbsv: f64, ctbsv: c32, ztbsv: c64 => compact::triangular_band::<T, true>;
}
export! {
    (uplo: Choice, trans: Choice, diag: Choice, n: c_int, a: *mut T, x: *mut T, incx: c_int);
    stpmv: f32, dtpmv: f64, ctpmv: c32, ztpmv: c64 => compact::triangular_packed::<T, false>;
    stpsv: f32, dtpsv: f64, ctpsv: c32, ztpsv: c64 => compact::triangular_packed::<T, true>;
}
export! {
    (uplo: Choice, n: c_int, alpha: R, x: *mut T, incx: c_int, a: *mut T);
    sspr: f32, dspr: f64, chpr: c32, zhpr: c64 => compact::rank_1::<T>;
}
export! {
    (uplo: Choice, n: c_int, alpha: T, x: *mut T, incx: c_int, y: *mut T, incy: c_int, a: *mut T);
    sspr2: f32, dspr2: f64, chpr2: c32, zhpr2: c64 => compact::rank_2;
}

export! {
    (trans: Choice, m: c_int, n: c_int, alpha: T, a: *mut T, lda: c_int, x: *mut T, incx: c_int,
     beta: T, y: *mut T, incy: c_int);
    sgemv: f32, dgemv: f64, cgemv: c32, zgemv: c64 => level2::gemv;
}
export! {
    (uplo: Choice, n: c_int, alpha: T, a: *mut T, lda: c_int, x: *mut T, incx: c_int, beta: T,
     y: *mut T, incy: c_int);
    ssymv: f32, dsymv: f64, chemv: c32, zhemv: c64 => level2::mirrored;
}
export! {
    (uplo: Choice, trans: Choice, diag: Choice, n: c_int, a: *mut T, lda: c_int, x: *mut T, incx: c_int);
    strmv: f32, dtrmv: f64, ctrmv: c32, ztrmv: c64 => level2::triangular::<T, false>;
    strsv: f32, dtrsv: f64, ctrsv: c32, ztrsv: c64 => level2::triangular::<T, true>;
}
export! {
    (m: c_int, n: c_int, alpha: T, x: *mut T, incx: c_int, y: *mut T, incy: c_int, a: *mut T, lda: c_int);
    sger: f32, dger: f64, cgeru: c32, zgeru: c64 => level2::ger::<T, false>;
    cgerc: c32, zgerc: c64 => level2::ger::<T, true>;
}
export! {
    (uplo: Choice, n: c_int, alpha: R, x: *mut T, incx: c_int, a: *mut T, lda: c_int);
    ssyr: f32, dsyr: f64, cher: c32, zher: c64 => level2::rank_1::<T>;
}
export! {
    (uplo: Choice, n: c_int, alpha: T, x: *mut T, incx: c_int, y: *mut T, incy: c_int, a: *mut T, lda: c_int);
    ssyr2: f32, dsyr2: f64, cher2: c32, zher2: c64 => level2::rank_2;
}

export! {
    (transa: Choice, transb: Choice, m: Extent, n: Extent, k: Extent, alpha: T, a: *mut T, lda: c_int,
     b: *mut T, ldb: c_int, beta: T, c: *mut T, ldc: c_int);
    sgemm: f32, dgemm: f64, cgemm: c32, zgemm: c64 => level3::gemm;
}
export! {
    (uplo: Choice, transa: Choice, transb: Choice, n: Extent, k: Extent, alpha: T, a: *mut T, lda: c_int,
     b: *mut T, ldb: c_int, beta: T, c: *mut T, ldc: c_int);
    sgemmt: f32, dgemmt: f64, cgemmt: c32, zgemmt: c64 => level3::gemmt;
    sgemmtr: f32, dgemmtr: f64, cgemmtr: c32, zgemmtr: c64 => level3::gemmt;
}
export! {
    (side: Choice, uplo: Choice, m: Extent, n: Extent, alpha: T, a: *mut T, lda: c_int, b: *mut T,
     ldb: c_int, beta: T, c: *mut T, ldc: c_int);
    ssymm: f32, dsymm: f64, csymm: c32, zsymm: c64 => level3::mirrored::<T, false>;
    chemm: c32, zhemm: c64 => level3::mirrored::<T, true>;
}
export! {
    (side: Choice, uplo: Choice, trans: Choice, diag: Choice, m: Extent, n: Extent, alpha: T, a: *mut T,
     lda: c_int, b: *mut T, ldb: c_int);
    strmm: f32, dtrmm: f64, ctrmm: c32, ztrmm: c64 => level3::triangular::<T, false>;
    strsm: f32, dtrsm: f64, ctrsm: c32, ztrsm: c64 => level3::triangular::<T, true>;
}
export! {
    (uplo: Choice, trans: Choice, n: Extent, k: Extent, alpha: T, a: *mut T, lda: c_int, beta: T,
     c: *mut T, ldc: c_int);
    ssyrk: f32, dsyrk: f64, csyrk: c32, zsyrk: c64 => level3::rank_k::<T, T, false>;
}
export! {
    (uplo: Choice, trans: Choice, n: Extent, k: Extent, alpha: R, a: *mut T, lda: c_int, beta: R,
     c: *mut T, ldc: c_int);
    cherk: c32, zherk: c64 => level3::rank_k::<T, R, true>;
}
export! {
    (uplo: Choice, trans: Choice, n: Extent, k: Extent, alpha: T, a: *mut T, lda: c_int, b: *mut T,
     ldb: c_int, beta: T, c: *mut T, ldc: c_int);
    ssyr2k: f32, dsyr2k: f64, csyr2k: c32, zsyr2k: c64 => level3::rank_2k::<T, T, false>;
}
export! {
    (uplo: Choice, trans: Choice, n: Extent, k: Extent, alpha: T, a: *mut T, lda: c_int, b: *mut T,
     ldb: c_int, beta: R, c: *mut T, ldc: c_int);
    cher2k: c32, zher2k: c64 => level3::rank_2k::<T, R, true>;
}
