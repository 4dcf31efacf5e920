//! A Python array, or a list of them, as a batch.

use std::ffi::c_void;
use std::ptr::with_exposed_provenance_mut;

use latite_core::base::{Result, ScalarType, host_collect};
use latite_core::ops::{Axis, Batch, Operand, Orientation};
use latite_core::plan::Device;
use latite_core::view::{Layout, List};
use smallvec::SmallVec;

use crate::dlpack::{Array, Axes};
use crate::routine::Core;

/// An input or a result: one array whose leading axes are a batch, or a list of single matrices.
#[derive(Default)]
pub struct Argument {
    pub arrays: SmallVec<[Array; 1]>,
    /// One for each array.
    pub cores: SmallVec<[Core; 1]>,
    /// The array's leading axes, or the list's length.
    pub batch: Axes,
    pub is_list: bool,
    /// Whether the arrays stand for their conjugates.
    pub is_conjugated: bool,
}

impl Argument {
    pub fn count(&self) -> usize {
        self.batch.iter().product()
    }

    /// This argument, which is no list, with its array at another address.
    pub fn moved_to(&self, address: usize) -> Self {
        let arrays = [self.arrays[0].moved_to(address)].into();
        Self { arrays, cores: self.cores.clone(), batch: self.batch.clone(), ..*self }
    }

    /// Where its matrices lie once it is broadcast to `batch`. A single matrix is not repeated.
    pub fn placed(&self, batch: &[usize]) -> Result<Placed> {
        if !self.is_list {
            return Ok(self.placed_along(self.axes(if self.count() == 1 { &[] } else { batch })));
        }
        let matrices = host_collect((0..self.arrays.len()).map(|place| self.matrix(place)))?;
        let scalar = self.cores[0].scalar;
        let (address, list) = List::of_addresses(&matrices, scalar.size())?;
        let spacing = Spacing::Listed(Box::new(list));
        Ok(Placed {
            address: address.expose_provenance(),
            scalar,
            spacing,
            is_conjugated: self.is_conjugated,
        })
    }

    /// The array's steps along each axis of a batch that it broadcasts to, the last axis first.
    pub fn axes(&self, batch: &[usize]) -> impl Iterator<Item = Axis> + Clone {
        let own = self.batch.iter().zip(&self.arrays[0].strides).rev();
        let strides = own.map(|(&extent, &stride)| if extent == 1 { 0 } else { stride });
        let pairs = batch.iter().rev().zip(strides.chain(std::iter::repeat(0)));
        pairs.map(|(&extent, stride)| Axis { extent, stride })
    }

    /// The array's matrices along these of its [axes](Self::axes), the fastest first.
    pub fn placed_along(&self, axes: impl Iterator<Item = Axis>) -> Placed {
        // Kernels read a batch in place only if its axes merge into one.
        let mut merged = Axes::<Axis>::new();
        for axis in axes.filter(|axis| axis.extent != 1) {
            match merged.last_mut() {
                Some(last) if last.stride * last.extent as isize == axis.stride => {
                    last.extent *= axis.extent;
                }
                _ => merged.push(axis),
            }
        }
        Placed {
            address: self.arrays[0].address,
            scalar: self.cores[0].scalar,
            spacing: Spacing::Nested(self.matrix(0).1, merged),
            is_conjugated: self.is_conjugated,
        }
    }

    /// The first matrix of one of the arrays.
    fn matrix(&self, place: usize) -> (*mut c_void, Layout) {
        let (array, core) = (&self.arrays[place], self.cores[place]);
        let ([rows, cols], strides) = (core.shape(), &array.strides);
        let (down, across) =
            (|| strides[strides.len() - core.ndim()], || strides[strides.len() - 1]);
        // The stride of a lone row or column is arbitrary, and would decide the class of the layout.
        let beyond = |extent: usize, stride: isize| (extent as isize * stride.abs()).max(1);
        let layout = match Layout::column_major(rows, cols) {
            dense if rows * cols <= 1 => dense,
            column if cols == 1 => column.with_strides(down(), beyond(rows, down())),
            row if rows == 1 => row.with_strides(beyond(cols, across()), across()),
            matrix => matrix.with_strides(down(), across()),
        };
        (with_exposed_provenance_mut(array.address), layout)
    }
}

/// The place of each matrix of a batch. It owns the tables that a [`Batch`] borrows.
pub struct Placed {
    address: usize,
    scalar: ScalarType,
    spacing: Spacing,
    is_conjugated: bool,
}

enum Spacing {
    Nested(Layout, Axes<Axis>),
    Listed(Box<List>),
}

impl Placed {
    /// Column-major matrices, one after another.
    pub fn dense(
        address: usize,
        scalar: ScalarType,
        count: usize,
        [rows, cols]: [usize; 2],
    ) -> Self {
        let axis = Axis { extent: count, stride: (rows * cols) as isize };
        let spacing = Spacing::Nested(Layout::column_major(rows, cols), Axes::from_slice(&[axis]));
        Self { address, scalar, spacing, is_conjugated: false }
    }

    /// # Safety
    /// The matrices are in the device's memory, which is kept until the work on them has ended.
    /// If they are written, nothing else uses them until then.
    pub unsafe fn operand<'a>(
        &'a self,
        device: &'a Device,
        is_written: bool,
    ) -> Result<Operand<'a>> {
        let (handle, scalar) = (with_exposed_provenance_mut(self.address), self.scalar);
        // SAFETY: the caller vouches for the memory.
        unsafe {
            let batch = match &self.spacing {
                Spacing::Listed(list) => Batch::from_list(device, handle, scalar, list)?,
                Spacing::Nested(matrix, axes) => {
                    // An array with no matrices may have no address.
                    let count = usize::from(axes.iter().all(|axis| axis.extent > 0));
                    Batch::from_raw(device, handle, scalar, matrix.with_batch(count, 0))?
                        .nested(axes)
                }
            }
            .oriented(Orientation::CONJUGATE.only_if(self.is_conjugated));
            if is_written { batch.writable() } else { Ok(batch.into()) }
        }
    }
}
