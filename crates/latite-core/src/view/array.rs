//! The owner of a batch whose element type is a run-time value.

use std::sync::Arc;

use latite_device::Buffer;

use super::{Batch, Layout, List, Operand, Placement, View};
use crate::base::{Result, ScalarType};
use crate::plan::Device;

/// Column-major matrices in a device's memory, one after another. They may differ in size.
///
/// Outside this crate, every element of an array has been written.
pub struct Array {
    device: Device,
    buffer: Buffer,
    scalar: ScalarType,
    /// The layout of the batch or, with a list, one column over all the elements.
    layout: Layout,
    list: Option<Arc<List>>,
}

impl Array {
    /// `count` matrices of zeros.
    pub fn zeros(
        device: &Device,
        scalar: ScalarType,
        count: usize,
        shape: [usize; 2],
    ) -> Result<Self> {
        let mut array = Self::unset(device, scalar, count, shape)?;
        array.buffer.fill(0)?;
        Ok(array)
    }

    pub(crate) fn unset(
        device: &Device,
        scalar: ScalarType,
        count: usize,
        [rows, cols]: [usize; 2],
    ) -> Result<Self> {
        device.require_support(scalar)?;
        let buffer = device.allocate(&[count, rows, cols, scalar.size()])?;
        let layout = Layout::dense(count, rows, cols);
        Ok(Self { device: device.clone(), buffer, scalar, layout, list: None })
    }

    /// Room for the matrices of a list that [`List::packed`] made.
    pub(crate) fn unset_mixed(
        device: &Device,
        scalar: ScalarType,
        list: Arc<List>,
    ) -> Result<Self> {
        let all = Self::unset(device, scalar, 1, [list.span(), 1])?;
        Ok(Self { list: Some(list), ..all })
    }

    /// Room on any device for a copy of a batch.
    pub(crate) fn unset_like(device: &Device, batch: Batch) -> Result<Self> {
        let Placement::Mixed { list, orientation, .. } = batch.placement else {
            return Self::unset(device, batch.scalar(), batch.count(), batch.shape());
        };
        let packed = list.remember(orientation.transposes, || {
            List::packed((0..batch.count()).map(|matrix| batch.shape_of(matrix).into()))
        })?;
        Self::unset_mixed(device, batch.scalar(), packed)
    }

    /// Room for matrices of the same shapes in another type.
    pub(crate) fn unset_retyped(&self, scalar: ScalarType) -> Result<Self> {
        let Layout { count, rows, cols, .. } = self.layout;
        Ok(Self {
            list: self.list.clone(),
            ..Self::unset(&self.device, scalar, count, [rows, cols])?
        })
    }

    /// All the elements, as they lie in memory.
    pub(crate) fn storage(&self) -> View<'_> {
        View::new(&self.device, self.buffer.memory(), self.scalar, self.layout)
    }

    /// Borrows the matrices for reading.
    pub fn batch(&self) -> Batch<'_> {
        let all = Batch::from(self.storage());
        self.list.as_ref().map_or(all, |list| all.listed(list).expect("the array spans its list"))
    }

    /// Borrows the matrices for writing.
    pub fn operand(&mut self) -> Operand<'_> {
        Operand::writing(self.batch())
    }
}
