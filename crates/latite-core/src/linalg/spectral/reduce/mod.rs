//! The two-sided reductions, to Hessenberg, tridiagonal and bidiagonal form.

mod condense;
mod transform;

use std::fmt;

use crate::base::{Result, Scalar, Status, during};
use crate::kernels::elementwise::assemble::{Assembly, Fill};
use crate::kernels::elementwise::rescale::Scales;
use crate::kernels::latrd::two_sided::Form;
use crate::matrix::{Mat, MatMut, MatRef, Stored, TriangularMut};
use crate::view::{Triangle, View};
pub(crate) use condense::{Condensation, require_reducible};
use transform::Reflections;
pub use transform::Transform;

/// A matrix that was reduced in place. Each of LAPACK's formats is a view of one of three.
pub(crate) struct Reduced {
    pub condensation: Condensation,
    /// An upper triangle is read backwards, and a wide matrix as its adjoint.
    is_turned: bool,
}

impl Reduced {
    pub fn new(form: Form, a: View, triangle: Triangle) -> Result<Self> {
        require_reducible(form, &a)?;
        let is_turned = needs_turning(form, &a, triangle);
        // A status counts the columns of the matrix that the caller sees.
        let is_hermitian = form == Form::Tridiagonal;
        let seen = if is_hermitian { a.triangular(triangle).reflected_to_lower() } else { a };
        let scales = Scales::of(seen, is_hermitian)?;
        let condensation = Condensation::in_place(form, turned(form, is_turned, a), scales)?;
        Ok(Self { condensation, is_turned })
    }

    /// For factors whose taus the caller will supply.
    pub fn unset(form: Form, factors: View, triangle: Triangle) -> Result<Self> {
        require_reducible(form, &factors)?;
        let is_turned = needs_turning(form, &factors, triangle);
        let (turned, scales) = (turned(form, is_turned, factors), Scales::unset(&factors)?);
        Ok(Self { condensation: Condensation::unset(form, &turned, scales)?, is_turned })
    }

    /// Q and P, which in a similarity are the same.
    pub fn transforms<'a>(&'a self, factors: View<'a>) -> [Reflections<'a>; 2] {
        let Self { condensation, is_turned } = self;
        let factors = turned(condensation.form, *is_turned, factors);
        let mut left = condensation.left(factors);
        if condensation.form != Form::Bidiagonal {
            left.is_reversed = *is_turned;
            return [left; 2];
        }
        let right = condensation.right(factors);
        if *is_turned { [right, left] } else { [left, right] }
    }

    /// The real diagonal, or the one `beside` it, as a column.
    pub fn diagonal<'a>(&self, factors: View<'a>, is_beside: bool) -> View<'a> {
        let form = self.condensation.form;
        let chain = self.condensation.chain(turned(form, self.is_turned, factors));
        let diagonal = chain.split_at_row(chain.rows().min(is_beside.into())).1.diagonal();
        if self.is_turned && form == Form::Tridiagonal { diagonal.reverse_rows() } else { diagonal }
    }
}

fn needs_turning(form: Form, a: &View, triangle: Triangle) -> bool {
    match form {
        Form::Hessenberg => false,
        Form::Tridiagonal => triangle == Triangle::Upper,
        Form::Bidiagonal => a.rows() < a.cols(),
    }
}

fn turned(form: Form, is_turned: bool, a: View) -> View {
    match form {
        _ if !is_turned => a,
        Form::Bidiagonal => a.adjoint(),
        _ => a.reversed(),
    }
}

/// Declares one of the three, with what they have in common.
macro_rules! reduction {
    ($(#[$about:meta])* $name:ident; $(#[$about_factors:meta])* fn factors;) => {
        $(#[$about])*
        ///
        /// A matrix that is not finite gets its own [`Status`] and a form of NaN, and the others are not
        /// affected. A view whose columns are not contiguous is reduced in a temporary copy.
        pub struct $name<'a, T> {
            factors: Stored<'a, T>,
            reduced: Reduced,
        }

        impl<T: Scalar> $name<'_, T> {
            $(#[$about_factors])*
            pub fn factors(&self) -> MatRef<'_, T> {
                MatRef::new(self.factors.view())
            }

            /// Q.
            pub fn q(&self) -> Transform<'_, T> {
                Transform::new(self.reduced.transforms(self.factors.view())[0])
            }

            /// Waits, and returns one status for each matrix.
            pub fn status(&self) -> Result<Vec<Status>> {
                let scales = &self.reduced.condensation.scales;
                during(concat!(stringify!($name), "::status"), || scales.read_statuses())
            }
        }

        impl<'a, T: Scalar> $name<'a, T> {
            fn of(mut factors: Stored<'a, T>, triangle: Triangle, operation: &'static str) -> Result<Self> {
                let a = match &mut factors {
                    Stored::Owned(a) => a.view_mut().view,
                    Stored::Borrowed(a) => *a,
                };
                let reduced = during(operation, || Reduced::new(Form::$name, a, triangle))?;
                Ok(Self { factors, reduced })
            }
        }

        impl<T: Scalar> fmt::Debug for $name<'_, T> {
            fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
                let mut fields = formatter.debug_struct(stringify!($name));
                fields.field("factors", &self.factors()).finish_non_exhaustive()
            }
        }
    };
}

