//! Solves with the factors of P·A = L·U.

use crate::blas::solve_triangular;
use crate::device::Integers;
use crate::kernels::permute::{self, Direction};
use crate::matrix::View;
use crate::trace::Call;
use crate::{Result, c64};

/// X = A⁻¹·X = U⁻¹·L⁻¹·P·X
pub fn solve(factors: View, pivots: &Integers, x: View) -> Result<()> {
    factors.require_solvable(&x)?;
    trace(factors, x);
    permute::run(x, pivots, 0..x.rows(), Direction::Forward)?;
    solve_triangular(c64::ONE, factors.lower().unit_diagonal(), x)?;
    solve_triangular(c64::ONE, factors.upper(), x)
}

/// X = A⁻ᴴ·X = Pᵀ·L⁻ᴴ·U⁻ᴴ·X
pub fn solve_adjoint(factors: View, pivots: &Integers, x: View) -> Result<()> {
    factors.require_solvable(&x)?;
    trace(factors.transpose(), x);
    solve_triangular(c64::ONE, factors.upper().adjoint(), x)?;
    solve_triangular(c64::ONE, factors.lower().unit_diagonal().adjoint(), x)?;
    permute::run(x, pivots, 0..x.rows(), Direction::Inverse)
}

fn trace(factors: View, x: View) {
    let call = Call { routine: "getrs", shape: &[x.rows()], inputs: &[factors], output: x };
    call.note(|| format!(":rhs={}", x.cols()));
}
