//! cudarc's streams and slices. A complex element is two adjacent reals of a slice.

use std::fmt;
use std::sync::Arc;

use cudarc::driver::{
    CudaSlice, CudaStream, DevicePtr, DevicePtrMut, DeviceRepr, DeviceSlice, SyncOnDrop,
};

use crate::base::{Error, ErrorKind, Result, Scalar, during};
use crate::matrix::{MatMut, MatRef};
use crate::plan::Device;
use crate::view::Layout;

impl Device {
    /// A device that works on this stream, and keeps it alive. Its context must be a primary one.
    pub fn from_cudarc(stream: &Arc<CudaStream>) -> Result<Self> {
        during("Device::from_cudarc", || {
            let context = stream.context();
            if !context.is_primary() {
                return Err(Error::invalid("the stream is not of its card's primary context"));
            }
            // SAFETY: the context is the primary one, and the queue keeps the stream.
            let device =
                unsafe { Self::from_cuda_stream(context.ordinal(), stream.cu_stream().cast()) }?;
            device.queue().keep(stream.clone());
            Ok(device)
        })
    }
}

fn stream_of(device: &Device) -> Result<&Arc<CudaStream>> {
    let stream = device.queue().kept().and_then(|owner| owner.downcast_ref());
    stream.ok_or_else(|| Error::invalid(format!("{device} was not made by Device::from_cudarc")))
}

/// The device's stream, if the slice belongs to that stream and covers the layout.
fn stream_for<'a, T: Scalar>(
    device: &'a Device,
    slice: &impl DeviceSlice<T::RealPart>,
    layout: Layout,
) -> Result<&'a CudaStream> {
    let stream = stream_of(device)?;
    if slice.stream() != stream {
        let message = format!("the slice is not of the stream that {device} works on");
        return Err(Error::new(ErrorKind::MixedDevices, message));
    }
    layout.require_within(slice.num_bytes() / size_of::<T>())?;
    Ok(stream)
}

/// A slice as matrices, with no copy. When dropped it tells cudarc of the work that read them.
///
/// ```no_run
/// use latite::convert::{CudaMut, CudaRef};
/// use latite::{Device, Layout, trsm};
///
/// let stream = cudarc::driver::CudaContext::new(0)?.default_stream();
/// let (a, mut x) = (stream.clone_htod(&[2.0f32, 1.0, 0.0, 4.0])?, stream.clone_htod(&[2.0f32, 9.0])?);
///
/// let device = Device::from_cudarc(&stream)?;
/// let triangle = CudaRef::<f32>::new(&device, &a, Layout::column_major(2, 2))?;
/// let mut column = CudaMut::new(&device, &mut x, Layout::column_major(2, 1))?;
/// trsm(1.0, triangle.view().lower(), column.view_mut())?;
/// drop(column);
/// assert_eq!(stream.clone_dtoh(&x)?, [1.0, 2.0]);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub struct CudaRef<'a, T> {
    view: MatRef<'a, T>,
    _record: SyncOnDrop<'a>,
}

/// Like [`CudaRef`], for writing.
pub struct CudaMut<'a, T> {
    view: MatMut<'a, T>,
    _record: SyncOnDrop<'a>,
}

impl<'a, T: Scalar> CudaRef<'a, T> {
    /// Views a slice of the stream that the device was made from. A complex element is two of its
    /// reals.
    pub fn new(
        device: &'a Device,
        slice: &'a impl DevicePtr<T::RealPart>,
        layout: Layout,
    ) -> Result<Self> {
        during("CudaRef::new", || {
            let (address, _record) = slice.device_ptr(stream_for::<T>(device, slice, layout)?);
            // SAFETY: the slice holds the layout, and cudarc orders its next use after the record.
            Ok(Self { view: unsafe { MatRef::from_raw(device, address as _, layout) }?, _record })
        })
    }

    /// Borrows the elements for reading.
    pub fn view(&self) -> MatRef<'_, T> {
        self.view
    }
}

impl<'a, T: Scalar> CudaMut<'a, T> {
    /// Like [`CudaRef::new`], for a layout that does not overlap itself.
    pub fn new(
        device: &'a Device,
        slice: &'a mut impl DevicePtrMut<T::RealPart>,
        layout: Layout,
    ) -> Result<Self> {
        during("CudaMut::new", || {
            let stream = stream_for::<T>(device, slice, layout)?;
            let (address, _record) = slice.device_ptr_mut(stream);
            // SAFETY: the slice holds the layout, and cudarc orders its next use after the record.
            Ok(Self { view: unsafe { MatMut::from_raw(device, address as _, layout) }?, _record })
        })
    }

    /// Borrows the elements for writing.
    pub fn view_mut(&mut self) -> MatMut<'_, T> {
        self.view.view_mut()
    }
}

impl<T: Scalar<RealPart: DeviceRepr>> MatRef<'_, T> {
    /// Enqueues a copy into a new slice, in the order of [`MatRef::to_vec`]. The device must come
    /// from [`Device::from_cudarc`].
    pub fn to_cudarc(self) -> Result<CudaSlice<T::RealPart>> {
        during("to_cudarc", || {
            self.strided()?;
            let layout = Layout::dense(self.count(), self.rows(), self.cols());
            let length =
                layout.elements().saturating_mul(size_of::<T>()) / size_of::<T::RealPart>();
            // SAFETY: the copy sets every element.
            let slice = unsafe { stream_of(self.device())?.alloc(length) };
            let mut slice =
                slice.map_err(|error| Error::new(ErrorKind::Driver, error.to_string()))?;
            CudaMut::new(self.device(), &mut slice, layout)?.view_mut().copy_from(self)?;
            Ok(slice)
        })
    }
}

impl<T: Scalar> fmt::Debug for CudaRef<'_, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("CudaRef").field(&self.view).finish()
    }
}

impl<T: Scalar> fmt::Debug for CudaMut<'_, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_tuple("CudaMut").field(&self.view).finish()
    }
}
