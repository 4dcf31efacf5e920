//! The loop around every method: reliable updates, the best iterate, and when to stop.
//!
//! A method sees only A·c = r, where r is the true residual times a power of two. So its numbers keep
//! to a narrow range, whatever the size of b and however far the residual has fallen.

use super::communicator::Communicator;
use super::system::System;
use super::{Cause, Limits, Solution, Solver};
use latite_core::base::{Error, Scalar};
use latite_core::fused::{Expr, Value};
use latite_core::{Storage, Vector};

/// An update is due when the method's residual has fallen to this share of its peak since the last.
const FALL: f64 = 0.1;
/// An update is also due at this fraction of the tolerance, which leaves room for the method's drift.
const MARGIN: f64 = 0.8;
/// An update has stalled if the method's residual has fallen to `MARGIN` times the best one, but the
/// true residual not even to this fraction of it.
const MAX_RESIDUAL_RATIO: f64 = 0.9;
const MAX_STALLED_UPDATES: usize = 4;
/// The method restarts if the true residual is more than this many times its own.
const MAX_DRIFT: f64 = 4.0;
/// After each overflow of `F16`, the method restarts with its vectors divided by the next of these
/// factors. Any smaller, and they would lose their bits to underflow.
const RETREATS: [f64; 3] = [8.0, 4.0, 4.0];

/// The factor by which a method's vectors are scaled. It is kept as two powers of two, since their
/// product may overflow the type.
#[derive(Clone, Copy)]
pub struct Scale {
    /// The factor that brings b to a size whose square neither overflows nor underflows.
    unit: f64,
    /// The factor that makes up for the residual's fall.
    boost: f64,
}

impl Scale {
    /// A method's value at its true size.
    pub fn undo<'p, T: Scalar>(self, value: Expr<'p, T>) -> Expr<'p, T> {
        value.scale(real::<T>(self.boost.recip())).scale(real::<T>(self.unit.recip()))
    }
}

/// What a method works on.
pub struct Work<'s, 'a, T, L> {
    pub system: &'s mut System<'a, T, L>,
    pub comm: &'s mut Communicator<'a>,
    /// The shift that is added to A's diagonal.
    pub shift: f64,
    pub r: Vector<L>,
    pub correction: Vector<L>,
    pub scale: Scale,
    /// The norm of `r` that would end the solve.
    pub goal: f64,
}

impl<T, L: Scalar> Work<'_, '_, T, L> {
    pub fn vector(&self) -> latite_core::base::Result<Vector<L>> {
        Vector::zeros(self.r.device(), self.r.storage(), self.r.len())
    }

    /// Applies the preconditioner to r.
    pub fn precondition(&mut self, z: &mut Vector<L>) {
        if let Some(preconditioner) = &mut self.system.preconditioner {
            self.comm.defer_error(preconditioner(&self.r, z));
        }
    }

    /// A new vector like [`Self::vector`], or `None` if there is no preconditioner to fill it.
    pub fn preconditioned(&self) -> latite_core::base::Result<Option<Vector<L>>> {
        self.system.preconditioner.as_ref().map(|_| self.vector()).transpose()
    }
}

pub trait Method<T, L> {
    /// Starts from `work.r`, whose norm is this.
    fn start(&mut self, work: &mut Work<T, L>, norm: f64) -> Result<(), Cause>;

    /// Goes on after an update, which has multiplied the scale by `growth`.
    fn resume(&mut self, work: &mut Work<T, L>, growth: f64) -> Result<(), Cause>;

    fn step(&mut self, work: &mut Work<T, L>) -> Result<Step, Cause>;
}

pub struct Step {
    /// The norm of `work.r`.
    pub norm: f64,
    pub needs_restart: bool,
}

pub fn real<T: Scalar>(value: f64) -> T::RealPart {
    T::RealPart::from_c64(value.into())
}

/// A power of two near `value`, which `T` can hold.
fn power_of_two<T: Scalar>(value: f64) -> f64 {
    let max_exponent = if T::TYPE.is_double() { f64::MAX_EXP } else { f32::MAX_EXP } - 2;
    2f64.powi((value.log2() as i32).clamp(-max_exponent, max_exponent))
}

