//! The public views, which tie a [`Batch`] to an element type and a borrow.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ops::{Bound, Range, RangeBounds};

use latite_device::Memory;

use crate::base::{Element, Error, ErrorKind, Result, Scalar, ScalarType, during, host_zeros};
use crate::kernels::transfer;
use crate::ops::{Format, Lacpy, Lange, Mirror, Norm, Structure, dispatch, evaluate};
use crate::plan::Device;
use crate::view::{Array, Batch, Layout, List, Operand, Orientation, Part, View};

/// A read-only view of a matrix, or of a batch of them.
///
/// Transposing, conjugating, reversing and slicing make new views and move no data.
#[derive(Clone, Copy, Debug)]
pub struct MatRef<'a, T> {
    batch: Batch<'a>,
    // The batch holds the borrow. A reference here would make a holder of `Lu<'static, T>` bound `T`.
    element: PhantomData<T>,
}

/// A mutable view of a matrix, or of a batch of them. It overlaps no other view, nor itself.
#[derive(Debug)]
pub struct MatMut<'a, T> {
    batch: Batch<'a>,
    element: PhantomData<T>,
}

/// The methods that both kinds of view have.
macro_rules! view_methods {
    () => {
        pub(crate) fn new(batch: impl Into<Batch<'a>>) -> Self {
            let batch = batch.into();
            debug_assert_eq!(batch.scalar(), T::ELEMENT_TYPE);
            Self { batch, element: PhantomData }
        }

        /// The view of a batch that one stride describes.
        pub(crate) fn strided(&self) -> Result<View<'a>> {
            self.batch.simplified()?.strided()
        }

        #[doc(hidden)]
        #[must_use]
        pub fn oriented(self, orientation: Orientation) -> Self {
            Self::new(self.batch.oriented(orientation))
        }

        /// The device that holds the elements.
        pub fn device(&self) -> &'a Device {
            self.batch.device()
        }

        /// The rows of each matrix, or the most that any of a [`List`] has.
        pub fn rows(&self) -> usize {
            self.batch.shape()[0]
        }

        /// The columns of each matrix, or the most that any of a [`List`] has.
        pub fn cols(&self) -> usize {
            self.batch.shape()[1]
        }

        /// The number of matrices.
        pub fn count(&self) -> usize {
            self.batch.count()
        }

        /// The buffer, for the caller's own kernels: a device pointer on CUDA, a `cl_mem` on OpenCL
        /// and a host pointer on `cpu`. [`Self::layout`] places the elements in it.
        pub fn raw_handle(&self) -> *mut c_void {
            std::ptr::with_exposed_provenance_mut(self.batch.view.memory.0)
        }

        /// Where the elements lie in the buffer. It is empty under a [`List`].
        pub fn layout(&self) -> Layout {
            self.batch.view.layout
        }

        /// Whether the elements are the conjugates of what the buffer holds.
        pub fn is_conjugated(&self) -> bool {
            self.batch.view.is_conjugated
        }

        /// Aᵀ.
        #[must_use]
        pub fn transpose(self) -> Self {
            self.oriented(Orientation::TRANSPOSE)
        }

        /// The complex conjugate of each element.
        #[must_use]
        pub fn conjugate(self) -> Self {
            self.oriented(Orientation::CONJUGATE)
        }

        /// Aᴴ, the conjugate transpose.
        #[must_use]
        pub fn adjoint(self) -> Self {
            self.oriented(Orientation::ADJOINT)
        }

        /// The rows, last first.
        #[must_use]
        pub fn reverse_rows(self) -> Self {
            self.oriented(Orientation::REVERSE_ROWS)
        }

        /// The columns, last first.
        #[must_use]
        pub fn reverse_cols(self) -> Self {
            self.oriented(Orientation::REVERSE_COLS)
        }

        /// The main diagonal, as a column.
        #[must_use]
        pub fn diagonal(self) -> Self {
            Self::new(self.batch.diagonal())
        }

        /// These rows and columns of each matrix.
        pub fn block(
            self,
            rows: impl RangeBounds<usize>,
            cols: impl RangeBounds<usize>,
        ) -> Result<Self> {
            let view = self.strided()?;
            let rows = resolve(rows, self.rows(), "rows")?;
            Ok(Self::new(view.block(rows, resolve(cols, self.cols(), "columns")?)))
        }

        /// These matrices of the batch. Under a [`List`], they can be taken only one at a time.
        pub fn matrices(self, range: impl RangeBounds<usize>) -> Result<Self> {
            let range = resolve(range, self.count(), "matrices")?;
            let view = self.batch.simplified()?.as_view(range.clone());
            view.map_or_else(|| Ok(self.strided()?.matrices(range)), Ok).map(Self::new)
        }

        /// The rows before `row`, and the rest.
        pub fn split_at_row(self, row: usize) -> Result<(Self, Self)> {
            let view = self.strided()?;
            let (top, bottom) = view.split_at_row(resolve(..row, self.rows(), "rows")?.end);
            Ok((Self::new(top), Self::new(bottom)))
        }

        /// The columns before `col`, and the rest.
        pub fn split_at_col(self, col: usize) -> Result<(Self, Self)> {
            let view = self.strided()?;
            let (left, right) = view.split_at_col(resolve(..col, self.cols(), "columns")?.end);
            Ok((Self::new(left), Self::new(right)))
        }

        /// The matrices before `index`, and the rest.
        pub fn split_at_matrix(self, index: usize) -> Result<(Self, Self)> {
            let view = self.strided()?;
            let first = view.matrices(resolve(..index, self.count(), "matrices")?);
            Ok((Self::new(first), Self::new(view.matrices(index..self.count()))))
        }
    };
}

