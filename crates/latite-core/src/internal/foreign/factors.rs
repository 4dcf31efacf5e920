//! LU, Cholesky and QR, with their pivots, taus and statuses in the caller's memory.

use super::operand::runs_for;
use super::statuses::summarise_diagonal;
use super::{Element, Method, Operand, Temporary};
use crate::base::{Error, Result, c64};
use crate::kernels::pivots::renumber::Renumbering;
use crate::kernels::reduce::summary::Summary;
use crate::linalg::factorization::{Auxiliary, factor_copy, factor_strided, offer_solve};
use crate::linalg::non_finite::{behind_zero_pivots, beyond_the_pivots};
use crate::linalg::qr::Reflectors;
use crate::linalg::{blas, cholesky, condition, lu};
use crate::trace::Call;
use crate::view::{PerMatrixBuffer, Statuses, View};

/// A column of integers for each matrix.
#[derive(Clone, Copy)]
pub struct Pivots<'a> {
    pub rows: Operand<'a>,
    /// The number of the first row.
    pub base: i32,
}

/// A factorization for the length of one call. That of Cholesky is the lower triangle.
pub struct Factors<'a> {
    stored: Operand<'a>,
    auxiliary: Auxiliary,
}

pub(super) fn statuses_of<'a>(subject: &View, to: Option<Operand<'a>>) -> Result<Option<View<'a>>> {
    to.map(|to| to.result(subject, "the statuses", Element::Integer, [1, 1])).transpose()
}

/// Gives the caller these runs, unless they are the caller's already.
fn hand_over(runs: &PerMatrixBuffer, shift: i32, to: Option<View>) -> Result<()> {
    match to.map(|to| (runs.integers(), to)) {
        Some((from, to)) if shift != 0 || from.memory != to.memory => {
            Renumbering::Shift(shift).run(from, to)
        }
        _ => Ok(()),
    }
}

/// X = A⁻¹·B by LU, or with no B just A⁻¹. It leaves A and B as they are. A single A serves a whole batch.
///
/// A zero pivot may hide a NaN: see [`explain_failures`](super::explain_failures).
pub fn solve(a: Operand, b: Option<Operand>, x: Operand, statuses: Operand) -> Result<()> {
    let (element, view) = (a.element(), a.scalars()?);
    view.require_solvable(&x.view)?;
    let sides = match b {
        Some(b) => Some(b.beside(&x.view, "b", element, [x.rows(), x.cols()])?),
        None => x.view.require_square().map(|()| None)?,
    };
    let to = statuses_of(&view, Some(statuses))?;
    let own = Statuses(runs_for(to, &view, 1, size_of::<i32>())?);
    if offer_solve(view, sides, x.output(element)?, &own)? {
        return hand_over(&own.0, 0, to);
    }
    let Some(b) = b else {
        let room = Temporary::to_factor(&a)?;
        return Factors::of_copy(Method::Lu, a, room.operand(), None, Some(statuses))?.invert(x);
    };
    x.copy_from(b)?;
    let copy = Temporary::copy_of(a)?;
    Factors::in_place(Method::Lu, copy.operand(), Some(x), None, Some(statuses)).map(drop)
}

impl<'a> Factors<'a> {
    /// Overwrites `a` with its factors, and `x` with the solution. `steps` gets LU's pivots or QR's taus.
    pub fn new(
        method: Method,
        a: Operand<'a>,
        x: Option<Operand>,
        steps: Option<Pivots>,
        statuses: Option<Operand>,
    ) -> Result<Self> {
        let factors = Self::in_place(method, a, x, steps, statuses)?;
        if method != Method::Cholesky {
            statuses.map(|to| factors.look_behind_zero_pivots(to)).transpose()?;
        }
        Ok(factors)
    }

    fn in_place(
        method: Method,
        a: Operand<'a>,
        x: Option<Operand>,
        steps: Option<Pivots>,
        statuses: Option<Operand>,
    ) -> Result<Self> {
        let x = x.map(|x| x.output(a.element())).transpose()?;
        Self::by(method, a, steps, statuses, |unset| factor_strided(method, a.view, x, unset))
    }

