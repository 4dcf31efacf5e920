//! A = L·Lᴴ by panels that are halved in turn, which puts nearly all the work in large products.

use std::ops::Range;

use latite_device::Info;

use crate::base::{Result, c64};
use crate::kernels::gemm::Product;
use crate::kernels::potrf::{cholesky_panel, cholesky_tiles};
use crate::kernels::small::interleaved;
use crate::kernels::{Block, host};
use crate::linalg::blas::solve_triangular;
use crate::linalg::blocking::{Steps, Widths};
use crate::linalg::recursion::{Algorithm, Key, Leaf};
use crate::view::Triangle;

pub struct Potrf;

impl Algorithm for Potrf {
    const NAME: &'static str = "cholesky";
    type Kernel = cholesky_panel::CholeskyPanel;

    fn preferred_leaf(_: &Key, _: &Info) -> usize {
        32
    }

    fn kernel_key(capacity: usize, problem: &Key) -> cholesky_panel::Key {
        cholesky_panel::Key { scalar: problem.scalar, capacity, count: problem.count }
    }
}

/// Overwrites the lower triangles of whole matrices with L.
pub fn factor_off_chip(whole: Block) -> Result<()> {
    let a = whole.a;
    if interleaved::takes(interleaved::Task::Cholesky, &a)? {
        return interleaved::factor_cholesky(whole);
    }
    let (steps, widths) = (Halving(Potrf::leaf(&a)?), Widths::of(whole)?);
    let work = a.rows().saturating_pow(3) / 6;
    host::in_chunks(Potrf::NAME, &a, work, |matrices| steps.sweep(widths, whole.matrices(matrices)))
}

struct Halving(Leaf);

impl Steps for Halving {
    // [A11    ]   [L11    ] [L11ᴴ L21ᴴ]
    // [A21 A22] = [L21 L22] [     L22ᴴ]
    fn factor(&self, block: Block) -> Result<()> {
        let (Self(leaf), order) = (self, block.a.cols());
        let (a11, a21) = block.a.split_at_row(order);
        if cholesky_tiles::offer(block)? {
            Ok(())
        } else if !a21.is_empty() {
            self.factor(Block { a: a11, ..block })?;
            // L21ᴴ = L11⁻¹·A21ᴴ
            solve_triangular(c64::ONE, a11.lower(), a21.adjoint())
        } else if block.offer()? {
            Ok(())
        } else if order <= leaf.leaf {
            cholesky_panel::run(leaf.leaf, block)
        } else {
            let split = leaf.split(order);
            self.factor(block.leading_columns(split))?;
            self.update(block, &(0..split), split..order)?;
            self.factor(block.after(split))
        }
    }

    /// A22 −= L21·L21ᴴ
    fn update(&self, whole: Block, panel: &Range<usize>, cols: Range<usize>) -> Result<()> {
        let (a, rows) = (whole.a, cols.start..whole.a.rows());
        let (beside, below) = a.block(rows.clone(), panel.clone()).split_at_row(cols.len());
        let (square, rest) = a.block(rows, cols.clone()).split_at_row(cols.len());
        let update = Product::subtracting(beside, beside.adjoint(), square);
        Product { triangle: Some(Triangle::Lower), ..update }.run()?;
        Product::subtracting(below, beside.adjoint(), rest).run()
    }
}
