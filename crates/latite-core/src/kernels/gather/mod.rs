//! Moves listed matrices into a dense batch that pads them to one size, and back.

pub mod pivots;

use std::ops::RangeInclusive;

use bytemuck::{Pod, Zeroable};
use latite_device::{Info, Source};
use latite_tune::Constraint;

use super::launch::Grid;
use super::source::{Defines, ELEMENT, kernel_file};
use super::{halving_from, host, require_group_fits};
use crate::base::{Result, Scalar, ScalarType};
use crate::plan::Family;
use crate::view::{Layout, PerMatrix, View};
use crate::with_any_scalar;

/// On the host, moving an element takes as long as this many multiply-adds.
const HOST_COST: usize = 16;

pub struct Gather;

latite_tune::key! {
    pub struct Key {
        scalar: ScalarType,
    }
}

latite_tune::parameters! {
    pub struct Parameters {
        /// The columns of a thread.
        cells: usize = [1, 2, 4, 8],
        threads: usize = [4, 8, 16, 32, 64, 128, 256, 512],
    }
}

impl Family for Gather {
    const NAME: &'static str = "gather";
    const TEXT: &'static [&'static str] = &[ELEMENT, kernel_file!("gather.cl")];
    type Key = Key;
    type Parameters = Parameters;

    fn check(parameters: &Parameters, _: &Key, device: &Info) -> Constraint {
        require_group_fits(device, parameters.threads, 0)
    }

    fn model(_: &Key, _: &Info) -> Vec<Parameters> {
        halving_from(64).map(|quarter| Parameters { cells: 4, threads: 4 * quarter }).collect()
    }

    fn source(parameters: &Parameters, key: &Key, _: &Info) -> Option<Source> {
        Some(Defines::new(key.scalar, parameters, parameters.threads).source("gather", Self::TEXT))
    }
}

/// The kernel's `Member`: where one matrix lies.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Member {
    offset: isize,
    row_stride: isize,
    col_stride: isize,
    rows: usize,
    cols: usize,
}

impl From<Layout> for Member {
    fn from(Layout { offset, row_stride, col_stride, rows, cols, .. }: Layout) -> Self {
        Self { offset, row_stride, col_stride, rows, cols }
    }
}

/// The kernel's `Problem`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Problem {
    first_member: usize,
    extents: [u32; 3],
    least_below: i32,
    most_below: i32,
    pads_with_identity: i32,
    is_outwards: i32,
    unused: i32,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Way {
    Inwards,
    Outwards,
}

pub struct Move<'a> {
    /// A table of [`Member`]s in the memory of `stored`, none larger than a matrix of `dense`.
    pub members: PerMatrix<'a>,
    pub first_member: usize,
    pub stored: View<'a>,
    /// Column-major from the start of its buffer, with under 2³¹ elements.
    pub dense: View<'a>,
    /// The values of row − column whose cells are moved.
    pub diagonals: RangeInclusive<i32>,
    /// Whether the diagonal has ones where it is past both the rows and the columns of a member.
    /// All other padding is zero.
    pub pads_with_identity: bool,
}

impl Move<'_> {
    pub fn run(&self, way: Way) -> Result<()> {
        let dense = self.dense;
        assert!(i32::try_from(dense.layout.elements()).is_ok());
        if dense.is_empty() {
            return Ok(());
        }
        if !dense.device.is_host() {
            return self.launch(way);
        }
        let work = dense.rows() * dense.cols() * HOST_COST;
        host::spread_batch(Gather::NAME, &dense, work, 1, &|matrices| {
            with_any_scalar!(dense.scalar, T => for matrix in matrices {
                // SAFETY: the ranges are disjoint, and so are the members of an output.
                unsafe { self.move_on_host::<T>(matrix, way) }
            });
        })
    }

    fn launch(&self, way: Way) -> Result<()> {
        let Self { members, stored, dense, .. } = self;
        let (device, scalar) = (dense.device, dense.scalar);
        let problem = Problem {
            first_member: self.first_member,
            extents: [dense.rows(), dense.cols(), dense.count()].map(|extent| extent as u32),
            least_below: *self.diagonals.start(),
            most_below: *self.diagonals.end(),
            pads_with_identity: self.pads_with_identity.into(),
            is_outwards: (way == Way::Outwards).into(),
            unused: 0,
        };
        device.with_plan::<Gather, _>(Key { scalar }, |plan| {
            let Parameters { cells, threads } = plan.parameters;
            let strips = dense.rows() * dense.cols().div_ceil(cells) * dense.count();
            let groups = strips.div_ceil(threads);
            let grid =
                Grid { groups, scalar, multiply_adds: 0, elements_moved: 8 * cells * threads };
            // SAFETY: these are the kernel's parameters, and it stays within the members and `dense`.
            unsafe {
                plan.launch(
                    device,
                    grid,
                    &[&problem, &members.memory, &stored.memory, &dense.memory],
                )
            }
        })
    }

    /// # Safety
    /// This call alone uses the matrix that it writes.
    unsafe fn move_on_host<T: Scalar>(&self, matrix: usize, way: Way) {
        // SAFETY: the table is complete, and never changes.
        let member =
            unsafe { (&*self.members.all_on_host::<Member>())[self.first_member + matrix] };
        let stored = std::ptr::with_exposed_provenance_mut::<T>(self.stored.memory.0);
        let (rows, cols) = (self.dense.rows(), self.dense.cols());
        // SAFETY: a dense matrix is one run of cells, and the caller vouches for it.
        let dense = unsafe {
            std::slice::from_raw_parts_mut(self.dense.address::<T>(matrix, 0, 0), rows * cols)
        };
        if way == Way::Inwards {
            dense.fill(T::ZERO);
            let ones = member.rows.max(member.cols)..rows.min(cols);
            ones.filter(|_| self.pads_with_identity).for_each(|i| dense[i * rows + i] = T::ONE);
        }
        for (col, column) in dense.chunks_exact_mut(rows).take(member.cols).enumerate() {
            let row_at = |below: i64| (col as i64 + below).clamp(0, member.rows as i64) as usize;
            let (least, most) =
                (i64::from(*self.diagonals.start()), i64::from(*self.diagonals.end()));
            for (row, copy) in
                column.iter_mut().enumerate().take(row_at(most + 1)).skip(row_at(least))
            {
                let cell = member.offset
                    + row as isize * member.row_stride
                    + col as isize * member.col_stride;
                // SAFETY: it is a cell of the member.
                unsafe {
                    match way {
                        Way::Inwards => *copy = *stored.offset(cell),
                        Way::Outwards => *stored.offset(cell) = *copy,
                    }
                }
            }
        }
    }
}
