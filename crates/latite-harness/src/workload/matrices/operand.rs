//! A workload's matrices: seeded entries, in a buffer whose every other element is a guard.
//!
//! A guard is a signalling NaN. Reading one spoils the result, and any write changes its bits, even
//! that of a NaN computed from it. The guards surround each matrix, and fill its padding and its
//! unused triangle.

use std::ffi::c_void;

use bytemuck::{Pod, bytes_of, cast_slice, cast_slice_mut};
use latite_core::base::{Result, Scalar, ScalarType, c64, host_collect, host_zeros};
use latite_core::ops::{Axis, Batch, Dim, Extents, Format, Transposition};
use latite_core::plan::{Device, DeviceKind};
use latite_core::view::{Layout, List};
use latite_core::with_any_scalar;
use latite_device::Buffer;

use super::Problem;
use super::spec::{Entries, Generator, Spec, Stored};
use crate::oracle::{HostView, map_tasks};
use crate::random::mix;

/// Threads take an operand's rows or columns in this many shares.
const SHARES: usize = 64;
const GUARD_F16: u16 = 0x7cad;
const GUARD_BF16: u16 = 0x7fad;
const GUARD_F32: u32 = 0x7fa0_dead;
const GUARD_F64: u64 = 0x7ff4_dead_dead_dead;

pub struct Operand {
    pub spec: Spec,
    /// Where the matrices lie, if all are of the largest size.
    pub layout: Layout,
    placement: Placement,
    buffer: Buffer,
    /// What a written operand is restored from.
    original: Option<Buffer>,
}

/// How the operation is told where the matrices lie.
enum Placement {
    Strided,
    Nested([Axis; 2]),
    Pointers(Buffer),
    /// Each matrix is the top left corner of one of the layout's.
    Mixed(List),
}

/// The type in which an operand's elements are moved. Integers have the size and the guard of `f32`.
fn carrier(scalar: ScalarType) -> ScalarType {
    if scalar == ScalarType::I32 { ScalarType::F32 } else { scalar }
}

fn guard<T: Scalar>() -> T {
    let mut guard = [T::ZERO];
    match T::TYPE.real() {
        ScalarType::F16 => cast_slice_mut(&mut guard).fill(GUARD_F16),
        ScalarType::Bf16 => cast_slice_mut(&mut guard).fill(GUARD_BF16),
        ScalarType::F32 => cast_slice_mut(&mut guard).fill(GUARD_F32),
        _ => cast_slice_mut(&mut guard).fill(GUARD_F64),
    }
    guard[0]
}

fn position(layout: &Layout, matrix: usize, [row, col]: [usize; 2]) -> usize {
    let distance = row as isize * layout.row_stride()
        + col as isize * layout.col_stride()
        + matrix as isize * layout.batch_stride();
    layout.offset().wrapping_add_signed(distance)
}

fn address(buffer: &Buffer) -> *mut c_void {
    std::ptr::with_exposed_provenance_mut(buffer.memory().0)
}

fn upload<T: Pod>(device: &Device, values: &[T], to: &mut Buffer) -> Result<()> {
    assert_eq!(size_of_val(values), to.bytes());
    // SAFETY: the buffer is of this size, and is borrowed for writing.
    Ok(unsafe { device.queue().write(to.memory(), 0, cast_slice(values)) }?)
}

impl Placement {
    fn new(
        device: &Device,
        problem: &Problem,
        spec: &Spec,
        (buffer, layout): (&Buffer, Layout),
        mixed: &[Extents],
    ) -> Result<Self> {
        let (count, stride) = (layout.count(), layout.batch_stride());
        let varies = spec.slot.shape.iter().any(|dim| !matches!(dim, Dim::Fixed(_)));
        if problem.options.is_mixed && varies {
            let corner = |(matrix, extents): (usize, &Extents)| {
                let [rows, cols] = spec.array_shape(*extents);
                Layout::column_major(rows, cols)
                    .with_strides(layout.row_stride(), layout.col_stride())
                    .with_offset(position(&layout, matrix, [0, 0]))
            };
            return List::new(host_collect(mixed.iter().enumerate().map(corner))?).map(Self::Mixed);
        }
        // A nested output goes through pointers where a device has those, which tries both ways.
        let is_nested = spec.generator.is_nested && count > 0;
        let has_pointers = problem.options.has_pointers && !spec.is_auxiliary()
            || is_nested && spec.is_written() && device.kind() != DeviceKind::OpenCl;
        if has_pointers {
            let mut addresses = device.allocate(&[count, size_of::<usize>()])?;
            if !device.queue().is_dry() {
                let bytes = stride as usize * spec.scalar.size();
                let all = host_collect((0..count).map(|index| buffer.memory().0 + index * bytes))?;
                upload(device, &all, &mut addresses)?;
            }
            return Ok(Self::Pointers(addresses));
        }
        if !is_nested {
            return Ok(Self::Strided);
        }
        let extent = (2..=count.isqrt()).find(|own| count.is_multiple_of(*own)).unwrap_or(1);
        let outer = Axis { extent: count / extent, stride: stride * extent as isize };
        Ok(Self::Nested([Axis { extent, stride }, outer]))
    }
}