    /// Overwrites `a` with the factors of `source`, which is left as it is. A Cholesky factor gets zeros
    /// above it. This may be one launch, so it leaves [`Self::look_behind_zero_pivots`] to the caller.
    pub fn of_copy(
        method: Method,
        source: Operand,
        a: Operand<'a>,
        steps: Option<Pivots>,
        statuses: Option<Operand>,
    ) -> Result<Self> {
        let source = source.beside(&a.view, "the matrix", a.element(), [a.rows(), a.cols()])?;
        Self::by(method, a, steps, statuses, |unset| factor_copy(method, [source, a.view], unset))
    }

    fn by(
        method: Method,
        a: Operand<'a>,
        steps: Option<Pivots>,
        statuses: Option<Operand>,
        factor: impl FnOnce(&dyn Fn() -> Result<Auxiliary>) -> Result<Auxiliary>,
    ) -> Result<Self> {
        let (element, view) = (a.element(), a.scalars()?);
        a.output(element)?;
        let length = if method == Method::Cholesky { 0 } else { view.diagonal().rows() };
        let (name, of_steps) = match method {
            Method::Qr => ("the taus", element),
            _ => ("the pivots", Element::Integer),
        };
        let kept =
            steps.map(|steps| steps.rows.result(&view, name, of_steps, [length, 1])).transpose()?;
        let statuses = statuses_of(&view, statuses)?;
        // The caller's taus serve only if they are stored as ours are, and pivots if they count as ours do.
        let base = steps.map_or(0, |steps| steps.base);
        let direct = kept.filter(|_| base == 0 && !(method == Method::Qr && view.is_conjugated));
        let auxiliary = factor(&|| {
            Ok(Auxiliary {
                method,
                steps: runs_for(direct, &view, length, of_steps.size())?,
                statuses: Statuses(runs_for(statuses, &view, 1, size_of::<i32>())?),
                is_given: false,
            })
        })?;
        match kept {
            Some(to) if method == Method::Qr => {
                let taus = auxiliary.taus(view);
                if taus.memory != to.memory {
                    blas::copy(c64::ONE, taus, to)?;
                }
            }
            kept => hand_over(&auxiliary.steps, base, kept)?,
        }
        hand_over(&auxiliary.statuses.0, 0, statuses)?;
        statuses.map(|to| beyond_the_pivots(method, view).run(to)).transpose()?;
        Ok(Self { stored: a, auxiliary })
    }

    /// From what [`Self::new`] left. LU's factors are square, and a pivot outside its range is taken as
    /// the nearest one within, which [`Pivots::flag_strays`] is to make known. QR may have fewer taus
    /// than it left.
    pub fn from_parts(method: Method, stored: Operand<'a>, steps: Option<Pivots>) -> Result<Self> {
        let view = stored.scalars()?;
        view.scalar.require_full()?;
        let stored = match (method, steps) {
            (Method::Qr, Some(taus)) if taus.rows.rows() < view.diagonal().rows() => {
                stored.corner(view.rows(), taus.rows.rows())
            }
            (Method::Qr, _) => stored,
            _ => view.require_square().map(|()| stored)?,
        };
        let (view, auxiliary) = (stored.view, Auxiliary::unset(method, &stored.view)?);
        let extents = [view.diagonal().rows(), 1];
        match (method, steps) {
            (Method::Cholesky, _) => {}
            (Method::Qr, Some(taus)) => {
                let taus = taus.rows.beside(&view, "the taus", stored.element(), extents)?;
                blas::copy(c64::ONE, taus, auxiliary.taus(view))?;
            }
            (Method::Lu, Some(Pivots { rows, base })) => {
                let rows = rows.beside(&view, "the pivots", Element::Integer, extents)?;
                Renumbering::Confine(-base).run(rows, auxiliary.steps.integers())?;
            }
            _ => return Err(Error::invalid("the factors need their pivots or taus")),
        }
        Ok(Self { stored, auxiliary })
    }

