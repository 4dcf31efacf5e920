//! A matrix or a vector in the caller's memory.

use std::ffi::c_int;
use std::mem::MaybeUninit;
use std::ops::Range;

use latite::{Device, Element, Layout, Result, ScalarType};
use latite_core::base::host_with_capacity;
use latite_core::ops::{Batch, Orientation, Part, Transposition, Triangle};

/// Where a matrix's elements lie. Whatever reads or writes them needs the memory to be as BLAS requires
/// it of a caller.
#[derive(Clone, Copy)]
pub struct HostMatrix {
    start: *mut u8,
    pub scalar: ScalarType,
    pub shape: [usize; 2],
    offset: isize,
    strides: [isize; 2],
    is_conjugated: bool,
}

impl HostMatrix {
    /// Stands for an operand that an operation's options have no use for.
    pub const UNUSED: Self = Self::dense::<i32>(std::ptr::null_mut(), [0; 2]);

    pub const fn new<T: Element>(start: *mut T, shape: [usize; 2], strides: [isize; 2]) -> Self {
        // Callers pass null for what a zero α leaves unread.
        let start = if start.is_null() { std::ptr::dangling_mut() } else { start }.cast();
        Self { start, scalar: T::ELEMENT_TYPE, shape, offset: 0, strides, is_conjugated: false }
    }

    pub const fn dense<T: Element>(start: *mut T, shape: [usize; 2]) -> Self {
        Self::new(start, shape, [1, shape[0] as isize])
    }

    /// A single number.
    pub fn element<T: Element>(address: *mut T) -> Self {
        Self::dense(address, [1, 1])
    }

    /// A column. With a negative increment, its last element lies first.
    pub fn vector<T: Element>(start: *mut T, increment: c_int, length: usize) -> Self {
        let (step, span) =
            (increment as isize, (length * increment.unsigned_abs() as usize) as isize);
        let offset = if step < 0 { (span + step).max(0) } else { 0 };
        Self { offset, ..Self::new(start, [length, 1], [step, span]) }
    }

    /// A vector for the routines that take it as empty unless its increment is positive.
    pub fn forward<T: Element>(start: *mut T, increment: c_int, n: c_int) -> Self {
        Self::vector(start, increment, if increment > 0 { n.max(0) as usize } else { 0 })
    }

    pub fn packed<T: Element>(start: *mut T, order: usize) -> Self {
        Self::vector(start, 1, order * (order + 1) / 2)
    }

    pub fn block(self, rows: Range<usize>, cols: Range<usize>) -> Self {
        let offset = self.position(rows.start, cols.start);
        Self { offset, shape: [rows.len(), cols.len()], ..self }
    }

    pub fn rows(self, rows: Range<usize>) -> Self {
        self.block(rows, 0..self.shape[1])
    }

    pub fn transpose(mut self) -> Self {
        self.shape.reverse();
        self.strides.reverse();
        self
    }

    pub fn conjugate_if(self, condition: bool) -> Self {
        Self { is_conjugated: self.is_conjugated != condition, ..self }
    }

    pub fn adjoint(self) -> Self {
        self.transpose().conjugate_if(true)
    }

    /// The matrix that a routine takes under its `trans` argument.
    pub fn under(self, trans: Transposition) -> Self {
        match trans {
            Transposition::None => self,
            Transposition::Transpose => self.transpose(),
            Transposition::Adjoint => self.adjoint(),
        }
    }

    pub fn elements(&self) -> usize {
        self.shape[0] * self.shape[1]
    }

    pub fn is_empty(&self) -> bool {
        self.elements() == 0
    }

    fn position(&self, row: usize, col: usize) -> isize {
        self.offset + row as isize * self.strides[0] + col as isize * self.strides[1]
    }

    fn address(&self, row: usize, col: usize) -> *mut u8 {
        self.start.wrapping_offset(self.position(row, col) * self.scalar.size() as isize)
    }

    /// One element, as it is stored. `T` is the matrix's type.
    pub unsafe fn get<T>(&self, row: usize, col: usize) -> T {
        // SAFETY: the caller vouches for the memory.
        unsafe { self.address(row, col).cast::<T>().read() }
    }

    /// Writes one element. `T` is the matrix's type.
    pub unsafe fn set<T>(&self, row: usize, col: usize, value: T) {
        // SAFETY: the caller vouches for the memory.
        unsafe { self.address(row, col).cast::<T>().write(value) }
    }

    pub unsafe fn batch<'a>(&self, cpu: &'a Device) -> Result<Batch<'a>> {
        let ([rows, cols], [down, across]) = (self.shape, self.strides);
        let layout = Layout::column_major(rows, cols).with_strides(down, across);
        let layout = layout.with_offset(self.offset as usize);
        // SAFETY: the caller vouches for the memory.
        let batch = unsafe { Batch::from_raw(cpu, self.start.cast(), self.scalar, layout) }?;
        Ok(batch.oriented(Orientation::CONJUGATE.only_if(self.is_conjugated)))
    }

    /// Visits the address and the length of each run of bytes in a part of the matrix.
    fn for_each_run(self, part: Part, mut visit: impl FnMut(*mut u8, usize)) {
        let is_by_rows = self.strides[0] != 1 && self.strides[1] == 1;
        let (matrix, part) =
            if is_by_rows { (self.transpose(), part.transpose()) } else { (self, part) };
        let ([length, cols], size) = (matrix.shape, self.scalar.size());
        for col in 0..cols {
            let rows = match part {
                Part::Whole => 0..length,
                Part::Triangle(Triangle::Upper) => 0..col + 1,
                Part::Triangle(Triangle::Lower) => col..length,
                Part::UnitTriangle(Triangle::Upper) => 0..col,
                Part::UnitTriangle(Triangle::Lower) => col + 1..length,
            };
            match matrix.strides[0] {
                1 => visit(matrix.address(rows.start, col), rows.len() * size),
                _ => rows.for_each(|row| visit(matrix.address(row, col), size)),
            }
        }
    }

    pub unsafe fn save(self, part: Part) -> Result<Saved> {
        let mut bytes = host_with_capacity(self.elements() * self.scalar.size())?;
        self.for_each_run(part, |start, length| {
            // SAFETY: the caller vouches for the memory.
            bytes.extend_from_slice(unsafe { std::slice::from_raw_parts(start.cast(), length) });
        });
        Ok(Saved { matrix: self, part, bytes })
    }
}

/// The old elements of a part of a matrix. An output's may never have been written.
pub struct Saved {
    matrix: HostMatrix,
    part: Part,
    bytes: Vec<MaybeUninit<u8>>,
}

impl Saved {
    /// Puts the elements back. This cannot fail.
    pub unsafe fn restore(self) {
        let mut next = self.bytes.as_ptr();
        // SAFETY: the caller vouches for the memory, and these are the runs that were saved.
        self.matrix.for_each_run(self.part, |start, length| unsafe {
            next.copy_to_nonoverlapping(start.cast(), length);
            next = next.add(length);
        });
    }
}
