//! One triangle of a view.

use std::ops::Range;

use super::{Orientation, View};

/// One side of the diagonal, with the diagonal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Triangle {
    /// The diagonal and all below it.
    Lower,
    /// The diagonal and all above it.
    Upper,
}

impl Triangle {
    /// The triangle that transposing makes of this one.
    #[must_use]
    pub fn opposite(self) -> Self {
        match self {
            Self::Lower => Self::Upper,
            Self::Upper => Self::Lower,
        }
    }

    /// How to read a Hermitian matrix or a Cholesky factor so that this triangle is the lower one.
    pub fn to_lower(self) -> Orientation {
        Orientation::ADJOINT.only_if(self == Self::Upper)
    }
}

/// The elements of each matrix that an operation reads or writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    /// The whole matrix.
    Whole,
    /// One triangle, with its diagonal.
    Triangle(Triangle),
    /// One triangle, whose diagonal is taken as ones.
    UnitTriangle(Triangle),
}

impl Part {
    /// The lower triangle, with its diagonal.
    pub const LOWER: Self = Self::Triangle(Triangle::Lower);

    /// A triangle, with or without its diagonal.
    pub fn new(triangle: Triangle, has_unit_diagonal: bool) -> Self {
        if has_unit_diagonal { Self::UnitTriangle(triangle) } else { Self::Triangle(triangle) }
    }

    /// The part of the transposed matrix that holds the same elements.
    #[must_use]
    pub fn transpose(self) -> Self {
        match self {
            Self::Whole => self,
            Self::Triangle(triangle) => Self::Triangle(triangle.opposite()),
            Self::UnitTriangle(triangle) => Self::UnitTriangle(triangle.opposite()),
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

    /// Like [`View::paired_with`].
    pub fn paired_with(self, output: &View) -> Self {
        Self { view: self.view.paired_with(output), ..self }
    }

    /// The blocks L11, L21 and L22 of a lower triangle, where L11 is of this order.
    pub fn split_lower(self, order: usize) -> (Self, View<'a>, Self) {
        let [[l11, _], [l21, l22]] = self.view.quarters(order);
        (Self { view: l11, ..self }, l21, Self { view: l22, ..self })
    }

    /// Rewrites this triangle and `x` as a lower triangle and its operand, with the same effect.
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
}
