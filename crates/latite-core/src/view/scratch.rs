//! Temporary matrices, which go back to the pool in the order of the queue.

use latite_device::Buffer;

use super::{Layout, Orientation, View};
use crate::base::{Result, ScalarType};

pub const CACHE_LINE_BYTES: usize = 128;
/// The bytes of the widest load.
pub const PACK_BYTES: usize = 16;
/// Columns up to this length stay dense, as the kernels for small matrices read them fastest.
const SHORT_COLUMN: usize = 64;

pub(crate) struct Scratch<'a> {
    view: View<'a>,
    _buffer: Buffer,
}

impl<'a> Scratch<'a> {
    /// A dense batch of arbitrary contents, with the device, type and count of `other`.
    pub fn like(other: &View<'a>, rows: usize, cols: usize) -> Result<Self> {
        Self::new(other, other.count(), rows, cols)
    }

    /// A dense batch of arbitrary contents, with the device and type of `other`.
    pub fn new(other: &View<'a>, count: usize, rows: usize, cols: usize) -> Result<Self> {
        let (device, scalar) = (other.device, other.scalar);
        let buffer = device.allocate_briefly(&[count, rows, cols, scalar.size()])?;
        let view = View::new(device, buffer.memory(), scalar, Layout::dense(count, rows, cols));
        Ok(Self { view, _buffer: buffer })
    }

    /// Like [`Scratch::like`], for an operand of products. Long columns start at cache lines, and
    /// middling ones at packs. Products are then faster, and need no kernels for unaligned data.
    pub fn padded(other: &View<'a>, rows: usize, cols: usize) -> Result<Self> {
        let cache_line = CACHE_LINE_BYTES / other.scalar.size();
        let unit = match rows {
            _ if rows >= 16 * cache_line => cache_line,
            ..=SHORT_COLUMN => 1,
            _ => PACK_BYTES / other.scalar.size(),
        };
        let padded = Self::like(other, rows.next_multiple_of(unit), cols)?;
        Ok(Self { view: padded.view.row_range(0..rows), ..padded })
    }

    /// Room for a copy of `other`, to be read many times.
    pub fn for_copy_of(other: &View<'a>) -> Result<Self> {
        Self::padded(other, other.rows(), other.cols())
    }

    /// Room for sums that are yet to be rounded to the type of `other`.
    pub fn for_sums(other: &View<'a>, count: usize, rows: usize, cols: usize) -> Result<Self> {
        Self::new(&View { scalar: other.scalar.computed(), ..*other }, count, rows, cols)
    }

    /// A column of integers for each matrix of `other`.
    pub fn integers(other: &View<'a>, rows: usize) -> Result<Self> {
        Self::like(&View { scalar: ScalarType::I32, ..*other }, rows, 1)
    }

    /// Room for a copy of `other` that is row-major if `other` is.
    pub fn in_order_of(other: &View<'a>) -> Result<Self> {
        Self::ordered(other, other.count(), other.shape(), other.layout.runs_along_rows())
    }

    /// Like [`Scratch::new`], but stored by rows if the caller says so.
    pub fn ordered(
        other: &View<'a>,
        count: usize,
        shape: [usize; 2],
        is_by_rows: bool,
    ) -> Result<Self> {
        let orientation = Orientation::TRANSPOSE.only_if(is_by_rows);
        let [rows, cols] = orientation.of_pair(shape);
        let stored = Self::new(other, count, rows, cols)?;
        Ok(Self { view: orientation.of(stored.view), ..stored })
    }

    /// Room for a copy of this scratch in another type.
    pub fn retyped(&self, scalar: ScalarType) -> Result<Self> {
        Self::for_copy_of(&View { scalar, ..self.view })
    }

    /// This scratch, read as its conjugate if `other` is.
    pub fn conjugated_as(self, other: &View) -> Self {
        Self { view: self.view.conjugate_if(other.is_conjugated), ..self }
    }

    pub fn view(&self) -> View<'_> {
        self.view
    }
}
