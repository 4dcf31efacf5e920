//! Solves with the factor of A = L·Lᴴ.

use crate::blas::solve_triangular;
use crate::kernels::assemble::Assembly;
use crate::kernels::on_chip::{Job, Method, Task};
use crate::matrix::View;
use crate::trace::Call;
use crate::{Result, c64};

/// X = A⁻¹·X
#[derive(Clone, Copy)]
pub struct Solve<'a> {
    l: View<'a>,
    x: View<'a>,
    starts_from_identity: bool,
}

impl<'a> Solve<'a> {
    pub fn new(l: View<'a>, x: View<'a>) -> Result<Self> {
        l.require_solvable(&x)?;
        Ok(Self { l: l.paired_with(&x)?, x, starts_from_identity: false })
    }

    /// X = A⁻¹
    pub fn inverting(self) -> Result<Self> {
        self.x.require_square()?;
        Ok(Self { starts_from_identity: true, ..self })
    }

    /// For a solve that the caller asked for, and that is no step of another routine.
    pub fn traced(self) -> Self {
        let Self { l, x, starts_from_identity: inverts } = self;
        let routine = if inverts { "potri" } else { "potrs" };
        let call = Call { routine, shape: &[x.rows()], inputs: &[l], output: x };
        call.note(|| {
            let rhs = if inverts { String::new() } else { format!(":rhs={}", x.cols()) };
            rhs + if call.is_transposed(&l) { ":upper" } else { "" }
        });
        self
    }

    pub fn run(self) -> Result<()> {
        let Self { l, x, starts_from_identity } = self;
        let job = Job { starts_from_identity, ..Job::on(Task::Solve(Method::Cholesky), l, x) };
        if x.is_empty() || job.offer()? {
            return Ok(());
        }
        if starts_from_identity {
            Assembly::identity(x).run()?;
        }
        // A⁻¹ = L⁻ᴴ·L⁻¹
        solve_triangular(c64::ONE, l.lower(), x)?;
        solve_triangular(c64::ONE, l.lower().adjoint(), x)
    }
}
