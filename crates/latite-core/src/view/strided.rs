//! The view that algorithms and kernels work on.

use std::ffi::c_void;
use std::ops::Range;

use latite_device::{Buffer, Kind, Memory};
use latite_tune::Bucket;

use super::Layout;
use crate::base::{Error, Result, ScalarType};
use crate::plan::Device;

/// A strided batch of matrices whose type is a run-time value, so that code over it is compiled once.
///
/// Every element lies in live memory of the device. A view does not know whether it may be written:
/// the public types do, and algorithms write only to disjoint blocks of the outputs they were given.
#[derive(Clone, Copy, Debug)]
pub(crate) struct View<'a> {
    pub device: &'a Device,
    pub memory: Memory,
    pub scalar: ScalarType,
    pub layout: Layout,
    pub is_conjugated: bool,
    pub pages: Option<Pages>,
}

/// The table of a [paged](View::paged) view, which has a distance in bytes for each page.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Pages {
    pub table: Memory,
    pub count: usize,
}

/// The distance between the matrices of a paged view, in bytes. `prelude/view.h` relies on it.
const PAGE_BYTES: usize = 1 << 32;

impl<'a> View<'a> {
    pub fn new(device: &'a Device, memory: Memory, scalar: ScalarType, layout: Layout) -> Self {
        Self { device, memory, scalar, layout, is_conjugated: false, pages: None }
    }

    /// Whether the matrices lie well within their pages, and all pages within 64 bits. Empty ones need
    /// not have addresses.
    pub fn fits_in_pages(&self) -> bool {
        let Layout { offset, rows, cols, count, row_stride, col_stride, .. } = self.layout;
        let steps = [(1, offset), (rows, row_stride), (cols, col_stride)];
        let reach = steps.map(|(extent, stride)| extent.saturating_mul(stride.unsigned_abs()));
        let elements = PAGE_BYTES / 8 / self.scalar.size();
        !self.is_empty() && count < PAGE_BYTES / 8 && reach.iter().all(|own| *own < elements)
    }

    /// A batch in which matrix i has this view's layout, from `table[i]` bytes after its memory.
    ///
    /// Algorithms see a strided batch with a matrix on each page of an imaginary buffer, and a kernel
    /// looks each page up. That needs a [`Variant`](crate::plan::Variant) of the device that does.
    pub fn paged(self, table: Memory) -> Self {
        let layout =
            self.layout.with_batch(self.count(), (PAGE_BYTES / self.scalar.size()) as isize);
        Self { layout, pages: Some(Pages { table, count: self.count() }), ..self }
    }

    /// Whether the elements are one run of memory, column after column.
    pub fn is_dense(&self) -> bool {
        self.pages.is_none() && self.layout.is_dense()
    }

    /// Whether each element is in the same place in both views, and is read alike.
    pub fn is_same_as(&self, other: &Self) -> bool {
        let identity = |view: &Self| (view.memory, view.pages, view.layout, view.is_conjugated);
        identity(self) == identity(other)
    }

    /// Another buffer, which is read as this view is: on its device, in its type and conjugation.
    pub fn over(self, memory: Memory, layout: Layout) -> Self {
        Self { memory, layout, pages: None, ..self }
    }

    /// A view of foreign memory, if the device can use it. The caller knows that it is live.
    pub fn over_handle(
        device: &'a Device,
        handle: *mut c_void,
        scalar: ScalarType,
        layout: Layout,
    ) -> Result<Self> {
        device.require_support(scalar)?;
        layout.require_within(isize::MAX as usize / scalar.size())?;
        // A misaligned access would kill the CUDA context for the whole process.
        let alignment = match device.info().name.kind {
            Kind::Cuda => scalar.size(),
            Kind::OpenCl => 1,
            Kind::Cpu => scalar.real().size(),
        };
        if !layout.is_empty() && (handle.is_null() || !handle.addr().is_multiple_of(alignment)) {
            let message =
                format!("the handle {handle:p} must be a non-zero multiple of {alignment}");
            return Err(Error::invalid(message));
        }
        Ok(Self::new(device, Memory(handle.expose_provenance()), scalar, layout))
    }

    pub fn shape(&self) -> [usize; 2] {
        [self.rows(), self.cols()]
    }

