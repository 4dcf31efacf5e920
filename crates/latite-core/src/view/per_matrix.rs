//! Pivots, taus and statuses: a short array of values for each matrix, in device memory.

use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::{NoUninit, Pod};
use latite_device::{Buffer, Memory};

use super::{Layout, View};
use crate::base::Result;
use crate::plan::Device;

/// Owns an array of `length` values for each of `count` matrices.
pub(crate) struct PerMatrixBuffer {
    _device: Device,
    buffer: Buffer,
    count: usize,
    length: usize,
    value_bytes: usize,
}

impl PerMatrixBuffer {
    /// Uploads the arrays, which lie one after another.
    pub fn from_values<T: NoUninit>(device: &Device, count: usize, values: &[T]) -> Result<Self> {
        let (length, value_bytes) = (values.len().checked_div(count).unwrap_or(0), size_of::<T>());
        let buffer = device.allocate(&[count, length, value_bytes])?;
        let bytes = bytemuck::cast_slice(&values[..count * length]);
        // SAFETY: the buffer is new, and of this size.
        unsafe { device.queue().write(buffer.memory(), 0, bytes) }?;
        Ok(Self { _device: device.clone(), buffer, count, length, value_bytes })
    }

    pub fn per_matrix(&self) -> PerMatrix<'_> {
        let Self { count, length, value_bytes, .. } = *self;
        let (memory, stride) = (self.buffer.memory(), if count == 1 { 0 } else { length });
        PerMatrix { memory, stride, count, length, value_bytes, borrow: PhantomData }
    }
}

/// A short array for each matrix of a batch, borrowed from a view or a [`PerMatrixBuffer`].
#[derive(Clone, Copy)]
pub(crate) struct PerMatrix<'a> {
    pub memory: Memory,
    /// The distance between two matrices' arrays. A single array serves every matrix of a batch.
    pub stride: usize,
    count: usize,
    length: usize,
    value_bytes: usize,
    borrow: PhantomData<&'a ()>,
}

impl<'a> PerMatrix<'a> {
    /// The arrays under a batch of contiguous columns. Each column starts at the view's offset in its
    /// array.
    pub fn under(column: View<'a>) -> Self {
        let Layout { rows, count, batch_stride, .. } = column.layout;
        let (length, value_bytes) = (column.layout.offset() + rows, column.scalar.size());
        let (memory, stride) = (column.memory, batch_stride as usize);
        Self { memory, stride, count, length, value_bytes, borrow: PhantomData }
    }
}

/// These methods need the `cpu` device, whose memory has addresses.
impl PerMatrix<'_> {
    /// The arrays of a range of matrices.
    pub fn of(self, matrices: Range<usize>) -> Self {
        if self.count == 1 {
            return self;
        }
        assert!(matrices.end <= self.count);
        let memory = Memory(self.memory.0 + matrices.start * self.stride * self.value_bytes);
        Self { memory, count: matrices.len(), ..self }
    }

    /// The array of one matrix.
    pub fn on_host<T: Pod>(self, matrix: usize) -> *mut [T] {
        self.of(matrix..matrix + 1).all_on_host()
    }

    pub fn all_on_host<T>(self) -> *mut [T] {
        assert_eq!(self.value_bytes, size_of::<T>());
        let first = std::ptr::with_exposed_provenance_mut(self.memory.0);
        std::ptr::slice_from_raw_parts_mut(first, self.count * self.length)
    }
}
