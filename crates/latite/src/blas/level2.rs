//! Level 2 for full matrices, which is level 3 with an extent of 1.

use latite_core::ops::Dim::{K, N};

use super::level3::{product, rank_update, triangular};
use crate::mirrored::{Hermitian, Symmetric};
use crate::prelude::*;

/// [`gemm`](crate::gemm) for an X and a Y that are one column.
pub fn gemv<T: Scalar>(
    alpha: T,
    a: impl AsMatRef<T>,
    x: impl AsMatRef<T>,
    beta: T,
    y: impl AsMatMut<T>,
) -> Result<()> {
    call("gemv", WithVectors(product(alpha, beta), N), [read(a), read(x), write(y)])
}

/// [`symm`](crate::symm) for an X and a Y that are one column.
pub fn symv<T: Scalar>(
    alpha: T,
    a: Symmetric<T>,
    x: impl AsMatRef<T>,
    beta: T,
    y: impl AsMatMut<T>,
) -> Result<()> {
    call("symv", WithVectors(a.0.product(alpha, beta), N), [read(a.0.stored), read(x), write(y)])
}

/// [`hemm`](crate::hemm) for an X and a Y that are one column.
pub fn hemv<T: Scalar>(
    alpha: T,
    a: Hermitian<T>,
    x: impl AsMatRef<T>,
    beta: T,
    y: impl AsMatMut<T>,
) -> Result<()> {
    call("hemv", WithVectors(a.0.product(alpha, beta), N), [read(a.0.stored), read(x), write(y)])
}

/// [`trmm`](crate::trmm) for an X that is one column.
pub fn trmv<T: Scalar>(a: Triangular<T>, x: impl AsMatMut<T>) -> Result<()> {
    call("trmv", WithVectors(triangular(T::ONE, a, false), N), [read(a.storage()), write(x)])
}

/// [`trsm`](crate::trsm) for an X that is one column.
pub fn trsv<T: Scalar>(a: Triangular<T>, x: impl AsMatMut<T>) -> Result<()> {
    call("trsv", WithVectors(triangular(T::ONE, a, true), N), [read(a.storage()), write(x)])
}

/// A += α·x·yᵀ, for an X and a Y that are one column. For x·yᴴ, conjugate the view of y.
///
/// ```
/// use latite::{Device, Mat, ger};
///
/// let device = Device::best()?;
/// let x = Mat::from_slice(&device, 2, 1, &[1.0f32, 10.0])?;
/// let mut a = Mat::zeros(&device, 2, 2)?;
/// ger(2.0, &x, x.view().reverse_rows(), &mut a)?;
/// assert_eq!(a.to_vec()?, [20.0, 200.0, 2.0, 20.0]);
/// # Ok::<(), latite::Error>(())
/// ```
#[doc(alias("geru", "gerc"))]
pub fn ger<T: Scalar>(
    alpha: T,
    x: impl AsMatRef<T>,
    y: impl AsMatRef<T>,
    a: impl AsMatMut<T>,
) -> Result<()> {
    let op = product(alpha, T::ONE);
    call("ger", WithVectors(op, K), [read(x), read(y.into_view().transpose()), write(a)])
}

/// [`syrk`](crate::syrk) with β = 1, for an X that is one column.
pub fn syr<T: Scalar>(alpha: T, x: impl AsMatRef<T>, a: TriangularMut<T>) -> Result<()> {
    let op = rank_update(Mirror::Transpose, false, alpha, T::ONE, &a);
    call("syr", WithVectors(op, K), [read(x), Operand::NONE, write(a.storage)])
}

/// [`herk`](crate::herk) with β = 1, for an X that is one column.
pub fn her<T: Scalar>(alpha: T::RealPart, x: impl AsMatRef<T>, a: TriangularMut<T>) -> Result<()> {
    let op = rank_update(Mirror::Adjoint, false, alpha, T::ONE, &a);
    call("her", WithVectors(op, K), [read(x), Operand::NONE, write(a.storage)])
}

/// [`syr2k`](crate::syr2k) with β = 1, for an X and a Y that are one column.
pub fn syr2<T: Scalar>(
    alpha: T,
    x: impl AsMatRef<T>,
    y: impl AsMatRef<T>,
    a: TriangularMut<T>,
) -> Result<()> {
    let op = rank_update(Mirror::Transpose, true, alpha, T::ONE, &a);
    call("syr2", WithVectors(op, K), [read(x), read(y), write(a.storage)])
}

/// [`her2k`](crate::her2k) with β = 1, for an X and a Y that are one column.
pub fn her2<T: Scalar>(
    alpha: T,
    x: impl AsMatRef<T>,
    y: impl AsMatRef<T>,
    a: TriangularMut<T>,
) -> Result<()> {
    let op = rank_update(Mirror::Adjoint, true, alpha, T::ONE, &a);
    call("her2", WithVectors(op, K), [read(x), read(y), write(a.storage)])
}