    pub fn rows(&self) -> usize {
        self.layout.rows
    }

    pub fn cols(&self) -> usize {
        self.layout.cols
    }

    pub fn count(&self) -> usize {
        self.layout.count
    }

    /// The work of one matrix, if each of its elements takes this much.
    pub fn work(&self, per_element: usize) -> usize {
        (self.rows() * self.cols()).saturating_mul(per_element)
    }

    /// The rows, the columns and the count, as a key holds them.
    pub fn buckets(&self) -> [Bucket; 3] {
        [self.rows(), self.cols(), self.count()].map(Bucket::of)
    }

    pub fn is_empty(&self) -> bool {
        self.layout.is_empty()
    }

    pub fn transpose(self) -> Self {
        Self { layout: self.layout.transpose(), ..self }
    }

    pub fn transpose_if(self, condition: bool) -> Self {
        if condition { self.transpose() } else { self }
    }

    pub fn conjugate_if(self, condition: bool) -> Self {
        Self { is_conjugated: self.is_conjugated ^ (condition && self.scalar.is_complex()), ..self }
    }

    pub fn adjoint(self) -> Self {
        self.transpose().conjugate_if(true)
    }

    /// The values as they are stored.
    pub fn unconjugated(self) -> Self {
        Self { is_conjugated: false, ..self }
    }

    pub fn reverse_rows(self) -> Self {
        Self { layout: self.layout.reverse_rows(), ..self }
    }

    pub fn reverse_cols(self) -> Self {
        self.transpose().reverse_rows().transpose()
    }

    /// The last row and column first.
    pub fn reversed(self) -> Self {
        self.reverse_rows().reverse_cols()
    }

    pub fn block(self, rows: Range<usize>, cols: Range<usize>) -> Self {
        assert!(rows.start <= rows.end && rows.end <= self.rows());
        assert!(cols.start <= cols.end && cols.end <= self.cols());
        let offset = self.layout.position(0, rows.start, cols.start);
        Self {
            layout: Layout { offset, rows: rows.len(), cols: cols.len(), ..self.layout },
            ..self
        }
    }

    pub fn row_range(self, rows: Range<usize>) -> Self {
        self.block(rows, 0..self.cols())
    }

    pub fn col_range(self, cols: Range<usize>) -> Self {
        self.block(0..self.rows(), cols)
    }

    pub fn split_at_row(self, row: usize) -> (Self, Self) {
        (self.row_range(0..row), self.row_range(row..self.rows()))
    }

    pub fn split_at_col(self, col: usize) -> (Self, Self) {
        (self.col_range(0..col), self.col_range(col..self.cols()))
    }

    /// The blocks `[[a11, a12], [a21, a22]]`, where `a11` is `order` × `order`.
    pub fn quarters(self, order: usize) -> [[Self; 2]; 2] {
        <[Self; 2]>::from(self.split_at_row(order)).map(|half| half.split_at_col(order).into())
    }

