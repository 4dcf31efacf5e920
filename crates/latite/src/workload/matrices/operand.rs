//! A workload's matrices: seeded entries, in a buffer whose every other cell is a guard.
//!
//! A guard is a signalling NaN. Reading one spoils the result, and any write changes its bits, even
//! that of a NaN computed from it. The guards surround each matrix, and fill its padding and its
//! unused triangle.

use std::ops::Range;

use latite_device::Buffer;

use super::Problem;
use crate::device::host_zeros;
use crate::kernels::host::Piece;
use crate::matrix::{Layout, List, Triangle, View};
use crate::workload::mix;
use crate::workload::oracle::{HostView, map_tasks};
use crate::{Device, Error, Result, Scalar, ScalarType, c64, with_scalar};

/// The guards at each end of a buffer. A multiple of 256 bytes, which keeps its alignment.
const GUARD_CELLS: usize = 64;
/// Threads take an operand's lines in this many shares.
const SHARES: usize = 64;
const GUARD_F32: u32 = 0x7fa0_dead;
const GUARD_F64: u64 = 0x7ff4_dead_dead_dead;

/// What an operand holds at the start.
#[derive(Clone, Copy, PartialEq)]
pub enum Entries {
    /// Uniform in (−1, 1), in each part.
    Uniform,
    /// Well conditioned when cut to a triangle, even with a unit diagonal.
    Triangular,
    PositiveDefinite,
    /// With a diagonal so large that LU needs no pivoting.
    Dominant,
    /// Guards: the routine must not read the operand.
    Unset,
}

#[derive(Clone, Copy)]
pub struct Spec {
    pub rows: usize,
    pub cols: usize,
    pub entries: Entries,
    /// The only cells that the routine may touch, if not all.
    pub triangle: Option<Triangle>,
    pub omits_diagonal: bool,
    pub is_written: bool,
    /// An input that the verdict needs as the routine found it, after the preparation.
    pub is_inspected: bool,
    pub is_shared: bool,
}

impl Spec {
    pub fn input((rows, cols): (usize, usize), entries: Entries) -> Self {
        Self {
            rows,
            cols,
            entries,
            triangle: None,
            omits_diagonal: false,
            is_written: false,
            is_inspected: false,
            is_shared: false,
        }
    }

    pub fn output(extents: (usize, usize), entries: Entries) -> Self {
        Self { is_written: true, ..Self::input(extents, entries) }
    }

    fn count(&self, problem: &Problem) -> usize {
        if self.is_shared { 1 } else { problem.count }
    }

    fn holds(&self, row: usize, col: usize) -> bool {
        match self.triangle {
            _ if row == col => !self.omits_diagonal,
            Some(Triangle::Lower) => row > col,
            Some(Triangle::Upper) => row < col,
            None => true,
        }
    }

    /// The least bytes that a routine must read and write of this operand.
    pub fn traffic(&self, problem: &Problem) -> f64 {
        let (rows, cols) = (self.rows as f64, self.cols as f64);
        let cells = if self.triangle.is_some() { rows * (cols + 1.0) / 2.0 } else { rows * cols };
        let passes = f64::from(self.entries != Entries::Unset) + f64::from(self.is_written);
        cells * passes * self.count(problem) as f64 * problem.scalar.size() as f64
    }

    /// The layout that the options ask for, and the cells of its buffer.
    pub fn layout(&self, problem: &Problem) -> Result<(Layout, usize)> {
        let (options, count) = (&problem.options, self.count(problem));
        let (length, lines) =
            if options.is_row_major { (self.cols, self.rows) } else { (self.rows, self.cols) };
        let leading = options.leading_dimension.unwrap_or(length.max(1));
        if leading < length {
            return Err(Error::invalid(format!("ld={leading} is less than {length}")));
        }
        let step = options.step.unsigned_abs();
        let cells =
            [step, leading, lines.max(1), count.max(1)].into_iter().try_fold(1, usize::checked_mul);
        let cells = cells
            .filter(|cells| *cells < 1 << 58)
            .ok_or_else(|| Error::invalid("it is too large"))?;

        let mut layout = Layout::column_major(length, lines)
            .with_strides(step as isize, (step * leading) as isize)
            .with_batch(count, (step * leading * lines) as isize)
            .with_offset(GUARD_CELLS + options.offset);
        if options.step < 0 {
            layout = layout.reverse_rows().transpose().reverse_rows().transpose();
        }
        let layout = if options.is_row_major { layout.transpose() } else { layout };
        Ok((layout, cells + options.offset + 2 * GUARD_CELLS))
    }
}

