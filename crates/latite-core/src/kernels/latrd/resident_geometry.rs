//! The resident panels' parameters, and the room that a point takes.

use super::Form;
use crate::kernels::common::*;

pub const WIDTHS: [usize; 4] = [4, 8, 16, 32];
/// The distance between the rows of R in the bidiagonal form, which limits its width.
pub const SLOTS: usize = 32;
/// The columns of a block of the Hermitian product.
const BLOCK_COLS: usize = 8;
/// The bytes of A that a lane has in flight.
const LANE_BYTES: usize = 128;
const MAX_THREAD_ROWS: usize = 16;
/// The registers that a thread needs beside its share of A and of the product.
const SPARE_REGISTERS: usize = 56;

latite_tune::parameters! {
    pub struct Parameters {
        /// Whether the family is used. Tuning this for each key finds the cross-over to `two_sided`.
        enabled: bool = [false, true],
        /// The columns of a panel.
        width: usize = WIDTHS if |point| point.enabled,
        threads: usize = [16, 32, 128, 256, 512] if |point| point.enabled,
    }
}

/// A point at one height.
pub struct Geometry<'a> {
    pub point: Parameters,
    pub scalar: ScalarType,
    pub form: Form,
    pub rows: usize,
    pub device: &'a Info,
}

impl Geometry<'_> {
    fn is_hermitian(&self) -> bool {
        self.form == Form::Tridiagonal
    }

    fn lanes(&self) -> usize {
        self.device.features.warp_size
    }

    pub fn warps(&self) -> usize {
        self.point.threads / self.lanes()
    }

    /// The rows of a block of the Hermitian product.
    fn band(&self) -> usize {
        (self.lanes() * LANE_BYTES / BLOCK_COLS / self.scalar.size()).max(BLOCK_COLS)
    }

    /// The distance between two vectors.
    pub fn pitch(&self) -> usize {
        self.rows.next_multiple_of(self.band())
    }

    /// The sums that a work-group sends in a step.
    pub fn message(&self) -> usize {
        self.pitch() + if self.is_hermitian() { 0 } else { SLOTS + 2 }
    }

    /// The rows of A that a lane holds. Near heights share a kernel.
    pub fn lane_rows(&self) -> usize {
        (if self.is_hermitian() { self.band() } else { self.pitch().next_power_of_two() })
            / self.lanes()
    }

    /// The columns of A that a lane holds.
    pub fn at_once(&self) -> usize {
        (LANE_BYTES / (self.lane_rows() * self.scalar.size())).clamp(1, 4)
    }

    pub fn thread_rows(&self) -> usize {
        let extras = self.message() - self.pitch();
        (self.pitch().next_power_of_two() + extras).div_ceil(self.point.threads)
    }

    /// The pieces of work in a pass over a matrix with so many columns. A warp takes one at a time.
    pub fn blocks(&self, cols: usize) -> usize {
        if !self.is_hermitian() {
            return cols.div_ceil(self.at_once());
        }
        let above_last = self.pitch() / self.band() - 1;
        above_last * self.pitch() / (2 * BLOCK_COLS) + cols.div_ceil(BLOCK_COLS)
    }

    /// The size of the kernel's `Workspace`.
    pub fn local_elements(&self) -> usize {
        let (width, warps) = (self.point.width, self.warps());
        let sums = match self.is_hermitian() {
            true => warps * self.band() + self.pitch() + self.blocks(self.rows) * BLOCK_COLS,
            false => warps * self.message() + 2 * SLOTS,
        };
        2 * width * (self.pitch() + 2) + 2 * (warps + 1) + sums
    }

    pub fn check(&self) -> Constraint {
        let (Parameters { width, threads, .. }, size) = (self.point, self.scalar.size());
        require(threads >= self.lanes(), "a work-group is whole warps")?;
        require(self.is_hermitian() || 2 * width <= SLOTS, "a row of R must fit in a warp")?;
        let held = if self.is_hermitian() { BLOCK_COLS } else { self.at_once() + 1 };
        let registers = held * self.lane_rows() * size / 4 + SPARE_REGISTERS;
        let fits = registers <= self.device.features.register_budget(threads)
            && self.thread_rows() <= MAX_THREAD_ROWS;
        require(fits, "a thread's rows must fit in registers")?;
        let bytes = self.local_elements() * size;
        require(bytes <= self.device.dynamic_local_bytes, "the vectors must fit in local memory")?;
        require_group_fits(self.device, threads, 0)
    }
}
