//! The key and the parameters of the product with a vector, their constraints and their model.

use crate::kernels::common::*;

/// This many steps take less time than a second launch, so one tile takes them all.
const FEW_STEPS: usize = 4;
/// In a tile of this many steps, the start and the final sums cost little.
const LONG_STEPS: usize = 8;
/// A tile of more steps could outlast a watchdog.
const MAX_STEPS: usize = 1024;
/// The tiles that each compute unit gets of a large matrix.
const MANY_TILES: usize = 32;

pub struct Gemv;

named_enum! {
    /// Which sums are wanted, of a matrix whose columns run along memory.
    pub enum Sums {
        Rows = "rows",
        Cols = "cols",
        Both = "both",
    }
}

latite_tune::key! {
    pub struct Key {
        scalar: ScalarType,
        sums: Sums,
        /// Whether the columns can be read in aligned packs.
        aligned: bool,
        triangular: bool,
        rows: Bucket,
        cols: Bucket,
        count: Bucket,
    }
}

latite_tune::parameters! {
    pub struct Parameters {
        threads: usize = [4, 8, 16, 32, 64, 128, 256, 512],
        /// The threads that share a column.
        threads_down: usize = [2, 4, 8, 16, 32, 64, 128, 256],
        /// The packs that a thread loads from each column.
        packs: usize = [1, 2, 4, 8],
        /// The columns that a thread takes in a step.
        columns: usize = [1, 2, 4, 8],
        /// The most registers that a thread may use, where the compiler takes a limit.
        registers: usize = [64, 80, 128, 256],
        /// About how many tiles each compute unit gets, from which their width follows.
        tiles: usize = [1, 2, 3, 4, 6, 8, 12, 16, 32, 64],
    }
}

impl Parameters {
    fn own_rows(&self, key: &Key) -> usize {
        self.packs * pack_length(key.scalar, key.aligned)
    }

    pub fn height(&self, key: &Key) -> usize {
        self.threads_down * self.own_rows(key)
    }

    fn step_width(&self) -> usize {
        self.threads / self.threads_down * self.columns
    }

    /// The columns of a tile, for a batch that has `cols` columns in each matrix and `tile_rows` rows
    /// of tiles in all.
    pub fn span(&self, key: &Key, tile_rows: usize, cols: usize, device: &Info) -> usize {
        let wanted = self.tiles * device.compute_units * if key.triangular { 2 } else { 1 };
        let steps = match cols.div_ceil(self.step_width()) {
            all @ ..=FEW_STEPS => all,
            all => all.div_ceil((wanted / tile_rows).max(1)).min(MAX_STEPS),
        };
        steps * self.step_width()
    }

    /// The work-groups that a multiprocessor has registers for.
    fn resident(&self, device: &Info) -> usize {
        (device.features.unit_registers / self.registers / self.threads).clamp(1, 16)
    }
}

impl Family for Gemv {
    const NAME: &'static str = "gemv";
    const TEXT: &'static [&'static str] =
        &[ELEMENT, BAND, WARP, Problem::TEXT, kernel_file!("gemv.cl")];
    type Key = Key;
    type Parameters = Parameters;

    fn check(parameters: &Parameters, key: &Key, device: &Info) -> Constraint {
        let Parameters { threads, threads_down, packs, columns, .. } = *parameters;
        let own_rows = parameters.own_rows(key);
        require(threads_down <= threads, "threads_down exceeds threads")?;
        let fits = packs * columns <= 16 && own_rows * columns <= 64 && own_rows <= 32;
        require(fits && threads * packs * columns <= 4096, "a step must fit in registers")?;
        let of_rows = if key.sums == Sums::Cols { 1 } else { threads * own_rows };
        let of_cols = if key.sums == Sums::Rows { 1 } else { threads * columns };
        require_group_fits(device, threads, (of_rows + of_cols + 4) * key.scalar.computed().size())
    }

    fn model(key: &Key, device: &Info) -> Vec<Parameters> {
        let column_packs = key.rows.size().div_ceil(pack_length(key.scalar, key.aligned));
        // A shape is [threads, threads_down, packs, columns]. They are few, since each must be compiled.
        let preferred = match key.sums {
            _ if !device.is_gpu => [16, 8, 1, 2],
            _ if column_packs <= 16 => [128, 8, 1, 4],
            _ if !key.aligned && key.scalar != ScalarType::C64 => [128, 32, 4, 4],
            Sums::Rows => [128, 32, 2, 4],
            _ if key.scalar.is_half() => [128, 32, 2, 2],
            Sums::Cols if column_packs >= 512 => [128, 128, 4, 2],
            _ => [256, 32, 4, 2],
        };
        let point = |[threads, threads_down, packs, columns]: [usize; 4]| {
            let point =
                Parameters { threads, threads_down, packs, columns, registers: 128, tiles: 1 };
            // The compute units end together after many waves, which only a large matrix fills with
            // long tiles, or after one wave of equal tiles.
            let tile_elements = (point.height(key) * point.step_width()).saturating_mul(LONG_STEPS);
            let elements =
                key.rows.size().saturating_mul(key.cols.size()).saturating_mul(key.count.size());
            let is_large = elements / tile_elements >= MANY_TILES * device.compute_units;
            let tiles = match (is_large, key.triangular) {
                (true, _) => MANY_TILES,
                (false, true) => 2 * point.resident(device),
                (false, false) => point.resident(device),
            };
            Parameters { tiles, ..point }
        };
        [preferred, [64, 32, 1, 2], [4, 4, 1, 1]].map(point).into()
    }

    fn source(parameters: &Parameters, key: &Key, device: &Info) -> Option<Source> {
        let defines = Defines::bare(key.scalar, parameters.threads)
            .with("RESIDENT", parameters.resident(device))
            .with("THREADS_DOWN", parameters.threads_down)
            .with("PACKS", parameters.packs)
            .with("COLUMNS", parameters.columns)
            .with("PACK", pack_length(key.scalar, key.aligned))
            .with("SUMS_ROWS", key.sums != Sums::Cols)
            .with("SUMS_COLS", key.sums != Sums::Rows);
        Some(defines.source("gemv", Self::TEXT))
    }
}

c_struct! {
    pub(super) struct Problem {
        /// The columns of a tile.
        pub span: usize,
        /// Whether each tile has whole sums, and so writes y itself.
        pub is_final: i32,
        pub conjugates_mirror: i32,
    }
}
