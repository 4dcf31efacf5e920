//! The Krylov solvers, over the caller's functions.

use std::ffi::{c_int, c_void};
use std::fmt;

use latite::krylov::{self, Cause, Solution};
use latite::{Device, Scalar, ScalarType, Storage, Vector, c32, c64};
use latite_core::ops::{self, Lacpy};

use crate::argument::{extent, scalar_type};
use crate::code::*;
use crate::matrix::*;
use crate::queue::{Queue, device_of};

/// Enqueues y = A * x on the solver's queue, and returns 0. x and y are dense vectors that the solver
/// owns.
pub type Operator =
    Option<unsafe extern "C" fn(context: *mut c_void, x: Matrix, y: Matrix) -> c_int>;

/// Replaces each of the host's numbers by its sum over all processes, and returns 0.
pub type GlobalSum =
    Option<unsafe extern "C" fn(context: *mut c_void, numbers: *mut f64, count: i64) -> c_int>;

/// A system and how to solve it. Start from all zeros: only `apply` is needed.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Solver {
    /// Multiplies by A. In mixed precision it is called in both types, and `x.type` says which.
    pub apply: Operator,
    /// Multiplies by an approximation of A's inverse, in the type of the iterations.
    pub precondition: Operator,
    /// Sums over several processes, each of which holds a part of every vector.
    pub global_sum: GlobalSum,
    /// The first argument of each callback.
    pub context: *mut c_void,
    /// The largest |b - A * x| / |b| of a solution. 0 stands for the square root of the type's unit
    /// roundoff.
    pub tolerance: f64,
    /// The limit on the iterations. 0 stands for 10,000.
    pub max_iterations: i64,
    /// For mixed precision, the type of the iterations: `LATITE_F32` or `LATITE_C32`, `LATITE_F16` or
    /// `LATITE_BF16`. In the last two, a complex element is two rows.
    pub inner_type: Type,
    /// Reserved, and must be zeros.
    pub reserved: [i32; 7],
}

/// How a Krylov solver fared with one solution.
#[derive(Clone, Copy, Debug, Default)]
#[repr(C)]
pub struct Progress {
    /// |b - A * x| / |b|, computed from x.
    pub residual: f64,
    /// The number of iterations, reliable updates included.
    pub iterations: i64,
}

#[derive(Clone, Copy)]
enum Method<'a> {
    Cg,
    BiCgStab,
    Shifted(&'a [f64]),
}

#[derive(Debug)]
struct CallbackFailed(c_int);

impl fmt::Display for CallbackFailed {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "a callback returned {}", self.0)
    }
}

impl std::error::Error for CallbackFailed {}

fn unless_zero(returned: c_int) -> Result<(), CallbackFailed> {
    if returned == 0 { Ok(()) } else { Err(CallbackFailed(returned)) }
}

impl From<Cause> for Failure {
    fn from(cause: Cause) -> Self {
        let message = cause.to_string();
        let code = match cause {
            Cause::Breakdown => LATITE_BREAKDOWN,
            Cause::Stagnation => LATITE_STAGNATION,
            Cause::NonFinite => LATITE_NON_FINITE,
            Cause::IterationLimit => LATITE_ITERATION_LIMIT,
            Cause::OtherProcess => LATITE_OTHER_PROCESS,
            Cause::Error(error) => error
                .downcast::<latite::Error>()
                .map_or(LATITE_CALLBACK_FAILED, |own| Self::from(*own).0),
            _ => LATITE_FAILED,
        };
        Self(code, message)
    }
}

fn describe<T: Scalar>(vector: &Vector<T>) -> Matrix {
    let parts = 1 + i64::from(T::TYPE.is_complex());
    let (number, rows_each) = match (vector.storage(), T::TYPE) {
        (Storage::F16, _) => (LATITE_F16, parts),
        (Storage::Bf16, _) => (LATITE_BF16, parts),
        (_, ScalarType::F32) => (LATITE_F32, 1),
        (_, ScalarType::F64) => (LATITE_F64, 1),
        (_, ScalarType::C32) => (LATITE_C32, 1),
        _ => (LATITE_C64, 1),
    };
    latite_vector(number, vector.raw_handle(), rows_each * vector.len() as i64, 1)
}

