//! Solves in single precision, and refines the solution to the accuracy of double.
//!
//! Each step solves for the residual, which is computed in double. A and each column of the residual
//! are scaled by a power of two before they are rounded, so the range of single does not matter.

use std::fmt;
use std::iter::repeat_n;

use super::blas::column_norms;
use super::common::*;
use super::condition;
use super::factorization::Factorization;
use super::lu::Lu;
use crate::kernels::elementwise::convert::Conversion;
use crate::kernels::transfer::{download_vec, upload};

/// A column is done when its error, ‖b − A·x‖₁ over eps·‖A‖₁·‖x‖₁, is within `GOAL`. One that has
/// stopped improving need only be within `ACCEPTABLE`, since the residual has a rounding error of its
/// own.
const GOAL: f64 = 1.0;
const ACCEPTABLE: f64 = 8.0;
/// A step that leaves more than this fraction of the residual ends the iteration.
const MAX_RESIDUAL_RATIO: f64 = 0.5;

/// How `solve_refined` solved the systems of one matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Refinement {
    /// The refinement converged, with factors in single precision.
    #[non_exhaustive]
    Converged {
        /// The corrections that followed the first solve.
        steps: usize,
    },
    /// The system was solved in double precision, because the matrix is too ill-conditioned for
    /// single.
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

/// Solves A·X = B in `f64` or `c64`, and says how each of B's matrices fared. The caller is to solve
/// those that fell back.
pub(crate) fn refine(a: View, b: View, x: View) -> Result<Vec<Refinement>> {
    let single = if a.scalar.is_complex() { ScalarType::C32 } else { ScalarType::F32 };
    if a.is_empty() || b.count() == 0 {
        return host_collect(repeat_n(Refinement::Converged { steps: 0 }, b.count()));
    }
    let factored = Factored::new(a, single)?;
    let (trials, refinements) = (factored.probe_for_singularity()?, factored.iterate(b, x)?);
    let if_regular = |(own, trial): (Refinement, &Refinement)| match trial {
        Refinement::FellBack => Refinement::FellBack,
        Refinement::Converged { .. } => own,
    };
    host_collect(refinements.into_iter().zip(trials.iter().cycle()).map(if_regular))
}

/// The LU factors, in single precision, of each matrix divided by the [`magnitude`] of its norm.
struct Factored<'a> {
    a: View<'a>,
    factors: Scratch<'a>,
    pivots: Scratch<'a>,
    norms: Vec<f64>,
    infos: Vec<i32>,
}

/// A power of two near a norm, whose reciprocal is normal too.
fn magnitude(norm: f64) -> f64 {
    if norm.is_nan() { 1.0 } else { norm.log2().clamp(-1022.0, 1022.0).round().exp2() }
}

/// Uploads a row of `length` weights for each matrix of `like`.
fn upload_weights<'a>(like: View<'a>, length: usize, values: &[f64]) -> Result<Scratch<'a>> {
    let weights = Scratch::like(&View { scalar: ScalarType::F64, ..like }, 1, length)?;
    upload(bytemuck::cast_slice(values), weights.view())?;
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
        let (pivots, info) = (Scratch::integers(&a, a.rows())?, Scratch::integers(&a, 1)?);
        Lu::new(factors.view(), pivots.view()).factor(info.view())?;
        let infos = download_vec(info.view())?;
        Ok(Self { a, factors, pivots, norms, infos })
    }

    /// Refines for an arbitrary right-hand side. A singular matrix fails this, though it may converge
    /// for a B in its range.
    fn probe_for_singularity(&self) -> Result<Vec<Refinement>> {
        let (a, order) = (self.a, self.a.rows());
        let (probe, pair) = (Scratch::new(&a, 1, order, 1)?, Scratch::like(&a, order, 2)?);
        probe.view().set_from_c64(&host_collect(condition::arbitrary_vector(order))?)?;
        let (b, x) = pair.view().split_at_col(1);
        copy::plain(probe.view().paired_with(&b), b)?;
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
            copy::plain(b, residual)?;
            Product::subtracting(self.a.paired_with(&x), x, residual).run()?;
            let norms = column_norms(residual.into())?.into_iter().zip(column_norms(x.into())?);
            for (column, (slot, (norm, of_x))) in open.iter_mut().zip(norms).enumerate() {
                let (Some(last), matrix) = (*slot, column / x.cols()) else { continue };
                let (of_a, info) = self.of_matrix(matrix);
                let error = if norm == 0.0 { 0.0 } else { norm / of_a / of_x / eps };
                // An infinite norm would make any residual look small.
                let is_sound = info == 0 && of_a.is_finite() && of_x.is_finite();
                *slot =
                    (is_sound && error > GOAL && norm < last * MAX_RESIDUAL_RATIO).then_some(norm);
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

    /// The norm and the `info` of the matrix in A that is paired with this matrix of B.
    fn of_matrix(&self, matrix: usize) -> (f64, i32) {
        let own = matrix % self.norms.len();
        (self.norms[own], self.infos[own])
    }

    /// X += A⁻¹·R, in the columns whose norm is `Some`.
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
        Lu::new(self.factors.view(), self.pivots.view()).solve(step.view())?;
        Conversion { double: x, single: step.view(), weights: back.view() }.widen_and_add()
    }
}
