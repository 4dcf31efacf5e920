//! The view that algorithms and kernels work on.

use std::fmt;
use std::ops::Range;

use latite_device::{Kind, Memory};
use latite_tune::Bucket;

use super::{Layout, List};
use crate::base::{Error, ErrorKind, Result, ScalarType};
use crate::plan::Device;

/// A batch of matrices whose type is a run-time value, so that code over it is compiled once.
///
/// Every element lies in live memory of the device. A view does not know whether it may be written:
/// the public types do, and algorithms write only to disjoint blocks of the outputs they were given.
#[derive(Clone, Copy, Debug)]
pub(crate) struct View<'a> {
    pub device: &'a Device,
    pub memory: Memory,
    pub scalar: ScalarType,
    pub layout: Layout,
    pub is_conjugated: bool,
    /// With one, the layout is empty. Kernels never get such a view: see `listed`.
    pub list: Option<&'a List>,
}

impl<'a> View<'a> {
    pub fn new(device: &'a Device, memory: Memory, scalar: ScalarType, layout: Layout) -> Self {
        Self { device, memory, scalar, layout, is_conjugated: false, list: None }
    }

    pub fn rows(&self) -> usize {
        self.layout.rows
    }

    pub fn cols(&self) -> usize {
        self.layout.cols
    }

    pub fn count(&self) -> usize {
        self.layout.count
    }

    /// The rows, the columns and the count, as a key holds them.
    pub fn buckets(&self) -> [Bucket; 3] {
        [self.rows(), self.cols(), self.count()].map(Bucket::of)
    }

    pub fn is_empty(&self) -> bool {
        self.layout.is_empty()
    }

    pub fn transpose(self) -> Self {
        Self { layout: self.layout.transpose(), ..self }
    }

    pub fn conjugate_if(self, condition: bool) -> Self {
        Self { is_conjugated: self.is_conjugated ^ (condition && self.scalar.is_complex()), ..self }
    }

    pub fn adjoint(self) -> Self {
        self.transpose().conjugate_if(true)
    }

    /// The values as they are stored.
    pub fn unconjugated(self) -> Self {
        Self { is_conjugated: false, ..self }
    }

    pub fn reverse_rows(self) -> Self {
        Self { layout: self.layout.reverse_rows(), ..self }
    }

    pub fn reverse_cols(self) -> Self {
        self.transpose().reverse_rows().transpose()
    }

    /// The last row and column first.
    pub fn reversed(self) -> Self {
        self.reverse_rows().reverse_cols()
    }

    pub fn block(self, rows: Range<usize>, cols: Range<usize>) -> Self {
        assert!(rows.start <= rows.end && rows.end <= self.rows());
        assert!(cols.start <= cols.end && cols.end <= self.cols());
        let offset = self.layout.position(0, rows.start, cols.start);
        Self {
            layout: Layout { offset, rows: rows.len(), cols: cols.len(), ..self.layout },
            ..self
        }
    }

    pub fn row_range(self, rows: Range<usize>) -> Self {
        self.block(rows, 0..self.cols())
    }

    pub fn col_range(self, cols: Range<usize>) -> Self {
        self.block(0..self.rows(), cols)
    }

    pub fn split_at_row(self, row: usize) -> (Self, Self) {
        (self.row_range(0..row), self.row_range(row..self.rows()))
    }

    pub fn split_at_col(self, col: usize) -> (Self, Self) {
        (self.col_range(0..col), self.col_range(col..self.cols()))
    }

    /// The blocks `[[a11, a12], [a21, a22]]`, where `a11` is `order` × `order`.
    pub fn quarters(self, order: usize) -> [[Self; 2]; 2] {
        <[Self; 2]>::from(self.split_at_row(order)).map(|half| half.split_at_col(order).into())
    }

