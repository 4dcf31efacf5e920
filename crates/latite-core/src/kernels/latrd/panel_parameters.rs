//! The panel's key and parameters, their constraints, and the kernel that they select.

use super::{FORM, Form};
use crate::kernels::common::*;

/// The registers that a thread needs beside its share of a tile.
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
        /// The columns of a panel. On a GPU, this many adjacent threads form a segment.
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

    pub fn segments(&self) -> usize {
        self.threads / self.width
    }

    /// The dot products of an iteration: one with each column of L and of R, and one for the norm.
    pub fn dots(&self) -> usize {
        4 * self.width + 1
    }

    /// The local memory that the kernel needs: enough for a tile's sums, for the segments' dot
    /// products, and for `sum_in_segments`.
    fn local_elements(&self) -> usize {
        let of_tile = self.tile() * (self.width + 1 + self.segments());
        of_tile.max(self.segments() * self.dots()).max(5 * self.threads)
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
        Panel::TEXT,
        kernel_file!("panel_groups.h"),
        kernel_file!("panel_product.h"),
        kernel_file!("panel_update.h"),
        kernel_file!("panel.cl"),
    ];
    const COMPILE_MS: usize = 400;
    type Key = Key;
    type Parameters = Parameters;

    fn check(parameters: &Parameters, key: &Key, device: &Info) -> Constraint {
        let Parameters { width, persistent, threads, .. } = *parameters;
        let can_wait = device.features.has_cooperative_launches;
        require(!persistent || can_wait, "the work-groups cannot wait for one another")?;
        if device.name.kind == Kind::Cpu {
            return Ok(());
        }
        require(threads >= 2 * width, "threads must be at least twice the width")?;
        require(threads >= device.features.warp_size, "a work-group is whole warps")?;
        let tile = parameters.tile();
        require(
            tile.is_multiple_of(parameters.segments()),
            "threads / width must divide the side of a tile",
        )?;
        let tile_registers = tile * tile / threads * key.scalar.size() / 4;
        let available = device.features.register_budget(threads);
        require(tile_registers + SPARE_REGISTERS <= available, "a tile must fit in registers")?;
        let tiles = key.rows.size().div_ceil(tile).saturating_mul(key.cols.size().div_ceil(tile));
        require(tiles < 1 << 30, "a tile's number has 30 bits")?;
        let local_bytes = parameters.local_elements() * key.scalar.size();
        require(local_bytes <= device.dynamic_local_bytes, "the sums must fit in local memory")?;
        require_group_fits(device, threads, 0)
    }

    fn idle(_: &Key, device: &Info) -> &'static [&'static str] {
        if device.name.kind == Kind::Cpu { &["persistent", "threads", "depth"] } else { &[] }
    }

    fn model(key: &Key, device: &Info) -> Vec<Parameters> {
        // Small tiles spread a matrix that is in the cache, and large ones keep more loads in flight.
        let halves = if key.form == Form::Tridiagonal { 2 } else { 1 };
        let elements = key.rows.size().saturating_mul(key.cols.size()) / halves;
        let is_large = elements.saturating_mul(key.count.size()) > (1 << 14) * device.compute_units;
        let shapes: &[[usize; 3]] = match device.name.kind {
            // Each step works on all of L and R, so a small matrix needs a narrow panel.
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
        let defines = key
            .form
            .define(Defines::new(key.scalar, parameters, parameters.threads))
            .with("LOCAL_ELEMENTS", parameters.local_elements());
        let dynamic_local_bytes = parameters.local_elements() * key.scalar.size();
        let source =
            || Source { dynamic_local_bytes, ..defines.source("reduce_panel", Self::TEXT) };
        (device.name.kind != Kind::Cpu).then(source)
    }

    fn is_portable(parameters: &Parameters) -> bool {
        !parameters.persistent
    }
}

c_struct! {
    /// The shape of a panel's work. A pair has the number for the rows, and then for the columns.
    pub(super) struct Panel {
        pub lengths: [usize; 2],
        /// The partial sums that the tiles leave for each row, and for each column.
        pub slots: [usize; 2],
        /// Where L and R start in a matrix's workspace. Each of their rows has 2·width elements.
        pub factors: [usize; 2],
        /// Where the tiles' partial sums start.
        pub sums: [usize; 2],
        /// Where the vectors of the even and of the odd iterations start.
        pub vectors: [usize; 2],
        /// Where each work-group's parts of the dot products start.
        pub dot_parts: usize,
        /// Where the sums of those parts start.
        pub dots: usize,
        /// Where each work-group's part of tailᴴ·A·tail starts.
        pub quadratic_parts: usize,
        pub workspace_size: usize,
        pub iterations: i32,
        /// The work-groups that share a matrix.
        pub groups: i32,
        pub first_phase: i32,
        pub last_phase: i32,
    }
}
