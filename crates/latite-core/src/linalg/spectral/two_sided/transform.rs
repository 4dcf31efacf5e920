//! The unitary matrix of a reduction, as its reflectors.

use crate::linalg::common::*;
use crate::linalg::qr::Qr;

/// The Q of a QR factorization, after some rows and columns of the identity.
#[derive(Clone, Copy)]
pub struct Reflections<'a> {
    vectors: View<'a>,
    pub taus: View<'a>,
    skipped: usize,
    /// Whether the rows and columns of the whole transform are in reverse order.
    pub is_reversed: bool,
}

impl<'a> Reflections<'a> {
    /// A transform whose vectors lie in the first columns of `factors`, `skipped` rows further down
    /// than QR's.
    pub fn new(factors: View<'a>, taus: View<'a>, skipped: usize) -> Self {
        let skipped = skipped.min(factors.rows());
        let vectors = factors.block(skipped..factors.rows(), 0..taus.rows());
        Self { vectors, taus, skipped, is_reversed: false }
    }

    /// The taus, in LAPACK's order.
    pub fn taus_as_stored(&self) -> View<'a> {
        if self.is_reversed { self.taus.reverse_rows() } else { self.taus }
    }

    /// The reflectors, which act on all but the skipped rows.
    pub fn reflectors(&self) -> Qr<'a> {
        Qr { factors: self.vectors, taus: self.taus }
    }

    /// X = Q·X, or Qᴴ·X.
    pub fn multiply(self, is_adjoint: bool, x: View) -> Result<()> {
        let x = if self.is_reversed { x.reverse_rows() } else { x };
        self.reflectors().multiply(is_adjoint, x.split_at_row(self.skipped).1)
    }

    /// Overwrites `q` with as many of Q's columns as it has.
    pub fn form(self, q: View) -> Result<()> {
        Assembly::identity(q).run()?;
        if self.is_reversed && q.cols() < q.rows() {
            return self.multiply(false, q);
        }
        let q = if self.is_reversed { q.reversed() } else { q };
        let rest = q.block(self.skipped..q.rows(), self.skipped.min(q.cols())..q.cols());
        self.reflectors().form_q(rest)
    }
}
