//! Functions of a matrix, and Sylvester's equation.
//!
//! The root, the logarithm and the equations work on the complex Schur form, so that one triangular
//! solver serves all. A real problem then takes the real part of its result.

mod exponential;
mod logarithm;
mod polar;
mod power;
mod sylvester;

use super::blas::{Fetch, Norm, enqueue_norms};
use super::common::*;
use super::spectral::eigen::{Eigenproblem, SchurForms};
use crate::kernels::functions::conclude::Causes;
use crate::view::{Band, Part};
pub use exponential::exponential;
pub use logarithm::logarithm;
pub use polar::{Qdwh, polar};
pub use power::hermitian_power;
pub use sylvester::{Halving, square_root, sylvester};

/// The complex Schur forms of a batch, whose statuses are those of this step.
fn schur_forms<'a>(
    a: View<'a>,
    values: &'a Scratch,
    causes: &'a Causes,
    step: usize,
) -> Result<SchurForms<'a>> {
    SchurForms::of(Eigenproblem { a, values: values.view(), statuses: causes.of_step(step) }, true)
}

fn room_for_values<'a>(a: &View<'a>) -> Result<Scratch<'a>> {
    Scratch::like(&View { scalar: a.scalar.complex(), ..*a }, a.rows(), 1)
}

fn enqueue_one_norms(a: View<'_>) -> Result<impl Fetch + '_> {
    enqueue_norms(Norm::One, Band::of_part(a, Part::Whole), None)
}

/// The 1-norms of three batches, for one wait.
fn one_norms(batches: [View; 3]) -> Result<[Vec<f64>; 3]> {
    let [first, second, third] = batches.map(enqueue_one_norms);
    Ok([first?()?, second?()?, third?()?])
}

/// X = L·X·Rᴴ
fn transform(left: View, x: View, right: View) -> Result<()> {
    let half = Scratch::for_copy_of(&x)?;
    Product::assigning(left, x, half.view()).run()?;
    Product::assigning(half.view(), right.adjoint(), x).run()
}
