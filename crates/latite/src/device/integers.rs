//! Pivots and statuses: a few `i32` per matrix, in device memory.

use std::ops::Range;

use latite_device::{Buffer, Memory};

use super::host_zeros;
use crate::{Device, Result};

/// `count` runs of `length` integers.
pub(crate) struct Integers {
    device: Device,
    buffer: Buffer,
    count: usize,
    length: usize,
}

impl Integers {
    /// The contents are arbitrary until a kernel writes them.
    pub fn new(device: &Device, count: usize, length: usize) -> Result<Self> {
        let buffer = device.allocate(&[count, length, size_of::<i32>()])?;
        Ok(Self { device: device.clone(), buffer, count, length })
    }

    pub fn from_slice(device: &Device, count: usize, values: &[i32]) -> Result<Self> {
        let length = values.len().checked_div(count).unwrap_or(0);
        let integers = Self::new(device, count, length)?;
        let bytes = bytemuck::cast_slice(&values[..count * length]);
        // SAFETY: the buffer is new, and of this size.
        unsafe { device.queue().write(integers.memory(), 0, bytes) }?;
        Ok(integers)
    }

    pub fn clear(&mut self) -> Result<()> {
        Ok(self.buffer.fill(0)?)
    }

    pub fn memory(&self) -> Memory {
        self.buffer.memory()
    }

    /// The distance between runs. A single run serves every matrix of a batch.
    pub fn stride(&self) -> usize {
        if self.count == 1 { 0 } else { self.length }
    }

    pub fn to_vec(&self) -> Result<Vec<i32>> {
        let mut values = host_zeros(self.count * self.length)?;
        // SAFETY: the buffer is of this size, and a factorization fills it before anyone reads.
        unsafe {
            self.device.queue().read(self.memory(), 0, bytemuck::cast_slice_mut(&mut values))
        }?;
        Ok(values)
    }

    /// Where one matrix's run lies on the `cpu` device.
    pub fn on_host(&self, matrix: usize) -> *mut [i32] {
        assert!(self.device.is_host() && (self.count == 1 || matrix < self.count));
        let first = std::ptr::with_exposed_provenance_mut::<i32>(self.memory().0);
        std::ptr::slice_from_raw_parts_mut(first.wrapping_add(matrix * self.stride()), self.length)
    }

    /// The same for a non-empty range of matrices that each have a run.
    pub fn runs_on_host(&self, matrices: Range<usize>) -> *mut [i32] {
        assert!(matrices.end <= self.count);
        let first = self.on_host(matrices.start).cast::<i32>();
        std::ptr::slice_from_raw_parts_mut(first, matrices.len() * self.length)
    }
}
