//! The product's key and parameters, the sizes that follow from them, and their constraints.

use crate::kernels::common::*;

/// The registers that a thread needs for addresses and counters.
const BOOKKEEPING_REGISTERS: usize = 24;
/// The assembler refuses the f64 matrix instruction in a kernel with fewer registers.
const MIN_TENSOR_REGISTERS: usize = 64;

/// The elements of a swizzled line, and so the depth of a slab of 16-bit elements.
const SWIZZLE_WIDTH: usize = 64;

latite_tune::key! {
    pub struct Key {
        scalar: ScalarType,
        /// Whether A is contiguous along the inner dimension, as a transposed A is.
        a_along_depth: bool,
        /// Whether B is contiguous along the inner dimension, as an untransposed B is.
        b_along_depth: bool,
        /// Whether A and B can be read in aligned packs. Otherwise any strides will do.
        aligned: bool,
        c_is_contiguous: bool,
        triangular: bool,
        rows: Bucket,
        cols: Bucket,
        depth: Bucket,
        count: Bucket,
    }
}

named_enum! {
    pub enum Variant {
        /// Plain multiply-adds, for any device.
        Portable = "portable",
        /// The f64 matrix instruction, to which `f32` is widened.
        Tensor = "tensor",
        /// The 16-bit matrix instruction of one warp.
        Half = "half",
        /// The 16-bit matrix instruction that four warps share.
        Warpgroup = "warpgroup",
    }
}

latite_tune::parameters! {
    pub struct Parameters {
        variant: Variant = [Variant::Portable, Variant::Tensor, Variant::Half, Variant::Warpgroup],
        /// The part of C that a work-group computes, and the depth that it takes at a time.
        /// Multiples of three and seven waste less on orders between the powers of two.
        tile_rows: usize = [16, 32, 48, 64, 96, 112, 128, 256],
        tile_cols: usize = [8, 16, 32, 48, 64, 96, 112, 128, 256],
        tile_depth: usize = [8, 16, 32, 64] if |point| !point.is_swizzled(),
        /// The part of a tile that a thread computes, or with a matrix instruction a warp.
        part_rows: usize = [1, 2, 4, 8, 16, 32, 48, 64, 112] if Self::has_parts,
        part_cols: usize = [1, 2, 4, 8, 16, 24, 32, 48, 64] if Self::has_parts,
        /// The tiles down a band of C, in the order in which work-groups start.
        band: usize = [1, 4, 8, 16, 32],
        /// The adjacent rows, and columns, that a thread has.
        run: usize = [1, 2, 4, 8, 16, 32] if Self::is_portable,
        /// The steps in depth that are unrolled.
        unrolled_depth: usize = [1, 2, 4, 8, 16] if Self::is_portable,
        /// The slabs in flight.
        stages: usize = [2, 3, 4, 5, 6] if |point| !point.is_portable(),
        /// The work-groups that share a multiprocessor, which limits their registers.
        resident: usize = [1, 2, 3, 4] if |point| !point.is_portable(),
        /// The shape of the matrix instruction.
        mma_rows: usize = [8, 16] if Self::is_tensor,
        mma_depth: usize = [4, 8, 16] if Self::is_tensor,
    }
}

impl Parameters {
    pub fn is_portable(&self) -> bool {
        self.variant == Variant::Portable
    }

    fn is_tensor(&self) -> bool {
        self.variant == Variant::Tensor
    }

    fn is_swizzled(&self) -> bool {
        matches!(self.variant, Variant::Half | Variant::Warpgroup)
    }

    fn has_parts(&self) -> bool {
        self.variant != Variant::Warpgroup
    }

    fn part(&self) -> [usize; 2] {
        if self.has_parts() { [self.part_rows, self.part_cols] } else { [16, self.tile_cols] }
    }

    pub fn threads(&self, device: &Info) -> usize {
        let [rows, cols] = self.part();
        let parts = (self.tile_rows / rows) * (self.tile_cols / cols);
        if self.is_portable() { parts } else { parts * device.features.simd_width }
    }

