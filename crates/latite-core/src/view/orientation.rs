//! The ways to read a matrix that move no data.

use super::View;

/// A transposition, then a reversal of the rows or the columns, and a conjugation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Orientation {
    pub(crate) transposes: bool,
    conjugates: bool,
    /// Whether the rows, and whether the columns, are read last first.
    reverses: [bool; 2],
}

impl Orientation {
    /// A, as it is stored.
    pub const PLAIN: Self = Self { transposes: false, conjugates: false, reverses: [false; 2] };
    /// Aᵀ.
    pub const TRANSPOSE: Self = Self { transposes: true, ..Self::PLAIN };
    /// The conjugate of each element.
    pub const CONJUGATE: Self = Self { conjugates: true, ..Self::PLAIN };
    /// Aᴴ.
    pub const ADJOINT: Self = Self { transposes: true, ..Self::CONJUGATE };
    /// The last row first.
    pub const REVERSE_ROWS: Self = Self { reverses: [true, false], ..Self::PLAIN };
    /// The last column first.
    pub const REVERSE_COLS: Self = Self { reverses: [false, true], ..Self::PLAIN };
    /// The last row and the last column first.
    pub const REVERSE: Self = Self { reverses: [true; 2], ..Self::PLAIN };

    /// This orientation if the condition holds, and else [`Self::PLAIN`].
    #[must_use]
    pub const fn only_if(self, condition: bool) -> Self {
        if condition { self } else { Self::PLAIN }
    }

    /// This orientation, followed by `next`.
    #[must_use]
    pub const fn then(self, next: Self) -> Self {
        let [rows, cols] = next.of_pair(self.reverses);
        Self {
            transposes: self.transposes ^ next.transposes,
            conjugates: self.conjugates ^ next.conjugates,
            reverses: [rows ^ next.reverses[0], cols ^ next.reverses[1]],
        }
    }

    /// Swaps what concerns the rows with what concerns the columns, if this transposes.
    pub(crate) const fn of_pair<T: Copy>(self, [rows, cols]: [T; 2]) -> [T; 2] {
        if self.transposes { [cols, rows] } else { [rows, cols] }
    }

    /// The conjugation alone, and the rest.
    pub(super) fn split(self) -> (bool, Self) {
        (self.conjugates, Self { conjugates: false, ..self })
    }

    #[inline]
    pub(crate) fn of(self, view: View) -> View {
        let view = view.transpose_if(self.transposes);
        let view = if self.reverses[0] { view.reverse_rows() } else { view };
        let view = if self.reverses[1] { view.reverse_cols() } else { view };
        view.conjugate_if(self.conjugates)
    }
}

/// BLAS's `trans` argument, for a matrix that no view can transpose, such as one in factors.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Transposition {
    /// A, or `n`.
    #[default]
    None,
    /// Aᵀ, or `t`.
    Transpose,
    /// Aᴴ, or `c`.
    Adjoint,
}

impl Transposition {
    /// The orientation that gives this transposition of a matrix.
    pub fn orientation(self) -> Orientation {
        [Orientation::PLAIN, Orientation::TRANSPOSE, Orientation::ADJOINT][self as usize]
    }

    /// Whether the matrix acts as its adjoint, on an X that is read as [`Self::of_operand`] says.
    pub(crate) fn is_adjoint(self) -> bool {
        self != Self::None
    }

    /// How to read what the matrix acts on, since Aᵀ·X is the conjugate of Aᴴ·conj(X).
    pub(crate) fn of_operand(self) -> Orientation {
        Orientation::CONJUGATE.only_if(self == Self::Transpose)
    }
}
