//! The family's key and parameters, their constraints, and the kernel that they select.

use latite_device::{Info, Kind, Source};
use latite_tune::{Bucket, Constraint, require};

use super::{FORM, Form};
use crate::base::ScalarType;
use crate::kernels::require_group_fits;
use crate::kernels::source::{DIVISOR, Defines, REFLECTOR, kernel_file};
use crate::kernels::target::{GROUP_SYNC, WARP};
use crate::plan::Family;

/// What a thread needs beside its share of a tile.
const SPARE_REGISTERS: usize = 56;

pub struct TwoSided;

latite_tune::key! {
    pub struct Key {
        scalar: ScalarType,
        form: Form,
        rows: Bucket,
        cols: Bucket,
        count: Bucket,
    }
}

latite_tune::parameters! {
    pub struct Parameters {
        /// The steps of a panel. On a GPU, a team has a thread for each.
        width: usize = [2, 4, 8, 16, 32],
        /// Whether a panel is one launch, whose work-groups wait for one another.
        persistent: bool = [false, true],
        threads: usize = [8, 16, 32, 64, 128, 256, 512],
        /// The side of a tile, in widths.
        depth: usize = [1, 2, 3, 4],
    }
}

impl Parameters {
    pub fn tile(&self) -> usize {
        self.width * self.depth
    }

    pub fn teams(&self) -> usize {
        self.threads / self.width
    }

    pub fn dots(&self) -> usize {
        4 * self.width + 1
    }

    /// The most that a tile's sums, the teams' dots or `sum_in_teams` need.
    fn local_cells(&self) -> usize {
        let of_tile = self.tile() * (self.width + 1 + self.teams());
        of_tile.max(self.teams() * self.dots()).max(5 * self.threads)
    }
}

impl Family for TwoSided {
    const NAME: &'static str = "two_sided";
    const TEXT: &'static [&'static str] = &[
        WARP,
        GROUP_SYNC,
        DIVISOR,
        REFLECTOR,
        FORM,
        kernel_file!("crew.h"),
        kernel_file!("product.h"),
        kernel_file!("update.h"),
        kernel_file!("two_sided.cl"),
    ];
    type Key = Key;
    type Parameters = Parameters;

    fn check(parameters: &Parameters, key: &Key, device: &Info) -> Constraint {
        let Parameters { width, persistent, threads, .. } = *parameters;
        let can_wait = device.features.has_cooperative_launches;
        require(!persistent || can_wait, "the work-groups cannot wait for one another")?;
        if device.name.kind == Kind::Cpu {
            return Ok(());
        }
        require(threads >= 2 * width, "there are two teams or more")?;
        require(threads >= device.features.warp_size, "a work-group is whole warps")?;
        let tile = parameters.tile();
        require(
            tile.is_multiple_of(parameters.teams()),
            "the teams share a tile's columns evenly",
        )?;
        let held = tile * tile / threads * key.scalar.size() / 4;
        let available = device.features.register_budget(threads);
        require(held + SPARE_REGISTERS <= available, "a tile must fit in registers")?;
        let tiles = key.rows.size().div_ceil(tile).saturating_mul(key.cols.size().div_ceil(tile));
        require(tiles < 1 << 30, "a tile's number has 30 bits")?;
        let local_bytes = parameters.local_cells() * key.scalar.size();
        require(local_bytes <= device.dynamic_local_bytes, "the sums must fit in local memory")?;
        require_group_fits(device, threads, 0)
    }

    fn idle(_: &Key, device: &Info) -> &'static [&'static str] {
        if device.name.kind == Kind::Cpu { &["persistent", "threads", "depth"] } else { &[] }
    }

    fn model(key: &Key, device: &Info) -> Vec<Parameters> {
        // Small tiles spread a matrix that is in the cache, and large ones keep more loads in flight.
        let halves = if key.form == Form::Tridiagonal { 2 } else { 1 };
        let cells = key.rows.size().saturating_mul(key.cols.size()) / halves;
        let is_large = cells.saturating_mul(key.count.size()) > (1 << 14) * device.compute_units;
        let shapes: &[[usize; 3]] = match device.name.kind {
            // Each step works on all of L and R, which beside a small matrix had better be narrow.
            Kind::Cpu if key.cols.size() <= 512 => &[[4, 64, 1]],
            Kind::Cpu => &[[16, 64, 1]],
            _ if device.compiles_slowly => &[[8, 16, 4], [8, 16, 2]],
            _ if is_large && device.features.warp_size > 1 => {
                &[[32, 512, 4], [32, 256, 3], [32, 256, 2], [16, 128, 2]]
            }
            _ => &[[32, 256, 2], [16, 128, 2], [8, 32, 2], [4, 8, 2]],
        };
        let point = |persistent| {
            move |&[width, threads, depth]: &[usize; 3]| Parameters {
                width,
                persistent,
                threads,
                depth,
            }
        };
        shapes.iter().map(point(true)).chain(shapes.iter().map(point(false))).collect()
    }

    fn source(parameters: &Parameters, key: &Key, device: &Info) -> Option<Source> {
        let defines = Defines::new(key.scalar, parameters, parameters.threads)
            .with("LANES", parameters.width)
            .with("FORM", key.form as usize)
            .with("LOCAL_CELLS", parameters.local_cells());
        let dynamic_local_bytes = parameters.local_cells() * key.scalar.size();
        let source =
            || Source { dynamic_local_bytes, ..defines.source("reduce_panel", Self::TEXT) };
        (device.name.kind != Kind::Cpu).then(source)
    }

    fn is_portable(parameters: &Parameters) -> bool {
        !parameters.persistent
    }
}
