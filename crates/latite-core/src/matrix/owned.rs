//! The owner of a matrix's memory.

use std::fmt;
use std::marker::PhantomData;

use latite_device::Buffer;

use super::{MatMut, MatRef};
use crate::base::{Result, Scalar, c64, during, host_with_capacity};
use crate::kernels::transfer;
use crate::linalg::blas;
use crate::plan::Device;
use crate::view::{Layout, View};

/// `from_fn` builds this many elements at a time, so the host never holds a second copy.
const STAGED_ELEMENTS: usize = 1 << 20;

/// A matrix, or a batch of them, in a device's memory. It is dense and column-major.
///
/// When dropped, its memory goes to the device's pool, for work that comes later in the queue. That
/// waits for the device only if the pool is full.
pub struct Mat<T> {
    device: Device,
    buffer: Buffer,
    layout: Layout,
    element: PhantomData<T>,
}

impl<T: Scalar> Mat<T> {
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
        during("Mat::zeros", || {
            let mut mat = Self::unset(device, count, rows, cols)?;
            mat.buffer.fill(0)?;
            Ok(mat)
        })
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
            let length = mat.layout.elements();
            let all = View { layout: Layout::column_major(length, 1), ..mat.untyped() };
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
            transfer::upload(bytemuck::cast_slice(values), mat.untyped())?;
            Ok(mat)
        })
    }

    pub(crate) fn copy_of(view: View) -> Result<Self> {
        let mat = Self::unset_like(view)?;
        blas::copy(c64::ONE, view, mat.untyped())?;
        Ok(mat)
    }

    pub(crate) fn unset_like(view: View) -> Result<Self> {
        view.require_strided()?;
        Self::unset(view.device, view.count(), view.rows(), view.cols())
    }

    /// The caller sets every element before the matrix is seen outside the crate.
    pub(crate) fn unset(device: &Device, count: usize, rows: usize, cols: usize) -> Result<Self> {
        device.require_support(T::TYPE)?;
        let buffer = device.allocate(&[count, rows, cols, size_of::<T>()])?;
        let layout = Layout::dense(count, rows, cols);
        Ok(Self { device: device.clone(), buffer, layout, element: PhantomData })
    }

    fn untyped(&self) -> View<'_> {
        View::new(&self.device, self.buffer.memory(), T::TYPE, self.layout)
    }

    /// The device that holds the elements.
    pub fn device(&self) -> &Device {
        &self.device
    }

    /// The rows of each matrix.
    pub fn rows(&self) -> usize {
        self.layout.rows
    }

    /// The columns of each matrix.
    pub fn cols(&self) -> usize {
        self.layout.cols
    }

    /// The number of matrices.
    pub fn count(&self) -> usize {
        self.layout.count
    }

    /// Borrows the elements for reading.
    pub fn view(&self) -> MatRef<'_, T> {
        MatRef::new(self.untyped())
    }

    /// Borrows the elements for writing.
    pub fn view_mut(&mut self) -> MatMut<'_, T> {
        MatMut::new(self.untyped())
    }

    /// Reads the same buffer under another layout: row-major, padded or strided, for example.
    pub fn view_as(&self, layout: Layout) -> Result<MatRef<'_, T>> {
        during("Mat::view_as", || layout.require_within(self.layout.elements()))?;
        Ok(MatRef::new(View { layout, ..self.untyped() }))
    }

    /// Writes the same buffer under another layout, which must not overlap itself.
    pub fn view_mut_as(&mut self, layout: Layout) -> Result<MatMut<'_, T>> {
        during("Mat::view_mut_as", || {
            layout.require_within(self.layout.elements())?;
            layout.require_distinct()
        })?;
        Ok(MatMut::new(View { layout, ..self.untyped() }))
    }

    /// Short for `self.view().transpose()`.
    pub fn transpose(&self) -> MatRef<'_, T> {
        self.view().transpose()
    }

    /// Short for `self.view().adjoint()`.
    pub fn adjoint(&self) -> MatRef<'_, T> {
        self.view().adjoint()
    }

    /// Short for `self.view().lower()`.
    pub fn lower(&self) -> super::Triangular<'_, T> {
        self.view().lower()
    }

    /// Short for `self.view().upper()`.
    pub fn upper(&self) -> super::Triangular<'_, T> {
        self.view().upper()
    }

    /// Waits, and returns the elements column by column, one matrix after another.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.view().to_vec()
    }
}

impl<T: Scalar> fmt::Debug for Mat<T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (count, extents) = (self.count(), self.untyped());
        write!(formatter, "Mat<{}>({count} × {extents} on {})", T::TYPE, self.device)
    }
}

/// The factors of a factorization, which it owns or borrows.
pub(crate) enum Stored<'a, T> {
    Owned(Mat<T>),
    Borrowed(View<'a>),
}

impl<T: Scalar> Stored<'_, T> {
    pub fn view(&self) -> View<'_> {
        match self {
            Self::Owned(mat) => mat.untyped(),
            Self::Borrowed(view) => *view,
        }
    }
}
