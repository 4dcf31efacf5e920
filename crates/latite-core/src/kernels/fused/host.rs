//! A pass on `cpu`. Each operation runs over a block of elements, which stays in the cache for the next.
//!
//! Threads take whole chunks, whose length is fixed. So a sum's bits depend on neither the block nor
//! the threads.

use super::host_interpreter::{Interpreter, LANES, pairwise_sum};
use super::{Job, Program};
use crate::kernels::common::*;

/// The elements of a chunk, before they are rounded up to what the storage needs.
const CHUNK: usize = 1 << 14;
/// The values of all nodes for one block should fit in this many bytes.
const CACHE_BYTES: usize = 32 << 10;
/// An operation on an element takes as long as this many multiply-adds.
const HOST_COST: usize = 4;

tuned_integer! {
    pub struct Blocks { expression: &'static Program, chunks: Bucket }
    name = "blocks";
    /// The elements of a block, before they are rounded up to what the storage needs.
    elements = [16, 32, 64, 128, 256, 512, 1024, 2048, 4096];
    model = |Blocks { expression: program, .. }, _| {
        let fitting = CACHE_BYTES / (program.types.len().max(1) * program.precision.size());
        1 << fitting.clamp(128, 1024).ilog2()
    };
}

pub fn run(job: &Job, program: &'static Program, totals: Memory) -> Result<()> {
    let (device, length, results) = (job.device, job.length, program.results);
    let granule = LANES * program.expression.granule();
    let chunk = CHUNK.next_multiple_of(granule);
    let chunks = length.div_ceil(chunk).max(1);
    let key = Blocks { expression: program, chunks: Bucket::of(chunks) };
    let block = key.elements(device)?.next_multiple_of(granule);

    let shape = View::new(device, Memory(0), program.precision, Layout::column_major(length, 1));
    let work = length.saturating_sub(chunk).saturating_mul(HOST_COST * program.types.len());
    let run_piece = |_, piece: host::Piece| {
        let (mut interpreter, mut sums) = (Interpreter::new(job, program, block), Vec::new());
        for first in piece.share(chunks, 1).map(|number| number * chunk) {
            // SAFETY: the job vouches for its vectors, and no other thread has this chunk.
            simd!(unsafe { interpreter.run(first..length.min(first + chunk), &mut sums) });
        }
        Ok(sums)
    };
    host::spread_and_merge(Blocks::NAME, &shape, work, run_piece, |_, pieces| {
        let sums = pieces.concat();
        for result in 0..results {
            let own = Vec::from_iter(sums[result..].iter().step_by(results).copied());
            // SAFETY: the buffer is new, and has room for each result.
            unsafe { host::pointer_to::<f64>(totals).add(result).write(pairwise_sum(&own)) };
        }
    })
}
