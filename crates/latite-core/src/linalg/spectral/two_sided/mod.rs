//! The two-sided reductions, to Hessenberg, tridiagonal and bidiagonal form.

mod reduce;
mod transform;

use crate::linalg::common::*;
pub use reduce::TwoSidedReduction;
pub use transform::Reflections;

/// A matrix that was reduced in place. LAPACK's upper tridiagonal and lower bidiagonal formats are
/// flipped views of the lower and the upper one.
pub(crate) struct Reduced {
    pub reduction: TwoSidedReduction,
    /// Whether the matrix is read backwards, as an upper triangle is, or as its adjoint, as a wide
    /// matrix is.
    is_flipped: bool,
}

impl Reduced {
    pub fn new(form: Form, a: View, triangle: Triangle) -> Result<Self> {
        let is_flipped = needs_flipping(form, &a, triangle);
        // A status counts the columns of the matrix that the caller sees.
        let is_hermitian = form == Form::Tridiagonal;
        let seen = if is_hermitian { triangle.to_lower().of(a) } else { a };
        let scales = Scales::of(seen, is_hermitian)?;
        let reduction = TwoSidedReduction::in_place(form, flipped(form, is_flipped, a), scales)?;
        Ok(Self { reduction, is_flipped })
    }

    /// A reduction whose factors are given, and whose taus the caller will write.
    pub fn unset(form: Form, factors: View, triangle: Triangle) -> Result<Self> {
        let is_flipped = needs_flipping(form, &factors, triangle);
        let (flipped, scales) = (flipped(form, is_flipped, factors), Scales::unset(&factors)?);
        Ok(Self { reduction: TwoSidedReduction::unset(form, &flipped, scales)?, is_flipped })
    }

    /// Q and P, which in a similarity are the same.
    pub fn transforms<'a>(&'a self, factors: View<'a>) -> [Reflections<'a>; 2] {
        let Self { reduction, is_flipped } = self;
        let factors = flipped(reduction.form, *is_flipped, factors);
        let mut left = reduction.left(factors);
        if reduction.form != Form::Bidiagonal {
            left.is_reversed = *is_flipped;
            return [left; 2];
        }
        let right = reduction.right(factors);
        if *is_flipped { [right, left] } else { [left, right] }
    }

    /// The real diagonal, or with `is_beside` the off-diagonal, as a column.
    pub fn diagonal<'a>(&self, factors: View<'a>, is_beside: bool) -> View<'a> {
        let form = self.reduction.form;
        let tridiagonal = self.reduction.tridiagonal(flipped(form, self.is_flipped, factors));
        let diagonal =
            tridiagonal.split_at_row(tridiagonal.rows().min(is_beside.into())).1.diagonal();
        if self.is_flipped && form == Form::Tridiagonal {
            diagonal.reverse_rows()
        } else {
            diagonal
        }
    }
}

fn needs_flipping(form: Form, a: &View, triangle: Triangle) -> bool {
    match form {
        Form::Hessenberg => false,
        Form::Tridiagonal => triangle == Triangle::Upper,
        Form::Bidiagonal => a.rows() < a.cols(),
    }
}

fn flipped(form: Form, is_flipped: bool, a: View) -> View {
    match form {
        _ if !is_flipped => a,
        Form::Bidiagonal => a.adjoint(),
        _ => a.reversed(),
    }
}
