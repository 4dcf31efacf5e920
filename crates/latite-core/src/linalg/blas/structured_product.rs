//! Products with a triangular, symmetric or Hermitian matrix, of which one triangle is stored.
//!
//! Each halves the triangle, and leaves the blocks off its diagonal to the general product. A block
//! on the diagonal is multiplied on the chip, or else as a band. So is the whole matrix with a vector.

use latite_device::Info;
use latite_tune::Bucket;

use crate::base::{Error, Result, Scalar, c64, during};
use crate::kernels::elementwise::copy;
use crate::kernels::gemm::Product;
use crate::kernels::host;
use crate::kernels::level2::band;
use crate::kernels::level2::gemv::{Action, Mirror};
use crate::kernels::small::on_chip::{Job, Structure, Task};
use crate::linalg::recursion::{Algorithm, Key, Leaf};
use crate::matrix::{Hermitian, MatMut, MatRef, Symmetric, Triangular};
use crate::trace::Call;
use crate::view::{TriangularView, View};

/// X = α·A·X, for each matrix of a batch. A single A serves the whole batch.
///
/// For X·A, transpose both views.
pub fn trmm<T: Scalar>(alpha: T, a: Triangular<T>, x: MatMut<T>) -> Result<()> {
    during("trmm", || multiply_triangular(alpha.to_c64(), a.inner, x.view))
}

/// [`trmm`] for an X that is one column.
pub fn trmv<T: Scalar>(a: Triangular<T>, x: MatMut<T>) -> Result<()> {
    during("trmv", || x.view.require_column().and_then(|()| trmm(T::ONE, a, x)))
}

/// [`gemm`](crate::gemm) for a symmetric A. For B·A, transpose B and C.
pub fn symm<T: Scalar>(
    alpha: T,
    a: Symmetric<T>,
    b: MatRef<T>,
    beta: T,
    c: MatMut<T>,
) -> Result<()> {
    during("symm", || Mirrored::new(false, alpha, a.lower, b, beta, c).run())
}

/// [`symm`] for an X and a Y that are one column.
pub fn symv<T: Scalar>(
    alpha: T,
    a: Symmetric<T>,
    x: MatRef<T>,
    beta: T,
    y: MatMut<T>,
) -> Result<()> {
    during("symv", || y.view.require_column().and_then(|()| symm(alpha, a, x, beta, y)))
}

/// [`gemm`](crate::gemm) for a Hermitian A. For B·A, transpose all three.
///
/// ```
/// use latite::{Device, Hermitian, Mat, hemm};
///
/// let device = Device::best()?;
/// let a = Mat::from_slice(&device, 2, 2, &[1.0f32, 2.0, f32::NAN, 3.0])?;
/// let b = Mat::from_slice(&device, 2, 1, &[1.0, 10.0])?;
/// let mut c = Mat::zeros(&device, 2, 1)?;
/// hemm(1.0, Hermitian::from_lower(a.view()), b.view(), 0.0, c.view_mut())?;
/// assert_eq!(c.to_vec()?, [21.0, 32.0]);
/// # Ok::<(), latite::Error>(())
/// ```
pub fn hemm<T: Scalar>(
    alpha: T,
    a: Hermitian<T>,
    b: MatRef<T>,
    beta: T,
    c: MatMut<T>,
) -> Result<()> {
    during("hemm", || Mirrored::new(true, alpha, a.lower, b, beta, c).run())
}

/// [`hemm`] for an X and a Y that are one column.
pub fn hemv<T: Scalar>(
    alpha: T,
    a: Hermitian<T>,
    x: MatRef<T>,
    beta: T,
    y: MatMut<T>,
) -> Result<()> {
    during("hemv", || y.view.require_column().and_then(|()| hemm(alpha, a, x, beta, y)))
}

pub(crate) struct StructuredProduct;

impl Algorithm for StructuredProduct {
    const NAME: &'static str = "structured_product";
    type Kernel = band::BandProduct;

    fn preferred_leaf(_: &Key, _: &Info) -> usize {
        32
    }

    fn kernel_key(leaf: usize, problem: &Key) -> band::Key {
        band::Key { scalar: problem.scalar, width: Bucket::of(leaf), elements: problem.cols }
    }
}

fn work(output: &View) -> usize {
    (output.rows() * output.cols()).saturating_mul(output.rows())
}

