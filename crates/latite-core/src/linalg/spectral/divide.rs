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
    while level.partition.nodes > 2 {
        level = level.merged(vectors.is_empty())?;
    }
    let root = level.merge(vectors.len())?;
    let merged = root.values.view().row_range(0..order);
    if vectors.is_empty() || order <= MAX_REFINED_WITH_VECTORS {
        bisection::run(whole, merged, values)?;
    } else {
        copy::plain(merged, values)?;
    }
    // The last products go straight to the results, where the halves are no batch.
    let half = level.partition.capacity;
    for ((to, mixing), old) in vectors.iter().zip(&root.mixings).zip(&level.vectors) {
        for (child, rows) in pieces(0..order, half).enumerate() {
            let weights = mixing.view().block(0..order, rows.start..rows.start + half);
            let old = every_other(old.view(), child).col_range(0..rows.len());
            Product::assigning(weights, old, to.row_range(rows).transpose()).run()?;
        }
    }
    Ok(())
}

/// The merge of each pair of a level's nodes, whose vectors are yet to be mixed.
struct Merge<'a> {
    partition: Partition<'a>,
    values: Scratch<'a>,
    mixings: Vec<Scratch<'a>>,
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
    fn of_leaves(partition: Partition<'a>, sides: usize, scales: &Scales) -> Result<Self> {
        let (values, vectors) =
            (per_node(partition, 1)?, per_side(partition, sides, partition.capacity)?);
        let transposed = Vec::from_iter(vectors.iter().map(|side| side.view().transpose()));
        steqr::run(partition, values.view(), &transposed, scales)?;
        Ok(Self { partition, values, vectors })
    }

    fn merge(&self, sides: usize) -> Result<Merge<'a>> {
        let Partition { nodes, capacity, .. } = self.partition;
        let partition = Partition { nodes: nodes / 2, capacity: 2 * capacity, ..self.partition };
        let (values, mixings) =
            (per_node(partition, 1)?, per_side(partition, sides, partition.capacity)?);
        let ends = ends_of(self.vectors[0].view()).transpose();
        let children = Children { values: self.values.view(), ends };
        laed::merge(
            partition,
            children,
            values.view(),
            &Vec::from_iter(mixings.iter().map(Scratch::view)),
        )?;
        Ok(Merge { partition, values, mixings })
    }

    fn merged(self, keeps_only_ends: bool) -> Result<Self> {
        let Merge { partition, values, mixings } = self.merge(self.vectors.len())?;
        let width = if keeps_only_ends { 4 } else { partition.capacity };
        let vectors = per_side(partition, mixings.len(), width)?;
        for ((mixing, old), new) in mixings.iter().zip(&self.vectors).zip(&vectors) {
            // [Q1   ]       [Q1·W1]
            // [   Q2] · W = [Q2·W2], all transposed, so that the halves are a batch.
            let old = if keeps_only_ends { ends_of(old.view()) } else { old.view() };
            Product::assigning(halves(mixing.view()), old, halves(new.view())).run()?;
        }
        Ok(Self { partition, values, vectors })
    }
}

/// A matrix of so many columns for each node.
fn per_node(partition: Partition<'_>, cols: usize) -> Result<Scratch<'_>> {
    Scratch::new(&partition.matrix, partition.all_nodes(), partition.capacity, cols)
}

fn per_side(partition: Partition<'_>, sides: usize, cols: usize) -> Result<Vec<Scratch<'_>>> {
    (0..sides).map(|_| per_node(partition, cols)).collect()
}

/// The first or the second of each pair of matrices.
fn every_other(view: View, first: usize) -> View {
    let layout =
        view.matrix(first).layout.with_batch(view.count() / 2, 2 * view.layout.batch_stride);
    View { layout, ..view }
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
