//! The unitary matrix of a reduction, as its reflectors.

use std::fmt;
use std::marker::PhantomData;

use crate::base::{Error, Result, Scalar, during};
use crate::kernels::elementwise::assemble::Assembly;
use crate::linalg::qr::Reflectors;
use crate::matrix::{Mat, MatMut, MatRef};
use crate::view::View;

/// The Q of a QR factorization, after some rows and columns of the identity.
#[derive(Clone, Copy)]
pub struct Reflections<'a> {
    vectors: View<'a>,
    pub taus: View<'a>,
    skipped: usize,
    /// Whether all of that is read backwards.
    pub is_reversed: bool,
}

impl<'a> Reflections<'a> {
    /// The vectors lie in the first columns of `factors`, `skipped` rows further down than QR's.
    pub fn new(factors: View<'a>, taus: View<'a>, skipped: usize) -> Self {
        let skipped = skipped.min(factors.rows());
        let vectors = factors.block(skipped..factors.rows(), 0..taus.rows());
        Self { vectors, taus, skipped, is_reversed: false }
    }

    pub fn order(&self) -> usize {
        self.skipped + self.vectors.rows()
    }

    /// In LAPACK's order.
    pub fn taus_as_stored(&self) -> View<'a> {
        if self.is_reversed { self.taus.reverse_rows() } else { self.taus }
    }

    fn require_order(&self, x: &View) -> Result<()> {
        x.require_strided()?;
        let (order, length) = (self.order(), x.rows());
        if order == length {
            return Ok(());
        }
        let message =
            format!("the transform is {order}×{order}, and the vectors have the length {length}");
        Err(Error::shape(message))
    }

    /// X = Q·X, or Qᴴ·X.
    pub fn multiply(self, is_adjoint: bool, x: View) -> Result<()> {
        self.require_order(&x)?;
        let x = if self.is_reversed { x.reverse_rows() } else { x };
        Reflectors::with_taus(self.vectors, self.taus)
            .multiply(is_adjoint, x.split_at_row(self.skipped).1)
    }

    /// Overwrites `q` with as many of Q's columns as it has.
    pub fn form(self, q: View) -> Result<()> {
        self.require_order(&q)?;
        self.vectors.require_to_serve(&q)?;
        if q.cols() > q.rows() {
            return Err(Error::shape(format!("the transform is square, and cannot fill {q}")));
        }
        Assembly::identity(q).run()?;
        if self.is_reversed && q.cols() < q.rows() {
            return self.multiply(false, q);
        }
        let q = if self.is_reversed { q.reversed() } else { q };
        let rest = q.block(self.skipped..q.rows(), self.skipped.min(q.cols())..q.cols());
        Reflectors::with_taus(self.vectors, self.taus).form_q(rest)
    }
}

/// The unitary matrix of a reduction, or one for each of a batch: a product of reflectors I − τ·v·vᴴ.
#[derive(Clone, Copy)]
pub struct Transform<'a, T> {
    reflections: Reflections<'a>,
    borrow: PhantomData<&'a [T]>,
}

impl<'a, T: Scalar> Transform<'a, T> {
    pub(super) fn new(reflections: Reflections<'a>) -> Self {
        Self { reflections, borrow: PhantomData }
    }

    /// Its rows, and its columns.
    pub fn order(&self) -> usize {
        self.reflections.order()
    }

    /// LAPACK's `tau`, as a column for each matrix. It omits a last one that is always zero.
    pub fn taus(&self) -> MatRef<'a, T> {
        MatRef::new(self.reflections.taus_as_stored())
    }

    /// All of it, in new memory.
    pub fn to_mat(&self) -> Result<Mat<T>> {
        during("Transform::to_mat", || {
            let (taus, order) = (self.reflections.taus, self.order());
            let mut q = Mat::unset(taus.device, taus.count(), order, order)?;
            self.form_into(q.view_mut())?;
            Ok(q)
        })
    }

    /// Overwrites a view with its first columns, any number up to all, without reading it.
    #[doc(alias("orghr", "unghr", "orgtr", "ungtr", "orgbr", "ungbr"))]
    pub fn form_into(&self, q: MatMut<T>) -> Result<()> {
        during("Transform::form_into", || self.reflections.form(q.view))
    }

    /// Overwrites B with Q·B. For B·Qᴴ, pass `b.adjoint()`. A single Q serves a whole batch of B.
    #[doc(alias("ormhr", "unmhr", "ormtr", "unmtr", "ormbr", "unmbr"))]
    pub fn apply(&self, b: MatMut<T>) -> Result<()> {
        during("Transform::apply", || self.reflections.multiply(false, b.view))
    }

    /// Overwrites B with Qᴴ·B. For B·Q, pass `b.adjoint()`.
    pub fn apply_adjoint(&self, b: MatMut<T>) -> Result<()> {
        during("Transform::apply_adjoint", || self.reflections.multiply(true, b.view))
    }
}

impl<T: Scalar> fmt::Debug for Transform<'_, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Transform").field("order", &self.order()).finish_non_exhaustive()
    }
}
