//! The owner of a matrix's memory.

use std::fmt;
use std::marker::PhantomData;

use super::views::{MatMut, MatRef};
use crate::base::{Element, Result, Scalar, during, host_with_capacity};
use crate::kernels::transfer;
use crate::ops::{Identity, dispatch};
use crate::plan::Device;
use crate::view::{Array, Layout, View};

/// `from_fn` builds this many elements at a time, so the host never holds a second copy.
const STAGED_ELEMENTS: usize = 1 << 20;

/// A matrix, or a batch of them, in a device's memory. It is dense and column-major.
///
/// A result of a call on a [`List`](crate::view::List) may hold matrices of different sizes, one after
/// another. [`MatRef::matrices`] then gives each.
///
/// When dropped, its memory goes to the device's pool, for work that comes later in the queue. That
/// waits for the device only if the pool is full.
pub struct Mat<T> {
    array: Array,
    element: PhantomData<T>,
}

impl<T: Element> Mat<T> {
    /// A matrix of zeros.
    pub fn zeros(device: &Device, rows: usize, cols: usize) -> Result<Self> {
        Self::batch_zeros(device, 1, rows, cols)
    }

    /// A matrix whose element (i, j) is `element(i, j)`.
    pub fn from_fn(
        device: &Device,
        rows: usize,
        cols: usize,
        mut element: impl FnMut(usize, usize) -> T,
    ) -> Result<Self> {
        Self::batch_from_fn(device, 1, rows, cols, |_, row, col| element(row, col))
    }

    /// A matrix copied from `values`, which holds it column by column.
    pub fn from_slice(device: &Device, rows: usize, cols: usize, values: &[T]) -> Result<Self> {
        Self::batch_from_slice(device, 1, rows, cols, values)
    }

    /// `count` matrices of zeros.
    pub fn batch_zeros(device: &Device, count: usize, rows: usize, cols: usize) -> Result<Self> {
        during("Mat::zeros", || Array::zeros(device, T::ELEMENT_TYPE, count, [rows, cols]))
            .map(Self::of)
    }

    /// `count` matrices, where element (i, j) of matrix m is `element(m, i, j)`.
    pub fn batch_from_fn(
        device: &Device,
        count: usize,
        rows: usize,
        cols: usize,
        mut element: impl FnMut(usize, usize, usize) -> T,
    ) -> Result<Self> {
        during("Mat::from_fn", || {
            let mat = Self::unset(device, count, rows, cols)?;
            let length = mat.array.storage().layout.elements();
            let all = View { layout: Layout::column_major(length, 1), ..mat.array.storage() };
            let mut values = (0..count)
                .flat_map(|matrix| (0..cols).map(move |col| (matrix, col)))
                .flat_map(|(matrix, col)| (0..rows).map(move |row| (matrix, row, col)))
                .map(|(matrix, row, col)| element(matrix, row, col));
            for start in (0..length).step_by(STAGED_ELEMENTS) {
                let mut staged = host_with_capacity(STAGED_ELEMENTS.min(length - start))?;
                staged.extend(values.by_ref().take(STAGED_ELEMENTS));
                let part = all.row_range(start..start + staged.len());
                transfer::upload(bytemuck::cast_slice(&staged), part)?;
            }
            Ok(mat)
        })
    }

    /// `count` matrices copied from `values`, which holds them column by column, one after another.
    pub fn batch_from_slice(
        device: &Device,
        count: usize,
        rows: usize,
        cols: usize,
        values: &[T],
    ) -> Result<Self> {
        during("Mat::from_slice", || {
            let mat = Self::unset(device, count, rows, cols)?;
            transfer::upload(bytemuck::cast_slice(values), mat.array.storage())?;
            Ok(mat)
        })
    }

    /// Uninitialised matrices. The caller sets every element before the matrix is seen outside the
    /// crate.
    pub(crate) fn unset(device: &Device, count: usize, rows: usize, cols: usize) -> Result<Self> {
        Array::unset(device, T::ELEMENT_TYPE, count, [rows, cols]).map(Self::of)
    }

