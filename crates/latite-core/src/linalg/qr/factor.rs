//! A = Q·R by panels that are halved in turn, which puts most of the work in large products.

use std::ops::Range;

use latite_device::Info;

use super::block_reflector::BlockReflector;
use super::reflect::Reflection;
use super::tall;
use crate::base::Result;
use crate::kernels::gemm::Product;
use crate::kernels::geqrf::qr_panel;
use crate::kernels::small::interleaved;
use crate::kernels::{Block, crew, host};
use crate::linalg::blocking::{Steps, Widths, pieces};
use crate::linalg::recursion::{Algorithm, Key, Leaf};
use crate::view::{Layout, Scratch, View};

pub struct Geqrf;

impl Algorithm for Geqrf {
    const NAME: &'static str = "qr";
    type Kernel = qr_panel::QrPanel;

    fn preferred_leaf(Key { scalar, .. }: &Key, _: &Info) -> usize {
        if scalar.size() > 8 { 8 } else { 16 }
    }

    fn kernel_key(capacity: usize, problem: &Key) -> qr_panel::Key {
        let Key { scalar, order: rows, count, .. } = *problem;
        qr_panel::Key { scalar, capacity, rows, count }
    }
}

/// Sliced products may take this share of a large matrix for their sums, or else this many elements.
const SUMS_SHARE: usize = 100;
const MIN_SUMS: usize = 1 << 17;

/// Overwrites whole matrices, of any shape, with R and the reflectors.
pub fn factor_off_chip(whole: Block) -> Result<()> {
    let (a, order) = (whole.a, whole.a.diagonal().rows());
    if interleaved::takes(interleaved::Task::Qr, &a)? {
        return interleaved::factor_qr(whole);
    }
    let room =
        if a.count() == 1 { MIN_SUMS.max(a.layout.elements() / SUMS_SHARE) } else { usize::MAX };
    let steps = Householder { leaf: Geqrf::leaf(&a)?, widths: Widths::of(whole)?, room };
    let work = (a.rows() * a.cols()).saturating_mul(order);
    host::in_chunks(Geqrf::NAME, &a, work, |matrices| {
        // [A1 A2] = Q·[R1  Qᴴ·A2]
        let whole = whole.matrices(matrices);
        steps.sweep(steps.widths, whole.leading_columns(order))?;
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
        .with_batch(block.a.count(), block.steps.stride as isize);
    View { memory: block.steps.memory, layout, ..block.a }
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

impl Steps for Householder {
    fn factor(&self, block: Block) -> Result<()> {
        let cols = block.a.cols();
        if tall::offer(block, |stack| self.factor(stack))? {
            return Ok(());
        }
        if cols <= self.widths.run && crew::takes(self.widths.leaf, block)? {
            return self.factor_in_crews(block);
        }
        if block.offer()? {
            return Ok(());
        }
        if cols <= self.leaf.leaf {
            return qr_panel::run(self.leaf.leaf, block);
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
    fn factor_in_crews(&self, block: Block) -> Result<()> {
        let (a, width) = (block.a, self.widths.leaf);
        for leaf in pieces(a.cols(), width) {
            let (panel, later) = (block.panel(&leaf), leaf.end..a.cols());
            let v = Scratch::like(&a, panel.a.rows(), leaf.len())?;
            let w = Scratch::like(&a, leaf.len(), leaf.len())?;
            if !crew::offer_qr(width, panel, v.view(), w.view())? {
                Self { widths: self.widths.without_crews(), ..*self }.factor(panel)?;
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