impl<'a, T: Element> MatRef<'a, T> {
    view_methods!();

    /// Views the caller's memory, with no copy. The device must be `cpu`.
    pub fn from_slice(device: &'a Device, values: &'a [T], layout: Layout) -> Result<Self> {
        let memory = Memory(values.as_ptr().expose_provenance());
        let view = || over_slice(device, memory, values.len(), T::ELEMENT_TYPE, layout);
        during("MatRef::from_slice", view).map(Self::new)
    }

    /// Views foreign memory. `handle` is as for [`Self::raw_handle`].
    ///
    /// # Safety
    /// The memory belongs to the device's context and holds every element of `layout`. It is neither
    /// freed nor changed until the work that uses the view has ended, which may be after `'a`.
    pub unsafe fn from_raw(
        device: &'a Device,
        handle: *mut c_void,
        layout: Layout,
    ) -> Result<Self> {
        during("MatRef::from_raw", || View::over_handle(device, handle, T::ELEMENT_TYPE, layout))
            .map(Self::new)
    }

    /// Views the matrices that have this layout from each address in an array on the device, as the
    /// batched routines of cuBLAS take them. OpenCL has no addresses.
    ///
    /// # Safety
    /// The array has `layout.count()` aligned addresses. It and each matrix are as for [`Self::from_raw`].
    pub unsafe fn from_pointers(
        device: &'a Device,
        addresses: *mut c_void,
        layout: Layout,
    ) -> Result<Self> {
        // SAFETY: the caller vouches for the memory.
        let batch = || unsafe { Batch::from_pointers(device, addresses, T::ELEMENT_TYPE, layout) };
        during("MatRef::from_pointers", batch).map(Self::new)
    }

    /// The matrices of a list, whose offsets count from this view's first element.
    ///
    /// This view must be dense and column-major, as a [`Mat`](super::Mat) is, and cover the list's span.
    pub fn listed(self, list: &'a List) -> Result<Self> {
        during("listed", || self.batch.listed(list)).map(Self::new)
    }

    /// Waits, and returns the elements column by column, one matrix after another.
    pub fn to_vec(self) -> Result<Vec<T>> {
        during("to_vec", || match self.strided() {
            Ok(view) => transfer::download_vec(view),
            Err(_) => transfer::download_vec(self.to_array()?.storage()),
        })
    }

    pub(super) fn to_array(self) -> Result<Array> {
        evaluate(&Lacpy::PLAIN, &mut [self.into()]).map(|[copy]| copy)
    }
}

impl<T: Scalar> MatRef<'_, T> {
    /// Waits, and returns each matrix's norm. Nothing overflows or underflows unless the norm itself
    /// does.
    ///
    /// ```
    /// use latite::{Device, Mat, Norm};
    ///
    /// let device = Device::best()?;
    /// let a = Mat::from_slice(&device, 2, 2, &[1.0f32, -2.0, 3.0, 4.0])?;
    /// assert_eq!(a.view().norm(Norm::Infinity)?, [6.0]);
    /// assert_eq!(a.lower().norm(Norm::One)?, [4.0]);
    /// # Ok::<(), latite::Error>(())
    /// ```
    #[doc(alias = "lange")]
    pub fn norm(self, norm: Norm) -> Result<Vec<f64>> {
        self.norm_as(norm, Format::Full(Part::Whole).into(), None)
    }

    /// Short for `self.norm(Norm::One)`.
    pub fn one_norm(self) -> Result<Vec<f64>> {
        self.norm(Norm::One)
    }

    /// The norms of the matrices that this view stores.
    #[doc(hidden)]
    pub fn norm_as(self, norm: Norm, a: Structure, mirror: Option<Mirror>) -> Result<Vec<f64>> {
        during("norm", || {
            let mut norms = host_zeros(self.count())?;
            let op = Lange { norm, a, mirror, norms: norms.as_mut_slice().into() };
            dispatch(&op, &mut [self.into()]).map(|()| norms)
        })
    }
}

impl<'a, T: Element> MatMut<'a, T> {
    view_methods!();

    /// Views the caller's memory, with no copy. The device must be `cpu`.
    pub fn from_slice(device: &'a Device, values: &'a mut [T], layout: Layout) -> Result<Self> {
        let memory = Memory(values.as_mut_ptr().expose_provenance());
        let view = over_slice(device, memory, values.len(), T::ELEMENT_TYPE, layout);
        Self::distinct("MatMut::from_slice", view.map(Batch::from))
    }

