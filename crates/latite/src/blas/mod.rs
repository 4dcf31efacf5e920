//! BLAS: each routine checks its arguments, normalises its views and calls a kernel family.

mod norm;
mod product;
mod triangular_solve;

pub(crate) use norm::one_norm;
pub(crate) use product::multiply;
pub use product::{gemm, gemmt};
pub use triangular_solve::trsm;
pub(crate) use triangular_solve::{Trsm, solve_traced, solve_triangular};

use crate::matrix::View;
use crate::trace::Call;
use crate::{Error, Result, c64, kernels};

/// to = α·from
pub(crate) fn copy(alpha: c64, from: View, to: View) -> Result<()> {
    if (from.rows(), from.cols()) != (to.rows(), to.cols()) {
        return Err(Error::shape(format!("the source is {from} and the target is {to}")));
    }
    Call { routine: "lacpy", shape: &[to.rows(), to.cols()], inputs: &[from], output: to }
        .note(String::new);
    kernels::copy::run(alpha, from.paired_with(&to)?, to)
}
