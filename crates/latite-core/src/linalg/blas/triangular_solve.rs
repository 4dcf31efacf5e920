//! The triangular solve.

use latite_device::Info;

use crate::base::{Result, Scalar, c64, during};
use crate::kernels::elementwise::copy;
use crate::kernels::gemm::Product;
use crate::kernels::host;
use crate::kernels::small::interleaved;
use crate::kernels::small::on_chip::{Job, Task};
use crate::kernels::trsm::{strip, substitution, trsv};
use crate::linalg::recursion::{Algorithm, Key, Leaf};
use crate::listed::{Batch, Chunk, Operand};
use crate::matrix::{MatMut, Triangular};
use crate::trace::Call;
use crate::view::{TriangularView, View};

/// X = α·A⁻¹·X, for each matrix of a batch. A single A serves the whole batch.
///
/// To solve from the right, X·A⁻¹, transpose both views. A zero on the diagonal gives infinities.
///
/// ```
/// use latite::{Device, Mat, trsm};
///
/// let device = Device::best()?;
/// let a = Mat::from_slice(&device, 2, 2, &[2.0f32, 1.0, f32::NAN, 4.0])?;
/// let mut x = Mat::from_slice(&device, 2, 1, &[2.0, 9.0])?;
/// trsm(1.0, a.lower(), x.view_mut())?;
/// assert_eq!(x.to_vec()?, [1.0, 2.0]);
/// # Ok::<(), latite::Error>(())
/// ```
pub fn trsm<T: Scalar>(alpha: T, a: Triangular<T>, x: MatMut<T>) -> Result<()> {
    during("trsm", || solve_traced(alpha.to_c64(), a.inner, x.view))
}

/// [`trsm`] for an X that is one column.
pub fn trsv<T: Scalar>(a: Triangular<T>, x: MatMut<T>) -> Result<()> {
    during("trsv", || {
        x.view.require_column()?;
        a.inner.view.require_strided()?;
        solve_traced(c64::ONE, a.inner, x.view)
    })
}

/// A solve that the caller asked for, and that is no step of another routine.
pub(crate) fn solve_traced(alpha: c64, a: TriangularView, x: View) -> Result<()> {
    let TriangularView { view, triangle, has_unit_diagonal } = a;
    let system = Operand { has_unit_diagonal, ..Operand::system(view, Some(triangle)) };
    if let Some(batch) = Batch::of([system, Operand::solution(x, false)])? {
        return batch.for_each(|&Chunk { views: [view, x], .. }| {
            solve_traced(alpha, TriangularView { view, ..a }, x)
        });
    }
    solve_triangular(alpha, a, x)?;
    let call = Call { routine: "trsm", shape: &[x.rows(), x.cols()], inputs: &[a.view], output: x };
    call.note_triangular(alpha, a);
    Ok(())
}

pub(crate) struct Trsm;

impl Algorithm for Trsm {
    const NAME: &'static str = "trsm";
    type Kernel = substitution::Substitution;

    fn preferred_leaf(_: &Key, _: &Info) -> usize {
        32
    }

    fn kernel_key(capacity: usize, problem: &Key) -> substitution::Key {
        let Key { scalar, cols, count, .. } = *problem;
        substitution::Key { scalar, capacity, cols, count }
    }
}

pub(crate) fn solve_triangular(alpha: c64, a: TriangularView, x: View) -> Result<()> {
    a.view.require_solvable(&x)?;
    let (l, x) = TriangularView { view: a.view.paired_with(&x)?, ..a }.as_lower_on(x);
    if x.is_empty() || (alpha != c64::ZERO && offer(alpha, l, x)?) {
        return Ok(());
    }
    if alpha != c64::ONE {
        copy::run(alpha, x, x)?;
    }
    if alpha == c64::ZERO {
        return Ok(());
    }
    // A·conj(X) = conj(B) is conj(A)·X = B.
    let (l, x) = (l.conjugate_if(x.is_conjugated), x.unconjugated());
    if interleaved::takes(interleaved::Task::Substitution, &x)? {
        return interleaved::substitute(l, x);
    }
    // A large batch is faster in halves, which fit on the chip.
    if x.cols() == 1 && (x.count() <= x.device.info().compute_units || x.scalar.is_half()) {
        return trsv::solve(l.into(), x);
    }
    let leaf = Trsm::leaf(&x)?;
    let work = (x.rows() * x.cols()).saturating_mul(x.rows()) / 2;
    host::in_chunks(Trsm::NAME, &x, work, |matrices| {
        solve_off_chip(leaf, l.matrices(matrices.clone()), x.matrices(matrices))
    })
}

fn offer(alpha: c64, l: TriangularView, x: View) -> Result<bool> {
    let alpha = if x.is_conjugated { alpha.conj() } else { alpha };
    if strip::offer(alpha, l.conjugate_if(x.is_conjugated), x.unconjugated())? {
        return Ok(true);
    }
    let job = Job::on(Task::Substitute, l.view, x);
    Job { alpha, has_unit_diagonal: l.has_unit_diagonal, ..job }.offer()
}

fn solve_lower(leaf: Leaf, l: TriangularView, x: View) -> Result<()> {
    if offer(c64::ONE, l, x)? { Ok(()) } else { solve_off_chip(leaf, l, x) }
}

fn solve_off_chip(leaf: Leaf, l: TriangularView, x: View) -> Result<()> {
    if x.rows() <= leaf.leaf {
        return substitution::run(leaf.leaf, l, x);
    }
    // [L11    ] [X1]   [B1]
    // [L21 L22] [X2] = [B2]
    let split = leaf.split(x.rows());
    let [[l11, _], [l21, l22]] = l.view.quarters(split);
    let (x1, x2) = x.split_at_row(split);
    // X1 = L11⁻¹·B1
    solve_lower(leaf, TriangularView { view: l11, ..l }, x1)?;
    // X2 = L22⁻¹·(B2 − L21·X1)
    Product::subtracting(l21, x1, x2).run()?;
    solve_lower(leaf, TriangularView { view: l22, ..l }, x2)
}
