//! The factorization P·A = L·U, and what is done with it.

mod factor;

use super::blas;
use super::common::*;
use super::factorization::Factorization;
use super::inversion;
use crate::kernels::pivots::permute::{self, Direction};
pub use factor::Getrf;

/// Up to this order a matrix is factored on the chip in either layout, and transposing wastes tiles.
const MAX_ORDER_BY_ROWS: usize = 64;

#[derive(Clone, Copy)]
pub struct Lu<'a> {
    pub factors: View<'a>,
    /// Row i was swapped with row `pivots[i]`, which is i or a later one. Kernels rely on that.
    pub pivots: View<'a>,
    /// Whether pivots are searched for, and not just taken from the diagonal.
    pub is_pivoted: bool,
}

impl<'a> Factorization<'a> for Lu<'a> {
    fn block(self, info: View<'a>) -> Block<'a> {
        let method = if self.is_pivoted { Method::Lu } else { Method::UnpivotedLu };
        Block::whole(method, self.factors, self.pivots, info)
    }

    fn factor_off_chip(whole: Block) -> Result<()> {
        factor::factor_off_chip(whole)
    }

    fn solve(self, x: View<'a>) -> Result<()> {
        self.substitute(false, false, x)
    }
}

impl<'a> Lu<'a> {
    pub fn new(factors: View<'a>, pivots: View<'a>) -> Self {
        Self { factors, pivots, is_pivoted: true }
    }

    /// X = A⁻ᴴ·X
    pub fn solve_adjoint(self, x: View) -> Result<()> {
        self.substitute(true, false, x)
    }

    /// X = A⁻¹, for which A·X − I is small.
    pub fn invert(self, x: View) -> Result<()> {
        self.substitute(false, true, x)
    }

    /// X = A⁻¹, for which X·A − I is small.
    pub fn invert_from_the_left(self, x: View) -> Result<()> {
        self.substitute(true, true, x.adjoint())
    }

    /// Applies A⁻¹ or A⁻ᴴ to X, or to the identity if `inverts` is set.
    fn substitute(self, is_adjoint: bool, inverts: bool, x: View) -> Result<()> {
        let factors = if is_adjoint { self.factors.adjoint() } else { self.factors };
        let (factors, pivots) =
            (factors.paired_with(&x), PerMatrix::under(self.pivots.paired_with(&x)));
        let task = if inverts { Task::Invert } else { Task::Solve };
        let job = Job::on(task(Method::Lu), factors, x);
        let job = Job { ipiv_or_tau: Some(pivots), is_adjoint, ..job };
        if x.is_empty() || (!(inverts && is_adjoint) && job.offer()?) {
            return Ok(());
        }
        let permute = |x, direction| permute::run(x, pivots, 0..x.rows(), direction);
        // A⁻¹ = U⁻¹·L⁻¹·P, and A⁻ᴴ = Pᵀ·L⁻ᴴ·U⁻ᴴ, for which the factors have been made Lᴴ and Uᴴ.
        let first = TriangularView { has_unit_diagonal: !is_adjoint, ..factors.lower() };
        let second = TriangularView { has_unit_diagonal: is_adjoint, ..factors.upper() };
        // P would destroy the identity's triangle of zeros. So P is applied last, to X's columns.
        let keeps_identity = inverts && inversion::skips_zeros(x)?;
        if keeps_identity {
            inversion::of_triangle(first, x)?;
        } else {
            if inverts {
                Assembly::identity(x).run()?;
            }
            if !is_adjoint {
                permute(x, Direction::Forward)?;
            }
            first.solve(x)?;
        }
        second.solve(x)?;
        match (is_adjoint, keeps_identity) {
            (true, _) => permute(x, Direction::Inverse),
            (false, true) => permute(x.transpose(), Direction::Inverse),
            (false, false) => Ok(()),
        }
    }
}

/// Room for the factors of a batch that must be left as it is.
pub fn room_to_factor<'a>(a: &View<'a>) -> Result<Scratch<'a>> {
    match a.rows().max(a.cols()) {
        ..=MAX_ORDER_BY_ROWS => Scratch::in_order_of(a),
        _ => Scratch::for_copy_of(a),
    }
}

/// X = A⁻¹·B, or with no B just A⁻¹. The factors are not kept, so small ones never leave the chip.
pub fn solve_once(a: View, b: Option<View>, x: View, info: View) -> Result<()> {
    let task = b.map_or(Task::FactorAndInvert, |_| Task::FactorAndSolve(Method::Lu));
    if Job::on(task, a, x).offer_leaving_a(b.unwrap_or(x), info)? {
        return Ok(());
    }
    let (factors, pivots) = (room_to_factor(&a)?, Scratch::integers(&a, a.rows())?);
    let lu = Lu::new(factors.view(), pivots.view());
    lu.factor_copy(a, info)?;
    let Some(b) = b else { return lu.invert(x) };
    blas::copy(b, x)?;
    lu.solve(x)
}
