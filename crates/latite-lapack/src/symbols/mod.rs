//! The exported names. `dgemm` becomes both `dgemm_` and `cblas_dgemm`.

use std::ffi::c_int;

use latite::{Scalar, c32, c64};

use crate::abi::{Argument, Choice, Extent, Returned};
use crate::devices::Layer;
use crate::size::size_of_call;
use crate::symbol::Symbol;

/// Exports one symbol of its module's `LAYER`. In its arguments, `T` is the element type and `R` that
/// of its real part.
///
/// A C caller may pass no `$length`. What is then read in its place is only handed on.
macro_rules! symbol {
    ($name:expr, $scalar:ty, $routine:expr, $abi:ident, $read:ident, $give:ident, [$($order:ident)?],
     ($($argument:ident: $kind:ty),+), [$($length:ident)*], [$($extent:ident)*], $result:ty) => {
        const _: () = {
            type T = $scalar;
            #[allow(dead_code)]
            type R = <T as Scalar>::RealPart;
            type Output = <$result as Returned>::$abi;
            type Function = unsafe extern "C-unwind" fn(
                $($order: c_int,)? $($argument: <$kind as Argument>::$abi,)+ $($length: usize,)*
            ) -> Output;

            static SYMBOL: Symbol = Symbol::new(concat!($name, "\0"), LAYER, T::TYPE);

            /// This compiles to a comparison and a jump, with the arguments left where they are.
            #[unsafe(export_name = $name)]
            unsafe extern "C-unwind" fn exported(
                $($order: c_int,)? $($argument: <$kind as Argument>::$abi,)+ $($length: usize,)*
            ) -> Output {
                // SAFETY: the program vouches for its arguments, as to any BLAS or LAPACK.
                unsafe {
                    let next = SYMBOL.shortcut(size_of_call([$(Extent::$read($extent)),*]));
                    let target = next.map_or(offered as Function, |next| next.typed());
                    target($($order,)? $($argument,)+ $($length,)*)
                }
            }

            /// Takes the calls that have no shortcut.
            #[allow(clippy::let_unit_value)]
            unsafe extern "C-unwind" fn offered(
                $($order: c_int,)? $($argument: <$kind as Argument>::$abi,)+ $($length: usize,)*
            ) -> Output {
                let mut output = Output::default();
                // SAFETY: the program vouches for its arguments, as to any BLAS or LAPACK.
                unsafe {
                    let size = size_of_call([$(Extent::$read($extent)),*]);
                    let next = SYMBOL.offer(size, &mut |call| {
                        $(call.set_order($order);)?
                        let result: $result = $routine(call, $(<$kind>::$read($argument)),+);
                        output = result.$give();
                    });
                    match next {
                        Some(next) => next.typed::<Function>()($($order,)? $($argument,)+ $($length,)*),
                        None => output,
                    }
                }
            }
        };
    };
}

/// Exports routines whose arguments are alike. The words before those say which symbols there are:
/// none for both, with CBLAS's order in front; `plain` for both without it; `fortran` or `c` for one.
macro_rules! export {
    ($arguments:tt; $($rest:tt)+) => { export!(ordered $arguments -> (); $($rest)+); };
    ($form:ident $arguments:tt; $($rest:tt)+) => { export!($form $arguments -> (); $($rest)+); };
    ($form:ident ($($arguments:tt)+) -> $result:ty; $($rest:tt)+) => {
        export!(@scan ($($arguments)+,) [] [] $form ($($arguments)+) $result; $($rest)+);
    };

    // These collect the extents, and a hidden length for each of Fortran's strings.
    (@scan ($own:ident: Choice, $($more:tt)*) [$($length:ident)*] $($all:tt)+) => {
        export!(@scan ($($more)*) [$($length)* length] $($all)+);
    };
    (@scan ($own:ident: Extent, $($more:tt)*) $lengths:tt [$($extent:ident)*] $($all:tt)+) => {
        export!(@scan ($($more)*) $lengths [$($extent)* $own] $($all)+);
    };
    (@scan ($own:ident: $kind:ty, $($more:tt)*) $($all:tt)+) => {
        export!(@scan ($($more)*) $($all)+);
    };
    (@scan () $lengths:tt $extents:tt $form:ident $arguments:tt $result:ty;
     $($($name:ident: $scalar:ty),+ => $routine:expr;)+) => {
        $($(export!(@$form $name, $scalar, $routine, $arguments, $lengths, $extents, $result);)+)+
    };

    (@ordered $($all:tt)+) => { export!(@fortran $($all)+); export!(@c_with [order] $($all)+); };
    (@plain $($all:tt)+) => { export!(@fortran $($all)+); export!(@c $($all)+); };
    (@c $($all:tt)+) => { export!(@c_with [] $($all)+); };
    (@fortran $name:ident, $scalar:ty, $routine:expr, $($rest:tt)+) => {
        symbol!(concat!(stringify!($name), "_"), $scalar, $routine, Fortran, from_fortran, into_fortran,
                [], $($rest)+);
    };
    (@c_with $order:tt $name:ident, $scalar:ty, $routine:expr, $arguments:tt, $lengths:tt, $($rest:tt)+) => {
        symbol!(concat!("cblas_", stringify!($name)), $scalar, $routine, C, from_c, into_c,
                $order, $arguments, [], $($rest)+);
    };
}

mod blas;
mod lapack;
