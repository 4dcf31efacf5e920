//! Functions of a matrix, and Sylvester's equation.
//!
//! Each takes one matrix or any batch, returns new memory, waits, and fails if any matrix does.

use crate::Hermitian;
use crate::prelude::*;

/// Gives the outputs of an operation whose last one is its `info`, unless that reports a failure.
fn checked<T: Scalar, const N: usize, const RESULTS: usize>(
    name: &'static str,
    op: impl Op + Copy,
    operands: [Operand; N],
) -> Result<Vec<Mat<T>>> {
    let mut outputs = Vec::from(results::<N, RESULTS>(name, op, operands)?);
    let info = Info::of(op, outputs.pop().expect("the operation has an info"));
    during(name, || require_ok(&info.statuses(name)?))?;
    Ok(outputs.into_iter().map(Mat::of).collect())
}

fn one<T: Scalar, const N: usize>(
    name: &'static str,
    op: impl Op + Copy,
    operands: [Operand; N],
) -> Result<Mat<T>> {
    checked::<T, N, 2>(name, op, operands).map(|mut outputs| outputs.swap_remove(0))
}

fn two<T: Scalar, const N: usize>(
    name: &'static str,
    op: impl Op + Copy,
    operands: [Operand; N],
) -> Result<(Mat<T>, Mat<T>)> {
    checked::<T, N, 3>(name, op, operands).map(|mut outputs| (outputs.remove(0), outputs.remove(0)))
}

/// The exponential of a square matrix. [`lapack::expm`](crate::lapack::expm) gives a status for each.
///
/// ```
/// use latite::{Device, Mat, expm, logm};
///
/// let device = Device::best()?;
/// let turn = expm(&Mat::from_slice(&device, 2, 2, &[0.0f32, 1.0, -1.0, 0.0])?)?;
/// assert!((turn.to_vec()?[1] - 1f32.sin()).abs() < 1e-6);
/// assert!((logm(&turn)?.to_vec()?[1] - 1.0).abs() < 1e-6);
/// # Ok::<(), latite::Error>(())
/// ```
#[doc(alias = "matrix_exp")]
pub fn expm<T: Scalar>(a: impl AsMatRef<T>) -> Result<Mat<T>> {
    two("expm", Expm { has_direction: false }, [read(a), Operand::NONE]).map(|(x, _)| x)
}

/// The exponential of A, and its Fréchet derivative in the direction E.
pub fn expm_frechet<T: Scalar>(
    a: impl AsMatRef<T>,
    e: impl AsMatRef<T>,
) -> Result<(Mat<T>, Mat<T>)> {
    two("expm_frechet", Expm { has_direction: true }, [read(a), read(e)])
}

/// The principal square root, whose eigenvalues have no negative real part.
///
/// A negative eigenvalue, or a defective one of zero, is [`Status::OutsideDomain`]. One that is negative
/// only by rounding counts as zero, so a singular covariance has its root.
pub fn sqrtm<T: Scalar>(a: impl AsMatRef<T>) -> Result<Mat<T>> {
    one("sqrtm", Principal::SquareRoot, [read(a)])
}

/// The principal logarithm. An eigenvalue that is negative or zero is [`Status::OutsideDomain`].
pub fn logm<T: Scalar>(a: impl AsMatRef<T>) -> Result<Mat<T>> {
    one("logm", Principal::Logarithm, [read(a)])
}

/// Solves A·X + X·B = C, for square A and B.
///
/// Eigenvalues of A and of B whose sum is zero are [`Status::SharedEigenvalue`].
#[doc(alias = "trsyl")]
pub fn solve_sylvester<T: Scalar>(
    a: impl AsMatRef<T>,
    b: impl AsMatRef<T>,
    c: impl AsMatRef<T>,
) -> Result<Mat<T>> {
    one("solve_sylvester", Sylvester { has_b: true }, [read(a), read(b), read(c)])
}

/// Solves A·X + X·Aᴴ = C.
///
/// ```
/// use latite::{Device, Mat, solve_lyapunov};
///
/// let device = Device::best()?;
/// let a = Mat::from_slice(&device, 2, 2, &[-1.0f32, 0.0, 1.0, -1.0])?;
/// let c = Mat::from_slice(&device, 2, 2, &[-1.0, 0.0, 0.0, -1.0])?;
/// assert_eq!(solve_lyapunov(&a, &c)?.to_vec()?, [0.75, 0.25, 0.25, 0.5]);
/// # Ok::<(), latite::Error>(())
/// ```
#[doc(alias = "solve_continuous_lyapunov")]
pub fn solve_lyapunov<T: Scalar>(a: impl AsMatRef<T>, c: impl AsMatRef<T>) -> Result<Mat<T>> {
    one("solve_lyapunov", Sylvester { has_b: false }, [read(a), Operand::NONE, read(c)])
}

/// The polar decomposition A = U·P of any matrix, as U and P.
///
/// U has A's shape, and orthonormal columns or rows whatever A's rank. P is Hermitian and positive
/// semidefinite. For A = P·U, decompose the adjoint.
pub fn polar<T: Scalar>(a: impl AsMatRef<T>) -> Result<(Mat<T>, Mat<T>)> {
    two("polar", Polar { is_left: false }, [read(a)])
}

/// (A + `shift`·I) to any real power, as a whole Hermitian matrix.
///
/// A fractional power of a negative eigenvalue, or a negative power of zero, is
/// [`Status::OutsideDomain`]. For a fractional power, an eigenvalue of A that is negative only by
/// rounding counts as zero.
///
/// ```
/// use latite::{Device, Hermitian, Mat, hermitian_power};
///
/// let device = Device::best()?;
/// let a = Mat::from_slice(&device, 2, 2, &[15.0f32, 0.0, 0.0, 0.0])?;
/// let inverse_root = hermitian_power(Hermitian::from_lower(&a), -0.25, 1.0)?.to_vec()?;
/// assert!((inverse_root[0] - 0.5).abs() < 1e-6 && (inverse_root[3] - 1.0).abs() < 1e-6);
/// # Ok::<(), latite::Error>(())
/// ```
pub fn hermitian_power<T: Scalar>(a: Hermitian<T>, exponent: f64, shift: f64) -> Result<Mat<T>> {
    let op = HermitianPower { triangle: a.0.triangle, power: Power { exponent, shift } };
    one("hermitian_power", op, [read(a.0.stored)])
}
