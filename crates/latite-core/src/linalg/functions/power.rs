//! Any real power of a Hermitian matrix, through its eigenvalues.

use crate::kernels::elementwise::assemble::expand_lower;
use crate::kernels::functions::conclude::Causes;
use crate::kernels::functions::power::{Power, weigh};
use crate::kernels::small::jacobi::spectrum::Spectrum;
use crate::linalg::common::*;
use crate::linalg::spectral::eigen::decompose_hermitian;

/// X = V·f(Λ)·Vᴴ, which is whole and exactly Hermitian. Only A's lower triangle is read.
pub fn hermitian_power(
    a: View,
    is_upper: bool,
    power: Power,
    x: View,
    statuses: View,
) -> Result<()> {
    let (causes, values) = (Causes::new(&a, 2)?, Scratch::like(&a.real_parts(), a.rows(), 1)?);
    let room = [Scratch::for_copy_of(&a)?, Scratch::for_copy_of(&a)?, Scratch::for_copy_of(&a)?];
    let [vectors, weighed, lower] = room.each_ref().map(Scratch::view);
    decompose_hermitian(
        Spectrum { a, values: values.view(), statuses: causes.of_step(0) },
        is_upper,
        vectors,
    )?;
    weigh(power, values.view(), [vectors, weighed], causes.of_step(1))?;
    Product {
        triangle: Some(Triangle::Lower),
        ..Product::assigning(weighed, vectors.adjoint(), lower)
    }
    .run()?;
    expand_lower(lower, weighed, true)?;
    causes.conclude(weighed, x, statuses)
}
