//! The microkernel: a block of a product, summed in registers.

use pulp::Simd;

use super::lanes::{Lanes, Register};
use super::matrix::Matrix;
use crate::kernels::common::*;

/// The registers down a tile, and the real columns across it. With a column of A and an element of
/// B, they leave one of AVX2's sixteen, without which the compiler spills a sum.
const MAX_HEIGHT: usize = 2;
const PARTS: usize = 6;

/// The sums of a block, by columns. A complex type uses the first half.
pub type Tile<S, const HEIGHT: usize> = [[Register<S>; HEIGHT]; PARTS];

/// Evaluates an expression with a constant for the number of registers that these rows take.
macro_rules! with_height {
    ($lanes:expr, $rows:expr, $height:ident => $body:expr) => {
        match $lanes.registers($rows) {
            1 => with_height!(@ 1, $height, $body),
            _ => with_height!(@ 2, $height, $body),
        }
    };
    (@ $value:literal, $height:ident, $body:expr) => {{
        const $height: usize = $value;
        $body
    }};
}
pub(super) use with_height;

impl<T: Element, S: Simd> Lanes<T, S> {
    /// A complex column of B counts as two real ones, so the inner loop has no shuffle.
    const PARTS_EACH: usize = size_of::<T>() / size_of::<T::RealPart>();
    pub const TILE_ROWS: usize = MAX_HEIGHT * Self::WIDTH;
    /// AVX-512 has twice as many registers, and so room for a tile twice as high.
    pub const TALL_ROWS: usize =
        Self::TILE_ROWS * if size_of::<Register<S>>() == 64 { 2 } else { 1 };
    pub const TILE_COLS: usize = PARTS / Self::PARTS_EACH;

    #[inline(always)]
    pub fn registers(self, rows: usize) -> usize {
        rows.div_ceil(Self::WIDTH)
    }

    /// Cuts rows into strips that are as high as a tile, the first from a register's start.
    #[inline(always)]
    pub fn strips(self, rows: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        pieces(rows.start - rows.start % Self::WIDTH..rows.end, Self::TILE_ROWS)
    }

    /// # Safety
    /// So many whole registers may be read.
    #[inline(always)]
    pub unsafe fn load_strip<const HEIGHT: usize>(self, from: *const T) -> [Register<S>; HEIGHT] {
        // SAFETY: the caller vouches for them.
        unsafe { from.cast::<[Register<S>; HEIGHT]>().read_unaligned() }
    }

    /// # Safety
    /// So many whole registers may be written.
    #[inline(always)]
    pub unsafe fn store_strip<const HEIGHT: usize>(
        self,
        to: *mut T,
        values: [Register<S>; HEIGHT],
    ) {
        // SAFETY: the caller vouches for them.
        unsafe { to.cast::<[Register<S>; HEIGHT]>().write_unaligned(values) }
    }

    /// Gives A·B, either of which may stand for its conjugate. Columns that B lacks repeat its last.
    ///
    /// # Safety
    /// B may be read, and so may `HEIGHT` whole registers of each of A's columns.
    #[inline(always)]
    pub unsafe fn tile<const HEIGHT: usize>(
        self,
        a: Matrix<T>,
        b: Matrix<T>,
        conjugates: [bool; 2],
    ) -> Tile<S, HEIGHT> {
        let mut starts = [std::ptr::null_mut(); PARTS];
        for (part, start) in starts.iter_mut().enumerate() {
            let column = b.at(0, (part / Self::PARTS_EACH).min(b.cols - 1));
            *start = column.cast::<T::RealPart>().wrapping_add(part % Self::PARTS_EACH);
        }
        let mut sums = [[self.zero(); HEIGHT]; PARTS];
        for step in 0..a.cols {
            // SAFETY: the caller vouches for A.
            let column = unsafe { self.load_strip::<HEIGHT>(a.at(0, step)) };
            let along = b.down.wrapping_mul((step * Self::PARTS_EACH) as isize);
            for (sums, start) in sums.iter_mut().zip(starts) {
                // SAFETY: likewise for B.
                let factor = self.splat_part(unsafe { *start.wrapping_offset(along) });
                for (sum, values) in sums.iter_mut().zip(column) {
                    *sum = self.multiply_add_parts(values, factor, *sum);
                }
            }
        }
        if T::TYPE.is_complex() {
            for col in 0..Self::TILE_COLS {
                // conj(A)·B = conj(A·conj(B))
                let (re, im) = (sums[2 * col], sums[2 * col + 1]);
                for (place, sum) in sums[col].iter_mut().enumerate() {
                    let joined = self.join(re[place], im[place], conjugates[0] != conjugates[1]);
                    *sum = self.conjugate_if(conjugates[0], joined);
                }
            }
        }
        sums
    }
}
