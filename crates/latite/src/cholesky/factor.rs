//! A = L·Lᴴ by recursive halving, which puts nearly all the work in large products.

use latite_device::Info;

use crate::blas::solve_triangular;
use crate::kernels::gemm::Product;
use crate::kernels::{cholesky_panel, host, interleaved};
use crate::matrix::{Triangle, View};
use crate::recursion::{Algorithm, Key, Leaf};
use crate::status::Statuses;
use crate::trace::Call;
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

/// Overwrites the lower triangle of `a` with L.
pub fn factor(a: View) -> Result<Statuses> {
    a.require_square()?;
    Call { routine: "potrf", shape: &[a.rows()], inputs: &[], output: a }.note(String::new);
    let statuses = Statuses::new(a.device, a.count())?;
    // The factor of conj(A) is the conjugate of that of A.
    let a = a.unconjugated();
    if a.is_empty() {
        return Ok(statuses);
    }
    if interleaved::takes(interleaved::Task::Cholesky, &a)? {
        interleaved::factor_cholesky(a, &statuses)?;
    } else {
        let (leaf, work) = (Potrf::leaf(&a)?, a.rows().saturating_pow(3) / 6);
        host::on_workers(Potrf::NAME, &a, work, || factor_block(leaf, a, 0, &statuses))?;
    }
    Ok(statuses)
}

/// Factors the diagonal block that starts at row and column `origin`.
fn factor_block(leaf: Leaf, a: View, origin: usize, statuses: &Statuses) -> Result<()> {
    if a.rows() <= leaf.leaf {
        return cholesky_panel::run(leaf.leaf, a, origin, statuses);
    }
    // [A11    ]   [L11    ] [L11ᴴ L21ᴴ]
    // [A21 A22] = [L21 L22] [     L22ᴴ]
    let split = leaf.split(a.rows());
    let [[a11, _], [a21, a22]] = a.quarters(split);

    factor_block(leaf, a11, origin, statuses)?;
    // L21ᴴ = L11⁻¹·A21ᴴ
    solve_triangular(c64::ONE, a11.lower(), a21.adjoint())?;
    // A22 − L21·L21ᴴ = L22·L22ᴴ
    let update = Product::subtracting(a21, a21.adjoint(), a22);
    Product { triangle: Some(Triangle::Lower), ..update }.run()?;
    factor_block(leaf, a22, origin + split, statuses)
}
