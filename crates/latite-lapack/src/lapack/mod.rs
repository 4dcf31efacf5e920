//! LAPACK's routines, and the conventions that they share.
//!
//! All that is unsafe here needs the arguments to be as LAPACK requires them of a caller.

mod general;
mod hermitian;
mod least_squares;
mod nonsymmetric;
mod orthogonal;
mod reductions;
mod svd;
mod triangular;

use std::ffi::c_int;

use latite::{Scalar, Status};
use latite_core::base::Failure;
use latite_core::ops::{Op, Part, Transposition};

use crate::abi::Choice;
use crate::call::{Call, Progress};
use crate::matrix::HostMatrix;

/// The `lwork` that asks for the size of the workspace.
const QUERY: c_int = -1;

/// The caller's `work` and `lwork`. Latite has its own scratch, so it asks for the least that LAPACK accepts.
type Workspace<T> = (*mut T, c_int);

impl Call {
    /// Whether all the arguments are valid. This sets `info`.
    unsafe fn accepts(&self, info: *mut c_int) -> bool {
        self.info.set(Some(info));
        // SAFETY: the caller vouches for the address.
        unsafe { info.write(-self.faults().next().unwrap_or(0)) };
        self.is_valid(&[])
    }

    /// Like [`Self::accepts`], with `lwork` at `position`. This answers a workspace query, and is then false.
    unsafe fn accepts_with<T: Scalar>(
        &mut self,
        position: c_int,
        work: Workspace<T>,
        least: usize,
        info: *mut c_int,
    ) -> bool {
        let is_query = work.1 == QUERY;
        if is_query {
            // The program's own library may get the call, and would want more.
            self.progress.set(Progress::Declined);
        }
        // SAFETY: the caller vouches for both addresses.
        unsafe {
            self.measure(position, work, least);
            self.accepts(info) && !is_query
        }
    }

    /// Requires enough of a workspace, and writes its least size there.
    unsafe fn measure<T: Scalar>(
        &mut self,
        position: c_int,
        (work, lwork): Workspace<T>,
        least: usize,
    ) {
        let least = least.max(1) as f64;
        self.require(position, lwork == QUERY || f64::from(lwork) >= least);
        // An `f32` must not round the size down.
        let size = T::from_c64(least.into());
        let is_short = size.to_c64().re < least;
        let size =
            if is_short { T::from_c64(f64::from((least as f32).next_up()).into()) } else { size };
        if self.faults().next().is_none_or(|fault| fault == position && lwork > 0) {
            // SAFETY: the caller vouches for the address.
            unsafe { work.write(size) };
        }
    }

    /// Factors A and solves over B in one operation. B keeps its elements if `has_failed` then holds.
    unsafe fn factor_and_solve(
        &self,
        op: &dyn Op,
        matrices: &[HostMatrix],
        has_failed: &dyn Fn() -> bool,
    ) -> bool {
        // SAFETY: the caller vouches for the arrays.
        unsafe {
            self.run_steps(op, matrices, &|target| {
                let b = matrices[1].save(Part::Whole)?;
                target.last_step(op, matrices).map(|()| {
                    if has_failed() {
                        b.restore()
                    }
                })
            })
        }
    }

    fn has_vectors(&mut self, position: c_int, job: Choice) -> bool {
        self.letter(position, job, b"NV") == b'V'
    }

    /// A `trans` that is `N`, or else `T` in a real routine and `C` in a complex one.
    fn is_adjoint<T: Scalar>(&mut self, position: c_int, trans: Choice) -> bool {
        let adjoint =
            if T::TYPE.is_complex() { Transposition::Adjoint } else { Transposition::Transpose };
        let given = self.transposition(position, trans);
        self.require(position, [Transposition::None, adjoint].contains(&given));
        given == adjoint
    }
}

/// The shape of each of an operation's first operands, for an m × n matrix A.
fn shapes<const N: usize>(op: &dyn Op, [m, n]: [usize; 2]) -> [[usize; 2]; N] {
    let slots = op.signature().slots;
    std::array::from_fn(|operand| slots[operand].stored_shape([m, n, 0, 0]))
}

/// LAPACK's `info` for a triangle: the first zero on its diagonal, counted from 1. Unlike an operation's
/// `info`, it takes no notice of a NaN.
unsafe fn first_zero<T: Scalar>(a: HostMatrix) -> c_int {
    // SAFETY: the caller vouches for the matrix.
    let is_zero = |index| unsafe { a.get::<T>(index, index) } == T::ZERO;
    (0..a.shape[0].min(a.shape[1])).position(is_zero).map_or(0, |index| index as c_int + 1)
}

/// Whether a triangle has an inverse. This sets `info`.
unsafe fn is_invertible<T: Scalar>(a: HostMatrix, info: *mut c_int) -> bool {
    // SAFETY: the caller vouches for the matrix and the address.
    unsafe {
        info.write(first_zero::<T>(a));
        info.read() == 0
    }
}

/// LAPACK's `info` for an eigenproblem or an SVD, from the operation's. LAPACK takes a result that
/// overflows for a success.
fn spectral_info(info: c_int) -> c_int {
    c_int::from(![Status::Ok, Status::Overflow].contains(&Failure::Spectral.status(info)))
}
