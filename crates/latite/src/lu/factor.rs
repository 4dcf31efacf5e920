//! P·A = L·U by recursive halving of the columns, which puts nearly all the work in large products.

use latite_device::{Info, Kind};

use crate::blas::solve_triangular;
use crate::kernels::gemm::Product;
use crate::kernels::permute::{self, Direction};
use crate::kernels::{Block, Method};
use crate::kernels::{host, interleaved, lu_panel};
use crate::matrix::View;
use crate::recursion::{Algorithm, Key, Leaf};
use crate::{Result, ScalarType, c64};

pub struct Getrf;

impl Algorithm for Getrf {
    const NAME: &'static str = "lu";
    type Kernel = lu_panel::LuPanel;

    fn preferred_leaf(scalar: ScalarType, device: &Info) -> usize {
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
    let a = whole.a;
    if interleaved::takes(interleaved::Task::Lu, &a)? {
        return interleaved::factor_lu(whole);
    }
    let leaf = Getrf::leaf(&a)?;
    let work = (a.rows() * a.cols()).saturating_mul(a.diagonal().rows()) / 3;
    host::in_chunks(Getrf::NAME, &a, work, |matrices| {
        let whole = whole.matrices(matrices);
        if a.cols() <= a.rows() {
            return split_columns(leaf, whole);
        }
        // P·[A1 A2] = L·[U1 U2]
        let (square, a2) = (whole.leading_columns(a.rows()), whole.a.split_at_col(a.rows()).1);
        factor_columns(leaf, square)?;
        interchange(square, a2)?;
        solve_triangular(c64::ONE, square.a.lower().unit_diagonal(), a2)
    })
}

/// Makes the interchanges of a factored block in other columns of its rows.
fn interchange(factored: Block, columns: View) -> Result<()> {
    let Block { method, a, origin, steps: pivots, .. } = factored;
    let steps = if method == Method::Lu { a.cols() } else { 0 };
    permute::run(columns, pivots, origin..origin + steps, Direction::Forward)
}

fn factor_columns(leaf: Leaf, block: Block) -> Result<()> {
    if block.offer()? { Ok(()) } else { split_columns(leaf, block) }
}

fn split_columns(leaf: Leaf, block: Block) -> Result<()> {
    let a = block.a;
    if a.cols() <= leaf.leaf {
        return lu_panel::run(leaf.leaf, block);
    }
    //   [A11 A12]   [L11    ] [U11 U12]
    // P [A21 A22] = [L21 L22] [    U22]
    let split = leaf.split(a.cols());
    let (left, rest) = (block.leading_columns(split), block.after(split));
    let [[a11, a12], [a21, a22]] = a.quarters(split);

    factor_columns(leaf, left)?;
    interchange(left, a.split_at_col(split).1)?;
    // U12 = L11⁻¹·A12
    solve_triangular(c64::ONE, a11.lower().unit_diagonal(), a12)?;
    // P2·(A22 − L21·U12) = L22·U22
    Product::subtracting(a21, a12, a22).run()?;
    factor_columns(leaf, rest)?;
    interchange(rest, a21)
}
