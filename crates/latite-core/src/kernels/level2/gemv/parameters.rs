//! The key and the parameters of the product with a vector, their constraints and their model.

use std::fmt;

use latite_device::{Info, Source};
use latite_tune::{Bucket, Constraint, require};

use crate::base::ScalarType;
use crate::kernels::source::{BAND, Defines, ELEMENT, kernel_file};
use crate::kernels::target::WARP;
use crate::kernels::{pack_length, require_group_fits};
use crate::plan::Family;

/// So few steps take less time than a second launch, and are never shared out.
const FEW_STEPS: usize = 4;
/// Beside this many, a tile's start and its sums cost little.
const LONG_STEPS: usize = 8;
/// A tile of more could outlast a watchdog.
const MAX_STEPS: usize = 1024;
/// For each compute unit.
const MANY_TILES: usize = 32;

pub struct Gemv;

/// Which sums are wanted, of a matrix whose columns run along memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Sums {
    Rows,
    Cols,
    Both,
}

impl fmt::Display for Sums {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(["rows", "cols", "both"][*self as usize])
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
        /// The threads of a team, which lie down a column.
        lanes: usize = [2, 4, 8, 16, 32, 64, 128, 256],
        /// The packs that a thread has of a column.
        turns: usize = [1, 2, 4, 8],
        /// Those that a team takes in a step.
        columns: usize = [1, 2, 4, 8],
        /// The most that a thread may use on CUDA.
        registers: usize = [64, 80, 128, 256],
        /// About how many tiles each compute unit gets, from which their width follows.
        tiles: usize = [1, 2, 3, 4, 6, 8, 12, 16, 32, 64],
    }
}

impl Parameters {
    fn own_rows(&self, key: &Key) -> usize {
        self.turns * pack_length(key.scalar, key.aligned)
    }

    pub fn height(&self, key: &Key) -> usize {
        self.lanes * self.own_rows(key)
    }

    fn step_width(&self) -> usize {
        self.threads / self.lanes * self.columns
    }

    /// The columns of a tile, of a batch whose matrices have this many and `strips` rows of tiles in all.
    pub fn span(&self, key: &Key, strips: usize, cols: usize, device: &Info) -> usize {
        let wanted = self.tiles * device.compute_units * if key.triangular { 2 } else { 1 };
        let steps = match cols.div_ceil(self.step_width()) {
            all @ ..=FEW_STEPS => all,
            all => all.div_ceil((wanted / strips).max(1)).min(MAX_STEPS),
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
    const TEXT: &'static [&'static str] = &[ELEMENT, BAND, WARP, kernel_file!("gemv.cl")];
    type Key = Key;
    type Parameters = Parameters;

    fn check(parameters: &Parameters, key: &Key, device: &Info) -> Constraint {
        let Parameters { threads, lanes, turns, columns, .. } = *parameters;
        let own_rows = parameters.own_rows(key);
        require(lanes <= threads, "lanes exceeds threads")?;
        let fits = turns * columns <= 16 && own_rows * columns <= 64 && own_rows <= 32;
        require(fits && threads * turns * columns <= 4096, "a step must fit in registers")?;
        let of_rows = if key.sums == Sums::Cols { 1 } else { threads * own_rows };
        let of_cols = if key.sums == Sums::Rows { 1 } else { threads * columns };
        require_group_fits(device, threads, (of_rows + of_cols + 4) * key.scalar.computed().size())
    }

    fn model(key: &Key, device: &Info) -> Vec<Parameters> {
        let packs = key.rows.size().div_ceil(pack_length(key.scalar, key.aligned));
        // The threads, lanes, turns and columns. Each that a program meets is one more to compile.
        let preferred = match key.sums {
            _ if !device.is_gpu => [16, 8, 1, 2],
            _ if packs <= 16 => [128, 8, 1, 4],
            _ if !key.aligned && key.scalar != ScalarType::C64 => [128, 32, 4, 4],
            Sums::Rows => [128, 32, 2, 4],
            _ if key.scalar.is_half() => [128, 32, 2, 2],
            Sums::Cols if packs >= 512 => [128, 128, 4, 2],
            _ => [256, 32, 4, 2],
        };
        let point = |[threads, lanes, turns, columns]: [usize; 4]| {
            let point = Parameters { threads, lanes, turns, columns, registers: 128, tiles: 1 };
            // Many waves end together, but only a large matrix has them without short tiles. One
            // wave does too, if its tiles are alike.
            let tile_cells = (point.height(key) * point.step_width()).saturating_mul(LONG_STEPS);
            let cells =
                key.rows.size().saturating_mul(key.cols.size()).saturating_mul(key.count.size());
            let is_large = cells / tile_cells >= MANY_TILES * device.compute_units;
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
            .with("LANES", parameters.lanes)
            .with("TURNS", parameters.turns)
            .with("COLUMNS", parameters.columns)
            .with("PACK", pack_length(key.scalar, key.aligned))
            .with("SUMS_ROWS", key.sums != Sums::Cols)
            .with("SUMS_COLS", key.sums != Sums::Rows);
        Some(defines.source("gemv", Self::TEXT))
    }
}