    pub fn matrices(self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.count());
        let offset = self.layout.position(range.start, 0, 0);
        Self { layout: Layout { offset, count: range.len(), ..self.layout }, ..self }
    }

    pub fn matrix(self, index: usize) -> Self {
        self.matrices(index..index + 1)
    }

    /// The main diagonal, as a column.
    pub fn diagonal(self) -> Self {
        let rows = self.rows().min(self.cols());
        let row_stride = self.layout.row_stride.wrapping_add(self.layout.col_stride);
        Self { layout: Layout { rows, cols: 1, row_stride, ..self.layout }, ..self }
    }

    /// A matrix whose columns are all this one column. It must not be written.
    pub fn repeated(self, cols: usize) -> Self {
        assert_eq!(self.cols(), 1);
        Self { layout: Layout { cols, col_stride: 0, ..self.layout }, ..self }
    }

    /// The imaginary parts of complex elements, as they are stored.
    pub fn imaginary_parts(self) -> Self {
        assert!(self.scalar.is_complex());
        let real = self.real_parts();
        Self { layout: Layout { offset: real.layout.offset | 1, ..real.layout }, ..real }
    }

    /// The real parts, which in a real type are the elements themselves.
    pub fn real_parts(self) -> Self {
        if !self.scalar.is_complex() {
            return self;
        }
        let Layout { offset, row_stride, col_stride, batch_stride, .. } = self.layout;
        let [offset, row_stride, col_stride, batch_stride] =
            [offset, row_stride, col_stride, batch_stride].map(|elements| elements.wrapping_mul(2));
        let layout = Layout { offset, row_stride, col_stride, batch_stride, ..self.layout };
        Self { scalar: self.scalar.real(), layout, is_conjugated: false, ..self }
    }

    /// Whether each column is contiguous and is known to start at a multiple of `bytes`.
    pub fn has_aligned_columns(&self, bytes: usize) -> bool {
        debug_assert!(bytes <= latite_device::ALIGNMENT, "a graph would keep this choice");
        let Layout { offset, count, row_stride, col_stride, batch_stride, .. } = self.layout;
        // A `cl_mem` is no address, and its start suits every type.
        let start = if self.device.info().name.kind == Kind::OpenCl { 0 } else { self.memory.0 };
        let steps = offset | col_stride | if count > 1 { batch_stride } else { 0 };
        let address_bits = start | (steps as usize).wrapping_mul(self.scalar.size());
        self.pages.is_none() && row_stride == 1 && address_bits.is_multiple_of(bytes)
    }

    /// This input, with as many matrices as `output`: a single matrix serves the whole batch.
    pub fn paired_with(self, output: &View) -> Self {
        assert!(self.count() == 1 || self.count() == output.count());
        let shared = Self { layout: self.layout.with_batch(output.count(), 0), ..self };
        if self.count() == 1 { shared } else { self }
    }

    /// Undoes [`View::paired_with`]: a matrix that the whole batch shares becomes a batch of one.
    pub fn distinct(self) -> Self {
        if self.layout.batch_stride == 0 { self.matrices(0..self.count().min(1)) } else { self }
    }

    /// This view with an offset of 0, if it is dense and the device's handles can say where it starts.
    pub fn packed(self) -> Option<Self> {
        let bytes = self.layout.offset.wrapping_mul(self.scalar.size() as isize);
        let has_addresses = self.device.info().name.kind != Kind::OpenCl;
        (self.is_dense() && (bytes == 0 || has_addresses)).then(|| Self {
            memory: Memory(self.memory.0.wrapping_add_signed(bytes)),
            layout: Layout::dense(self.count(), self.rows(), self.cols()),
            ..self
        })
    }

    /// Enqueues setting every byte of a [packed](View::packed) view to zero.
    pub fn clear(self) -> Result<()> {
        assert!(self.is_dense() && self.layout.offset == 0);
        let bytes = self.layout.elements() * self.scalar.size();
        // SAFETY: the bytes are exactly the view's elements.
        Ok(unsafe { Buffer::borrowed(self.device.queue(), self.memory, bytes) }.fill(0)?)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The page and the byte within it at which a kernel finds a matrix, as `prelude/view.h` does.
    fn start_of(view: View, matrix: usize) -> (isize, i32) {
        let byte = view.layout.position(matrix, 0, 0) * view.scalar.size() as isize;
        ((byte + (1 << 31)) >> 32, byte as i32)
    }

    #[test]
    fn the_parts_of_a_paged_view_stay_on_their_pages_and_are_never_taken_for_dense() {
        let device = Device::cpu().unwrap();
        let view = |layout| View::new(&device, Memory(0), ScalarType::C64, layout);
        let paged = view(Layout::dense(9, 5, 4)).paged(Memory(8));
        assert_eq!(start_of(paged.matrices(3..9).block(1..5, 2..4), 2), (5, 11 * 16));
        assert_eq!(start_of(paged.matrix(8).imaginary_parts(), 0), (8, 8));
        let backwards = view(Layout::dense(9, 5, 4).with_strides(-1, 5)).paged(Memory(8));
        assert_eq!(start_of(backwards.reverse_rows(), 7), (7, -4 * 16));

        let one = paged.matrix(0);
        assert!(one.packed().is_none() && !one.has_aligned_columns(16));
        assert!(one.real_parts().pages.is_some() && one.over(Memory(16), one.layout).is_dense());
        assert!(paged.fits_in_pages() && !paged.col_range(0..0).fits_in_pages());
        assert!(!view(Layout::dense(9, 5, 4).with_strides(1, 1 << 27)).fits_in_pages());
    }
}
