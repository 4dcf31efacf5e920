//! Rank updates, which are products with a transpose or an adjoint.

use crate::kernels::gemm::Gemm;
use crate::kernels::level2::outer::Update;
use crate::linalg::common::*;

/// C = α·A·Aᵀ + β·C on one triangle, or its Hermitian form. With a B, the update is of rank 2k.
pub(crate) struct RankUpdate<'a> {
    pub is_hermitian: bool,
    pub alpha: c64,
    pub a: View<'a>,
    pub b: Option<View<'a>>,
    pub beta: c64,
    pub c: TriangularView<'a>,
}

impl<'a> RankUpdate<'a> {
    pub fn run(self) -> Result<()> {
        let c = self.c.view;
        let (a, b) = (self.a.paired_with(&c), self.b.map(|b| b.paired_with(&c)));
        let Some(b) = b.filter(|_| c.count() > 1) else { return Self { a, b, ..self }.update() };
        // On `cpu`, the second product then finds its matrices in the cache.
        host::in_chunks(Gemm::NAME, &c, c.work(a.cols()), |matrices| {
            let [a, b, view] = [a, b, c].map(|all| all.matrices(matrices.clone()));
            Self { a, b: Some(b), c: TriangularView { view, ..self.c }, ..self }.update()
        })
    }

    fn update(self) -> Result<()> {
        let Self { is_hermitian, mut alpha, a, b, mut beta, c } = self;
        if a.cols() == 1 && c.view.count() == 1 && alpha != c64::ZERO && beta == c64::ONE {
            // One pass does both terms.
            return Update::mirrored(Mirror::new(is_hermitian), alpha, a, b, c.into()).run();
        }
        let product = |alpha, left, right: View<'a>, beta| {
            let (b, triangle) = (right.transpose().conjugate_if(is_hermitian), Some(c.triangle));
            Product { alpha, a: left, b, beta, c: c.view, triangle }
        };
        if let Some(b) = b {
            product(alpha, a, b, beta).run()?;
            (alpha, beta) = (alpha.conjugate_if(is_hermitian), c64::ONE);
        }
        let last = product(alpha, b.unwrap_or(a), a, beta);
        if is_hermitian { last.run_hermitian() } else { last.run() }
    }
}
