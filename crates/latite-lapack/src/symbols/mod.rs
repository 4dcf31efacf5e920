//! The exported names. `dgemm` becomes both `dgemm_` and `cblas_dgemm`.

use std::ffi::c_int;
use std::panic::{AssertUnwindSafe, catch_unwind};

use latite::{Scalar, c32, c64};

use crate::abi::{Argument, Choice, Returned};
use crate::call::Call;
use crate::devices::Layer;
use crate::report::Symbol;

/// Exports one symbol of its module's `LAYER`. In its arguments, `T` is the element type and `R` that
/// of its real part.
macro_rules! symbol {
    ($name:expr, $scalar:ty, $routine:expr, $abi:ident, $read:ident, $give:ident, [$($order:ident)?],
     ($($argument:ident: $kind:ty),+ $(,)?) -> $result:ty) => {
        const _: () = {
            #[allow(dead_code)]
            type T = $scalar;
            #[allow(dead_code)]
            type R = <T as Scalar>::RealPart;

            #[unsafe(export_name = $name)]
            unsafe extern "C" fn exported(
                $($order: c_int,)? $($argument: <$kind as Argument>::$abi),+
            ) -> <$result as Returned>::$abi {
                static SYMBOL: Symbol = Symbol::new($name);
                let call = Call::new(&SYMBOL, LAYER)$(.in_order($order))?;
                // SAFETY: the program vouches for its arguments, as to any BLAS or LAPACK.
                let run = || -> $result { unsafe { $routine(call, $(<$kind>::$read($argument)),+) } };
                guarded(&SYMBOL, run).$give()
            }
        };
    };
}

/// Exports routines whose arguments are alike. The words before those say which symbols there are:
/// none for both, with CBLAS's order in front; `plain` for both without it; `fortran` or `c` for one.
macro_rules! export {
    ($arguments:tt; $($rest:tt)+) => { export!(ordered $arguments -> (); $($rest)+); };
    ($form:ident $arguments:tt; $($rest:tt)+) => { export!($form $arguments -> (); $($rest)+); };
    ($form:ident $arguments:tt -> $result:ty; $($($name:ident: $scalar:ty),+ => $routine:expr;)+) => {
        $($(export!(@$form $name, $scalar, $routine, $arguments, $result);)+)+
    };
    (@ordered $($all:tt)+) => { export!(@fortran $($all)+); export!(@c_with [order] $($all)+); };
    (@plain $($all:tt)+) => { export!(@fortran $($all)+); export!(@c $($all)+); };
    (@c $($all:tt)+) => { export!(@c_with [] $($all)+); };
    (@fortran $name:ident, $scalar:ty, $routine:expr, $arguments:tt, $result:ty) => {
        symbol!(concat!(stringify!($name), "_"), $scalar, $routine, Fortran, from_fortran, into_fortran,
                [], $arguments -> $result);
    };
    (@c_with $order:tt $name:ident, $scalar:ty, $routine:expr, $arguments:tt, $result:ty) => {
        symbol!(concat!("cblas_", stringify!($name)), $scalar, $routine, C, from_c, into_c,
                $order, $arguments -> $result);
    };
}

mod blas;
mod lapack;

/// No panic may cross into the caller.
fn guarded<R>(symbol: &Symbol, call: impl FnOnce() -> R) -> R {
    catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|_| symbol.give_up(&"it panicked"))
}
