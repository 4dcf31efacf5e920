//! Triangular matrices: thin types over a view.

use super::owned::Mat;
use super::views::{MatMut, MatRef};
use crate::base::{Result, Scalar};
use crate::ops::{self, Format, Norm};
use crate::view::{Part, Transposition, Triangle};

/// A triangular matrix, or a batch of them, from [`MatRef::lower`] or [`MatRef::upper`].
#[derive(Clone, Copy, Debug)]
pub struct Triangular<'a, T> {
    storage: MatRef<'a, T>,
    triangle: Triangle,
    has_unit_diagonal: bool,
}

impl<'a, T: Scalar> Triangular<'a, T> {
    /// Takes the diagonal as ones, without reading it.
    #[must_use]
    pub fn unit_diagonal(self) -> Self {
        Self { has_unit_diagonal: true, ..self }
    }

    /// Aᵀ, whose triangle is the opposite one.
    #[must_use]
    pub fn transpose(self) -> Self {
        Self { storage: self.storage.transpose(), triangle: self.triangle.opposite(), ..self }
    }

    /// The complex conjugate of each element.
    #[must_use]
    pub fn conjugate(self) -> Self {
        Self { storage: self.storage.conjugate(), ..self }
    }

    /// Aᴴ, whose triangle is the opposite one.
    #[must_use]
    pub fn adjoint(self) -> Self {
        self.transpose().conjugate()
    }

    /// The whole view underneath, with whatever lies outside the triangle.
    pub fn storage(self) -> MatRef<'a, T> {
        self.storage
    }

    /// Like [`MatRef::norm`]. The matrix may be a trapezium.
    #[doc(alias = "lantr")]
    pub fn norm(self, norm: Norm) -> Result<Vec<f64>> {
        let format = Format::Full(Part::new(self.triangle, self.has_unit_diagonal));
        self.storage.norm_as(norm, format.into(), None)
    }

    /// How an operation is to read the storage.
    #[doc(hidden)]
    pub fn structure(self) -> ops::Triangular {
        let Self { triangle, has_unit_diagonal, .. } = self;
        ops::Triangular { triangle, has_unit_diagonal, transposition: Transposition::None }
    }
}

/// One triangle of a matrix to write, from [`MatMut::lower`] or [`MatMut::upper`].
#[derive(Debug)]
pub struct TriangularMut<'a, T> {
    #[doc(hidden)]
    pub storage: MatMut<'a, T>,
    #[doc(hidden)]
    pub triangle: Triangle,
}

impl<'a, T: Scalar> MatRef<'a, T> {
    /// The triangle on and below the diagonal. The rest is never read.
    pub fn lower(self) -> Triangular<'a, T> {
        Triangular { storage: self, triangle: Triangle::Lower, has_unit_diagonal: false }
    }

    /// The triangle on and above the diagonal. The rest is never read.
    pub fn upper(self) -> Triangular<'a, T> {
        Triangular { triangle: Triangle::Upper, ..self.lower() }
    }
}

impl<'a, T: Scalar> MatMut<'a, T> {
    /// The triangle on and below the diagonal. The rest is neither read nor written.
    pub fn lower(self) -> TriangularMut<'a, T> {
        TriangularMut { storage: self, triangle: Triangle::Lower }
    }

    /// The triangle on and above the diagonal. The rest is neither read nor written.
    pub fn upper(self) -> TriangularMut<'a, T> {
        TriangularMut { storage: self, triangle: Triangle::Upper }
    }
}

impl<T: Scalar> Mat<T> {
    /// Short for `self.view().lower()`.
    pub fn lower(&self) -> Triangular<'_, T> {
        self.view().lower()
    }

    /// Short for `self.view().upper()`.
    pub fn upper(&self) -> Triangular<'_, T> {
        self.view().upper()
    }
}