/// The solve in the precision of its solution.
struct Outer<'s, T> {
    b: &'s Vector<T>,
    x: Vector<T>,
    /// Holds A·x, and then the residual times `unit`.
    y: Vector<T>,
    /// The norm to which `r` is scaled. At the fourth root of its length, 16 bits hold both a
    /// residual that lies in one element and one that is spread over all.
    working_norm: f64,
}

impl<'a, T: Scalar, L: Scalar<Wide = T::Wide>> Solver<'a, T, L> {
    pub(super) fn solve<M: Method<T, L>>(
        &mut self,
        b: &Vector<T>,
        best: &mut Solution<T>,
        shift: f64,
        method: impl FnOnce(&Work<T, L>) -> latite_core::base::Result<M>,
    ) -> Result<(), Cause> {
        let Self { system, comm, limits } = self;
        let vectors = allocate(b, &best.x, system.storage, limits.tolerance);
        let (x, y, r, correction) = comm.agree(vectors)?;
        let scale = Scale { unit: 1.0, boost: 1.0 };
        let mut work = Work { system, comm, shift, r, correction, scale, goal: 0.0 };
        let method = method(&work);
        let mut method = work.comm.agree(method)?;

        let mut outer = Outer { b, x, y, working_norm: 1.0 };
        let outcome = match outer.measure_b(&mut work, &best.x)? {
            true => outer.iterate(&mut work, &mut method, best, *limits),
            false => {
                best.residual = 0.0;
                work.comm.run(|pass| _ = pass.write(&mut best.x, T::ZERO));
                Ok(())
            }
        };
        if !outcome.as_ref().is_err_and(Cause::ends_all_work) {
            work.comm.agree(b.device().synchronize())?;
        }
        outcome
    }
}

type Vectors<T, L> = (Vector<T>, Vector<T>, Vector<L>, Vector<L>);

fn allocate<T: Scalar, L: Scalar>(
    b: &Vector<T>,
    guess: &Vector<T>,
    storage: Storage,
    tolerance: f64,
) -> latite_core::base::Result<Vectors<T, L>> {
    let (device, length) = (b.device(), b.len());
    if !(0.0..f64::INFINITY).contains(&tolerance) {
        return Err(Error::invalid(format!("the tolerance is {tolerance}")));
    }
    if guess.len() != length {
        return Err(Error::shape(format!(
            "b has {length} elements, and the guess {}",
            guess.len()
        )));
    }
    Ok((
        Vector::zeros(device, guess.storage(), length)?,
        Vector::zeros(device, Storage::Full, length)?,
        Vector::zeros(device, storage, length)?,
        // The correction gathers many small steps, which 16 bits would lose.
        Vector::zeros(device, Storage::Full, length)?,
    ))
}

