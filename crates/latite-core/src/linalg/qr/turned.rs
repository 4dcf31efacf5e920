//! LQ, QL and RQ: the QR factorization of an adjoint, of a matrix that is read backwards, or of both.

use std::fmt;

use super::rebuild;
use super::solve::{Reflectors, copy_upper};
use crate::base::{Result, Scalar, Status, during};
use crate::kernels::Method;
use crate::linalg::factorization::{Auxiliary, factor};
use crate::matrix::{Mat, MatMut, MatRef, Stored};
use crate::view::View;

/// The view under which a factorization is QR. Taken twice, it is none.
#[derive(Clone, Copy)]
#[doc(hidden)]
pub struct Turn {
    pub is_adjoint: bool,
    is_reversed: bool,
}

#[doc(hidden)]
impl Turn {
    pub const QR: Self = Self { is_adjoint: false, is_reversed: false };
    pub const LQ: Self = Self { is_adjoint: true, is_reversed: false };
    pub const QL: Self = Self { is_adjoint: false, is_reversed: true };
    pub const RQ: Self = Self { is_adjoint: true, is_reversed: true };

    pub(crate) fn of(self, view: View) -> View {
        let view = if self.is_adjoint { view.adjoint() } else { view };
        if self.is_reversed { view.reversed() } else { view }
    }

    /// For the taus, and for what Q multiplies.
    pub(crate) fn of_rows(self, view: View) -> View {
        if self.is_reversed { view.reverse_rows() } else { view }
    }

    /// One of QR's statuses, with the place that its element has on the triangle's diagonal.
    fn of_status(self, status: Status, steps: usize) -> Status {
        let place =
            |column| if self.is_reversed { steps.saturating_sub(column + 1) } else { column };
        match status {
            Status::Singular { column } => Status::Singular { column: place(column) },
            Status::NonFinite { column } => Status::NonFinite { column: place(column) },
            other => other,
        }
    }
}

