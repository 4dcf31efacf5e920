//! Level 3, and the inverse of a triangle.

use crate::mirrored::{Hermitian, Symmetric};
use crate::prelude::*;

/// C = α·A·B + β·C, for each matrix of a batch. A single A or B serves the whole batch.
///
/// With β = 0 the old C does not matter, and with α = 0 neither do A and B.
///
/// ```
/// use latite::{Device, Mat, gemm};
///
/// let device = Device::best()?;
/// let a = Mat::from_slice(&device, 2, 1, &[3.0f32, 4.0])?;
/// let mut c = Mat::zeros(&device, 1, 1)?;
/// gemm(1.0, a.adjoint(), &a, 0.0, &mut c)?;
/// assert_eq!(c.to_vec()?, [25.0]);
/// # Ok::<(), latite::Error>(())
/// ```
pub fn gemm<T: Scalar>(
    alpha: T,
    a: impl AsMatRef<T>,
    b: impl AsMatRef<T>,
    beta: T,
    c: impl AsMatMut<T>,
) -> Result<()> {
    call("gemm", product(alpha, beta), [read(a), read(b), write(c)])
}

/// Like [`gemm`], but reads and writes only one triangle of a square C.
#[doc(alias = "gemmtr")]
pub fn gemmt<T: Scalar>(
    alpha: T,
    a: impl AsMatRef<T>,
    b: impl AsMatRef<T>,
    beta: T,
    c: TriangularMut<T>,
) -> Result<()> {
    let op = Gemm { triangle: Some(c.triangle), ..product(alpha, beta) };
    call("gemmt", op, [read(a), read(b), write(c.storage)])
}

/// [`gemm`] for a symmetric A. For B·A, transpose B and C.
pub fn symm<T: Scalar>(
    alpha: T,
    a: Symmetric<T>,
    b: impl AsMatRef<T>,
    beta: T,
    c: impl AsMatMut<T>,
) -> Result<()> {
    call("symm", a.0.product(alpha, beta), [read(a.0.stored), read(b), write(c)])
}

/// [`gemm`](crate::gemm) for a Hermitian A. For B·A, transpose all three.
///
/// ```
/// use latite::{Device, Hermitian, Mat, hemm};
///
/// let device = Device::best()?;
/// let a = Mat::from_slice(&device, 2, 2, &[1.0f32, 2.0, f32::NAN, 3.0])?;
/// let b = Mat::from_slice(&device, 2, 1, &[1.0, 10.0])?;
/// let mut c = Mat::zeros(&device, 2, 1)?;
/// hemm(1.0, Hermitian::from_lower(&a), &b, 0.0, &mut c)?;
/// assert_eq!(c.to_vec()?, [21.0, 32.0]);
/// # Ok::<(), latite::Error>(())
/// ```
pub fn hemm<T: Scalar>(
    alpha: T,
    a: Hermitian<T>,
    b: impl AsMatRef<T>,
    beta: T,
    c: impl AsMatMut<T>,
) -> Result<()> {
    call("hemm", a.0.product(alpha, beta), [read(a.0.stored), read(b), write(c)])
}

/// X = α·A·X, for each matrix of a batch. A single A serves the whole batch.
///
/// For X·A, transpose both views.
pub fn trmm<T: Scalar>(alpha: T, a: Triangular<T>, x: impl AsMatMut<T>) -> Result<()> {
    call("trmm", triangular(alpha, a, false), [read(a.storage()), write(x)])
}

/// X = α·A⁻¹·X, for each matrix of a batch. A single A serves the whole batch.
///
/// To solve from the right, X·A⁻¹, transpose both views. A zero on the diagonal gives infinities.
///
/// ```
/// use latite::{Device, Mat, trsm};
///
/// let device = Device::best()?;
/// let a = Mat::from_slice(&device, 2, 2, &[2.0f32, 1.0, f32::NAN, 4.0])?;
/// let mut x = Mat::from_slice(&device, 2, 1, &[2.0, 9.0])?;
/// trsm(1.0, a.lower(), &mut x)?;
/// assert_eq!(x.to_vec()?, [1.0, 2.0]);
/// # Ok::<(), latite::Error>(())
/// ```
pub fn trsm<T: Scalar>(alpha: T, a: Triangular<T>, x: impl AsMatMut<T>) -> Result<()> {
    call("trsm", triangular(alpha, a, true), [read(a.storage()), write(x)])
}

