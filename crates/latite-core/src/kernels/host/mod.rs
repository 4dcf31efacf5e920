//! What the families' code for `cpu` shares: arithmetic, access to views, and threads.

mod columns;
mod element;
mod packing;
mod reflector;
mod squares;
mod storable;
mod threads;

use std::ops::Range;

use latite_device::Memory;

pub use columns::{entry, read_column, set_entry, write_column};
pub use element::Element;
pub use packing::prepare_products;
pub use reflector::Reflector;
pub use squares::Squares;
pub(super) use storable::over_strided;
pub use storable::{Storable, Strided, band_entry, sum_of};
pub use threads::{
    Piece, Threads, in_chunks, map_in_shares, spread, spread_and_merge, spread_batch,
    spread_columns, spread_whole, try_for_each, useful_threads,
};

use crate::base::{Result, Scalar, host_with_capacity};
use crate::view::View;

impl View<'_> {
    pub(super) fn first_element<T: Scalar>(&self) -> *mut T {
        assert!(self.device.is_host() && self.scalar == T::ELEMENT_TYPE);
        assert!(self.count() == 1 && !self.is_empty());
        pointer_to::<T>(self.memory).wrapping_offset(self.layout.offset)
    }

    /// Where an element lies.
    #[inline(always)]
    pub(super) fn address<T: crate::base::Element>(
        &self,
        matrix: usize,
        row: usize,
        col: usize,
    ) -> *mut T {
        debug_assert!(self.device.is_host() && self.scalar == T::ELEMENT_TYPE);
        debug_assert!(matrix < self.count() && row < self.rows() && col < self.cols());
        pointer_to::<T>(self.memory).wrapping_offset(self.layout.position(matrix, row, col))
    }

    /// One non-empty matrix for faer, as it is stored, without its conjugation.
    ///
    /// # Safety
    /// Nothing writes the elements that are read through the result.
    pub(super) unsafe fn on_host<'a, T: Scalar>(&self) -> faer::MatRef<'a, T> {
        let (first, layout) = (self.first_element(), self.layout);
        let (down, across) = (layout.row_stride, layout.col_stride);
        // SAFETY: a view's elements are live and aligned, and the caller rules out writers.
        unsafe { faer::MatRef::from_raw_parts(first, layout.rows, layout.cols, down, across) }
    }

    /// One non-empty matrix for faer to write, as it is stored, without its conjugation.
    ///
    /// # Safety
    /// The view is part of an output, and nothing else uses its elements meanwhile.
    pub(super) unsafe fn on_host_mut<'a, T: Scalar>(&self) -> faer::MatMut<'a, T> {
        let (first, layout) = (self.first_element(), self.layout);
        let (down, across) = (layout.row_stride, layout.col_stride);
        // SAFETY: an output's elements are live, aligned and distinct, and the caller has them alone.
        unsafe { faer::MatMut::from_raw_parts_mut(first, layout.rows, layout.cols, down, across) }
    }
}

/// Runs `body` compiled for AVX2 or NEON, if the processor has one. It must be `#[inline(always)]`.
#[inline(always)]
pub fn with_simd<R>(body: impl FnOnce() -> R) -> R {
    // The compiler's loops gain nothing from AVX-512, and some take twice as long.
    #[cfg(target_arch = "x86_64")]
    return match pulp::x86::V3::try_new() {
        Some(avx2) => pulp::Simd::vectorize(avx2, body),
        None => body(),
    };
    #[cfg(not(target_arch = "x86_64"))]
    pulp::Arch::new().dispatch(body)
}

/// Evaluates an expression under [`with_simd`], inlined as that requires.
macro_rules! simd {
    ($body:expr) => {
        $crate::kernels::host::with_simd(
            #[inline(always)]
            || $body,
        )
    };
}
pub(crate) use simd;

/// 2 to this power, which must be a normal number.
#[inline(always)]
pub const fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((1023 + exponent) as u64) << 52)
}

