//! The workloads on matrices. Each is an operation, a generator for its operands and a verdict.

mod instance;
mod operand;
mod options;
pub(crate) mod routine;
pub(crate) mod routines;
mod spec;

use latite_core::base::{Error, Result, ScalarType};
use latite_core::ops::Extents;

use super::parse_extent;
use crate::random::mix;
pub use instance::{Instance, RawOperand};
pub use options::Options;
use routine::{Call, Routine};
use spec::{Entries, Spec};

/// The host holds a layout for each matrix of a mixed batch.
const MAX_MIXED: usize = 1 << 22;

/// What the text of a workload on matrices says.
#[derive(Clone)]
pub struct Problem {
    pub routine: &'static Routine,
    pub scalar: ScalarType,
    /// The extents as they were written.
    shape: Vec<usize>,
    /// The operation's m, n, k and l. No matrix of a mixed batch needs more room than these.
    pub extents: Extents,
    pub count: usize,
    pub options: Options,
}

impl Problem {
    pub fn parse(name: &str, fields: &[&str], options: &[&str]) -> Result<Self> {
        let (scalar, shape, count) = match *fields {
            [scalar, shape] => (scalar, shape, "1"),
            [scalar, shape, count] => (scalar, shape, count),
            _ => {
                let message = "write ROUTINE/TYPE/SHAPE[/BATCH], as in gemm/f64/1024";
                return Err(Error::invalid(message));
            }
        };
        let (routine, scalar) = (routines::named(name)?, scalar.parse::<ScalarType>()?);
        routine.require_type(scalar)?;
        let options = Options::parse(options, routine.name, routine.options, scalar)?;
        let shape: Vec<usize> = shape.split(['x', '×']).map(parse_extent).collect::<Result<_>>()?;
        let extents = routine.shape.of(&shape, &options).ok_or_else(|| {
            Error::invalid(format!("the shape of {} is {}", routine.name, routine.shape.text))
        })?;
        let count = parse_extent(count)?;
        if options.is_mixed && (options.is_shared || options.has_pointers || count > MAX_MIXED) {
            let message =
                "a mixed batch has at most 2^22 matrices, shares none and has no pointers";
            return Err(Error::invalid(message));
        }
        let problem = Self { routine, scalar, shape, extents, count, options };
        problem.buffer_bytes()?;
        Ok(problem)
    }

    fn call(&self) -> Call {
        (self.routine.call)(self)
    }

    /// The operands that the operation has a use for.
    fn specs(&self, call: &Call) -> Vec<Spec> {
        let slots = call.op.signature().slots.into_iter().enumerate();
        let spec = |(place, slot)| {
            let is_shared = self.options.is_shared && place == call.shared;
            Spec::new(self, place, slot, call.generators.get(place).copied(), is_shared)
        };
        let mut specs = Vec::from_iter(slots.filter(|(_, slot)| slot.is_used()).map(spec));
        specs.retain(|spec| spec.generator.entries != Entries::Omitted);
        let first_count = specs[0].count;
        let followers = specs.iter_mut().filter(|spec| spec.slot.follows_first);
        followers.for_each(|spec| spec.count = first_count);
        specs
    }

    /// The extents of one matrix. In a mixed batch each n becomes one from 1 to n, and equal ones
    /// stay equal.
    fn extents_of(&self, matrix: usize) -> Extents {
        if !self.options.is_mixed {
            return self.extents;
        }
        let mixed =
            |n: usize| (mix(mix(1, n), matrix) as usize).checked_rem(n).map_or(0, |r| n - r);
        let mut options = self.options;
        options.rhs = options.rhs.map(mixed);
        let mut shape = Vec::from_iter(self.shape.iter().copied().map(mixed));
        self.routine.shape.of(&shape, &options).unwrap_or_else(|| {
            shape.reverse();
            self.routine.shape.of(&shape, &options).expect("only a tall shape can go wrong")
        })
    }

    /// Adds up a figure over the batch.
    fn sum(&self, of_matrix: impl Fn(Extents) -> f64) -> f64 {
        match self.options.is_mixed {
            true => (0..self.count).map(|matrix| of_matrix(self.extents_of(matrix))).sum(),
            false => of_matrix(self.extents) * self.count as f64,
        }
    }

    pub fn largest_extent(&self) -> usize {
        self.shape.iter().copied().chain(self.options.rhs).fold(0, usize::max)
    }

    /// The bytes of each operand's buffer, and whether it is written.
    pub fn buffer_bytes(&self) -> Result<Vec<(usize, bool)>> {
        let of_operand = |spec: &Spec| {
            Ok((spec.layout(self)?.1.saturating_mul(spec.scalar.size()), spec.is_written()))
        };
        self.specs(&self.call()).iter().map(of_operand).collect()
    }

    pub fn flops(&self) -> f64 {
        let op = self.call().op;
        let multiply_adds = self.sum(|extents| op.multiply_adds(extents.map(|own| own as f64)));
        multiply_adds * self.scalar.flops_per_multiply_add()
    }

    pub fn bytes(&self) -> f64 {
        let of_operand = |spec: &Spec| match spec.count {
            count if count == self.count => self.sum(|extents| spec.traffic(extents)),
            _ => spec.traffic(self.extents),
        };
        self.specs(&self.call()).iter().map(of_operand).sum()
    }
}

#[cfg(test)]
mod tests {
    use crate::Workload;

    #[test]
    fn shapes_are_filled_in_by_each_routine() {
        for (text, extents, count) in [
            ("gemm/f64/7", [7, 7, 7, 0], 1),
            ("GEMM/F32/8X9×10/3", [8, 9, 10, 0], 3),
            ("trsm/c32/5", [5, 5, 0, 0], 1),
            ("trsm/c32/5:right:rhs=2", [5, 2, 0, 0], 1),
            ("trsm/c32/3x5:right", [5, 3, 0, 0], 1),
            ("getrs/f64/53/40000:rhs=8:row-major", [53, 53, 8, 0], 40_000),
            ("potrs/f64/53", [53, 53, 1, 0], 1),
            ("ormqr/f64/4x5:rhs=7", [4, 5, 4, 7], 1),
        ] {
            let workload: Workload = text.parse().unwrap();
            let problem = workload.on_matrices().unwrap();
            assert_eq!(
                (problem.extents, problem.count, workload.to_string()),
                (extents, count, text.into())
            );
        }
    }

    /// Published rates and floors rest on these counts.
    #[test]
    fn flops_and_bytes_count_neither_pivots_nor_unused_triangles() {
        for (text, flops, bytes) in [
            ("gemm/c32/2x3x4/5:beta=1:shared", 960.0, 1024.0),
            ("syrk/f64/3x4", 48.0, 144.0),
            ("getrf/f64/6/10", 1440.0, 5760.0),
            ("getrs/f64/6:rhs=2", 144.0, 480.0),
            ("potrf/f32/6", 72.0, 168.0),
            ("gels/f64/6x3", 153.0, 384.0),
            ("tbmv/f64/10:k=1", 40.0, 320.0),
            ("sbmv/f64/3:k=8", 24.0, 96.0),
        ] {
            let workload: Workload = text.parse().unwrap();
            assert_eq!([workload.flops(), workload.bytes()], [flops, bytes], "{text}");
        }
    }
}