    /// Matrices of the same shapes, with these elements.
    #[doc(hidden)]
    pub fn like_from_slice<U: Element>(&self, values: &[U]) -> Result<Mat<U>> {
        let array = self.array.unset_retyped(U::ELEMENT_TYPE)?;
        transfer::upload(bytemuck::cast_slice(values), array.storage())?;
        Ok(Mat::of(array))
    }

    /// Wraps an operation's result, whose elements must be of type `T`.
    #[doc(hidden)]
    pub fn of(array: Array) -> Self {
        assert_eq!(array.storage().scalar, T::ELEMENT_TYPE);
        Self { array, element: PhantomData }
    }

    /// A copy on the same device. This is not `Clone`, since the device may have no room for it.
    #[doc(alias("clone", "copy"))]
    pub fn try_clone(&self) -> Result<Self> {
        self.view().to_mat()
    }

    /// The device that holds the elements.
    pub fn device(&self) -> &Device {
        self.view().device()
    }

    /// The rows of each matrix.
    pub fn rows(&self) -> usize {
        self.view().rows()
    }

    /// The columns of each matrix.
    pub fn cols(&self) -> usize {
        self.view().cols()
    }

    /// The number of matrices.
    pub fn count(&self) -> usize {
        self.view().count()
    }

    /// Borrows the elements for reading. Most functions also take `&Mat` itself.
    #[inline]
    pub fn view(&self) -> MatRef<'_, T> {
        MatRef::new(self.array.batch())
    }

    /// Borrows the elements for writing. Most functions also take `&mut Mat` itself.
    #[inline]
    pub fn view_mut(&mut self) -> MatMut<'_, T> {
        MatMut::new(self.array.batch())
    }

    /// Reads the same buffer under another layout: row-major, padded or strided, for example.
    pub fn view_as(&self, layout: Layout) -> Result<MatRef<'_, T>> {
        during("Mat::view_as", || layout.require_within(self.array.storage().layout.elements()))?;
        Ok(MatRef::new(View { layout, ..self.array.storage() }))
    }

    /// Writes the same buffer under another layout, which must not overlap itself.
    pub fn view_mut_as(&mut self, layout: Layout) -> Result<MatMut<'_, T>> {
        during("Mat::view_mut_as", || {
            layout.require_within(self.array.storage().layout.elements())?;
            layout.require_distinct()
        })?;
        Ok(MatMut::new(View { layout, ..self.array.storage() }))
    }

    /// Short for `self.view().transpose()`.
    pub fn transpose(&self) -> MatRef<'_, T> {
        self.view().transpose()
    }

    /// Short for `self.view().adjoint()`.
    pub fn adjoint(&self) -> MatRef<'_, T> {
        self.view().adjoint()
    }

    /// Waits, and returns the elements column by column, one matrix after another.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        during("to_vec", || transfer::download_vec(self.array.storage()))
    }
}

impl<T: Scalar> Mat<T> {
    /// The identity matrix of this order.
    ///
    /// ```
    /// let eye = latite::Mat::<f32>::identity(&latite::Device::best()?, 2)?;
    /// assert_eq!(eye.to_vec()?, [1.0, 0.0, 0.0, 1.0]);
    /// # Ok::<(), latite::Error>(())
    /// ```
    #[doc(alias("eye", "laset"))]
    pub fn identity(device: &Device, order: usize) -> Result<Self> {
        during("Mat::identity", || {
            if T::TYPE.is_half() {
                let element = |i, j| if i == j { T::ONE } else { T::ZERO };
                return Self::from_fn(device, order, order, element);
            }
            let mut identity = Self::unset(device, 1, order, order)?;
            dispatch(&Identity, &mut [identity.array.operand()]).map(|()| identity)
        })
    }
}

impl<T: Element> MatRef<'_, T> {
    /// A copy on the same device.
    pub fn to_mat(self) -> Result<Mat<T>> {
        during("to_mat", || self.to_array()).map(Mat::of)
    }
}

impl<T: Element> fmt::Debug for Mat<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (count, rows, cols) = (self.count(), self.rows(), self.cols());
        write!(formatter, "Mat<{}>({count} × {rows}×{cols} on {})", T::ELEMENT_TYPE, self.device())
    }
}
