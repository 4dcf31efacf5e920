//! The public views, which tie a [`View`] to an element type and a borrow.

use std::ffi::c_void;
use std::marker::PhantomData;
use std::ops::{Bound, Range, RangeBounds};

use latite_device::Memory;

use super::{Mat, Triangular, TriangularMut};
use crate::base::{Error, ErrorKind, Result, Scalar, ScalarType, c64, during};
use crate::kernels::transfer;
use crate::linalg::blas::{self, Norm};
use crate::plan::{Device, DeviceKind};
use crate::view::{Layout, List, Triangle, View};

/// A read-only view of a matrix, or of a batch of them.
///
/// Transposing, conjugating, reversing and slicing make new views and move no data.
#[derive(Clone, Copy, Debug)]
pub struct MatRef<'a, T> {
    pub(crate) view: View<'a>,
    borrow: PhantomData<&'a [T]>,
}

/// A mutable view of a matrix, or of a batch of them. It overlaps no other view, nor itself.
#[derive(Debug)]
pub struct MatMut<'a, T> {
    pub(crate) view: View<'a>,
    borrow: PhantomData<&'a mut [T]>,
}

/// The methods that both kinds of view have.
macro_rules! view_methods {
    () => {
        pub(crate) fn new(view: View<'a>) -> Self {
            debug_assert_eq!(view.scalar, T::TYPE);
            Self { view, borrow: PhantomData }
        }

        /// The device that holds the elements.
        pub fn device(&self) -> &'a Device {
            self.view.device
        }

        /// The rows of each matrix, or the most that any of a [`List`] has.
        pub fn rows(&self) -> usize {
            self.view.largest()[0]
        }

        /// The columns of each matrix, or the most that any of a [`List`] has.
        pub fn cols(&self) -> usize {
            self.view.largest()[1]
        }

        /// The number of matrices.
        pub fn count(&self) -> usize {
            self.view.count()
        }

        /// The buffer, for the caller's own kernels: a device pointer on CUDA, a `cl_mem` on OpenCL
        /// and a host pointer on `cpu`. [`Self::layout`] places the elements in it.
        pub fn raw_handle(&self) -> *mut c_void {
            std::ptr::with_exposed_provenance_mut(self.view.memory.0)
        }

        /// Where the elements lie in the buffer. It is empty under a [`List`].
        pub fn layout(&self) -> Layout {
            self.view.layout
        }

        /// Whether the elements are the conjugates of what the buffer holds.
        pub fn is_conjugated(&self) -> bool {
            self.view.is_conjugated
        }

        /// Aᵀ.
        #[must_use]
        pub fn transpose(self) -> Self {
            Self::new(self.view.transpose())
        }

        /// The complex conjugate of each element.
        #[must_use]
        pub fn conjugate(self) -> Self {
            Self::new(self.view.conjugate_if(true))
        }

        /// Aᴴ, the conjugate transpose.
        #[must_use]
        pub fn adjoint(self) -> Self {
            Self::new(self.view.adjoint())
        }

        /// The rows, last first.
        #[must_use]
        pub fn reverse_rows(self) -> Self {
            Self::new(self.view.reverse_rows())
        }

        /// The columns, last first.
        #[must_use]
        pub fn reverse_cols(self) -> Self {
            Self::new(self.view.reverse_cols())
        }

        /// The main diagonal, as a column.
        #[must_use]
        pub fn diagonal(self) -> Self {
            Self::new(self.view.diagonal())
        }

        /// These rows and columns of each matrix.
        pub fn block(
            self,
            rows: impl RangeBounds<usize>,
            cols: impl RangeBounds<usize>,
        ) -> Result<Self> {
            self.view.require_strided()?;
            let rows = resolve(rows, self.rows(), "rows")?;
            Ok(Self::new(self.view.block(rows, resolve(cols, self.cols(), "columns")?)))
        }

        /// These matrices of the batch.
        pub fn matrices(self, range: impl RangeBounds<usize>) -> Result<Self> {
            self.view.require_strided()?;
            Ok(Self::new(self.view.matrices(resolve(range, self.count(), "matrices")?)))
        }

        /// The rows before `row`, and the rest.
        pub fn split_at_row(self, row: usize) -> Result<(Self, Self)> {
            self.view.require_strided()?;
            let (top, bottom) = self.view.split_at_row(resolve(..row, self.rows(), "rows")?.end);
            Ok((Self::new(top), Self::new(bottom)))
        }

        /// The columns before `col`, and the rest.
        pub fn split_at_col(self, col: usize) -> Result<(Self, Self)> {
            self.view.require_strided()?;
            let (left, right) = self.view.split_at_col(resolve(..col, self.cols(), "columns")?.end);
            Ok((Self::new(left), Self::new(right)))
        }

        /// The matrices before `index`, and the rest.
        pub fn split_at_matrix(self, index: usize) -> Result<(Self, Self)> {
            self.view.require_strided()?;
            let first = self.view.matrices(resolve(..index, self.count(), "matrices")?);
            Ok((Self::new(first), Self::new(self.view.matrices(index..self.count()))))
        }
    };
}

