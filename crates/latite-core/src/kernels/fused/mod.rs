//! One pass over vectors, whose kernel is generated from its expression.
//!
//! A unit is the few adjacent elements that a thread takes at once. The vectors are cut into slabs,
//! each of some rows of units, and a thread takes one column of a slab.

mod code;
pub mod expression;
mod generate;
mod host;
mod host_interpreter;
mod host_vectors;
mod parameters;
mod partial_sums;
mod program;
pub mod storage;

use super::common::*;
use expression::{Expression, Op};
pub use host::Blocks;
pub use parameters::Fused;
use parameters::{Key, steps_for_sums};
pub use partial_sums::PartialSums;
pub use program::Program;

/// The units in a row of a slab. No work-group is wider.
const ROW_UNITS: usize = 1024;
/// The size of a result: an `f64`, or on a device without that type an `f32` and its error.
pub const SUM_BYTES: usize = 8;
/// Below this length a kernel finds coordinates in 32 bits.
const LONG: usize = 1 << 31;

/// A vector's buffer, which has its format's padding.
#[derive(Clone, Copy)]
pub struct Place {
    pub memory: Memory,
    pub length: usize,
}

/// An expression with its operands. A vector that is written has the pass's length, and
/// appears only once among the operands.
pub struct Job<'a> {
    pub device: &'a Device,
    pub expression: &'a Expression,
    pub length: usize,
    pub vectors: &'a [Place],
    /// The results of earlier passes. Each buffer has every slot that the expression reads.
    pub sources: &'a [Memory],
    pub is_reproducible: bool,
}

impl Job<'_> {
    /// Returns the results, if the expression has any.
    pub fn run(&self) -> Result<Option<Buffer>> {
        let (device, program) = (self.device, Program::of(self.expression)?);
        device.require_support(program.precision)?;
        let results = (program.results > 0).then(|| device.allocate(&[program.results, SUM_BYTES]));
        let results = results.transpose()?;
        let totals = results.as_ref().map_or(Memory(0), Buffer::memory);
        if device.is_host() {
            host::run(self, program, totals)?;
        } else if self.length > 0 || program.results > 0 {
            let replay = |device: &Device| Job { device, ..*self }.launch(program, totals);
            device.prefetching(&replay, || self.launch(program, totals))?;
        }
        Ok(results)
    }

    fn launch(&self, program: &'static Program, totals: Memory) -> Result<()> {
        let (device, units) = (self.device, self.length.div_ceil(program.unit));
        let key = Key {
            expression: program,
            is_reproducible: self.is_reproducible && program.results > 0,
            is_long: self.length >= LONG,
            rows: Bucket::of(units.div_ceil(ROW_UNITS)),
        };
        let partial = device.with_plan::<Fused, _>(key, |plan| {
            let (threads, tuned) = (plan.parameters.threads, plan.parameters.steps);
            let steps = if key.is_reproducible { steps_for_sums(key.rows.size()) } else { tuned };
            let columns = units / (steps * ROW_UNITS) * ROW_UNITS
                + (units % (steps * ROW_UNITS)).min(ROW_UNITS);
            let groups = columns.div_ceil(threads).max(1);
            let partial = (program.results > 0 && groups > 1)
                .then(|| device.queue().allocate((program.results * groups * SUM_BYTES) as u64))
                .transpose()?;
            let sums = partial.as_ref().map_or(totals, Buffer::memory);

            let words = Words(self.words(program.unit, [self.length, steps, groups]));
            let memories = self.vectors.iter().map(|vector| &vector.memory).chain(self.sources);
            let mut arguments: Vec<&dyn Argument> = vec![&words, &sums];
            arguments.extend(memories.map(|memory| memory as &dyn Argument));
            let elements = threads * steps * program.unit;
            let grid = Grid {
                groups,
                scalar: program.precision,
                multiply_adds: elements * program.types.len(),
                elements_moved: elements * 4 * self.vectors.len(),
            };
            // The kernel touches whole units, for which the padding has room. No thread writes one
            // that another reads.
            plan.launch(device, grid, &arguments)?;
            Ok(partial.map(|partial| (partial, groups)))
        })?;
        partial.map_or(Ok(()), |(sums, count)| partial_sums::add(device, sums, count, totals))
    }

    /// The words of the kernel's `Arguments`, whose number depends on the expression.
    fn words(&self, unit: usize, header: [usize; 3]) -> Vec<usize> {
        let mut words = Vec::with_capacity(header.len() + self.expression.words());
        words.extend(header);
        for (format, &Place { length, .. }) in self.expression.formats.iter().zip(self.vectors) {
            words.extend([length.div_ceil(unit), format.scales_offset(length) / size_of::<u32>()]);
        }
        let largest = if self.length >= LONG { usize::MAX } else { u32::MAX as usize };
        for op in &self.expression.ops {
            match *op {
                Op::Number(_, bits) => words.push(bits as usize),
                Op::Read { offset, .. } => {
                    // A shift this large reads nothing anyway, and clamped it cannot overflow.
                    let shift = offset.div_euclid(unit as isize).clamp(-(1 << 60), 1 << 60);
                    words.push(shift as usize);
                }
                Op::Coordinate { stride, extent } => {
                    let divisors = [stride, extent].map(|divisor| divisor.min(largest));
                    words.extend(divisors.iter().flat_map(|&divisor| [divisor, largest / divisor]));
                }
                _ => {}
            }
        }
        words
    }
}

struct Words(Vec<usize>);

impl Argument for Words {
    fn push_to(&self, list: &mut ArgumentList) {
        list.push("Arguments", bytemuck::cast_slice(&self.0));
    }
}

/// Waits, and reads the results of a pass.
pub fn read_results(device: &Device, results: &Buffer) -> Result<Vec<f64>> {
    let mut sums = vec![0.0f64; results.bytes() / SUM_BYTES];
    // SAFETY: a pass has filled the buffer, which is of this size.
    unsafe { device.queue().read(results.memory(), 0, bytemuck::cast_slice_mut(&mut sums)) }?;
    if !device.info().has_f64 {
        let joined = |[value, error]: [f32; 2]| f64::from(value) + f64::from(error);
        sums.iter_mut().for_each(|sum| *sum = joined(bytemuck::cast(*sum)));
    }
    Ok(sums)
}
