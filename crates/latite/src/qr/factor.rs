//! A = Q·R by recursive halving of the columns, which puts most of the work in large products.

use latite_device::Info;

use super::reflect::Reflection;
use crate::kernels::Block;
use crate::kernels::{host, interleaved, qr_panel};
use crate::matrix::{Layout, View};
use crate::recursion::{Algorithm, Key, Leaf};
use crate::{Result, ScalarType};

pub struct Geqrf;

impl Algorithm for Geqrf {
    const NAME: &'static str = "qr";
    type Kernel = qr_panel::QrPanel;

    fn preferred_leaf(scalar: ScalarType, _: &Info) -> usize {
        if scalar.size() > 8 { 8 } else { 16 }
    }

    fn kernel_key(capacity: usize, problem: &Key) -> qr_panel::Key {
        let Key { scalar, order: rows, count, .. } = *problem;
        qr_panel::Key { scalar, capacity, rows, count }
    }
}

/// Overwrites whole matrices, of any shape, with R and the reflectors.
pub fn factor_off_chip(whole: Block) -> Result<()> {
    let a = whole.a;
    if interleaved::takes(interleaved::Task::Qr, &a)? {
        return interleaved::factor_qr(whole);
    }
    let leaf = Geqrf::leaf(&a)?;
    let work = (a.rows() * a.cols()).saturating_mul(a.diagonal().rows());
    host::in_chunks(Geqrf::NAME, &a, work, |matrices| {
        let whole = whole.matrices(matrices);
        if a.cols() <= a.rows() {
            split_columns(leaf, whole)
        } else {
            factor_leading_columns(leaf, whole, a.rows())
        }
    })
}

fn factor_columns(leaf: Leaf, block: Block) -> Result<()> {
    if block.offer()? { Ok(()) } else { split_columns(leaf, block) }
}

fn split_columns(leaf: Leaf, block: Block) -> Result<()> {
    if block.a.cols() <= leaf.leaf {
        return qr_panel::run(leaf.leaf, block);
    }
    let split = leaf.split(block.a.cols());
    factor_leading_columns(leaf, block, split)?;
    factor_columns(leaf, block.after(split))
}

/// [A1 A2] = Q1·[R1  Q1ᴴ·A2]
fn factor_leading_columns(leaf: Leaf, block: Block, cols: usize) -> Result<()> {
    let (a1, a2) = block.a.split_at_col(cols);
    factor_columns(leaf, block.leading_columns(cols))?;
    let layout = Layout::column_major(cols, 1)
        .with_offset(block.origin)
        .with_batch(a1.count(), block.steps.stride as isize);
    let taus = View { memory: block.steps.memory, layout, ..a1 };
    Reflection { vectors: a1, taus, is_adjoint: true, x: a2 }.run()
}