/// Defines one of them as a shell over [`Reflectors`].
macro_rules! turned {
    ($(#[$about:meta])* $name:ident = $turn:expr;
     $(#[$about_triangle:meta])* fn $triangle:ident;
     $(#[$about_q:meta])* fn q_into;
     $(#[$about_apply:meta])* fn apply_q;) => {
        $(#[$about])*
        ///
        /// Failures are as in [`Qr`](crate::Qr). A [`Status`] counts along the triangle's diagonal.
        /// A line of the matrix that comes before the diagonal's start counts as 0.
        pub struct $name<'a, T> {
            factors: Stored<'a, T>,
            auxiliary: Auxiliary,
        }

        impl<'a, T: Scalar> $name<'a, T> {
            const TURN: Turn = $turn;

            /// Factors `a` in its own memory. This enqueues the work and returns.
            pub fn new(mut a: Mat<T>) -> Result<Self> {
                let auxiliary = during(concat!(stringify!($name), "::new"), || {
                    factor(Method::Qr, Self::TURN.of(a.view_mut().view))
                })?;
                Ok(Self { factors: Stored::Owned(a), auxiliary })
            }

            /// Overwrites a view with its factors.
            pub fn in_place(a: MatMut<'a, T>) -> Result<Self> {
                let auxiliary = during(concat!(stringify!($name), "::in_place"), || {
                    factor(Method::Qr, Self::TURN.of(a.view))
                })?;
                Ok(Self { factors: Stored::Borrowed(a.view), auxiliary })
            }

            /// Rebuilds a factorization from what [`Self::factors`] and [`Self::taus`] gave, and waits.
            pub fn from_factors(factors: MatRef<'a, T>, taus: MatRef<T>) -> Result<Self> {
                let auxiliary = during(concat!(stringify!($name), "::from_factors"), || {
                    rebuild(Self::TURN.of(factors.view), Self::TURN.of_rows(taus.view))
                })?;
                Ok(Self { factors: Stored::Borrowed(factors.view), auxiliary })
            }

            /// The triangle, and beside it the reflectors' vectors, as LAPACK stores them.
            pub fn factors(&self) -> MatRef<'_, T> {
                MatRef::new(self.factors.view())
            }

            /// A column of min(m, n) for each matrix, LAPACK's `tau`.
            pub fn taus(&self) -> MatRef<'_, T> {
                MatRef::new(Self::TURN.of_rows(self.reflectors().taus))
            }

            /// Waits, and returns one status for each matrix.
            pub fn status(&self) -> Result<Vec<Status>> {
                let steps = self.taus().rows();
                let of_qr = during(concat!(stringify!($name), "::status"), || {
                    self.auxiliary.read_complete_statuses(Self::TURN.of(self.factors.view()))
                })?;
                Ok(of_qr.into_iter().map(|status| Self::TURN.of_status(status, steps)).collect())
            }

            $(#[$about_triangle])*
            pub fn $triangle(&self) -> Result<Mat<T>> {
                during(concat!(stringify!($name), "::", stringify!($triangle)), || {
                    let top = self.reflectors().top();
                    let mut triangle = Mat::unset_like(Self::TURN.of(top))?;
                    copy_upper(top, Self::TURN.of(triangle.view_mut().view))?;
                    Ok(triangle)
                })
            }

            /// The part of Q that multiplies the triangle, in new memory.
            pub fn q(&self) -> Result<Mat<T>> {
                during(concat!(stringify!($name), "::q"), || {
                    let mut q = Mat::unset_like(Self::TURN.of(self.reflectors().vectors()))?;
                    self.q_into(q.view_mut())?;
                    Ok(q)
                })
            }

            $(#[$about_q])*
            pub fn q_into(&self, q: MatMut<T>) -> Result<()> {
                during(concat!(stringify!($name), "::q_into"), || {
                    self.reflectors().form_q(Self::TURN.of(q.view))
                })
            }

            /// Overwrites B with Q·B. For B·Qᴴ, pass `b.adjoint()`.
            $(#[$about_apply])*
            pub fn apply_q(&self, b: MatMut<T>) -> Result<()> {
                during(concat!(stringify!($name), "::apply_q"), || self.apply(false, b.view))
            }

            /// Overwrites B with Qᴴ·B. For B·Q, pass `b.adjoint()`.
            pub fn apply_q_adjoint(&self, b: MatMut<T>) -> Result<()> {
                during(concat!(stringify!($name), "::apply_q_adjoint"), || self.apply(true, b.view))
            }

            fn apply(&self, is_adjoint: bool, b: View) -> Result<()> {
                self.reflectors().multiply(is_adjoint != Self::TURN.is_adjoint, Self::TURN.of_rows(b))
            }

            fn reflectors(&self) -> Reflectors<'_> {
                Reflectors::new(Self::TURN.of(self.factors.view()), &self.auxiliary)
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

turned! {
    /// The factorization A = L·Q of an m × n matrix, or of each in a batch.
    ///
    /// ```
    /// use latite::{Device, Lq, Mat};
    ///
    /// let device = Device::best()?;
    /// let lq = Lq::new(Mat::from_slice(&device, 1, 2, &[3.0f32, 4.0])?)?;
    /// assert!((lq.l()?.to_vec()?[0] + 5.0).abs() < 1e-5);
    /// # Ok::<(), latite::Error>(())
    /// ```
    #[doc(alias = "gelqf")]
    Lq = Turn::LQ;
    /// The m × min(m, n) factor L with its zeros, in new memory.
    fn l;
    /// Overwrites a view of n columns with Q's first rows, any number up to n, without reading it.
    #[doc(alias("orglq", "unglq"))]
    fn q_into;
    #[doc(alias("ormlq", "unmlq"))]
    fn apply_q;
}

turned! {
    /// The factorization A = Q·L of an m × n matrix, or of each in a batch. L's diagonal ends in A's
    /// last element.
    #[doc(alias = "geqlf")]
    Ql = Turn::QL;
    /// The min(m, n) × n factor L with its zeros, in new memory.
    fn l;
    /// Overwrites a view of m rows with Q's last columns, any number up to m, without reading it.
    #[doc(alias("orgql", "ungql"))]
    fn q_into;
    #[doc(alias("ormql", "unmql"))]
    fn apply_q;
}

turned! {
    /// The factorization A = R·Q of an m × n matrix, or of each in a batch. R's diagonal ends in A's
    /// last element.
    #[doc(alias = "gerqf")]
    Rq = Turn::RQ;
    /// The m × min(m, n) factor R with its zeros, in new memory.
    fn r;
    /// Overwrites a view of n columns with Q's last rows, any number up to n, without reading it.
    #[doc(alias("orgrq", "ungrq"))]
    fn q_into;
    #[doc(alias("ormrq", "unmrq"))]
    fn apply_q;
}
