//! QR and least squares, and LQ, QL and RQ.

use crate::prelude::*;

/// Declares one of the four factorizations, with all that they have in common.
macro_rules! orthogonal {
    ($(#[$about:meta])* $name:ident;
     $(#[$about_triangle:meta])* fn $triangle:ident;
     $(#[$about_q:meta])* fn q_into;
     $(#[$about_apply:meta])* fn apply_q;) => {
        $(#[$about])*
        pub struct $name<'a, T> {
            factors: Factors<'a, T>,
            taus: Mat<T>,
            info: Info,
        }
        debug_as!($name<'_>, factors);

        impl<'a, T: Scalar> $name<'a, T> {
            const KIND: QrKind = QrKind::$name;

            /// Factors `a` in its own memory. This enqueues the work and returns.
            pub fn new(a: Mat<T>) -> Result<Self> {
                Self::of(name!($name, new), Factors::Owned(a))
            }

            /// Overwrites a view with its factors.
            pub fn in_place(a: impl Into<MatMut<'a, T>>) -> Result<Self> {
                Self::of(name!($name, in_place), Factors::Overwritten(a.into()))
            }

            fn of(name: &'static str, mut factors: Factors<'a, T>) -> Result<Self> {
                let op = Geqrf { kind: Self::KIND, allows_singular: false };
                let [taus, info] = results(name, op, [factors.operand()])?;
                Ok(Self { factors, taus: Mat::of(taus), info: Info::of(op, info) })
            }

            /// Rebuilds a factorization from what [`Self::factors`] and [`Self::taus`] gave.
            pub fn from_factors(factors: impl Into<MatRef<'a, T>>, taus: impl AsMatRef<T>) -> Result<Self> {
                let (name, factors, taus) = (name!($name, from_factors), factors.into(), taus.into_view());
                let op = CheckFactors { part: Part::Whole, failure: Failure::Singular, pivots: None };
                let (as_qr, in_order) = (factors.oriented(Self::KIND.orientation()), taus.oriented(Self::KIND.of_rows()));
                let [info] = results(name, op, [read(as_qr), Operand::NONE, read(in_order)])?;
                Ok(Self { factors: Factors::Given(factors), taus: during(name, || taus.to_mat())?, info: Info::of(op, info) })
            }

            /// The triangle, and beside it the reflectors' vectors without their leading ones, as
            /// LAPACK stores them.
            pub fn factors(&self) -> MatRef<'_, T> {
                self.factors.view()
            }

            /// A column of min(m, n) for each matrix, LAPACK's `tau`: Q is made of the reflectors I − τ·v·vᴴ.
            pub fn taus(&self) -> MatRef<'_, T> {
                self.taus.view()
            }

            /// Waits, and returns one status for each matrix.
            pub fn status(&self) -> Result<Vec<Status>> {
                let statuses = self.info.diagnosed_statuses(name!($name, status), self.factors())?;
                Ok(if Self::KIND.is_reversed() { along_diagonal(statuses, self.taus()) } else { statuses })
            }

            $(#[$about_triangle])*
            pub fn $triangle(&self) -> Result<Mat<T>> {
                result(name!($name, $triangle), QrTriangle(Self::KIND), [read(self.factors())])
            }

            /// The part of Q that multiplies the triangle, in new memory.
            pub fn q(&self) -> Result<Mat<T>> {
                result(name!($name, q), Orgqr { kind: Self::KIND, is_thin: true }, [read(self.factors()), read(&self.taus)])
            }

            $(#[$about_q])*
            pub fn q_into(&self, q: impl AsMatMut<T>) -> Result<()> {
                call(name!($name, q_into), Orgqr { kind: Self::KIND, is_thin: false }, self.with(write(q)))
            }

            /// Overwrites B with Q·B. For B·Qᴴ, pass `b.adjoint()`. A single Q serves a whole batch of B.
            $(#[$about_apply])*
            pub fn apply_q(&self, b: impl AsMatMut<T>) -> Result<()> {
                let op = Ormqr { kind: Self::KIND, transposition: Transposition::None };
                call(name!($name, apply_q), op, self.with(write(b)))
            }

            /// Overwrites B with Qᴴ·B. For B·Q, pass `b.adjoint()`.
            pub fn apply_q_adjoint(&self, b: impl AsMatMut<T>) -> Result<()> {
                let op = Ormqr { kind: Self::KIND, transposition: Transposition::Adjoint };
                call(name!($name, apply_q_adjoint), op, self.with(write(b)))
            }

            fn with<'s>(&'s self, other: Operand<'s>) -> [Operand<'s>; 3] {
                [read(self.factors()), read(&self.taus), other]
            }
        }
    };
}

orthogonal! {
    /// The factorization A = Q·R of an m × n matrix, or of each in a batch, by Householder reflectors.
    ///
    /// Q is unitary and R upper triangular whatever the rank of A. A matrix that is not finite, or whose
    /// R has an exact zero on its diagonal, gets its own [`Status`], and the others are not affected.
    ///
    /// ```
    /// use latite::{Device, Mat, Qr};
    ///
    /// // The line through (0, 1), (1, 3) and (2, 5).
    /// let device = Device::best()?;
    /// let qr = Qr::new(Mat::from_fn(&device, 3, 2, |i, j| (i as f32).powi(j as i32))?)?;
    /// let mut b = Mat::from_slice(&device, 3, 1, &[1.0, 3.0, 5.0])?;
    /// qr.solve_in_place(&mut b)?;
    /// let line = b.to_vec()?;
    /// assert!((line[0] - 1.0).abs() < 1e-5 && (line[1] - 2.0).abs() < 1e-5);
    /// # Ok::<(), latite::Error>(())
    /// ```
    #[doc(alias = "geqrf")]
    Qr;
    /// The min(m, n) × n factor R with its zeros, in new memory.
    fn r;
    /// Overwrites a view of m rows with Q's first columns, any number up to m, without reading it.
    #[doc(alias("orgqr", "ungqr"))]
    fn q_into;
    #[doc(alias("ormqr", "unmqr"))]
    fn apply_q;
}

orthogonal! {
    /// The factorization A = L·Q of an m × n matrix, or of each in a batch. Failures are as in [`Qr`],
    /// and a [`Status`] names a row.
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
    Lq;
    /// The m × min(m, n) factor L with its zeros, in new memory.
    fn l;
    /// Overwrites a view of n columns with Q's first rows, any number up to n, without reading it.
    #[doc(alias("orglq", "unglq"))]
    fn q_into;
    #[doc(alias("ormlq", "unmlq"))]
    fn apply_q;
}

orthogonal! {
    /// The factorization A = Q·L of an m × n matrix, or of each in a batch. L's diagonal ends in A's
    /// last element.
    ///
    /// Failures are as in [`Qr`]. A [`Status`] counts along that diagonal, and a column before its
    /// start counts as 0.
    #[doc(alias = "geqlf")]
    Ql;
    /// The min(m, n) × n factor L with its zeros, in new memory.
    fn l;
    /// Overwrites a view of m rows with Q's last columns, any number up to m, without reading it.
    #[doc(alias("orgql", "ungql"))]
    fn q_into;
    #[doc(alias("ormql", "unmql"))]
    fn apply_q;
}

orthogonal! {
    /// The factorization A = R·Q of an m × n matrix, or of each in a batch. R's diagonal ends in A's
    /// last element.
    ///
    /// Failures are as in [`Qr`]. A [`Status`] counts along that diagonal, and a row before its start
    /// counts as 0.
    #[doc(alias = "gerqf")]
    Rq;
    /// The m × min(m, n) factor R with its zeros, in new memory.
    fn r;
    /// Overwrites a view of n columns with Q's last rows, any number up to n, without reading it.
    #[doc(alias("orgrq", "ungrq"))]
    fn q_into;
    #[doc(alias("ormrq", "unmrq"))]
    fn apply_q;
}

impl<'a, T: Scalar> Qr<'a, T> {
    /// [`Qr::in_place`] and then [`Qr::solve_in_place`]. Small matrices are read just once for both.
    #[doc(alias = "gels")]
    pub fn factor_and_solve(a: impl Into<MatMut<'a, T>>, b: impl AsMatMut<T>) -> Result<Self> {
        let (op, mut factors) = (Gels { is_tall: true }, Factors::Overwritten(a.into()));
        let [taus, info] = results("Qr::factor_and_solve", op, [factors.operand(), write(b)])?;
        Ok(Self { factors, taus: Mat::of(taus), info: Info::of(op, info) })
    }

    /// Enqueues each matrix's [`info`](crate::lapack#info) into new memory on the device.
    pub fn info(&self) -> Result<Mat<i32>> {
        during("Qr::info", || self.info.diagnosed(self.factors()))
    }

    /// For m ≥ n, like [`Qr::status`], but it also finds each matrix that is [`Status::RankDeficient`].
    ///
    /// `a` is the matrix as it was before factoring. With its columns scaled to a norm of 1, a
    /// deficient one has a singular value under 8 unit roundoffs, or one on which A and its factors
    /// differ by half. Then a solution may have no correct digit. This iterates: the device solves
    /// three times.
    pub fn rank_status(&self, a: impl AsMatRef<T>) -> Result<Vec<Status>> {
        let name = "Qr::rank_status";
        let known = during(name, || self.status())?;
        let mut statuses = during(name, || host_repeated(&[Status::Ok], known.len()))?;
        let op = QrRank { known: &known, statuses: statuses.as_mut_slice().into() };
        call(name, op, self.with(read(a))).map(|()| statuses)
    }

    /// For m ≥ n, overwrites the first n rows of B with the X that minimises ‖A·X − B‖.
    ///
    /// The other rows of each column then have the norm of its residual.
    #[doc(alias = "geqrs")]
    pub fn solve_in_place(&self, b: impl AsMatMut<T>) -> Result<()> {
        call("Qr::solve_in_place", Geqrs { is_adjoint: false }, self.with(write(b)))
    }

    /// For m ≥ n, overwrites a view of m rows with the X of least norm for which Aᴴ·X = B.
    ///
    /// B is its first n rows. The others are not read.
    pub fn solve_adjoint_in_place(&self, b: impl AsMatMut<T>) -> Result<()> {
        call("Qr::solve_adjoint_in_place", Geqrs { is_adjoint: true }, self.with(write(b)))
    }
}

/// The X that minimises ‖A·X − B‖, or for a wide A the solution of least norm, through [`Qr`].
///
/// A and B are left as they are. This iterates, and a matrix whose [`Qr::rank_status`] is not ok is
/// an [`ErrorKind::Numerical`](crate::ErrorKind). For a wide A, that names a row.
/// [`Qr::factor_and_solve`] solves without checking the rank.
#[doc(alias("gels", "lstsq"))]
pub fn least_squares<T: Scalar>(a: impl AsMatRef<T>, b: impl AsMatRef<T>) -> Result<Mat<T>> {
    let (name, a) = ("least_squares", a.into_view());
    during(name, || {
        let mut statuses = host_repeated(&[Status::Ok], a.count())?;
        let op = LeastSquares { statuses: statuses.as_mut_slice().into() };
        let x = result(name, op, [read(a), read(b)])?;
        require_ok(&statuses).map(|()| x)
    })
}

/// Renumbers the statuses of a factorization that ran from the diagonal's end to its start.
fn along_diagonal<T: Scalar>(mut statuses: Vec<Status>, taus: MatRef<T>) -> Vec<Status> {
    for (matrix, status) in statuses.iter_mut().enumerate() {
        if let Status::Singular { column } | Status::NonFinite { column } = status {
            let length = taus.matrices(matrix..=matrix).map_or(0, |own| own.rows());
            *column = length.saturating_sub(*column + 1);
        }
    }
    statuses
}
