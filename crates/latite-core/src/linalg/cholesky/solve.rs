//! Solves with the factor of A = L·Lᴴ.

use crate::base::{Result, Scalar, c64};
use crate::kernels::Method;
use crate::kernels::small::on_chip::{Job, Task};
use crate::linalg::blas::solve_triangular;
use crate::linalg::inversion;
use crate::listed::{Batch, Chunk, Operand};
use crate::matrix::TriangularMut;
use crate::trace::Call;
use crate::view::{Scratch, Triangle, View};

/// X = A⁻¹·X
#[derive(Clone, Copy)]
pub struct Solve<'a> {
    l: View<'a>,
    x: View<'a>,
    inverts: bool,
    is_traced: bool,
}

impl<'a> Solve<'a> {
    pub fn new(l: View<'a>, x: View<'a>) -> Self {
        Self { l, x, inverts: false, is_traced: true }
    }

    /// One that the caller did not ask for, since it is a step of another routine.
    pub fn step(l: View<'a>, x: View<'a>) -> Self {
        Self { is_traced: false, ..Self::new(l, x) }
    }

    /// X = A⁻¹
    pub fn inverting(self) -> Self {
        Self { inverts: true, ..self }
    }

    pub fn run(self) -> Result<()> {
        let Self { l, x, inverts, .. } = self;
        let system = Operand::system(l, Some(Triangle::Lower));
        if let Some(batch) = Batch::of([system, Operand::solution(x, inverts)])? {
            return batch.for_each(|&Chunk { views: [l, x], .. }| Solve { l, x, ..self }.run());
        }
        l.require_solvable(&x)?;
        if inverts {
            x.require_square()?;
        }
        if self.is_traced {
            let routine = if inverts { "potri" } else { "potrs" };
            let call = Call { routine, shape: &[x.rows()], inputs: &[l], output: x };
            call.note(|| {
                let rhs = if inverts { String::new() } else { format!(":rhs={}", x.cols()) };
                rhs + if call.is_transposed(&l) { ":upper" } else { "" }
            });
        }
        Self { l: l.paired_with(&x)?, ..self }.run_checked()
    }

    fn run_checked(self) -> Result<()> {
        let Self { l, x, inverts, .. } = self;
        let task = if inverts { Task::Invert } else { Task::Solve };
        if x.is_empty() || Job::on(task(Method::Cholesky), l, x).offer()? {
            return Ok(());
        }
        if inverts {
            return inversion::of_positive_definite(l, x);
        }
        // A⁻¹ = L⁻ᴴ·L⁻¹
        solve_triangular(c64::ONE, l.lower(), x)?;
        solve_triangular(c64::ONE, l.lower().adjoint(), x)
    }
}

/// Overwrites L or Lᴴ, which is not empty, with the same triangle of A⁻¹.
pub fn invert_from_factor<T: Scalar>(factor: TriangularMut<T>) -> Result<()> {
    let l = factor.inner.reflected_to_lower();
    l.require_square()?;
    let inverse = Scratch::like(&l, l.rows(), l.rows())?;
    inversion::of_positive_definite(l, inverse.view())?;
    inversion::copy_lower(inverse.view(), l)
}
