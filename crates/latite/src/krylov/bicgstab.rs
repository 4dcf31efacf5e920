//! BiCGStab, after van der Vorst (1992). Where a divisor vanishes, it starts again from the true
//! residual. It has broken down if it then cannot take even one step.

use super::Cause;
use super::reliable::{Method, Step, Work, real};
use latite_core::Vector;
use latite_core::base::Scalar;
use latite_core::fused::{Expr, Pass, Value};

pub struct BiCgStab<L: Scalar> {
    /// The residual at the start.
    shadow: Vector<L>,
    shadow_norm: f64,
    p: Vector<L>,
    /// The products of A with p and with the half step's residual.
    v: Vector<L>,
    t: Vector<L>,
    /// The direction p and the half step's residual, preconditioned.
    p_hat: Option<Vector<L>>,
    s_hat: Option<Vector<L>>,
    /// (shadow, r)
    rho: Value<L::Wide>,
    has_moved: bool,
}

/// A quotient that is zero if its divisor is, so that a breakdown spoils nothing before the host sees
/// it.
fn quotient<'p, L: Scalar>(pass: &'p Pass, [over, under]: &[Value<L::Wide>; 2]) -> Expr<'p, L> {
    let under = pass.scalar::<L>(under);
    (!under.equals(L::ZERO)).select(pass.scalar::<L>(over) / under, L::ZERO)
}

impl<L: Scalar> BiCgStab<L> {
    pub fn new<T>(work: &Work<T, L>) -> latite_core::base::Result<Self> {
        Ok(Self {
            shadow: work.vector()?,
            shadow_norm: 0.0,
            p: work.vector()?,
            v: work.vector()?,
            t: work.vector()?,
            p_hat: work.preconditioned()?,
            s_hat: work.preconditioned()?,
            rho: L::Wide::ZERO.into(),
            has_moved: false,
        })
    }

    /// Makes r the half step's residual s. Returns the two sums whose quotient is α.
    fn first_half<T>(&mut self, work: &mut Work<T, L>) -> Result<[Value<L::Wide>; 2], Cause> {
        let Self { shadow, p, v, p_hat, .. } = self;
        if let Some((preconditioner, p_hat)) =
            work.system.preconditioner.as_mut().zip(p_hat.as_mut())
        {
            work.comm.defer_error(preconditioner(p, p_hat));
        }
        work.comm.defer_error(work.system.operators.inner(p_hat.as_ref().unwrap_or(p), v));
        let share = work.comm.pass(|pass| [pass.dot(pass.read(shadow), pass.read(v))]);
        let [divisor] = work.comm.all_reduce(share)?;
        let (alpha, s) = ([self.rho.clone(), divisor], &mut work.r);
        work.comm
            .run(|pass| _ = pass.update(s, |r| r - pass.read(v) * quotient::<L>(pass, &alpha)));
        Ok(alpha)
    }

    /// Updates r and the correction, and waits. Returns (shadow, r), N(r), α, ω and the old ρ.
    fn second_half<T>(
        &mut self,
        work: &mut Work<T, L>,
        alpha: &[Value<L::Wide>; 2],
    ) -> Result<[L::Wide; 5], Cause> {
        let Self { shadow, p, t, p_hat, s_hat, .. } = self;
        if let Some(s_hat) = s_hat {
            work.precondition(s_hat);
        }
        let (r, correction) = (&mut work.r, &mut work.correction);
        work.comm.defer_error(work.system.operators.inner(s_hat.as_ref().unwrap_or(r), t));
        let shares = work.comm.pass(|pass| {
            [pass.dot(pass.read(t), pass.read(r)), pass.norm_sqr(pass.read(t)).widened()]
        });
        let omega = work.comm.all_reduce(shares)?;
        let values = work.comm.pass(|pass| {
            let rho = pass.scalar::<L>(&alpha[0]);
            let [alpha, omega] = [alpha, &omega].map(|sums| quotient::<L>(pass, sums));
            let r = pass.update(r, |s| {
                let s_hat = s_hat.as_ref().map_or(s, |s_hat| pass.read(s_hat));
                let p_hat = pass.read(p_hat.as_ref().unwrap_or(p));
                pass.update(correction, |c| c + p_hat * alpha + s_hat * omega);
                s - pass.read(t) * omega
            });
            let [alpha, omega, rho] = [alpha, omega, rho].map(|value| pass.keep(value));
            [pass.dot(pass.read(shadow), r), pass.norm_sqr(r).widened(), alpha, omega, rho]
        });
        work.comm.read(values, 2)
    }
}

impl<T, L: Scalar> Method<T, L> for BiCgStab<L> {
    fn start(&mut self, work: &mut Work<T, L>, norm: f64) -> Result<(), Cause> {
        let (Self { shadow, p, .. }, r) = (&mut *self, &work.r);
        work.comm.run(|pass| _ = [pass.write(shadow, pass.read(r)), pass.write(p, pass.read(r))]);
        (self.shadow_norm, self.has_moved) = (norm, false);
        self.resume(work, 1.0)
    }

    fn resume(&mut self, work: &mut Work<T, L>, growth: f64) -> Result<(), Cause> {
        let (Self { shadow, p, .. }, r) = (&mut *self, &work.r);
        let share = work.comm.pass(|pass| {
            pass.update(p, |p| p.scale(real::<L>(growth)));
            [pass.dot(pass.read(shadow), pass.read(r))]
        });
        [self.rho] = work.comm.all_reduce(share)?;
        Ok(())
    }

    fn step(&mut self, work: &mut Work<T, L>) -> Result<Step, Cause> {
        let alpha = self.first_half(work)?;
        let values = self.second_half(work, &alpha)?.map(Scalar::to_c64);
        let [rho, squares, alpha, omega, old_rho] = values;
        if !values.iter().all(|value| value.is_finite()) {
            return Err(Cause::NonFinite);
        }
        let (beta, norm) = (rho / old_rho * alpha.fdiv(omega), squares.re.sqrt());
        // Below this, ρ may be no more than the rounding of r.
        let is_orthogonal = rho.norm() <= work.r.roundoff() * self.shadow_norm * norm;
        let needs_restart =
            is_orthogonal || alpha.norm() == 0.0 || !L::from_c64(beta).to_c64().is_finite();
        if !self.has_moved && alpha.norm() == 0.0 {
            return Err(Cause::Breakdown);
        }
        (self.rho, self.has_moved) = (L::Wide::from_c64(rho).into(), true);

        let ([beta, omega], Self { p, v, .. }, r) = ([beta, omega].map(L::from_c64), self, &work.r);
        work.comm
            .run(|pass| _ = pass.update(p, |p| pass.read(r) + (p - pass.read(v) * omega) * beta));
        Ok(Step { norm, needs_restart })
    }
}
