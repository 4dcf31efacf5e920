//! Iterative solvers for A·x = b, over an operator that the caller supplies.
//!
//! ```
//! use latite::fused::fuse;
//! use latite::krylov::Solver;
//! use latite::{Device, Storage, Vector};
//!
//! let device = Device::best()?;
//! let b = Vector::from_fn(&device, Storage::Full, 1000, |_| 1.0f32)?;
//! let guess = Vector::zeros(&device, Storage::Full, b.len())?;
//!
//! // A is tridiagonal, with 3 between −1 and −1.
//! let mut solver = Solver::new(|x: &Vector<f32>, y| {
//!     fuse(|pass| _ = pass.write(y, 3.0 * pass.read(x) - pass.read_at(x, -1) - pass.read_at(x, 1)))
//! });
//! let solution = solver.tolerance(1e-5).cg(&b, guess)?;
//! assert!((solution.x.to_vec()?[500] - 1.0).abs() < 1e-4);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod bicgstab;
mod cg;
mod communicator;
mod outcome;
mod reliable;
mod shifts;
mod system;

use std::fmt;

use communicator::Communicator;
use latite_core::base::{Error, Scalar};
use latite_core::{Storage, Vector};
pub use outcome::{BoxedError, Cause, Failure, Solution};
use system::{SingleOperator, System};

/// An operator and the settings with which it is solved. Solutions are of type `T`, and the
/// iterations work in `L`.
///
/// Every method makes reliable updates: each time that its own residual has fallen tenfold, it adds
/// its correction to x and computes b − A·x afresh. So a solution meets the tolerance in its true
/// residual. Such an update counts as an iteration, and each iteration waits for the device once.
pub struct Solver<'a, T, L = T> {
    system: System<'a, T, L>,
    comm: Communicator<'a>,
    limits: Limits,
}

#[derive(Clone, Copy, Debug)]
struct Limits {
    tolerance: f64,
    iterations: usize,
}

impl<'a, T: Scalar> Solver<'a, T> {
    /// `operator(x, y)` sets y to A·x.
    pub fn new<E: Into<BoxedError>>(
        operator: impl FnMut(&Vector<T>, &mut Vector<T>) -> Result<(), E> + 'a,
    ) -> Self {
        Self::of(System::new(SingleOperator(system::boxed(operator)), Storage::Full))
    }
}

impl<'a, T: Scalar, L: Scalar<Wide = T::Wide>> Solver<'a, T, L> {
    /// Iterates with `inner`, on vectors of this storage. `inner` is `operator` in a lower precision,
    /// and `operator` then serves only the reliable updates.
    ///
    /// [`Storage::F16`] has a narrow range, so it needs an A whose norm is within 10⁻³ to 10⁴.
    /// [`Storage::Scaled`] has more bits, and the range of `f32`.
    pub fn mixed<E: Into<BoxedError>, F: Into<BoxedError>>(
        operator: impl FnMut(&Vector<T>, &mut Vector<T>) -> Result<(), E> + 'a,
        inner: impl FnMut(&Vector<L>, &mut Vector<L>) -> Result<(), F> + 'a,
        storage: Storage,
    ) -> Self {
        Self::of(System::new((system::boxed(operator), system::boxed(inner)), storage))
    }

    fn of(system: System<'a, T, L>) -> Self {
        let limits = Limits { tolerance: T::TYPE.unit_roundoff().sqrt(), iterations: 10_000 };
        Self { system, comm: Communicator::default(), limits }
    }

    /// The largest ‖b − A·x‖/‖b‖ of a solution. The default is the square root of `T`'s roundoff.
    pub fn tolerance(&mut self, tolerance: f64) -> &mut Self {
        self.limits.tolerance = tolerance;
        self
    }

    /// The most iterations for one solution. The default is 10,000.
    pub fn max_iterations(&mut self, iterations: usize) -> &mut Self {
        self.limits.iterations = iterations;
        self
    }

    /// `preconditioner(r, z)` sets z to an approximation of A⁻¹·r. It may vary a little between calls.
    pub fn preconditioner<E: Into<BoxedError>>(
        &mut self,
        preconditioner: impl FnMut(&Vector<L>, &mut Vector<L>) -> Result<(), E> + 'a,
    ) -> &mut Self {
        self.system.preconditioner = Some(system::boxed(preconditioner));
        self
    }

