//! Workloads: the seeded problems that `check`, `bench`, `explain` and the tuner run.

mod instance;
pub(crate) mod matrices;
pub(crate) mod vectors;

use std::fmt;
use std::str::FromStr;

use latite_core::base::{Error, Result, ScalarType};
use latite_core::ops::Types;

pub use instance::{Instance, Operands};
use matrices::routines;
pub use matrices::{Instance as Matrices, Options, RawOperand};
pub use vectors::{COEFFICIENTS, FUSED, Instance as Vectors};

/// No extent or batch is larger, so that sizes and flop counts cannot overflow.
const MAX_EXTENT: usize = 1 << 40;

/// A routine on inputs of a given type, shape and layout: `ROUTINE/TYPE/SHAPE[/BATCH][:OPTION…]`.
///
/// ```
/// let workload: latite::Workload = "getrs/f64/53/40000:rhs=8:row-major".parse()?;
/// assert_eq!(workload.routine(), "getrs");
/// # Ok::<(), latite::Error>(())
/// ```
#[derive(Clone)]
pub struct Workload {
    text: String,
    pub(crate) problem: Problem,
}

#[derive(Clone)]
pub(crate) enum Problem {
    Matrices(Box<matrices::Problem>),
    Vectors(vectors::Problem),
}

/// Evaluates `$body` with `$problem` as the workload's problem, of either kind.
macro_rules! of_either {
    ($workload:expr, $problem:ident => $body:expr) => {
        match &$workload.problem {
            Problem::Matrices($problem) => $body,
            Problem::Vectors($problem) => $body,
        }
    };
}

impl Workload {
    /// The routine's LAPACK name without the precision letter, or a fused kernel's name.
    pub fn routine(&self) -> &'static str {
        match &self.problem {
            Problem::Matrices(problem) => problem.routine.name,
            Problem::Vectors(problem) => problem.name,
        }
    }

    /// The element type. Vectors that are stored in 16 bits have `f32` or `c32`.
    pub fn scalar(&self) -> ScalarType {
        of_either!(self, problem => problem.scalar)
    }

    /// The real operations that the routine needs.
    #[doc(hidden)]
    pub fn flops(&self) -> f64 {
        of_either!(self, problem => problem.flops())
    }

    /// The least bytes that the routine must move.
    #[doc(hidden)]
    pub fn bytes(&self) -> f64 {
        of_either!(self, problem => problem.bytes())
    }

    /// The bytes of each operand's buffer, and whether it is written.
    pub(crate) fn buffer_bytes(&self) -> Result<Vec<(usize, bool)>> {
        of_either!(self, problem => problem.buffer_bytes())
    }

    pub(crate) fn on_matrices(&self) -> Option<&matrices::Problem> {
        if let Problem::Matrices(problem) = &self.problem { Some(problem) } else { None }
    }

    /// The largest extent of a matrix, or the length of the vectors.
    #[doc(hidden)]
    pub fn largest_extent(&self) -> usize {
        match &self.problem {
            Problem::Matrices(problem) => problem.largest_extent(),
            Problem::Vectors(problem) => problem.length,
        }
    }

    /// The number of matrices in the batch.
    #[doc(hidden)]
    pub fn batch_count(&self) -> usize {
        self.on_matrices().map_or(1, |problem| problem.count)
    }

    /// This workload's routine, type and options in another shape.
    pub(crate) fn reshaped(&self, shape: impl fmt::Display) -> Result<Self> {
        let (head, options) = self.text.split_at(self.text.find(':').unwrap_or(self.text.len()));
        let kept = Vec::from_iter(head.split('/').take(2)).join("/");
        format!("{kept}/{shape}{options}").parse()
    }

    /// This workload with a function applied to each extent, and another to its batch.
    pub(crate) fn resized(
        &self,
        of_extent: &dyn Fn(usize) -> usize,
        of_batch: &dyn Fn(usize) -> usize,
    ) -> Result<Self> {
        let head = self.text.split(':').next().unwrap_or_default().to_ascii_lowercase();
        let resize = |(field, change): (&str, &dyn Fn(usize) -> usize)| -> Result<String> {
            let sizes = field.split('x').map(|size| Ok(change(parse_extent(size)?).to_string()));
            Ok(sizes.collect::<Result<Vec<_>>>()?.join("x"))
        };
        let fields = head.split('/').skip(2).zip([of_extent, of_batch]).map(resize);
        self.reshaped(fields.collect::<Result<Vec<_>>>()?.join("/"))
    }

    fn parse(text: &str) -> Result<Self> {
        let lowercase = text.to_ascii_lowercase();
        let sections = Vec::from_iter(lowercase.split(':'));
        let fields = Vec::from_iter(sections[0].split('/'));
        let (name, fields, options) = (fields[0], &fields[1..], &sections[1..]);
        let problem = if vectors::claims(name) {
            Problem::Vectors(vectors::Problem::parse(name, fields, options)?)
        } else {
            Problem::Matrices(matrices::Problem::parse(name, fields, options)?.into())
        };
        Ok(Self { text: text.into(), problem })
    }
}

