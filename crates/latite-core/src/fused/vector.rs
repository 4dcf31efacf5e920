//! The owner of a vector's memory.

use std::ffi::c_void;
use std::fmt;
use std::marker::PhantomData;
use std::ops::Range;

use super::raw::{Encoded, Raw};
use crate::base::{Error, Result, Scalar, during, host_collect};
use crate::kernels::fused::storage::{Format, Storage};
use crate::matrix::{MatMut, MatRef};
use crate::plan::Device;
use crate::view::{Layout, View};

/// About this many elements go to the device at a time, so the host never holds a second copy.
const STAGED_ELEMENTS: usize = 1 << 20;

/// A vector in a device's memory, for [`fused`](crate::fused) passes and `krylov`
/// solvers. Its elements are computed in `T`, and stored in any [`Storage`].
///
/// ```
/// use latite::{Device, Storage, Vector};
///
/// let device = Device::best()?;
/// let x = Vector::from_slice(&device, Storage::F16, &[1.0f32, 0.1])?;
/// assert_eq!(x.to_vec()?, [1.0, 0.099975586]);
/// # Ok::<(), latite::Error>(())
/// ```
pub struct Vector<T> {
    pub(super) raw: Raw,
    element: PhantomData<T>,
}

impl<T: Scalar> Vector<T> {
    /// A vector of zeros.
    pub fn zeros(device: &Device, storage: Storage, length: usize) -> Result<Self> {
        during("Vector::zeros", || {
            let raw = Raw::zeros(device, Format { scalar: T::TYPE, storage }, length)?;
            Ok(Self { raw, element: PhantomData })
        })
    }

    /// A vector whose element i is `element(i)`, rounded to the storage.
    pub fn from_fn(
        device: &Device,
        storage: Storage,
        length: usize,
        mut element: impl FnMut(usize) -> T,
    ) -> Result<Self> {
        let mut vector = Self::zeros(device, storage, length)?;
        during("Vector::from_fn", || vector.set(&mut element))?;
        Ok(vector)
    }

    /// A copy of `values`, rounded to the storage.
    pub fn from_slice(device: &Device, storage: Storage, values: &[T]) -> Result<Self> {
        Self::from_fn(device, storage, values.len(), |index| values[index])
    }

    /// Overwrites every element.
    pub fn copy_from_slice(&mut self, values: &[T]) -> Result<()> {
        during("Vector::copy_from_slice", || {
            let (length, given) = (self.len(), values.len());
            if given != length {
                return Err(Error::shape(format!("the vector takes {length} values, not {given}")));
            }
            self.set(|index| values[index])
        })
    }

    fn set(&mut self, mut element: impl FnMut(usize) -> T) -> Result<()> {
        let (format, length) = (self.raw.format, self.len());
        let staged = STAGED_ELEMENTS.next_multiple_of(format.granule());
        (0..length).step_by(staged).try_for_each(|first| {
            let values = host_collect((first..length.min(first + staged)).map(&mut element))?;
            self.raw.upload(first, &Encoded::new(format, bytemuck::cast_slice(&values))?)
        })
    }

    /// Waits, and returns the elements.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.part_to_vec(0..self.len())
    }

    /// Waits, and returns some of the elements.
    pub fn part_to_vec(&self, part: Range<usize>) -> Result<Vec<T>> {
        during("Vector::to_vec", || {
            if part.start > part.end || part.end > self.len() {
                return Err(Error::shape(format!(
                    "{part:?} is no part of {} elements",
                    self.len()
                )));
            }
            self.raw.download(part)?.decode()
        })
    }

    /// The device that holds the elements.
    pub fn device(&self) -> &Device {
        &self.raw.device
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.raw.length
    }

    /// Whether the vector has no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The form in which the elements are stored.
    pub fn storage(&self) -> Storage {
        self.raw.format.storage
    }

    #[doc(hidden)]
    pub fn roundoff(&self) -> f64 {
        self.raw.format.roundoff()
    }

    /// The vector as one column, for the routines on matrices. It needs [`Storage::Full`].
    pub fn view(&self) -> Result<MatRef<'_, T>> {
        self.column().map(MatRef::new)
    }

    /// Like [`Vector::view`], for writing.
    pub fn view_mut(&mut self) -> Result<MatMut<'_, T>> {
        self.column().map(MatMut::new)
    }

    fn column(&self) -> Result<View<'_>> {
        during("Vector::view", || match self.storage() {
            Storage::Full => {
                let layout = Layout::column_major(self.len(), 1);
                Ok(View::new(self.device(), self.raw.buffer.memory(), T::TYPE, layout))
            }
            other => Err(Error::invalid(format!("a matrix cannot be stored as {other:?}"))),
        })
    }

    /// The `CUdeviceptr`, `cl_mem` or host address of the buffer, for the caller's own kernels on
    /// [`Device::raw_queue`]. They must write nothing but the elements and their scales.
    pub fn raw_handle(&self) -> *mut c_void {
        self.raw.handle()
    }

    /// Where the scales of [`Storage::Scaled`] start in the buffer, in bytes.
    pub fn scales_offset(&self) -> Option<usize> {
        self.raw.format.block().map(|_| self.raw.format.scales_offset(self.len()))
    }
}

impl<T: Scalar> fmt::Debug for Vector<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (length, storage, device) = (self.len(), self.storage(), self.device());
        write!(formatter, "Vector<{}>({length} as {storage:?} on {device})", T::TYPE)
    }
}
