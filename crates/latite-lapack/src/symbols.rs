//! The exported names. `dgemm` becomes both `dgemm_` and `cblas_dgemm`.

use std::ffi::c_int;
use std::panic::{AssertUnwindSafe, catch_unwind};

use latite::{Scalar, c32, c64};

use crate::abi::{Argument, Choice};
use crate::call::Call;
use crate::report::Symbol;
use crate::{level2, level3};

/// Exports routines whose arguments are alike. In both, `T` is the element type and `R` that of its real part.
macro_rules! export {
    ($arguments:tt; $($($name:ident: $scalar:ty),+ => $routine:expr;)+) => {
        $($(export!(@one $name, $scalar, $routine, $arguments);)+)+
    };
    (@one $name:ident, $scalar:ty, $routine:expr, ($($argument:ident: $kind:ty),+ $(,)?)) => {
        const _: () = {
            type T = $scalar;
            #[allow(dead_code)]
            type R = <T as Scalar>::RealPart;

            #[unsafe(export_name = concat!(stringify!($name), "_"))]
            unsafe extern "C" fn from_fortran($($argument: <$kind as Argument>::Fortran),+) {
                static SYMBOL: Symbol = Symbol::new(concat!(stringify!($name), "_"));
                let call = Call::from_fortran(&SYMBOL);
                // SAFETY: the program vouches for its arguments, as to any BLAS.
                guarded(&SYMBOL, || unsafe { $routine(call, $(<$kind>::from_fortran($argument)),+) });
            }

            #[unsafe(export_name = concat!("cblas_", stringify!($name)))]
            unsafe extern "C" fn from_c(order: c_int, $($argument: <$kind as Argument>::C),+) {
                static SYMBOL: Symbol = Symbol::new(concat!("cblas_", stringify!($name)));
                let call = Call::from_c(&SYMBOL, order);
                // SAFETY: as before.
                guarded(&SYMBOL, || unsafe { $routine(call, $(<$kind>::from_c($argument)),+) });
            }
        };
    };
}

/// No panic may cross into the caller.
fn guarded(symbol: &Symbol, call: impl FnOnce()) {
    if catch_unwind(AssertUnwindSafe(call)).is_err() {
        symbol.give_up(&"it panicked");
    }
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
    (transa: Choice, transb: Choice, m: c_int, n: c_int, k: c_int, alpha: T, a: *mut T, lda: c_int,
     b: *mut T, ldb: c_int, beta: T, c: *mut T, ldc: c_int);
    sgemm: f32, dgemm: f64, cgemm: c32, zgemm: c64 => level3::gemm;
}
export! {
    (uplo: Choice, transa: Choice, transb: Choice, n: c_int, k: c_int, alpha: T, a: *mut T, lda: c_int,
     b: *mut T, ldb: c_int, beta: T, c: *mut T, ldc: c_int);
    sgemmt: f32, dgemmt: f64, cgemmt: c32, zgemmt: c64 => level3::gemmt;
    sgemmtr: f32, dgemmtr: f64, cgemmtr: c32, zgemmtr: c64 => level3::gemmt;
}
export! {
    (side: Choice, uplo: Choice, m: c_int, n: c_int, alpha: T, a: *mut T, lda: c_int, b: *mut T,
     ldb: c_int, beta: T, c: *mut T, ldc: c_int);
    ssymm: f32, dsymm: f64, csymm: c32, zsymm: c64 => level3::mirrored::<T, false>;
    chemm: c32, zhemm: c64 => level3::mirrored::<T, true>;
}
export! {
    (side: Choice, uplo: Choice, trans: Choice, diag: Choice, m: c_int, n: c_int, alpha: T, a: *mut T,
     lda: c_int, b: *mut T, ldb: c_int);
    strmm: f32, dtrmm: f64, ctrmm: c32, ztrmm: c64 => level3::triangular::<T, false>;
    strsm: f32, dtrsm: f64, ctrsm: c32, ztrsm: c64 => level3::triangular::<T, true>;
}
export! {
    (uplo: Choice, trans: Choice, n: c_int, k: c_int, alpha: T, a: *mut T, lda: c_int, beta: T,
     c: *mut T, ldc: c_int);
    ssyrk: f32, dsyrk: f64, csyrk: c32, zsyrk: c64 => level3::rank_k::<T, T, false>;
}
export! {
    (uplo: Choice, trans: Choice, n: c_int, k: c_int, alpha: R, a: *mut T, lda: c_int, beta: R,
     c: *mut T, ldc: c_int);
    cherk: c32, zherk: c64 => level3::rank_k::<T, R, true>;
}
export! {
    (uplo: Choice, trans: Choice, n: c_int, k: c_int, alpha: T, a: *mut T, lda: c_int, b: *mut T,
     ldb: c_int, beta: T, c: *mut T, ldc: c_int);
    ssyr2k: f32, dsyr2k: f64, csyr2k: c32, zsyr2k: c64 => level3::rank_2k::<T, T, false>;
}
export! {
    (uplo: Choice, trans: Choice, n: c_int, k: c_int, alpha: T, a: *mut T, lda: c_int, b: *mut T,
     ldb: c_int, beta: R, c: *mut T, ldc: c_int);
    cher2k: c32, zher2k: c64 => level3::rank_2k::<T, R, true>;
}