    /// Solves with several processes, each of which holds a part of every vector. A part may be empty.
    ///
    /// `sum` replaces each number by its sum over all processes, and gives all of them the same bits.
    /// If it fails, it must fail for all. The processes make the same calls with the same settings,
    /// and stop or fail together. One that has failed goes on calling its operator until the next
    /// sum, so that none waits for it in vain.
    ///
    /// Each sum waits for the device: two in an iteration of CG, and three in one of BiCGStab.
    pub fn global_sum<E: Into<BoxedError>>(
        &mut self,
        mut sum: impl FnMut(&mut [f64]) -> Result<(), E> + 'a,
    ) -> &mut Self {
        self.comm.global_sum = Some(Box::new(move |numbers| sum(numbers).map_err(Into::into)));
        self
    }

    /// A [`global_sum`](Self::global_sum) over the ranks of a communicator of the `mpi` crate 0.8.
    #[cfg(feature = "mpi")]
    pub fn communicator(&mut self, ranks: &'a impl mpi::traits::Communicator) -> &mut Self {
        use mpi::collective::{CommunicatorCollectives, SystemOperation};
        self.global_sum(|numbers| {
            ranks.all_reduce_into(&numbers.to_vec(), numbers, SystemOperation::sum());
            Ok::<(), std::convert::Infallible>(())
        })
    }

    /// Conjugate gradients, for a Hermitian positive definite A. A preconditioner must be so too.
    pub fn cg(
        &mut self,
        b: &Vector<T>,
        guess: Vector<T>,
    ) -> Result<Solution<T>, Failure<Solution<T>>> {
        let mut best = Solution::unchecked(guess);
        let outcome = self.solve(b, &mut best, 0.0, |work| cg::Cg::new(work, Vec::new()));
        Failure::attach(outcome, best)
    }

    /// BiCGStab, for an A that need not be Hermitian. A preconditioner is applied on the right.
    pub fn bicgstab(
        &mut self,
        b: &Vector<T>,
        guess: Vector<T>,
    ) -> Result<Solution<T>, Failure<Solution<T>>> {
        let mut best = Solution::unchecked(guess);
        let outcome = self.solve(b, &mut best, 0.0, bicgstab::BiCgStab::new);
        Failure::attach(outcome, best)
    }

    /// Solves (A + σ·I)·x = b for each shift σ. All shifts share the products with A of the smallest
    /// one.
    ///
    /// Each matrix is Hermitian and positive definite. The method admits no guess and no
    /// preconditioner. A solution that rounding has left short of the tolerance is finished by
    /// [`cg`](Self::cg). Except for the smallest shift, a solution reports only those finishing
    /// iterations. In mixed precision they supply every digit that the lower precision lacks.
    pub fn multi_shift_cg(
        &mut self,
        b: &Vector<T>,
        shifts: &[f64],
    ) -> Result<Vec<Solution<T>>, Failure<Vec<Solution<T>>>> {
        let mut solutions = Vec::new();
        let outcome = self.solve_shifted(b, shifts, &mut solutions);
        Failure::attach(outcome, solutions)
    }

    fn solve_shifted(
        &mut self,
        b: &Vector<T>,
        shifts: &[f64],
        solutions: &mut Vec<Solution<T>>,
    ) -> Result<(), Cause> {
        let zeros = |_| Vector::zeros(b.device(), Storage::Full, b.len()).map(Solution::unchecked);
        let prepared = if self.system.preconditioner.is_some() {
            Err(Error::invalid("multi-shift CG takes no preconditioner"))
        } else if let Some(shift) = shifts.iter().find(|shift| !shift.is_finite()) {
            Err(Error::invalid(format!("a shift is {shift}")))
        } else {
            shifts.iter().map(zeros).collect()
        };
        *solutions = self.comm.agree(prepared)?;

        let mut others = Vec::from_iter(shifts.iter().copied().zip(solutions));
        others.sort_by(|a, b| b.0.total_cmp(&a.0));
        let Some((least, base)) = others.pop() else { return Ok(()) };
        let mut outcome = self.solve(b, base, least, |work| {
            let shifted = others
                .iter_mut()
                .map(|(shift, own)| shifts::ShiftedSystem::new(work, *shift - least, &mut own.x));
            cg::Cg::new(work, shifted.collect::<latite_core::base::Result<_>>()?)
        });
        // A larger shift may well be solved where the smallest was not.
        for (shift, own) in others {
            if !outcome.as_ref().is_err_and(Cause::ends_all_work) {
                let finished = self.solve(b, own, shift, |work| cg::Cg::new(work, Vec::new()));
                if outcome.is_ok() || finished.as_ref().is_err_and(Cause::ends_all_work) {
                    outcome = finished;
                }
            }
        }
        outcome
    }
}

impl<T, L> fmt::Debug for Solver<'_, T, L> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Solver").field("limits", &self.limits).finish_non_exhaustive()
    }
}
