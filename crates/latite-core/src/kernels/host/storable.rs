//! The elements of `prelude/element.h` for the host, and lines of them.

use std::ops::Range;

use super::Element;
use crate::base::{Scalar, bf16, c32, c64, f16};
use crate::view::{Band, Diagonal, View};

/// What a matrix may hold.
pub trait Storable: Scalar {
    type Computed: Element;

    fn widen(self) -> Self::Computed;
    fn narrow(value: Self::Computed) -> Self;
}

macro_rules! impl_storable {
    ($($stored:ty: $computed:ty, $narrow:expr;)+) => {$(
        impl Storable for $stored {
            type Computed = $computed;

            #[inline(always)]
            fn widen(self) -> $computed {
                self.into()
            }
            #[inline(always)]
            fn narrow(value: $computed) -> Self {
                $narrow(value)
            }
        }
    )+};
}
impl_storable! {
    f32: f32, Self::from;
    f64: f64, Self::from;
    c32: c32, Self::from;
    c64: c64, Self::from;
    f16: f32, Self::from_f32;
    bf16: f32, Self::from_f32;
}

/// Evenly spaced elements in the host's memory, which read and write as their view has them.
///
/// Its methods are unsafe: an index is under the length, nothing else writes an element that is read,
/// and nothing else uses one that is written.
#[derive(Clone, Copy)]
pub struct Line<T> {
    first: *mut T,
    step: isize,
    pub length: usize,
    is_conjugated: bool,
}

impl<T: Storable> Line<T> {
    fn at(view: &View, position: isize, length: usize) -> Self {
        debug_assert!(view.device.is_host() && view.scalar == T::TYPE);
        let first =
            std::ptr::with_exposed_provenance_mut::<T>(view.memory.0).wrapping_offset(position);
        Self { first, step: view.layout.row_stride, length, is_conjugated: view.is_conjugated }
    }

    /// These rows of a column.
    #[inline(always)]
    pub fn of(view: &View, matrix: usize, rows: Range<usize>, col: usize) -> Self {
        Self::at(view, view.layout.position(matrix, rows.start, col), rows.len())
    }

    /// The same, of a band whose rows have no bend.
    #[inline(always)]
    pub fn of_band(band: &Band, matrix: usize, rows: Range<usize>, col: usize) -> Self {
        debug_assert_eq!(band.bends[0], 0);
        Self::at(&band.view, band.position(matrix, rows.start, col), rows.len())
    }

    /// The same elements if they are adjacent, with a constant step by which a compiler finds SIMD.
    #[inline(always)]
    pub fn adjacent(self) -> Option<Self> {
        (self.step == 1).then_some(Self { step: 1, ..self })
    }

    #[inline(always)]
    pub unsafe fn get(self, index: usize) -> T::Computed {
        debug_assert!(index < self.length);
        // SAFETY: the caller vouches for the element.
        let stored = unsafe { *self.first.offset(index as isize * self.step) };
        stored.widen().conjugate_if(self.is_conjugated)
    }

    #[inline(always)]
    pub unsafe fn set(self, index: usize, value: T::Computed) {
        debug_assert!(index < self.length);
        let stored = T::narrow(value.conjugate_if(self.is_conjugated));
        // SAFETY: the caller vouches for the element.
        unsafe { *self.first.offset(index as isize * self.step) = stored };
    }

    /// Element = α·sum + β·element. With β = 0 it is not read.
    #[inline(always)]
    pub unsafe fn update(self, index: usize, [alpha, beta]: [T::Computed; 2], sum: T::Computed) {
        let sum = sum.scaled(alpha);
        // SAFETY: the caller vouches for the element.
        unsafe {
            let is_read = beta != Scalar::ZERO;
            self.set(index, if is_read { sum + self.get(index).scaled(beta) } else { sum });
        }
    }
}

/// # Safety
/// The cell is in the band, and nothing writes it.
#[inline(always)]
pub unsafe fn band_entry<T: Storable>(
    a: &Band,
    matrix: usize,
    row: usize,
    col: usize,
) -> T::Computed {
    // SAFETY: the caller vouches for the cell.
    let stored = || unsafe { Line::<T>::at(&a.view, a.position(matrix, row, col), 1).get(0) };
    match a.diagonal {
        Diagonal::One if row == col => Scalar::ONE,
        Diagonal::RealPart if row == col => Scalar::from_c64(stored().to_c64().re.into()),
        _ => stored(),
    }
}

/// Evaluates `$body` under the widest SIMD. It is compiled twice: once for lines of adjacent elements.
macro_rules! over_lines {
    ($($line:ident),+ => $body:expr) => {
        $crate::kernels::host::with_simd(
            #[inline(always)]
            || match ($($line.adjacent(),)+) {
                ($(Some($line),)+) => $body,
                _ => $body,
            },
        )
    };
}
pub(in crate::kernels) use over_lines;

/// The sum of `term(0)` to `term(length − 1)`, in enough separate chains for SIMD.
#[inline(always)]
pub fn sum_of<T: Element>(length: usize, mut term: impl FnMut(usize) -> T) -> T {
    const CHAINS: usize = 16;
    let (whole, mut total) = (length - length % CHAINS, T::ZERO);
    if whole > 0 {
        let mut chains = [T::ZERO; CHAINS];
        for first in (0..whole).step_by(CHAINS) {
            chains.iter_mut().enumerate().for_each(|(chain, sum)| *sum += term(first + chain));
        }
        total = chains.into_iter().fold(total, |total, sum| total + sum);
    }
    (whole..length).fold(total, |total, index| total + term(index))
}
