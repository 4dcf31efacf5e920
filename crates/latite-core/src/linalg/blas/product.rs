//! The matrix product.

use crate::base::{Error, Result, Scalar, c64, during};
use crate::kernels::gemm::Product;
use crate::listed::{Batch, Chunk, K, M, N, Operand};
use crate::matrix::{MatMut, MatRef, TriangularMut};
use crate::trace::{Call, triangle_option};

/// C = α·A·B + β·C, for each matrix of a batch. A single A or B serves the whole batch.
///
/// With β = 0 the old C does not matter, and with α = 0 neither do A and B.
///
/// ```
/// use latite::{Device, Mat, gemm};
///
/// let device = Device::best()?;
/// let a = Mat::from_slice(&device, 2, 1, &[3.0f32, 4.0])?;
/// let mut c = Mat::zeros(&device, 1, 1)?;
/// gemm(1.0, a.adjoint(), a.view(), 0.0, c.view_mut())?;
/// assert_eq!(c.to_vec()?, [25.0]);
/// # Ok::<(), latite::Error>(())
/// ```
pub fn gemm<T: Scalar>(alpha: T, a: MatRef<T>, b: MatRef<T>, beta: T, c: MatMut<T>) -> Result<()> {
    let (alpha, beta) = (alpha.to_c64(), beta.to_c64());
    during("gemm", || {
        multiply(Product { alpha, a: a.view, b: b.view, beta, c: c.view, triangle: None })
    })
}

/// [`gemm`] for an X and a Y that are one column.
pub fn gemv<T: Scalar>(alpha: T, a: MatRef<T>, x: MatRef<T>, beta: T, y: MatMut<T>) -> Result<()> {
    during("gemv", || {
        y.view.require_column()?;
        [a.view, x.view].iter().try_for_each(|view| view.require_strided())?;
        gemm(alpha, a, x, beta, y)
    })
}

/// Like [`gemm`], but reads and writes only one triangle of a square C.
#[doc(alias = "gemmtr")]
pub fn gemmt<T: Scalar>(
    alpha: T,
    a: MatRef<T>,
    b: MatRef<T>,
    beta: T,
    c: TriangularMut<T>,
) -> Result<()> {
    let (alpha, beta) = (alpha.to_c64(), beta.to_c64());
    let (c, triangle) = (c.inner.view, Some(c.inner.triangle));
    during("gemmt", || multiply(Product { alpha, a: a.view, b: b.view, beta, c, triangle }))
}

/// The product with its inputs paired with its output, if their shapes agree.
pub(super) fn checked(product: Product) -> Result<Product> {
    let c = product.c;
    let (a, b) = (product.a.paired_with(&c)?, product.b.paired_with(&c)?);
    if (a.rows(), a.cols(), b.cols()) != (c.rows(), b.rows(), c.cols()) {
        return Err(Error::shape(format!("A is {a}, B is {b} and C is {c}")));
    }
    if product.triangle.is_some() {
        c.require_square()?;
    }
    Ok(Product { a, b, ..product })
}

pub(crate) fn multiply(product: Product) -> Result<()> {
    let Product { a, b, beta, c, triangle, .. } = product;
    let cols = if triangle.is_some() { M } else { N };
    let c = Operand { is_read: beta != c64::ZERO, triangle, ..Operand::updated(c, [M, cols]) };
    match Batch::of([Operand::input(a, [M, K]), Operand::input(b, [K, cols]), c])? {
        Some(batch) => batch
            .for_each(|&Chunk { views: [a, b, c], .. }| multiply(Product { a, b, c, ..product })),
        None => traced(checked(product)?).run(),
    }
}

pub(super) fn traced(product: Product) -> Product {
    let Product { a, b, c, .. } = product;
    let routine = if product.triangle.is_some() { "gemmt" } else { "gemm" };
    Call { routine, shape: &[c.rows(), c.cols(), a.cols()], inputs: &[a, b], output: c }.note(
        || {
            let beta = if product.beta == c64::ZERO { "" } else { ":beta=1" };
            format!("{}{beta}", product.triangle.map_or("", triangle_option))
        },
    );
    product
}
