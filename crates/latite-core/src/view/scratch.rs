//! Temporary matrices, which go back to the pool in the order of the queue.

use latite_device::Buffer;

use super::{Layout, View};
use crate::base::Result;

pub const CACHE_LINE_BYTES: usize = 128;

pub(crate) struct Scratch<'a> {
    view: View<'a>,
    _buffer: Buffer,
}

impl<'a> Scratch<'a> {
    /// A dense batch of arbitrary contents, with the device, type and count of `other`.
    pub fn like(other: &View<'a>, rows: usize, cols: usize) -> Result<Self> {
        Self::new(other, other.count(), rows, cols)
    }

    /// The same, with a count of its own.
    pub fn new(other: &View<'a>, count: usize, rows: usize, cols: usize) -> Result<Self> {
        let (device, scalar) = (other.device, other.scalar);
        let buffer = device.allocate_briefly(&[count, rows, cols, scalar.size()])?;
        let view = View::new(device, buffer.memory(), scalar, Layout::dense(count, rows, cols));
        Ok(Self { view, _buffer: buffer })
    }

    /// Of the same shape as `other`. Long columns start at cache lines, to be read many times.
    pub fn for_copy_of(other: &View<'a>) -> Result<Self> {
        let (rows, line) = (other.rows(), CACHE_LINE_BYTES / other.scalar.size());
        let pitch = if rows < 16 * line { rows } else { rows.next_multiple_of(line) };
        let padded = Self::like(other, pitch, other.cols())?;
        Ok(Self { view: padded.view.row_range(0..rows), ..padded })
    }

    /// For sums that are yet to be rounded to the type of `other`.
    pub fn for_sums(other: &View<'a>, count: usize, rows: usize, cols: usize) -> Result<Self> {
        Self::new(&View { scalar: other.scalar.computed(), ..*other }, count, rows, cols)
    }

    pub fn view(&self) -> View<'_> {
        self.view
    }
}
