//! A = L·Lᴴ by recursive halving, which puts nearly all the work in large products.

use latite_device::Info;

use crate::blas::solve_triangular;
use crate::kernels::Block;
use crate::kernels::gemm::Product;
use crate::kernels::{cholesky_panel, host, interleaved};
use crate::matrix::Triangle;
use crate::recursion::{Algorithm, Key, Leaf};
use crate::{Result, ScalarType, c64};

pub struct Potrf;

impl Algorithm for Potrf {
    const NAME: &'static str = "cholesky";
    type Kernel = cholesky_panel::CholeskyPanel;

    fn preferred_leaf(_: ScalarType, _: &Info) -> usize {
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
    let (leaf, work) = (Potrf::leaf(&a)?, a.rows().saturating_pow(3) / 6);
    host::in_chunks(Potrf::NAME, &a, work, |matrices| split_block(leaf, whole.matrices(matrices)))
}

fn factor_block(leaf: Leaf, block: Block) -> Result<()> {
    if block.offer()? { Ok(()) } else { split_block(leaf, block) }
}

fn split_block(leaf: Leaf, block: Block) -> Result<()> {
    let a = block.a;
    if a.rows() <= leaf.leaf {
        return cholesky_panel::run(leaf.leaf, block);
    }
    // [A11    ]   [L11    ] [L11ᴴ L21ᴴ]
    // [A21 A22] = [L21 L22] [     L22ᴴ]
    let split = leaf.split(a.rows());
    let [[a11, _], [a21, a22]] = a.quarters(split);

    factor_block(leaf, Block { a: a11, ..block })?;
    // L21ᴴ = L11⁻¹·A21ᴴ
    solve_triangular(c64::ONE, a11.lower(), a21.adjoint())?;
    // A22 − L21·L21ᴴ = L22·L22ᴴ
    let update = Product::subtracting(a21, a21.adjoint(), a22);
    Product { triangle: Some(Triangle::Lower), ..update }.run()?;
    factor_block(leaf, block.after(split))
}
