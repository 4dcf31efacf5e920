//! How each kind of argument arrives from Fortran and from C, and how results go back.
//!
//! gfortran also passes the length of each string, after all the rest. Only first letters matter.

use std::ffi::c_int;

use latite::{c32, c64};

/// An extent of a matrix that must be large if a GPU is to pay. The `nrhs` of `getrs` is one, and
/// that of `gesv` is not.
pub type Extent = c_int;

/// An option such as `trans`.
#[derive(Clone, Copy, PartialEq)]
pub enum Choice {
    /// Fortran's letter, as a capital.
    Letter(u8),
    /// One of CBLAS's enumerations.
    Constant(c_int),
}

/// An argument as Fortran and C pass it. The functions trust the caller's pointers.
pub trait Argument {
    type Fortran;
    type C;

    unsafe fn from_fortran(raw: Self::Fortran) -> Self;
    unsafe fn from_c(raw: Self::C) -> Self;
}

impl Argument for Choice {
    type Fortran = *const u8;
    type C = c_int;

    unsafe fn from_fortran(raw: *const u8) -> Self {
        // SAFETY: the string has a letter.
        Self::Letter(unsafe { raw.read() }.to_ascii_uppercase())
    }

    unsafe fn from_c(raw: c_int) -> Self {
        Self::Constant(raw)
    }
}

/// Whether two letters are the same in any case, for the Fortran that calls a BLAS.
#[unsafe(no_mangle)]
unsafe extern "C" fn lsame_(first: *const u8, second: *const u8) -> c_int {
    // SAFETY: each string has a letter.
    unsafe { Choice::from_fortran(first) == Choice::from_fortran(second) }.into()
}

impl<T> Argument for *mut T {
    type Fortran = Self;
    type C = Self;

    unsafe fn from_fortran(raw: Self) -> Self {
        raw
    }

    unsafe fn from_c(raw: Self) -> Self {
        raw
    }
}

/// Fortran passes every number by its address. C passes it as `$in_c`, which `$read` turns into it.
macro_rules! impl_numbers {
    ($($number:ty),+: $in_c:ty, $read:expr) => {$(
        impl Argument for $number {
            type Fortran = *const Self;
            type C = $in_c;

            unsafe fn from_fortran(raw: *const Self) -> Self {
                // SAFETY: the caller vouches for the address.
                unsafe { raw.read() }
            }

            unsafe fn from_c(raw: Self::C) -> Self {
                let read: unsafe fn(Self::C) -> Self = $read;
                // SAFETY: the caller vouches for any address.
                unsafe { read(raw) }
            }
        }
    )+};
}
impl_numbers!(c_int, f32, f64: Self, std::convert::identity);
impl_numbers!(c32, c64: *const Self, Self::from_fortran);

/// A routine's result as Fortran and C receive it.
pub trait Returned {
    type Fortran;
    type C;

    fn into_fortran(self) -> Self::Fortran;
    fn into_c(self) -> Self::C;
}

/// A complex number goes back in registers, as a C structure of its two parts does.
macro_rules! impl_returned {
    ($($plain:ty),+) => {$(
        impl Returned for $plain {
            type Fortran = Self;
            type C = Self;

            fn into_fortran(self) -> Self {
                self
            }

            fn into_c(self) -> Self {
                self
            }
        }
    )+};
}
impl_returned!((), f32, f64, c32, c64);

/// The result of `i?amax`. Fortran counts from 1 and C from 0, and both give 0 for an empty vector.
pub struct Index(pub Option<usize>);

impl Returned for Index {
    type Fortran = c_int;
    type C = usize;

    fn into_fortran(self) -> c_int {
        self.0.map_or(0, |index| index as c_int + 1)
    }

    fn into_c(self) -> usize {
        self.0.unwrap_or(0)
    }
}
