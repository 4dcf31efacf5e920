//! Multiplies by Q = H₁·H₂⋯, where Hᵢ = I − τᵢ·vᵢ·vᵢᴴ, a block of reflectors at a time.

use latite_device::Info;

use crate::blas::solve_triangular;
use crate::device::Runs;
use crate::kernels::assemble::{self, Assembly, Fill};
use crate::kernels::gemm::Product;
use crate::kernels::host;
use crate::kernels::on_chip::{Job, Task};
use crate::matrix::{Scratch, View};
use crate::recursion::{Algorithm, Key, Leaf};
use crate::{Result, ScalarType, c64};

pub struct Ormqr;

impl Algorithm for Ormqr {
    const NAME: &'static str = "reflect";
    type Kernel = assemble::Assemble;

    fn preferred_leaf(_: ScalarType, _: &Info) -> usize {
        64
    }

    fn kernel_key(_: usize, problem: &Key) -> assemble::Key {
        assemble::Key { scalar: problem.scalar, elements: problem.order }
    }
}

/// X = Q·X, or Qᴴ·X. The three views have as many matrices.
#[derive(Clone, Copy)]
pub struct Reflection<'a> {
    /// Below its diagonal. It has a column for each reflector.
    pub vectors: View<'a>,
    /// A contiguous column, which is conjugated if the vectors are.
    pub taus: View<'a>,
    pub is_adjoint: bool,
    pub x: View<'a>,
}

impl Reflection<'_> {
    pub fn run(self) -> Result<()> {
        let Self { vectors, taus, x, .. } = self;
        if vectors.is_empty() || x.is_empty() || self.offer()? {
            return Ok(());
        }
        let leaf = Ormqr::leaf(&x)?;
        let work = (2 * x.rows() * x.cols()).saturating_mul(vectors.cols());
        host::in_chunks(Ormqr::NAME, &x, work, |matrices| {
            let [vectors, taus, x] = [vectors, taus, x].map(|view| view.matrices(matrices.clone()));
            Self { vectors, taus, x, ..self }.split(leaf)
        })
    }

    fn offer(self) -> Result<bool> {
        let Self { vectors, taus, is_adjoint, x } = self;
        let (steps, origin) = (Some(Runs::under(taus)), taus.layout.offset());
        Job { steps, origin, is_adjoint, ..Job::on(Task::Reflect, vectors, x) }.offer()
    }

    fn split(self, leaf: Leaf) -> Result<()> {
        let Self { vectors, taus, is_adjoint, x } = self;
        if vectors.cols() <= leaf.leaf {
            return self.as_one_block();
        }
        // Q = Q1·Q2, and Q2 leaves the rows of Q1's diagonal alone.
        let split = leaf.split(vectors.cols());
        let (first_taus, later_taus) = taus.split_at_row(split);
        let q1 = Self { vectors: vectors.col_range(0..split), taus: first_taus, ..self };
        let ([_, [_, vectors]], (_, x)) = (vectors.quarters(split), x.split_at_row(split));
        let q2 = Self { vectors, taus: later_taus, x, ..self };
        let in_turn = if is_adjoint { [q1, q2] } else { [q2, q1] };
        in_turn.into_iter().try_for_each(|q| if q.offer()? { Ok(()) } else { q.split(leaf) })
    }

    /// The reflectors take V·Z from X. Row i of Z is τᵢ·vᵢᴴ times what those before Hᵢ have left of
    /// X, which makes a triangular system: (I + τ·strict triangle of VᴴV)·Z = τ·VᴴX.
    /// Unlike the inverse of LAPACK's T, it needs no care where a τ is zero.
    fn as_one_block(self) -> Result<()> {
        let Self { vectors, taus, is_adjoint, x } = self;
        let (vectors, width) = (vectors.distinct(), vectors.cols());
        let v = Scratch::like(&vectors, x.rows(), width)?;
        let systems = vectors.count().max(taus.distinct().count());
        let (gram, z) =
            (Scratch::new(&x, systems, width, width)?, Scratch::like(&x, width, x.cols())?);
        let (v, gram, z) = (v.view(), gram.view(), z.view());

        Assembly::new([Fill::Copy, Fill::One, Fill::Zero], vectors, v).run()?;
        for (other, weighted) in [(v, gram), (x, z)] {
            let [v, other, taus] =
                [v, other, taus].map(|view| view.distinct().paired_with(&weighted));
            Product::assigning(v?.adjoint(), other?, weighted).run()?;
            let weights = Some(taus?.conjugate_if(is_adjoint).repeated(weighted.cols()));
            Assembly { weights, ..Assembly::new([Fill::Copy; 3], weighted, weighted) }.run()?;
        }
        let (v, gram) = (v.paired_with(&x)?, gram.paired_with(&x)?);
        let triangle = if is_adjoint { gram.lower() } else { gram.upper() };
        solve_triangular(c64::ONE, triangle.unit_diagonal(), z)?;
        Product::subtracting(v, z, x).run()
    }
}
