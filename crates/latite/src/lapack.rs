//! LAPACK's routines with every result in the caller's memory, pivots and statuses too.
//!
//! None of them waits for the device, except [`geev`], [`gees`] and [`expm`] on large matrices. Use
//! them to keep a pipeline on the device, or to reuse memory from call to call. [`Lu`](crate::Lu) and its
//! kin are simpler otherwise.
//!
//! ```
//! use latite::{Device, Mat, lapack};
//!
//! let device = Device::best()?;
//! let mut a = Mat::from_slice(&device, 2, 2, &[0.0f32, 2.0, 1.0, 0.0])?;
//! let mut b = Mat::from_slice(&device, 2, 1, &[3.0, 8.0])?;
//! let (mut pivots, mut info) = (Mat::zeros(&device, 2, 1)?, Mat::zeros(&device, 1, 1)?);
//! lapack::gesv(&mut a, &mut pivots, &mut b, &mut info)?;
//! assert_eq!((b.to_vec()?, pivots.to_vec()?, info.to_vec()?), (vec![4.0, 3.0], vec![1, 1], vec![0]));
//! # Ok::<(), latite::Error>(())
//! ```
//!
//! Pivots, taus and values are a column for each matrix. Pivots count from 0. A matrix with a pivot
//! outside its range gets NaN for its results.
//!
//! # Info
//!
//! `info` is a 1×1 matrix of `i32` for each matrix.
//!
//! | value | meaning |
//! | --- | --- |
//! | 0 | Success |
//! | −k | Column k, counted from 1, holds or comes to a NaN or an infinity |
//! | k, in a factorization | Pivot k is zero, or the minor of order k is not positive |
//! | 1 or 2, in a spectrum | A result overflows, or the iteration did not converge |

use crate::cholesky::stored_lower;
use crate::mirrored::Hermitian;
use crate::prelude::*;
use crate::spectral::EigenOptions;

const PIVOTS: Pivots = Pivots::counted_from(0);

/// Overwrites A with the factors of P·A = L·U.
pub fn getrf<T: Scalar>(
    a: impl AsMatMut<T>,
    pivots: impl AsMatMut<i32>,
    info: impl AsMatMut<i32>,
) -> Result<()> {
    call("getrf", Diagnosed(Getrf::PIVOTED), [write(a), write(pivots), write(info)])
}

/// Overwrites B with A⁻¹·B, from what [`getrf`] left.
pub fn getrs<T: Scalar>(
    factors: impl AsMatRef<T>,
    pivots: impl AsMatRef<i32>,
    b: impl AsMatMut<T>,
) -> Result<()> {
    let op = Getrs { pivots: PIVOTS, transposition: Transposition::None };
    call("getrs", op, [read(factors), read(pivots), write(b)])
}

/// [`getrf`] and [`getrs`] in one call, which reads a small matrix only once.
pub fn gesv<T: Scalar>(
    a: impl AsMatMut<T>,
    pivots: impl AsMatMut<i32>,
    b: impl AsMatMut<T>,
    info: impl AsMatMut<i32>,
) -> Result<()> {
    call("gesv", Diagnosed(Gesv { base: 0 }), [write(a), write(b), write(pivots), write(info)])
}

/// Writes A⁻¹, from what [`getrf`] left.
pub fn getri<T: Scalar>(
    factors: impl AsMatRef<T>,
    pivots: impl AsMatRef<i32>,
    inverse: impl AsMatMut<T>,
) -> Result<()> {
    let op = Getri { pivots: PIVOTS, is_from_the_left: false };
    call("getri", op, [read(factors), read(pivots), write(inverse)])
}

/// Writes each determinant as a sign and the logarithm of a modulus, from what [`getrf`] left.
pub fn slogdet<T: Scalar>(
    factors: impl AsMatRef<T>,
    pivots: impl AsMatRef<i32>,
    signs: impl AsMatMut<T>,
    logarithms: impl AsMatMut<T::RealPart>,
) -> Result<()> {
    let op = Det { pivots: Some(PIVOTS), is_logarithm: true };
    call("slogdet", op, [read(factors), read(pivots), write(signs), write(logarithms)])
}

/// Overwrites a lower triangle of A = L·Lᴴ with L, or an upper one with Lᴴ.
pub fn potrf<T: Scalar>(a: TriangularMut<T>, info: impl AsMatMut<i32>) -> Result<()> {
    call("potrf", Potrf(a.triangle), [write(a.storage), write(info)])
}

/// Overwrites B with A⁻¹·B, from the triangle that [`potrf`] left.
pub fn potrs<T: Scalar>(factor: Triangular<T>, b: impl AsMatMut<T>) -> Result<()> {
    call(
        "potrs",
        Potrs(Triangle::Lower),
        [read(during("potrs", || stored_lower(factor))?), write(b)],
    )
}

