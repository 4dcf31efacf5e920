//! The handlers of bad arguments. Ours print only if the program has none of its own.
//!
//! A program's handler may leave by `longjmp`, as R's does, or by an exception, as Octave's does. So
//! it is called with nothing to drop and no `catch_unwind` on the stack.

use std::ffi::{CStr, c_char, c_int};

use crate::next::Definition;
use crate::report::say;

type FortranHandler = unsafe extern "C-unwind" fn(*const u8, *const c_int, usize);
type CHandler = unsafe extern "C-unwind" fn(c_int, *const c_char, *const c_char, ...);

const MAX_NAME_LENGTH: usize = 32;
/// Fortran's names are padded with blanks to this length.
const MIN_NAME_LENGTH: usize = 6;

/// Tells the program's handler of a bad argument of `symbol`. `position` counts as in the Fortran call.
pub fn reject(symbol: &CStr, position: c_int) {
    if let Some(routine) = symbol.to_bytes().strip_suffix(b"_") {
        // A handler that is written in C may look for a zero.
        let mut name = [0; MAX_NAME_LENGTH];
        name[..MIN_NAME_LENGTH].fill(b' ');
        name[..routine.len()].copy_from_slice(routine);
        name.make_ascii_uppercase();
        // SAFETY: the name has that many letters.
        unsafe { first_handler()(name.as_ptr(), &position, routine.len().max(MIN_NAME_LENGTH)) }
    } else if let Some(handler) = Definition::first(c"cblas_xerbla") {
        // SAFETY: that is the type of every `cblas_xerbla`, and the empty format takes no more.
        unsafe { handler.typed::<CHandler>()(position + 1, symbol.as_ptr(), c"".as_ptr()) }
    } else {
        say_invalid(symbol.to_bytes(), position + 1);
    }
}

fn first_handler() -> FortranHandler {
    // SAFETY: that is the type of every `xerbla_`.
    Definition::first(c"xerbla_").map_or(xerbla_, |handler| unsafe { handler.typed() })
}

fn say_invalid(routine: &[u8], position: c_int) {
    let routine = String::from_utf8_lossy(routine);
    say(format_args!("error: argument {position} of {} is not valid", routine.trim_end()));
}

#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn xerbla_(routine: *const u8, position: *const c_int, length: usize) {
    // SAFETY: that is the type of every `xerbla_`. The name has that many letters, or ends sooner.
    unsafe {
        if let Some(handler) = Definition::next(c"xerbla_") {
            return handler.typed::<FortranHandler>()(routine, position, length);
        }
        // A C caller may pass no length, or one of 32 bits. Its name then ends in a zero.
        let length = libc::strnlen(routine.cast(), (length as u32 as usize).min(MAX_NAME_LENGTH));
        say_invalid(std::slice::from_raw_parts(routine, length), position.read());
    }
}

/// The form of `xerbla_` for callers whose strings are not Fortran's.
#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn xerbla_array_(
    routine: *const u8,
    length: *const c_int,
    position: *const c_int,
) {
    // SAFETY: the name has that many letters.
    unsafe { first_handler()(routine, position, length.read().max(0) as usize) }
}

/// Stable Rust cannot define a variadic function. CBLAS's formats take at most two integers, which
/// arrive in the registers of the last two arguments.
#[unsafe(no_mangle)]
unsafe extern "C-unwind" fn cblas_xerbla(
    position: c_int,
    routine: *const c_char,
    format: *const c_char,
    first: usize,
    second: usize,
) {
    // SAFETY: that is the type of every `cblas_xerbla`, and the name ends in a zero.
    unsafe {
        match Definition::next(c"cblas_xerbla") {
            Some(handler) => handler.typed::<CHandler>()(position, routine, format, first, second),
            None => say_invalid(CStr::from_ptr(routine).to_bytes(), position),
        }
    }
}
