//! Enqueues each routine. Inputs are never written, so what is factored is a copy.

use latite::internal::Transposition;
use latite::internal::foreign::{
    self, Element, Factors, Method, Operand, Part, Pivots, Temporary, ThinSvd,
};
use latite::{Result, c64};

use crate::routine::Routine;
use crate::stack::{Batch, Stack};

pub struct Job<'a> {
    pub routine: Routine,
    pub inputs: &'a [Stack<'a>],
    /// That of all the inputs.
    pub batch: &'a [usize],
    /// Dense, and as [`Routine::results`] has them.
    pub results: &'a [Operand<'a>],
    /// One for each matrix of the first input.
    pub statuses: Option<Operand<'a>>,
}

fn from_zero(rows: Operand) -> Option<Pivots> {
    Some(Pivots { rows, base: 0 })
}

impl Job<'_> {
    pub fn run(&self) -> Result<()> {
        let Self { routine, inputs, results, statuses, .. } = *self;
        let first = results[0];
        // Only the product has no statuses, which follow A's own matrices.
        let a =
            if routine == Routine::Product { self.serving(&inputs[0]) } else { inputs[0].whole() }?;
        let whole =
            routine.needs_mirror().then(|| Temporary::hermitian(a.operand())).transpose()?;
        let a = whole.as_ref().map_or(a.operand(), Temporary::operand);
        match routine {
            Routine::Product => {
                first.multiply(c64::ONE, [a, self.serving(&inputs[1])?.operand()], c64::ZERO)
            }
            Routine::LuSolve(transposition) => {
                self.copy_b_into(first)?;
                let (x, is_adjoint) = first.acted_on(transposition);
                self.solve_with(Method::Lu, [&inputs[0], &inputs[2]], x, is_adjoint)?;
                self.report_factors(a, Some(Method::Lu), Part::Whole)?;
                let pivots = inputs[2].whole()?;
                statuses
                    .map_or(Ok(()), |to| Pivots { rows: pivots.operand(), base: 0 }.flag_strays(to))
            }
            Routine::QrSolve => {
                let rotated = Temporary::new(
                    a.device(),
                    a.element(),
                    first.count(),
                    [a.rows(), first.cols()],
                )?;
                self.copy_b_into(rotated.operand())?;
                self.solve_with(Method::Qr, [&inputs[0], &inputs[2]], rotated.operand(), false)?;
                first.copy_from(rotated.operand().corner(first.rows(), first.cols()))?;
                self.report_factors(a, Some(Method::Qr), Part::Whole)?;
                let taus = inputs[2].whole()?;
                let taus = taus.operand().transpose();
                statuses.map_or(Ok(()), |to| foreign::find_non_finite(taus, Part::Whole, None, to))
            }
            Routine::CholeskySolve { is_lower } => {
                self.copy_b_into(first)?;
                let stored = self.serving(&inputs[0])?;
                let l = if is_lower { stored.operand() } else { stored.operand().adjoint() };
                Factors::from_parts(Method::Cholesky, l, None)?.solve(first, false)?;
                self.report_factors(a, Some(Method::Cholesky), Part::triangle(is_lower, true))
            }
            Routine::TriangularSolve { is_lower, transposition, has_unit_diagonal } => {
                let part = Part::triangle(is_lower, !has_unit_diagonal);
                self.copy_b_into(first)?;
                let stored = self.serving(&inputs[0])?;
                let is_lower = is_lower == (transposition == Transposition::None);
                first.substitute(
                    stored.operand().under(transposition),
                    is_lower,
                    has_unit_diagonal,
                )?;
                self.report_factors(a, (!has_unit_diagonal).then_some(Method::Lu), part)
            }
            Routine::Solve => self.solve(a),
            Routine::Invert if let (1, Some(to)) = (inputs.len(), statuses) => {
                foreign::solve(a, None, first, to)
            }
            Routine::Invert => self.with_lu(a, |lu| lu.invert(first)),
            Routine::Determinant { .. } => self.with_lu(a, |lu| {
                lu.determinant(first, results.get(1).copied())?;
                self.allow_singular(&lu)
            }),
            Routine::Cholesky { is_upper } => {
                let [a, l] = [a, first].map(|own| if is_upper { own.adjoint() } else { own });
                Factors::of_copy(Method::Cholesky, a, l, None, statuses).map(drop)
            }
            Routine::Factor(method) => {
                let factors = Factors::of_copy(method, a, first, from_zero(results[1]), statuses)?;
                if method == Method::Qr { self.allow_singular(&factors) } else { Ok(()) }
            }
            Routine::Qr { has_q, .. } => {
                let (copy, r) = (Temporary::to_factor(&a)?, results[usize::from(has_q)]);
                let qr = Factors::of_copy(Method::Qr, a, copy.operand(), None, statuses)?;
                let top = copy.operand().corner(r.rows(), r.cols());
                r.transpose().copy_lower_from(top.transpose(), true)?;
                has_q.then(|| qr.form_q(first)).transpose()?;
                self.allow_singular(&qr)
            }
            Routine::LeastSquares(tolerance) => {
                self.solve_any_rank(ThinSvd::new(a, tolerance.for_matrix(&a), statuses)?)
            }
            Routine::PseudoInverse { tolerance, .. } => {
                let svd = ThinSvd::new(a, tolerance.for_matrix(&a), statuses)?;
                let [u, divisors, v] = [&svd.u, svd.divisors(), &svd.v].map(Temporary::operand);
                foreign::solve_singular([u, v], divisors, svd.tolerance, None, first)
            }
            Routine::HermitianEigen { is_upper, .. } => foreign::hermitian_eigen(
                (a, !is_upper),
                None,
                first,
                results.get(1).copied(),
                statuses,
            ),
            Routine::Eigen { balances, .. } => {
                foreign::general_eigen(a, balances, first, results.get(1).copied(), statuses)
            }
            Routine::Svd { has_vectors, .. } => {
                let sides = has_vectors.then(|| [first, results[2].adjoint()]);
                foreign::singular_values(a, results[usize::from(has_vectors)], sides, statuses)
            }
        }
    }

    /// Looks for a NaN or an infinity behind the pivot at which a matrix failed. Where that pivot is a
    /// failure too, [`Self::run`] spends no launch on this.
    pub fn explain_failures(&self, statuses: Operand) -> Result<()> {
        let (method, is_upper) = match self.routine {
            Routine::Solve | Routine::Invert | Routine::Factor(Method::Lu) => (Method::Lu, false),
            Routine::Cholesky { is_upper } => (Method::Cholesky, is_upper),
            _ => return Ok(()),
        };
        let a = self.inputs[0].whole()?;
        foreign::explain_failures(
            if is_upper { a.operand().adjoint() } else { a.operand() },
            method,
            statuses,
        )
    }

    /// An input as it serves the results: a single matrix is not repeated.
    fn serving<'s>(&self, input: &Stack<'s>) -> Result<Batch<'s>> {
        if input.count() == 1 { input.whole() } else { input.broadcast(self.batch) }
    }

    fn copy_b_into(&self, x: Operand) -> Result<()> {
        x.copy_from(self.inputs[1].broadcast(self.batch)?.operand())
    }

    /// Q, R and a determinant are right whatever the rank.
    fn allow_singular(&self, factors: &Factors) -> Result<()> {
        let Some(statuses) = self.statuses else { return Ok(()) };
        factors.look_behind_zero_pivots(statuses)?;
        foreign::keep_non_finite(statuses)
    }

    /// The statuses of a first input that is factored already, once the solution has been found.
    fn report_factors(&self, factors: Operand, method: Option<Method>, part: Part) -> Result<()> {
        self.report_diagonal(factors, method)?;
        let solution = Some(self.results[0]);
        self.statuses.map_or(Ok(()), |to| foreign::find_non_finite(factors, part, solution, to))
    }

    /// The diagonal alone tells of factors that Latite has just computed.
    fn report_diagonal(&self, factor: Operand, method: Option<Method>) -> Result<()> {
        self.statuses.map_or(Ok(()), |to| foreign::triangle_status(factor, method, to))
    }

    fn with_lu(&self, a: Operand, action: impl FnOnce(Factors) -> Result<()>) -> Result<()> {
        let Some(pivots) = self.inputs.get(1) else {
            let copy = Temporary::to_factor(&a)?;
            return action(Factors::of_copy(Method::Lu, a, copy.operand(), None, self.statuses)?);
        };
        self.report_diagonal(a, Some(Method::Lu))?;
        action(Factors::from_parts(Method::Lu, a, from_zero(pivots.whole()?.operand()))?)
    }

    fn solve(&self, a: Operand) -> Result<()> {
        let x = self.results[0];
        if let Some(statuses) = self.statuses.filter(|_| [1, x.count()].contains(&a.count())) {
            let b = self.inputs[1].broadcast(self.batch)?;
            return foreign::solve(a, Some(b.operand()), x, statuses);
        }
        // Each matrix is factored once, however many of B it serves.
        let copy = Temporary::to_factor(&a)?;
        self.copy_b_into(x)?;
        let pivots = Temporary::new(a.device(), Element::Integer, a.count(), [a.rows(), 1])?;
        Factors::of_copy(
            Method::Lu,
            a,
            copy.operand(),
            from_zero(pivots.operand()),
            self.statuses,
        )?;
        let [factors, pivots] = [&copy, &pivots].map(|part| self.inputs[0].beside(part));
        self.solve_with(Method::Lu, [&factors, &pivots], x, false)
    }

    fn solve_with(
        &self,
        method: Method,
        parts: [&Stack; 2],
        x: Operand,
        is_adjoint: bool,
    ) -> Result<()> {
        let [factors, steps] = parts.map(|part| self.serving(part));
        let (factors, steps) = (factors?, steps?);
        Factors::from_parts(method, factors.operand(), from_zero(steps.operand()))?
            .solve(x, is_adjoint)
    }

    fn solve_any_rank(&self, svd: ThinSvd) -> Result<()> {
        let [x, residuals, ranks, values] = [0, 1, 2, 3].map(|place| self.results[place]);
        values.copy_from(svd.values.operand())?;
        svd.rank(ranks)?;

        let own = &self.inputs[0];
        let b = self.inputs[1].broadcast(self.batch)?;
        let [u, divisors, v] =
            [&svd.u, svd.divisors(), &svd.v].map(|part| self.serving(&own.beside(part)));
        let (sides, b) = ([u?, v?], b.operand());
        let sides = sides.each_ref().map(|side| side.operand());
        foreign::solve_singular(sides, divisors?.operand(), svd.tolerance, Some(b), x)?;
        if residuals.rows() == 0 {
            return Ok(());
        }
        foreign::squared_residuals([self.serving(own)?.operand(), x, b], residuals)
    }
}
