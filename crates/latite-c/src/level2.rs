//! BLAS of level 2. Banded and packed matrices are given as the array that LAPACK stores.

use latite_core::ops::Dim::{K, N};
use latite_core::ops::{
    BandProduct, BandTriangle, Format, Mirror, PackedUpdate, Triangle, WithVectors,
};

use crate::code::Outcome;
use crate::descriptor::band;
use crate::level3::{gemm, symm, syrk, trsm};
use crate::matrix::{Matrix, Number, Trans, latite_none, latite_real, latite_transpose};

const ONE: Number = Number { re: 1.0, im: 0.0 };

fn mirrored_product(
    mirror: Mirror,
    format: fn(Triangle) -> Format,
    [alpha, beta]: [Number; 2],
    [a, x, y]: [Matrix; 3],
) -> Outcome<(BandProduct, [Matrix; 3])> {
    let (alpha, beta) = (alpha.of_type(a.r#type)?, beta.of_type(a.r#type)?);
    let (a, storage) = a.storing_half(format)?;
    Ok((BandProduct { a, mirror: Some(mirror), alpha, beta }, [storage, x, y]))
}

fn triangular(
    trans: Trans,
    format: fn(Triangle) -> Format,
    solves: bool,
    [a, x]: [Matrix; 2],
) -> Outcome<(BandTriangle, [Matrix; 2])> {
    let (a, storage) = a.storing(format(a.triangle()), trans)?;
    Ok((BandTriangle { a, solves }, [storage, x]))
}

fn packed_update(
    mirror: Mirror,
    alpha: Number,
    has_y: bool,
    [x, y, a]: [Matrix; 3],
) -> Outcome<(PackedUpdate, [Matrix; 3])> {
    let (alpha, (a, storage)) = (alpha.of_type(a.r#type)?, a.storing_half(Format::Packed)?);
    Ok((PackedUpdate { a, mirror, has_y, alpha }, [x, y, storage]))
}

routines! {
    /// y = alpha * A * x + beta * y
    latite_gemv(alpha: Number, a, x, beta: Number, y) =>
        (WithVectors(gemm(alpha, beta, a)?, N), [a, x, y]),

    /// y = alpha * A * x + beta * y, where `a` is one triangle of a symmetric matrix.
    latite_symv(alpha: Number, a, x, beta: Number, y) =>
        (WithVectors(symm(Mirror::Transpose, alpha, beta, a)?, N), [a, x, y]),

    /// y = alpha * A * x + beta * y, where `a` is one triangle of a Hermitian matrix.
    latite_hemv(alpha: Number, a, x, beta: Number, y) =>
        (WithVectors(symm(Mirror::Adjoint, alpha, beta, a)?, N), [a, x, y]),

    /// x = A * x, for a triangular A.
    latite_trmv(a, x) => (WithVectors(trsm(false, ONE, a)?, N), [a, x]),

    /// x = A^-1 * x, for a triangular A.
    latite_trsv(a, x) => (WithVectors(trsm(true, ONE, a)?, N), [a, x]),

    /// A += alpha * x * y^T. For `gerc`, conjugate y.
    latite_ger(alpha: Number, x, y, a) =>
        (WithVectors(gemm(alpha, ONE, a)?, K), [x, latite_transpose(y), a]),

    /// A += alpha * x * x^T, in a triangle.
    latite_syr(alpha: Number, x, a) =>
        (WithVectors(syrk(Mirror::Transpose, alpha, ONE, false, a)?, K), [x, latite_none(), a]),

    /// A += alpha * x * x^H, in a triangle.
    latite_her(alpha: f64, x, a) => {
        let op = WithVectors(syrk(Mirror::Adjoint, latite_real(alpha), ONE, false, a)?, K);
        (op, [x, latite_none(), a])
    },

    /// A += alpha * (x * y^T + y * x^T), in a triangle.
    latite_syr2(alpha: Number, x, y, a) =>
        (WithVectors(syrk(Mirror::Transpose, alpha, ONE, true, a)?, K), [x, y, a]),

    /// A += alpha * x * y^H + conj(alpha) * y * x^H, in a triangle.
    latite_her2(alpha: Number, x, y, a) =>
        (WithVectors(syrk(Mirror::Adjoint, alpha, ONE, true, a)?, K), [x, y, a]),

    /// `latite_gemv` for a band matrix that has `rows` rows, and `above` diagonals above the main one. `a`
    /// has a row for each diagonal, and a column for each of the matrix's columns.
    latite_gbmv(trans: Trans, alpha: Number, a, rows: i64, above: i64, x, beta: Number, y) => {
        let (alpha, beta) = (alpha.of_type(a.r#type)?, beta.of_type(a.r#type)?);
        let (a, storage) = a.storing(band(rows, above)?, trans)?;
        (BandProduct { a, mirror: None, alpha, beta }, [storage, x, y])
    },

    /// `latite_symv` for a band matrix, whose lower or upper triangle `a` holds in band storage.
    latite_sbmv(alpha: Number, a, x, beta: Number, y) =>
        mirrored_product(Mirror::Transpose, Format::BandTriangle, [alpha, beta], [a, x, y])?,

    /// `latite_hemv` for a band matrix, stored as for `latite_sbmv`.
    latite_hbmv(alpha: Number, a, x, beta: Number, y) =>
        mirrored_product(Mirror::Adjoint, Format::BandTriangle, [alpha, beta], [a, x, y])?,

    /// `latite_trmv` for a band matrix, stored as for `latite_sbmv`.
    latite_tbmv(trans: Trans, a, x) => triangular(trans, Format::BandTriangle, false, [a, x])?,

    /// `latite_trsv` for a band matrix, stored as for `latite_sbmv`.
    latite_tbsv(trans: Trans, a, x) => triangular(trans, Format::BandTriangle, true, [a, x])?,

    /// `latite_symv` for a lower or upper triangle that is packed by columns in the vector `a`.
    latite_spmv(alpha: Number, a, x, beta: Number, y) =>
        mirrored_product(Mirror::Transpose, Format::Packed, [alpha, beta], [a, x, y])?,

    /// `latite_hemv` for a triangle that is packed as for `latite_spmv`.
    latite_hpmv(alpha: Number, a, x, beta: Number, y) =>
        mirrored_product(Mirror::Adjoint, Format::Packed, [alpha, beta], [a, x, y])?,

    /// `latite_trmv` for a triangle that is packed as for `latite_spmv`.
    latite_tpmv(trans: Trans, a, x) => triangular(trans, Format::Packed, false, [a, x])?,

    /// `latite_trsv` for a triangle that is packed as for `latite_spmv`.
    latite_tpsv(trans: Trans, a, x) => triangular(trans, Format::Packed, true, [a, x])?,

    /// `latite_syr` for a triangle that is packed as for `latite_spmv`.
    latite_spr(alpha: Number, x, a) =>
        packed_update(Mirror::Transpose, alpha, false, [x, latite_none(), a])?,

    /// `latite_her` for a triangle that is packed as for `latite_spmv`.
    latite_hpr(alpha: f64, x, a) =>
        packed_update(Mirror::Adjoint, latite_real(alpha), false, [x, latite_none(), a])?,

    /// `latite_syr2` for a triangle that is packed as for `latite_spmv`.
    latite_spr2(alpha: Number, x, y, a) =>
        packed_update(Mirror::Transpose, alpha, true, [x, y, a])?,

    /// `latite_her2` for a triangle that is packed as for `latite_spmv`.
    latite_hpr2(alpha: Number, x, y, a) => packed_update(Mirror::Adjoint, alpha, true, [x, y, a])?,
}
