//! One triangle of a view.

use std::ops::Range;

use super::View;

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
