//! P·A = L·U by recursive halving of the columns, which puts nearly all the work in large products.

use latite_device::{Info, Kind};

use crate::blas::solve_triangular;
use crate::device::Integers;
use crate::kernels::gemm::Product;
use crate::kernels::permute::{self, Direction};
use crate::kernels::{host, interleaved, lu_panel};
use crate::matrix::View;
use crate::recursion::{Algorithm, Key, Leaf};
use crate::status::Statuses;
use crate::trace::Call;
use crate::{Error, Result, ScalarType, c64};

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

/// What a factorization leaves on the device beside its factors.
pub struct Pivoting {
    /// Row i was swapped with row `pivots[i]`, which is i or a later one.
    pub pivots: Integers,
    pub statuses: Statuses,
}

/// Overwrites `a`, of any shape, with L and U.
pub fn factor(a: View) -> Result<Pivoting> {
    if i32::try_from(a.rows()).is_err() {
        return Err(Error::shape(format!("the matrix is {a}, and a pivot has 31 bits")));
    }
    let (shape, steps) = ([a.rows(), a.cols()], a.rows().min(a.cols()));
    let shape = if a.rows() == a.cols() { &shape[..1] } else { &shape };
    Call { routine: "getrf", shape, inputs: &[], output: a }.note(String::new);
    let pivots = Integers::new(a.device, a.count(), steps)?;
    let pivoting = Pivoting { pivots, statuses: Statuses::new(a.device, a.count())? };
    // The factors of conj(A) are the conjugates of those of A.
    let a = a.unconjugated();
    if a.is_empty() {
        return Ok(pivoting);
    }
    if interleaved::takes(interleaved::Task::Lu, &a)? {
        interleaved::factor_lu(a, &pivoting.pivots, &pivoting.statuses)?;
    } else {
        let (leaf, work) = (Getrf::leaf(&a)?, (a.rows() * a.cols()).saturating_mul(steps) / 3);
        host::on_workers(Getrf::NAME, &a, work, || factor_whole(leaf, a, &pivoting))?;
    }
    Ok(pivoting)
}

fn factor_whole(leaf: Leaf, a: View, pivoting: &Pivoting) -> Result<()> {
    if a.cols() <= a.rows() {
        return factor_columns(leaf, a, 0, pivoting);
    }
    // P·[A1 A2] = L·[U1 U2]
    let (a1, a2) = a.split_at_col(a.rows());
    factor_columns(leaf, a1, 0, pivoting)?;
    permute::run(a2, &pivoting.pivots, 0..a.rows(), Direction::Forward)?;
    solve_triangular(c64::ONE, a1.lower().unit_diagonal(), a2)
}

/// Factors the columns of `a`, which run from row and column `origin` to the bottom of the matrix.
fn factor_columns(leaf: Leaf, a: View, origin: usize, pivoting: &Pivoting) -> Result<()> {
    let Pivoting { pivots, statuses } = pivoting;
    if a.cols() <= leaf.leaf {
        return lu_panel::run(leaf.leaf, a, origin, pivots, statuses);
    }
    //   [A11 A12]   [L11    ] [U11 U12]
    // P [A21 A22] = [L21 L22] [    U22]
    let split = leaf.split(a.cols());
    let (middle, end) = (origin + split, origin + a.cols());
    let (left, right) = a.split_at_col(split);
    let [[a11, a12], [a21, a22]] = a.quarters(split);

    factor_columns(leaf, left, origin, pivoting)?;
    permute::run(right, pivots, origin..middle, Direction::Forward)?;
    // U12 = L11⁻¹·A12
    solve_triangular(c64::ONE, a11.lower().unit_diagonal(), a12)?;
    // P2·(A22 − L21·U12) = L22·U22
    Product::subtracting(a21, a12, a22).run()?;
    factor_columns(leaf, a22, middle, pivoting)?;
    permute::run(a21, pivots, middle..end, Direction::Forward)
}
