//! Looks for a NaN or an infinity in each matrix, without leaving the device.

use bytemuck::{Pod, Zeroable};
use latite_device::{Info, Source};
use latite_tune::Constraint;

use crate::base::{Result, Scalar, ScalarType};
use crate::kernels::elementwise::rescale::SCALE;
use crate::kernels::host::{self, Storable};
use crate::kernels::launch::Grid;
use crate::kernels::source::{BAND, Defines, ELEMENT, kernel_file};
use crate::kernels::{halving_from, require_group_fits};
use crate::plan::Family;
use crate::trace::Call;
use crate::view::{Band, View};
use crate::with_scalar;

/// On the host, an element takes as long as this many multiply-adds.
const HOST_COST: usize = 16;

pub struct Scanning;

latite_tune::key! {
    pub struct Key {
        scalar: ScalarType,
        is_gated: bool,
    }
}

latite_tune::parameters! {
    pub struct Parameters {
        /// The most cells that a thread takes.
        cells: usize = [1, 4, 16, 64, 256],
        threads: usize = [4, 8, 16, 32, 64, 128, 256, 512],
    }
}

impl Family for Scanning {
    const NAME: &'static str = "scan";
    const TEXT: &'static [&'static str] = &[ELEMENT, BAND, SCALE, kernel_file!("scan.cl")];
    type Key = Key;
    type Parameters = Parameters;

    fn check(parameters: &Parameters, _: &Key, device: &Info) -> Constraint {
        require_group_fits(device, parameters.threads, 0)
    }

    fn model(key: &Key, _: &Info) -> Vec<Parameters> {
        // Gates are mostly shut, and then the fewest threads end soonest.
        let cells = if key.is_gated { 256 } else { 16 };
        halving_from(64).map(|quarter| Parameters { cells, threads: 4 * quarter }).collect()
    }

    fn source(parameters: &Parameters, key: &Key, _: &Info) -> Option<Source> {
        Some(Defines::bare(key.scalar, parameters.threads).source("scan", Self::TEXT))
    }
}

/// The kernel's `Problem`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Problem {
    count: usize,
    lanes: usize,
    first_column: usize,
    is_gated: i32,
    is_transposed: i32,
}

/// A search of some cells of each matrix. Gates and statuses are integers in 1×1 views of `f32`.
#[derive(Clone, Copy)]
pub struct Scan<'a> {
    pub cells: Band<'a>,
    /// The column of the whole matrix at which the cells start.
    pub first_column: usize,
    /// With gates, only a matrix whose gate is not 0 is read. They may be the statuses.
    pub gates: Option<View<'a>>,
}

impl<'a> Scan<'a> {
    pub fn of(cells: impl Into<Band<'a>>) -> Self {
        Self { cells: cells.into(), first_column: 0, gates: None }
    }

    pub fn gated_by(self, gates: View<'a>) -> Self {
        Self { gates: Some(gates), ..self }
    }

    /// Gives a matrix the status of the first column that is not finite, unless it has that of an
    /// earlier one. Other matrices keep their statuses.
    pub fn run(self, statuses: View) -> Result<()> {
        let view = self.cells.view;
        if view.is_empty() {
            return Ok(());
        }
        Call { routine: "scan", shape: &[view.rows(), view.cols()], inputs: &[], output: view }
            .note(String::new);
        let is_transposed = self.cells.runs_along_rows();
        let walked =
            Self { cells: if is_transposed { self.cells.transpose() } else { self.cells }, ..self };
        if !view.device.is_host() {
            return walked.launch(is_transposed, statuses);
        }
        let cells = if self.gates.is_some() { 1 } else { view.rows() * view.cols() };
        host::spread_batch(Scanning::NAME, &view, cells.saturating_mul(HOST_COST), 1, &|matrices| {
            with_scalar!(view.scalar, T => for matrix in matrices {
                // SAFETY: the ranges are disjoint.
                unsafe { walked.on_host::<T>(is_transposed, statuses, matrix) }
            });
        })
    }

    fn launch(self, is_transposed: bool, statuses: View) -> Result<()> {
        let Self { cells: band @ Band { view, .. }, first_column, gates } = self;
        let (device, scalar, count) = (view.device, view.scalar, view.count());
        let (is_gated, gates) = (gates.is_some(), gates.unwrap_or(statuses));
        device.with_plan::<Scanning, _>(Key { scalar, is_gated }, |plan| {
            let Parameters { cells, threads } = plan.parameters;
            let lanes = (view.rows() * view.cols()).div_ceil(cells);
            let [is_gated, is_transposed] = [is_gated, is_transposed].map(i32::from);
            let groups = (count * lanes).div_ceil(threads);
            // SAFETY: these are the kernel's parameters, and it stays within the views.
            unsafe {
                plan.launch(
                    device,
                    Grid { groups, scalar, multiply_adds: 0, elements_moved: cells * threads },
                    &[
                        &Problem { count, lanes, first_column, is_gated, is_transposed },
                        &band,
                        &gates.memory,
                        &gates.strides(),
                        &statuses.memory,
                        &statuses.strides(),
                    ],
                )
            }
        })
    }

    /// # Safety
    /// This call alone uses the matrix's gate and status.
    #[inline(always)]
    unsafe fn on_host<T: Storable>(&self, is_transposed: bool, statuses: View, matrix: usize) {
        let integer = |view: View| view.address::<f32>(matrix, 0, 0).cast::<u32>();
        // SAFETY: the gates have a cell for the matrix.
        if self.gates.is_some_and(|gates| unsafe { *integer(gates) } == 0) {
            return;
        }
        let first_of_line = |col| {
            // SAFETY: the cell is in the band.
            let entry = |row| unsafe { host::band_entry::<T>(&self.cells, matrix, row, col) };
            let row = self.cells.rows_of(col).find(|&row| !entry(row).to_c64().is_finite())?;
            Some(self.first_column + if is_transposed { row } else { col })
        };
        if let Some(column) = (0..self.cells.cols()).filter_map(first_of_line).min() {
            let (status, code) = (integer(statuses), !(column.min(i32::MAX as usize - 1) as u32));
            // SAFETY: the statuses have a cell for the matrix. `scan.cl` explains their order.
            unsafe { *status = code.max(*status) };
        }
    }
}
