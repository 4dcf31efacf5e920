//! A matrix in the host's memory, and the checks on its size and values that all formats share.

use latite::{Scalar, ScalarType, c64};
use latite_core::base::host_zeros;

use super::Cause;

/// A vector, a matrix or a batch of matrices in the host's memory.
#[derive(Clone, Debug, PartialEq)]
pub struct HostMatrix<T> {
    /// The rows of each matrix.
    pub rows: usize,
    /// The columns of each matrix: 1 for a vector.
    pub cols: usize,
    /// The number of matrices.
    pub count: usize,
    /// 1 for a vector, 2 for a matrix and 3 for a batch, as in the file.
    pub dimensions: usize,
    /// The elements of one matrix after another, each dense and column-major.
    pub values: Vec<T>,
}

/// What a file says that it holds. The product of the extents fits a `usize`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header {
    /// The rows of each matrix.
    pub rows: usize,
    /// The columns of each matrix: 1 for a vector.
    pub cols: usize,
    /// The number of matrices.
    pub count: usize,
    /// 1 for a vector, 2 for a matrix and 3 for a batch.
    pub dimensions: usize,
    /// The type that suits the values: `f64` for integers, booleans and patterns.
    pub scalar: ScalarType,
}

impl Header {
    /// Takes a shape in NumPy's order.
    pub(super) fn new(shape: &[usize], scalar: ScalarType) -> Result<Self, Cause> {
        let (count, rows, cols) = match *shape {
            [rows] => (1, rows, 1),
            [rows, cols] => (1, rows, cols),
            [count, rows, cols] => (count, rows, cols),
            _ => return Err(Cause::Dimensions(shape.len())),
        };
        element_count(shape)?;
        Ok(Self { rows, cols, count, dimensions: shape.len(), scalar })
    }

    pub(super) fn elements(self) -> usize {
        self.rows * self.cols * self.count
    }

    pub(super) fn allocate<T: Scalar>(self, limit: u64) -> Result<HostMatrix<T>, Cause> {
        let needed = self.elements() as u128 * size_of::<T>() as u128;
        if needed > limit.into() {
            return Err(Cause::MemoryLimit { needed, limit });
        }
        let values = host_zeros(self.elements())?;
        let Self { rows, cols, count, dimensions, .. } = self;
        Ok(HostMatrix { rows, cols, count, dimensions, values })
    }
}

impl<T> HostMatrix<T> {
    /// The shape in NumPy's order, if the fields agree with each other.
    pub(super) fn shape(&self) -> Result<Vec<usize>, Cause> {
        let shape = match (self.dimensions, self.count, self.cols) {
            (1, 1, 1) => vec![self.rows],
            (2, 1, cols) => vec![self.rows, cols],
            (3, count, cols) => vec![count, self.rows, cols],
            _ => return Err(Cause::Inconsistent),
        };
        if element_count(&shape)? == self.values.len() {
            Ok(shape)
        } else {
            Err(Cause::Inconsistent)
        }
    }
}

/// The product of the extents. The non-zero ones must not overflow either: they make strides.
pub(super) fn element_count(shape: &[usize]) -> Result<usize, Cause> {
    let bound = shape.iter().try_fold(1_usize, |bound, &extent| bound.checked_mul(extent.max(1)));
    bound.map(|_| shape.iter().product()).ok_or(Cause::HugeShape)
}

/// Rounds to `T`, unless that turns a finite number into an infinity.
#[inline]
pub(super) fn narrow<T: Scalar>(value: c64) -> Result<T, Cause> {
    let narrowed = T::from_c64(value);
    let rounded = narrowed.to_c64();
    for (before, after) in [(value.re, rounded.re), (value.im, rounded.im)] {
        if after.is_infinite() && before.is_finite() {
            return Err(Cause::Overflow(format!("{before:e}"), T::TYPE));
        }
    }
    Ok(narrowed)
}
