//! Turns a generalized Hermitian problem into a standard one, with the Cholesky factor of B.

use crate::kernels::elementwise::assemble::{clear_imaginary_diagonal, expand_lower};
use crate::linalg::blas::{Mirrored, RankUpdate, multiply_triangular};
use crate::linalg::common::*;
use crate::linalg::inversion::copy_lower;

/// A generalized eigenproblem, in which A is Hermitian and B = L·Lᴴ is positive definite.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Generalized {
    /// A·x = λ·B·x, LAPACK's type 1. Its standard form is L⁻¹·A·L⁻ᴴ, whose vectors are Lᴴ·x.
    #[default]
    AxBx,
    /// A·B·x = λ·x, type 2. Its standard form is Lᴴ·A·L, whose vectors are Lᴴ·x.
    ABx,
    /// B·A·x = λ·x, type 3. Its standard form is Lᴴ·A·L, whose vectors are L⁻¹·x.
    BAx,
}

impl Generalized {
    /// The problem that LAPACK's `itype` names.
    pub fn of_type(number: usize) -> Option<Self> {
        [Self::AxBx, Self::ABx, Self::BAx].get(number.checked_sub(1)?).copied()
    }
}

tuned_integer! {
    pub struct Sygst { scalar: ScalarType, order: Bucket, count: Bucket }
    name = "sygst";
    /// The largest block that is expanded to a full matrix, which doubles its work and saves many
    /// launches.
    leaf = [2, 8, 16, 32, 64, 128, 256, 512, 1024, 2048];
    model = |key, device| {
        let is_latency_bound = device.is_gpu && key.count.size() <= device.compute_units / 4;
        if is_latency_bound { 2048 } else { 64 }
    };
}

/// Overwrites the lower triangle of A with that of the problem's standard form.
pub fn standardise(problem: Generalized, l: View, a: View) -> Result<()> {
    if a.is_empty() {
        return Ok(());
    }
    let (l, [order, _, count]) = (l.paired_with(&a), a.buckets());
    let leaf = Sygst { scalar: a.scalar, order, count }.leaf(a.device)?;
    let congruence = Congruence { inverts: problem == Generalized::AxBx, leaf };
    host::in_chunks(Sygst::NAME, &a, a.rows().saturating_pow(3), |matrices| {
        congruence.split(l.matrices(matrices.clone()), a.matrices(matrices))
    })
}

#[derive(Clone, Copy)]
struct Congruence {
    inverts: bool,
    leaf: usize,
}

impl Congruence {
    fn split(self, l: View, a: View) -> Result<()> {
        if a.rows() <= self.leaf {
            return self.fill_out(l, a);
        }
        let split = a.rows().div_ceil(self.leaf) / 2 * self.leaf;
        let ([[l11, _], [l21, l22]], [[a11, _], [a21, a22]]) =
            (l.quarters(split), a.quarters(split));
        // With half of the Hermitian term in A21, one update of rank 2k gives the other block all of it.
        let update = |alpha: f64, half: Product, rank_two: [View; 2], c: View| {
            let product = Product { alpha: (alpha / 2.0).into(), beta: c64::ONE, ..half };
            let (add_half, [a, b]) = (|| Mirrored { is_hermitian: true, product }.run(), rank_two);
            add_half()?;
            let (alpha, b, beta) = (alpha.into(), Some(b), c64::ONE);
            RankUpdate { is_hermitian: true, alpha, a, b, beta, c: c.lower() }.run()?;
            add_half()
        };
        self.split(l11, a11)?;
        if self.inverts {
            // C21 = L22⁻¹·(A21·L11⁻ᴴ − L21·C11)
            l11.lower().solve(a21.adjoint())?;
            update(-1.0, Product::assigning(a11, l21.adjoint(), a21.adjoint()), [a21, l21], a22)?;
            l22.lower().solve(a21)?;
        } else {
            // C21 = L22ᴴ·(A21·L11 + A22·L21)
            multiply_triangular(c64::ONE, l11.lower().adjoint(), a21.adjoint())?;
            update(1.0, Product::assigning(a22, l21, a21), [a21.adjoint(), l21.adjoint()], a11)?;
            multiply_triangular(c64::ONE, l22.lower().adjoint(), a21)?;
        }
        self.split(l22, a22)
    }

    fn fill_out(self, l: View, a: View) -> Result<()> {
        let copy = Scratch::like(&a, a.rows(), a.cols())?;
        let full = copy.view();
        expand_lower(a, full, true)?;
        for x in [full, full.adjoint()] {
            match self.inverts {
                true => l.lower().solve(x),
                false => multiply_triangular(c64::ONE, l.lower().adjoint(), x),
            }?;
        }
        clear_imaginary_diagonal(full)?;
        copy_lower(full, a)
    }
}