/// C = α·A·Aᵀ + β·C on one triangle, for each matrix of a batch. A single A serves the whole batch.
pub fn syrk<T: Scalar>(alpha: T, a: impl AsMatRef<T>, beta: T, c: TriangularMut<T>) -> Result<()> {
    let op = rank_update(Mirror::Transpose, false, alpha, beta, &c);
    call("syrk", op, [read(a), Operand::NONE, write(c.storage)])
}

/// C = α·A·Aᴴ + β·C, like [`syrk`]. The imaginary parts of C's diagonal are ignored, and become zero.
///
/// ```
/// use latite::{Device, Mat, c32, herk};
///
/// let device = Device::best()?;
/// let a = Mat::from_slice(&device, 1, 1, &[c32::new(3.0, 4.0)])?;
/// let mut c = Mat::zeros(&device, 1, 1)?;
/// herk(1.0, &a, 0.0, c.view_mut().lower())?;
/// assert_eq!(c.to_vec()?, [c32::new(25.0, 0.0)]);
/// # Ok::<(), latite::Error>(())
/// ```
pub fn herk<T: Scalar>(
    alpha: T::RealPart,
    a: impl AsMatRef<T>,
    beta: T::RealPart,
    c: TriangularMut<T>,
) -> Result<()> {
    let op = rank_update(Mirror::Adjoint, false, alpha, beta, &c);
    call("herk", op, [read(a), Operand::NONE, write(c.storage)])
}

/// C = α·A·Bᵀ + α·B·Aᵀ + β·C, like [`syrk`].
pub fn syr2k<T: Scalar>(
    alpha: T,
    a: impl AsMatRef<T>,
    b: impl AsMatRef<T>,
    beta: T,
    c: TriangularMut<T>,
) -> Result<()> {
    let op = rank_update(Mirror::Transpose, true, alpha, beta, &c);
    call("syr2k", op, [read(a), read(b), write(c.storage)])
}

/// C = α·A·Bᴴ + conj(α)·B·Aᴴ + β·C, like [`herk`].
pub fn her2k<T: Scalar>(
    alpha: T,
    a: impl AsMatRef<T>,
    b: impl AsMatRef<T>,
    beta: T::RealPart,
    c: TriangularMut<T>,
) -> Result<()> {
    let op = rank_update(Mirror::Adjoint, true, alpha, beta, &c);
    call("her2k", op, [read(a), read(b), write(c.storage)])
}

/// Overwrites a triangular matrix with its inverse, for each matrix of a batch.
///
/// A zero on the diagonal gives infinities and NaNs, in that matrix alone.
///
/// ```
/// use latite::{Device, Mat, invert_triangular};
///
/// let device = Device::best()?;
/// let mut a = Mat::from_slice(&device, 2, 2, &[2.0f32, 8.0, 0.0, 4.0])?;
/// invert_triangular(a.view_mut().lower())?;
/// assert_eq!(a.to_vec()?, [0.5, -1.0, 0.0, 0.25]);
/// # Ok::<(), latite::Error>(())
/// ```
#[doc(alias = "trtri")]
pub fn invert_triangular<T: Scalar>(a: TriangularMut<T>) -> Result<()> {
    invert("invert_triangular", a, false)
}

/// Like [`invert_triangular`], with a diagonal of ones that is neither read nor written.
pub fn invert_unit_triangular<T: Scalar>(a: TriangularMut<T>) -> Result<()> {
    invert("invert_unit_triangular", a, true)
}

fn invert<T: Scalar>(
    name: &'static str,
    a: TriangularMut<T>,
    has_unit_diagonal: bool,
) -> Result<()> {
    let (triangle, transposition) = (a.triangle, Transposition::None);
    let op = Trtri(ops::Triangular { triangle, has_unit_diagonal, transposition });
    call(name, op, [write(a.storage)])
}

pub(super) fn product<T: Scalar>(alpha: T, beta: T) -> Gemm {
    Gemm { alpha: alpha.to_c64(), beta: beta.to_c64(), triangle: None }
}

pub(super) fn triangular<T: Scalar>(alpha: T, a: Triangular<T>, solves: bool) -> Trsm {
    Trsm { a: a.structure(), solves, alpha: alpha.to_c64() }
}

pub(super) fn rank_update<T>(
    mirror: Mirror,
    has_b: bool,
    alpha: impl Scalar,
    beta: impl Scalar,
    c: &TriangularMut<T>,
) -> Syrk {
    Syrk { triangle: c.triangle, mirror, has_b, alpha: alpha.to_c64(), beta: beta.to_c64() }
}
