//! P·A = L·U by panels that are halved in turn, which puts nearly all the work in large products.

use std::ops::Range;

use latite_device::{Info, Kind};

use crate::base::{Result, c64};
use crate::kernels::gemm::Product;
use crate::kernels::getrf::lu_panel;
use crate::kernels::pivots::permute::{self, Direction};
use crate::kernels::pivots::pivot_rows;
use crate::kernels::small::interleaved;
use crate::kernels::{Block, Method, crew, host};
use crate::linalg::blas::solve_triangular;
use crate::linalg::blocking::{Steps, Widths, pieces};
use crate::linalg::recursion::{Algorithm, Key, Leaf};

pub struct Getrf;

impl Algorithm for Getrf {
    const NAME: &'static str = "lu";
    type Kernel = lu_panel::LuPanel;

    fn preferred_leaf(Key { scalar, .. }: &Key, device: &Info) -> usize {
        // The panel is slow for its work, but each leaf costs a GPU five launches.
        if device.name.kind == Kind::Cpu || scalar.size() > 8 { 8 } else { 16 }
    }

    fn kernel_key(capacity: usize, problem: &Key) -> lu_panel::Key {
        let Key { scalar, order: rows, count, .. } = *problem;
        lu_panel::Key { scalar, capacity, rows, count }
    }
}

/// Overwrites whole matrices, of any shape, with L and U.
pub fn factor_off_chip(whole: Block) -> Result<()> {
    let (a, order) = (whole.a, whole.a.diagonal().rows());
    if interleaved::takes(interleaved::Task::Lu, &a)? {
        return interleaved::factor_lu(whole);
    }
    let steps = Elimination { leaf: Getrf::leaf(&a)?, widths: Widths::of(whole)? };
    let work = (a.rows() * a.cols()).saturating_mul(order) / 3;
    host::in_chunks(Getrf::NAME, &a, work, |matrices| {
        // P·[A1 A2] = L·[U1 U2]
        let whole = whole.matrices(matrices);
        steps.sweep(steps.widths, whole.leading_columns(order))?;
        if order < a.cols() { steps.update(whole, &(0..order), order..a.cols()) } else { Ok(()) }
    })
}

struct Elimination {
    leaf: Leaf,
    widths: Widths,
}

/// Makes the interchanges of a factored panel in other columns.
fn interchange(whole: Block, panel: &Range<usize>, cols: Range<usize>) -> Result<()> {
    let Block { method, a, origin, steps: pivots, .. } = whole;
    let end = if method == Method::Lu { panel.end } else { panel.start };
    let columns = a.block(panel.start..a.rows(), cols);
    permute::run(columns, pivots, origin + panel.start..origin + end, Direction::Forward)
}

/// A22 −= L21·U12, in these columns.
fn subtract_product(whole: Block, panel: &Range<usize>, cols: Range<usize>) -> Result<()> {
    let (a, below) = (whole.a, panel.end..whole.a.rows());
    let (l21, u12) = (a.block(below.clone(), panel.clone()), a.block(panel.clone(), cols.clone()));
    Product::subtracting(l21, u12, a.block(below, cols)).run()
}

impl Steps for Elimination {
    fn factor(&self, block: Block) -> Result<()> {
        let cols = block.a.cols();
        if cols <= self.widths.run && crew::takes(self.widths.leaf, block)? {
            return self.factor_in_crews(block);
        }
        if block.offer()? {
            return Ok(());
        }
        if cols <= self.leaf.leaf {
            return lu_panel::run(self.leaf.leaf, block);
        }
        //   [A11 A12]   [L11    ] [U11 U12]
        // P [A21 A22] = [L21 L22] [    U22]
        let split = self.leaf.split(cols);
        self.factor(block.leading_columns(split))?;
        self.update(block, &(0..split), split..cols)?;
        self.factor(block.after(split))?;
        self.update_earlier(block, &(split..cols))
    }

    fn update(&self, whole: Block, panel: &Range<usize>, cols: Range<usize>) -> Result<()> {
        interchange(whole, panel, cols.clone())?;
        // U12 = L11⁻¹·A12
        let [l11, a12] =
            [panel.clone(), cols.clone()].map(|cols| whole.a.block(panel.clone(), cols));
        solve_triangular(c64::ONE, l11.lower().unit_diagonal(), a12)?;
        subtract_product(whole, panel, cols)
    }

    fn update_earlier(&self, whole: Block, panel: &Range<usize>) -> Result<()> {
        interchange(whole, panel, 0..panel.start)
    }
}

impl Elimination {
    /// Three launches for each leaf, where halving has five or more.
    fn factor_in_crews(&self, block: Block) -> Result<()> {
        let (cols, width) = (block.a.cols(), self.widths.leaf);
        for leaf in pieces(cols, width) {
            if !crew::offer_lu(width, block.panel(&leaf))? {
                Self { widths: self.widths.without_crews(), ..*self }.factor(block.panel(&leaf))?;
            }
            pivot_rows::run(width, block, leaf.clone())?;
            subtract_product(block, &leaf, leaf.end..cols)?;
        }
        Ok(())
    }
}
