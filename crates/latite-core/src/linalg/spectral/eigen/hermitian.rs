//! The Hermitian eigenproblem: A = Q·T·Qᴴ, and then T = Z·Λ·Zᵀ.

use super::generalized::{Generalized, standardise};
use crate::linalg::blas::multiply_triangular;
use crate::linalg::common::*;
use crate::linalg::inversion::copy_lower;
use crate::linalg::spectral::divide;
use crate::linalg::spectral::two_sided::TwoSidedReduction;

/// Fills the values and, unless they have no columns, the vectors. Only A's lower triangle is read.
///
/// If the caller gave the upper one, A is reduced from its last row up, as in LAPACK. That decides which
/// way a matrix may be graded and keep its small values.
pub fn decompose_hermitian(
    a: View,
    is_upper: bool,
    [values, vectors]: [View; 2],
) -> Result<Scales> {
    let (scales, work) = (Scales::of(a, true)?, Scratch::for_copy_of(&a)?);
    if !is_upper {
        return decompose_in(a, work.view(), scales, [values, vectors]);
    }
    let reversed = Scratch::like(&vectors, vectors.rows(), vectors.cols())?;
    let scales =
        decompose_in(a.adjoint().reversed(), work.view(), scales, [values, reversed.view()])?;
    copy::plain(reversed.view().reverse_rows(), vectors)?;
    Ok(scales)
}

/// Solves a generalized problem, given the lower triangles of A and of B's Cholesky factor.
pub fn decompose_generalized(
    problem: Generalized,
    a: View,
    l: View,
    outputs: [View; 2],
) -> Result<Scales> {
    let ([_, vectors], copy) = (outputs, Scratch::for_copy_of(&a)?);
    copy_lower(a, copy.view())?;
    standardise(problem, l, copy.view())?;
    let scales = decompose_in(copy.view(), copy.view(), Scales::of(copy.view(), true)?, outputs)?;
    match problem {
        Generalized::AxBx | Generalized::ABx => l.paired_with(&a).lower().adjoint().solve(vectors),
        Generalized::BAx => multiply_triangular(c64::ONE, l.lower(), vectors),
    }?;
    Ok(scales)
}

fn decompose_in(
    a: View,
    work: View,
    scales: Scales,
    [values, vectors]: [View; 2],
) -> Result<Scales> {
    scales.normalise(a, work, true)?;
    let reduction = TwoSidedReduction::of_normalised(Form::Tridiagonal, work, scales)?;
    if vectors.scalar.is_complex() {
        Assembly::new([Fill::Zero; 3], vectors, vectors).run()?;
    }
    let sides = &[vectors.real_parts()][..usize::from(vectors.cols() > 0)];
    divide::solve(reduction.tridiagonal(work), false, values, sides, &reduction.scales)?;
    reduction.left(work).multiply(false, vectors)?;
    reduction.scales.restore_values(values)?;
    Ok(reduction.scales)
}
