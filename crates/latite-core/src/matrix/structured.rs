//! Triangular, symmetric and Hermitian matrices: thin types over a view.

use std::marker::PhantomData;

use super::{MatMut, MatRef};
use crate::base::{Result, Scalar, during};
use crate::linalg::blas::Norm;
use crate::view::{Triangle, TriangularView};

/// A triangular matrix, or a batch of them, from [`MatRef::lower`] or [`MatRef::upper`].
#[derive(Clone, Copy, Debug)]
pub struct Triangular<'a, T> {
    pub(crate) inner: TriangularView<'a>,
    borrow: PhantomData<&'a [T]>,
}

impl<'a, T: Scalar> Triangular<'a, T> {
    pub(super) fn new(matrix: MatRef<'a, T>, triangle: Triangle) -> Self {
        Self { inner: matrix.view.triangular(triangle), borrow: PhantomData }
    }

    /// Takes the diagonal as ones, without reading it.
    #[must_use]
    pub fn unit_diagonal(self) -> Self {
        Self { inner: self.inner.unit_diagonal(), ..self }
    }

    /// Aᵀ, whose triangle is the opposite one.
    #[must_use]
    pub fn transpose(self) -> Self {
        Self { inner: self.inner.transpose(), ..self }
    }

    /// The complex conjugate of each element.
    #[must_use]
    pub fn conjugate(self) -> Self {
        Self { inner: self.inner.conjugate_if(true), ..self }
    }

    /// Aᴴ, whose triangle is the opposite one.
    #[must_use]
    pub fn adjoint(self) -> Self {
        Self { inner: self.inner.adjoint(), ..self }
    }

    /// The whole view underneath, with whatever lies outside the triangle.
    pub fn storage(self) -> MatRef<'a, T> {
        MatRef::new(self.inner.view)
    }
}

/// One triangle of a matrix to write, from [`MatMut::lower`] or [`MatMut::upper`].
#[derive(Debug)]
pub struct TriangularMut<'a, T> {
    pub(crate) inner: TriangularView<'a>,
    borrow: PhantomData<&'a mut [T]>,
}

impl<'a, T: Scalar> TriangularMut<'a, T> {
    pub(super) fn new(matrix: MatMut<'a, T>, triangle: Triangle) -> Self {
        Self { inner: matrix.view.triangular(triangle), borrow: PhantomData }
    }
}

/// A Hermitian matrix, or a batch of them, of which one triangle is stored. A real one is symmetric.
///
/// The other triangle and the imaginary parts of the diagonal are never read.
#[derive(Clone, Copy, Debug)]
pub struct Hermitian<'a, T> {
    pub(crate) lower: MatRef<'a, T>,
    /// Whether `lower` is the adjoint of what is stored.
    pub(crate) is_upper: bool,
}

impl<'a, T: Scalar> Hermitian<'a, T> {
    /// The matrix whose lower triangle is that of `stored`.
    pub fn from_lower(stored: MatRef<'a, T>) -> Self {
        Self { lower: stored, is_upper: false }
    }

    /// The matrix whose upper triangle is that of `stored`.
    pub fn from_upper(stored: MatRef<'a, T>) -> Self {
        Self { lower: stored.adjoint(), is_upper: true }
    }

    /// Aᵀ, which is also the conjugate.
    #[must_use]
    pub fn transpose(self) -> Self {
        Self { lower: self.lower.conjugate(), ..self }
    }

    /// Short for `self.norm(Norm::One)`.
    pub fn one_norm(self) -> Result<Vec<f64>> {
        during("one_norm", || self.norm(Norm::One))
    }
}

/// A matrix that equals its transpose, or a batch of them, of which one triangle is stored.
#[derive(Clone, Copy, Debug)]
pub struct Symmetric<'a, T> {
    pub(crate) lower: MatRef<'a, T>,
}

impl<'a, T: Scalar> Symmetric<'a, T> {
    /// The matrix whose lower triangle is that of `stored`.
    pub fn from_lower(stored: MatRef<'a, T>) -> Self {
        Self { lower: stored }
    }

    /// The matrix whose upper triangle is that of `stored`.
    pub fn from_upper(stored: MatRef<'a, T>) -> Self {
        Self { lower: stored.transpose() }
    }
}
