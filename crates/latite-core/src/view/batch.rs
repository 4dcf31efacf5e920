//! The one type for a batch of matrices, however they are placed in memory.

use std::ffi::c_void;
use std::ops::Range;

use latite_device::Memory;

use super::{Layout, List, Orientation, View};
use crate::base::{Error, ErrorKind, Result, ScalarType};
use crate::plan::{Device, DeviceKind};

/// One index of a batch that has several, as a NumPy array may.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Axis {
    /// How many values the index takes.
    pub extent: usize,
    /// The distance between adjacent values of the index, in elements.
    pub stride: isize,
}

/// A batch of matrices that may be read: strided, an array of pointers, or of mixed sizes.
///
/// Kernels read a `View`. The dispatcher makes one of the other kinds, by a table or by a copy.
#[derive(Clone, Copy, Debug)]
pub struct Batch<'a> {
    /// The device, the memory, the type and the count, and as much of the layout as all share.
    pub(crate) view: View<'a>,
    pub(crate) placement: Placement<'a>,
}

/// How a batch's matrices are found.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Placement<'a> {
    /// The matrices are the view's batch stride apart.
    Strided,
    /// The matrices lie along several axes, the fastest first.
    Nested(&'a [Axis]),
    /// The view's memory holds the address of each matrix.
    Pointers,
    /// Each matrix has its own layout, whose offset counts from the view's.
    Mixed { list: &'a List, orientation: Orientation, is_diagonal: bool },
}

impl<'a> From<View<'a>> for Batch<'a> {
    fn from(view: View<'a>) -> Self {
        Self { view, placement: Placement::Strided }
    }
}

impl<'a> Batch<'a> {
    /// The matrices that `layout` places in a buffer. Where the handle is an address, and no
    /// `cl_mem`, the layout may reach to before it.
    ///
    /// # Safety
    /// The memory belongs to the device's context, and holds every element. It is not freed until
    /// the work that uses the batch has ended, which may be after `'a`, and only that work changes
    /// it. Each element is initialised before an operation reads it.
    pub unsafe fn from_raw(
        device: &'a Device,
        handle: *mut c_void,
        scalar: ScalarType,
        layout: Layout,
    ) -> Result<Self> {
        let (handle, layout) = match device.kind() {
            DeviceKind::OpenCl => (handle, layout),
            _ => layout.rebased(handle, scalar.size()),
        };
        View::over_handle(device, handle, scalar, layout).map(Self::from)
    }

    /// The matrices that have this layout from each address in an array on the device.
    ///
    /// # Safety
    /// The array has `layout.count()` addresses. Each is aligned, and is as [`Self::from_raw`]
    /// requires.
    pub unsafe fn from_pointers(
        device: &'a Device,
        addresses: *mut c_void,
        scalar: ScalarType,
        layout: Layout,
    ) -> Result<Self> {
        if device.kind() == DeviceKind::OpenCl {
            let message = "OpenCL's buffers have no addresses: use a strided batch";
            return Err(Error::new(ErrorKind::Unsupported, message));
        }
        if !layout.is_empty() && (addresses.is_null() || !addresses.cast::<usize>().is_aligned()) {
            return Err(Error::invalid(format!("{addresses:p} is no array of pointers")));
        }
        // The device has the real addresses, so any aligned one serves to check the layout.
        let (layout, any) = (layout.with_batch(layout.count, 0), 1 << 12);
        // SAFETY: nothing is read through it.
        unsafe { Self::from_raw(device, std::ptr::without_provenance_mut(any), scalar, layout) }?;
        let view = View::new(device, Memory(addresses.expose_provenance()), scalar, layout);
        Ok(Self { view, placement: Placement::Pointers })
    }

    /// The matrices of a list, whose offsets count from `handle`.
    ///
    /// # Safety
    /// As for [`Self::from_raw`], of the elements that the list names.
    pub unsafe fn from_list(
        device: &'a Device,
        handle: *mut c_void,
        scalar: ScalarType,
        list: &'a List,
    ) -> Result<Self> {
        let span = Layout::column_major(list.span(), 1);
        Self::from(View::over_handle(device, handle, scalar, span)?).listed(list)
    }