impl Matrix {
    fn column(self, col: usize) -> Self {
        Self { offset: self.offset + col as i64 * self.col_stride, cols: 1, ..self }
    }
}

impl Solver {
    fn call<T: Scalar>(
        &self,
        operator: Operator,
        x: &Vector<T>,
        y: &Vector<T>,
    ) -> Result<(), CallbackFailed> {
        // SAFETY: the caller vouches for its function.
        unless_zero(
            operator.map_or(0, |own| unsafe { own(self.context, describe(x), describe(y)) }),
        )
    }

    fn build<T: Scalar, L: Scalar<Wide = T::Wide>>(
        &self,
        storage: Storage,
    ) -> Outcome<krylov::Solver<'_, T, L>> {
        if self.apply.is_none() {
            return bad("the solver's apply is null");
        }
        let mut solver = krylov::Solver::<T, L>::mixed(
            |x, y| self.call(self.apply, x, y),
            |x, y| self.call(self.apply, x, y),
            storage,
        );
        if self.precondition.is_some() {
            solver.preconditioner(|r, z| self.call(self.precondition, r, z));
        }
        if let Some(sum) = self.global_sum {
            // SAFETY: the caller vouches for its function.
            let sum = move |all: &mut [f64]| unsafe {
                sum(self.context, all.as_mut_ptr(), all.len() as i64)
            };
            solver.global_sum(move |numbers| unless_zero(sum(numbers)));
        }
        if self.tolerance != 0.0 {
            solver.tolerance(self.tolerance);
        }
        if self.max_iterations != 0 {
            solver.max_iterations(extent("max_iterations", self.max_iterations)?);
        }
        Ok(solver)
    }

    /// Leaves the best iterates in X even if it fails.
    unsafe fn solve<T: Scalar, L: Scalar<Wide = T::Wide>>(
        &self,
        (device, storage): (&Device, Storage),
        method: Method,
        [b, x]: [Matrix; 2],
        progress: *mut Progress,
    ) -> Outcome {
        let mut solver = self.build::<T, L>(storage)?;
        let copy_of = |column: Matrix| -> Outcome<Vector<T>> {
            // SAFETY: the crate's contract.
            let column = unsafe { column.batch(device) }?;
            let mut vector = Vector::zeros(device, Storage::Full, column.shape()[0])?;
            ops::dispatch(&Lacpy::PLAIN, &mut [column.into(), vector.view_mut()?.into()])?;
            Ok(vector)
        };
        let b = copy_of(b)?;
        let alone = |outcome: Result<Solution<T>, krylov::Failure<Solution<T>>>| match outcome {
            Ok(solution) => (vec![solution], None),
            Err(failure) => (vec![*failure.best], Some(failure.cause)),
        };
        let (solutions, cause) = match method {
            Method::Cg => alone(solver.cg(&b, copy_of(x)?)),
            Method::BiCgStab => alone(solver.bicgstab(&b, copy_of(x)?)),
            Method::Shifted(shifts) => match solver.multi_shift_cg(&b, shifts) {
                Ok(solutions) => (solutions, None),
                Err(failure) => (*failure.best, Some(failure.cause)),
            },
        };
        for (col, solution) in solutions.iter().enumerate() {
            // SAFETY: the crate's contract.
            let column = unsafe { x.column(col).batch(device)?.writable() }?;
            ops::dispatch(&Lacpy::PLAIN, &mut [solution.x.view()?.into(), column])?;
            if !progress.is_null() {
                let own = Progress {
                    residual: solution.residual,
                    iterations: solution.iterations as i64,
                };
                // SAFETY: the crate's contract.
                unsafe { progress.add(col).write(own) };
            }
        }
        cause.map_or(Ok(()), |cause| Err(cause.into()))
    }
}

