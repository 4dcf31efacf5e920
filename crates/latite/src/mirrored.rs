//! Symmetric and Hermitian matrices: thin types over the view that stores one triangle.

use latite_core::ops::Triangle::{Lower, Upper};

use crate::prelude::*;

/// A square matrix of which one triangle is stored, and gives the other.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Mirrored<'a, T> {
    pub stored: MatRef<'a, T>,
    pub triangle: Triangle,
    mirror: Mirror,
}

impl<T: Scalar> Mirrored<'_, T> {
    pub fn product(self, alpha: T, beta: T) -> Symm {
        let Self { triangle, mirror, .. } = self;
        Symm { triangle, mirror, alpha: alpha.to_c64(), beta: beta.to_c64() }
    }

    fn norm(self, norm: Norm) -> Result<Vec<f64>> {
        let format = Format::Full(Part::Triangle(self.triangle));
        self.stored.norm_as(norm, format.into(), Some(self.mirror))
    }
}

/// A Hermitian matrix, or a batch of them, of which one triangle is stored. A real one is symmetric.
///
/// The other triangle and the imaginary parts of the diagonal are never read.
#[derive(Clone, Copy, Debug)]
pub struct Hermitian<'a, T>(pub(crate) Mirrored<'a, T>);

impl<'a, T: Scalar> Hermitian<'a, T> {
    /// The matrix whose lower triangle is that of `stored`.
    pub fn from_lower(stored: impl Into<MatRef<'a, T>>) -> Self {
        Self(Mirrored { stored: stored.into(), triangle: Lower, mirror: Mirror::Adjoint })
    }

    /// The matrix whose upper triangle is that of `stored`.
    pub fn from_upper(stored: impl Into<MatRef<'a, T>>) -> Self {
        Self(Mirrored { triangle: Upper, ..Self::from_lower(stored).0 })
    }

    /// Aᵀ, which is also the conjugate.
    #[must_use]
    pub fn transpose(self) -> Self {
        Self(Mirrored { stored: self.0.stored.conjugate(), ..self.0 })
    }

    /// Like [`MatRef::norm`].
    #[doc(alias = "lanhe")]
    pub fn norm(self, norm: Norm) -> Result<Vec<f64>> {
        self.0.norm(norm)
    }

    /// Short for `self.norm(Norm::One)`.
    pub fn one_norm(self) -> Result<Vec<f64>> {
        self.norm(Norm::One)
    }
}

/// A matrix that equals its transpose, or a batch of them, of which one triangle is stored.
#[derive(Clone, Copy, Debug)]
pub struct Symmetric<'a, T>(pub(crate) Mirrored<'a, T>);

impl<'a, T: Scalar> Symmetric<'a, T> {
    /// The matrix whose lower triangle is that of `stored`.
    pub fn from_lower(stored: impl Into<MatRef<'a, T>>) -> Self {
        Self(Mirrored { stored: stored.into(), triangle: Lower, mirror: Mirror::Transpose })
    }

    /// The matrix whose upper triangle is that of `stored`.
    pub fn from_upper(stored: impl Into<MatRef<'a, T>>) -> Self {
        Self(Mirrored { triangle: Upper, ..Self::from_lower(stored).0 })
    }

    /// Like [`MatRef::norm`].
    #[doc(alias = "lansy")]
    pub fn norm(self, norm: Norm) -> Result<Vec<f64>> {
        self.0.norm(norm)
    }
}
