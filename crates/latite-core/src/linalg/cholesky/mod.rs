//! The factorization A = L·Lᴴ, and what is done with it.

pub mod derivative;
mod factor;

use super::common::*;
use super::factorization::Factorization;
use super::inversion;
pub use factor::Potrf;

/// A Cholesky factorization, whose L is the view's lower triangle. It has no auxiliary data.
#[derive(Clone, Copy)]
pub struct Cholesky<'a>(pub View<'a>);

impl<'a> Factorization<'a> for Cholesky<'a> {
    const IS_LOWER_TRIANGLE: bool = true;

    fn block(self, info: View<'a>) -> Block<'a> {
        Block::whole(Method::Cholesky, self.0, info.row_range(0..0), info)
    }

    fn factor_off_chip(whole: Block) -> Result<()> {
        factor::factor_off_chip(whole)
    }

    fn solve(self, x: View<'a>) -> Result<()> {
        let l = self.0.paired_with(&x);
        if x.is_empty() || Job::on(Task::Solve(Method::Cholesky), l, x).offer()? {
            return Ok(());
        }
        // A⁻¹ = L⁻ᴴ·L⁻¹
        l.lower().solve(x)?;
        l.lower().adjoint().solve(x)
    }
}

impl Cholesky<'_> {
    /// X = A⁻¹
    pub fn invert(self, x: View) -> Result<()> {
        let l = self.0.paired_with(&x);
        if x.is_empty() || Job::on(Task::Invert(Method::Cholesky), l, x).offer()? {
            return Ok(());
        }
        inversion::of_positive_definite(l, x)
    }
}
