//! Solves with the factors of P·A = L·U.

use crate::blas::solve_triangular;
use crate::factorization::Auxiliary;
use crate::kernels::Method;
use crate::kernels::assemble::Assembly;
use crate::kernels::on_chip::{Job, Task};
use crate::kernels::permute::{self, Direction};
use crate::listed::{Batch, Chunk, Operand};
use crate::matrix::View;
use crate::trace::Call;
use crate::{Result, c64};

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
        let pivots = auxiliary.steps.runs();
        let task = if inverts { Task::Invert } else { Task::Solve };
        let job = Job::on(task(Method::Lu), factors, x);
        if x.is_empty() || (Job { steps: Some(pivots), is_adjoint, ..job }).offer()? {
            return Ok(());
        }
        if inverts {
            Assembly::identity(x).run()?;
        }
        let interchanges = 0..if auxiliary.method == Method::Lu { x.rows() } else { 0 };
        if is_adjoint {
            // A⁻ᴴ = Pᵀ·L⁻ᴴ·U⁻ᴴ, and the factors have been made Lᴴ and Uᴴ.
            solve_triangular(c64::ONE, factors.lower(), x)?;
            solve_triangular(c64::ONE, factors.upper().unit_diagonal(), x)?;
            permute::run(x, pivots, interchanges, Direction::Inverse)
        } else {
            // A⁻¹ = U⁻¹·L⁻¹·P
            permute::run(x, pivots, interchanges, Direction::Forward)?;
            solve_triangular(c64::ONE, factors.lower().unit_diagonal(), x)?;
            solve_triangular(c64::ONE, factors.upper(), x)
        }
    }
}