/// Checks the call, and solves in the types that it names.
unsafe fn iterate(
    queue: *mut Queue,
    solver: *const Solver,
    method: Method,
    [b, x]: [Matrix; 2],
    progress: *mut Progress,
) -> Outcome {
    // SAFETY: the crate's contract.
    let Some(&solver) = (unsafe { solver.as_ref() }) else { return bad("the solver is null") };
    // SAFETY: the crate's contract.
    let device = unsafe { device_of(queue) }?;
    if (b.flags | x.flags) & !LATITE_CONJUGATED != 0 {
        return bad("a Krylov solver takes no triangles, arrays of pointers or lists");
    }
    let scalar = scalar_type(b.r#type)?;
    let cols = if let Method::Shifted(shifts) = method { shifts.len() as i64 } else { 1 };
    if [b.count, b.cols, x.count, x.rows, x.cols] != [1, 1, 1, b.rows, cols] || x.r#type != b.r#type
    {
        return bad(format!(
            "b must be one vector, and x one {}×{cols} matrix of {scalar}",
            b.rows
        ));
    }
    extent("offset", b.offset.min(x.offset))?;
    // SAFETY: the crate's contract.
    unsafe { x.batch(device)?.writable() }?;
    if solver.reserved != [0; 7] {
        return bad("the solver's reserved fields must be zeros");
    }
    let (single, double) =
        if scalar.is_complex() { (LATITE_C32, LATITE_C64) } else { (LATITE_F32, LATITE_F64) };
    let (storage, is_double) = match solver.inner_type {
        LATITE_NONE => (Storage::Full, scalar.is_double()),
        LATITE_F16 => (Storage::F16, false),
        LATITE_BF16 => (Storage::Bf16, false),
        own if own == single || own == double && scalar.is_double() => {
            (Storage::Full, own == double)
        }
        other => {
            return bad(format!("a system in {scalar} cannot iterate in the type {other}"));
        }
    };
    let solve = match (scalar, is_double) {
        (ScalarType::F64, true) => Solver::solve::<f64, f64>,
        (ScalarType::F64, false) => Solver::solve::<f64, f32>,
        (ScalarType::C64, true) => Solver::solve::<c64, c64>,
        (ScalarType::C64, false) => Solver::solve::<c64, c32>,
        (ScalarType::F32, _) => Solver::solve::<f32, f32>,
        (ScalarType::C32, _) => Solver::solve::<c32, c32>,
        _ => {
            return Err(Failure(LATITE_UNSUPPORTED, format!("a system cannot be in {scalar}")));
        }
    };
    // SAFETY: the crate's contract.
    unsafe { solve(&solver, (device, storage), method, [b, x], progress) }
}

routines! {
    /// Conjugate gradients from the guess in x, for a Hermitian positive definite A. It waits in each
    /// iteration. If the method fails, x is its best iterate. `progress` may be NULL.
    latite_cg(solver: *const Solver, b, x, progress: *mut Progress) = |queue|
        iterate(queue, solver, Method::Cg, [b, x], progress),

    /// Like `latite_cg`, by BiCGStab, for any A.
    latite_bicgstab(solver: *const Solver, b, x, progress: *mut Progress) = |queue|
        iterate(queue, solver, Method::BiCgStab, [b, x], progress),

    /// Solves (A + shift * I) * x = b with no guess and no preconditioner. `shifts` and `progress` are the
    /// host's, and have an entry for each column of X.
    latite_multi_shift_cg(solver: *const Solver, shifts: *const f64, b, x,
                          progress: *mut Progress) = |queue| {
        if shifts.is_null() || x.cols < 0 {
            return bad("the shifts are null, or x has a negative number of columns");
        }
        let shifts = std::slice::from_raw_parts(shifts, x.cols as usize);
        iterate(queue, solver, Method::Shifted(shifts), [b, x], progress)
    },
}
