//! A real tridiagonal or bidiagonal matrix, as divide and conquer cuts it into nodes.

use crate::kernels::arguments::Strides;
use crate::kernels::common::*;

pub(super) const PARTITION: &str = kernel_file!("partition.h");
/// The value that a null vector is given, so that it sorts after a singular value of zero.
pub(super) const NULL_VALUE: f64 = -1.0;

/// One level of the tree: a batch of normalised matrices, each cut into `nodes` diagonal blocks of
/// `capacity` columns.
///
/// The last nodes may be short or empty. A node of a tridiagonal matrix is square, less the terms of
/// rank one that join it to its neighbours. One of a bidiagonal matrix lacks its last row, and so has
/// a null vector. For that, a bidiagonal matrix of several nodes gets one more column, of zeros.
#[derive(Clone, Copy)]
pub struct Partition<'a> {
    /// The matrices, which are real and square. Only the diagonal and the subdiagonal are read, so
    /// an upper bidiagonal matrix is given transposed.
    pub matrix: View<'a>,
    pub is_bidiagonal: bool,
    pub has_null_vectors: bool,
    pub nodes: usize,
    pub capacity: usize,
}

/// The results of the solved nodes that are to be merged in pairs.
#[derive(Clone, Copy)]
pub struct Children<'a> {
    /// The values, in a dense batch with a column for each child.
    pub values: View<'a>,
    /// The first and last rows of each child's right vectors.
    pub ends: View<'a>,
}

c_struct! {
    /// What a kernel knows of a [`Partition`].
    pub(super) struct PartitionShape {
        strides: Strides,
        order: usize,
        nodes: usize,
        all_nodes: usize,
        capacity: i32,
        has_null_vectors: i32,
    }
}

/// A kernel gets a [`PartitionShape`], and then the matrices' buffer.
impl Argument for Partition<'_> {
    fn push_to(&self, list: &mut ArgumentList) {
        let shape = PartitionShape {
            strides: self.matrix.strides(),
            order: self.matrix.rows(),
            nodes: self.nodes,
            all_nodes: self.all_nodes(),
            capacity: self.capacity as i32,
            has_null_vectors: self.has_null_vectors.into(),
        };
        shape.push_to(list);
        self.matrix.memory.push_to(list);
    }
}

impl Partition<'_> {
    /// The nodes of the whole batch.
    pub fn all_nodes(&self) -> usize {
        self.nodes * self.matrix.count()
    }

    /// The matrix, the first column and the size of a node, which is numbered through the batch.
    pub(super) fn node(&self, number: usize) -> [usize; 3] {
        let (columns, first) = (
            self.matrix.rows() + usize::from(self.has_null_vectors),
            number % self.nodes * self.capacity,
        );
        [number / self.nodes, first, columns.saturating_sub(first).min(self.capacity)]
    }

    /// The order of a node's results: eigenvalues ascend and singular values descend.
    pub(super) fn in_order(&self, size: usize, value: impl Fn(usize) -> f64) -> Vec<usize> {
        let key = |index: &usize| if self.is_bidiagonal { -value(*index) } else { value(*index) };
        let mut order = Vec::from_iter(0..size);
        order.sort_by(|first, second| key(first).total_cmp(&key(second)));
        order
    }

    /// On `cpu`, an element of the diagonal or, with `below` = 1, of the subdiagonal. It is zero
    /// outside the matrix.
    pub(super) fn entry(&self, matrix: usize, index: usize, below: usize) -> f64 {
        let row = index.saturating_add(below);
        if row >= self.matrix.rows() {
            return 0.0;
        }
        // SAFETY: it is an element of the view, which nothing writes while it is being solved.
        unsafe { self.matrix.real_at(matrix, row, index) }
    }
}

/// The host computes in `f64` whichever real type a view has.
impl View<'_> {
    /// # Safety
    /// The position is an element of the view, and nothing writes it meanwhile.
    #[inline(always)]
    pub(super) unsafe fn real_at(&self, matrix: usize, row: usize, col: usize) -> f64 {
        // SAFETY: the caller vouches for the element.
        unsafe {
            match self.scalar {
                ScalarType::F32 => (*self.address::<f32>(matrix, row, col)).into(),
                _ => *self.address::<f64>(matrix, row, col),
            }
        }
    }

    /// # Safety
    /// The position is an element of the view, and nothing else uses it meanwhile.
    #[inline(always)]
    pub(super) unsafe fn set_real(&self, matrix: usize, row: usize, col: usize, value: f64) {
        // SAFETY: the caller vouches for the element.
        unsafe {
            match self.scalar {
                ScalarType::F32 => *self.address(matrix, row, col) = value as f32,
                _ => *self.address(matrix, row, col) = value,
            }
        }
    }
}
