//! Pivots, taus and statuses: a short run of values for each matrix, in device memory.

use std::marker::PhantomData;
use std::ops::Range;

use bytemuck::Pod;
use latite_device::{Buffer, Memory};

use super::{Layout, View};
use crate::base::{Result, ScalarType, host_zeros};
use crate::plan::Device;

/// Owns `count` runs of `length` values.
pub(crate) struct PerMatrixBuffer {
    device: Device,
    buffer: Buffer,
    count: usize,
    length: usize,
    value_bytes: usize,
}

impl PerMatrixBuffer {
    /// The contents are arbitrary until a kernel writes them.
    pub fn new(device: &Device, count: usize, length: usize, value_bytes: usize) -> Result<Self> {
        let buffer = device.allocate(&[count, length, value_bytes])?;
        Ok(Self { device: device.clone(), buffer, count, length, value_bytes })
    }

    /// # Safety
    /// The memory holds the runs, and outlives the work that uses them.
    pub unsafe fn borrowed(
        device: &Device,
        memory: Memory,
        count: usize,
        length: usize,
        value_bytes: usize,
    ) -> Self {
        // SAFETY: the caller vouches for the memory.
        let buffer =
            unsafe { Buffer::borrowed(device.queue(), memory, count * length * value_bytes) };
        Self { device: device.clone(), buffer, count, length, value_bytes }
    }

    pub fn of_integers(device: &Device, count: usize, length: usize) -> Result<Self> {
        Self::new(device, count, length, size_of::<i32>())
    }

    pub fn from_values<T: Pod>(device: &Device, count: usize, values: &[T]) -> Result<Self> {
        let length = values.len().checked_div(count).unwrap_or(0);
        let runs = Self::new(device, count, length, size_of::<T>())?;
        let bytes = bytemuck::cast_slice(&values[..count * length]);
        // SAFETY: the buffer is new, and of this size.
        unsafe { device.queue().write(runs.buffer.memory(), 0, bytes) }?;
        Ok(runs)
    }

    /// Enqueues a copy.
    pub fn duplicate(&self) -> Result<Self> {
        let mut copy = Self::new(&self.device, self.count, self.length, self.value_bytes)?;
        copy.buffer.copy_from(&self.buffer)?;
        Ok(copy)
    }

    pub fn clear(&mut self) -> Result<()> {
        Ok(self.buffer.fill(0)?)
    }

    pub fn per_matrix(&self) -> PerMatrix<'_> {
        let Self { count, length, value_bytes, .. } = *self;
        let (memory, stride) = (self.buffer.memory(), if count == 1 { 0 } else { length });
        PerMatrix { memory, stride, count, length, value_bytes, borrow: PhantomData }
    }

    /// Runs of integers as columns, in a view of `f32`.
    pub fn integers(&self) -> View<'_> {
        assert_eq!(self.value_bytes, size_of::<i32>());
        let layout = Layout::dense(self.count, self.length, 1);
        View::new(&self.device, self.buffer.memory(), ScalarType::F32, layout)
    }

    pub fn to_integers(&self) -> Result<Vec<i32>> {
        self.to_vec()
    }

    pub fn to_vec<T: Pod>(&self) -> Result<Vec<T>> {
        assert_eq!(self.value_bytes, size_of::<T>());
        let mut values = host_zeros(self.count * self.length)?;
        let bytes = bytemuck::cast_slice_mut(&mut values);
        // SAFETY: the buffer is of this size, and a kernel fills it before anyone reads.
        unsafe { self.device.queue().read(self.buffer.memory(), 0, bytes) }?;
        Ok(values)
    }
}

/// A view of a [`PerMatrixBuffer`].
#[derive(Clone, Copy)]
pub(crate) struct PerMatrix<'a> {
    pub memory: Memory,
    /// The distance between runs. A single run serves every matrix of a batch.
    pub stride: usize,
    count: usize,
    length: usize,
    value_bytes: usize,
    borrow: PhantomData<&'a ()>,
}

impl<'a> PerMatrix<'a> {
    /// The runs that a contiguous column of each matrix lies in, from the view's offset on.
    pub fn under(column: View<'a>) -> Self {
        let Layout { rows, count, batch_stride, .. } = column.layout;
        let (length, value_bytes) = (column.layout.offset() + rows, column.scalar.size());
        let (memory, stride) = (column.memory, batch_stride as usize);
        Self { memory, stride, count, length, value_bytes, borrow: PhantomData }
    }
}

/// These need the `cpu` device, whose memory has addresses.
impl PerMatrix<'_> {
    /// Those of these matrices.
    pub fn of(self, matrices: Range<usize>) -> Self {
        if self.count == 1 {
            return self;
        }
        assert!(matrices.end <= self.count);
        let memory = Memory(self.memory.0 + matrices.start * self.stride * self.value_bytes);
        Self { memory, count: matrices.len(), ..self }
    }

    /// Where one matrix's run lies.
    pub fn on_host<T: Pod>(self, matrix: usize) -> *mut [T] {
        self.of(matrix..matrix + 1).all_on_host()
    }

    pub fn all_on_host<T: Pod>(self) -> *mut [T] {
        assert_eq!(self.value_bytes, size_of::<T>());
        let first = std::ptr::with_exposed_provenance_mut(self.memory.0);
        std::ptr::slice_from_raw_parts_mut(first, self.count * self.length)
    }
}
