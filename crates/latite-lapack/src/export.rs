//! Declares routines as the reference does. `dgemm` becomes both `dgemm_` and `cblas_dgemm`.

/// Declares `usual_type!`, which gives the type that the reference has for an argument of some name.
macro_rules! usual_types {
    ($($kind:ty: $($name:ident)+;)+) => {
        macro_rules! usual_type { $($(($name) => { $kind };)+)+ }
    };
}
usual_types! {
    c_int: m n k kl ku nrhs ilo ihi itype lda ldb ldc ldh ldu ldvl ldvr ldvs ldvt ldz incx incy
        lwork lrwork liwork;
    T: alpha beta;
    *mut T: a b c h x y z u vl vr vs vt tau tauq taup work;
    *mut R: d e s w wr wi rwork;
    *mut c_int: ipiv iwork sdim info;
}

/// Exports routines. Each body follows the signatures that share it, and each signature its rows of names.
///
/// A row names a routine in `f32`, `f64`, `c32` and `c64`, with `_` for a type that lacks it. Its `where`
/// sets variables for the body, and may use the arguments. `T` is the element type and `R` that of its
/// real part. An argument has its usual type unless it gives another. The body is unsafe, since it needs
/// the caller's arrays to be as BLAS and LAPACK require.
///
/// The first word says which symbols there are: `ordered` for both, with CBLAS's order in front;
/// `plain` for both without it; `fortran` or `c` for one; and `lapack` for Fortran's, in that layer.
macro_rules! export {
    ($form:ident: $($(
        $([$($name:tt),+] $(where $($option:ident = $value:expr),+)?;)+
        fn($call:ident, $($arguments:tt)+) $(-> $result:ty)?
    )+ $body:block)+) => {$($(
        export!(@scan ($($arguments)+,) [] [] [] [$([$($name)+] [$($(let $option = $value;)+)?])+]
                ($form $call ($($result)?) $body));
    )+)+};

    // These collect the types, a hidden length for each of Fortran's strings, and the extents.
    (@scan ($own:ident: Choice, $($more:tt)*) [$($typed:tt)*] [$($length:tt)*] $($rest:tt)+) => {
        export!(@scan ($($more)*) [$($typed)* $own: $crate::abi::Choice,] [$($length)* length] $($rest)+);
    };
    (@scan ($own:ident: Extent, $($more:tt)*) $typed:tt $lengths:tt [$($extent:tt)*] $($rest:tt)+) => {
        export!(@scan ($own: $crate::abi::Extent, $($more)*) $typed $lengths [$($extent)* $own] $($rest)+);
    };
    (@scan ($own:ident, $($more:tt)*) $($rest:tt)+) => {
        export!(@scan ($own: usual_type!($own), $($more)*) $($rest)+);
    };
    (@scan ($own:ident: $kind:ty, $($more:tt)*) [$($typed:tt)*] $($rest:tt)+) => {
        export!(@scan ($($more)*) [$($typed)* $own: $kind,] $($rest)+);
    };
    (@scan () $typed:tt $lengths:tt $extents:tt [$([$s:tt $d:tt $c:tt $z:tt] $options:tt)+] $rest:tt) => {$(
        routine!($s: f32, $typed $lengths $extents $options $rest);
        routine!($d: f64, $typed $lengths $extents $options $rest);
        routine!($c: latite::c32, $typed $lengths $extents $options $rest);
        routine!($z: latite::c64, $typed $lengths $extents $options $rest);
    )+};
}

/// Defines a routine in one type, with its symbols.
macro_rules! routine {
    (_: $($absent:tt)+) => {};
    ($name:ident: $scalar:ty, [$($typed:tt)+] $lengths:tt $extents:tt [$($options:tt)*]
     ($form:ident $call:ident $result:tt $body:block)) => {
        #[allow(dead_code, unsafe_op_in_unsafe_fn, unused_imports, unused_parens)]
        const _: () = {
            use latite::Scalar;
            use std::ffi::c_int;

            type T = $scalar;
            type R = <T as Scalar>::RealPart;

            unsafe fn routine($call: &mut $crate::call::Call, $($typed)+) -> $result {
                $($options)*
                $body
            }
            routine!(@$form $name [$($typed)+] $lengths $extents $result);
        };
    };

    (@ordered $($all:tt)+) => { routine!(@fortran $($all)+); routine!(@c_with [order] $($all)+); };
    (@plain $($all:tt)+) => { routine!(@fortran $($all)+); routine!(@c $($all)+); };
    (@c $($all:tt)+) => { routine!(@c_with [] $($all)+); };
    (@fortran $($all:tt)+) => { routine!(@fortran_in Blas $($all)+); };
    (@lapack $($all:tt)+) => { routine!(@fortran_in Lapack $($all)+); };
    (@fortran_in $layer:ident $name:ident $($rest:tt)+) => {
        symbol!(concat!(stringify!($name), "_"), $layer, Fortran, from_fortran, into_fortran, [], $($rest)+);
    };
    (@c_with $order:tt $name:ident $typed:tt $lengths:tt $($rest:tt)+) => {
        symbol!(concat!("cblas_", stringify!($name)), Blas, C, from_c, into_c, $order, $typed [] $($rest)+);
    };
}

/// Exports one symbol for the `routine` that is in scope.
///
/// A C caller may pass no `$length`. What is then read in its place is only handed on.
macro_rules! symbol {
    ($name:expr, $layer:ident, $abi:ident, $read:ident, $give:ident, [$($order:ident)?],
     [$($argument:ident: $kind:ty,)+] [$($length:ident)*] [$($extent:ident)*] $result:ty) => {
        const _: () = {
            use $crate::abi::{Argument, Returned};
            use $crate::{devices::Layer, size::size_of_call, symbol::Symbol};

            type Output = <$result as Returned>::$abi;
            type Function = unsafe extern "C-unwind" fn(
                $($order: c_int,)? $($argument: <$kind as Argument>::$abi,)+ $($length: usize,)*
            ) -> Output;

            static SYMBOL: Symbol = Symbol::new(concat!($name, "\0"), Layer::$layer, T::TYPE);

            /// This compiles to a comparison and a jump, with the arguments left where they are.
            #[unsafe(export_name = $name)]
            unsafe extern "C-unwind" fn exported(
                $($order: c_int,)? $($argument: <$kind as Argument>::$abi,)+ $($length: usize,)*
            ) -> Output {
                // SAFETY: the program vouches for its arguments, as to any BLAS or LAPACK.
                unsafe {
                    let next = SYMBOL.shortcut(size_of_call([$(c_int::$read($extent)),*]));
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
                    let size = size_of_call([$(c_int::$read($extent)),*]);
                    let next = SYMBOL.offer(size, &mut |call| {
                        $(call.set_order($order);)?
                        let result: $result = routine(call, $(<$kind>::$read($argument)),+);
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
