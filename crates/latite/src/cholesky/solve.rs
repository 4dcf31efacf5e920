//! Solves with the factor of A = L·Lᴴ.

use crate::blas::solve_triangular;
use crate::matrix::View;
use crate::trace::Call;
use crate::{Result, c64};

/// X = A⁻¹·X = L⁻ᴴ·L⁻¹·X
pub fn solve(l: View, x: View) -> Result<()> {
    let call = Call { routine: "potrs", shape: &[x.rows()], inputs: &[l], output: x };
    call.note(|| {
        format!(":rhs={}{}", x.cols(), if call.is_transposed(&l) { ":upper" } else { "" })
    });
    solve_triangular(c64::ONE, l.lower(), x)?;
    solve_triangular(c64::ONE, l.lower().adjoint(), x)
}
