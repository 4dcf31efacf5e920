//! A workload's matrices: seeded entries, in a buffer whose every other cell is a guard.
//!
//! A guard is a signalling NaN. Reading one spoils the result, and any write changes its bits, even
//! that of a NaN computed from it. The guards surround each matrix, and fill its padding and its
//! unused triangle.

use std::ops::Range;

use latite_device::Buffer;

use super::Problem;
use super::spec::{Entries, Packing, Spec};
use crate::base::{Result, Scalar, ScalarType, c64, host_zeros};
use crate::kernels::host::Piece;
use crate::plan::Device;
use crate::view::{Layout, List, View};
use crate::with_any_scalar;
use crate::workload::mix;
use crate::workload::oracle::{HostView, map_tasks};

/// Threads take an operand's lines in this many shares.
const SHARES: usize = 64;
const GUARD_F16: u16 = 0x7cad;
const GUARD_BF16: u16 = 0x7fad;
const GUARD_F32: u32 = 0x7fa0_dead;
const GUARD_F64: u64 = 0x7ff4_dead_dead_dead;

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
    let cell = std::slice::from_mut(&mut guard);
    match T::TYPE.real() {
        ScalarType::F16 => bytemuck::cast_slice_mut(cell).fill(GUARD_F16),
        ScalarType::Bf16 => bytemuck::cast_slice_mut(cell).fill(GUARD_BF16),
        ScalarType::F32 => bytemuck::cast_slice_mut(cell).fill(GUARD_F32),
        _ => bytemuck::cast_slice_mut(cell).fill(GUARD_F64),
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
        with_any_scalar!(scalar, T => {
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
        let layout = self.mixed.as_ref().map(|(list, _)| list.layout(matrix));
        layout.map_or((self.spec.rows, self.spec.cols), |layout| (layout.rows, layout.cols))
    }

    fn position(&self, matrix: usize, row: usize, col: usize) -> usize {
        let (row, col) = self.spec.stored_at(row, col);
        self.layout.position(matrix, row, col) as usize
    }

    fn serving(&self, matrix: usize) -> usize {
        if self.spec.is_shared { 0 } else { matrix }
    }

    /// In a copy of the buffer, sets the cells that the routine may touch, in the order of memory.
    fn set_cells<T: Send>(&self, cells: &mut [T], value: impl Fn(usize, usize, usize) -> T + Sync) {
        let is_transposed = self.spec.packing == Packing::Dense && self.layout.runs_along_rows();
        let whole = Layout { rows: self.spec.rows, cols: self.spec.cols, ..self.layout };
        let (walk, [below, above]) =
            (if is_transposed { whole.transpose() } else { whole }, self.spec.reach());
        let [before, after] = if is_transposed { [below, above] } else { [above, below] };
        let (lines, length) =
            (if walk.is_empty() { 0 } else { walk.count * walk.cols }, cells.len());
        let (first, of) = (cells.as_mut_ptr().expose_provenance(), lines.min(SHARES));
        map_tasks(of, length, |index| {
            for line in (Piece { index, of }).share(lines, 1) {
                let (matrix, line) = (line / walk.cols, line % walk.cols);
                let (rows, cols) = self.extents(matrix);
                for index in line.saturating_sub(before)..walk.rows.min(line + after + 1) {
                    let (row, col) = if is_transposed { (line, index) } else { (index, line) };
                    if row < rows && col < cols && self.spec.holds(row, col) {
                        let cell = self.position(matrix, row, col);
                        assert!(cell < length);
                        let cells = std::ptr::with_exposed_provenance_mut::<T>(first);
                        // SAFETY: the cell is in the slice, and the layout gives it to no other line.
                        unsafe { cells.add(cell).write(value(matrix, row, col)) };
                    }
                }
            }
        });
    }

    fn entry(&self, matrix: usize, row: usize, col: usize) -> c64 {
        let uniform = |row, col: usize| {
            let bits =
                mix(mix(self.seed, matrix), col.wrapping_mul(self.spec.rows).wrapping_add(row));
            let part = |bits: u64| bits as i64 as f64 / i64::MAX as f64;
            c64::new(part(bits), if self.scalar.is_complex() { part(mix(bits, 0)) } else { 0.0 })
        };
        // The norm of a random matrix grows as this root.
        let root = (self.spec.rows.min(self.spec.reach().iter().sum::<usize>() + 1) as f64).sqrt();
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
            .banded(self.spec.reach())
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
        let (scalar, matrix) = (self.operand.scalar, self.operand.serving(matrix));
        let (rows, cols) = self.operand.extents(matrix);
        HostView::new(rows, cols, move |row, col| {
            let cell = self.operand.position(matrix, row, col);
            with_any_scalar!(scalar, T => bytemuck::cast_slice::<_, T>(&self.words)[cell].to_c64())
        })
    }

    /// The first cell that was written although it is no part of the operand.
    pub fn first_broken_guard(mut self) -> Option<usize> {
        with_any_scalar!(self.operand.scalar, T => {
            let (guard, length) = (guard::<T>(), self.operand.buffer.bytes() / size_of::<T>());
            let cells = &mut bytemuck::cast_slice_mut(&mut self.words)[..length];
            self.operand.set_cells(cells, |_, _, _| guard);
            cells.iter().position(|cell| bytemuck::bytes_of(cell) != bytemuck::bytes_of(&guard))
        })
    }
}
