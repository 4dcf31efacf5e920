//! The key and the parameters of the product with a vector, their constraints and their model.

use std::fmt;

use latite_device::{Info, Source};
use latite_tune::{Bucket, Constraint, require};

use crate::ScalarType;
use crate::device::Family;
use crate::kernels::source::{BAND, Defines, ELEMENT, WARP, kernel_file};
use crate::kernels::{pack_length, require_group_fits};

/// The model gives each compute unit about this many tiles, so that the last ones end together.
const TILES_PER_UNIT: usize = 32;

/// Of a multiprocessor.
const UNIT_REGISTERS: usize = 65_536;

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
        /// Those of a tile.
        steps: usize = [1, 2, 4, 8, 16, 32, 64, 128],
    }
}

impl Parameters {
    fn own_rows(&self, key: &Key) -> usize {
        self.turns * pack_length(key.scalar, key.aligned)
    }

    /// The rows and the columns of a tile.
    pub fn tile(&self, key: &Key) -> [usize; 2] {
        [self.lanes * self.own_rows(key), self.threads / self.lanes * self.columns * self.steps]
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
            Sums::Rows => [128, 32, 2, 4],
            Sums::Cols if packs >= 512 => [128, 128, 4, 2],
            _ if key.scalar.is_half() => [128, 32, 2, 2],
            _ => [128, 32, 4, 2],
        };
        let point = |[threads, lanes, turns, columns]: [usize; 4]| {
            let point = Parameters { threads, lanes, turns, columns, registers: 128, steps: 1 };
            let [height, width] = point.tile(key);
            let across = key.cols.size().div_ceil(width);
            let tiles = key.rows.size().div_ceil(height).saturating_mul(across);
            let each = tiles.saturating_mul(key.count.size())
                / (TILES_PER_UNIT * device.compute_units * if key.triangular { 2 } else { 1 });
            // A few more steps take less time than a second launch.
            let steps = if across <= 8 { 8 } else { each.clamp(2, 128).next_power_of_two() };
            Parameters { steps, ..point }
        };
        [preferred, [64, 32, 1, 2], [4, 4, 1, 1]].map(point).into()
    }

    fn source(parameters: &Parameters, key: &Key, _: &Info) -> Option<Source> {
        let defines = Defines::bare(key.scalar, parameters.threads)
            .with(
                "RESIDENT",
                (UNIT_REGISTERS / parameters.registers / parameters.threads).clamp(1, 16),
            )
            .with("LANES", parameters.lanes)
            .with("TURNS", parameters.turns)
            .with("COLUMNS", parameters.columns)
            .with("PACK", pack_length(key.scalar, key.aligned))
            .with("SUMS_ROWS", key.sums != Sums::Cols)
            .with("SUMS_COLS", key.sums != Sums::Rows);
        Some(defines.source("gemv", Self::TEXT))
    }
}
