//! Moves matrices of one layout that are not evenly spaced into a dense batch, and back.
//!
//! Unlike those of a list, their places need no table from the host, so nothing waits.

use std::ops::RangeInclusive;

use bytemuck::{Pod, Zeroable};
use latite_device::{Info, Source};
use latite_tune::Constraint;

use super::gather::{Gather, Key, Parameters, Way};
use super::host;
use super::launch::Grid;
use super::source::{Defines, ELEMENT, kernel_file};
use crate::base::{Result, Scalar};
use crate::plan::Family;
use crate::view::View;
use crate::with_any_scalar;

/// That of the kernel.
pub const MAX_AXES: usize = 6;
/// On the host, moving an element takes as long as this many multiply-adds.
const HOST_COST: usize = 16;

pub struct Scattered;

impl Family for Scattered {
    const NAME: &'static str = "scattered";
    const TEXT: &'static [&'static str] = &[ELEMENT, kernel_file!("scattered.cl")];
    type Key = Key;
    type Parameters = Parameters;

    fn check(parameters: &Parameters, key: &Key, device: &Info) -> Constraint {
        Gather::check(parameters, key, device)
    }

    fn model(key: &Key, device: &Info) -> Vec<Parameters> {
        Gather::model(key, device)
    }

    fn source(parameters: &Parameters, key: &Key, _: &Info) -> Option<Source> {
        Some(
            Defines::new(key.scalar, parameters, parameters.threads)
                .source("scattered", Self::TEXT),
        )
    }
}

/// One index of a batch that has several.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Pod, Zeroable)]
#[repr(C)]
pub struct Axis {
    /// How many values it takes.
    pub extent: usize,
    /// In elements.
    pub stride: isize,
}

/// The kernel's `Problem`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Problem {
    extents: [usize; 3],
    first_matrix: usize,
    dense_offset: isize,
    diagonals: [isize; 2],
    is_outwards: usize,
    axis_count: usize,
    axes: [Axis; MAX_AXES],
}

pub struct Move<'a> {
    /// The first matrix. With no axes, its memory is a table with the address of each, which OpenCL
    /// cannot have.
    pub stored: View<'a>,
    /// The fastest first.
    pub axes: &'a [Axis],
    pub first_matrix: usize,
    /// Column-major.
    pub dense: View<'a>,
    /// The values of row − column whose cells are moved.
    pub diagonals: RangeInclusive<isize>,
}

impl Move<'_> {
    pub fn run(&self, way: Way) -> Result<()> {
        let dense = self.dense;
        if dense.is_empty() {
            return Ok(());
        }
        if !dense.device.is_host() {
            return self.launch(way);
        }
        let work = (dense.rows() * dense.cols()).saturating_mul(HOST_COST);
        host::spread_batch(Scattered::NAME, &dense, work, 1, &|matrices| {
            with_any_scalar!(dense.scalar, T => for matrix in matrices {
                // SAFETY: the ranges are disjoint, and so are the matrices of an output.
                unsafe { self.move_on_host::<T>(matrix, way) }
            });
        })
    }

    fn launch(&self, way: Way) -> Result<()> {
        let Self { stored, dense, .. } = self;
        let (device, scalar) = (dense.device, dense.scalar);
        let mut problem = Problem {
            extents: [dense.rows(), dense.cols(), dense.count()],
            first_matrix: self.first_matrix,
            dense_offset: dense.layout.offset,
            diagonals: [*self.diagonals.start(), *self.diagonals.end()],
            is_outwards: (way == Way::Outwards).into(),
            axis_count: self.axes.len(),
            axes: Zeroable::zeroed(),
        };
        problem.axes[..self.axes.len()].copy_from_slice(self.axes);
        device.with_plan::<Scattered, _>(Key { scalar }, |plan| {
            let Parameters { cells, threads } = plan.parameters;
            let groups =
                (dense.rows() * dense.cols().div_ceil(cells) * dense.count()).div_ceil(threads);
            let grid =
                Grid { groups, scalar, multiply_adds: 0, elements_moved: 8 * cells * threads };
            // SAFETY: these are the kernel's parameters, and it stays within the matrices and `dense`.
            unsafe {
                plan.launch(
                    device,
                    grid,
                    &[&problem, &stored.memory, &stored.strides(), &dense.memory],
                )
            }
        })
    }

    /// # Safety
    /// This call alone uses the matrix that it writes.
    unsafe fn move_on_host<T: Scalar>(&self, matrix: usize, way: Way) {
        let Self { stored, dense, .. } = self;
        let mut rest = self.first_matrix + matrix;
        let mut start = std::ptr::with_exposed_provenance_mut::<T>(stored.memory.0);
        if self.axes.is_empty() {
            // SAFETY: the table has an address for each matrix.
            start = unsafe { *start.cast::<*mut T>().add(rest) };
        }
        for Axis { extent, stride } in self.axes {
            (start, rest) =
                (start.wrapping_offset((rest % extent) as isize * stride), rest / extent);
        }
        for col in 0..dense.cols() {
            let is_moved = |row: &usize| self.diagonals.contains(&(*row as isize - col as isize));
            for row in (0..dense.rows()).filter(is_moved) {
                let own = start.wrapping_offset(stored.layout.position(0, row, col));
                let copy = dense.address::<T>(matrix, row, col);
                // SAFETY: they are cells of the two matrices.
                unsafe {
                    match way {
                        Way::Inwards => *copy = *own,
                        Way::Outwards => *own = *copy,
                    }
                }
            }
        }
    }
}
