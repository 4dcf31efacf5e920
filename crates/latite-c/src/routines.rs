//! The table in which a module declares the functions that take a queue and return a code.

/// Exports functions whose parameters follow a queue. A parameter without a type is a `Matrix`.
///
/// An entry is `name(parameters) => (operation, matrices),` if it only dispatches, and otherwise
/// `name(parameters) = |queue| outcome,`. Both may use `?`, and are unsafe under the crate's contract.
///
/// cbindgen expands no macro, so `tests/header.rs` reads these tables too. It needs a blank line
/// between entries.
macro_rules! routines {
    ($(
        $(#[$doc:meta])+
        $name:ident($($parameter:ident $(: $kind:ty)?),*)
        $(=> $dispatched:expr,)? $(= |$queue:ident| $outcome:expr,)?
    )+) => {$(
        $(#[$doc])+
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $name(
            queue: *mut $crate::queue::Queue,
            $($parameter: routines!(@type $($kind)?)),*
        ) -> $crate::code::Code {
            // SAFETY: the crate's contract.
            $crate::code::guarded(|| unsafe {
                $(let (op, matrices) = $dispatched; $crate::run::dispatch(queue, op, matrices))?
                $(let $queue = queue; $outcome)?
            })
        }
    )+};
    (@type) => { $crate::matrix::Matrix };
    (@type $kind:ty) => { $kind };
}
