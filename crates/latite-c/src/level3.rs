//! BLAS of level 3. For the right side, transpose every operand.

use latite_core::ops::{Gemm, Mirror, Symm, Syrk, Trsm};

use crate::code::Outcome;
use crate::matrix::{Matrix, Number, latite_none, latite_real};

pub(crate) fn gemm(alpha: Number, beta: Number, a: Matrix) -> Outcome<Gemm> {
    Ok(Gemm { alpha: alpha.of_type(a.r#type)?, beta: beta.of_type(a.r#type)?, triangle: None })
}

pub(crate) fn symm(mirror: Mirror, alpha: Number, beta: Number, a: Matrix) -> Outcome<Symm> {
    let Gemm { alpha, beta, .. } = gemm(alpha, beta, a)?;
    Ok(Symm { triangle: a.triangle(), mirror, alpha, beta })
}

pub(crate) fn syrk(
    mirror: Mirror,
    alpha: Number,
    beta: Number,
    has_b: bool,
    c: Matrix,
) -> Outcome<Syrk> {
    let Gemm { alpha, beta, .. } = gemm(alpha, beta, c)?;
    Ok(Syrk { triangle: c.triangle(), mirror, has_b, alpha, beta })
}

pub(crate) fn trsm(solves: bool, alpha: Number, a: Matrix) -> Outcome<Trsm> {
    Ok(Trsm { a: a.triangular(), solves, alpha: alpha.of_type(a.r#type)? })
}

routines! {
    /// C = alpha * A * B + beta * C. With beta = 0, C is not read.
    latite_gemm(alpha: Number, a, b, beta: Number, c) => (gemm(alpha, beta, a)?, [a, b, c]),

    /// `latite_gemm` in one triangle of C.
    latite_gemmt(alpha: Number, a, b, beta: Number, c) =>
        (Gemm { triangle: Some(c.triangle()), ..gemm(alpha, beta, a)? }, [a, b, c]),

    /// `latite_gemm` where `a` is one triangle of a symmetric matrix.
    latite_symm(alpha: Number, a, b, beta: Number, c) =>
        (symm(Mirror::Transpose, alpha, beta, a)?, [a, b, c]),

    /// `latite_gemm` where `a` is one triangle of a Hermitian matrix.
    latite_hemm(alpha: Number, a, b, beta: Number, c) =>
        (symm(Mirror::Adjoint, alpha, beta, a)?, [a, b, c]),

    /// C = alpha * A * A^T + beta * C, in a triangle.
    latite_syrk(alpha: Number, a, beta: Number, c) =>
        (syrk(Mirror::Transpose, alpha, beta, false, c)?, [a, latite_none(), c]),

    /// C = alpha * A * A^H + beta * C, in a triangle.
    latite_herk(alpha: f64, a, beta: f64, c) => {
        let op = syrk(Mirror::Adjoint, latite_real(alpha), latite_real(beta), false, c)?;
        (op, [a, latite_none(), c])
    },

    /// C = alpha * (A * B^T + B * A^T) + beta * C, in a triangle.
    latite_syr2k(alpha: Number, a, b, beta: Number, c) =>
        (syrk(Mirror::Transpose, alpha, beta, true, c)?, [a, b, c]),

    /// C = alpha * A * B^H + conj(alpha) * B * A^H + beta * C, in a triangle.
    latite_her2k(alpha: Number, a, b, beta: f64, c) =>
        (syrk(Mirror::Adjoint, alpha, latite_real(beta), true, c)?, [a, b, c]),

    /// X = alpha * A * X, for a triangular A.
    latite_trmm(alpha: Number, a, x) => (trsm(false, alpha, a)?, [a, x]),

    /// X = alpha * A^-1 * X, for a triangular A.
    latite_trsm(alpha: Number, a, x) => (trsm(true, alpha, a)?, [a, x]),
}
