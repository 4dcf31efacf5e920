//! A matrix or a vector in the caller's memory.

use std::ops::Range;

use latite::{Device, Layout, Mat, MatMut, MatRef, Result, Scalar};

use crate::call::Half;

pub struct Operand<T> {
    start: *mut T,
    layout: Layout,
    /// Of an output, the only part that may be written.
    half: Option<Half>,
    is_read: bool,
}

impl<T> Operand<T> {
    pub fn new(start: *mut T, layout: Layout) -> Self {
        // Callers pass null for what a zero α leaves unread.
        let start = if start.is_null() { std::ptr::dangling_mut() } else { start };
        Self { start, layout, half: None, is_read: true }
    }

    pub fn only(self, half: Half) -> Self {
        Self { half: Some(half), ..self }
    }

    pub fn elements(&self) -> usize {
        self.layout.rows() * self.layout.cols()
    }

    fn rows_of(&self, col: usize) -> Range<usize> {
        match self.half {
            None => 0..self.layout.rows(),
            Some(Half::Upper) => 0..col + 1,
            Some(Half::Lower) => col..self.layout.rows(),
        }
    }
}

/// All that is unsafe here needs the memory to be as BLAS requires it of a caller.
impl<T: Scalar> Operand<T> {
    /// An output whose old elements are multiplied by this.
    pub fn scaled_by(self, beta: impl Scalar) -> Self {
        Self { is_read: beta != Scalar::ZERO, ..self }
    }

    pub unsafe fn view<'a>(&self, cpu: &'a Device) -> Result<MatRef<'a, T>> {
        // SAFETY: the caller vouches for the memory.
        unsafe { MatRef::from_raw(cpu, self.start.cast(), self.layout) }
    }

    pub unsafe fn view_mut<'a>(&self, cpu: &'a Device) -> Result<MatMut<'a, T>> {
        // SAFETY: the caller vouches for the memory.
        unsafe { MatMut::from_raw(cpu, self.start.cast(), self.layout) }
    }

    pub unsafe fn upload(&self, cpu: &Device, to: &Device) -> Result<Mat<T>> {
        let (rows, cols) = (self.layout.rows(), self.layout.cols());
        if !self.is_read {
            return Mat::zeros(to, rows, cols);
        }
        // SAFETY: the caller vouches for the memory.
        Mat::from_slice(to, rows, cols, &unsafe { self.view(cpu) }?.to_vec()?)
    }

    /// From dense columns. It cannot fail, so the caller has either the old elements or the new.
    pub unsafe fn overwrite(&self, values: &[T]) {
        let layout = &self.layout;
        for (col, column) in values.chunks(layout.rows()).enumerate() {
            let top = layout.offset() as isize + col as isize * layout.col_stride();
            for row in self.rows_of(col) {
                // SAFETY: the caller vouches for the memory.
                unsafe {
                    self.start.offset(top + row as isize * layout.row_stride()).write(column[row])
                };
            }
        }
    }
}
