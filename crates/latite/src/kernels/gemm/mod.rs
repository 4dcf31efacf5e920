//! The matrix product: C = α·A·B + β·C, on all of C or on one triangle.

mod host;
mod model;
mod parameters;

use std::ops::RangeInclusive;

use bytemuck::{Pod, Zeroable};
use latite_tune::Bucket;

use super::assemble::{Assembly, Fill};
use super::interleaved;
use super::launch::{Coefficient, Grid};
use super::on_chip::{Job, Structure, Task};
use crate::matrix::{Triangle, View};
use crate::{Result, c64};
pub use host::Slabs;
pub use parameters::Gemm;
use parameters::Key;

/// The bytes of the widest load.
const PACK_BYTES: usize = 16;
/// In a large batch, the key tells these extents of C apart in steps that divide every large tile.
const FINE_EXTENTS: RangeInclusive<usize> = 65..=512;
const FINE_STEP: usize = 16;

#[derive(Clone, Copy)]
pub struct Product<'a> {
    pub alpha: c64,
    pub a: View<'a>,
    pub b: View<'a>,
    pub beta: c64,
    pub c: View<'a>,
    /// Restricts the update to this triangle of a square C.
    pub triangle: Option<Triangle>,
}

/// The kernels' `Problem`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Problem {
    rows: usize,
    cols: usize,
    depth: usize,
    writes_below: i32,
    writes_above: i32,
    conjugates_b: i32,
    conjugates_product: i32,
}

impl<'a> Product<'a> {
    /// C −= A·B, the update of every factorization.
    pub fn subtracting(a: View<'a>, b: View<'a>, c: View<'a>) -> Self {
        Self { alpha: -c64::ONE, a, b, beta: c64::ONE, c, triangle: None }
    }

    /// C = A·B
    pub fn assigning(a: View<'a>, b: View<'a>, c: View<'a>) -> Self {
        Self { alpha: c64::ONE, a, b, beta: c64::ZERO, c, triangle: None }
    }

    /// The same product, with a C that is not conjugated.
    pub fn into_unconjugated(self) -> Self {
        if !self.c.is_conjugated {
            return self;
        }
        let [a, b, c] = [self.a, self.b, self.c].map(|view| view.conjugate_if(true));
        Self { alpha: self.alpha.conj(), a, b, beta: self.beta.conj(), c, ..self }
    }

    pub fn run(self) -> Result<()> {
        let product = self.normalised();
        let changes_nothing =
            product.c.is_empty() || (product.a.cols() == 0 && product.beta == c64::ONE);
        if changes_nothing || product.offer_batch()? {
            Ok(())
        } else if product.c.device.is_host() {
            host::multiply(product)
        } else {
            product.launch()
        }
    }

    /// The same with a real β, and zeros in the imaginary parts of C's diagonal.
    pub fn run_hermitian(self) -> Result<()> {
        let product = self.normalised();
        if product.is_batch() && (Job { has_real_diagonal: true, ..product.job() }).offer()? {
            return Ok(());
        }
        self.run()?;
        let imaginary = self.c.diagonal().imaginary_parts();
        Assembly::new([Fill::Zero; 3], imaginary, imaginary).run()
    }

    /// The same product with C unconjugated and column-major, and with strides positive where a
    /// reversal allows. So the reversed views of an upper triangular solve run at full speed.
    fn normalised(self) -> Self {
        let Self { mut alpha, mut a, mut b, beta, mut c, mut triangle } = self.into_unconjugated();
        if alpha == c64::ZERO || a.cols() == 0 {
            // Neither A and B nor alpha may then affect the result.
            (alpha, a, b) = (c64::ZERO, a.col_range(0..0), b.row_range(0..0));
        }
        if c.layout.runs_along_rows() {
            // Cᵀ = Bᵀ·Aᵀ
            [a, b, c] = [b, a, c].map(View::transpose);
            triangle = triangle.map(Triangle::opposite);
        }
        let reverses_rows = c.layout.row_stride < 0;
        // A triangle stays one only if rows and columns are reversed together.
        let reverses_cols =
            if triangle.is_some() { reverses_rows } else { c.layout.col_stride < 0 };
        if reverses_rows {
            [a, c] = [a, c].map(View::reverse_rows);
            triangle = triangle.map(Triangle::opposite);
        }
        if reverses_cols {
            [b, c] = [b, c].map(View::reverse_cols);
        }
        if a.layout.col_stride == -1 || b.layout.row_stride == -1 {
            (a, b) = (a.reverse_cols(), b.reverse_rows());
        }
        Self { alpha, a, b, beta, c, triangle }
    }

