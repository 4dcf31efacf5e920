//! The values and vectors of a real tridiagonal or bidiagonal matrix, by divide and conquer.
//!
//! The matrix is cut into a power of two of nodes of one capacity. So a level of the tree is a uniform
//! batch, and takes the same few launches whatever its size and the number of matrices.

use crate::kernels::stedc::bisection;
use crate::kernels::stedc::laed;
use crate::kernels::stedc::partition::{Children, Partition};
use crate::kernels::stedc::steqr::{self, Steqr};
use crate::linalg::common::*;

/// The largest order at which bisection refines small values when vectors are wanted too. That
/// matches LAPACK's accuracy. In a larger matrix the vectors would not match the refined values, and
/// bisection would slow every matrix of low rank.
const MAX_REFINED_WITH_VECTORS: usize = 32;

tuned_family! {
    pub struct Divide {
        scalar: ScalarType,
        bidiagonal: bool,
        /// The number of sides, right and left, whose vectors are wanted.
        sides: usize,
        order: Bucket,
        count: Bucket,
    }
    name = "divide";
    parameters Parameters {
        /// The largest node that goes to the QR iteration.
        leaf: usize = [2, 4, 8, 12, 16, 24, 32, 48, 64, 96, 128],
    }
    model = |_, device| {
        // A leaf's QR sweeps are sequential, so past this size they take longer than a merge.
        let leaves = halving_from(if device.is_gpu { 16 } else { 32 }).filter(|leaf| *leaf > 1);
        leaves.map(|leaf| Parameters { leaf })
    };
    rule = |&Divide { scalar, bidiagonal, sides, order, count }, point, device| {
        let order = order.max(Bucket::of(2)).min(Bucket::of(point.leaf));
        let key = steqr::Key { scalar, bidiagonal, sides: sides.max(1), order, count };
        if device.name.kind == Kind::Cpu { Ok(()) } else { Steqr::check_any(&key, device) }
    };
}

/// Solves normalised matrices, which are stored as [`Partition::matrix`] describes.
///
/// `values` gets a column for each matrix: eigenvalues in ascending order, or singular values in
/// descending order. `vectors` has a square for each side that is wanted, the right one first.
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
    let key = Divide { scalar, bidiagonal: is_bidiagonal, sides: vectors.len(), order, count };
    let (leaf, order) = (matrix.device.parameters::<Divide>(key)?.leaf, matrix.rows());
    let whole =
        Partition { matrix, is_bidiagonal, has_null_vectors: false, nodes: 1, capacity: order };
    if order <= leaf {
        return steqr::run(whole, values, vectors, scales);
    }
    let columns = order + usize::from(is_bidiagonal);
    let nodes = columns.div_ceil(leaf).next_power_of_two();
    let capacity = columns.div_ceil(nodes);
    let leaves = Partition { has_null_vectors: is_bidiagonal, nodes, capacity, ..whole };

    let mut level = Level::of_leaves(leaves, vectors.len().max(1), scales)?;
    while level.partition.nodes > 1 {
        level = level.merged(vectors.is_empty())?;
    }
    let merged = level.values.view().row_range(0..order);
    if vectors.is_empty() || order <= MAX_REFINED_WITH_VECTORS {
        bisection::run(whole, merged, values)?;
    } else {
        copy::plain(merged, values)?;
    }
    vectors.iter().zip(&level.vectors).try_for_each(|(to, transposed)| {
        copy::plain(transposed.view().block(0..order, 0..order).transpose(), *to)
    })
}

/// The solved nodes of one level of the tree.
struct Level<'a> {
    partition: Partition<'a>,
    values: Scratch<'a>,
    /// A matrix for each side, with a vector in each row. If only values are wanted, a row may hold
    /// just the vector's first and last elements, in its own first and last columns.
    vectors: Vec<Scratch<'a>>,
}

impl<'a> Level<'a> {
    fn unset(partition: Partition<'a>, sides: usize, width: usize) -> Result<Self> {
        let scratch =
            |cols| Scratch::new(&partition.matrix, partition.all_nodes(), partition.capacity, cols);
        let vectors = (0..sides).map(|_| scratch(width)).collect::<Result<_>>()?;
        Ok(Self { partition, values: scratch(1)?, vectors })
    }

    fn of_leaves(partition: Partition<'a>, sides: usize, scales: &Scales) -> Result<Self> {
        let level = Self::unset(partition, sides, partition.capacity)?;
        let vectors = Vec::from_iter(level.vectors.iter().map(|side| side.view().transpose()));
        steqr::run(partition, level.values.view(), &vectors, scales)?;
        Ok(level)
    }

    fn merged(self, keeps_only_ends: bool) -> Result<Self> {
        let Partition { nodes, capacity, .. } = self.partition;
        let partition = Partition { nodes: nodes / 2, capacity: 2 * capacity, ..self.partition };
        let width = if keeps_only_ends { 2 } else { capacity };
        let sides = if keeps_only_ends && partition.nodes == 1 { 0 } else { self.vectors.len() };
        let next = Self::unset(partition, sides, 2 * width)?;

        let ends = ends_of(self.vectors[0].view());
        let children = Children { values: self.values.view(), ends: ends.transpose() };
        let square =
            |_| Scratch::new(&ends, partition.all_nodes(), partition.capacity, partition.capacity);
        let scratch = (0..sides).map(square).collect::<Result<Vec<_>>>()?;
        let mixings = Vec::from_iter(scratch.iter().map(Scratch::view));
        laed::merge(partition, children, next.values.view(), &mixings)?;
        for (mixing, (old, new)) in mixings.into_iter().zip(self.vectors.iter().zip(&next.vectors))
        {
            // [Q1   ]       [Q1·W1]
            // [   Q2] · W = [Q2·W2], all transposed, so that the halves are a batch.
            let old = if keeps_only_ends { ends } else { old.view() };
            Product::assigning(halves(mixing), old, halves(new.view())).run()?;
        }
        drop(scratch);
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
