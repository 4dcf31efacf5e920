//! The routines of level 1 that work element by element. They take matrices as well as vectors.

use super::copy;
use crate::base::{Error, Result, Scalar, c64, during};
use crate::kernels::elementwise::map::{Mapping, Operation};
use crate::matrix::{MatMut, MatRef};
use crate::view::View;
use crate::{Rotation, trace};

/// Y += α·X, for each matrix of a batch. A single X serves the whole batch.
///
/// ```
/// use latite::{Device, Mat, axpy};
///
/// let device = Device::best()?;
/// let x = Mat::from_slice(&device, 2, 1, &[1.0f32, 2.0])?;
/// let mut y = Mat::from_slice(&device, 2, 1, &[10.0, 20.0])?;
/// axpy(3.0, x.view().reverse_rows(), y.view_mut())?;
/// assert_eq!(y.to_vec()?, [16.0, 23.0]);
/// # Ok::<(), latite::Error>(())
/// ```
pub fn axpy<T: Scalar>(alpha: T, x: MatRef<T>, y: MatMut<T>) -> Result<()> {
    during("axpy", || map(Operation::Add(alpha.to_c64()), x.view, y.view))
}

/// X = α·X. As in the reference BLAS, a NaN survives α = 0. A real α scales each part alone.
pub fn scal<T: Scalar>(alpha: T, x: MatMut<T>) -> Result<()> {
    during("scal", || map(Operation::Multiply(alpha.to_c64()), x.view, x.view))
}

/// B = α·A, between any two layouts. So with `a.transpose()` or `a.adjoint()` it transposes.
#[doc(alias("geam", "transpose"))]
pub fn omatcopy<T: Scalar>(alpha: T, a: MatRef<T>, b: MatMut<T>) -> Result<()> {
    during("omatcopy", || copy(alpha.to_c64(), a.view, b.view))
}

/// Z = α·X∘Y + β·Z, where ∘ multiplies element by element. With β = 0 the old Z does not matter.
#[doc(alias = "had")]
pub fn hadamard<T: Scalar>(
    alpha: T,
    x: MatRef<T>,
    y: MatRef<T>,
    beta: T,
    z: MatMut<T>,
) -> Result<()> {
    let operation = Operation::Hadamard(alpha.to_c64(), y.view, beta.to_c64());
    during("hadamard", || map(operation, x.view, z.view))
}

/// Exchanges the elements of X and Y.
pub fn swap<T: Scalar>(x: MatMut<T>, y: MatMut<T>) -> Result<()> {
    during("swap", || map(Operation::Swap, x.view, y.view))
}

/// Turns each pair of elements: (x, y) becomes (c·x + s·y, c·y − conj(s)·x).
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
pub fn rot<T: Scalar>(rotation: Rotation<T>, x: MatMut<T>, y: MatMut<T>) -> Result<()> {
    let (c, s) = (rotation.cosine.to_c64(), rotation.sine.to_c64());
    during("rot", || map(Operation::Transform([[c, s], [-s.conj(), c]]), x.view, y.view))
}

/// Multiplies each pair of elements (x, y) by a 2×2 matrix that is given by rows, such as that of
/// [`rotmg`](crate::rotmg).
pub fn rotm<T: Scalar>(matrix: [[T; 2]; 2], x: MatMut<T>, y: MatMut<T>) -> Result<()> {
    let operation = Operation::Transform(matrix.map(|row| row.map(T::to_c64)));
    during("rotm", || map(operation, x.view, y.view))
}

pub(crate) fn map<'a>(operation: Operation<'a>, x: View<'a>, z: View<'a>) -> Result<()> {
    let paired = |input: View<'a>| {
        let paired = input.paired_with(&z)?;
        if (input.rows(), input.cols()) != (z.rows(), z.cols()) {
            return Err(Error::shape(format!("one operand is {input} and another is {z}")));
        }
        Ok(paired)
    };
    let (name, operation, writes_x) = match operation {
        Operation::Scale(_) | Operation::Multiply(_) => ("scal", operation, false),
        Operation::Add(_) => ("axpy", operation, false),
        Operation::Hadamard(alpha, y, beta) => {
            ("had", Operation::Hadamard(alpha, paired(y)?, beta), false)
        }
        Operation::Swap => ("swap", operation, true),
        Operation::Transform(_) => ("rot", operation, true),
    };
    if writes_x && x.count() != z.count() {
        let message = format!("X has {} matrices and Y has {}", x.count(), z.count());
        return Err(Error::shape(message));
    }
    let x = paired(x)?;
    if matches!(operation, Operation::Add(c64::ZERO)) || z.is_empty() {
        return Ok(());
    }
    let mapping = Mapping::new(operation, x, z);
    trace::note_on_vectors(name, &z, [z.layout.elements(), 1], || mapping.is_aligned());
    mapping.run()
}