    /// The matrices that lie along these axes from this batch's first. The first axis runs fastest.
    ///
    /// # Safety
    /// This batch is strided, and each of those matrices is as [`Self::from_raw`] requires.
    #[must_use]
    pub unsafe fn nested(self, axes: &'a [Axis]) -> Self {
        let count = axes.iter().map(|axis| axis.extent).product();
        let (stride, placement) = match axes {
            [_, _, ..] if count > 1 => (0, Placement::Nested(axes)),
            _ => (axes.first().map_or(0, |axis| axis.stride), Placement::Strided),
        };
        let layout = self.view.layout.with_batch(count, stride);
        Self { view: View { layout, ..self.view }, placement }
    }

    /// The matrices of a list, whose offsets count from the first element of this dense batch.
    pub fn listed(self, list: &'a List) -> Result<Self> {
        let view = self.strided()?;
        let (length, span) = (view.layout.elements(), list.span());
        if !view.layout.is_dense() {
            return Err(Error::shape(format!("{} is not dense and column-major", view.layout)));
        }
        if span > length {
            return Err(Error::shape(format!("the list spans {span} elements, of {length}")));
        }
        let layout = Layout { offset: view.layout.offset, ..Layout::dense(list.count(), 0, 0) };
        let placement =
            Placement::Mixed { list, orientation: Orientation::PLAIN, is_diagonal: false };
        Ok(Self { view: View { layout, ..view }, placement })
    }

    /// The device that holds the elements.
    pub fn device(&self) -> &'a Device {
        self.view.device
    }

    /// The type of the elements.
    pub fn scalar(&self) -> ScalarType {
        self.view.scalar
    }

    /// The number of matrices.
    pub fn count(&self) -> usize {
        self.view.count()
    }

    /// The rows and the columns of each matrix, or the most that any has.
    pub fn shape(&self) -> [usize; 2] {
        match self.placement {
            Placement::Mixed { list, orientation, .. } => orientation.of_pair(list.largest()),
            _ => self.view.shape(),
        }
    }

    /// The rows and the columns of one matrix. A single matrix serves every index.
    pub fn shape_of(&self, matrix: usize) -> [usize; 2] {
        self.member(matrix).shape()
    }

    /// Whether every matrix has as many rows as columns.
    pub fn is_square(&self) -> bool {
        let is_square = |layout: Layout| layout.rows == layout.cols;
        self.list().map_or(is_square(self.view.layout), |list| list.layouts().all(is_square))
    }

    /// This batch transposed, conjugated or reversed. No data moves.
    #[must_use]
    #[inline]
    pub fn oriented(self, next: Orientation) -> Self {
        let Placement::Mixed { list, orientation, is_diagonal } = self.placement else {
            return Self { view: next.of(self.view), ..self };
        };
        let (conjugates, rest) = next.split();
        let placement = Placement::Mixed { list, orientation: orientation.then(rest), is_diagonal };
        Self { view: self.view.conjugate_if(conjugates), placement }
    }

    /// The main diagonal, as a column. The diagonal of a list is an error once it is used.
    pub(crate) fn diagonal(mut self) -> Self {
        match &mut self.placement {
            Placement::Mixed { is_diagonal, .. } => *is_diagonal = true,
            _ => self.view = self.view.diagonal(),
        }
        self
    }

    /// The view of a batch that one stride describes.
    pub(crate) fn strided(self) -> Result<View<'a>> {
        match self.placement {
            Placement::Strided => Ok(self.view),
            _ => Err(Error::new(ErrorKind::Unsupported, "this takes only an evenly spaced batch")),
        }
    }

    /// This batch, made strided if it has a single matrix whose address the host knows.
    #[inline]
    pub(crate) fn simplified(self) -> Result<Self> {
        match self.placement {
            Placement::Mixed { is_diagonal: true, .. } => {
                let message = "a listed batch has no diagonal view: list the diagonals";
                Err(Error::new(ErrorKind::Unsupported, message))
            }
            Placement::Mixed { .. } if self.count() == 1 => Ok(self.member(0).into()),
            _ => Ok(self),
        }
    }

    pub(crate) fn list(&self) -> Option<&'a List> {
        if let Placement::Mixed { list, .. } = self.placement { Some(list) } else { None }
    }

    /// One matrix. In an array of pointers, its layout counts from its own address.
    pub(crate) fn member(self, matrix: usize) -> View<'a> {
        let matrix = if self.count() == 1 { 0 } else { matrix };
        let mut member = self.view.matrix(matrix);
        match self.placement {
            Placement::Strided | Placement::Pointers => member,
            Placement::Nested(axes) => {
                member.layout.offset += offset_along(axes, matrix);
                member
            }
            Placement::Mixed { list, orientation, .. } => {
                let own = list.layout(matrix);
                let offset = self.view.layout.offset.wrapping_add(own.offset);
                orientation.of(View { layout: Layout { offset, ..own }, ..member })
            }
        }
    }

    /// `count` matrices that are laid out as this one, from an offset of 0.
    pub(crate) fn pattern(self, matrix: usize, count: usize) -> View<'a> {
        let member = self.member(matrix);
        View { layout: member.layout.with_offset(0).with_batch(count, 0), ..member }
    }

    /// An array of pointers as a paged view, if it can be one.
    pub(crate) fn paged(self) -> Option<View<'a>> {
        let suits = matches!(self.placement, Placement::Pointers) && self.view.fits_in_pages();
        suits.then(|| View { memory: Memory(0), ..self.view }.paged(self.view.memory))
    }

    /// This batch, for a device on the same card that is to work on it.
    pub(crate) fn on<'b>(self, device: &'b Device) -> Batch<'b>
    where
        'a: 'b,
    {
        Batch { view: View { device, ..self.view }, ..self }
    }

    /// These matrices as a view, if one stride describes them and the host knows where they are.
    pub(crate) fn as_view(self, matrices: Range<usize>) -> Option<View<'a>> {
        match self.placement {
            Placement::Pointers => None,
            _ if matrices.len() == 1 => Some(self.member(matrices.start)),
            Placement::Strided => Some(self.view.matrices(matrices)),
            _ => None,
        }
    }

    /// Fails if an element is reached twice, as far as the host can tell.
    pub(crate) fn require_distinct(&self) -> Result<()> {
        match self.placement {
            Placement::Strided => self.view.layout.require_distinct(),
            Placement::Mixed { list, .. } => list.require_distinct(),
            _ => self.view.layout.with_batch(self.count().min(1), 0).require_distinct(),
        }
    }

    /// The batch as an operand that may be written. It must not overlap itself.
    ///
    /// # Safety
    /// Nothing else uses its elements until the work that writes them has ended. That includes the
    /// call's other operands, unless the operation says that they may be the same.
    pub unsafe fn writable(self) -> Result<Operand<'a>> {
        self.require_distinct().map(|()| Operand::writing(self))
    }
}

