//! What LU, Cholesky and QR have in common: their way through the tiers, and what they leave behind.

use super::{blas, cholesky, lu, qr};
use crate::base::{Error, Result, Status, c64};
use crate::kernels::elementwise::assemble::{Assembly, Fill};
use crate::kernels::elementwise::rescale::Scales;
use crate::kernels::small::on_chip::{Job, Task};
use crate::kernels::{Block, Method};
use crate::listed::{Batch, M, N, Operand};
use crate::trace::note_factoring;
use crate::view::{Layout, PerMatrixBuffer, Statuses, Triangle, View};

/// What a factorization leaves on the device beside its factors.
pub struct Auxiliary {
    pub method: Method,
    /// LU's pivots, or QR's taus. Row i was swapped with row `pivots[i]`, which is i or a later one.
    pub steps: PerMatrixBuffer,
    pub statuses: Statuses,
    /// Whether a caller gave the factors, so that the statuses tell only of their diagonals.
    pub is_given: bool,
}

impl Auxiliary {
    pub fn unset(method: Method, a: &View) -> Result<Self> {
        let (device, count, steps) = (a.device, a.count(), a.diagonal().rows());
        let steps = match method {
            Method::Lu | Method::UnpivotedLu => PerMatrixBuffer::of_integers(device, count, steps),
            Method::Cholesky => PerMatrixBuffer::of_integers(device, count, 0),
            Method::Qr => PerMatrixBuffer::new(device, count, steps, a.scalar.size()),
        }?;
        Ok(Self { method, steps, statuses: Statuses::unset(device, count)?, is_given: false })
    }

    /// QR's taus, as a column for each matrix of `factors`, and conjugated if those are.
    pub fn taus<'a>(&'a self, factors: View<'a>) -> View<'a> {
        let layout = Layout::dense(factors.count(), factors.diagonal().rows(), 1);
        View { memory: self.steps.per_matrix().memory, layout, ..factors }
    }

    /// Waits, and returns each matrix's first failure, as the kernels noted it.
    pub fn read_statuses(&self) -> Result<Vec<Status>> {
        self.statuses.read(match self.method {
            Method::Cholesky => |column| Status::NotPositiveDefinite { column },
            _ => |column| Status::Singular { column },
        })
    }

    fn block<'a>(&'a self, a: View<'a>) -> Block<'a> {
        let (steps, statuses) = (self.steps.per_matrix(), self.statuses.0.per_matrix());
        Block { method: self.method, a, origin: 0, steps, statuses }
    }
}

/// Overwrites `a` with its factors. Cholesky takes the lower triangle.
pub fn factor(method: Method, a: View) -> Result<Auxiliary> {
    let axes = [M, if method == Method::Cholesky { M } else { N }];
    if let Some(batch) = Batch::of([Operand { axes, ..factored(method, a)? }])? {
        return batch.factor(method, |[a]| factor(method, a));
    }
    factor_strided(method, a, None, || Auxiliary::unset(method, &a))
}

/// The same, and overwrites `x` with the solution: in one kernel, where that fits.
pub fn factor_and_solve(method: Method, a: View, x: View) -> Result<Auxiliary> {
    if method != Method::Qr
        && let Some(batch) = Batch::of([factored(method, a)?, Operand::solution(x, false)])?
    {
        if a.count() == x.count() {
            return batch.factor(method, |[a, x]| factor_and_solve(method, a, x));
        }
        let auxiliary = factor(method, a)?;
        return solve(&auxiliary, a, x).map(|()| auxiliary);
    }
    factor_strided(method, a, Some(x), || Auxiliary::unset(method, &a))
}

/// Either of those for views that are not listed, with pivots and statuses wherever `unset` has them.
pub fn factor_strided(
    method: Method,
    a: View,
    x: Option<View>,
    unset: impl FnOnce() -> Result<Auxiliary>,
) -> Result<Auxiliary> {
    require_factorable(method, &a)?;
    x.map_or(Ok(()), |x| require_solvable(method, &a, &x))?;
    trace(method, a, x);
    let mut auxiliary = unset()?;
    let Some(x) = x else { return factor_into(&mut auxiliary, a).map(|()| auxiliary) };
    let mut run = || {
        let job = auxiliary.block(a).job(Task::FactorAndSolve(method), x);
        let can_fuse = a.count() == x.count() && !a.is_empty() && !x.is_empty();
        if can_fuse && (Job { is_adjoint: method == Method::Qr, ..job }).offer()? {
            return Ok(());
        }
        factor_into(&mut auxiliary, a)?;
        solve(&auxiliary, a, x)
    };
    if method == Method::Qr { Scales::with_headroom([x; 3], run) } else { run() }?;
    Ok(auxiliary)
}

