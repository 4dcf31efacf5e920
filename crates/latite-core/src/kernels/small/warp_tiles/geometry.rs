//! The family's parameters, and the room that a point takes.

use crate::kernels::common::*;
use crate::kernels::residence;
pub use crate::kernels::small::problem::Key;
use crate::kernels::small::task::Task;

/// The rows and columns of a tile.
pub const SIDE: usize = 8;
/// A taller column of tiles leaves too few registers, and takes too long to compile.
pub const MAX_ROWS: usize = 160;
pub const REGISTERS: [usize; 7] = [64, 72, 80, 96, 128, 168, 255];
/// The registers that a thread needs beside its tiles.
const BOOKKEEPING_REGISTERS: usize = 40;
/// A first call is to wait under two seconds, on a slower core than that of the estimate.
const MAX_COMPILE_SECONDS: f64 = 1.25;

latite_tune::parameters! {
    pub struct Parameters {
        /// Whether the family is used. Over the keys, this is the cross-over from `on_chip`, and to
        /// `left_looking`.
        enabled: bool = [false, true],
        /// The warps that share a solve's factors, or that take turns in QR.
        warps: usize = [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16] if Self::is_enabled,
        /// The columns of tiles of X that a warp has.
        rhs_tiles: usize = [1, 2] if Self::is_enabled,
        /// The registers that a thread must get. Fewer let more work-groups be resident.
        registers: usize = REGISTERS if Self::is_enabled,
    }
}

impl Parameters {
    fn is_enabled(&self) -> bool {
        self.enabled
    }
}

/// The size of a column of tiles, in tiles of `f64`. Single precision is widened, and is no smaller.
pub fn column_words(key: Key) -> usize {
    key.rows.size().div_ceil(SIDE) * key.scalar.size().max(8) / 8
}

/// A point at a key, on a device.
pub struct Geometry<'a> {
    pub parameters: Parameters,
    pub key: Key,
    pub device: &'a Info,
}

impl Geometry<'_> {
    /// The tiles down and across A.
    pub fn tiles(&self) -> [usize; 2] {
        [self.key.rows, self.key.cols].map(|extent| extent.size().div_ceil(SIDE))
    }

    fn triangle_tiles(&self) -> usize {
        let [down, across] = self.tiles();
        (0..across).map(|col| down.saturating_sub(col)).sum()
    }

    fn factors(&self) -> bool {
        self.key.task.factors().is_some()
    }

    pub fn threads(&self) -> usize {
        let is_lone = matches!(self.key.task, Task::Factor(Method::Lu | Method::Cholesky));
        self.device.features.simd_width * if is_lone { 1 } else { self.parameters.warps }
    }

    /// The columns of tiles of X that a warp has.
    pub fn rhs_tiles(&self) -> usize {
        if self.factors() { 0 } else { self.parameters.rhs_tiles }
    }

    /// The columns that a work-group writes.
    pub fn group_cols(&self) -> usize {
        SIDE * if self.factors() {
            self.tiles()[1]
        } else {
            self.parameters.warps * self.rhs_tiles()
        }
    }

    /// The columns of tiles that share one copy of QR's steps, which bounds the time to compile them.
    pub fn roll(&self) -> usize {
        match column_words(self.key) {
            ..=6 => 1,
            words => words.div_ceil(4),
        }
    }

    /// The most rows that a lane has while LU factors a column of tiles.
    pub fn thread_rows(&self) -> usize {
        self.key.rows.size().div_ceil(self.device.features.simd_width)
    }

    /// A bound on the size of the kernel's `Workspace`.
    pub fn workspace_bytes(&self) -> usize {
        let (Key { scalar, task, .. }, [down, _]) = (self.key, self.tiles());
        let (size, rows, triangle) =
            (scalar.size(), SIDE * down, SIDE * SIDE * self.triangle_tiles());
        let rest = match task {
            Task::Factor(Method::Cholesky) => 0,
            Task::Factor(Method::Qr) => (triangle + 2 * SIDE) * size,
            Task::Factor(_) => {
                let candidates = 2 * self.threads() / self.device.features.warp_size;
                let ballots = candidates * ((SIDE + 2) * size + 48);
                (triangle + SIDE * (rows + 4 + down)) * size
                    + ballots
                    + (rows + SIDE) * size_of::<i32>()
            }
            Task::Reflect => (triangle + 2 * rows) * size,
            _ => task.substitutions() * (triangle + 2 * rows) * size + 2 * rows * size_of::<i16>(),
        };
        rest + PACK_BYTES
    }

    /// An estimate of the registers that a thread needs.
    pub fn needed_registers(&self) -> usize {
        let down = self.tiles()[0];
        let elements = match self.key.task {
            Task::Factor(Method::Cholesky) => 2 * self.triangle_tiles(),
            Task::Factor(Method::Qr) => 5 * down,
            Task::Factor(_) => (2 * down + 10).max(SIDE * (self.thread_rows() + 1)),
            Task::Reflect => 2 * down * (self.rhs_tiles() + 1),
            _ => 2 * down * self.rhs_tiles() + 8,
        };
        elements * self.key.scalar.size().max(8) / 4 + BOOKKEEPING_REGISTERS
    }

    /// An estimate of the seconds that NVRTC needs, which grow with the tiles that are unrolled.
    fn compile_seconds(&self) -> f64 {
        let Key { scalar, task, .. } = self.key;
        let per_tile = match task {
            Task::Factor(Method::Cholesky) => 0.02,
            Task::Factor(Method::Qr) => 0.0072,
            Task::Factor(_) => return 0.02 * self.triangle_tiles() as f64,
            _ => 0.0042 * (self.rhs_tiles() * task.substitutions().max(1)) as f64,
        };
        let widening = if scalar.is_double() { 1.0 } else { 1.3 };
        self.triangle_tiles() as f64
            * per_tile
            * widening
            * if scalar.is_complex() { 2.6 } else { 1.0 }
    }

    /// The work-groups that a compute unit has room for.
    pub fn resident(&self) -> usize {
        let by_memory = residence::by_memory(self.device, self.workspace_bytes());
        let by_registers =
            self.device.features.unit_registers / (self.threads() * self.parameters.registers);
        by_memory.min(by_registers).min(residence::by_threads(self.device, self.threads()))
    }

    pub fn check(&self) -> Constraint {
        require(self.resident() > 0, "a work-group must fit on a compute unit")?;
        if self.key.task == Task::Factor(Method::Qr) {
            require(self.parameters.warps <= 2, "at most two warps take turns in QR")?;
        }
        let works_alone = !self.factors() || self.threads() == self.device.features.simd_width;
        require(
            works_alone || !self.device.features.are_emulated,
            "emulated warps cannot take turns in QR",
        )?;
        let fits = self.needed_registers() <= self.parameters.registers + 16;
        require(fits, "a warp's tiles must fit in registers")?;
        require(
            self.compile_seconds() <= MAX_COMPILE_SECONDS,
            "the unrolled tiles would compile slowly",
        )?;
        require_group_fits(self.device, self.threads(), 0)
    }
}
