//! A = Q·R by panels that are split recursively, which puts most of the work in large products.

use super::block_reflector::BlockReflector;
use super::reflect::Reflection;
use super::tall;
use crate::kernels::geqrf;
use crate::linalg::blocking::{BlockedAlgorithm, Widths};
use crate::linalg::common::*;
use crate::linalg::recursion::{Algorithm, Key, Leaf};

pub struct Geqrf;

impl Algorithm for Geqrf {
    const NAME: &'static str = "qr";
    type Kernel = geqrf::panel::QrPanel;

    fn preferred_leaf(Key { scalar, .. }: &Key, _: &Info) -> usize {
        if scalar.size() > 8 { 8 } else { 16 }
    }

    fn kernel_key(capacity: usize, problem: &Key) -> Self::Kernel {
        let Key { scalar, order: rows, count, .. } = *problem;
        Self::Kernel { scalar, capacity, rows, count }
    }
}

/// A split-K product's partial sums may take 1/`SUMS_SHARE` of the matrix's size, or `MIN_SUMS`
/// elements if that is more.
const SUMS_SHARE: usize = 100;
const MIN_SUMS: usize = 1 << 17;

/// Overwrites whole matrices, of any shape, with R and the reflectors.
pub fn factor_off_chip(whole: Block) -> Result<()> {
    let (a, order) = (whole.a, whole.a.diagonal().rows());
    let room =
        if a.count() == 1 { MIN_SUMS.max(a.layout.elements() / SUMS_SHARE) } else { usize::MAX };
    let algorithm = Householder { leaf: Geqrf::leaf(&a)?, widths: Widths::of(whole)?, room };
    let work = a.work(order);
    host::in_chunks(Geqrf::NAME, &a, work, |matrices| {
        // [A1 A2] = Q·[R1  Qᴴ·A2]
        let whole = whole.matrices(matrices);
        algorithm.factor_by_panels(algorithm.widths, whole.leading_columns(order))?;
        reflection(whole, &(0..order), order..a.cols()).run()
    })
}

#[derive(Clone, Copy)]
struct Householder {
    leaf: Leaf,
    widths: Widths,
    /// The elements that a product may take for partial sums.
    room: usize,
}

/// The taus of a block's columns.
fn taus_of(block: Block<'_>) -> View<'_> {
    let layout = Layout::column_major(block.a.cols(), 1)
        .with_offset(block.origin)
        .with_batch(block.a.count(), block.ipiv_or_tau.stride as isize);
    block.a.over(block.ipiv_or_tau.memory, layout)
}

fn reflection<'a>(whole: Block<'a>, panel: &Range<usize>, cols: Range<usize>) -> Reflection<'a> {
    let (factored, x) = (whole.panel(panel), whole.a.block(panel.start..whole.a.rows(), cols));
    Reflection {
        vectors: factored.a,
        taus: taus_of(factored),
        is_adjoint: true,
        x,
        is_x_upper: false,
    }
}

impl BlockedAlgorithm for Householder {
    fn factor(&self, block: Block) -> Result<()> {
        let cols = block.a.cols();
        if tall::offer(block, |stack| self.factor(stack))? {
            return Ok(());
        }
        if cols <= self.widths.run && geqrf::register_panel::takes(self.widths.leaf, block)? {
            return self.factor_in_registers(block);
        }
        if block.offer()? {
            return Ok(());
        }
        if cols <= self.leaf.leaf {
            return geqrf::panel::run(self.leaf.leaf, block);
        }
        let split = self.leaf.split(cols);
        self.factor(block.leading_columns(split))?;
        self.update(block, &(0..split), split..cols)?;
        self.factor(block.after(split))
    }

    fn update(&self, whole: Block, panel: &Range<usize>, cols: Range<usize>) -> Result<()> {
        let reflection @ Reflection { vectors, taus, x, .. } = reflection(whole, panel, cols);
        if panel.len() > self.widths.panel {
            return reflection.run_within(self.room);
        }
        BlockReflector::new(vectors, taus, true, self.room)?.apply(x)
    }
}

impl Householder {
    fn factor_in_registers(&self, block: Block) -> Result<()> {
        let (a, width) = (block.a, self.widths.leaf);
        for leaf in pieces(0..a.cols(), width) {
            let (panel, later) = (block.panel(&leaf), leaf.end..a.cols());
            let v = Scratch::like(&a, panel.a.rows(), leaf.len())?;
            let w = Scratch::like(&a, leaf.len(), leaf.len())?;
            if !geqrf::register_panel::offer(width, panel, v.view(), w.view())? {
                Self { widths: self.widths.without_register_panels(), ..*self }.factor(panel)?;
                self.update(block, &leaf, later)?;
                continue;
            }
            // X −= V·W·Vᴴ·X
            let x = a.block(leaf.start..a.rows(), later);
            let products = Scratch::like(&a, leaf.len(), 2 * x.cols())?;
            let (plain, weighted) = products.view().split_at_col(x.cols());
            Product::assigning(v.view().adjoint(), x, plain).run_within(self.room)?;
            Product::assigning(w.view(), plain, weighted).run()?;
            Product::subtracting(v.view(), weighted, x).run()?;
        }
        Ok(())
    }
}
