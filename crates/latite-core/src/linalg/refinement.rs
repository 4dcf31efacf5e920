//! Solves in single precision, and refines the solution to the accuracy of double.
//!
//! Each step solves for the residual, which is computed in double. A and each column of that are
//! scaled by a power of two before they are rounded, so the range of single does not matter.

use std::fmt;
use std::iter::repeat_n;

use super::blas::column_norms;
use super::factorization::{Auxiliary, factor_into};
use super::{condition, lu};
use crate::base::{
    Error, ErrorKind, Result, Scalar, ScalarType, Status, c64, during, host_collect,
};
use crate::kernels::Method;
use crate::kernels::elementwise::convert::Conversion;
use crate::kernels::elementwise::copy;
use crate::kernels::gemm::Product;
use crate::matrix::{Mat, MatMut, MatRef};
use crate::trace::Call;
use crate::view::{Scratch, View};

/// Errors are ‖b − A·x‖₁ over eps·‖A‖₁·‖x‖₁. A column is done at the first. It is also done under the
/// second if it has stopped improving, since the residual has a rounding error of its own.
const GOAL: f64 = 1.0;
const ACCEPTABLE: f64 = 8.0;
/// A step that leaves more of the residual is no improvement, and ends the iteration.
const MIN_GAIN: f64 = 0.5;

/// How [`solve_refined`] solved the systems of one matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Refinement {
    /// With factors in single precision.
    #[non_exhaustive]
    Converged {
        /// The corrections that followed the first solve.
        steps: usize,
    },
    /// In double precision, because the matrix is too ill-conditioned for single.
    FellBack,
}

impl fmt::Display for Refinement {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Converged { steps: 1 } => write!(formatter, "converged in 1 step"),
            Self::Converged { steps } => write!(formatter, "converged in {steps} steps"),
            Self::FellBack => {
                write!(formatter, "did not converge, and fell back to double precision")
            }
        }
    }
}

/// Like [`solve`](crate::solve) for `f64` or `c64`, and as accurate, but factors in `f32` or `c32`.
///
/// That pays where single precision is much faster, and B has few columns. Where the refinement does
/// not converge, as from a condition number of about 10⁷, the matrix is factored again in double
/// precision. The second result says which happened to each of B's matrices. This iterates.
///
/// ```
/// use latite::{Device, Mat, Refinement, solve_refined};
///
/// let device = Device::cpu()?;
/// let a = Mat::from_slice(&device, 2, 2, &[3.0f64, 1.0, 1.0, 7.0])?;
/// let b = Mat::from_slice(&device, 2, 1, &[1.0, 1.0])?;
/// let (x, refinements) = solve_refined(a.view(), b.view())?;
/// assert!(matches!(refinements[0], Refinement::Converged { .. }));
/// assert!((x.to_vec()?[0] - 0.3).abs() < 1e-15);
/// # Ok::<(), latite::Error>(())
/// ```
#[doc(alias("dsgesv", "zcgesv"))]
pub fn solve_refined<T: Scalar>(a: MatRef<T>, b: MatRef<T>) -> Result<(Mat<T>, Vec<Refinement>)> {
    during("solve_refined", || {
        let mut x = Mat::unset_like(b.view)?;
        let refinements = refine_in_single(a, b, x.view_mut())?;
        if refinements.contains(&Refinement::FellBack) {
            let (direct, mut first) = (crate::solve(a, b)?, 0);
            for run in refinements.chunk_by(|one, next| one == next) {
                let matrices = first..first + run.len();
                first = matrices.end;
                if run[0] == Refinement::FellBack {
                    let solved = direct.view().matrices(matrices.clone())?;
                    x.view_mut().matrices(matrices)?.copy_from(solved)?;
                }
            }
        }
        Ok((x, refinements))
    })
}

/// [`solve_refined`], but the caller is to solve what fell back. X has B's shape, and is not read.
pub fn refine_in_single<T: Scalar>(
    a: MatRef<T>,
    b: MatRef<T>,
    x: MatMut<T>,
) -> Result<Vec<Refinement>> {
    assert_eq!([x.count(), x.rows(), x.cols()], [b.count(), b.rows(), b.cols()]);
    b.view.require_to_serve(&x.view)?;
    refine(a.view, b.view, x.view)
}

fn single_of(double: ScalarType) -> Result<ScalarType> {
    match double {
        ScalarType::F64 => Ok(ScalarType::F32),
        ScalarType::C64 => Ok(ScalarType::C32),
        other => {
            let message = format!("refinement is for f64 and c64, not for {other}");
            Err(Error::new(ErrorKind::Unsupported, message))
        }
    }
}

pub(crate) fn refine(a: View, b: View, x: View) -> Result<Vec<Refinement>> {
    let single = single_of(a.scalar)?;
    a.require_solvable(&b)?;
    if a.is_empty() || b.count() == 0 {
        return host_collect(repeat_n(Refinement::Converged { steps: 0 }, b.count()));
    }
    Call { routine: "refine", shape: &[a.rows()], inputs: &[], output: x }
        .note(|| format!(":rhs={}", x.cols()));
    let factored = Factored::new(a, single)?;
    let (trials, refinements) = (factored.try_out()?, factored.iterate(b, x)?);
    let if_regular = |(own, trial): (Refinement, &Refinement)| match trial {
        Refinement::FellBack => Refinement::FellBack,
        Refinement::Converged { .. } => own,
    };
    host_collect(refinements.into_iter().zip(trials.iter().cycle()).map(if_regular))
}

