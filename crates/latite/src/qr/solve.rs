//! What is done with the factors of A = Q·R.

use super::reflect::Reflection;
use crate::blas::solve_triangular;
use crate::kernels::assemble::Assembly;
use crate::kernels::copy;
use crate::matrix::View;
use crate::trace::Call;
use crate::{Error, Result, c64};

fn reflection<'a>(
    factors: View<'a>,
    taus: View<'a>,
    is_adjoint: bool,
    x: View<'a>,
) -> Result<Reflection<'a>> {
    let vectors = factors.col_range(0..taus.rows()).paired_with(&x)?;
    if factors.rows() != x.rows() {
        return Err(Error::shape(format!("the matrix is {factors}, so Q cannot multiply {x}")));
    }
    Ok(Reflection { vectors, taus: taus.paired_with(&x)?, is_adjoint, x })
}

/// X = Q·X, or Qᴴ·X.
pub fn multiply_by_q(factors: View, taus: View, is_adjoint: bool, x: View) -> Result<()> {
    let reflection = reflection(factors, taus, is_adjoint, x)?;
    // A lone column says nothing of the layout, and the reflectors do.
    let output = if x.cols() == 1 { reflection.vectors } else { x };
    let call = Call { routine: "ormqr", shape: &[x.rows(), taus.rows()], inputs: &[], output };
    call.note(|| format!(":rhs={}{}", x.cols(), if is_adjoint { ":trans=c" } else { "" }));
    reflection.run()
}

/// Overwrites `q` with as many of Q's columns as it has.
pub fn form_q(factors: View, taus: View, q: View) -> Result<()> {
    if q.cols() > q.rows() {
        return Err(Error::shape(format!("Q is square, and cannot fill {q}")));
    }
    // A later reflector leaves these columns of the identity as they are.
    let taus = taus.row_range(0..taus.rows().min(q.cols()));
    let reflection = reflection(factors, taus, false, q)?;
    Call { routine: "orgqr", shape: &[q.rows(), q.cols()], inputs: &[], output: q }
        .note(String::new);
    Assembly::identity(q).run()?;
    reflection.run()
}

pub fn require_tall_system(factors: &View, x: &View) -> Result<()> {
    if factors.rows() < factors.cols() {
        let message = format!("the matrix is {factors}, and is wide: factor its adjoint");
        return Err(Error::shape(message));
    }
    factors.require_same_rows(x)
}

/// X = Qᴴ·X, and then its first rows become R⁻¹ times themselves.
pub fn solve_least_squares(factors: View, taus: View, x: View) -> Result<()> {
    require_tall_system(&factors, &x)?;
    reflection(factors, taus, true, x)?.run()?;
    let top = 0..factors.cols();
    solve_triangular(c64::ONE, factors.row_range(top.clone()).upper(), x.row_range(top))
}

/// X = Q·[R⁻ᴴ·B; 0], where B is its first rows: the solution of Aᴴ·X = B that has the least norm.
pub fn solve_least_norm(factors: View, taus: View, x: View) -> Result<()> {
    require_tall_system(&factors, &x)?;
    let (b, rest) = x.split_at_row(factors.cols());
    solve_triangular(c64::ONE, factors.row_range(0..b.rows()).upper().adjoint(), b)?;
    copy::run(c64::ZERO, rest, rest)?;
    reflection(factors, taus, false, x)?.run()
}
