//! The family's parameters, and the room that a point takes.

use crate::kernels::common::*;
use crate::kernels::residence;
pub use crate::kernels::small::problem::Key;
use crate::kernels::small::task::Task;

/// The rows of a strip, and the reflectors of a block.
pub const SIDE: usize = 16;
pub const THREADS: [usize; 9] = [32, 64, 96, 128, 160, 192, 256, 384, 512];

latite_tune::parameters! {
    pub struct Parameters {
        /// Whether the family is used. Over the keys, this is the cross-over from `on_chip`, and to
        /// the blocked algorithms.
        enabled: bool = [false, true],
        /// The columns of a panel. More read the earlier ones less often, and leave room for fewer
        /// work-groups.
        width: usize = [16, 32, 48, 64] if Self::is_enabled,
        /// The earlier columns that one update takes.
        depth: usize = [16, 32] if Self::is_enabled,
        threads: usize = THREADS if Self::is_enabled,
        /// The registers that a thread must get. Fewer let more work-groups be resident.
        registers: usize = [64, 80, 96, 128, 168, 255] if Self::is_enabled,
    }
}

impl Parameters {
    fn is_enabled(&self) -> bool {
        self.enabled
    }
}

/// A point at a key, on a device.
pub struct Geometry<'a> {
    pub parameters: Parameters,
    pub key: Key,
    pub device: &'a Info,
}

impl Geometry<'_> {
    pub fn row_capacity(&self) -> usize {
        self.key.rows.size().next_multiple_of(SIDE)
    }

    /// The rows that a thread holds in its registers while columns are factored.
    pub fn thread_rows(&self) -> usize {
        match self.key.task {
            Task::Factor(Method::Lu) => self.key.rows.size().div_ceil(self.parameters.threads),
            Task::Factor(Method::Qr) => {
                self.key.rows.size().div_ceil(self.device.features.warp_size)
            }
            _ => 1,
        }
    }

    /// QR keeps a block of reflectors beside the panel. The padding spares a fragment any conflict
    /// of banks.
    pub fn pitch(&self) -> usize {
        self.parameters.width + usize::from(self.key.task.has_reflectors()) * SIDE + 4
    }

    /// The panel, and what follows it: tables of homes, and a solve's divisors.
    pub fn panel_elements(&self) -> usize {
        let Key { scalar, task, cols, .. } = self.key;
        let row_bytes = match task {
            Task::Factor(Method::Lu) => {
                cols.size().min(self.key.rows.size()).div_ceil(self.parameters.width)
                    * size_of::<i16>()
            }
            Task::Factor(_) => 0,
            _ => 2 * scalar.size() + usize::from(task.has_pivots()) * 2 * size_of::<i16>(),
        };
        let rows = self.row_capacity();
        rows * self.pitch() + (rows * row_bytes).div_ceil(scalar.size())
    }

    /// A bound on the local memory that the kernel declares.
    pub fn declared_bytes(&self) -> usize {
        let (Parameters { width, depth, threads, .. }, size) =
            (self.parameters, self.key.scalar.size());
        let (warps, step) = (threads / self.device.features.warp_size, 2 * depth * self.pitch());
        match self.key.task {
            Task::Factor(Method::Cholesky) => 128,
            Task::Factor(Method::Lu) => {
                (step + 2 * warps * 10) * size + 64 * warps + 4 * width + 48
            }
            Task::Factor(_) => {
                ((SIDE * self.pitch()).max(2 * self.key.rows.size().next_multiple_of(32)) + SIDE)
                    * size
                    + 16
            }
            _ => step * size,
        }
    }

    /// The work-groups that a compute unit has room for.
    pub fn resident(&self) -> usize {
        let Parameters { threads, registers, .. } = self.parameters;
        let bytes = self.panel_elements() * self.key.scalar.size() + self.declared_bytes();
        let by_memory = residence::by_memory(self.device, bytes);
        by_memory.min(self.device.features.unit_registers / (threads * registers))
    }

    pub fn check(&self) -> Constraint {
        let Parameters { width, depth, threads, registers, .. } = self.parameters;
        let Key { scalar, task, .. } = self.key;
        require(width.is_multiple_of(depth), "a panel must be whole steps of the substitution")?;
        require(threads >= width, "each column of a panel needs a thread")?;
        require(self.resident() > 0, "a work-group must fit on a compute unit")?;
        // These are in words of 32 bits: a lane's share of a strip's sums and of L, or a thread's rows.
        let words = |elements: usize| elements * scalar.size() / 4;
        let sums = width * if scalar.is_complex() { 2 } else { 1 };
        let needed = 24
            + match task {
                Task::Factor(Method::Qr) => {
                    let lanes = self.device.features.simd_width;
                    let columns = SIDE.div_ceil(threads / lanes) + 1;
                    words(self.key.rows.size().div_ceil(lanes) * columns)
                }
                _ => (sums + words(depth / 2)).max(words(8 * (self.thread_rows() + 1))),
            };
        require(needed <= registers, "a strip or a thread's rows must fit in registers")?;
        require_group_fits(self.device, threads, self.declared_bytes())
    }
}
