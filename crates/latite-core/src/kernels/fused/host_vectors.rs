//! Moves a block between a vector in the host's memory and one register for each part.

use std::ops::Range;

use bytemuck::{Pod, cast_slice, cast_slice_mut};

use super::Place;
use super::storage::{Format, Storage};
use crate::kernels::host::pointer_to;

pub struct OnHost(pub Format, pub Place);

impl OnHost {
    /// The bytes of these elements, and the scales of their blocks.
    #[inline(always)]
    fn locate(&self, elements: Range<usize>) -> (*mut [u8], *mut [f32]) {
        let Self(format, Place { memory, length }) = *self;
        assert!(elements.end <= length);
        let (start, size) = (pointer_to::<u8>(memory), format.element_bytes());
        let blocks = format.block().map_or(0, |_| elements.start / format.granule())
            ..format.scales(elements.end);
        let scales = start.wrapping_add(format.scales_offset(length)).cast::<f32>();
        (
            std::ptr::slice_from_raw_parts_mut(
                start.wrapping_add(elements.start * size),
                elements.len() * size,
            ),
            std::ptr::slice_from_raw_parts_mut(scales.wrapping_add(blocks.start), blocks.len()),
        )
    }

    /// Loads `count` elements. Those outside the vector are zero.
    ///
    /// # Safety
    /// Nothing else writes these elements or their scales.
    #[inline(always)]
    pub unsafe fn read<T: Pod>(
        &self,
        first: isize,
        count: usize,
        to: [&mut [u64]; 2],
        staged: &mut [u64],
    ) {
        let Self(format, Place { length, .. }) = *self;
        let within = |index: isize| index.clamp(0, length as isize) as usize;
        let elements = within(first)..within(first.saturating_add_unsigned(count));
        let [re, im] = to.map(|register| &mut cast_slice_mut::<_, T>(register)[..count]);
        let is_complex = format.scalar.is_complex();
        if elements.len() < count {
            re.fill(T::zeroed());
            im[..if is_complex { count } else { 0 }].fill(T::zeroed());
        }
        if elements.is_empty() {
            return;
        }
        let (bytes, scales) = self.locate(elements.clone());
        // SAFETY: both lie in the vector, and the caller rules out writers.
        let (bytes, scales) = unsafe { (&*bytes, &*scales) };
        let reals: &[T] = if format.storage == Storage::Full {
            cast_slice(bytes)
        } else {
            let reals = &mut cast_slice_mut(staged)[..elements.len() * format.parts()];
            let skipped = elements.start % format.granule() * format.parts();
            format.storage.decode(cast_slice(bytes), scales, skipped, reals);
            cast_slice(reals)
        };
        let absent = first.min(0).unsigned_abs();
        if is_complex {
            let parts = re[absent..].iter_mut().zip(&mut im[absent..]);
            parts.zip(reals.as_chunks().0).for_each(|((re, im), &pair)| [*re, *im] = pair);
        } else {
            re[absent..][..reals.len()].copy_from_slice(reals);
        }
    }

    /// Stores elements from `first` on.
    ///
    /// # Safety
    /// `first` starts a block, and nothing else uses the elements from there or their scales.
    #[inline(always)]
    pub unsafe fn write<T: Pod>(&self, first: usize, [re, im]: [&[T]; 2], staged: &mut [u64]) {
        let (format, (bytes, scales)) = (self.0, self.locate(first..first + re.len()));
        // SAFETY: both lie in the vector, and the caller has them alone.
        let (bytes, scales) = unsafe { (&mut *bytes, &mut *scales) };
        let reals = if format.scalar.is_complex() {
            let pairs = &mut cast_slice_mut::<_, T>(staged).as_chunks_mut::<2>().0[..re.len()];
            pairs.iter_mut().zip(re.iter().zip(im)).for_each(|(pair, (&re, &im))| *pair = [re, im]);
            pairs.as_flattened()
        } else {
            re
        };
        if format.storage == Storage::Full {
            bytes.copy_from_slice(cast_slice(reals));
        } else {
            format.storage.encode(cast_slice(reals), cast_slice_mut(bytes), scales);
        }
    }
}
