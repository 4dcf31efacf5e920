//! The product's key and parameters, their constraints, and the kernel that they select.

use std::fmt;

use latite_device::{Info, Source};
use latite_tune::{Bucket, Constraint, require};

use super::{PACK_BYTES, model};
use crate::ScalarType;
use crate::device::Family;
use crate::kernels::require_group_fits;
use crate::kernels::source::{ASYNC_COPY, Defines, MATRIX_INSTRUCTION, kernel_file};

const WARP_SIZE: usize = 32;
/// Of a multiprocessor and of a thread, on every NVIDIA card with the matrix instruction.
const UNIT_REGISTERS: usize = 65_536;
const THREAD_REGISTERS: usize = 255;
/// What a thread needs for addresses and counters.
const BOOKKEEPING_REGISTERS: usize = 24;

const TILE: &str = kernel_file!("tile.h");
const EPILOGUE: &str = kernel_file!("epilogue.h");
const PORTABLE: [&str; 2] = [kernel_file!("portable_layout.h"), kernel_file!("portable.cl")];
const TENSOR: [&str; 2] = [kernel_file!("tensor_layout.h"), kernel_file!("tensor.cl")];

pub struct Gemm;

latite_tune::key! {
    pub struct Key {
        scalar: ScalarType,
        /// Whether A is contiguous along the inner dimension, as a transposed A is.
        a_along_depth: bool,
        /// Whether B is, as an untransposed B is.
        b_along_depth: bool,
        /// Whether both can be read in aligned packs. Otherwise any strides will do.
        aligned: bool,
        c_is_contiguous: bool,
        triangular: bool,
        rows: Bucket,
        cols: Bucket,
        depth: Bucket,
        count: Bucket,
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Variant {
    Portable,
    Tensor,
}

impl fmt::Display for Variant {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Portable => "portable",
            Self::Tensor => "tensor",
        })
    }
}

latite_tune::parameters! {
    pub struct Parameters {
        variant: Variant = [Variant::Portable, Variant::Tensor],
        /// The part of C that a work-group computes, and the depth that it takes at a time.
        /// Multiples of three waste less on an order that is just over a power of two.
        tile_rows: usize = [16, 32, 48, 64, 96, 128, 256],
        tile_cols: usize = [8, 16, 32, 48, 64, 96, 128, 256],
        tile_depth: usize = [8, 16, 32, 64],
        /// The part of a tile that a thread computes, or in the tensor variant a warp.
        part_rows: usize = [1, 2, 4, 8, 16, 32, 48, 64],
        part_cols: usize = [1, 2, 4, 8, 16, 24, 32, 48, 64],
        /// The tiles down a band of C, in the order in which work-groups start.
        band: usize = [1, 4, 8, 16, 32],
        /// The adjacent rows, and columns, that a thread has.
        run: usize = [1, 2, 4, 8, 16, 32] if Self::is_portable,
        /// The steps in depth that are unrolled.
        unrolled_depth: usize = [1, 2, 4, 8, 16] if Self::is_portable,
        /// The slabs in flight.
        stages: usize = [2, 3, 4, 5, 6] if Self::is_tensor,
        /// The work-groups that share a multiprocessor, which limits their registers.
        resident: usize = [1, 2, 3, 4] if Self::is_tensor,
        /// The shape of the matrix instruction.
        mma_rows: usize = [8, 16] if Self::is_tensor,
        mma_depth: usize = [4, 8, 16] if Self::is_tensor,
    }
}

impl Parameters {
    fn is_portable(&self) -> bool {
        self.variant == Variant::Portable
    }

    fn is_tensor(&self) -> bool {
        self.variant == Variant::Tensor
    }

    pub fn threads(&self) -> usize {
        let parts = (self.tile_rows / self.part_rows) * (self.tile_cols / self.part_cols);
        if self.is_tensor() { parts * WARP_SIZE } else { parts }
    }

    /// The padded length of a line of A's and of B's slab in local memory, and the number of lines.
    fn slabs(&self, key: &Key) -> [(usize, usize); 2] {
        let size = key.scalar.size();
        let operands = [(self.tile_rows, key.a_along_depth), (self.tile_cols, key.b_along_depth)];
        operands.map(|(extent, along_depth)| match (self.variant, along_depth) {
            // A transposing store then spreads over the banks, and lines stay aligned.
            (Variant::Portable, true) => (extent + PACK_BYTES / size, self.tile_depth),
            (Variant::Portable, false) => (extent, self.tile_depth),
            // The lanes of a fragment read four steps in depth, and 32 bytes of the other direction.
            (Variant::Tensor, true) => (self.tile_depth + 4, extent),
            (Variant::Tensor, false) => (extent + 32 / size, self.tile_depth),
        })
    }

    fn local_bytes(&self, key: &Key) -> usize {
        let stage: usize = self.slabs(key).iter().map(|(pitch, lines)| pitch * lines).sum();
        stage * key.scalar.size() * if self.is_tensor() { self.stages } else { 1 }
    }

    /// The bytes of A and B that a thread moves for each slab.
    fn fetched_bytes(&self, key: &Key) -> usize {
        (self.tile_rows + self.tile_cols) * self.tile_depth * key.scalar.size() / self.threads()
    }