    /// Views foreign memory. `handle` is as for [`Self::raw_handle`].
    ///
    /// # Safety
    /// The memory belongs to the device's context and holds every element of `layout`. It is not
    /// freed, and nothing else uses those elements, until the work that uses the view has ended,
    /// which may be after `'a`.
    pub unsafe fn from_raw(
        device: &'a Device,
        handle: *mut c_void,
        layout: Layout,
    ) -> Result<Self> {
        let view = View::over_handle(device, handle, T::ELEMENT_TYPE, layout);
        Self::distinct("MatMut::from_raw", view.map(Batch::from))
    }

    /// Like [`MatRef::from_pointers`], for matrices that do not overlap.
    ///
    /// # Safety
    /// The array has `layout.count()` aligned addresses. Each matrix is as for [`Self::from_raw`], and
    /// nothing changes the array until that work has ended.
    pub unsafe fn from_pointers(
        device: &'a Device,
        addresses: *mut c_void,
        layout: Layout,
    ) -> Result<Self> {
        // SAFETY: the caller vouches for the memory.
        let batch = unsafe { Batch::from_pointers(device, addresses, T::ELEMENT_TYPE, layout) };
        Self::distinct("MatMut::from_pointers", batch)
    }

    /// Like [`MatRef::listed`], for matrices that do not overlap.
    pub fn listed(self, list: &'a List) -> Result<Self> {
        Self::distinct("listed", self.batch.listed(list))
    }

    /// The view of a batch that does not overlap itself. Errors bear the name.
    fn distinct(name: &'static str, batch: Result<Batch<'a>>) -> Result<Self> {
        during(name, || batch.and_then(|own| own.require_distinct().map(|()| Self::new(own))))
    }

    /// Borrows this view for reading.
    pub fn view(&self) -> MatRef<'_, T> {
        MatRef::new(self.batch)
    }

    /// Borrows this view for a call that would otherwise consume it.
    pub fn view_mut(&mut self) -> MatMut<'_, T> {
        MatMut::new(self.batch)
    }

    /// Overwrites the elements with those of `source`. A single matrix is copied to each of a batch.
    #[doc(alias = "lacpy")]
    pub fn copy_from<'s>(&mut self, source: impl Into<MatRef<'s, T>>) -> Result<()> {
        during("copy_from", || {
            dispatch(&Lacpy::PLAIN, &mut [source.into().into(), self.view_mut().into()])
        })
    }

    /// Overwrites the elements from the host, in the order of [`MatRef::to_vec`], and waits.
    pub fn copy_from_slice(&mut self, values: &[T]) -> Result<()> {
        during("copy_from_slice", || {
            if let Ok(view) = self.strided() {
                return transfer::upload(bytemuck::cast_slice(values), view);
            }
            let dense = Array::unset_like(self.device(), self.batch)?;
            transfer::upload(bytemuck::cast_slice(values), dense.storage())?;
            self.copy_from(MatRef::new(dense.batch()))
        })
    }
}

#[doc(hidden)]
impl<'a, T> From<MatRef<'a, T>> for Batch<'a> {
    fn from(view: MatRef<'a, T>) -> Self {
        view.batch
    }
}

#[doc(hidden)]
impl<'a, T> From<MatRef<'a, T>> for Operand<'a> {
    fn from(view: MatRef<'a, T>) -> Self {
        view.batch.into()
    }
}

#[doc(hidden)]
impl<'a, T> From<MatMut<'a, T>> for Operand<'a> {
    fn from(view: MatMut<'a, T>) -> Self {
        Self::writing(view.batch)
    }
}

fn resolve(range: impl RangeBounds<usize>, length: usize, what: &str) -> Result<Range<usize>> {
    let start = match range.start_bound() {
        Bound::Included(&start) => start as u128,
        Bound::Excluded(&start) => start as u128 + 1,
        Bound::Unbounded => 0,
    };
    let end = match range.end_bound() {
        Bound::Included(&end) => end as u128 + 1,
        Bound::Excluded(&end) => end as u128,
        Bound::Unbounded => length as u128,
    };
    if start <= end && end <= length as u128 {
        Ok(start as usize..end as usize)
    } else {
        Err(Error::shape(format!("{what} {start}..{end} are not among the view's {length} {what}")))
    }
}

pub(crate) fn require_host(device: &Device) -> Result<()> {
    if !device.is_host() {
        let message = format!("{device} cannot work in host memory: copy it to a Mat");
        return Err(Error::new(ErrorKind::Unsupported, message));
    }
    Ok(())
}

fn over_slice(
    device: &Device,
    memory: Memory,
    length: usize,
    scalar: ScalarType,
    layout: Layout,
) -> Result<View<'_>> {
    require_host(device)?;
    layout.require_within(length)?;
    Ok(View::new(device, memory, scalar, layout))
}
