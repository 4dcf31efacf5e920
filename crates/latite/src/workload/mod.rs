//! Each routine, described once for the tests, `check`, `bench` and `explain`.

mod instance;
mod operand;
mod options;
pub mod oracle;
pub mod routines;

use std::fmt;
use std::str::FromStr;

use crate::{Error, Result, ScalarType};
pub use instance::Instance;
pub(crate) use operand::mix;
use operand::mixed_extent;
pub use options::{Options, Transposition};
use routines::Routine;

/// No extent or batch is larger, so that sizes and flop counts cannot overflow.
const LARGEST_EXTENT: usize = 1 << 40;
/// The host holds a layout for each matrix of a mixed batch.
const MOST_MIXED: usize = 1 << 22;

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
    pub(crate) routine: &'static dyn Routine,
    pub(crate) scalar: ScalarType,
    /// M, N and K, with those that were left out filled in.
    pub(crate) shape: [usize; 3],
    pub(crate) count: usize,
    pub(crate) options: Options,
}

impl Workload {
    /// The routine's LAPACK name, without the precision letter.
    pub fn routine(&self) -> &'static str {
        self.routine.about().name
    }

    /// The element type.
    pub fn scalar(&self) -> ScalarType {
        self.scalar
    }

    pub(crate) fn flops(&self) -> f64 {
        let multiply_adds = |part: &Self| part.routine.multiply_adds(part) * part.count as f64;
        self.sum(multiply_adds) * self.scalar.flops_per_multiply_add()
    }

    pub(crate) fn bytes(&self) -> f64 {
        self.sum(|part| part.routine.operands(part).iter().map(|spec| spec.traffic(part)).sum())
    }

    /// Over the parts in which the matrices are of one size.
    fn sum(&self, of_part: impl Fn(&Self) -> f64) -> f64 {
        if !self.options.is_mixed {
            return of_part(self);
        }
        let member = |matrix| {
            let shape = self.shape.map(|extent| mixed_extent(matrix, extent));
            Self { text: String::new(), shape, count: 1, ..*self }
        };
        (0..self.count).map(|matrix| of_part(&member(matrix))).sum()
    }

    fn parse(text: &str) -> Result<Self> {
        let lowercase = text.to_ascii_lowercase();
        let mut sections = lowercase.split(':');
        let fields: Vec<&str> = sections.next().unwrap_or_default().split('/').collect();
        let (routine, scalar, shape, count) = match fields[..] {
            [routine, scalar, shape] => (routine, scalar, shape, "1"),
            [routine, scalar, shape, count] => (routine, scalar, shape, count),
            _ => {
                return Err(Error::invalid(
                    "write ROUTINE/TYPE/SHAPE[/BATCH], as in gemm/f64/1024",
                ));
            }
        };
        let (routine, scalar) = (routines::named(routine)?, scalar.parse::<ScalarType>()?);
        let coefficients = if routine.has_real_coefficients() { scalar.real() } else { scalar };
        let options = Options::parse(sections, routine.about(), coefficients)?;
        let extents: Vec<usize> =
            shape.split(['x', '×']).map(parse_extent).collect::<Result<_>>()?;
        let shape = routine.shape(&extents, &options).ok_or_else(|| {
            let about = routine.about();
            Error::invalid(format!("the shape of {} is {}", about.name, about.shapes))
        })?;
        let count = parse_extent(count)?;
        if options.is_mixed && (options.is_shared || count > MOST_MIXED) {
            return Err(Error::invalid("a mixed batch has at most 2^22 matrices, and shares none"));
        }
        let workload = Self { text: text.into(), routine, scalar, shape, count, options };
        routine.operands(&workload).iter().try_for_each(|spec| spec.layout(&workload).map(drop))?;
        Ok(workload)
    }
}

fn parse_extent(text: &str) -> Result<usize> {
    (text.parse().ok().filter(|extent| *extent <= LARGEST_EXTENT))
        .ok_or_else(|| Error::invalid(format!("{text:?} is not a whole number from 0 to 2^40")))
}

impl FromStr for Workload {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        Self::parse(text.trim())
            .map_err(|cause| Error::invalid(format!("workload {text:?}: {cause}")))
    }
}

/// As it was written.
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
            assert_eq!(
                (workload.shape, workload.count, workload.to_string()),
                (shape, count, text.into())
            );
        }
    }

    #[test]
    fn a_mistake_is_named() {
        for (text, cause) in [
            ("gemm", "ROUTINE/TYPE/SHAPE"),
            ("dgemm/f64/4", "the routines are gemm, "),
            ("gemm/f16/4", "not a type"),
            ("gemm/f64/4x4", "the shape of gemm is N or MxNxK"),
            ("potrf/f64/4x5", "the shape of potrf is N"),
            ("gemm/f64/-4", "not a whole number"),
            ("gemm/f64/4:rhs=2", "gemm takes"),
            ("gemm/f64/4:trans=t", "2 of the letters"),
            ("gemm/f64/4:ld=3", "ld=3 is less than 4"),
            ("gemm/f64/4:alpha=2i", "real"),
            ("gemm/f64/4:step=0", "step"),
            ("gemm/f64/4/9:mixed:shared", "shares none"),
            ("gemm/f64/4/5000000:mixed", "at most 2^22"),
            ("gemm/f64/1099511627776/1099511627776", "too large"),
        ] {
            let message = text.parse::<Workload>().unwrap_err().to_string();
            assert!(message.contains(cause), "{message}");
        }
    }
}
