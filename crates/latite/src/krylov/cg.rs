//! Conjugate gradients.
//!
//! α = (p, r)/(p, A·p) and β = −(z, A·p)/(p, A·p). Unlike the usual ratios of norms, these hold
//! whatever has become of r: each step is an exact line search, and each direction is conjugate to
//! the last. So the direction survives a reliable update, rounding to 16 bits and a varying
//! preconditioner.

use super::Cause;
use super::reliable::{Method, Step, Work, real};
use super::shifts::{Coefficients, ShiftedSystem};
use latite_core::Vector;
use latite_core::base::Scalar;
use latite_core::fused::{Expr, Pass, Value};

pub struct Cg<'x, T, L> {
    p: Vector<L>,
    /// A·p
    q: Vector<L>,
    /// The preconditioned residual.
    z: Option<Vector<L>>,
    /// This process's share of (p, r).
    rho: Value<f64>,
    shifted: Vec<ShiftedSystem<'x, T, L>>,
}

impl<'x, T: Scalar, L: Scalar> Cg<'x, T, L> {
    pub fn new(
        work: &Work<T, L>,
        shifted: Vec<ShiftedSystem<'x, T, L>>,
    ) -> latite_core::base::Result<Self> {
        let (p, q, z) = (work.vector()?, work.vector()?, work.preconditioned()?);
        Ok(Self { p, q, z, rho: 0.0.into(), shifted })
    }

    /// Returns this process's share of (p, q).
    fn multiply(&mut self, work: &mut Work<T, L>) -> Value<f64> {
        let (p, q, shift) = (&self.p, &mut self.q, work.shift);
        work.comm.defer_error(work.system.operators.inner(p, q));
        let [curvature] = work.comm.pass(|pass| {
            let p = pass.read(p);
            let q = if shift == 0.0 {
                pass.read(q)
            } else {
                pass.update(q, |q| q + p.scale(real::<L>(shift)))
            };
            [pass.re_dot(p, q)]
        });
        curvature
    }

    /// Updates r, and waits. Returns N(r), (z, q), α and (p, q).
    fn descend(
        &mut self,
        work: &mut Work<T, L>,
        [rho, curvature]: &[Value<f64>; 2],
    ) -> Result<[f64; 4], Cause> {
        fn quotient<'p, L: Scalar>(
            pass: &'p Pass,
            over: &Value<f64>,
            under: &Value<f64>,
        ) -> Expr<'p, L::RealPart> {
            pass.scalar::<L::RealPart>(over) / under
        }
        let (q, r) = (&self.q, &mut work.r);
        let mut values = work.comm.pass(|pass| {
            let (alpha, q) = (quotient::<L>(pass, rho, curvature), pass.read(q));
            let r = pass.update(r, |r| r - q.scale(alpha));
            let curvature = pass.scalar::<L::RealPart>(curvature);
            [pass.norm_sqr(r), pass.re_dot(r, q), pass.keep(alpha), pass.keep(curvature)]
        });
        if let Some(z) = &mut self.z {
            work.precondition(z);
            let [squares, _, alpha, curvature] = &values;
            values = work.comm.pass(|pass| {
                let carry = |value| pass.keep(pass.scalar::<L::RealPart>(value));
                [
                    carry(squares),
                    pass.re_dot(pass.read(z), pass.read(q)),
                    carry(alpha),
                    carry(curvature),
                ]
            });
        }
        work.comm.read(values, 2)
    }
}

impl<T: Scalar, L: Scalar> Method<T, L> for Cg<'_, T, L> {
    fn start(&mut self, work: &mut Work<T, L>, _: f64) -> Result<(), Cause> {
        self.shifted.retain_mut(|system| system.start(work));
        if let Some(z) = &mut self.z {
            work.precondition(z);
        }
        let (p, z, r) = (&mut self.p, self.z.as_ref().unwrap_or(&work.r), &work.r);
        [self.rho] =
            work.comm.pass(|pass| [pass.re_dot(pass.write(p, pass.read(z)), pass.read(r))]);
        Ok(())
    }

    fn resume(&mut self, work: &mut Work<T, L>, growth: f64) -> Result<(), Cause> {
        self.shifted.iter_mut().for_each(|system| system.rescale(work, growth));
        let (p, r) = (&mut self.p, &work.r);
        [self.rho] = work.comm.pass(|pass| {
            [pass.re_dot(pass.update(p, |p| p.scale(real::<L>(growth))), pass.read(r))]
        });
        Ok(())
    }

    fn step(&mut self, work: &mut Work<T, L>) -> Result<Step, Cause> {
        let shares = [self.rho.clone(), self.multiply(work)];
        let sums = work.comm.all_reduce(shares)?;
        let values @ [squares, overlap, alpha, curvature] = self.descend(work, &sums)?;
        if curvature <= 0.0 {
            return Err(Cause::Breakdown);
        }
        if !values.iter().all(|value| value.is_finite()) {
            return Err(Cause::NonFinite);
        }

        let (beta, norm) = (-overlap / curvature, squares.sqrt());
        let (p, z, r) = (&mut self.p, self.z.as_ref().unwrap_or(&work.r), &work.r);
        let correction = &mut work.correction;
        [self.rho] = work.comm.pass(|pass| {
            let p = pass.update(p, |p| {
                pass.update(correction, |c| c + p.scale(real::<L>(alpha)));
                pass.read(z) + p.scale(real::<L>(beta))
            });
            [pass.re_dot(p, pass.read(r))]
        });
        self.shifted.retain_mut(|system| system.step(work, Coefficients { alpha, beta }, norm));
        Ok(Step { norm, needs_restart: false })
    }
}