/// The distance from the first matrix of a nested batch to this one.
pub(crate) fn offset_along(axes: &[Axis], matrix: usize) -> isize {
    let step = |(offset, rest): (isize, usize), axis: &Axis| {
        (offset + (rest % axis.extent) as isize * axis.stride, rest / axis.extent)
    };
    axes.iter().fold((0, matrix), step).0
}

/// What a call passes for one of an operation's operands: a batch to read, one to write, or none.
#[derive(Debug)]
pub struct Operand<'a> {
    pub(crate) batch: Option<Batch<'a>>,
    pub(crate) is_writable: bool,
}

impl<'a> Operand<'a> {
    /// Stands for an optional operand that is left out.
    pub const NONE: Self = Self { batch: None, is_writable: false };

    /// An operand to write. The caller has the only access to a batch that does not overlap itself.
    pub(crate) fn writing(batch: impl Into<Batch<'a>>) -> Self {
        Self { batch: Some(batch.into()), is_writable: true }
    }

    /// This operand transposed, conjugated or reversed. No data moves.
    #[must_use]
    pub fn oriented(self, orientation: Orientation) -> Self {
        Self { batch: self.batch.map(|batch| batch.oriented(orientation)), ..self }
    }

    /// Borrows the operand for a call that would otherwise consume it.
    pub fn reborrow(&mut self) -> Operand<'_> {
        Operand { batch: self.batch, is_writable: self.is_writable }
    }
}

impl<'a> From<Batch<'a>> for Operand<'a> {
    fn from(batch: Batch<'a>) -> Self {
        Self { batch: Some(batch), is_writable: false }
    }
}

impl<'a, T: Into<Operand<'a>>> From<Option<T>> for Operand<'a> {
    fn from(operand: Option<T>) -> Self {
        operand.map_or(Self::NONE, Into::into)
    }
}
