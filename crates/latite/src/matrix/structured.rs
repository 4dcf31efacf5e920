//! Triangular, symmetric and Hermitian matrices: thin types over a view.

use std::marker::PhantomData;
use std::ops::Range;

use super::{MatMut, MatRef, View};
use crate::error::during;
use crate::{Norm, Result, Scalar};

/// One side of the diagonal, with the diagonal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Triangle {
    Lower,
    Upper,
}

impl Triangle {
    pub fn opposite(self) -> Self {
        match self {
            Self::Lower => Self::Upper,
            Self::Upper => Self::Lower,
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct TriangularView<'a> {
    pub view: View<'a>,
    pub triangle: Triangle,
    pub has_unit_diagonal: bool,
}

impl<'a> View<'a> {
    pub fn triangular(self, triangle: Triangle) -> TriangularView<'a> {
        TriangularView { view: self, triangle, has_unit_diagonal: false }
    }

    pub fn lower(self) -> TriangularView<'a> {
        self.triangular(Triangle::Lower)
    }

    pub fn upper(self) -> TriangularView<'a> {
        self.triangular(Triangle::Upper)
    }
}

impl<'a> TriangularView<'a> {
    pub fn unit_diagonal(self) -> Self {
        Self { has_unit_diagonal: true, ..self }
    }

    pub fn transpose(self) -> Self {
        Self { view: self.view.transpose(), triangle: self.triangle.opposite(), ..self }
    }

    pub fn conjugate_if(self, condition: bool) -> Self {
        Self { view: self.view.conjugate_if(condition), ..self }
    }

    pub fn adjoint(self) -> Self {
        self.transpose().conjugate_if(true)
    }

    pub fn matrices(self, range: Range<usize>) -> Self {
        Self { view: self.view.matrices(range), ..self }
    }

    /// A lower triangle that acts on the view beside it as this one does on `x`.
    ///
    /// Read backwards, an upper triangle is a lower one.
    pub fn as_lower_on(self, x: View<'a>) -> (Self, View<'a>) {
        match self.triangle {
            Triangle::Lower => (self, x),
            Triangle::Upper => {
                let view = self.view.reversed();
                (Self { view, triangle: Triangle::Lower, ..self }, x.reverse_rows())
            }
        }
    }

    /// The same Hermitian matrix, or the same Cholesky factorization, held in the lower triangle.
    pub fn reflected_to_lower(self) -> View<'a> {
        match self.triangle {
            Triangle::Lower => self.view,
            Triangle::Upper => self.view.adjoint(),
        }
    }
}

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
