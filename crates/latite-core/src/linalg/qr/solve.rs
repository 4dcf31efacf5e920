//! What is done with the factors of A = Q·R.

use super::reflect::Reflection;
use crate::base::{Error, Result, c64};
use crate::kernels::elementwise::assemble::{Assembly, Fill};
use crate::kernels::elementwise::copy;
use crate::kernels::elementwise::rescale::Scales;
use crate::linalg::blas::solve_triangular;
use crate::linalg::factorization::Auxiliary;
use crate::trace::Call;
use crate::view::View;

#[derive(Clone, Copy)]
pub struct Reflectors<'a> {
    factors: View<'a>,
    pub taus: View<'a>,
}

impl<'a> Reflectors<'a> {
    pub fn new(factors: View<'a>, auxiliary: &'a Auxiliary) -> Self {
        Self { factors, taus: auxiliary.taus(factors) }
    }

    /// The taus are contiguous, and conjugated if the vectors are.
    pub fn with_taus(vectors: View<'a>, taus: View<'a>) -> Self {
        Self { factors: vectors, taus }
    }

    /// The rows that hold R.
    pub fn top(self) -> View<'a> {
        self.factors.row_range(0..self.taus.rows())
    }

    /// The columns that hold the vectors.
    pub fn vectors(self) -> View<'a> {
        self.factors.col_range(0..self.taus.rows())
    }

    pub(super) fn on(self, is_adjoint: bool, x: View<'a>) -> Result<Reflection<'a>> {
        let (vectors, order) = (self.vectors().paired_with(&x)?, self.factors.rows());
        if order != x.rows() {
            let length = x.rows();
            let message = format!("Q is {order}×{order}, and the vectors have the length {length}");
            return Err(Error::shape(message));
        }
        Ok(Reflection {
            vectors,
            taus: self.taus.paired_with(&x)?,
            is_adjoint,
            x,
            is_x_upper: false,
        })
    }

    /// X = Q·X, or Qᴴ·X.
    pub fn multiply(self, is_adjoint: bool, x: View<'a>) -> Result<()> {
        let reflection = self.on(is_adjoint, x)?;
        // A lone column says nothing of the layout, and the reflectors do.
        let output = if x.cols() == 1 { reflection.vectors } else { x };
        let shape = &[x.rows(), self.taus.rows()];
        Call { routine: "ormqr", shape, inputs: &[], output }
            .note(|| format!(":rhs={}{}", x.cols(), if is_adjoint { ":trans=c" } else { "" }));
        reflection.run()
    }

    /// Overwrites `q` with as many of Q's columns as it has.
    pub fn form_q(self, q: View<'a>) -> Result<()> {
        if q.cols() > q.rows() {
            let (order, wanted) = (q.rows(), q.cols());
            let message = format!("Q is square, so it has no {wanted} vectors of length {order}");
            return Err(Error::shape(message));
        }
        // A later reflector leaves these columns of the identity as they are.
        let taus = self.taus.row_range(0..self.taus.rows().min(q.cols()));
        let reflection = Self { taus, ..self }.on(false, q)?;
        Call { routine: "orgqr", shape: &[q.rows(), q.cols()], inputs: &[], output: q }
            .note(String::new);
        Assembly::identity(q).run()?;
        Reflection { is_x_upper: true, ..reflection }.run()
    }

    /// X = Qᴴ·X, and then its first rows become R⁻¹ times themselves.
    pub fn solve_least_squares(self, x: View<'a>) -> Result<()> {
        require_tall_system(&self.factors, &x)?;
        Scales::with_headroom([x; 3], || self.solve_in_range(x))
    }

    /// Solves for least squares, where the columns of X are too short to overflow.
    pub fn solve_in_range(self, x: View<'a>) -> Result<()> {
        self.on(true, x)?.run()?;
        solve_triangular(c64::ONE, self.top().upper(), x.row_range(0..self.factors.cols()))
    }

    /// X = Q·[R⁻ᴴ·B; 0], where B is its first rows: the solution of Aᴴ·X = B that has the least norm.
    pub fn solve_least_norm(self, x: View<'a>) -> Result<()> {
        require_tall_system(&self.factors, &x)?;
        let (b, rest) = x.split_at_row(self.factors.cols());
        copy::run(c64::ZERO, rest, rest)?;
        Scales::with_headroom([b, b, x], || {
            solve_triangular(c64::ONE, self.top().upper().adjoint(), b)?;
            self.on(false, x)?.run()
        })
    }
}

pub fn require_tall_system(factors: &View, x: &View) -> Result<()> {
    if factors.rows() < factors.cols() {
        let message = format!("the matrix is {factors}, and is wide: factor its adjoint");
        return Err(Error::shape(message));
    }
    factors.require_same_rows(x)
}

/// The upper triangle, with zeros under it.
pub fn copy_upper(from: View, to: View) -> Result<()> {
    Assembly::new([Fill::Zero, Fill::Copy, Fill::Copy], from, to).run()
}
