//! A few matrices of a batch, stored side by side.

use std::ops::Range;

use crate::kernels::host::Element;
use crate::matrix::View;

/// One element of each matrix of a group.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub struct Pack<T, const LANES: usize>(pub [T; LANES]);

impl<T: Element, const LANES: usize> Pack<T, LANES> {
    /// `self -= first * second`
    #[inline(always)]
    pub fn subtract_product(&mut self, first: &Self, second: &Self) {
        self.0 = std::array::from_fn(|lane| self.0[lane] - first.0[lane] * second.0[lane]);
    }

    #[inline(always)]
    pub fn map(self, change: impl Fn(T) -> T) -> Self {
        Self(std::array::from_fn(|lane| change(self.0[lane])))
    }
}

/// `y -= x * factor`
#[inline(always)]
pub fn subtract_multiple<T: Element, const LANES: usize>(
    y: &mut [Pack<T, LANES>],
    x: &[Pack<T, LANES>],
    factor: Pack<T, LANES>,
) {
    y.iter_mut().zip(x).for_each(|(y, x)| y.subtract_product(x, &factor));
}

#[inline(always)]
pub fn divide_all<T: Element, const LANES: usize>(
    values: &mut [Pack<T, LANES>],
    divisors: Pack<T, LANES>,
) {
    T::divide_lanes(values.iter_mut().map(|pack| &mut pack.0), divisors.0);
}

/// The groups into which these matrices fall.
pub fn groups(matrices: Range<usize>, lanes: usize) -> impl Iterator<Item = Range<usize>> {
    matrices.clone().step_by(lanes).map(move |first| first..matrices.end.min(first + lanes))
}

/// A column-major copy of a group. Lanes past the end of the batch keep their old values.
pub struct Group<'a, T, const LANES: usize> {
    pub packs: Vec<Pack<T, LANES>>,
    view: View<'a>,
    /// Each cell that is copied: its pack, and its distance from a matrix's first element.
    cells: Vec<(usize, isize)>,
}

impl<'a, T: Element, const LANES: usize> Group<'a, T, LANES> {
    /// For the cells of `view` at which `holds(row, col)`. The others stay zero.
    pub fn new(view: View<'a>, holds: impl Fn(usize, usize) -> bool) -> Self {
        let (rows, layout) = (view.rows(), view.layout);
        let all = (0..view.cols()).flat_map(|col| (0..rows).map(move |row| (row, col)));
        let cell = |(row, col)| (col * rows + row, layout.position(0, row, col) - layout.offset);
        let cells = all.filter(|&(row, col)| holds(row, col)).map(cell).collect();
        Self { packs: vec![Pack([T::ZERO; LANES]); rows * view.cols()], view, cells }
    }

    /// Takes the values as they are stored, without the view's conjugation.
    ///
    /// # Safety
    /// Nothing writes these matrices meanwhile.
    #[inline(always)]
    pub unsafe fn load(&mut self, matrices: Range<usize>) {
        // SAFETY: the caller rules out writers.
        self.for_each_cell(matrices, |copy, stored| *copy = unsafe { *stored });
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
            self.packs.iter_mut().for_each(|pack| *pack = pack.map(|value| value.conjugate_if(true)));
        }
    }

    /// # Safety
    /// The view is an output, and nothing else uses these matrices meanwhile.
    #[inline(always)]
    pub unsafe fn store(&mut self, matrices: Range<usize>) {
        // SAFETY: the caller has the elements alone.
        self.for_each_cell(matrices, |copy, stored| unsafe { *stored = *copy });
    }

    /// Gives each cell's copy, and the address of its live element.
    #[inline(always)]
    fn for_each_cell(&mut self, matrices: Range<usize>, visit: impl Fn(&mut T, *mut T)) {
        let view = self.view.matrices(matrices);
        let (first, packs) = (view.matrix(0).first_element::<T>(), self.packs.as_mut_slice());
        for lane in 0..view.count().min(LANES) {
            let start = first.wrapping_offset(lane as isize * view.layout.batch_stride);
            for &(pack, distance) in &self.cells {
                visit(&mut packs[pack].0[lane], start.wrapping_offset(distance));
            }
        }
    }
}
