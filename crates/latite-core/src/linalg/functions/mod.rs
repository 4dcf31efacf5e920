//! Functions of a matrix, and Sylvester's equation.
//!
//! The root, the logarithm and the equations work on the complex Schur form, so that one triangular
//! solver serves all. A real problem then takes the real part of its result.
//!
//! Rounding moves a defective or ill-conditioned eigenvalue far from where it was, so the computed ones
//! cannot tell whether a matrix has a result. Each function therefore also carries the Schur form's own
//! backward error through its derivative, and fails if that leaves the result no digit.

mod exponential;
mod logarithm;
mod polar;
mod power;
mod root;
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
pub use root::square_root;
pub use sylvester::{Halving, sylvester};

/// The complex Schur forms of a batch, whose statuses are those of this step.
fn schur_forms<'a>(
    a: View<'a>,
    values: &'a Scratch,
    causes: &'a Causes,
    step: usize,
) -> Result<SchurForms<'a>> {
    SchurForms::of(Eigenproblem { a, values: values.view(), statuses: causes.of_step(step) }, true)
}

/// A copy in complex numbers.
fn widened<'a>(a: View<'a>) -> Result<Scratch<'a>> {
    let room = Scratch::for_copy_of(&View { scalar: a.scalar.complex(), ..a })?;
    let own = room.view();
    if !a.scalar.is_complex() {
        Assembly::new([Fill::Zero; 3], own, own).run()?;
    }
    copy::plain(a, if a.scalar.is_complex() { own } else { own.real_parts() })?;
    Ok(room)
}

/// Zᴴ·A·Z − T, which is exactly zero where the Schur form took no arithmetic.
///
/// Finding it adds errors of its own size, which may cancel it by chance. So it is found in two ways, and
/// the result is the first plus i times the second.
fn backward_error<'a>(a: View<'a>, [t, z]: [View; 2]) -> Result<Scratch<'a>> {
    let (a, error) = (widened(a)?, Scratch::for_copy_of(&View { scalar: t.scalar, ..a })?);
    let room = a.retyped(t.scalar)?;
    let (a, residual) = (a.view(), room.view());
    Product::assigning(a, z, residual).run()?;
    Product::subtracting(z, t, residual).run()?;
    Product::assigning(z.adjoint(), residual, error.view()).run()?;
    Product::assigning(z.adjoint(), a, residual).run()?;
    Product::subtracting(t, z.adjoint(), residual).run()?;
    Product { alpha: c64::I, beta: c64::ONE, ..Product::assigning(residual, z, error.view()) }
        .run()?;
    Ok(error)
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
