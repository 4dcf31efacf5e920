//! Turns a generalized Hermitian problem into a standard one, with the Cholesky factor of B.

use latite_device::Info;
use latite_tune::{Bucket, Constraint};

use crate::base::{Error, Result, Scalar, ScalarType, c64, during};
use crate::kernels::elementwise::assemble::{Assembly, Fill, clear_imaginary_diagonal};
use crate::kernels::gemm::Product;
use crate::kernels::host;
use crate::linalg::blas::{Mirrored, RankUpdate, multiply_triangular, solve_triangular};
use crate::matrix::{Triangular, TriangularMut};
use crate::plan::Family;
use crate::trace::Call;
use crate::view::{Scratch, View};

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

/// Overwrites a triangle of A with that of the problem's standard form.
///
/// `factor` is B's lower L or upper Lᴴ, and a single one serves a whole batch. The imaginary parts of
/// A's diagonal are ignored.
#[doc(alias("sygst", "hegst"))]
pub fn reduce_to_standard<T: Scalar>(
    problem: Generalized,
    a: TriangularMut<T>,
    factor: Triangular<T>,
) -> Result<()> {
    during("reduce_to_standard", || {
        if factor.inner.has_unit_diagonal {
            return Err(Error::invalid("a Cholesky factor's diagonal must be stored"));
        }
        standardise(problem, factor.inner.reflected_to_lower(), a.inner.reflected_to_lower())
    })
}

pub struct Sygst;

latite_tune::key! {
    pub struct Key {
        scalar: ScalarType,
        order: Bucket,
        count: Bucket,
    }
}

latite_tune::parameters! {
    pub struct Parameters {
        /// The largest block that is filled out, which doubles its work and saves many launches.
        leaf: usize = [2, 8, 16, 32, 64, 128, 256, 512, 1024, 2048],
    }
}

impl Family for Sygst {
    const NAME: &'static str = "sygst";
    type Key = Key;
    type Parameters = Parameters;

    fn check(_: &Parameters, _: &Key, _: &Info) -> Constraint {
        Ok(())
    }

    fn model(key: &Key, device: &Info) -> Vec<Parameters> {
        let is_latency_bound = device.is_gpu && key.count.size() <= device.compute_units / 4;
        vec![Parameters { leaf: if is_latency_bound { 1024 } else { 64 } }]
    }
}

/// The same, on lower triangles.
pub fn standardise(problem: Generalized, l: View, a: View) -> Result<()> {
    a.scalar.require_full()?;
    a.require_square()?;
    l.require_solvable(&a)?;
    Call { routine: "sygst", shape: &[a.rows()], inputs: &[], output: a }
        .note(|| format!(":type={}", problem as usize + 1));
    if a.is_empty() {
        return Ok(());
    }
    let (l, [order, _, count]) = (l.paired_with(&a)?, a.buckets());
    let leaf = a.device.parameters::<Sygst>(Key { scalar: a.scalar, order, count })?.leaf;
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
            solve_triangular(c64::ONE, l11.lower(), a21.adjoint())?;
            update(-1.0, Product::assigning(a11, l21.adjoint(), a21.adjoint()), [a21, l21], a22)?;
            solve_triangular(c64::ONE, l22.lower(), a21)?;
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
        Assembly::new([Fill::Copy, Fill::Copy, Fill::Keep], a, full).run()?;
        Assembly::new([Fill::Keep, Fill::Keep, Fill::Copy], a.adjoint(), full).run()?;
        clear_imaginary_diagonal(full)?;
        for x in [full, full.adjoint()] {
            match self.inverts {
                true => solve_triangular(c64::ONE, l.lower(), x),
                false => multiply_triangular(c64::ONE, l.lower().adjoint(), x),
            }?;
        }
        clear_imaginary_diagonal(full)?;
        Assembly::new([Fill::Copy, Fill::Copy, Fill::Keep], full, a).run()
    }
}
