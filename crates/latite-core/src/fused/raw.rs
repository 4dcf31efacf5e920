//! A vector whose type is a run-time value, and its elements on their way to and from the host.

use std::ffi::c_void;
use std::ops::Range;

use bytemuck::{cast_slice, cast_slice_mut};
use latite_device::Buffer;

use crate::base::{Result, Scalar, c64, host_collect, host_zeros};
use crate::kernels::fused::Place;
use crate::kernels::fused::storage::{Format, PADDING, Storage};
use crate::plan::Device;
use crate::with_scalar;

/// A vector of any format in a device's memory. Its padding is always zero.
pub struct Raw {
    pub(crate) device: Device,
    pub(crate) buffer: Buffer,
    pub(crate) format: Format,
    pub(crate) length: usize,
}

/// Some adjacent elements, as they are stored.
pub struct Encoded {
    format: Format,
    /// The elements of the first block that lie before this range.
    skipped: usize,
    length: usize,
    /// The elements' bytes, in words that are aligned for every type.
    words: Vec<u64>,
    scales: Vec<f32>,
}

impl Encoded {
    fn zeros(format: Format, skipped: usize, length: usize) -> Result<Self> {
        let words = host_zeros((length * format.element_bytes()).div_ceil(size_of::<u64>()))?;
        let scales = host_zeros(format.scales(skipped + length))?;
        Ok(Self { format, skipped, length, words, scales })
    }

    /// Encodes elements of the format's type, the first of which starts a block.
    pub(super) fn new(format: Format, elements: &[u8]) -> Result<Self> {
        let mut encoded = Self::zeros(format, 0, elements.len() / format.scalar.size())?;
        let size = encoded.bytes().len();
        let bytes = &mut cast_slice_mut::<_, u8>(&mut encoded.words)[..size];
        match format.storage {
            _ if elements.is_empty() => {}
            Storage::Full => bytes.copy_from_slice(elements),
            other => other.encode(cast_slice(elements), cast_slice_mut(bytes), &mut encoded.scales),
        }
        Ok(encoded)
    }

    /// Rounds values to the format. The first starts a block.
    pub fn from_c64(format: Format, values: &[c64]) -> Result<Self> {
        with_scalar!(format.scalar, T => {
            Self::new(format, cast_slice(&host_collect(values.iter().map(|&z| T::from_c64(z)))?))
        })
    }

    /// The values that the elements stand for.
    pub fn to_c64(&self) -> Result<Vec<c64>> {
        with_scalar!(self.format.scalar, T => host_collect(self.decode::<T>()?.into_iter().map(T::to_c64)))
    }

    /// The elements without their scales.
    pub fn bytes(&self) -> &[u8] {
        &cast_slice(&self.words)[..self.length * self.format.element_bytes()]
    }

    pub(super) fn decode<T: Scalar>(&self) -> Result<Vec<T>> {
        let (mut elements, skipped) =
            (host_zeros(self.length)?, self.skipped * self.format.parts());
        match self.format.storage {
            Storage::Full => elements.copy_from_slice(cast_slice(self.bytes())),
            other => {
                let reals = cast_slice_mut(&mut elements);
                other.decode(cast_slice(self.bytes()), &self.scales, skipped, reals);
            }
        }
        Ok(elements)
    }

    /// Whether the elements and their scales are equal to the bit.
    pub fn has_the_bits_of(&self, other: &Self) -> bool {
        let [own, theirs] = [self, other].map(|both| cast_slice::<_, u32>(&both.scales));
        self.bytes() == other.bytes() && own == theirs
    }
}

impl Raw {
    /// A vector of zeros.
    pub fn zeros(device: &Device, format: Format, length: usize) -> Result<Self> {
        let format = Format::new(format.scalar, format.storage)?;
        device.require_support(format.scalar)?;
        let mut buffer = device.allocate(&[format.bytes(length)])?;
        buffer.fill(0)?;
        Ok(Self { device: device.clone(), buffer, format, length })
    }

    /// Enqueues a copy of another vector of this device, format and length.
    pub fn copy_from(&mut self, other: &Self) -> Result<()> {
        assert!(self.format == other.format && self.length == other.length);
        Ok(self.buffer.copy_from(&other.buffer)?)
    }

    pub(crate) fn place(&self) -> Place {
        Place { memory: self.buffer.memory(), length: self.length }
    }

    /// The `CUdeviceptr`, `cl_mem` or host address of the buffer.
    pub fn handle(&self) -> *mut c_void {
        std::ptr::with_exposed_provenance_mut(self.buffer.memory().0)
    }

    /// Where an element and the scale of its block lie, in bytes.
    fn offsets(&self, element: usize) -> [usize; 2] {
        let block = self.format.block().map_or(0, |_| element / self.format.granule());
        let scale = self.format.scales_offset(self.length) + block * size_of::<f32>();
        [element * self.format.element_bytes(), scale]
    }

    /// Uploads as many of `from` as fit. `first` starts a block.
    pub fn upload(&mut self, first: usize, from: &Encoded) -> Result<()> {
        let format = self.format;
        assert!(from.format == format && first <= self.length);
        assert!(first.is_multiple_of(format.granule()));
        let count = from.length.min(self.length - first);
        let values = &from.bytes()[..count * format.element_bytes()];
        let scales = cast_slice(&from.scales[..format.scales(count)]);
        for (offset, bytes) in self.offsets(first).into_iter().zip([values, scales]) {
            // SAFETY: the range is that of elements of the vector, which is borrowed for writing.
            unsafe { self.device.queue().write(self.buffer.memory(), offset, bytes) }?;
        }
        Ok(())
    }

    /// Waits, and returns some elements. The range may reach into the padding.
    pub fn download(&self, elements: Range<usize>) -> Result<Encoded> {
        assert!(elements.start <= elements.end && elements.end <= self.length + PADDING);
        let (format, offsets) = (self.format, self.offsets(elements.start));
        let mut to = Encoded::zeros(format, elements.start % format.granule(), elements.len())?;
        let size = to.bytes().len();
        let parts = [&mut cast_slice_mut(&mut to.words)[..size], cast_slice_mut(&mut to.scales)];
        for (offset, bytes) in offsets.into_iter().zip(parts) {
            assert!(offset + bytes.len() <= self.buffer.bytes());
            // SAFETY: the range lies in the buffer, all of which has been written.
            unsafe { self.device.queue().read(self.buffer.memory(), offset, bytes) }?;
        }
        Ok(to)
    }
}