    /// The defines for the parameters, for what the variant fixes in their place, and for the
    /// layout of the operands.
    pub fn defines(
        &self,
        scalar: ScalarType,
        along_depth: [bool; 2],
        aligned: bool,
        device: &Info,
    ) -> Defines {
        let mut defines = Defines::new(scalar, self, self.threads(device))
            .with("A_ALONG_DEPTH", along_depth[0])
            .with("B_ALONG_DEPTH", along_depth[1])
            .with("ALIGNED", aligned)
            .with("PACK", pack_length(scalar, aligned));
        if self.is_swizzled() {
            defines =
                defines.with("TILE_DEPTH", SWIZZLE_WIDTH).with("WARPGROUPS", !self.has_parts());
        }
        if !self.has_parts() {
            defines = defines.with("PART_ROWS", self.part()[0]).with("PART_COLS", self.part()[1]);
        }
        defines
    }

    /// The padded length of a line of A's and of B's slab in local memory, and the number of lines.
    fn slabs(&self, key: &Key) -> [(usize, usize); 2] {
        let size = key.scalar.computed().size();
        let operands = [(self.tile_rows, key.a_along_depth), (self.tile_cols, key.b_along_depth)];
        operands.map(|(extent, along_depth)| match (self.variant, along_depth) {
            // A transposing store then spreads over the banks, and lines stay aligned.
            (Variant::Portable, true) => (extent + PACK_BYTES / size, self.tile_depth),
            (Variant::Portable, false) => (extent, self.tile_depth),
            // The lanes of a fragment read four steps in depth, and 32 bytes of the other direction.
            (Variant::Tensor, true) => (self.tile_depth + 4, extent),
            (Variant::Tensor, false) => (extent + 32 / size, self.tile_depth),
            (Variant::Half | Variant::Warpgroup, _) => (SWIZZLE_WIDTH, extent),
        })
    }

    pub fn with_pitches(&self, defines: Defines, key: &Key) -> Defines {
        let [(a_pitch, _), (b_pitch, _)] = self.slabs(key);
        defines.with("A_PITCH", a_pitch).with("B_PITCH", b_pitch)
    }

    pub fn local_bytes(&self, key: &Key) -> usize {
        let stage: usize = self.slabs(key).iter().map(|(pitch, lines)| pitch * lines).sum();
        match self.variant {
            Variant::Portable => stage * key.scalar.computed().size(),
            _ => stage * key.scalar.size() * self.stages,
        }
    }

    /// The bytes of A and B that a thread moves for each slab.
    fn fetched_bytes(&self, key: &Key, device: &Info) -> usize {
        (self.tile_rows + self.tile_cols) * self.tile_depth * key.scalar.size()
            / self.threads(device)
    }

    /// Whether the threads can read each line in whole iterations, as `open_reader` has them do.
    fn shares_lines_evenly(&self, key: &Key, device: &Info) -> bool {
        let (pack, threads) = (pack_length(key.scalar, key.aligned), self.threads(device));
        let operands = [(self.tile_rows, key.a_along_depth), (self.tile_cols, key.b_along_depth)];
        operands.into_iter().all(|(extent, along_depth)| {
            let packs = if along_depth { self.tile_depth } else { extent } / pack;
            packs < threads || packs.is_multiple_of(threads)
        })
    }

    pub fn check(&self, key: &Key, device: &Info) -> Constraint {
        let (Parameters { tile_rows, tile_cols, .. }, [part_rows, part_cols]) =
            (*self, self.part());
        require(
            tile_rows.is_multiple_of(part_rows) && tile_cols.is_multiple_of(part_cols),
            "a tile is a whole number of parts",
        )?;
        match self.variant {
            Variant::Portable => self.check_portable(key, device),
            Variant::Tensor => self.check_tensor(key, device),
            Variant::Half | Variant::Warpgroup => self.check_swizzled(key, device),
        }
    }

