//! Level 1. The routines that work element by element take matrices as well as vectors.

use super::rotation::Rotation;
use crate::prelude::*;

/// Y += α·X, for each matrix of a batch. A single X serves the whole batch.
///
/// ```
/// use latite::{Device, Mat, axpy};
///
/// let device = Device::best()?;
/// let x = Mat::from_slice(&device, 2, 1, &[1.0f32, 2.0])?;
/// let mut y = Mat::from_slice(&device, 2, 1, &[10.0, 20.0])?;
/// axpy(3.0, x.view().reverse_rows(), &mut y)?;
/// assert_eq!(y.to_vec()?, [16.0, 23.0]);
/// # Ok::<(), latite::Error>(())
/// ```
pub fn axpy<T: Scalar>(alpha: T, x: impl AsMatRef<T>, y: impl AsMatMut<T>) -> Result<()> {
    call("axpy", Elementwise::Axpy(alpha.to_c64()), [read(x), write(y)])
}

/// X = α·X. As in the reference BLAS, a NaN survives α = 0. A real α scales each part alone.
pub fn scal<T: Scalar>(alpha: T, x: impl AsMatMut<T>) -> Result<()> {
    call("scal", Elementwise::Scal(alpha.to_c64()), [write(x)])
}

/// B = α·A, between any two layouts. So with `a.transpose()` or `a.adjoint()` it transposes.
#[doc(alias("geam", "transpose"))]
pub fn omatcopy<T: Scalar>(alpha: T, a: impl AsMatRef<T>, b: impl AsMatMut<T>) -> Result<()> {
    call("omatcopy", Lacpy { alpha: alpha.to_c64() }, [read(a), write(b)])
}

/// Z = α·X∘Y + β·Z, where ∘ multiplies element by element. With β = 0 the old Z does not matter.
#[doc(alias = "had")]
pub fn hadamard<T: Scalar>(
    alpha: T,
    x: impl AsMatRef<T>,
    y: impl AsMatRef<T>,
    beta: T,
    z: impl AsMatMut<T>,
) -> Result<()> {
    let op = Elementwise::Hadamard(alpha.to_c64(), beta.to_c64());
    call("hadamard", op, [read(x), read(y), write(z)])
}

/// Exchanges the elements of X and Y.
pub fn swap<T: Scalar>(x: impl AsMatMut<T>, y: impl AsMatMut<T>) -> Result<()> {
    call("swap", Elementwise::Swap, [write(x), write(y)])
}

/// Rotates each pair of elements: (x, y) becomes (c·x + s·y, c·y − conj(s)·x).
///
/// ```
/// use latite::{Device, Mat, rot, rotg};
///
/// let device = Device::best()?;
/// let mut a = Mat::from_slice(&device, 2, 2, &[3.0f32, 4.0, 5.0, 0.0])?;
/// let (rotation, _) = rotg(3.0, 4.0);
/// let (top, bottom) = a.view_mut().split_at_row(1)?;
/// rot(rotation, top, bottom)?;
/// let errors = a.to_vec()?.into_iter().zip([5.0, 0.0, 3.0, -4.0]).map(|(a, b)| a - b);
/// assert!(errors.map(f32::abs).all(|error| error < 1e-6));
/// # Ok::<(), latite::Error>(())
/// ```
pub fn rot<T: Scalar>(
    rotation: Rotation<T>,
    x: impl AsMatMut<T>,
    y: impl AsMatMut<T>,
) -> Result<()> {
    let op = Elementwise::rotation(rotation.cosine.to_c64(), rotation.sine.to_c64());
    call("rot", op, [write(x), write(y)])
}

/// Multiplies each pair of elements (x, y) by a 2×2 matrix that is given by rows, such as that of
/// [`rotmg`](crate::rotmg).
pub fn rotm<T: Scalar>(
    matrix: [[T; 2]; 2],
    x: impl AsMatMut<T>,
    y: impl AsMatMut<T>,
) -> Result<()> {
    call("rotm", Elementwise::Rot(matrix.map(|row| row.map(T::to_c64))), [write(x), write(y)])
}

/// xᵀ·y, as a 1×1 matrix for each pair of a batch. It does not wait. For xᴴ·y, conjugate the view of x.
///
/// A single vector on either side serves the whole batch.
///
/// ```
/// use latite::{Device, Mat, dot};
///
/// let device = Device::best()?;
/// let x = Mat::from_slice(&device, 2, 1, &[3.0f32, 4.0])?;
/// assert_eq!(dot(&x, &x)?.to_vec()?, [25.0]);
/// # Ok::<(), latite::Error>(())
/// ```
#[doc(alias("dotu", "dotc"))]
pub fn dot<T: Scalar>(x: impl AsMatRef<T>, y: impl AsMatRef<T>) -> Result<Mat<T>> {
    result("dot", Reduce(Measure::Dot), [read(x), read(y)])
}

/// The sum of a vector's elements, like [`dot`].
pub fn sum<T: Scalar>(x: impl AsMatRef<T>) -> Result<Mat<T>> {
    result("sum", Reduce(Measure::Sum), [read(x)])
}

/// The sum of |re| + |im| over a vector's elements, like [`dot`].
pub fn asum<T: Scalar>(x: impl AsMatRef<T>) -> Result<Mat<T::RealPart>> {
    result("asum", Reduce(Measure::AbsoluteSum), [read(x)])
}

/// The Euclidean norm, like [`dot`]. It neither overflows nor underflows on the way.
pub fn nrm2<T: Scalar>(x: impl AsMatRef<T>) -> Result<Mat<T::RealPart>> {
    result("nrm2", Reduce(Measure::Norm), [read(x)])
}

/// Waits, and returns for each vector the index, from 0, of the element with the largest |re| + |im|.
///
/// The first NaN wins if there is one, and otherwise the first of equal elements. An empty vector
/// gives `None`.
///
/// ```
/// use latite::{Device, Mat, iamax};
///
/// let device = Device::best()?;
/// let x = Mat::from_slice(&device, 3, 1, &[1.0f32, -5.0, 5.0])?;
/// assert_eq!(iamax(&x)?, [Some(1)]);
/// # Ok::<(), latite::Error>(())
/// ```
pub fn iamax<T: Scalar>(x: impl AsMatRef<T>) -> Result<Vec<Option<usize>>> {
    indices("iamax", Measure::LargestMagnitude, x)
}

/// Like [`iamax`], for the least |re| + |im|.
#[doc(alias = "amin")]
pub fn iamin<T: Scalar>(x: impl AsMatRef<T>) -> Result<Vec<Option<usize>>> {
    indices("iamin", Measure::LeastMagnitude, x)
}

/// Like [`iamax`], for the largest real part.
#[doc(alias = "max")]
pub fn imax<T: Scalar>(x: impl AsMatRef<T>) -> Result<Vec<Option<usize>>> {
    indices("imax", Measure::Largest, x)
}

/// Like [`iamax`], for the least real part.
#[doc(alias = "min")]
pub fn imin<T: Scalar>(x: impl AsMatRef<T>) -> Result<Vec<Option<usize>>> {
    indices("imin", Measure::Least, x)
}

fn indices<T: Scalar>(
    name: &'static str,
    measure: Measure,
    x: impl AsMatRef<T>,
) -> Result<Vec<Option<usize>>> {
    let pairs = result(name, Reduce(measure), [read(x)])?;
    during(name, || host_collect(Reduce::indices(&pairs.to_vec()?)))
}
