//! Row interchanges.

use std::ops::Range;

use latite_device::{Info, Source};
use latite_tune::{Bucket, Constraint};

use crate::base::{Result, ScalarType};
use crate::kernels::host::{self, Element};
use crate::kernels::launch::Grid;
use crate::kernels::source::{Defines, kernel_file};
use crate::kernels::{halving_from, require_group_fits};
use crate::plan::Family;
use crate::view::{PerMatrix, View};
use crate::with_scalar;

/// On the host, swapping two elements takes as long as this many multiply-adds.
const HOST_COST: usize = 64;

pub struct Permute;

latite_tune::key! {
    pub struct Key {
        scalar: ScalarType,
        cols: Bucket,
        count: Bucket,
    }
}

latite_tune::parameters! {
    pub struct Parameters {
        /// The columns of a work-group.
        columns: usize = [1, 2, 4, 8, 16],
        /// Twice the interchanges that it makes at a time.
        threads: usize = [2, 4, 8, 16, 32, 64, 128, 256, 512],
    }
}

impl Family for Permute {
    const NAME: &'static str = "permute";
    const TEXT: &'static [&'static str] = &[kernel_file!("permute.cl")];
    type Key = Key;
    type Parameters = Parameters;

    fn check(parameters: &Parameters, _: &Key, device: &Info) -> Constraint {
        require_group_fits(device, parameters.threads, parameters.threads / 2 * size_of::<i32>())
    }

    fn model(key: &Key, device: &Info) -> Vec<Parameters> {
        // Tracing costs each thread the length of a chunk, which only real threads can afford.
        let chunks = halving_from(if device.is_gpu { 64 } else { 8 });
        // A large batch fills the device anyway, and wider groups share more of the tracing.
        let is_large = key.count.size() > device.compute_units && key.cols.size() >= 16;
        let columns = if device.is_gpu && is_large { 16 } else { 8 };
        chunks.map(|chunk| Parameters { columns, threads: 2 * chunk }).collect()
    }

    fn source(parameters: &Parameters, key: &Key, _: &Info) -> Option<Source> {
        let defines = Defines::new(key.scalar, parameters, parameters.threads);
        Some(defines.source("permute_rows", Self::TEXT))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Direction {
    /// The interchanges in the order that the factorization made them.
    Forward,
    /// In the opposite order, which undoes them.
    Inverse,
}

/// Swaps row i with row `pivots[i]`, for each i of `steps`.
///
/// `a` holds the rows from `steps.start` down, and each pivot lies from its own row to the last.
pub fn run(a: View, pivots: PerMatrix, steps: Range<usize>, direction: Direction) -> Result<()> {
    let (device, scalar) = (a.device, a.scalar);
    if a.is_empty() || steps.is_empty() {
        return Ok(());
    }
    if device.is_host() {
        let work = (steps.len() * a.cols()).saturating_mul(HOST_COST);
        return host::spread(Permute::NAME, &a, work, |threads| threads, &|matrix, piece| {
            let a = a.matrix(matrix).col_range(piece.share(a.cols(), 1));
            if !a.is_empty() {
                // SAFETY: the pieces are disjoint, and these pivots are complete.
                with_scalar!(scalar, T => unsafe {
                    let pivots = &(&*pivots.on_host(matrix))[steps.clone()];
                    swap_rows(a.on_host_mut::<T>(), pivots, steps.start, direction)
                });
            }
        });
    }
    let [_, cols, count] = a.buckets();
    device.with_plan::<Permute, _>(Key { scalar, cols, count }, |plan| {
        let columns = plan.parameters.columns;
        let groups = a.cols().div_ceil(columns) * a.count();
        // Each element costs a whole sector of memory.
        let grid =
            Grid { groups, scalar, multiply_adds: 0, elements_moved: 16 * steps.len() * columns };
        let (origin, end) = (steps.start as i32, steps.end as i32);
        let (cols, strides, is_inverse) =
            (a.cols(), a.strides(), i32::from(direction == Direction::Inverse));
        let (memory, stride) = (pivots.memory, pivots.stride);
        // SAFETY: these are the kernel's parameters, and every pivot is a row of the view.
        unsafe {
            plan.launch(
                device,
                grid,
                &[&cols, &a.memory, &strides, &memory, &stride, &origin, &end, &is_inverse],
            )
        }
    })
}

fn swap_rows<T: Element>(
    mut a: faer::MatMut<T>,
    pivots: &[i32],
    origin: usize,
    direction: Direction,
) {
    let steps = (0..pivots.len()).map(|n| match direction {
        Direction::Forward => n,
        Direction::Inverse => pivots.len() - 1 - n,
    });
    let pairs = steps.map(|row| (row, pivots[row] as usize - origin));
    if a.row_stride() == 1 {
        for column in a.col_iter_mut().filter_map(|column| column.try_as_col_major_mut()) {
            let column = column.as_slice_mut();
            pairs.clone().for_each(|(row, partner)| column.swap(row, partner));
        }
    } else {
        pairs.for_each(|(row, partner)| faer::perm::swap_rows_idx(a.as_mut(), row, partner));
    }
}