    fn check_portable(&self, key: &Key, device: &Info) -> Constraint {
        let area = self.tile_rows * self.tile_cols;
        require(area.is_power_of_two(), "the sides of a portable tile are powers of two")?;
        let sums = self.part_rows * self.part_cols * key.scalar.computed().size();
        require(sums <= 1024, "a thread's sums must fit in 1 KiB")?;
        require(
            self.fetched_bytes(key, device) <= 512,
            "a thread's share of a slab must fit in 512 bytes",
        )?;
        // PoCL compiles a group of one or two threads in another way, and aborts on this kernel.
        require(self.threads(device) > 2, "a work-group has at least four threads")?;
        let sides = [self.part_rows, self.part_cols];
        let (short, long) = (sides[0].min(sides[1]), sides[0].max(sides[1]));
        require(long <= 8 * short, "so thin a part reuses little, and compiles slowly")?;
        require(self.run <= long, "run is longer than a part")?;
        require(self.unrolled_depth <= self.tile_depth, "unrolled_depth exceeds tile_depth")?;
        let unrolled_work = sums * self.unrolled_depth;
        require(unrolled_work <= 8192, "the unrolled loop would compile slowly")?;
        require_group_fits(device, self.threads(device), self.local_bytes(key))
    }

    fn check_tensor(&self, key: &Key, device: &Info) -> Constraint {
        require(!key.scalar.is_half(), "16-bit types have variants of their own")?;
        require(
            self.mma_rows <= device.features.f64_mma_rows,
            "the device lacks this f64 matrix instruction",
        )?;
        require(self.mma_rows == 16 || self.mma_depth == 4, "mma_rows=8 needs mma_depth=4")?;
        require(self.mma_depth <= self.tile_depth, "mma_depth exceeds tile_depth")?;
        require(self.part_rows >= 16 && self.part_cols >= 8, "a warp's part is at least 16×8")?;
        require(self.shares_lines_evenly(key, device), "the threads must share out a line evenly")?;
        require(
            self.fetched_bytes(key, device) <= 512,
            "a thread's share of a slab must fit in 512 bytes",
        )?;

        let wide_registers = if key.scalar.is_complex() { 4 } else { 2 };
        let fragments = (self.part_rows + self.part_cols) * self.mma_depth;
        let values = (self.part_rows * self.part_cols + fragments) / device.features.simd_width;
        let registers = (values * wide_registers).max(MIN_TENSOR_REGISTERS - BOOKKEEPING_REGISTERS);
        self.check_residence(registers, key, device)
    }

    fn check_swizzled(&self, key: &Key, device: &Info) -> Constraint {
        require(key.scalar.is_half() && key.aligned, "it needs aligned 16-bit operands")?;
        let ([rows, cols], sides) = (self.part(), [self.tile_rows, self.tile_cols]);
        if self.has_parts() {
            require(device.features.has_half_mma, "the device lacks this matrix instruction")?;
            require(rows % 16 == 0 && cols % 16 == 0, "a warp's part is made of 16×16 blocks")?;
        } else {
            require(device.features.has_warpgroup_mma, "the device lacks this matrix instruction")?;
            require(self.stages >= 3, "two stages are in use at once")?;
        }
        require(
            sides.iter().all(|side| side % SWIZZLE_WIDTH == 0),
            "a tile is made of 64×64 squares",
        )?;
        // Each iteration of the threads must cover a multiple of eight lines, after which the
        // swizzle repeats.
        let across = sides.into_iter().zip([key.a_along_depth, key.b_along_depth]);
        let widest =
            across.map(|(side, along_depth)| if along_depth { SWIZZLE_WIDTH } else { side });
        let octets = self.threads(device) / widest.fold(SWIZZLE_WIDTH, usize::max);
        require((1..=8).contains(&octets), "the threads must share out a slab evenly")?;
        let fragments = if self.has_parts() { (rows + cols) / 4 } else { 0 };
        self.check_residence(
            rows * cols / device.features.simd_width + fragments + BOOKKEEPING_REGISTERS,
            key,
            device,
        )
    }

    fn check_residence(&self, registers: usize, key: &Key, device: &Info) -> Constraint {
        let available = device.features.register_budget(self.threads(device) * self.resident);
        let needed = registers + BOOKKEEPING_REGISTERS;
        require(needed <= available, "the sums and fragments must fit in registers")?;
        let local_bytes = self.local_bytes(key) * self.resident;
        require(local_bytes <= device.dynamic_local_bytes, "the stages must fit in local memory")?;
        require_group_fits(device, self.threads(device), 0)
    }
}