pub struct Operand {
    pub spec: Spec,
    scalar: ScalarType,
    seed: u64,
    layout: Layout,
    /// Of a mixed batch: the top left corner of each matrix of the layout, and where its pivots end.
    mixed: Option<(List, Vec<usize>)>,
    buffer: Buffer,
    /// What a written operand is restored from.
    original: Option<Buffer>,
}

/// What an extent is in one matrix of a mixed batch. Equal extents stay equal.
pub fn mixed_extent(matrix: usize, extent: usize) -> usize {
    (mix(mix(1, extent), matrix) as usize).checked_rem(extent).map_or(0, |less| extent - less)
}

fn corners(whole: Layout) -> Result<(List, Vec<usize>)> {
    let corner = |matrix| {
        let [rows, cols] = [whole.rows, whole.cols].map(|extent| mixed_extent(matrix, extent));
        Layout { offset: whole.position(matrix, 0, 0), rows, cols, count: 1, ..whole }
    };
    let list = List::new((0..whole.count).map(corner).collect())?;
    let ends = list.layouts().scan(0, |end, corner| {
        *end += corner.rows.min(corner.cols);
        Some(*end)
    });
    let ends = ends.collect();
    Ok((list, ends))
}

fn guard<T: Scalar>() -> T {
    let mut guard = T::ZERO;
    if T::TYPE.is_double() {
        bytemuck::cast_slice_mut(std::slice::from_mut(&mut guard)).fill(GUARD_F64);
    } else {
        bytemuck::cast_slice_mut(std::slice::from_mut(&mut guard)).fill(GUARD_F32);
    }
    guard
}

impl Operand {
    pub fn new(device: &Device, problem: &Problem, spec: Spec, position: usize) -> Result<Self> {
        let (scalar, (layout, cells)) = (problem.scalar, spec.layout(problem)?);
        let buffer = device.allocate(&[cells, scalar.size()])?;
        let mixed = problem.options.is_mixed.then(|| corners(layout)).transpose()?;
        let mut operand =
            Self { spec, scalar, seed: mix(0, position), layout, mixed, buffer, original: None };
        if device.queue().is_dry() {
            return Ok(operand);
        }
        with_scalar!(scalar, T => {
            let mut values = host_zeros(cells)?;
            values.fill(guard::<T>());
            if spec.entries != Entries::Unset {
                operand.set_cells(&mut values, |matrix, row, col| {
                    T::from_c64(operand.entry(matrix, row, col))
                });
            }
            // SAFETY: the buffer is new, and of this size.
            unsafe { device.queue().write(operand.buffer.memory(), 0, bytemuck::cast_slice(&values)) }?;
        });
        if spec.is_written {
            let original = operand.original.insert(device.allocate(&[cells, scalar.size()])?);
            original.copy_from(&operand.buffer)?;
        }
        Ok(operand)
    }

    pub fn view<'a>(&'a self, device: &'a Device) -> View<'a> {
        let view = View::new(device, self.buffer.memory(), self.scalar, self.layout);
        self.mixed.as_ref().map_or(view, |(list, _)| view.under(list, 0))
    }

    /// Enqueues putting the first contents back.
    pub fn restore(&mut self) -> Result<()> {
        Ok(self.original.as_ref().map_or(Ok(()), |original| self.buffer.copy_from(original))?)
    }

    /// Where one matrix's pivots or taus lie among those of the batch.
    pub fn steps_of(&self, matrix: usize) -> Range<usize> {
        let (matrix, (rows, cols)) = (self.serving(matrix), self.extents(matrix));
        let steps = rows.min(cols);
        let end = self.mixed.as_ref().map_or((matrix + 1) * steps, |(_, ends)| ends[matrix]);
        end - steps..end
    }

    fn extents(&self, matrix: usize) -> (usize, usize) {
        let layout = self.mixed.as_ref().map_or(self.layout, |(list, _)| list.layout(matrix));
        (layout.rows, layout.cols)
    }

    fn serving(&self, matrix: usize) -> usize {
        if self.spec.is_shared { 0 } else { matrix }
    }

