//! An expression without its run-time values: all that decides its kernel.

use std::fmt;
use std::hash::{Hash, Hasher};
use std::sync::LazyLock;

use arc_swap::ArcSwap;
use rustc_hash::FxHashMap;

use super::expression::{Expression, Op, Type};
use crate::base::{Result, ScalarType};

/// An interned expression. It lasts as long as the process, as its kernel does, so a key can hold it
/// and compare addresses.
#[derive(Debug)]
pub struct Program {
    /// The expression in general form: its numbers are zero, its coordinates are all alike, and its
    /// offsets lie within a unit.
    pub expression: Expression,
    pub types: Vec<Type>,
    pub unit: usize,
    pub results: usize,
    /// The widest real type that it computes in.
    pub precision: ScalarType,
}

type Programs = FxHashMap<&'static Expression, &'static Program>;

/// Every program so far. The table is read without a lock, as the plans are.
static PROGRAMS: LazyLock<ArcSwap<Programs>> = LazyLock::new(ArcSwap::default);

impl Program {
    /// Interns an expression. That loses its offsets, so one that may read a written vector at an
    /// offset must have passed [`Expression::types`] already.
    pub fn of(expression: &Expression) -> Result<&'static Self> {
        let unit = expression.unit();
        let general = |op: &Op| match *op {
            Op::Number(kind, _) => Op::Number(kind, 0),
            Op::Coordinate { stride, extent } => {
                Op::Coordinate { stride: stride.min(1), extent: extent.min(1) }
            }
            Op::Read { vector, offset } => {
                Op::Read { vector, offset: offset.rem_euclid(unit as isize) }
            }
            op => op,
        };
        let (formats, ops) = (expression.formats.clone(), expression.ops.iter().map(general));
        let expression = Expression { formats, ops: ops.collect() };
        if let Some(known) = PROGRAMS.load().get(&expression) {
            return Ok(known);
        }
        let (types, results) = (expression.types()?, expression.results());
        let precision = expression.scalar().real();
        let new = &*Box::leak(Box::new(Self { expression, types, unit, results, precision }));
        PROGRAMS.rcu(|known| {
            let mut all = Programs::clone(known);
            all.entry(&new.expression).or_insert(new);
            all
        });
        Ok(PROGRAMS.load()[&new.expression])
    }
}

impl PartialEq for Program {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

impl Eq for Program {}

impl Hash for Program {
    fn hash<H: Hasher>(&self, hasher: &mut H) {
        std::ptr::hash(self, hasher);
    }
}

/// A program's name in a record is a hash of its text, which no release changes.
impl fmt::Display for Program {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{:016x}", latite_tune::fnv(self.expression.code(|_| None).bytes()))
    }
}
