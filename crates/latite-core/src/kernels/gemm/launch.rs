//! The product on a GPU: its key, what is done to its operands first, and its launch.

use std::ops::RangeInclusive;

use super::family::Problem;
use super::parameters::Key;
use super::{Gemm, Product, slicing};
use crate::kernels::common::*;
use crate::kernels::elementwise::copy;
use crate::kernels::reduce::sum_parts::{Cuts, Summation};
use crate::view::CACHE_LINE_BYTES;

/// In a large batch, the key tells these extents of C apart in steps that divide every large tile.
const FINE_EXTENTS: RangeInclusive<usize> = 65..=512;
const FINE_STEP: usize = 16;
/// An operand whose every element is used this often is worth copying first.
const MIN_REUSE: usize = 64;

/// The operand, or its transpose, with the columns running along memory.
fn column_major(operand: View) -> View {
    operand.transpose_if(operand.layout.runs_along_rows())
}

pub fn is_aligned(operand: View) -> bool {
    column_major(operand).has_aligned_columns(PACK_BYTES)
}

/// Calls `then` with the operand, or with a copy of it whose contiguous rows or columns are aligned.
fn with_aligned(operand: View, then: impl FnOnce(View) -> Result<()>) -> Result<()> {
    if is_aligned(operand) {
        return then(operand);
    }
    let columns = column_major(operand).distinct();
    let padded = columns.rows().next_multiple_of(CACHE_LINE_BYTES / columns.scalar.size());
    let scratch = Scratch::like(&columns, padded, columns.cols())?;
    let aligned = scratch.view().row_range(0..columns.rows());
    copy::plain(columns, aligned)?;
    let aligned = aligned.transpose_if(operand.layout.runs_along_rows());
    then(aligned.paired_with(&operand))
}

impl Product<'_> {
    pub(super) fn launch(self, room: usize) -> Result<()> {
        let Self { a, b, c, .. } = self;
        // The 16-bit instructions are fed only in aligned packs, and are many times faster.
        let is_ready = |operand, reuse| is_aligned(operand) || reuse >= MIN_REUSE;
        let has_instructions = c.scalar.is_half() && c.device.info().features.has_half_mma;
        if !(has_instructions && !a.is_empty() && is_ready(a, c.cols()) && is_ready(b, c.rows())) {
            return self.launch_in_slices(room);
        }
        with_aligned(a, |a| with_aligned(b, |b| Product { a, b, ..self }.launch_in_slices(room)))
    }

    /// Shares a long inner dimension among work-groups, if C has too few tiles to fill the device.
    fn launch_in_slices(self, room: usize) -> Result<()> {
        let Self { alpha, a, beta, c, triangle, .. } = self;
        let slice_depth = slicing::slice_depth(&c, a.cols(), room)?;
        if slice_depth >= a.cols() {
            return if self.try_launch(a.cols())? { Ok(()) } else { self.launch_in_halves(room) };
        }
        let cuts = Cuts::new(a.cols(), slice_depth, [c.rows(), a.cols()].map(|all| all as isize));
        let scratch = Scratch::for_sums(&c, c.count() * cuts.slots, c.rows(), c.cols())?;
        let parts = scratch.view();
        // The kernel steps through C in elements, and a sum may be as wide as two.
        let width = (parts.scalar.size() / c.scalar.size()) as isize;
        let Layout { col_stride, batch_stride, count, .. } = parts.layout;
        let layout = parts
            .layout
            .with_strides(width, width * col_stride)
            .with_batch(count, width * batch_stride);
        let slices = View { scalar: c.scalar, layout, ..parts };
        let sliced = Product { alpha: c64::ONE, beta: c64::ZERO, c: slices, ..self };
        if !sliced.try_launch(slice_depth)? {
            return self.launch_in_halves(room);
        }
        Summation { alpha, parts, cuts: [cuts, Cuts::NONE], beta, c, triangle }.run()
    }

    fn key(&self, depth: usize) -> Key {
        let operands = [self.a, self.b.transpose()];
        let [a_along_depth, b_along_depth] = operands.map(|view| view.layout.runs_along_rows());
        let is_many = self.c.count() > self.c.device.info().compute_units;
        let [rows, cols] = [self.c.rows(), self.c.cols()].map(|extent| {
            if is_many && FINE_EXTENTS.contains(&extent) {
                Bucket::exact_up_to(extent.next_multiple_of(FINE_STEP), usize::MAX)
            } else {
                Bucket::of(extent)
            }
        });
        Key {
            scalar: self.c.scalar,
            a_along_depth,
            b_along_depth,
            aligned: operands.into_iter().all(is_aligned),
            c_is_contiguous: self.c.layout.row_stride == 1,
            triangular: self.triangle.is_some(),
            rows,
            cols,
            depth: Bucket::of(depth),
            count: Bucket::of(self.c.count()),
        }
    }

    /// Launches the kernel, unless one tile would outlast the watchdog, and says whether it did. C
    /// has a matrix for each slice of this depth.
    fn try_launch(self, depth: usize) -> Result<bool> {
        let Self { alpha, a, b, beta, c, triangle } = self;
        let (device, scalar) = (c.device, c.scalar);
        // conj(A)·B = conj(A·conj(B)), so the kernels conjugate only B and the product.
        let problem = Problem {
            rows: c.rows(),
            cols: c.cols(),
            depth: a.cols(),
            slices: c.count() / a.count(),
            slice_depth: depth,
            writes_below: (triangle != Some(Triangle::Upper)).into(),
            writes_above: (triangle != Some(Triangle::Lower)).into(),
            conjugates_b: (a.is_conjugated != b.is_conjugated).into(),
            conjugates_product: a.is_conjugated.into(),
        };
        let [alpha, beta] = [alpha, beta].map(|value| Coefficient::new(value, scalar));
        device.with_plan::<Gemm, _>(self.key(depth), |plan| {
            let (tile_rows, tile_cols) = (plan.parameters.tile_rows, plan.parameters.tile_cols);
            let grid = Grid {
                groups: c.rows().div_ceil(tile_rows) * c.cols().div_ceil(tile_cols) * c.count(),
                scalar,
                multiply_adds: depth.saturating_mul(tile_rows * tile_cols),
                elements_moved: depth.saturating_mul(tile_rows + tile_cols) + tile_rows * tile_cols,
            };
            if grid.groups_in_time(device.info()) < 1.0 {
                return Ok(false);
            }
            plan.launch(device, grid, &[&problem, &alpha, &a, &b.transpose(), &beta, &c])?;
            Ok(true)
        })
    }

    /// Splits a product that is so deep that a single tile could outlast the watchdog.
    fn launch_in_halves(self, room: usize) -> Result<()> {
        let half = self.a.cols().next_power_of_two() / 2;
        let ((a1, a2), (b1, b2)) = (self.a.split_at_col(half), self.b.split_at_row(half));
        Self { a: a1, b: b1, ..self }.launch_in_slices(room)?;
        Self { a: a2, b: b2, beta: c64::ONE, ..self }.launch_in_slices(room)
    }
}