    /// Gives a negative status to each matrix of LU or QR that has failed, and has a pivot that is not
    /// finite.
    pub fn look_behind_zero_pivots(&self, statuses: Operand) -> Result<()> {
        let factors = self.stored.view;
        let statuses = statuses.result(&factors, "the statuses", Element::Integer, [1, 1])?;
        behind_zero_pivots(factors, statuses).run(statuses)
    }

    fn reflectors(&self) -> Reflectors<'_> {
        assert_eq!(self.auxiliary.method, Method::Qr);
        Reflectors::new(self.stored.view, &self.auxiliary)
    }

    /// X = A⁻¹·X or A⁻ᴴ·X. For QR those are the solutions of least squares and of least norm.
    pub fn solve(&self, x: Operand, is_adjoint: bool) -> Result<()> {
        self.solve_view(x.output(self.stored.element())?, is_adjoint)
    }

    fn solve_view(&self, x: View, is_adjoint: bool) -> Result<()> {
        let factors = self.stored.view;
        match (self.auxiliary.method, is_adjoint) {
            (Method::Cholesky, _) => cholesky::Solve::new(factors, x).run(),
            (Method::Qr, false) => self.reflectors().solve_least_squares(x),
            (Method::Qr, true) => self.reflectors().solve_least_norm(x),
            (_, false) => lu::Solve::new(factors, &self.auxiliary, x).run(),
            (_, true) => lu::Solve::new(factors, &self.auxiliary, x).adjoint().run(),
        }
    }

    /// All of A⁻¹, from LU or Cholesky.
    pub fn invert(&self, inverse: Operand) -> Result<()> {
        let (factors, x) = (self.stored.view, inverse.output(self.stored.element())?);
        match self.auxiliary.method {
            Method::Cholesky => cholesky::Solve::new(factors, x).inverting().run(),
            _ => lu::Solve::new(factors, &self.auxiliary, x).inverting().run(),
        }
    }

    /// From LU, each determinant, or its sign and the logarithm of its modulus.
    pub fn determinant(&self, values: Operand, logarithms: Option<Operand>) -> Result<()> {
        let (factors, element) = (self.stored.view, self.stored.element());
        factors.require_square()?;
        assert_eq!(self.auxiliary.method, Method::Lu);
        let pivots = self.auxiliary.steps.per_matrix();
        let values = values.result(&factors, "the determinants", element, [1, 1])?;
        Call { routine: "det", shape: &[factors.rows()], inputs: &[], output: factors }
            .note(String::new);
        match logarithms.map(|to| to.result(&factors, "the logarithms", element.real(), [1, 1])) {
            None => Summary::Determinant(pivots, values),
            Some(logarithms) => Summary::LogDeterminant(pivots, [values, logarithms?]),
        }
        .of(factors.diagonal())
    }

    /// Iterates, as [`Lu::reciprocal_condition`](crate::Lu::reciprocal_condition) does.
    pub fn reciprocal_condition(&self, one_norms: &[f64]) -> Result<Vec<f64>> {
        let (factors, statuses) = (self.stored.view, self.auxiliary.statuses.0.integers());
        summarise_diagonal(factors, Some(self.auxiliary.method), statuses)?;
        let system = condition::System {
            solve: &|x| self.solve_view(x, false),
            solve_adjoint: &|x| self.solve_view(x, true),
        };
        condition::estimate(factors, one_norms, &self.auxiliary.read_statuses()?, system)
    }

    /// As many of Q's first columns as `q` has.
    pub fn form_q(&self, q: Operand) -> Result<()> {
        self.reflectors().form_q(q.output(self.stored.element())?)
    }

    /// X = Q·X or Qᴴ·X
    pub fn apply_q(&self, x: Operand, is_adjoint: bool) -> Result<()> {
        self.reflectors().multiply(is_adjoint, x.output(self.stored.element())?)
    }
}