/// [`potrf`] and [`potrs`] in one call, which reads a small matrix only once.
pub fn posv<T: Scalar>(
    a: TriangularMut<T>,
    b: impl AsMatMut<T>,
    info: impl AsMatMut<i32>,
) -> Result<()> {
    call("posv", Posv(a.triangle), [write(a.storage), write(b), write(info)])
}

/// Overwrites A with the factors of A = Q·R, which [`Qr::from_factors`](crate::Qr::from_factors) takes.
pub fn geqrf<T: Scalar>(
    a: impl AsMatMut<T>,
    taus: impl AsMatMut<T>,
    info: impl AsMatMut<i32>,
) -> Result<()> {
    let op = Diagnosed(Geqrf { kind: QrKind::Qr, allows_singular: false });
    call("geqrf", op, [write(a), write(taus), write(info)])
}

/// Overwrites A with its factors, and B with the least-squares solution or that of least norm.
///
/// B has max(m, n) rows, of which the first m go in and the first n come out. A must have full rank.
pub fn gels<T: Scalar>(
    a: impl AsMatMut<T>,
    b: impl AsMatMut<T>,
    info: impl AsMatMut<i32>,
) -> Result<()> {
    let op = Diagnosed(Gels { is_tall: false });
    call("gels", op, [write(a), write(b), Operand::NONE, write(info)])
}

/// Writes A's eigenvalues in ascending order and, if there is room for them, its eigenvectors.
#[doc(alias = "heevd")]
pub fn syevd<T: Scalar>(
    a: Hermitian<T>,
    values: impl AsMatMut<T::RealPart>,
    vectors: Option<MatMut<T>>,
    info: impl AsMatMut<i32>,
) -> Result<()> {
    let op = Syevd { triangle: a.0.triangle, generalized: None, has_vectors: vectors.is_some() };
    call("syevd", op, [read(a.0.stored), Operand::NONE, write(values), vectors.into(), write(info)])
}

/// Writes what [`Eigen::new`](crate::Eigen::new) finds: the vectors only if there is room for them.
pub fn geev<T: Scalar>(
    a: impl AsMatRef<T>,
    values: impl AsMatMut<T::Complex>,
    vectors: Option<MatMut<T::Complex>>,
    info: impl AsMatMut<i32>,
) -> Result<()> {
    let EigenOptions(op) = EigenOptions::default().vectors(vectors.is_some());
    call("geev", op, [read(a), write(values), Operand::NONE, vectors.into(), write(info)])
}

/// Writes what [`Schur::new`](crate::Schur::new) finds: Z only if there is room for it.
pub fn gees<T: Scalar>(
    a: impl AsMatRef<T>,
    t: impl AsMatMut<T>,
    z: Option<MatMut<T>>,
    values: impl AsMatMut<T::Complex>,
    info: impl AsMatMut<i32>,
) -> Result<()> {
    let op = Gees { is_complex: false, sort: None };
    call("gees", op, [read(a), write(t), z.into(), write(values), Operand::NONE, write(info)])
}

/// Writes what [`expm`](crate::expm) finds.
pub fn expm<T: Scalar>(
    a: impl AsMatRef<T>,
    x: impl AsMatMut<T>,
    info: impl AsMatMut<i32>,
) -> Result<()> {
    let op = Expm { has_direction: false };
    call("expm", op, [read(a), Operand::NONE, write(x), Operand::NONE, write(info)])
}

/// Writes A's singular values in descending order and, if there is room for them, U and V.
///
/// Each of those has min(m, n) columns, or is square. For LAPACK's `vt`, pass its adjoint as V.
pub fn gesdd<T: Scalar>(
    a: impl AsMatRef<T>,
    values: impl AsMatMut<T::RealPart>,
    vectors: Option<(MatMut<T>, MatMut<T>)>,
    info: impl AsMatMut<i32>,
) -> Result<()> {
    let (u, v) = vectors.unzip();
    let columns = |side: &Option<MatMut<T>>| match side {
        None => Vectors::None,
        Some(side) if Batch::from(side.view()).is_square() => Vectors::Full,
        Some(_) => Vectors::Thin,
    };
    let op = Gesdd { vectors: [columns(&u), columns(&v)], gives_vh: false };
    call("gesdd", op, [read(a), u.into(), write(values), v.into(), write(info)])
}

/// Writes the X and the ranks that [`Svd::solve`](crate::Svd::solve) and [`Svd::rank`](crate::Svd::rank) give.
pub fn gelsd<T: Scalar>(
    a: impl AsMatRef<T>,
    b: impl AsMatRef<T>,
    tolerance: Option<f64>,
    x: impl AsMatMut<T>,
    ranks: impl AsMatMut<i32>,
    info: impl AsMatMut<i32>,
) -> Result<()> {
    let op = Gelsd { tolerance: tolerance.into(), has_b: true, has_details: true };
    let [residuals, values] = [Operand::NONE; 2];
    call("gelsd", op, [read(a), read(b), write(x), residuals, write(ranks), values, write(info)])
}
