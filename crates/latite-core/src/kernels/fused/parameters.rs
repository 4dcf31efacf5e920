//! The launch shape of a pass: its key, its constraints and its cost model.

use std::ops::RangeInclusive;

use super::expression::Op;
use super::program::Program;
use super::{ROW_UNITS, SUM_BYTES, generate};
use crate::kernels::common::*;

pub(super) const ARITHMETIC: &str = kernel_file!("arithmetic.h");
pub(super) const SUMS: &str = kernel_file!("sums.h");

/// The words that a thread should have in flight, and the most that its registers are to hold.
const WORDS_IN_FLIGHT: usize = 16;
const MAX_WORDS_IN_FLIGHT: usize = 128;
/// Unrolling more operations than this would compile slowly.
const MAX_UNROLLED: usize = 4096;
/// With this many rows in a slab its sums cost little. More would scatter the accesses in flight.
const MAX_STEPS: usize = 8;
/// This many slabs fill the largest GPU a few times over.
const AMPLE_SLABS: usize = 512;
/// A warp stores units of this many packs through local memory. Fewer are as fast without.
const WIDE_PACKS: RangeInclusive<usize> = 4..=24;
/// The most local memory that a CUDA kernel may declare statically.
const MAX_STATIC_BYTES: usize = 48 << 10;

pub struct Fused;

latite_tune::key! {
    pub struct Key {
        expression: &'static Program,
        is_reproducible: bool,
        /// Whether an index needs more than 31 bits.
        is_long: bool,
        /// The length, in rows of units.
        rows: Bucket,
    }
}

latite_tune::parameters! {
    pub struct Parameters {
        threads: usize = [1, 8, 16, 32, 64, 128, 256, 512, 1024],
        /// The units that a thread fetches at once.
        depth: usize = [1, 2, 4, 8],
        /// The units that a thread takes in all. A reproducible pass has its own number.
        steps: usize = [1, 2, 4, 8, 16, 32, 64, 128],
    }
}

/// The steps of a pass with sums. They depend on the length alone, and so do the sums' bits.
pub fn steps_for_sums(rows: usize) -> usize {
    1 << (rows / AMPLE_SLABS).clamp(1, MAX_STEPS).ilog2()
}

pub(super) fn require_whole_warps(device: &Info, threads: usize) -> Constraint {
    require(threads >= device.features.warp_size, "a work-group has whole warps")
}

/// The words that a thread loads for one unit.
fn fetched_words(Program { expression, unit, .. }: &Program) -> usize {
    let bytes = expression.ops.iter().map(|op| match *op {
        Op::Read { vector, .. } => unit * expression.formats[vector].element_bytes(),
        _ => 0,
    });
    bytes.sum::<usize>() / size_of::<u32>()
}

/// The packs of the widest unit that is stored through local memory, or else 0.
fn staged_packs(Program { expression, unit, .. }: &Program, device: &Info) -> usize {
    let formats = expression.formats.iter().enumerate();
    let written = formats.filter(|(vector, _)| expression.writes(*vector));
    let bytes = written.map(|(_, format)| unit * format.element_bytes());
    let packs =
        bytes.filter(|bytes| bytes.is_multiple_of(PACK_BYTES)).map(|bytes| bytes / PACK_BYTES);
    let has_warps = device.features.warp_size > 1;
    packs.filter(|packs| has_warps && WIDE_PACKS.contains(packs)).max().unwrap_or(0)
}

impl Family for Fused {
    const NAME: &'static str = "fused";
    const TEXT: &'static [&'static str] = &[
        UNCONTRACTED,
        WARP,
        ARITHMETIC,
        SUMS,
        kernel_file!("storage.h"),
        kernel_file!("fused.cl"),
    ];
    type Key = Key;
    type Parameters = Parameters;

    fn check(parameters: &Parameters, key: &Key, device: &Info) -> Constraint {
        let (Parameters { threads, depth, .. }, program) = (*parameters, key.expression);
        let is_light = depth * fetched_words(program) <= MAX_WORDS_IN_FLIGHT
            && depth * program.unit * program.types.len() <= MAX_UNROLLED;
        require(depth == 1 || is_light, "so many units at once would not fit in registers")?;
        require_whole_warps(device, threads)?;
        let sharing = threads / device.features.warp_size;
        let pitch = Some(staged_packs(program, device))
            .filter(|packs| *packs > 0)
            .map_or(0, |packs| packs | 1);
        let bytes = (program.results * sharing * SUM_BYTES).next_multiple_of(PACK_BYTES)
            + threads * pitch * PACK_BYTES;
        require(pitch == 0 || bytes <= MAX_STATIC_BYTES, "the stores need too much local memory")?;
        require_group_fits(device, threads, bytes)
    }

    fn model(key: &Key, device: &Info) -> Vec<Parameters> {
        let program = key.expression;
        let (threads, deepest) = if device.is_gpu {
            // Sums take registers, which leaves fewer threads to keep the memory busy.
            let least = if program.results > 0 { 2 } else { 1 };
            (128, (WORDS_IN_FLIGHT / fetched_words(program).max(1)).clamp(least, 4))
        } else {
            (32, 1)
        };
        let max_steps = steps_for_sums(key.rows.size());
        let point = |threads, depth: usize| {
            let steps = if program.results > 0 { max_steps } else { depth.min(max_steps) };
            Parameters { threads, depth, steps }
        };
        let with_depth = |depth| halving_from(threads).map(move |threads| point(threads, depth));
        halving_from(deepest).flat_map(with_depth).collect()
    }

    fn source(parameters: &Parameters, key: &Key, device: &Info) -> Option<Source> {
        let program = key.expression;
        // The steps are an argument, so points that differ in them share a kernel.
        let shared = Parameters { steps: 0, ..*parameters };
        let defines = Defines::new(ScalarType::F32, &shared, parameters.threads)
            .with("USES_DOUBLE", device.has_f64)
            .with("IS_LONG", key.is_long)
            .with("ROW_UNITS", ROW_UNITS)
            .with("UNIT", program.unit)
            .with("WIDE_PACKS", *WIDE_PACKS.start())
            .with("STAGED_PACKS", staged_packs(program, device))
            .with("WORDS", program.expression.words())
            .with("RESULTS", program.results);
        let macros = generate::macros(program);
        Some(defines.source("fused", &[&[macros.as_str()], Self::TEXT].concat()))
    }
}