reduction! {
    /// The reduction A = Q·H·Qᴴ of a square matrix, or of each in a batch, to an H that is zero below
    /// its first subdiagonal.
    #[doc(alias = "gehrd")]
    Hessenberg;
    /// H on and above the subdiagonal, and below it the reflectors' vectors, as LAPACK has them.
    fn factors;
}

reduction! {
    /// The reduction A = Q·T·Qᴴ of a Hermitian matrix, or of each in a batch, to a real tridiagonal T.
    ///
    /// ```
    /// use latite::{Device, Mat, Tridiagonal};
    ///
    /// let device = Device::best()?;
    /// let reduced = Tridiagonal::new(Mat::from_fn(&device, 5, 5, |_, _| 1.0f32)?)?;
    /// assert!((reduced.diagonal().to_vec()?[1] - 4.0).abs() < 1e-5);
    /// assert!((reduced.off_diagonal().to_vec()?[0] + 2.0).abs() < 1e-5);
    /// # Ok::<(), latite::Error>(())
    /// ```
    #[doc(alias("sytrd", "hetrd"))]
    Tridiagonal;
    /// In the triangle that was given, T and the reflectors' vectors, as LAPACK has them.
    fn factors;
}

reduction! {
    /// The reduction A = Q·B·Pᴴ of an m × n matrix, or of each in a batch, to a real bidiagonal B. That
    /// is upper if m ≥ n, and else lower.
    #[doc(alias = "gebrd")]
    Bidiagonal;
    /// B, with the vectors of Q below it and those of P above it, as LAPACK has them.
    fn factors;
}

impl<'a, T: Scalar> Hessenberg<'a, T> {
    /// Reduces `a` in its own memory. This enqueues the work and returns.
    pub fn new(a: Mat<T>) -> Result<Self> {
        Self::of(Stored::Owned(a), Triangle::Lower, "Hessenberg::new")
    }

    /// Overwrites a view with its factors.
    pub fn in_place(a: MatMut<'a, T>) -> Result<Self> {
        Self::of(Stored::Borrowed(a.view), Triangle::Lower, "Hessenberg::in_place")
    }

    /// H with its zeros, in new memory.
    pub fn h(&self) -> Result<Mat<T>> {
        during("Hessenberg::h", || {
            let mut h = Mat::copy_of(self.factors.view())?;
            let (_, lower) = h.view_mut().view.split_at_row(self.factors().rows().min(1));
            Assembly::new([Fill::Zero, Fill::Keep, Fill::Keep], lower, lower).run()?;
            Ok(h)
        })
    }
}

impl<'a, T: Scalar> Tridiagonal<'a, T> {
    /// Reduces the lower triangle of `a` in its own memory. This enqueues the work and returns.
    pub fn new(a: Mat<T>) -> Result<Self> {
        Self::of(Stored::Owned(a), Triangle::Lower, "Tridiagonal::new")
    }

    /// Overwrites a triangle with its factors. The imaginary parts of its diagonal are ignored.
    pub fn in_place(a: TriangularMut<'a, T>) -> Result<Self> {
        Self::of(Stored::Borrowed(a.inner.view), a.inner.triangle, "Tridiagonal::in_place")
    }

    /// T's diagonal, as a column.
    pub fn diagonal(&self) -> MatRef<'_, T::RealPart> {
        MatRef::new(self.reduced.diagonal(self.factors.view(), false))
    }

    /// The one beside it.
    pub fn off_diagonal(&self) -> MatRef<'_, T::RealPart> {
        MatRef::new(self.reduced.diagonal(self.factors.view(), true))
    }
}

impl<'a, T: Scalar> Bidiagonal<'a, T> {
    /// Reduces `a` in its own memory. This enqueues the work and returns.
    pub fn new(a: Mat<T>) -> Result<Self> {
        Self::of(Stored::Owned(a), Triangle::Lower, "Bidiagonal::new")
    }

    /// Overwrites a view with its factors.
    pub fn in_place(a: MatMut<'a, T>) -> Result<Self> {
        Self::of(Stored::Borrowed(a.view), Triangle::Lower, "Bidiagonal::in_place")
    }

    /// B's diagonal, as a column.
    pub fn diagonal(&self) -> MatRef<'_, T::RealPart> {
        MatRef::new(self.reduced.diagonal(self.factors.view(), false))
    }

    /// The one beside it.
    pub fn off_diagonal(&self) -> MatRef<'_, T::RealPart> {
        MatRef::new(self.reduced.diagonal(self.factors.view(), true))
    }

    /// P.
    pub fn p(&self) -> Transform<'_, T> {
        Transform::new(self.reduced.transforms(self.factors.view())[1])
    }
}