/// Whether code under [`with_simd`] has an instruction for a fused multiply-add.
pub fn has_fma() -> bool {
    !matches!(pulp::Arch::new(), pulp::Arch::Scalar)
}

/// Hints that an address will soon be read. Any address is allowed.
#[inline(always)]
#[cfg_attr(not(target_arch = "x86_64"), expect(unused_variables))]
pub fn prefetch<T>(address: *const T) {
    #[cfg(target_arch = "x86_64")]
    // SAFETY: every such processor has the instruction, which never faults.
    unsafe {
        use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
        _mm_prefetch::<_MM_HINT_T1>(address.cast());
    }
}

/// Computes `y -= x * factor`.
#[inline(always)]
pub fn subtract_multiple<T: Element>(y: &mut [T], x: &[T], factor: T) {
    y.iter_mut().zip(x).for_each(|(y, &x)| *y -= x * factor);
}

/// Sums `term` over pairs of elements. It sums in blocks, since the rounding errors of one long
/// recurrence may all have one sign.
#[inline(always)]
pub fn sum_over<T: Element, Sum: Element>(x: &[T], y: &[T], term: impl Fn(T, T) -> Sum) -> Sum {
    /// The partial sums of a product of two columns: a few SIMD registers' worth.
    const LANES: usize = 16;
    const BLOCK: usize = 32 * LANES;
    let mut total = Sum::ZERO;
    for (x, y) in x.chunks(BLOCK).zip(y.chunks(BLOCK)) {
        let ((x_packs, x_rest), (y_packs, y_rest)) =
            (x.as_chunks::<LANES>(), y.as_chunks::<LANES>());
        let mut sums = [Sum::ZERO; LANES];
        for (x, y) in x_packs.iter().zip(y_packs) {
            sums = std::array::from_fn(|lane| sums[lane] + term(x[lane], y[lane]));
        }
        let rest = x_rest.iter().zip(y_rest).map(|(&x, &y)| term(x, y));
        total += sums.into_iter().chain(rest).fold(Sum::ZERO, |sum, term| sum + term);
    }
    total
}

/// Gives xᴴ·y, summed as [`sum_over`] sums.
#[inline(always)]
pub fn dot<T: Element>(x: &[T], y: &[T]) -> T {
    sum_over(
        x,
        y,
        #[inline(always)]
        |x, y| x.conjugate_if(true) * y,
    )
}

/// Runs `work` on a dense, column-major copy of `matrix`, and copies the result back.
///
/// Each column is moved from its `first_row` down. The elements above are zero in the copy.
pub fn with_dense_copy<T: Element>(
    matrix: faer::MatMut<T>,
    first_row: fn(usize) -> usize,
    work: impl FnOnce(&mut [T]),
) -> Result<()> {
    let rows = matrix.nrows();
    let mut dense = host_with_capacity(rows * matrix.ncols())?;
    for (col, column) in matrix.as_ref().col_iter().enumerate() {
        dense.resize(col * rows + first_row(col), T::ZERO);
        let column = column.get(first_row(col)..);
        match column.try_as_col_major() {
            Some(contiguous) => dense.extend_from_slice(contiguous.as_slice()),
            None => dense.extend(column.iter().copied()),
        }
    }
    work(&mut dense);
    for (col, (column, values)) in matrix.col_iter_mut().zip(dense.chunks_exact(rows)).enumerate() {
        let values = faer::ColRef::from_slice(&values[first_row(col)..]);
        column.get_mut(first_row(col)..).copy_from(values);
    }
    Ok(())
}

/// A range in pieces of `width`, of which the last may be shorter.
#[inline(always)]
pub fn pieces(range: Range<usize>, width: usize) -> impl Iterator<Item = Range<usize>> {
    let end = range.end;
    range.step_by(width).map(move |first| first..end.min(first + width))
}

/// The host's address of a buffer on `cpu`.
#[inline(always)]
pub fn pointer_to<T>(memory: Memory) -> *mut T {
    std::ptr::with_exposed_provenance_mut(memory.0)
}
