//! Solves with the factors of P·A = L·U.

use crate::base::{Result, c64};
use crate::kernels::Method;
use crate::kernels::elementwise::assemble::Assembly;
use crate::kernels::pivots::permute::{self, Direction};
use crate::kernels::small::on_chip::{Job, Task};
use crate::linalg::blas::solve_triangular;
use crate::linalg::factorization::Auxiliary;
use crate::linalg::inversion;
use crate::listed::{Batch, Chunk, Operand};
use crate::trace::Call;
use crate::view::{TriangularView, View};

/// X = A⁻¹·X
#[derive(Clone, Copy)]
pub struct Solve<'a> {
    factors: View<'a>,
    auxiliary: &'a Auxiliary,
    x: View<'a>,
    is_adjoint: bool,
    inverts: bool,
    is_traced: bool,
}

impl<'a> Solve<'a> {
    pub fn new(factors: View<'a>, auxiliary: &'a Auxiliary, x: View<'a>) -> Self {
        Self { factors, auxiliary, x, is_adjoint: false, inverts: false, is_traced: true }
    }

    /// One that the caller did not ask for, since it is a step of another routine.
    pub fn step(factors: View<'a>, auxiliary: &'a Auxiliary, x: View<'a>) -> Self {
        Self { is_traced: false, ..Self::new(factors, auxiliary, x) }
    }

    /// X = A⁻ᴴ·X
    pub fn adjoint(self) -> Self {
        Self { factors: self.factors.adjoint(), is_adjoint: true, ..self }
    }

    /// X = A⁻¹
    pub fn inverting(self) -> Self {
        Self { inverts: true, ..self }
    }

    pub fn run(self) -> Result<()> {
        let Self { factors, auxiliary, x, inverts, .. } = self;
        if let Some(batch) =
            Batch::of([Operand::system(factors, None), Operand::solution(x, inverts)])?
        {
            return batch.for_each(|chunk @ &Chunk { views: [factors, x], .. }| {
                Solve { factors, auxiliary: &chunk.pivots(auxiliary)?, x, ..self }.run()
            });
        }
        factors.require_solvable(&x)?;
        if inverts {
            x.require_square()?;
        }
        if self.is_traced {
            let routine = if inverts { "getri" } else { "getrs" };
            Call { routine, shape: &[x.rows()], inputs: &[factors], output: x }
                .note(|| if inverts { String::new() } else { format!(":rhs={}", x.cols()) });
        }
        Self { factors: factors.paired_with(&x)?, ..self }.run_checked()
    }

    fn run_checked(self) -> Result<()> {
        let Self { factors, auxiliary, x, is_adjoint, inverts, .. } = self;
        let pivots = auxiliary.steps.per_matrix();
        let task = if inverts { Task::Invert } else { Task::Solve };
        let job = Job::on(task(Method::Lu), factors, x);
        let job = Job { steps: Some(pivots), is_adjoint, ..job };
        if x.is_empty() || (!(inverts && is_adjoint) && job.offer()?) {
            return Ok(());
        }
        let interchanges = 0..if auxiliary.method == Method::Lu { x.rows() } else { 0 };
        let permute = |x, direction| permute::run(x, pivots, interchanges.clone(), direction);
        // A⁻¹ = U⁻¹·L⁻¹·P, and A⁻ᴴ = Pᵀ·L⁻ᴴ·U⁻ᴴ, for which the factors have been made Lᴴ and Uᴴ.
        let first = TriangularView { has_unit_diagonal: !is_adjoint, ..factors.lower() };
        let second = TriangularView { has_unit_diagonal: is_adjoint, ..factors.upper() };
        // The identity has its zeros in a triangle only before P, which then falls to X's columns.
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
            solve_triangular(c64::ONE, first, x)?;
        }
        solve_triangular(c64::ONE, second, x)?;
        match (is_adjoint, keeps_identity) {
            (true, _) => permute(x, Direction::Inverse),
            (false, true) => permute(x.transpose(), Direction::Inverse),
            (false, false) => Ok(()),
        }
    }
}