/// The routines on matrices. `check` and `tune` also take [`FUSED`], and each of its named kernels.
pub fn routine_names() -> Vec<&'static str> {
    routines::all().map(|routine| routine.name).collect()
}

/// The routine that `text` names, in any letter case.
pub fn routine_name(text: &str) -> Result<&'static str> {
    if vectors::claims(text) { vectors::named(text) } else { Ok(routines::named(text)?.name) }
}

/// The types that `check` and `tune` take a routine in. The 16-bit storages of fused kernels go with `f32`.
pub fn routine_types(name: &str) -> Vec<ScalarType> {
    routines::named(name).map_or(ScalarType::ALL.into(), |routine| routine.types())
}

pub(crate) fn require_type(name: &str, scalar: ScalarType) -> Result<()> {
    routines::named(name).map_or(Types::Lapack.require(scalar), |own| own.require_type(scalar))
}

fn parse_extent(text: &str) -> Result<usize> {
    (text.parse().ok().filter(|extent| *extent <= MAX_EXTENT))
        .ok_or_else(|| Error::invalid(format!("{text:?} is not a whole number from 0 to 2^40")))
}

impl FromStr for Workload {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text.trim())
            .map_err(|cause| Error::invalid(format!("workload {text:?}: {cause}")))
    }
}

/// A workload prints as it was written.
impl fmt::Display for Workload {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(&self.text)
    }
}

impl fmt::Debug for Workload {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Workload({self})")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_mistake_is_named() {
        for (text, cause) in [
            ("gemm", "ROUTINE/TYPE/SHAPE"),
            ("dgemm/f64/4", "the routines are gemm, "),
            ("gemm/f8/4", "not a type"),
            ("getrf/f16/4", "only BLAS takes f16"),
            ("refine/f32/4", "refine: this is for f64 and c64, not for f32"),
            ("refine/f16/4", "refine: this is for f64 and c64, not for f16"),
            ("lange/f32/4:norm=2", "1, i, m or f"),
            ("gemm/f64/4x4", "the shape of gemm is N or MxNxK"),
            ("potrf/f64/4x5", "the shape of potrf is N"),
            ("gemm/f64/-4", "not a whole number"),
            ("gemm/f64/4:rhs=2", "gemm takes"),
            ("gemm/f64/4:trans=t", "2 of the letters"),
            ("gemm/f64/4:ld=3", "ld=3 is less than 4"),
            ("gemm/f64/4:alpha=2i", "real"),
            ("gemm/f64/4:step=0", "step"),
            ("gemm/f64/4/9:mixed:shared", "shares none"),
            ("gemm/f64/4/9:mixed:pointers", "has no pointers"),
            ("herk/c64/4:alpha=2i", "real"),
            ("gesdd/f64/4:full=1", "full takes no value"),
            ("gemm/f64/4/5000000:mixed", "at most 2^22"),
            ("fused-axpy/f64/4/2", "fused-NAME/TYPE/N"),
            ("fused-axpz/f64/4", "fused-copy, "),
            ("fused-axpy/f8/4", "f16, bf16 or i16"),
            ("fused-axpy/f32/4:block=8", "block is for i16"),
            ("fused-axpy/i16/4:block=33", "1 to 32"),
            ("fused-axpy/f32/4:from=f64", "no option"),
            ("fused-copy/f32/4:from=c64", "real and complex"),
            ("fused/f32/4", "needs code="),
            ("fused/f64/4:code=vector.f32.full,read.0.0,sum.0.0", "computes in f32"),
            ("fused/f32/4:code=vector.f32.full,read.0.1,write.0.0.0", "operation 0"),
            ("fused/f32/4:code=vector.f32.full.3,one.f32,write.0.0.0", "is written"),
            ("fused/f32/4:code=vector.f32.full,read.0.0;}", "no operation"),
            ("gemm/f64/1099511627776/1099511627776", "too large"),
        ] {
            let message = text.parse::<Workload>().unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
        }
    }
}