    /// In a copy of the buffer, sets the cells that the routine may touch, in the order of memory.
    fn set_cells<T: Send>(&self, cells: &mut [T], value: impl Fn(usize, usize, usize) -> T + Sync) {
        let is_transposed = self.layout.runs_along_rows();
        let walk = if is_transposed { self.layout.transpose() } else { self.layout };
        let (lines, length) =
            (if walk.is_empty() { 0 } else { walk.count * walk.cols }, cells.len());
        let (first, of) = (cells.as_mut_ptr().expose_provenance(), lines.min(SHARES));
        map_tasks(of, length, |index| {
            for line in (Piece { index, of }).share(lines, 1) {
                let (matrix, line) = (line / walk.cols, line % walk.cols);
                let (rows, cols) = self.extents(matrix);
                for index in 0..walk.rows {
                    let (row, col) = if is_transposed { (line, index) } else { (index, line) };
                    let cell = walk.position(matrix, index, line) as usize;
                    assert!(cell < length);
                    if row < rows && col < cols && self.spec.holds(row, col) {
                        let cells = std::ptr::with_exposed_provenance_mut::<T>(first);
                        // SAFETY: the cell is in the slice, and the layout gives it to no other line.
                        unsafe { cells.add(cell).write(value(matrix, row, col)) };
                    }
                }
            }
        });
    }

    fn entry(&self, matrix: usize, row: usize, col: usize) -> c64 {
        let uniform = |row, col| {
            let bits = mix(mix(self.seed, matrix), col * self.spec.rows + row);
            let part = |bits: u64| bits as i64 as f64 / i64::MAX as f64;
            c64::new(part(bits), if self.scalar.is_complex() { part(mix(bits, 0)) } else { 0.0 })
        };
        // The norm of a random matrix grows as this root.
        let root = (self.spec.rows as f64).sqrt();
        self.scalar.round(match self.spec.entries {
            Entries::Dominant if row == col => uniform(row, col) + 3.0 * root,
            Entries::Uniform | Entries::Dominant => uniform(row, col),
            Entries::Triangular if row == col => {
                uniform(row, col) + 2.0f64.copysign(uniform(row, col).re)
            }
            Entries::Triangular => uniform(row, col) / root,
            Entries::PositiveDefinite if row == col => (uniform(row, col).re + 3.0 * root).into(),
            Entries::PositiveDefinite if row < col => uniform(col, row).conj(),
            Entries::PositiveDefinite => uniform(row, col),
            Entries::Unset => c64::ZERO,
        })
    }

    /// One matrix as it was at the start. The unused triangle has entries here too.
    pub fn initial(&self, matrix: usize) -> HostView<'_> {
        let (matrix, (rows, cols)) = (self.serving(matrix), self.extents(matrix));
        HostView::new(rows, cols, move |row, col| self.entry(matrix, row, col))
    }

    /// Waits, and copies the whole buffer.
    pub fn download(&self, device: &Device) -> Result<Download<'_>> {
        let mut words = host_zeros(self.buffer.bytes().div_ceil(size_of::<u64>()))?;
        let bytes = &mut bytemuck::cast_slice_mut(&mut words)[..self.buffer.bytes()];
        // SAFETY: the buffer is of this size, and `new` filled it.
        unsafe { device.queue().read(self.buffer.memory(), 0, bytes) }?;
        Ok(Download { operand: self, words })
    }
}

/// An operand's buffer, on the host.
pub struct Download<'a> {
    operand: &'a Operand,
    /// Aligned for every type.
    words: Vec<u64>,
}

impl Download<'_> {
    pub fn matrix(&self, matrix: usize) -> HostView<'_> {
        let (&Operand { layout, scalar, .. }, matrix) =
            (self.operand, self.operand.serving(matrix));
        let (rows, cols) = self.operand.extents(matrix);
        HostView::new(rows, cols, move |row, col| {
            let cell = layout.position(matrix, row, col) as usize;
            with_scalar!(scalar, T => bytemuck::cast_slice::<_, T>(&self.words)[cell].to_c64())
        })
    }

    /// The first cell that was written although it is no part of the operand.
    pub fn first_broken_guard(mut self) -> Option<usize> {
        with_scalar!(self.operand.scalar, T => {
            let (guard, length) = (guard::<T>(), self.operand.buffer.bytes() / size_of::<T>());
            let cells = &mut bytemuck::cast_slice_mut(&mut self.words)[..length];
            self.operand.set_cells(cells, |_, _, _| guard);
            cells.iter().position(|cell| bytemuck::bytes_of(cell) != bytemuck::bytes_of(&guard))
        })
    }
}