impl<'a, T: Scalar> MatRef<'a, T> {
    view_methods!();

    /// Views the caller's memory, with no copy. The device must be `cpu`.
    pub fn from_slice(device: &'a Device, values: &'a [T], layout: Layout) -> Result<Self> {
        let memory = Memory(values.as_ptr().expose_provenance());
        during("MatRef::from_slice", || over_slice(device, memory, values.len(), T::TYPE, layout))
            .map(Self::new)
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
        during("MatRef::from_raw", || over_handle(device, handle, T::TYPE, layout)).map(Self::new)
    }

    /// The matrices of a list, whose offsets count from this view's first element.
    ///
    /// This view must be dense and column-major, as a [`Mat`] is, and cover the list's span.
    pub fn listed(self, list: &'a List) -> Result<Self> {
        during("listed", || self.view.listed(list)).map(Self::new)
    }

    /// The triangle on and below the diagonal. The rest is never read.
    pub fn lower(self) -> Triangular<'a, T> {
        Triangular::new(self, Triangle::Lower)
    }

    /// The triangle on and above the diagonal. The rest is never read.
    pub fn upper(self) -> Triangular<'a, T> {
        Triangular::new(self, Triangle::Upper)
    }

    /// A copy on the same device.
    pub fn to_mat(self) -> Result<Mat<T>> {
        during("to_mat", || Mat::copy_of(self.view))
    }

    /// Waits, and returns the elements column by column, one matrix after another.
    pub fn to_vec(self) -> Result<Vec<T>> {
        during("to_vec", || transfer::download_vec(self.view))
    }

    /// Short for `self.norm(Norm::One)`.
    pub fn one_norm(self) -> Result<Vec<f64>> {
        during("one_norm", || self.norm(Norm::One))
    }
}

impl<'a, T: Scalar> MatMut<'a, T> {
    view_methods!();

    /// Views the caller's memory, with no copy. The device must be `cpu`.
    pub fn from_slice(device: &'a Device, values: &'a mut [T], layout: Layout) -> Result<Self> {
        let memory = Memory(values.as_mut_ptr().expose_provenance());
        during("MatMut::from_slice", || {
            layout.require_distinct()?;
            over_slice(device, memory, values.len(), T::TYPE, layout).map(Self::new)
        })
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
        during("MatMut::from_raw", || {
            layout.require_distinct()?;
            over_handle(device, handle, T::TYPE, layout).map(Self::new)
        })
    }

    /// Like [`MatRef::listed`], for matrices that do not overlap.
    pub fn listed(self, list: &'a List) -> Result<Self> {
        during("listed", || {
            let view = self.view.listed(list)?;
            list.require_distinct().map(|()| Self::new(view))
        })
    }

    /// Borrows this view for reading.
    pub fn view(&self) -> MatRef<'_, T> {
        MatRef::new(self.view)
    }

    /// Borrows this view for a call that would otherwise consume it.
    pub fn view_mut(&mut self) -> MatMut<'_, T> {
        MatMut::new(self.view)
    }

    /// The triangle on and below the diagonal. The rest is neither read nor written.
    pub fn lower(self) -> TriangularMut<'a, T> {
        TriangularMut::new(self, Triangle::Lower)
    }

    /// The triangle on and above the diagonal. The rest is neither read nor written.
    pub fn upper(self) -> TriangularMut<'a, T> {
        TriangularMut::new(self, Triangle::Upper)
    }

    /// Overwrites the elements with those of `source`. A single matrix is copied to each of a batch.
    #[doc(alias = "lacpy")]
    pub fn copy_from(&mut self, source: MatRef<T>) -> Result<()> {
        during("copy_from", || blas::copy(c64::ONE, source.view, self.view))
    }

    /// Overwrites the elements from the host, in the order of [`MatRef::to_vec`], and waits.
    pub fn copy_from_slice(&mut self, values: &[T]) -> Result<()> {
        during("copy_from_slice", || transfer::upload(bytemuck::cast_slice(values), self.view))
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

pub(crate) fn over_handle(
    device: &Device,
    handle: *mut c_void,
    scalar: ScalarType,
    layout: Layout,
) -> Result<View<'_>> {
    device.require_support(scalar)?;
    layout.require_within(isize::MAX as usize / scalar.size())?;
    // A misaligned access would kill the CUDA context for the whole process.
    let alignment = match device.kind() {
        DeviceKind::Cuda => scalar.size(),
        DeviceKind::OpenCl => 1,
        DeviceKind::Cpu => scalar.real().size(),
    };
    if !layout.is_empty() && (handle.is_null() || !handle.addr().is_multiple_of(alignment)) {
        let message = format!("the handle {handle:p} must be a non-zero multiple of {alignment}");
        return Err(Error::invalid(message));
    }
    Ok(View::new(device, Memory(handle.expose_provenance()), scalar, layout))
}
