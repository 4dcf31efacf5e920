//! The sizes that follow from a key and a point: capacities, tiles, registers and local memory.

use latite_device::Features;

use super::parameters::{Key, Parameters};
use crate::kernels::common::*;
use crate::kernels::residence;

/// A key holds an extent up to this as it is, and a larger one as a range.
pub const MAX_EXACT_EXTENT: usize = 192;
/// A kernel that is not exact has at least this capacity, so that all tiny sizes share one.
const MIN_CAPACITY: usize = 32;
/// The fewest steps between the phases of LU that repay storing the tiles and loading them again.
const MIN_PHASE_STEPS: usize = 8;

/// The smallest transaction of global memory.
pub const SECTOR_BYTES: usize = 32;

#[derive(Clone, Copy)]
pub struct Geometry {
    pub key: Key,
    pub parameters: Parameters,
    /// The threads that work together without local memory.
    pub warp: usize,
    /// The capacities: the most rows and columns of A, and columns of X, that the kernel takes.
    pub rows: usize,
    pub cols: usize,
    pub rhs: usize,
}

impl Geometry {
    pub fn new(&parameters: &Parameters, &key: &Key, device: &Info) -> Self {
        let Parameters { exact, columns, .. } = parameters;
        let capacity = |extent: Bucket| match extent.size() {
            size if exact => size,
            size => size.next_power_of_two().max(MIN_CAPACITY),
        };
        let rhs = match key.rhs.size() {
            0 => 0,
            size @ ..=MAX_EXACT_EXTENT if exact => size.div_ceil(size.div_ceil(columns)),
            _ => columns,
        };
        let warp = device.features.warp_size;
        Self { key, parameters, warp, rows: capacity(key.rows), cols: capacity(key.cols), rhs }
    }

    /// Whether the kernel is compiled for just this many rows, columns and right-hand sides.
    pub fn exact_extents(&self) -> [bool; 3] {
        let Key { rows, cols, rhs, .. } = self.key;
        [(rows, self.rows), (cols, self.cols), (rhs, self.rhs)].map(|(extent, capacity)| {
            self.parameters.exact && extent.size() == capacity && capacity <= MAX_EXACT_EXTENT
        })
    }

    /// The threads that share a matrix.
    pub fn matrix_threads(&self) -> usize {
        self.parameters.thread_rows * self.parameters.thread_cols
    }

    /// The matrices of a work-group.
    pub fn group_matrices(&self) -> usize {
        self.parameters.threads / self.matrix_threads()
    }

    /// The warps that the threads of one column span. They communicate through local memory.
    pub fn column_warps(&self) -> usize {
        self.parameters.thread_rows.div_ceil(self.warp)
    }

    pub fn steps(&self) -> usize {
        self.rows.min(self.cols)
    }

    pub fn x_rows(&self) -> usize {
        if self.key.task.is_product() { self.cols } else { self.rows }
    }

    /// A thread's rows, its columns of A, and its columns of X.
    pub fn tile(&self) -> [usize; 3] {
        let Parameters { thread_rows, thread_cols, .. } = self.parameters;
        [
            self.rows.div_ceil(thread_rows),
            self.cols.div_ceil(thread_cols),
            self.rhs.div_ceil(thread_cols),
        ]
    }

    /// The parameter `roll`, but no more than makes a difference.
    pub fn roll(&self) -> usize {
        let ([rows, a_cols, _], task) = (self.tile(), self.key.task);
        let runs = [task.factors().map(|_| a_cols), (task.substitutions() > 0).then_some(rows)];
        self.parameters.roll.min(runs.into_iter().flatten().fold(1, usize::max).next_power_of_two())
    }

    /// How many of a thread's rows a factorization updates in its column `j`, at its column `first`.
    pub fn live_rows(&self, first: usize, j: usize) -> usize {
        let Parameters { thread_rows, thread_cols, .. } = self.parameters;
        let above_lap = |j: usize| (j - j % self.roll()) * thread_cols / thread_rows * thread_rows;
        let finished = match self.key.task.factors() {
            Some(Method::Cholesky) => above_lap(j),
            Some(Method::Qr) => above_lap(first),
            Some(Method::Lu | Method::UnpivotedLu) | None => self
                .later_phases()
                .into_iter()
                .rfind(|&begin| begin <= first * thread_cols)
                .unwrap_or(0),
        };
        self.rows.saturating_sub(finished).div_ceil(thread_rows)
    }

