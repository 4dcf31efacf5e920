//! The derivative of the Cholesky factor, dL = L·Φ(L⁻¹·dA·L⁻ᴴ), and its adjoint.
//!
//! Φ keeps the lower triangle, with half of the diagonal. Both maps take a Hermitian matrix through a
//! congruence, which has half the work of two solves.

use crate::kernels::elementwise::assemble::clear_imaginary_diagonal;
use crate::linalg::blas::multiply_triangular;
use crate::linalg::common::*;
use crate::linalg::inversion::{blocks, copy_lower};
use crate::linalg::spectral::eigen::{Generalized, standardise};

/// X = Φ(X)
fn keep_lower_half(x: View) -> Result<()> {
    Assembly::new([Fill::Keep, Fill::Keep, Fill::Zero], x, x).run()?;
    copy::run(0.5.into(), x.diagonal(), x.diagonal())
}

/// X = dL, for the change of A that the lower triangle of `tangent` holds.
pub fn push_forward(l: View, tangent: View, x: View) -> Result<()> {
    copy_lower(tangent, x)?;
    standardise(Generalized::AxBx, l, x)?;
    keep_lower_half(x)?;
    multiply_triangular(c64::ONE, l.lower(), x)
}

/// X = the gradient with respect to A, from that with respect to L, which has zeros above its diagonal.
///
/// It is L⁻ᴴ·H·L⁻¹, where H is the Hermitian part of Φ(Lᴴ·gradient). Unless `is_hermitian`, it is
/// gathered in the lower triangle, which is all that the factorization reads.
pub fn pull_back(l: View, gradient: View, is_hermitian: bool, x: View) -> Result<()> {
    let (alpha, order) = (if is_hermitian { 0.5.into() } else { c64::ONE }, x.rows());
    for rows in blocks(x)? {
        // The rows of L above this block meet only zeros.
        let left = l.block(rows.start..order, rows.clone()).adjoint();
        let parts = [(0..rows.start, None), (rows.clone(), Some(Triangle::Lower))];
        for (cols, triangle) in parts {
            let right = gradient.block(rows.start..order, cols.clone());
            let product = Product::assigning(left, right, x.block(rows.clone(), cols));
            Product { alpha, triangle, ..product }.run()?;
        }
    }
    clear_imaginary_diagonal(x)?;
    // Read backwards, Lᴴ is a lower triangle.
    standardise(Generalized::AxBx, l.adjoint().reversed(), x.adjoint().reversed())?;
    match is_hermitian {
        true => Assembly::new([Fill::Keep, Fill::Keep, Fill::Copy], x.adjoint(), x).run(),
        false => keep_lower_half(x),
    }
}