impl Operand {
    /// `mixed` has the extents of each matrix of a mixed batch.
    pub fn new(device: &Device, problem: &Problem, spec: Spec, mixed: &[Extents]) -> Result<Self> {
        let (layout, length) = spec.layout(problem)?;
        let allocate = || device.allocate(&[length, spec.scalar.size()]);
        let buffer = allocate()?;
        let placement = Placement::new(device, problem, &spec, (&buffer, layout), mixed)?;
        let mut operand = Self { spec, layout, placement, buffer, original: None };
        if device.queue().is_dry() {
            return Ok(operand);
        }
        with_any_scalar!(carrier(spec.scalar), T => {
            let mut values = host_zeros(length)?;
            values.fill(guard::<T>());
            if spec.has_entries() {
                operand.set_elements(&mut values, |matrix, stored, row, col| {
                    T::from_c64(operand.entry(matrix, stored, row, col))
                });
            }
            upload(device, &values, &mut operand.buffer)?;
        });
        if spec.is_written() {
            operand.original.insert(allocate()?).copy_from(&operand.buffer)?;
        }
        Ok(operand)
    }

    pub fn handle(&self) -> *mut c_void {
        address(&self.buffer)
    }

    /// The matrices, as the operation takes them. `device` is the one that they were made on.
    pub fn batch<'a>(&'a self, device: &'a Device) -> Result<Batch<'a>> {
        let Self { spec: Spec { scalar, place, .. }, layout, .. } = *self;
        // A dry run has no addresses, and an operation still asks whether two operands are the same.
        let handle = |buffer| match device.queue().is_dry() {
            true => std::ptr::without_provenance_mut((place + 1) << 12),
            false => address(buffer),
        };
        let strided = || {
            // SAFETY: `new` made the buffer for this layout, and filled it.
            unsafe { Batch::from_raw(device, handle(&self.buffer), scalar, layout) }
        };
        // SAFETY: the axes, the addresses and the list all lead to matrices of the layout.
        let batch = unsafe {
            match &self.placement {
                Placement::Strided => strided(),
                Placement::Nested(axes) => strided().map(|batch| batch.nested(axes)),
                Placement::Pointers(all) => {
                    Batch::from_pointers(device, handle(all), scalar, layout)
                }
                Placement::Mixed(list) => {
                    Batch::from_list(device, handle(&self.buffer), scalar, list)
                }
            }
        }?;
        Ok(batch.oriented(self.spec.orientation()))
    }

    /// Enqueues putting the first contents back.
    pub fn restore(&mut self) -> Result<()> {
        Ok(self.original.as_ref().map_or(Ok(()), |original| self.buffer.copy_from(original))?)
    }

    pub fn stored(&self, matrix: usize) -> Stored {
        let layout = match &self.placement {
            Placement::Mixed(list) => list.layouts().nth(matrix).expect("the batch has it"),
            _ => self.layout,
        };
        self.spec.stored_in([layout.rows(), layout.cols()])
    }

    /// In a copy of the buffer, sets the elements that the routine may touch, in the order of memory.
    fn set_elements<T: Send>(
        &self,
        elements: &mut [T],
        value: impl Fn(usize, &Stored, usize, usize) -> T + Sync,
    ) {
        let Self { layout, spec, .. } = self;
        let largest = spec.stored_in([layout.rows(), layout.cols()]);
        let is_by_rows = matches!(largest.format, Format::Full(_))
            && layout.col_stride().abs() < layout.row_stride().abs();
        let in_order = |[down, across]: [usize; 2]| match is_by_rows {
            true => [across, down],
            false => [down, across],
        };
        let [longest, each] = in_order(largest.shape);
        let lines = if longest == 0 { 0 } else { layout.count() * each };
        let (first, length) = (elements.as_mut_ptr().expose_provenance(), elements.len());
        map_tasks(SHARES.min(lines), length, |share| {
            let bound = |share: usize| share * lines / SHARES.min(lines);
            for (matrix, line) in (bound(share)..bound(share + 1)).map(|n| (n / each, n % each)) {
                let stored = self.stored(matrix);
                let ([along, own_lines], [after, before]) =
                    (in_order(stored.shape), in_order(stored.bandwidths));
                let end = if line < own_lines { along.min(line + after + 1) } else { 0 };
                for [row, col] in (line.saturating_sub(before)..end).map(|n| in_order([n, line])) {
                    if stored.holds(row, col) {
                        let index = position(layout, matrix, stored.locate(row, col));
                        assert!(index < length);
                        let elements = std::ptr::with_exposed_provenance_mut::<T>(first);
                        // SAFETY: the element is in the slice, and no other row or column has it.
                        unsafe { elements.add(index).write(value(matrix, &stored, row, col)) };
                    }
                }
            }
        });
    }

