//! A matrix or a vector in the caller's memory.

use std::ffi::c_int;
use std::ops::Range;

use latite::{Device, Layout, Mat, MatMut, MatRef, Result, Scalar, internal};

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

    /// With a negative increment, the last element lies first.
    pub fn vector(start: *mut T, increment: c_int, length: usize) -> Self {
        let (step, span) = (increment as isize, length * increment.unsigned_abs() as usize);
        let offset = if step < 0 { span.saturating_sub(step.unsigned_abs()) } else { 0 };
        let layout = Layout::column_major(length, 1).with_strides(step, span as isize);
        Self::new(start, layout.with_offset(offset))
    }

    /// For the routines to which a vector is empty unless its increment is positive.
    pub fn forward(start: *mut T, increment: c_int, n: c_int) -> Self {
        Self::vector(start, increment, if increment > 0 { n.max(0) as usize } else { 0 })
    }

    pub fn packed(start: *mut T, order: usize) -> Self {
        Self::vector(start, 1, order * (order + 1) / 2)
    }

    /// Some elements of a vector.
    pub fn part(self, first: usize, length: usize) -> Self {
        let (step, offset) = (self.layout.row_stride(), self.layout.offset());
        let layout = Layout::column_major(length, 1).with_strides(step, self.layout.col_stride());
        Self {
            layout: layout.with_offset(offset.wrapping_add_signed(first as isize * step)),
            ..self
        }
    }

    /// Where an element lies.
    pub fn at(&self, row: usize, col: usize) -> *mut T {
        let steps =
            row as isize * self.layout.row_stride() + col as isize * self.layout.col_stride();
        self.start.wrapping_add(self.layout.offset()).wrapping_offset(steps)
    }

    pub fn only(self, half: Half) -> Self {
        Self { half: Some(half), ..self }
    }

    /// An output whose old elements do not matter.
    pub fn unread(self) -> Self {
        Self { is_read: false, ..self }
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
        internal::send(unsafe { self.view(cpu) }?, to)
    }

    /// An output's dense columns, or none if its old elements do not matter.
    pub unsafe fn old_elements(&self, cpu: &Device) -> Result<Vec<T>> {
        // SAFETY: the caller vouches for the memory.
        if self.is_read { unsafe { self.view(cpu) }?.to_vec() } else { Ok(Vec::new()) }
    }

    /// From dense columns. It cannot fail, so the caller has either the old elements or the new.
    pub unsafe fn overwrite(&self, values: &[T]) {
        for (col, column) in values.chunks(self.layout.rows().max(1)).enumerate() {
            // SAFETY: the caller vouches for the memory.
            self.rows_of(col).for_each(|row| unsafe { self.at(row, col).write(column[row]) });
        }
    }
}
