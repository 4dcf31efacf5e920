//! The two-sided reductions, to Hessenberg, tridiagonal and bidiagonal form.

use crate::prelude::*;

/// Declares one of the three reductions, with all that they have in common.
macro_rules! reduction {
    ($(#[$about:meta])* $name:ident; $(#[$about_factors:meta])* fn factors;) => {
        $(#[$about])*
        ///
        /// A matrix that is not finite gets its own [`Status`] and a form of NaN, and the others are not
        /// affected. A view whose columns are not contiguous is reduced in a temporary copy.
        pub struct $name<'a, T: Scalar>(Reduced<'a, T>);
        debug_as!($name<'_>, factors);

        impl<T: Scalar> $name<'_, T> {
            /// Reduces `a` in its own memory. This enqueues the work and returns.
            pub fn new(a: Mat<T>) -> Result<Self> {
                Reduced::new(name!($name, new), Form::$name, Factors::Owned(a), Triangle::Lower).map(Self)
            }

            $(#[$about_factors])*
            pub fn factors(&self) -> MatRef<'_, T> {
                self.0.factors.view()
            }

            /// The transform Q.
            pub fn q(&self) -> Transform<'_, T> {
                self.0.transform(Side::Q)
            }

            /// Waits, and returns one status for each matrix.
            pub fn status(&self) -> Result<Vec<Status>> {
                self.0.info.statuses(name!($name, status))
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
    /// [`Tridiagonal::new`] takes the lower triangle.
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
    /// Overwrites a view with its factors.
    pub fn in_place(a: impl Into<MatMut<'a, T>>) -> Result<Self> {
        let factors = Factors::Overwritten(a.into());
        Reduced::new("Hessenberg::in_place", Form::Hessenberg, factors, Triangle::Lower).map(Self)
    }

    /// H with its zeros, in new memory.
    pub fn h(&self) -> Result<Mat<T>> {
        result("Hessenberg::h", HessenbergPart, [read(self.factors())])
    }
}

impl<'a, T: Scalar> Tridiagonal<'a, T> {
    /// Overwrites a triangle with its factors. The imaginary parts of its diagonal are ignored.
    pub fn in_place(a: TriangularMut<'a, T>) -> Result<Self> {
        let factors = Factors::Overwritten(a.storage);
        Reduced::new("Tridiagonal::in_place", Form::Tridiagonal, factors, a.triangle).map(Self)
    }

    /// T's diagonal, as a column.
    pub fn diagonal(&self) -> MatRef<'_, T::RealPart> {
        self.0.diagonals[0].view()
    }

    /// The diagonal beside T's main one, as a column.
    pub fn off_diagonal(&self) -> MatRef<'_, T::RealPart> {
        self.0.diagonals[1].view()
    }
}

impl<'a, T: Scalar> Bidiagonal<'a, T> {
    /// Overwrites a view with its factors.
    pub fn in_place(a: impl Into<MatMut<'a, T>>) -> Result<Self> {
        let factors = Factors::Overwritten(a.into());
        Reduced::new("Bidiagonal::in_place", Form::Bidiagonal, factors, Triangle::Lower).map(Self)
    }

    /// B's diagonal, as a column.
    pub fn diagonal(&self) -> MatRef<'_, T::RealPart> {
        self.0.diagonals[0].view()
    }

    /// The diagonal beside B's main one, as a column.
    pub fn off_diagonal(&self) -> MatRef<'_, T::RealPart> {
        self.0.diagonals[1].view()
    }

    /// The transform P.
    pub fn p(&self) -> Transform<'_, T> {
        self.0.transform(Side::P)
    }
}

/// All that a reduction leaves. Arrays that its form does not use are empty.
struct Reduced<'a, T: Scalar> {
    op: Reduction,
    factors: Factors<'a, T>,
    taus: [Mat<T>; 2],
    diagonals: [Mat<T::RealPart>; 2],
    info: Info,
}

impl<'a, T: Scalar> Reduced<'a, T> {
    fn new(
        name: &'static str,
        form: Form,
        mut factors: Factors<'a, T>,
        triangle: Triangle,
    ) -> Result<Self> {
        let op = Reduction { form, triangle, pads_taus: false };
        let [q_taus, p_taus, diagonal, beside, info] = results(name, op, [factors.operand()])?;
        let (taus, diagonals) = ([q_taus, p_taus].map(Mat::of), [diagonal, beside].map(Mat::of));
        Ok(Self { op, factors, taus, diagonals, info: Info::of(op, info) })
    }

    fn transform(&self, side: Side) -> Transform<'_, T> {
        let (factors, taus) = (self.factors.view(), self.taus[side as usize].view());
        Transform { of: self.op, side, factors, taus }
    }
}

/// The unitary matrix of a reduction, or one for each of a batch: a product of reflectors I − τ·v·vᴴ.
#[derive(Clone, Copy)]
pub struct Transform<'a, T> {
    of: Reduction,
    side: Side,
    factors: MatRef<'a, T>,
    taus: MatRef<'a, T>,
}
debug_as!(Transform<'_>, order);

impl<'a, T: Scalar> Transform<'a, T> {
    /// The number of the transform's rows, and of its columns.
    pub fn order(&self) -> usize {
        [self.factors.rows(), self.factors.cols()][self.side as usize]
    }

    /// LAPACK's `tau`, as a column for each matrix. A last tau that is always zero is omitted.
    pub fn taus(&self) -> MatRef<'a, T> {
        self.taus
    }

    /// The whole transform, in new memory.
    pub fn to_mat(&self) -> Result<Mat<T>> {
        result("Transform::to_mat", self.op(Use::FormAll), [read(self.factors), read(self.taus)])
    }

    /// Overwrites a view with the transform's first columns, any number up to all, without reading it.
    #[doc(alias("orghr", "unghr", "orgtr", "ungtr", "orgbr", "ungbr"))]
    pub fn form_into(&self, q: impl AsMatMut<T>) -> Result<()> {
        self.act("Transform::form_into", Use::Form, write(q))
    }

    /// Overwrites B with Q·B. For B·Qᴴ, pass `b.adjoint()`. A single Q serves a whole batch of B.
    #[doc(alias("ormhr", "unmhr", "ormtr", "unmtr", "ormbr", "unmbr"))]
    pub fn apply(&self, b: impl AsMatMut<T>) -> Result<()> {
        self.act("Transform::apply", Use::Apply(Transposition::None), write(b))
    }

    /// Overwrites B with Qᴴ·B. For B·Q, pass `b.adjoint()`.
    pub fn apply_adjoint(&self, b: impl AsMatMut<T>) -> Result<()> {
        self.act("Transform::apply_adjoint", Use::Apply(Transposition::Adjoint), write(b))
    }

    fn op(&self, purpose: Use) -> ops::Transform {
        ops::Transform { of: self.of, side: self.side, purpose }
    }

    fn act(&self, name: &'static str, purpose: Use, x: Operand) -> Result<()> {
        call(name, self.op(purpose), [read(self.factors), read(self.taus), x])
    }
}