impl<T: Scalar> Outer<'_, T> {
    /// Chooses the scales from b, and copies the guess into x. Returns whether b is nonzero.
    fn measure_b<L: Scalar>(
        &mut self,
        work: &mut Work<T, L>,
        guess: &Vector<T>,
    ) -> Result<bool, Cause> {
        let [size] = work.comm.pass(|pass| {
            let b = pass.read(self.b);
            pass.write(&mut self.x, pass.read(guess));
            [pass.sum(b.re().abs() + b.im().abs())]
        });
        let [size, length] = work.comm.read([size, Value::from(self.b.len() as f64)], 2)?;
        if !size.is_finite() {
            return Err(Cause::NonFinite);
        }
        work.scale.unit = power_of_two::<T>(size.recip());
        self.working_norm = length.sqrt().sqrt();
        Ok(size > 0.0)
    }

    /// Adds the correction to x. Returns the norms of the residual and of b, both times `unit`.
    fn update<L: Scalar>(&mut self, work: &mut Work<T, L>) -> Result<[f64; 2], Cause> {
        let (Self { b, x, y, .. }, scale, correction) = (self, work.scale, &mut work.correction);
        let [unit, shift] = [scale.unit, work.shift].map(real::<T>);
        work.comm.run(|pass| {
            pass.update(correction, |correction| {
                pass.update(x, |x| x + scale.undo(correction.cast::<T>()));
                pass.scalar(L::ZERO)
            });
        });
        work.comm.defer_error(work.system.operators.outer(x, y));
        let squares = work.comm.pass(|pass| {
            let (b, shifted) = (pass.read(b), pass.read(x).scale(shift));
            let residual = pass.update(y, |y| (b - (y + shifted)).scale(unit));
            [residual, b.scale(unit)].map(|both: Expr<T>| pass.norm_sqr(both))
        });
        Ok(work.comm.read(squares, 2)?.map(f64::sqrt))
    }

    /// Gives the method the residual, whose norm times `unit` is `norm`. Returns the scale's growth.
    fn hand_over<L: Scalar>(&self, work: &mut Work<T, L>, norm: f64) -> f64 {
        let (boost, r) = (power_of_two::<T>(self.working_norm / norm), &mut work.r);
        work.comm
            .run(|pass| _ = pass.write(r, pass.read(&self.y).scale(real::<T>(boost)).cast::<L>()));
        boost / std::mem::replace(&mut work.scale.boost, boost)
    }

    fn iterate<L: Scalar>(
        &mut self,
        work: &mut Work<T, L>,
        method: &mut dyn Method<T, L>,
        best: &mut Solution<T>,
        limits: Limits,
    ) -> Result<(), Cause> {
        let storage = work.r.storage();
        // The method's own relative residual, and why it cannot go on.
        let (mut estimate, mut obstacle) = (f64::NAN, None);
        let (mut stalled_updates, mut needs_restart) = (0, true);
        let mut retreats = RETREATS.into_iter().filter(|_| storage == Storage::F16);
        loop {
            let [norm, b_norm] = self.update(work)?;
            let residual = norm / b_norm;
            if residual < MAX_RESIDUAL_RATIO * best.residual {
                stalled_updates = 0;
            } else if estimate <= MARGIN * best.residual {
                stalled_updates += 1;
            }
            if residual < best.residual {
                best.residual = residual;
                work.comm.run(|pass| _ = pass.write(&mut best.x, pass.read(&self.x)));
            }
            match obstacle {
                _ if residual <= limits.tolerance => return Ok(()),
                Some(cause) => return Err(cause),
                _ if !residual.is_finite() => return Err(Cause::NonFinite),
                _ if stalled_updates == MAX_STALLED_UPDATES => return Err(Cause::Stagnation),
                _ if best.iterations + 1 >= limits.iterations => return Err(Cause::IterationLimit),
                None => {}
            }

            let growth = self.hand_over(work, norm);
            let working_b = b_norm * work.scale.boost;
            work.goal = MARGIN * limits.tolerance * working_b;
            if needs_restart || residual > MAX_DRIFT * estimate {
                method.start(work, residual * working_b)?;
            } else {
                method.resume(work, growth)?;
            }
            match until_update(work, method, residual * working_b, &mut best.iterations, limits) {
                Ok(step) => (estimate, needs_restart) = (step.norm / working_b, step.needs_restart),
                Err(cause) if cause.ends_all_work() => return Err(cause),
                Err(Cause::NonFinite) if let Some(factor) = retreats.next() => {
                    (self.working_norm, estimate) = (self.working_norm / factor, f64::NAN);
                    needs_restart = true;
                    // The correction may have overflowed too.
                    work.comm.run(|pass| {
                        pass.write(&mut self.x, pass.read(&best.x));
                        pass.write(&mut work.correction, L::ZERO);
                    });
                }
                // The steps before the failure may have been good ones.
                Err(cause) => obstacle = Some(cause),
            }
            best.iterations += 1;
        }
    }
}

/// Steps until an update is due, and leaves an iteration for that. Returns the last step.
fn until_update<T, L>(
    work: &mut Work<T, L>,
    method: &mut dyn Method<T, L>,
    mut peak: f64,
    iterations: &mut usize,
    limits: Limits,
) -> Result<Step, Cause> {
    loop {
        *iterations += 1;
        let step = method.step(work)?;
        peak = peak.max(step.norm);
        if step.needs_restart
            || step.norm <= work.goal.max(FALL * peak)
            || *iterations + 1 >= limits.iterations
        {
            return Ok(step);
        }
    }
}
