//! Eigenproblems and the SVD.

use latite_core::ops::{
    Gees, Geev, Gelsd, Generalized, Gesdd, MatrixRank, Region, Syevd, Sygst, Trsen, Vectors,
};

use crate::code::{Outcome, bad};
use crate::matrix::latite_none;

fn problem(itype: i32) -> Outcome<Generalized> {
    let problem = usize::try_from(itype).ok().and_then(Generalized::of_type);
    problem.map_or_else(|| bad(format!("itype is {itype}, and must be 1, 2 or 3")), Ok)
}

fn region(sort: i32) -> Outcome<Option<Region>> {
    match usize::try_from(sort).ok().and_then(Region::of_number) {
        None if sort != 0 => bad(format!("sort is {sort}, and must be from 0 to 4")),
        region => Ok(region),
    }
}

fn unless_negative(tolerance: f64) -> Option<f64> {
    if tolerance < 0.0 { None } else { Some(tolerance) }
}

routines! {
    /// The real eigenvalues, as an ascending column, of the Hermitian matrix of which `a` is one triangle.
    /// `vectors` is optional, and may overwrite A, which is otherwise left as it is. This is also `heevd`.
    ///
    /// In an eigenproblem, an SVD or a reduction, a status of 1 says that a result overflows, and 2 that an
    /// iteration did not converge.
    latite_syevd(a, values, vectors, statuses) => {
        let op =
            Syevd { triangle: a.triangle(), generalized: None, has_vectors: vectors.is_given() };
        (op, [a, latite_none(), values, vectors, statuses])
    },

    /// `latite_syevd` for A * x = w * B * x, A * B * x = w * x or B * A * x = w * x, by an `itype` of 1, 2
    /// or 3. `factor` is what `latite_potrf` made of B. This is also `hegvd`.
    latite_sygvd(itype: i32, a, factor, values, vectors, statuses) => {
        let generalized = Some((problem(itype)?, factor.triangle()));
        let op = Syevd { triangle: a.triangle(), generalized, has_vectors: vectors.is_given() };
        (op, [a, factor, values, vectors, statuses])
    },

    /// Overwrites a triangle of A with that of the standard form of `latite_sygvd`'s problem. This is also
    /// `hegst`.
    latite_sygst(itype: i32, a, factor) => {
        let (of_factor, triangle) = (factor.triangle(), a.triangle());
        (Sygst { problem: problem(itype)?, of_factor, triangle }, [factor, a])
    },

    /// The eigenvalues of a square matrix, and optionally its right eigenvectors. Both are complex, whatever
    /// A is. This balances a copy of A first, as LAPACK does. On a GPU it waits only above order 128.
    latite_geev(a, values, vectors, statuses) => {
        let op = Geev { balances: true, has_vectors: vectors.is_given(), has_left: false };
        (op, [a, values, latite_none(), vectors, statuses])
    },

    /// `latite_geev`, but with a `balance` of 0 it neither permutes nor scales A first.
    latite_geevx(balance: i32, a, values, vectors, statuses) => {
        let op = Geev { balances: balance != 0, has_vectors: vectors.is_given(), has_left: false };
        (op, [a, values, latite_none(), vectors, statuses])
    },

    /// `latite_geevx` with left eigenvectors too, for which y^H * A = w * y^H. Either side is optional.
    latite_geev_left(balance: i32, a, values, left, right, statuses) => {
        let op = Geev { balances: balance != 0, has_vectors: right.is_given(), has_left: left.is_given() };
        (op, [a, values, left, right, statuses])
    },

    /// The Schur form A = Z * T * Z^H. T may overwrite A, which is otherwise left as it is. A real T has a
    /// block of order 2 for each conjugate pair; for a triangle, give a real A a complex T and Z. `z` and the
    /// complex `values` are optional.
    ///
    /// A `sort` from 1 to 4 puts first the eigenvalues with a negative real part, the others, those with a
    /// modulus up to 1, or the others. The optional `counts` then get their number, as an integer for each
    /// matrix. A `sort` of 0 leaves them in no order. A status of 3 says that two were too close to exchange.
    latite_gees(sort: i32, a, t, z, values, counts, statuses) =>
        (Gees { is_complex: t.is_complex(), sort: region(sort)? }, [a, t, z, values, counts, statuses]),

    /// Moves the eigenvalues of a Schur form whose integers in the column `marks` are not 0 to its top, in
    /// T and Z themselves. A real form's conjugate pair is marked if either value is. The rest is as in
    /// `latite_gees`.
    latite_trsen(marks, t, z, values, counts, statuses) =>
        (Trsen, [t, z, marks, t, z, values, counts, statuses]),

    /// A = U * S * Vh, with real, descending values. Each of U and Vh is thin for the whole batch or square
    /// for the whole batch, or both are left out. A is left as it is.
    latite_gesdd(a, values, u, vh, statuses) => {
        let vectors = [u, vh].map(|side| match side.is_given() {
            false => Vectors::None,
            true if side.is_square() => Vectors::Full,
            true => Vectors::Thin,
        });
        (Gesdd { vectors, gives_vh: true }, [a, u, values, vh, statuses])
    },

    /// The X of least norm among those that minimise |A * X - B|, or with no B the pseudo-inverse. Singular
    /// values up to `tolerance` times the largest count as zero; a negative one asks for the default,
    /// which is eps * max(m, n) in double precision and keeps all that single precision can resolve.
    /// A and B are left as they are. `values`, and `ranks` with an integer for each matrix, are optional.
    latite_gelsd(a, b, tolerance: f64, x, values, ranks, statuses) => {
        let tolerance = unless_negative(tolerance).into();
        let op = Gelsd { tolerance, has_b: b.is_given(), has_details: true };
        (op, [a, b, x, latite_none(), ranks, values, statuses])
    },

    /// Counts each matrix's singular values that exceed `tolerance` times its largest, into `ranks`, which
    /// has an integer for each matrix. A negative tolerance asks for the default of `latite_gelsd`.
    latite_matrix_rank(a, tolerance: f64, ranks, statuses) =>
        (MatrixRank(unless_negative(tolerance).into()), [a, ranks, statuses]),
}