    /// The steps at which LU goes on with shorter tiles, which the rows that are left then fill.
    pub fn later_phases(&self) -> [usize; 3] {
        let Parameters { exact, thread_rows, thread_cols, .. } = self.parameters;
        if !exact || self.rows <= 2 * MIN_PHASE_STEPS {
            return [self.steps(); 3];
        }
        let length = thread_rows.max(thread_cols).max(MIN_PHASE_STEPS);
        let second = ((self.rows - 1) % length + 1).next_multiple_of(thread_cols);
        [0, 1, 2].map(|phases| self.steps().min(second + phases * length))
    }

    /// Whether LU may move its tiles straight to and from global memory. That pays only if each
    /// request is for a whole column.
    pub fn can_bypass(&self) -> bool {
        let Parameters { exact, thread_rows, thread_cols, .. } = self.parameters;
        let has_a_thread_a_row = thread_cols == 1 && (self.rows..=self.warp).contains(&thread_rows);
        let is_long = thread_rows * self.key.computed_bytes() > SECTOR_BYTES;
        exact && self.key.task.factors_lu() && self.rhs == 0 && has_a_thread_a_row && is_long
    }

    /// An estimate of the registers that a thread needs.
    pub fn registers(&self) -> usize {
        let ([rows, a_cols, x_cols], task) = (self.tile(), self.key.task);
        let words = self.key.computed_bytes() / 4;
        let sums = |cols| if task.has_reflectors() { cols + 4 } else { 2 };
        let factoring = task.factors().map_or(0, |_| {
            let tile: usize = (0..a_cols).map(|j| self.live_rows(0, j)).sum();
            (tile + rows + sums(a_cols)) * words + if task.factors_lu() { rows + 8 } else { 0 }
        });
        let column = if task.has_reflectors() { rows } else { rows.min(4) };
        let solving = (rows * x_cols + column + x_cols + 2) * words;
        factoring.max(solving) + self.parameters.spare_registers
    }

    /// The leading dimension for this many rows. An odd one spreads both a row and a column over
    /// the banks.
    pub fn pitch(rows: usize) -> usize {
        rows | 1
    }

    pub fn pivot_row_pitch(&self) -> usize {
        let size = self.key.computed_bytes();
        Self::pitch((self.tile()[1] * size).div_ceil(PACK_BYTES)) * PACK_BYTES / size
    }

    /// An upper bound on the size of the kernels' `Workspace`.
    pub fn workspace_bytes(&self) -> usize {
        let (Key { scalar, task, .. }, [_, a_cols, x_cols]) = (self.key, self.tile());
        let (size, thread_cols, column_warps) =
            (self.key.computed_bytes(), self.parameters.thread_cols, self.column_warps());
        let divisor = 2 * size;
        let candidate =
            (divisor + 2 * scalar.computed().real().size() + size).next_multiple_of(PACK_BYTES);
        let has_divisors = task.substitutions() > 0 || task.factors() == Some(Method::Cholesky);
        let parts = [
            (true, Self::pitch(self.rows) * self.cols * size),
            (true, Self::pitch(self.x_rows()) * x_cols * thread_cols * size),
            (
                task.factors_lu(),
                thread_cols * self.pivot_row_pitch() * size + column_warps * candidate,
            ),
            (has_divisors, self.steps() * divisor),
            (task.has_reflectors(), self.steps() * size),
            (
                task.has_reflectors() && column_warps > 1,
                (a_cols + x_cols) * thread_cols * column_warps * size,
            ),
            (task.has_pivots(), self.steps() * size_of::<i32>()),
            (task.has_pivots() && task.inverts(), self.rhs * size_of::<i32>()),
            (true, size_of::<i32>()),
        ];
        let packs = parts.iter().filter(|part| part.0).map(|part| part.1.div_ceil(PACK_BYTES));
        Self::pitch(packs.sum()) * PACK_BYTES
    }

    pub fn local_bytes(&self) -> usize {
        self.workspace_bytes() * self.group_matrices()
    }

    /// How many work-groups a compute unit can hold. The compiler is asked to leave room for them.
    pub fn resident(&self, device: &Info) -> usize {
        let Features { simd_width, unit_registers, .. } = device.features;
        let threads = self.parameters.threads.next_multiple_of(simd_width);
        // Each quarter of a multiprocessor has its own registers, and gives them out in eights.
        let warps = unit_registers / 4 / (simd_width * self.registers().next_multiple_of(8)) * 4;
        let by_memory = residence::by_memory(device, self.local_bytes());
        (warps * simd_width / threads)
            .min(by_memory)
            .min(residence::by_threads(device, threads))
            .max(1)
    }
}