pub(crate) fn multiply_triangular(alpha: c64, a: TriangularView, x: View) -> Result<()> {
    let paired = TriangularView { view: a.view.paired_with(&x)?, ..a };
    if (a.view.rows(), a.view.cols()) != (x.rows(), x.rows()) {
        return Err(Error::shape(format!("the triangle is {} and X is {x}", a.view)));
    }
    Call { routine: "trmm", shape: &[x.rows(), x.cols()], inputs: &[a.view], output: x }
        .note_triangular(alpha, a);
    if x.is_empty() || alpha == c64::ZERO {
        return copy::run(alpha, x, x);
    }
    let alpha = if x.is_conjugated { alpha.conj() } else { alpha };
    let (l, x) = paired.conjugate_if(x.is_conjugated).as_lower_on(x.unconjugated());
    let leaf = StructuredProduct::leaf(&x)?;
    host::in_chunks(StructuredProduct::NAME, &x, work(&x), |matrices| {
        multiply_lower(leaf, alpha, l.matrices(matrices.clone()), x.matrices(matrices))
    })
}

fn multiply_lower(leaf: Leaf, alpha: c64, l: TriangularView, x: View) -> Result<()> {
    let (order, has_unit_diagonal) = (x.rows(), l.has_unit_diagonal);
    let job = Job::on(Task::Multiply(Structure::Lower), l.view, x);
    if (Job { alpha, has_unit_diagonal, ..job }).offer()? {
        return Ok(());
    }
    if order <= leaf.leaf || x.cols() == 1 {
        return Action::in_place(alpha, l.into(), x).run();
    }
    // [L11    ] [X1]   [L11·X1         ]
    // [L21 L22] [X2] = [L21·X1 + L22·X2], of which the second needs the old X1.
    let split = leaf.split(order);
    let ([[l11, _], [l21, l22]], (x1, x2)) = (l.view.quarters(split), x.split_at_row(split));
    multiply_lower(leaf, alpha, TriangularView { view: l22, ..l }, x2)?;
    Product { alpha, ..Product::subtracting(l21, x1, x2) }.run()?;
    multiply_lower(leaf, alpha, TriangularView { view: l11, ..l }, x1)
}

/// A product whose A is the symmetric or Hermitian matrix that has its lower triangle.
#[derive(Clone, Copy)]
pub(crate) struct Mirrored<'a> {
    pub is_hermitian: bool,
    pub product: Product<'a>,
}

impl<'a> Mirrored<'a> {
    fn new<T: Scalar>(
        is_hermitian: bool,
        alpha: T,
        lower: MatRef<'a, T>,
        b: MatRef<'a, T>,
        beta: T,
        c: MatMut<'a, T>,
    ) -> Self {
        let (alpha, beta) = (alpha.to_c64(), beta.to_c64());
        let product = Product { alpha, beta, ..Product::assigning(lower.view, b.view, c.view) };
        Self { is_hermitian, product }
    }

    pub fn run(self) -> Result<()> {
        let product = super::product::checked(self.product)?;
        let Product { a, b, beta, c, .. } = product;
        a.require_square()?;
        let routine = if self.is_hermitian { "hemm" } else { "symm" };
        Call { routine, shape: &[c.rows(), c.cols()], inputs: &[a, b], output: c }
            .note(|| if beta == c64::ZERO { String::new() } else { ":beta=1".into() });
        if c.is_empty() || product.alpha == c64::ZERO {
            return product.run();
        }
        let (leaf, product) = (StructuredProduct::leaf(&c)?, product.into_unconjugated());
        host::in_chunks(StructuredProduct::NAME, &c, work(&c), |matrices| {
            let [a, b, c] =
                [product.a, product.b, product.c].map(|view| view.matrices(matrices.clone()));
            Self { product: Product { a, b, c, ..product }, ..self }.split(leaf)
        })
    }

    fn split(self, leaf: Leaf) -> Result<()> {
        let Self { is_hermitian, product: product @ Product { alpha, a, b, beta, c, .. } } = self;
        let mirrored = |view: View<'a>| view.transpose().conjugate_if(is_hermitian);
        let job = Job::on(Task::Multiply(Structure::Mirrored), a, b);
        if (Job { alpha, beta, c, is_adjoint: is_hermitian, ..job }).offer()? {
            return Ok(());
        }
        if a.rows() <= leaf.leaf || c.cols() == 1 {
            let mirror = Some(Mirror::new(is_hermitian));
            return Action { mirror, ..Action::new(alpha, a.lower().into(), b, beta, c) }.run();
        }
        // [A11 A21ᴴ] [B1]
        // [A21 A22 ] [B2]
        let split = leaf.split(a.rows());
        let [[a11, _], [a21, a22]] = a.quarters(split);
        let [(b1, b2), (c1, c2)] = [b, c].map(|view| view.split_at_row(split));
        for (on_diagonal, own, beside, other, c) in
            [(a11, b1, mirrored(a21), b2, c1), (a22, b2, a21, b1, c2)]
        {
            Self { product: Product { a: on_diagonal, b: own, c, ..product }, ..self }
                .split(leaf)?;
            Product { a: beside, b: other, beta: c64::ONE, c, ..product }.run()?;
        }
        Ok(())
    }
}