    pub fn matrices(self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.count());
        let offset = self.layout.position(range.start, 0, 0);
        Self { layout: Layout { offset, count: range.len(), ..self.layout }, ..self }
    }

    pub fn matrix(self, index: usize) -> Self {
        self.matrices(index..index + 1)
    }

    /// The main diagonal, as a column.
    pub fn diagonal(self) -> Self {
        let rows = self.rows().min(self.cols());
        let row_stride = self.layout.row_stride.wrapping_add(self.layout.col_stride);
        Self { layout: Layout { rows, cols: 1, row_stride, ..self.layout }, ..self }
    }

    /// A column, as each of this many. It must not be written.
    pub fn repeated(self, cols: usize) -> Self {
        assert_eq!(self.cols(), 1);
        Self { layout: Layout { cols, col_stride: 0, ..self.layout }, ..self }
    }

    /// The imaginary parts of complex elements, as they are stored.
    pub fn imaginary_parts(self) -> Self {
        assert!(self.scalar.is_complex());
        let real = self.real_parts();
        Self { layout: Layout { offset: real.layout.offset | 1, ..real.layout }, ..real }
    }

    /// The real parts. Those of real elements are the elements.
    pub fn real_parts(self) -> Self {
        if !self.scalar.is_complex() {
            return self;
        }
        let Layout { offset, row_stride, col_stride, batch_stride, .. } = self.layout;
        let [offset, row_stride, col_stride, batch_stride] =
            [offset, row_stride, col_stride, batch_stride].map(|cells| cells.wrapping_mul(2));
        let layout = Layout { offset, row_stride, col_stride, batch_stride, ..self.layout };
        Self::new(self.device, self.memory, self.scalar.real(), layout)
    }

    /// Whether each column is contiguous and starts at a multiple of `bytes`.
    pub fn has_aligned_columns(&self, bytes: usize) -> bool {
        let Layout { offset, count, row_stride, col_stride, batch_stride, .. } = self.layout;
        // A `cl_mem` is no address, and its start suits every type.
        let start = if self.device.info().name.kind == Kind::OpenCl { 0 } else { self.memory.0 };
        let steps = offset | col_stride | if count > 1 { batch_stride } else { 0 };
        let address_bits = start | (steps as usize).wrapping_mul(self.scalar.size());
        row_stride == 1 && address_bits.is_multiple_of(bytes)
    }

    /// This input, with as many matrices as `output`: a single matrix serves the whole batch.
    pub fn paired_with(self, output: &View) -> Result<Self> {
        self.require_strided()?;
        output.require_strided()?;
        self.require_to_serve(output)?;
        let shared = Self { layout: self.layout.with_batch(output.count(), 0), ..self };
        Ok(if self.count() == 1 { shared } else { self })
    }

    /// Undoes [`View::paired_with`]: a matrix that the whole batch shares, once.
    pub fn distinct(self) -> Self {
        if self.layout.batch_stride == 0 { self.matrices(0..self.count().min(1)) } else { self }
    }

    /// Fails unless this input has the output's device, and its count or a single matrix.
    pub fn require_to_serve(&self, output: &View) -> Result<()> {
        if self.device != output.device {
            let (first, second) = (self.device, output.device);
            let message =
                format!("the operands are on different queues, of {first} and of {second}");
            return Err(Error::new(ErrorKind::MixedDevices, message));
        }
        match self.count() {
            count if count == 1 || count == output.count() => Ok(()),
            count => Err(Error::shape(format!(
                "an input has {count} matrices and the output has {}",
                output.count()
            ))),
        }
    }

    /// Fails unless this matrix and these right-hand sides make a system.
    pub fn require_solvable(&self, rhs: &View) -> Result<()> {
        self.require_square()?;
        self.require_same_rows(rhs)
    }

    /// The same, for a matrix of any shape.
    pub fn require_same_rows(&self, rhs: &View) -> Result<()> {
        self.paired_with(rhs)?;
        if self.rows() != rhs.rows() {
            let message = format!("the matrix is {self} and the right-hand side is {rhs}");
            return Err(Error::shape(message));
        }
        Ok(())
    }

    pub fn require_column(&self) -> Result<()> {
        self.require_strided()?;
        if self.cols() == 1 {
            Ok(())
        } else {
            Err(Error::shape(format!("a vector is {self}, and must be one column")))
        }
    }

    pub fn require_square(&self) -> Result<()> {
        self.require_strided()?;
        if self.rows() == self.cols() {
            Ok(())
        } else {
            Err(Error::shape(format!("the matrix is {self}, and must be square")))
        }
    }
}

/// The extents of each matrix, for messages.
impl fmt::Display for View<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}×{}", self.rows(), self.cols())
    }
}
