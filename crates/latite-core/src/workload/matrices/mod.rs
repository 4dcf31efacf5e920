//! The workloads on matrices.

mod instance;
mod operand;
mod options;
pub mod routines;
mod spec;

use super::parse_extent;
use crate::base::{Error, Result, ScalarType, c64};
pub use instance::Instance;
use operand::mixed_extent;
pub use options::{Options, Transposition};
use routines::Routine;

/// The host holds a layout for each matrix of a mixed batch.
const MAX_MIXED: usize = 1 << 22;

#[derive(Clone, Copy)]
pub struct Problem {
    pub routine: &'static dyn Routine,
    pub scalar: ScalarType,
    /// M, N and K, with those that were left out filled in.
    pub shape: [usize; 3],
    pub count: usize,
    pub options: Options,
}

impl Problem {
    pub fn parse(name: &str, fields: &[&str], options: &[&str]) -> Result<Self> {
        let (scalar, shape, count) = match *fields {
            [scalar, shape] => (scalar, shape, "1"),
            [scalar, shape, count] => (scalar, shape, count),
            _ => {
                return Err(Error::invalid(
                    "write ROUTINE/TYPE/SHAPE[/BATCH], as in gemm/f64/1024",
                ));
            }
        };
        let (routine, scalar) = (routines::named(name)?, scalar.parse::<ScalarType>()?);
        super::require_type(name, scalar)?;
        let coefficients = routine.coefficient_types(scalar);
        let mut options = Options::parse(options.iter().copied(), routine.about(), coefficients)?;
        if routine.always_adds() {
            options.beta = c64::ONE;
        }
        let extents: Vec<usize> =
            shape.split(['x', '×']).map(parse_extent).collect::<Result<_>>()?;
        let shape = routine.shape(&extents, &options).ok_or_else(|| {
            let about = routine.about();
            Error::invalid(format!("the shape of {} is {}", about.name, about.shapes))
        })?;
        let count = parse_extent(count)?;
        if options.is_mixed && (options.is_shared || count > MAX_MIXED) {
            return Err(Error::invalid("a mixed batch has at most 2^22 matrices, and shares none"));
        }
        let problem = Self { routine, scalar, shape, count, options };
        problem.buffer_bytes()?;
        Ok(problem)
    }

    /// Those of each operand, and whether it is written.
    pub fn buffer_bytes(&self) -> Result<Vec<(usize, bool)>> {
        let specs = self.routine.operands(self).into_iter();
        let bytes = |cells: usize| cells.saturating_mul(self.scalar.size());
        specs.map(|spec| Ok((bytes(spec.layout(self)?.1), spec.is_written))).collect()
    }

    pub fn flops(&self) -> f64 {
        let multiply_adds = |part: &Self| part.routine.multiply_adds(part) * part.count as f64;
        self.sum(multiply_adds) * self.scalar.flops_per_multiply_add()
    }

    pub fn bytes(&self) -> f64 {
        self.sum(|part| part.routine.operands(part).iter().map(|spec| spec.traffic(part)).sum())
    }

    /// Over the parts in which the matrices are of one size.
    fn sum(&self, of_part: impl Fn(&Self) -> f64) -> f64 {
        if !self.options.is_mixed {
            return of_part(self);
        }
        let member = |matrix| {
            let shape = self.shape.map(|extent| mixed_extent(matrix, extent));
            Self { shape, count: 1, ..*self }
        };
        (0..self.count).map(|matrix| of_part(&member(matrix))).sum()
    }
}

#[cfg(test)]
mod tests {
    use crate::Workload;

    #[test]
    fn shapes_are_filled_in_by_each_routine() {
        for (text, shape, count) in [
            ("gemm/f64/7", [7, 7, 7], 1),
            ("GEMM/F32/8X9×10/3", [8, 9, 10], 3),
            ("trsm/c32/5", [5, 5, 5], 1),
            ("trsm/c32/5:right:rhs=2", [2, 5, 5], 1),
            ("getrs/f64/53/40000:rhs=8:row-major", [53, 53, 8], 40_000),
            ("potrs/f64/53", [53, 53, 1], 1),
            ("getrf/f64/4x5", [4, 5, 0], 1),
        ] {
            let workload: Workload = text.parse().unwrap();
            let problem = workload.on_matrices().unwrap();
            assert_eq!(
                (problem.shape, problem.count, workload.to_string()),
                (shape, count, text.into())
            );
        }
    }
}