    fn is_batch(&self) -> bool {
        self.c.count() > 1 && !self.c.is_empty() && !self.a.is_empty()
    }

    /// A tile that is larger than the matrices wastes little on one of them, and much on a batch.
    fn offer_batch(self) -> Result<bool> {
        if !self.is_batch() {
            return Ok(false);
        }
        let is_shallow = self.a.cols() <= interleaved::LARGEST_EXTENT;
        if is_shallow && interleaved::takes(interleaved::Task::Product, &self.c)? {
            return interleaved::multiply(self).map(|()| true);
        }
        self.job().offer()
    }

    fn job(self) -> Job<'a> {
        let Self { alpha, a, b, beta, c, triangle } = self;
        Job { alpha, beta, c, triangle, ..Job::on(Task::Multiply(Structure::General), a, b) }
    }

    fn key(&self) -> Key {
        let operands = [self.a, self.b.transpose()];
        let [a_along_depth, b_along_depth] = operands.map(|view| view.layout.runs_along_rows());
        let is_aligned = |view: &View| {
            let lines = if view.layout.runs_along_rows() { view.transpose() } else { *view };
            lines.has_aligned_columns(PACK_BYTES)
        };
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
            aligned: operands.iter().all(is_aligned),
            c_is_contiguous: self.c.layout.row_stride == 1,
            triangular: self.triangle.is_some(),
            rows,
            cols,
            depth: Bucket::of(self.a.cols()),
            count: Bucket::of(self.c.count()),
        }
    }

    fn launch(self) -> Result<()> {
        let Self { alpha, a, b, beta, c, triangle } = self;
        let (device, scalar, depth) = (c.device, c.scalar, a.cols());
        // conj(A)·B = conj(A·conj(B)), so the kernels conjugate only B and the product.
        let problem = Problem {
            rows: c.rows(),
            cols: c.cols(),
            depth,
            writes_below: (triangle != Some(Triangle::Upper)).into(),
            writes_above: (triangle != Some(Triangle::Lower)).into(),
            conjugates_b: (a.is_conjugated != b.is_conjugated).into(),
            conjugates_product: a.is_conjugated.into(),
        };
        let [alpha, beta] = [alpha, beta].map(|value| Coefficient::new(value, scalar));
        let was_launched = device.with_plan::<Gemm, _>(self.key(), |plan| {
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
            let strides = [a.strides(), b.transpose().strides(), c.strides()];
            let [a_strides, b_strides, c_strides] = &strides;
            // SAFETY: these are the parameters of both variants, which stay within the views.
            unsafe {
                plan.launch(
                    device,
                    grid,
                    &[
                        &problem, &alpha, &a.memory, a_strides, &b.memory, b_strides, &beta,
                        &c.memory, c_strides,
                    ],
                )
            }?;
            Ok(true)
        })?;
        if was_launched { Ok(()) } else { self.launch_in_halves() }
    }

    /// For a product so deep that a single tile could outlast the watchdog.
    fn launch_in_halves(self) -> Result<()> {
        let half = self.a.cols().next_power_of_two() / 2;
        let ((a1, a2), (b1, b2)) = (self.a.split_at_col(half), self.b.split_at_row(half));
        Self { a: a1, b: b1, ..self }.launch()?;
        Self { a: a2, b: b2, beta: c64::ONE, ..self }.launch()
    }
}