    fn entry(&self, matrix: usize, stored: &Stored, row: usize, col: usize) -> c64 {
        let (Spec { scalar, place, count, .. }, [rows, cols]) = (&self.spec, stored.shape);
        let bits = mix(mix(mix(0, *place), matrix), col.wrapping_mul(rows).wrapping_add(row));
        let part = |bits: u64| bits as i64 as f64 / i64::MAX as f64;
        let uniform =
            c64::new(part(bits), if scalar.is_complex() { part(mix(bits, 0)) } else { 0.0 });
        // The norm of a random matrix grows as this root.
        let root = || (rows.min(stored.bandwidths.iter().sum::<usize>() + 1) as f64).sqrt();
        let is_spoilt = |at| matrix >= count / 2 && [row, col] == at;
        scalar.round(match self.spec.generator.entries {
            Entries::Dominant if row == col => uniform + 3.0 * root(),
            Entries::Triangular if row == col => uniform + 2.0f64.copysign(uniform.re),
            Entries::Triangular => uniform / root(),
            Entries::PositiveDefinite if row == col => (uniform.re + 3.0 * root()).into(),
            Entries::GradedRows => uniform * 0.01f64.powi((row * 5 % 8) as i32),
            Entries::NonFinite if is_spoilt([rows - 1, cols / 2]) => f64::INFINITY.into(),
            Entries::NonFinite if is_spoilt([0, cols - 1]) => f64::NAN.into(),
            Entries::Unset | Entries::Auxiliary => c64::ZERO,
            _ => uniform,
        })
    }

    /// One matrix as the operation sees it, from a function of its stored elements.
    fn view<'a>(
        &self,
        matrix: usize,
        element: impl Fn(usize, &Stored, usize, usize) -> c64 + Send + Sync + 'a,
    ) -> HostView<'a> {
        let matrix = if self.spec.count == 1 { 0 } else { matrix };
        let stored @ Stored { shape: [rows, cols], .. } = self.stored(matrix);
        let Generator { transposes, conjugates, .. } = self.spec.generator;
        let view = HostView::new(rows, cols, move |row, col| match stored.holds(row, col) {
            true if conjugates => element(matrix, &stored, row, col).conj(),
            true => element(matrix, &stored, row, col),
            false => c64::ONE,
        });
        let view = view.banded(stored.bandwidths);
        if transposes { view.transposed(Transposition::Transpose) } else { view }
    }

    /// One matrix as it was generated.
    pub fn initial(&self, matrix: usize) -> HostView<'_> {
        self.view(matrix, |matrix, stored, row, col| self.entry(matrix, stored, row, col))
    }

    /// Waits, and copies the whole buffer, if `is_needed`.
    pub fn download(&self, device: &Device, is_needed: bool) -> Result<Download<'_>> {
        let length = if is_needed { self.buffer.bytes() } else { 0 };
        let mut words = host_zeros(length.div_ceil(size_of::<u64>()))?;
        let bytes = &mut cast_slice_mut(&mut words)[..length];
        // SAFETY: the buffer has these bytes, and `new` filled it.
        unsafe { device.queue().read(self.buffer.memory(), 0, bytes) }?;
        Ok(Download { operand: self, words })
    }
}

/// An operand, with a copy of its buffer on the host if anything has written to that.
pub struct Download<'a> {
    pub operand: &'a Operand,
    /// Words are aligned for every type.
    words: Vec<u64>,
}

impl Download<'_> {
    pub fn elements<T: Pod>(&self) -> &[T] {
        cast_slice(&self.words)
    }

    pub fn matrix(&self, matrix: usize) -> HostView<'_> {
        let Operand { layout, spec, .. } = self.operand;
        self.operand.view(matrix, |matrix, stored, row, col| {
            let index = position(layout, matrix, stored.locate(row, col));
            match spec.scalar {
                ScalarType::I32 => f64::from(self.elements::<i32>()[index]).into(),
                scalar => with_any_scalar!(scalar, T => self.elements::<T>()[index].to_c64()),
            }
        })
    }

    /// The first element of the buffer that was written although it is no part of the operand.
    pub fn first_broken_guard(mut self) -> Option<usize> {
        with_any_scalar!(carrier(self.operand.spec.scalar), T => {
            let (guard, length) = (guard::<T>(), self.operand.buffer.bytes() / size_of::<T>());
            let elements = cast_slice_mut(&mut self.words).get_mut(..length)?;
            self.operand.set_elements(elements, |_, _, _, _| guard);
            elements.iter().position(|element| bytes_of(element) != bytes_of(&guard))
        })
    }
}
