//! A few matrices of a batch, stored side by side.

use std::iter::repeat_n;

use super::pack::Pack;
use crate::kernels::common::*;

/// A column-major copy of a group.
pub struct Group<'a, T, const LANES: usize> {
    pub packs: Vec<Pack<T, LANES>>,
    view: View<'a>,
    /// Each element that is copied: its pack, and its distance from a matrix's first element.
    elements: Vec<(usize, isize)>,
    /// The first element of the matrix after those that were loaded.
    next: *const T,
    /// Where each row belongs, in the first column, while interchanged rows are stored.
    homes: Vec<[*mut T; LANES]>,
}

impl<'a, T: Element, const LANES: usize> Group<'a, T, LANES> {
    /// Makes room for a group. It copies the elements of `view` at which `holds(row, col)`. The others stay zero.
    pub fn new(view: View<'a>, holds: impl Fn(usize, usize) -> bool) -> Result<Self> {
        let (rows, layout) = (view.rows(), view.layout);
        let all = (0..view.cols()).flat_map(|col| (0..rows).map(move |row| (row, col)));
        let element = |(row, col)| (col * rows + row, layout.position(0, row, col) - layout.offset);
        let mut elements = host_with_capacity(rows * view.cols())?;
        elements.extend(all.filter(|&(row, col)| holds(row, col)).map(element));
        Ok(Self {
            packs: host_collect(repeat_n(Pack::splat(T::ZERO), rows * view.cols()))?,
            view,
            elements,
            next: std::ptr::null(),
            homes: Vec::new(),
        })
    }

    /// Takes the values as they are stored, without the view's conjugation.
    ///
    /// # Safety
    /// Nothing writes these matrices meanwhile.
    #[inline(always)]
    pub unsafe fn load(&mut self, matrices: Range<usize>) {
        let first = self.view.matrix(matrices.start).first_element::<T>();
        self.next =
            first.wrapping_offset(self.view.layout.batch_stride.wrapping_mul(LANES as isize));
        // SAFETY: the caller rules out writers.
        self.for_each_element(matrices, |pack, lane, stored| pack.set(lane, unsafe { *stored }));
    }

    /// Like [`Group::load`], with the view's conjugation.
    ///
    /// # Safety
    /// Nothing writes these matrices meanwhile.
    #[inline(always)]
    pub unsafe fn load_values(&mut self, matrices: Range<usize>) {
        // SAFETY: the caller rules out writers.
        unsafe { self.load(matrices) };
        if self.view.is_conjugated {
            self.packs
                .iter_mut()
                .for_each(|pack| *pack = pack.map(|value| value.conjugate_if(true)));
        }
    }

    /// # Safety
    /// The view is an output, and nothing else uses these matrices meanwhile.
    #[inline(always)]
    pub unsafe fn store(&mut self, matrices: Range<usize>) {
        // SAFETY: the caller has the elements alone.
        self.for_each_element(matrices, |pack, lane, stored| unsafe { *stored = pack.get(lane) });
    }

    /// Stores every element. On the way, each lane swaps row `i` with row `swaps[i]` in the columns
    /// before `i`, for each `i` in turn.
    ///
    /// # Safety
    /// As for [`Group::store`].
    #[inline(always)]
    pub unsafe fn store_interchanged(&mut self, matrices: Range<usize>, swaps: &[[usize; LANES]]) {
        let (rows, layout, starts) = (self.view.rows(), self.view.layout, self.starts(matrices));
        let (all, homes) = (0..rows as isize, &mut self.homes);
        homes.clear();
        homes.extend(all.map(|row| starts.map(|at| at.wrapping_offset(row * layout.row_stride))));
        // Each column has missed one more swap than the next.
        for (col, column) in self.packs.chunks_exact(rows).enumerate().rev() {
            let across = col as isize * layout.col_stride;
            for (pack, home) in column.iter().zip(&*homes) {
                for lane in (0..LANES).rev() {
                    // SAFETY: the caller has the elements alone.
                    unsafe { *home[lane].offset(across) = pack.get(lane) };
                }
            }
            for (lane, &other) in swaps.get(col).into_iter().flatten().enumerate() {
                (homes[col][lane], homes[other][lane]) = (homes[other][lane], homes[col][lane]);
            }
        }
    }

    /// Prefetches one of `parts` parts of the next group, to arrive while this one is worked on.
    /// The hardware prefetcher does not foresee reads that alternate among the matrices.
    #[inline(always)]
    pub fn prefetch(&self, part: usize, parts: usize) {
        let elements =
            self.elements.chunks(self.elements.len().div_ceil(parts)).nth(part).unwrap_or(&[]);
        // A pack is as long as a cache line.
        for &(_, distance) in elements.iter().step_by(LANES).chain(elements.last()) {
            let mut element = self.next.wrapping_offset(distance);
            for _ in 0..LANES {
                host::prefetch(element);
                element = element.wrapping_offset(self.view.layout.batch_stride);
            }
        }
    }

    /// Each lane's first element. Spare lanes, past the end of the batch, repeat its last matrix.
    #[inline(always)]
    fn starts(&self, matrices: Range<usize>) -> [*mut T; LANES] {
        let view = self.view.matrices(matrices);
        let first = view.matrix(0).first_element::<T>();
        std::array::from_fn(|lane| {
            first.wrapping_offset(lane.min(view.count() - 1) as isize * view.layout.batch_stride)
        })
    }

    /// Visits each copied element with its pack, its lane and its address in the view.
    #[inline(always)]
    fn for_each_element(
        &mut self,
        matrices: Range<usize>,
        visit: impl Fn(&mut Pack<T, LANES>, usize, *mut T),
    ) {
        let (starts, packs) = (self.starts(matrices), self.packs.as_mut_slice());
        // Spare lanes come first, so that what the matrix's own lane stores is what stays.
        for &(pack, distance) in &self.elements {
            let pack = &mut packs[pack];
            (0..LANES)
                .rev()
                .for_each(|lane| visit(pack, lane, starts[lane].wrapping_offset(distance)));
        }
    }
}
