//! The larger shifts of multi-shift CG, after Jegerlehner (1996).
//!
//! The residual of each is ζ times that of the smallest shift, so it needs no product of its own.

use super::reliable::{Work, real};
use latite_core::Vector;
use latite_core::base::Scalar;

/// The coefficients of one CG step with the smallest shift.
#[derive(Clone, Copy)]
pub struct Coefficients {
    pub alpha: f64,
    pub beta: f64,
}

pub struct ShiftedSystem<'x, T, L> {
    /// This system's shift minus the smallest shift.
    excess: f64,
    x: &'x mut Vector<T>,
    /// The search direction divided by ζ, which keeps it at the size of r.
    p: Vector<L>,
    zeta: f64,
    /// β/α·(1 − ζ′/ζ) of the last step.
    memory: f64,
    has_started: bool,
}

impl<'x, T: Scalar, L: Scalar> ShiftedSystem<'x, T, L> {
    pub fn new(
        work: &Work<T, L>,
        excess: f64,
        x: &'x mut Vector<T>,
    ) -> latite_core::base::Result<Self> {
        Ok(Self { excess, x, p: work.vector()?, zeta: 1.0, memory: 0.0, has_started: false })
    }

    /// Sets the first direction. Returns false on a restart, which leaves the Krylov space that the
    /// shifts share.
    pub fn start(&mut self, work: &mut Work<T, L>) -> bool {
        let (p, r) = (&mut self.p, &work.r);
        work.comm.run(|pass| _ = pass.write(p, pass.read(r)));
        !std::mem::replace(&mut self.has_started, true)
    }

    pub fn rescale(&mut self, work: &mut Work<T, L>, growth: f64) {
        work.comm.run(|pass| _ = pass.update(&mut self.p, |p| p.scale(real::<L>(growth))));
    }

    /// Takes one step, given the norm of the new r. Returns whether this system needs more steps.
    pub fn step(
        &mut self,
        work: &mut Work<T, L>,
        Coefficients { alpha, beta }: Coefficients,
        norm: f64,
    ) -> bool {
        let ratio = (1.0 + alpha * (self.excess + self.memory)).recip();
        (self.zeta, self.memory) = (self.zeta * ratio, beta / alpha * (1.0 - ratio));
        // In exact arithmetic the ratio lies in (0, 1].
        if !(ratio > 0.0 && self.zeta.is_finite()) {
            return false;
        }
        let (Self { x, p, zeta, .. }, r, scale) = (&mut *self, &work.r, work.scale);
        work.comm.run(|pass| {
            pass.update(p, |p| {
                pass.update(x, |x| x + scale.undo(p.cast::<T>().scale(real::<T>(alpha * *zeta))));
                pass.read(r) + p.scale(real::<L>(beta * ratio))
            });
        });
        self.zeta * norm > work.goal
    }
}
