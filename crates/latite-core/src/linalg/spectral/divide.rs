//! The values and vectors of a real tridiagonal or bidiagonal matrix, by divide and conquer.
//!
//! The matrix is cut into a power of two of nodes of one capacity. So a level of the tree is a uniform
//! batch, and takes the same few launches whatever its size and the number of matrices.

use latite_device::{Info, Kind};
use latite_tune::{Bucket, Constraint};

use crate::base::{Result, ScalarType, c64};
use crate::kernels::elementwise::copy;
use crate::kernels::elementwise::rescale::Scales;
use crate::kernels::gemm::Product;
use crate::kernels::halving_from;
use crate::kernels::stedc::bisection;
use crate::kernels::stedc::chain::Chain;
use crate::kernels::stedc::merge::{Children, Merged};
use crate::kernels::stedc::sweeps::{self, Sweeps};
use crate::plan::Family;
use crate::view::{Layout, Scratch, View};

/// Small values get all their digits where LAPACK's do: without vectors, and in a small matrix. Elsewhere
/// their vectors would not match them, and bisection would slow every matrix of low rank.
const MAX_REFINED_WITH_VECTORS: usize = 32;

pub struct Divide;

latite_tune::key! {
    pub struct Key {
        scalar: ScalarType,
        bidiagonal: bool,
        /// Those with vectors.
        sides: usize,
        order: Bucket,
        count: Bucket,
    }
}

latite_tune::parameters! {
    pub struct Parameters {
        /// The largest node that goes to the QR iteration.
        leaf: usize = [2, 4, 8, 12, 16, 24, 32, 48, 64, 96, 128],
    }
}

impl Family for Divide {
    const NAME: &'static str = "divide";
    type Key = Key;
    type Parameters = Parameters;

    fn check(&Parameters { leaf }: &Parameters, key: &Key, device: &Info) -> Constraint {
        if device.name.kind == Kind::Cpu {
            return Ok(());
        }
        let Key { scalar, bidiagonal, count, .. } = *key;
        let order = key.order.max(Bucket::of(2)).min(Bucket::of(leaf));
        let key = sweeps::Key { scalar, bidiagonal, sides: key.sides.max(1), order, count };
        let rooms = Sweeps::model(&key, device);
        rooms
            .iter()
            .map(|room| Sweeps::check(room, &key, device))
            .reduce(Result::or)
            .unwrap_or(Ok(()))
    }

    fn model(_: &Key, device: &Info) -> Vec<Parameters> {
        // A leaf's sweeps are one long chain, which past this size takes longer than a merge.
        let leaves = halving_from(if device.is_gpu { 16 } else { 32 }).filter(|leaf| *leaf > 1);
        leaves.map(|leaf| Parameters { leaf }).collect()
    }
}

/// Solves normalised matrices, of which [`Chain::matrix`] tells.
///
/// `values` gets a column for each, rising or for singular values falling. `vectors` has a square for
/// each side that is wanted, the right one first.
pub fn solve(
    matrix: View,
    is_bidiagonal: bool,
    values: View,
    vectors: &[View],
    scales: &Scales,
) -> Result<()> {
    if matrix.is_empty() {
        return Ok(());
    }
    let (scalar, [order, _, count]) = (matrix.scalar, matrix.buckets());
    let key = Key { scalar, bidiagonal: is_bidiagonal, sides: vectors.len(), order, count };
    let (leaf, order) = (matrix.device.parameters::<Divide>(key)?.leaf, matrix.rows());
    let whole = Chain { matrix, is_bidiagonal, has_null_vectors: false, nodes: 1, capacity: order };
    if order <= leaf {
        return sweeps::run(whole, values, vectors, scales);
    }
    let columns = order + usize::from(is_bidiagonal);
    let nodes = columns.div_ceil(leaf).next_power_of_two();
    let capacity = columns.div_ceil(nodes);
    let leaves = Chain { has_null_vectors: is_bidiagonal, nodes, capacity, ..whole };

    let mut level = Level::of_leaves(leaves, vectors.len().max(1), scales)?;
    while level.chain.nodes > 1 {
        level = level.merged(vectors.is_empty())?;
    }
    let merged = level.values.view().row_range(0..order);
    if vectors.is_empty() || order <= MAX_REFINED_WITH_VECTORS {
        bisection::run(whole, merged, values)?;
    } else {
        copy::run(c64::ONE, merged, values)?;
    }
    vectors.iter().zip(&level.vectors).try_for_each(|(to, transposed)| {
        copy::run(c64::ONE, transposed.view().block(0..order, 0..order).transpose(), *to)
    })
}

/// The solved nodes of one level of the tree.
struct Level<'a> {
    chain: Chain<'a>,
    values: Scratch<'a>,
    /// For each side, a row for each vector. Where only values are wanted, that may hold just the
    /// vector's first and last cells, at its own ends.
    vectors: Vec<Scratch<'a>>,
}

impl<'a> Level<'a> {
    fn unset(chain: Chain<'a>, sides: usize, cells: usize) -> Result<Self> {
        let scratch = |cols| Scratch::new(&chain.matrix, chain.all_nodes(), chain.capacity, cols);
        let vectors = (0..sides).map(|_| scratch(cells)).collect::<Result<_>>()?;
        Ok(Self { chain, values: scratch(1)?, vectors })
    }

    fn of_leaves(chain: Chain<'a>, sides: usize, scales: &Scales) -> Result<Self> {
        let level = Self::unset(chain, sides, chain.capacity)?;
        let vectors = Vec::from_iter(level.vectors.iter().map(|side| side.view().transpose()));
        sweeps::run(chain, level.values.view(), &vectors, scales)?;
        Ok(level)
    }

    fn merged(self, keeps_only_ends: bool) -> Result<Self> {
        let Chain { nodes, capacity, .. } = self.chain;
        let chain = Chain { nodes: nodes / 2, capacity: 2 * capacity, ..self.chain };
        let cells = if keeps_only_ends { 2 } else { capacity };
        let sides = if keeps_only_ends && chain.nodes == 1 { 0 } else { self.vectors.len() };
        let next = Self::unset(chain, sides, 2 * cells)?;

        let ends = ends_of(self.vectors[0].view());
        let children = Children { values: self.values.view(), ends: ends.transpose() };
        let merged = Merged::new(chain, children, next.values.view())?;
        for (side, (old, new)) in self.vectors.iter().zip(&next.vectors).enumerate() {
            // [Q1   ]       [Q1·W1]
            // [   Q2] · W = [Q2·W2], all transposed, so that the halves are a batch.
            let mixing = Scratch::new(&ends, chain.all_nodes(), chain.capacity, chain.capacity)?;
            merged.mix(side == 1, mixing.view())?;
            let old = if keeps_only_ends { ends } else { old.view() };
            Product::assigning(halves(mixing.view()), old, halves(new.view())).run()?;
        }
        drop(merged);
        Ok(next)
    }
}

/// The first and the last column.
fn ends_of(view: View) -> View {
    let col_stride = view.layout.col_stride * (view.cols() as isize - 1);
    View { layout: Layout { cols: 2, col_stride, ..view.layout }, ..view }
}

/// The left and right half of each matrix of a dense batch, as a batch.
fn halves(view: View) -> View {
    View { layout: Layout::dense(2 * view.count(), view.rows(), view.cols() / 2), ..view }
}
