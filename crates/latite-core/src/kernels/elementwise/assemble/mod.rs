//! Builds a matrix by regions: an identity, a triangle with its zeros, or a weighted copy.

use bytemuck::{Pod, Zeroable};
use latite_device::{Info, Source};
use latite_tune::{Bucket, Constraint};

use crate::base::{Result, ScalarType};
use crate::kernels::host::{self, Element};
use crate::kernels::launch::Grid;
use crate::kernels::source::{Defines, kernel_file};
use crate::kernels::{halving_from, require_group_fits};
use crate::plan::Family;
use crate::view::View;
use crate::with_scalar;

/// On the host, an element takes as long as this many multiply-adds.
const HOST_COST: usize = 16;

pub struct Assemble;

latite_tune::key! {
    pub struct Key {
        scalar: ScalarType,
        elements: Bucket,
    }
}

latite_tune::parameters! {
    pub struct Parameters {
        /// Those of a thread.
        cells: usize = [1, 2, 4, 8],
        threads: usize = [4, 8, 16, 32, 64, 128, 256, 512],
    }
}

impl Family for Assemble {
    const NAME: &'static str = "assemble";
    const TEXT: &'static [&'static str] = &[kernel_file!("assemble.cl")];
    type Key = Key;
    type Parameters = Parameters;

    fn check(parameters: &Parameters, _: &Key, device: &Info) -> Constraint {
        require_group_fits(device, parameters.threads, 0)
    }

    fn model(_: &Key, _: &Info) -> Vec<Parameters> {
        halving_from(64).map(|quarter| Parameters { cells: 4, threads: 4 * quarter }).collect()
    }

    fn source(parameters: &Parameters, key: &Key, _: &Info) -> Option<Source> {
        Some(
            Defines::new(key.scalar, parameters, parameters.threads).source("assemble", Self::TEXT),
        )
    }
}

/// What a region of the target gets. The order is that of the kernel's constants.
#[derive(Clone, Copy, PartialEq)]
pub enum Fill {
    Keep,
    Copy,
    Zero,
    One,
}

/// The kernel's `Problem`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Problem {
    extents: [usize; 3],
    fills: [i32; 3],
    conjugates: i32,
    is_weighted: i32,
    conjugates_weights: i32,
}

#[derive(Clone, Copy)]
pub struct Assembly<'a> {
    /// Below, on and above the diagonal.
    pub fills: [Fill; 3],
    /// It may be the target, or its transpose if no cell that is read is also written by another.
    pub from: View<'a>,
    /// They multiply what is copied, cell by cell.
    pub weights: Option<View<'a>>,
    pub to: View<'a>,
}

impl<'a> Assembly<'a> {
    pub fn new(fills: [Fill; 3], from: View<'a>, to: View<'a>) -> Self {
        Self { fills, from, weights: None, to }
    }

    pub fn identity(to: View<'a>) -> Self {
        Self::new([Fill::Zero, Fill::One, Fill::Zero], to, to)
    }

    pub fn run(self) -> Result<()> {
        let Self { mut fills, from, weights, to } = self;
        let is_transposed = to.layout.runs_along_rows();
        if is_transposed {
            fills.reverse();
        }
        let normalised = |view: View<'a>| {
            (if is_transposed { view.transpose() } else { view }).conjugate_if(to.is_conjugated)
        };
        let assembly = Self {
            fills,
            from: normalised(from),
            weights: weights.map(normalised),
            to: normalised(to),
        };
        if to.is_empty() {
            Ok(())
        } else if to.device.is_host() {
            assembly.on_host()
        } else {
            assembly.launch()
        }
    }

    fn launch(self) -> Result<()> {
        let (Self { from, to, .. }, weights) = (self, self.weights.unwrap_or(self.from));
        let (scalar, elements) = (to.scalar, to.layout.elements());
        let problem = Problem {
            extents: [to.rows(), to.cols(), to.count()],
            fills: self.fills.map(|fill| fill as i32),
            conjugates: from.is_conjugated.into(),
            is_weighted: self.weights.is_some().into(),
            conjugates_weights: weights.is_conjugated.into(),
        };
        to.device.with_plan::<Assemble, _>(Key { scalar, elements: Bucket::of(elements) }, |plan| {
            let cells = plan.parameters.cells * plan.parameters.threads;
            let groups = elements.div_ceil(cells);
            let grid = Grid { groups, scalar, multiply_adds: cells, elements_moved: 3 * cells };
            let [from_strides, weight_strides, to_strides] =
                &[from, weights, to].map(|view| view.strides());
            // SAFETY: these are the kernel's parameters, and it stays within the views.
            unsafe {
                plan.launch(
                    to.device,
                    grid,
                    &[
                        &problem,
                        &from.memory,
                        from_strides,
                        &weights.memory,
                        weight_strides,
                        &to.memory,
                        to_strides,
                    ],
                )
            }
        })
    }

    fn on_host(self) -> Result<()> {
        let to = self.to;
        let work = (to.rows() * to.cols()).saturating_mul(HOST_COST);
        host::spread(Assemble::NAME, &to, work, |threads| threads, &|matrix, piece| {
            for col in piece.share(to.cols(), 1) {
                // SAFETY: the pieces are disjoint.
                with_scalar!(to.scalar, T => unsafe { self.fill_column::<T>(matrix, col) });
            }
        })
    }

    /// # Safety
    /// This call alone writes the column.
    unsafe fn fill_column<T: Element>(&self, matrix: usize, col: usize) {
        let rows = self.to.rows();
        let regions = [col + 1..rows, col..rows.min(col + 1), 0..col.min(rows)];
        let cells = |view: View| {
            let (first, step) = (view.address::<T>(matrix, 0, col), view.layout.row_stride);
            move |row: usize| first.wrapping_offset(row as isize * step)
        };
        let reader = |view: View| {
            let cell = cells(view);
            // SAFETY: it is a cell of the view, and none that is read is another's to write.
            move |row| unsafe { *cell(row) }.conjugate_if(view.is_conjugated)
        };
        let (target, from, weights) = (cells(self.to), reader(self.from), self.weights.map(reader));
        // SAFETY: it is a cell of the column.
        let write = |row, value| unsafe { *target(row) = value };
        for (fill, region) in self.fills.into_iter().zip(regions) {
            match (fill, &weights) {
                (Fill::Keep, _) => {}
                (Fill::Zero, _) => region.for_each(|row| write(row, T::ZERO)),
                (Fill::One, _) => region.for_each(|row| write(row, T::ONE)),
                (Fill::Copy, None) => region.for_each(|row| write(row, from(row))),
                (Fill::Copy, Some(weight)) => {
                    region.for_each(|row| write(row, weight(row) * from(row)))
                }
            }
        }
    }
}

/// Makes the diagonal real, as that of a Hermitian matrix is.
pub fn clear_imaginary_diagonal(a: View) -> Result<()> {
    if !a.scalar.is_complex() {
        return Ok(());
    }
    let imaginary = a.diagonal().imaginary_parts();
    Assembly::new([Fill::Zero; 3], imaginary, imaginary).run()
}