/// Overwrites `a` with the factors of `source`, which has its shape and count. Cholesky's get zeros above them.
pub fn factor_copy(
    method: Method,
    [source, a]: [View; 2],
    unset: impl FnOnce() -> Result<Auxiliary>,
) -> Result<Auxiliary> {
    require_factorable(method, &a)?;
    trace(method, a, None);
    let (mut auxiliary, clears_above) = (unset()?, method == Method::Cholesky);
    let job = auxiliary.block(a).job(Task::Factor(method), a.col_range(0..0));
    let can_fuse = source.is_conjugated == a.is_conjugated && !a.is_empty();
    if !(can_fuse && (Job { c: source, clears_above, ..job }).offer()?) {
        match clears_above {
            true => Assembly::new([Fill::Copy, Fill::Copy, Fill::Zero], source, a).run(),
            false => blas::copy(c64::ONE, source, a),
        }?;
        factor_into(&mut auxiliary, a)?;
    }
    Ok(auxiliary)
}

/// Overwrites a square `a` with its LU factors, and `x` of the same shape with its inverse.
pub fn factor_and_invert(a: View, x: View) -> Result<Auxiliary> {
    require_factorable(Method::Lu, &a)?;
    let mut auxiliary = Auxiliary::unset(Method::Lu, &a)?;
    trace_inverse(a);
    if a.is_empty() || !auxiliary.block(a).job(Task::FactorAndInvert, x).offer()? {
        factor_into(&mut auxiliary, a)?;
        lu::Solve::step(a, &auxiliary, x).inverting().run()?;
    }
    Ok(auxiliary)
}

/// X = A⁻¹·B by LU, or with no B just A⁻¹, if one kernel can do it and write nothing else. Says whether
/// it did.
pub fn offer_solve(a: View, b: Option<View>, x: View, statuses: &Statuses) -> Result<bool> {
    let task = b.map_or(Task::FactorAndInvert, |_| Task::FactorAndSolve(Method::Lu));
    let job =
        Job { c: b.unwrap_or(x), statuses: Some(statuses.0.per_matrix()), ..Job::on(task, a, x) };
    let agree = a.count() == x.count() && job.c.is_conjugated == x.is_conjugated;
    let is_done = agree && !x.is_empty() && job.offer()?;
    match b {
        Some(_) if is_done => trace(Method::Lu, a, Some(x)),
        Some(_) => {}
        // Its stand-in notes only the two halves, from which a tuner would not try this kernel.
        None => trace_inverse(a),
    }
    Ok(is_done)
}

fn solve(auxiliary: &Auxiliary, factors: View, x: View) -> Result<()> {
    match auxiliary.method {
        Method::Lu | Method::UnpivotedLu => lu::Solve::step(factors, auxiliary, x).run(),
        Method::Cholesky => cholesky::Solve::step(factors, x).run(),
        Method::Qr => qr::Reflectors::new(factors, auxiliary).solve_in_range(x),
    }
}

/// A square matrix that is to be factored, in case it is listed.
fn factored(method: Method, a: View) -> Result<Operand> {
    a.scalar.require_full()?;
    if method == Method::Qr {
        a.require_strided()?;
    }
    let triangle = (method == Method::Cholesky).then_some(Triangle::Lower);
    Ok(Operand { is_written: true, ..Operand::system(a, triangle) })
}

pub fn factor_into(auxiliary: &mut Auxiliary, a: View) -> Result<()> {
    // The factors of conj(A) are the conjugates of those of A.
    let a = a.unconjugated();
    if !a.is_empty() && auxiliary.block(a).offer()? {
        return Ok(());
    }
    auxiliary.statuses.0.clear()?;
    match auxiliary.method {
        _ if a.is_empty() => Ok(()),
        Method::Lu | Method::UnpivotedLu => lu::factor_off_chip(auxiliary.block(a)),
        Method::Cholesky => cholesky::factor_off_chip(auxiliary.block(a)),
        Method::Qr => qr::factor_off_chip(auxiliary.block(a)),
    }
}

fn require_factorable(method: Method, a: &View) -> Result<()> {
    a.scalar.require_full()?;
    match method {
        Method::Cholesky => a.require_square(),
        Method::Lu | Method::UnpivotedLu if i32::try_from(a.rows()).is_err() => {
            Err(Error::shape(format!("the matrix is {a}, and a pivot has 31 bits")))
        }
        _ => Ok(()),
    }
}

fn require_solvable(method: Method, a: &View, x: &View) -> Result<()> {
    if method == Method::Qr { qr::require_tall_system(a, x) } else { a.require_solvable(x) }
}

fn trace(method: Method, a: View, x: Option<View>) {
    let [alone, with_solve] = match method {
        Method::Lu | Method::UnpivotedLu => ["getrf", "gesv"],
        Method::Cholesky => ["potrf", "posv"],
        Method::Qr => ["geqrf", "gels"],
    };
    let routine = if x.is_some() { with_solve } else { alone };
    note_factoring(routine, a, || {
        let pivoting = if method == Method::UnpivotedLu { ":no-pivoting" } else { "" };
        format!("{pivoting}{}", x.map_or_else(String::new, |x| format!(":rhs={}", x.cols())))
    });
}

fn trace_inverse(a: View) {
    note_factoring("inverse", a, String::new);
}
