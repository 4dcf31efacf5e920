//! LAPACK's routines, and the conventions that they share.
//!
//! All that is unsafe here needs the arguments to be as LAPACK requires them of a caller.

pub mod condensed;
pub mod general;
pub mod hermitian;
pub mod least_squares;
pub mod orthogonal;
pub mod svd;
pub mod triangular;

use std::ffi::c_int;

use latite::{MatRef, Result, Scalar, Status};

use crate::abi::Choice;
use crate::call::{Call, Progress, Transposition};
use crate::operand::Operand;

/// The `lwork` that asks for the size of the workspace.
const QUERY: c_int = -1;

/// The caller's. Latite has its own scratch, so it asks for the least that LAPACK accepts.
struct Workspace<T> {
    first: *mut T,
    given: c_int,
    least: usize,
}

impl Call {
    /// Whether all the arguments are valid. It has set `info`.
    unsafe fn accepts(&self, info: *mut c_int) -> bool {
        self.info.set(Some(info));
        // SAFETY: the caller vouches for the address.
        unsafe { info.write(-self.faults().next().unwrap_or(0)) };
        self.is_valid(&[])
    }

    /// The same, and false for a query, which it has answered. The place is that of `lwork`.
    unsafe fn accepts_with<T: Scalar>(
        &mut self,
        place: c_int,
        work: Workspace<T>,
        info: *mut c_int,
    ) -> bool {
        let is_query = work.given == QUERY;
        if is_query {
            // The program's own library may get the call, and would want more.
            self.progress.set(Progress::Declined);
        }
        // SAFETY: the caller vouches for both addresses.
        unsafe {
            self.measure(place, work);
            self.accepts(info) && !is_query
        }
    }

    /// Requires enough of a workspace, and writes its least size there.
    unsafe fn measure<T: Scalar>(&mut self, place: c_int, work: Workspace<T>) {
        let least = work.least.max(1) as f64;
        self.require(place, work.given == QUERY || f64::from(work.given) >= least);
        // An `f32` must not round the size down.
        let size = T::from_c64(least.into());
        let is_short = size.to_c64().re < least;
        let size =
            if is_short { T::from_c64(f64::from((least as f32).next_up()).into()) } else { size };
        if self.faults().next().is_none_or(|fault| fault == place && work.given > 0) {
            // SAFETY: the caller vouches for the address.
            unsafe { work.first.write(size) };
        }
    }

    /// A `trans` that is `N`, or else `T` in a real routine and `C` in a complex one.
    fn is_adjoint<T: Scalar>(&mut self, place: c_int, trans: Choice) -> bool {
        let adjoint =
            if T::TYPE.is_complex() { Transposition::Adjoint } else { Transposition::Transpose };
        let given = self.transposition(place, trans);
        self.require(place, [Transposition::None, adjoint].contains(&given));
        given == adjoint
    }
}

/// The multiply-adds of the LU factorization of such a matrix.
fn elimination([rows, cols]: [usize; 2]) -> f64 {
    let (short, long) = (rows.min(cols) as f64, rows.max(cols) as f64);
    short * short * (long - short / 3.0) / 2.0
}

/// LAPACK's `info` for a triangle: the place of the first zero on its diagonal, from 1.
fn info_of<T: Scalar>(diagonal: impl IntoIterator<Item = T>) -> c_int {
    diagonal
        .into_iter()
        .position(|element| element == T::ZERO)
        .map_or(0, |index| index as c_int + 1)
}

/// LAPACK's `info` for an eigenproblem or an SVD. It takes a result that overflows for a success.
fn info_of_spectrum(status: Status) -> c_int {
    c_int::from(![Status::Ok, Status::Overflow].contains(&status))
}

/// Overwrites the start of one of the caller's arrays.
unsafe fn store<T: Copy>(first: *mut T, values: &[T]) {
    // SAFETY: the caller vouches for the array.
    values.iter().enumerate().for_each(|(index, value)| unsafe { first.add(index).write(*value) });
}

/// Unlike a `Status`, it takes no notice of a NaN.
fn first_zero<T: Scalar>(factors: MatRef<T>) -> Result<c_int> {
    factors.diagonal().to_vec().map(info_of)
}

/// Whether there is something to invert. Otherwise it has set `info`, and the matrix stays as it is.
unsafe fn is_invertible<T: Scalar>(a: &Operand<T>, order: usize, info: *mut c_int) -> bool {
    // SAFETY: the caller vouches for the matrix and the address.
    unsafe {
        info.write(info_of((0..order).map(|index| a.at(index, index).read())));
        info.read() == 0 && order > 0
    }
}