/// The LU factors, in single precision, of each matrix over the [`magnitude`] of its norm.
struct Factored<'a> {
    a: View<'a>,
    factors: Scratch<'a>,
    auxiliary: Auxiliary,
    norms: Vec<f64>,
    statuses: Vec<Status>,
}

/// A power of two near a norm, whose reciprocal is normal too.
fn magnitude(norm: f64) -> f64 {
    if norm.is_nan() { 1.0 } else { norm.log2().clamp(-1022.0, 1022.0).round().exp2() }
}

/// A row of this length for each matrix of `like`.
fn upload_weights<'a>(like: View<'a>, length: usize, values: &[f64]) -> Result<Scratch<'a>> {
    let weights = Scratch::like(&View { scalar: ScalarType::F64, ..like }, 1, length)?;
    if !like.device.queue().is_dry() {
        MatMut::new(weights.view()).copy_from_slice(values)?;
    }
    Ok(weights)
}

impl<'a> Factored<'a> {
    fn new(a: View<'a>, single: ScalarType) -> Result<Self> {
        let largest = |sums: &[f64]| sums.iter().copied().fold(0.0, f64::max);
        let norms = host_collect(column_norms(a.into())?.chunks(a.cols()).map(largest))?;
        let scales = host_collect(norms.iter().map(|&norm| magnitude(norm).recip()))?;
        let scales = upload_weights(a, 1, &scales)?;
        let factors = Scratch::like(&View { scalar: single, ..a }, a.rows(), a.cols())?;
        let weights = scales.view().repeated(a.cols());
        Conversion { double: a, single: factors.view(), weights }.narrow()?;
        let mut auxiliary = Auxiliary::unset(Method::Lu, &factors.view())?;
        factor_into(&mut auxiliary, factors.view())?;
        let statuses = if norms.is_empty() { Vec::new() } else { auxiliary.read_statuses()? };
        Ok(Self { a, factors, auxiliary, norms, statuses })
    }

    /// A singular matrix would converge for a B that lies in its range, as this one does not.
    fn try_out(&self) -> Result<Vec<Refinement>> {
        let (a, order) = (self.a, self.a.rows());
        let (probe, pair) = (Scratch::new(&a, 1, order, 1)?, Scratch::like(&a, order, 2)?);
        probe.view().set_from_c64(&host_collect(condition::arbitrary_vector(order))?)?;
        let (b, x) = pair.view().split_at_col(1);
        copy::run(c64::ONE, probe.view().paired_with(&b)?, b)?;
        self.iterate(b, x)
    }

    fn iterate(&self, b: View, x: View) -> Result<Vec<Refinement>> {
        let mut refinements =
            host_collect(repeat_n(Refinement::Converged { steps: 0 }, b.count()))?;
        if b.is_empty() {
            return Ok(refinements);
        }
        let residual = Scratch::like(&b, b.rows(), b.cols())?;
        let (residual, eps) = (residual.view(), b.scalar.unit_roundoff());
        copy::run(c64::ZERO, x, x)?;
        // For each column that is still improving, the norm of its residual.
        let mut open = host_collect(column_norms(b.into())?.into_iter().map(Some))?;
        for steps in 0.. {
            self.correct(if steps == 0 { b } else { residual }, &open, x)?;
            copy::run(c64::ONE, b, residual)?;
            Product::subtracting(self.a.paired_with(&x)?, x, residual).run()?;
            let norms = column_norms(residual.into())?.into_iter().zip(column_norms(x.into())?);
            for (column, (slot, (norm, of_x))) in open.iter_mut().zip(norms).enumerate() {
                let (Some(last), matrix) = (*slot, column / x.cols()) else { continue };
                let (of_a, status) = self.of_matrix(matrix);
                let error = if norm == 0.0 { 0.0 } else { norm / of_a / of_x / eps };
                // An infinite norm would make any residual look small.
                let is_sound = status.is_ok() && of_a.is_finite() && of_x.is_finite();
                *slot = (is_sound && error > GOAL && norm < last * MIN_GAIN).then_some(norm);
                if slot.is_none() && refinements[matrix] != Refinement::FellBack {
                    refinements[matrix] = if is_sound && error <= ACCEPTABLE {
                        Refinement::Converged { steps }
                    } else {
                        Refinement::FellBack
                    };
                }
            }
            if open.iter().all(Option::is_none) {
                break;
            }
        }
        Ok(refinements)
    }

    /// The norm and the status of the matrix that serves this one of B.
    fn of_matrix(&self, matrix: usize) -> (f64, Status) {
        let own = matrix % self.norms.len();
        (self.norms[own], self.statuses[own])
    }

    /// X += A⁻¹·R, in the columns that have a norm.
    fn correct(&self, r: View, norms: &[Option<f64>], x: View) -> Result<()> {
        let weights = |of: &dyn Fn(f64, f64) -> f64| {
            let weight = |(column, norm): (usize, &Option<f64>)| {
                let of_a = magnitude(self.of_matrix(column / x.cols()).0);
                norm.map_or(0.0, |norm| of(magnitude(norm), of_a))
            };
            upload_weights(x, x.cols(), &host_collect(norms.iter().enumerate().map(weight))?)
        };
        let (there, back) = (weights(&|own, _| own.recip())?, weights(&|own, of_a| own / of_a)?);
        let step = Scratch::new(&self.factors.view(), x.count(), x.rows(), x.cols())?;
        Conversion { double: r, single: step.view(), weights: there.view() }.narrow()?;
        lu::Solve::step(self.factors.view(), &self.auxiliary, step.view()).run()?;
        Conversion { double: x, single: step.view(), weights: back.view() }.widen_and_add()
    }
}