    /// Whether the threads can read each slab in whole turns, as `open_reader` has them do.
    fn shares_slabs_evenly(&self, key: &Key) -> bool {
        let pack = if key.aligned { PACK_BYTES / key.scalar.size() } else { 1 };
        let nests = |packs: usize| {
            packs.is_multiple_of(self.threads()) || self.threads().is_multiple_of(packs)
        };
        let operands = [(self.tile_rows, key.a_along_depth), (self.tile_cols, key.b_along_depth)];
        operands.into_iter().all(|(extent, along_depth)| {
            let line = if along_depth { self.tile_depth } else { extent };
            nests(line / pack) && nests(extent * self.tile_depth / pack)
        })
    }

    fn check_portable(&self, key: &Key, device: &Info) -> Constraint {
        let area = self.tile_rows * self.tile_cols;
        require(area.is_power_of_two(), "the sides of a portable tile are powers of two")?;
        let sums = self.part_rows * self.part_cols * key.scalar.size();
        require(sums <= 1024, "a thread's sums must fit in 1 KiB")?;
        require(
            self.fetched_bytes(key) <= 512,
            "a thread's share of a slab must fit in 512 bytes",
        )?;
        // PoCL compiles a group of one or two threads in another way, and aborts on this kernel.
        require(self.threads() > 2, "a work-group has at least four threads")?;
        let sides = [self.part_rows, self.part_cols];
        let (short, long) = (sides[0].min(sides[1]), sides[0].max(sides[1]));
        require(long <= 8 * short, "so thin a part reuses little, and compiles slowly")?;
        require(self.run <= long, "run is longer than a part")?;
        require(self.unrolled_depth <= self.tile_depth, "unrolled_depth exceeds tile_depth")?;
        let unrolled_work = sums * self.unrolled_depth;
        require(unrolled_work <= 8192, "the unrolled loop would compile slowly")?;
        require_group_fits(device, self.threads(), self.local_bytes(key))
    }

    fn check_tensor(&self, key: &Key, device: &Info) -> Constraint {
        let oldest = if self.mma_rows == 8 { 80 } else { 90 };
        require(device.capability >= oldest, "the device lacks this f64 matrix instruction")?;
        require(self.mma_rows == 16 || self.mma_depth == 4, "mma_rows=8 needs mma_depth=4")?;
        require(self.mma_depth <= self.tile_depth, "mma_depth exceeds tile_depth")?;
        require(self.part_rows >= 16 && self.part_cols >= 8, "a warp's part is at least 16×8")?;
        require(self.shares_slabs_evenly(key), "the threads must share out a slab evenly")?;
        require(
            self.fetched_bytes(key) <= 512,
            "a thread's share of a slab must fit in 512 bytes",
        )?;

        let wide_registers = if key.scalar.is_complex() { 4 } else { 2 };
        let fragments = (self.part_rows + self.part_cols) * self.mma_depth;
        let values = (self.part_rows * self.part_cols + fragments) / WARP_SIZE;
        let available = THREAD_REGISTERS.min(UNIT_REGISTERS / (self.threads() * self.resident));
        let needed = values * wide_registers + BOOKKEEPING_REGISTERS;
        require(needed <= available, "the sums and fragments must fit in registers")?;
        let local_bytes = self.local_bytes(key) * self.resident;
        require(local_bytes <= device.dynamic_local_bytes, "the stages must fit in local memory")?;
        require_group_fits(device, self.threads(), 0)
    }
}

impl Family for Gemm {
    const NAME: &'static str = "gemm";
    const TEXT: &'static [&'static str] = &[
        ASYNC_COPY,
        MATRIX_INSTRUCTION,
        TILE,
        EPILOGUE,
        PORTABLE[0],
        PORTABLE[1],
        TENSOR[0],
        TENSOR[1],
    ];
    const REACH: f64 = 4.0;
    type Key = Key;
    type Parameters = Parameters;

    fn check(parameters: &Parameters, key: &Key, device: &Info) -> Constraint {
        let Parameters { tile_rows, tile_cols, part_rows, part_cols, .. } = *parameters;
        require(
            tile_rows.is_multiple_of(part_rows) && tile_cols.is_multiple_of(part_cols),
            "a tile is a whole number of parts",
        )?;
        match parameters.variant {
            Variant::Portable => parameters.check_portable(key, device),
            Variant::Tensor => parameters.check_tensor(key, device),
        }
    }

    fn model(key: &Key, device: &Info) -> Vec<Parameters> {
        model::rank(key, device)
    }

    fn handicap(parameters: &Parameters, key: &Key, device: &Info) -> f64 {
        model::handicap(parameters, key, device)
    }

    fn source(parameters: &Parameters, key: &Key, _: &Info) -> Option<Source> {
        let [(a_pitch, _), (b_pitch, _)] = parameters.slabs(key);
        let defines = Defines::new(key.scalar, parameters, parameters.threads())
            .with("A_ALONG_DEPTH", key.a_along_depth)
            .with("B_ALONG_DEPTH", key.b_along_depth)
            .with("ALIGNED", key.aligned)
            .with("C_IS_CONTIGUOUS", key.c_is_contiguous)
            .with("A_PITCH", a_pitch)
            .with("B_PITCH", b_pitch);
        Some(match parameters.variant {
            Variant::Portable => {
                defines.source("gemm_portable", &[TILE, PORTABLE[0], EPILOGUE, PORTABLE[1]])
            }
            Variant::Tensor => {
                let files = [ASYNC_COPY, MATRIX_INSTRUCTION, TILE, TENSOR[0], EPILOGUE, TENSOR[1]];
                let source = defines.with("USES_DOUBLE", true).source("gemm_tensor", &files);
                Source { dynamic_local_bytes: parameters.local_bytes(key), ..source }
            }
        })
    }

    fn is_portable(parameters: &Parameters) -> bool {
        parameters.is_portable()
    }
}
