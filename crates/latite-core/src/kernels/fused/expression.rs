//! What one pass computes, as a list of operations on real numbers.
//!
//! A complex number is two nodes, so nothing below the public types knows complex arithmetic.

use super::storage::{Format, PADDING};
use crate::base::{Error, Result, ScalarType};
use crate::kernels::PACK_BYTES;

/// This limit and the next two keep a kernel's arguments within the 1 KiB that OpenCL promises.
pub const MAX_VECTORS: usize = 16;
pub const MAX_SOURCES: usize = 6;
const MAX_WORDS: usize = 96;
pub const MAX_RESULTS: usize = 32;
pub const MAX_OPS: usize = 1024;

/// A unit gives up wide loads before it grows past this many reals.
const MAX_PACKED_REALS: usize = 48;

/// The place of an operation in its expression, which stands for its value.
pub type Node = usize;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Kind {
    F32,
    F64,
    /// An integer of 64 bits, whose arithmetic wraps.
    Integer,
    Truth,
}

impl Kind {
    pub const fn of(scalar: ScalarType) -> Self {
        if scalar.is_double() { Self::F64 } else { Self::F32 }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F32 | Self::F64)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Unary {
    Negate,
    Abs,
    Sqrt,
    Not,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Binary {
    Add,
    Subtract,
    Multiply,
    Divide,
    Less,
    AtMost,
    Equal,
    And,
    Or,
}

/// An operation of a pass. Each is rounded once, and none is contracted with another, so every device
/// gives the same bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Zero(Kind),
    One(Kind),
    /// The host's number, by its bits. It is an argument of the kernel.
    Number(Kind, u64),
    /// One of the results that an earlier pass left on the device.
    Recall {
        kind: Kind,
        source: usize,
        slot: usize,
    },
    /// The element's index / stride % extent.
    Coordinate {
        stride: usize,
        extent: usize,
    },
    /// The real part of the element at index + offset, or zero if there is none.
    Read {
        vector: usize,
        offset: isize,
    },
    /// Stores an element. The node's value is the real part as it has been stored.
    Write {
        vector: usize,
        parts: [Node; 2],
    },
    /// The imaginary part, which follows each `Read` and `Write` of a complex vector.
    Imaginary,
    Unary(Unary, Node),
    Binary(Binary, [Node; 2]),
    /// A condition, the value if it holds, and the value if not.
    Select([Node; 3]),
    Convert(Kind, Node),
    /// The next result is the sum of one or two products over all elements.
    Sum([Node; 2], Option<[Node; 2]>),
    /// The next result is this value, which is the same for all elements.
    Keep(Node),
}

impl Op {
    /// The words of the kernel's arguments that it takes.
    pub fn words(self) -> usize {
        match self {
            Self::Number(..) | Self::Read { .. } => 1,
            Self::Coordinate { .. } => 4,
            _ => 0,
        }
    }

    pub fn is_result(self) -> bool {
        matches!(self, Self::Sum(..) | Self::Keep(_))
    }
}

/// What is known of a node's value.
#[derive(Clone, Copy, Debug)]
pub struct Type {
    pub kind: Kind,
    /// Whether the value is the same for every element.
    pub is_uniform: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Expression {
    /// The format of each vector.
    pub formats: Vec<Format>,
    pub ops: Vec<Op>,
}

impl Expression {
    /// The fewest elements that hold whole blocks of every vector.
    pub fn granule(&self) -> usize {
        self.formats.iter().map(|format| format.granule()).fold(1, common_multiple)
    }

    /// The adjacent elements that a thread takes at once: whole blocks, whole words, and if it can
    /// be, whole packs of the widest vector.
    pub fn unit(&self) -> usize {
        let bytes = self.formats.iter().map(|format| format.element_bytes());
        let (narrowest, widest) = (bytes.clone().min().unwrap_or(4), bytes.max().unwrap_or(4));
        let least = common_multiple(self.granule(), size_of::<u32>().div_ceil(narrowest));
        let parts = self.formats.iter().map(|format| format.parts()).max().unwrap_or(1);
        let mut packed = crate::kernels::halving_from(PACK_BYTES / widest)
            .map(|elements| common_multiple(least, elements));
        packed.find(|unit| unit * parts <= MAX_PACKED_REALS).unwrap_or(least)
    }

    /// The narrowest type that holds all its numbers.
    pub fn scalar(&self) -> ScalarType {
        let makes_double = |op: &Op| match *op {
            Op::Zero(kind)
            | Op::One(kind)
            | Op::Number(kind, _)
            | Op::Convert(kind, _)
            | Op::Recall { kind, .. } => kind == Kind::F64,
            _ => false,
        };
        let has = |test: fn(ScalarType) -> bool| self.formats.iter().any(|own| test(own.scalar));
        match (
            has(ScalarType::is_double) || self.ops.iter().any(makes_double),
            has(ScalarType::is_complex),
        ) {
            (false, false) => ScalarType::F32,
            (true, false) => ScalarType::F64,
            (false, true) => ScalarType::C32,
            (true, true) => ScalarType::C64,
        }
    }

    pub fn results(&self) -> usize {
        self.ops.iter().filter(|op| op.is_result()).count()
    }

    /// How many earlier passes it takes results of.
    pub fn sources(&self) -> usize {
        let source = |op: &Op| match op {
            Op::Recall { source, .. } => source.saturating_add(1),
            _ => 0,
        };
        self.ops.iter().map(source).max().unwrap_or(0)
    }

    /// The words of the kernel's arguments: two for each vector, and then those of the operations.
    pub fn words(&self) -> usize {
        2 * self.formats.len() + self.ops.iter().map(|op| op.words()).sum::<usize>()
    }

    pub fn reads(&self, vector: usize) -> bool {
        self.ops.iter().any(|op| matches!(*op, Op::Read { vector: read, .. } if read == vector))
    }

    pub fn writes(&self, vector: usize) -> bool {
        self.ops.iter().any(|op| matches!(*op, Op::Write { vector: own, .. } if own == vector))
    }

    /// The type of each node, if the expression is one that a kernel can safely be made of.
    pub fn types(&self) -> Result<Vec<Type>> {
        self.require_within_limits()?;
        let mut types = Vec::with_capacity(self.ops.len());
        for (node, &op) in self.ops.iter().enumerate() {
            if matches!(op, Op::Keep(kept) if types.get(kept).is_some_and(|kept: &Type| !kept.is_uniform))
            {
                return Err(Error::invalid("a value that is kept must not depend on the element"));
            }
            let faulty = || Error::invalid(format!("operation {node} has unsuitable operands"));
            types.push(self.type_of(op, &types).ok_or_else(faulty)?);
        }
        Ok(types)
    }

    fn require_within_limits(&self) -> Result<()> {
        let require = |what: &str, count: usize, limit: usize| {
            let message = || format!("a pass has at most {limit} {what}, and this has {count}");
            if count <= limit { Ok(()) } else { Err(Error::invalid(message())) }
        };
        require("vectors", self.formats.len(), MAX_VECTORS)?;
        require("operations", self.ops.len(), MAX_OPS)?;
        require("real results", self.results(), MAX_RESULTS)?;
        require("earlier passes to take values of", self.sources(), MAX_SOURCES)?;
        require("words of arguments", self.words(), MAX_WORDS)?;
        require("elements in a common multiple of its blocks", self.unit(), PADDING)
    }

    /// The operation's type, or `None` if it cannot follow operations of the `earlier` types.
    fn type_of(&self, op: Op, earlier: &[Type]) -> Option<Type> {
        let (before, after) = (&self.ops[..earlier.len()], self.ops.get(earlier.len() + 1));
        let joined = |nodes: &[Node]| {
            let types = nodes
                .iter()
                .map(|&node| earlier.get(node).copied().filter(|_| !before[node].is_result()));
            types.reduce(|first, second| {
                let (first, second) = first.zip(second).filter(|(a, b)| a.kind == b.kind)?;
                Some(Type { is_uniform: first.is_uniform && second.is_uniform, ..first })
            })?
        };
        let float = |nodes: &[Node]| joined(nodes).filter(|found| found.kind.is_float());
        let number = |nodes: &[Node]| joined(nodes).filter(|found| found.kind != Kind::Truth);
        let truth = |nodes: &[Node]| joined(nodes).filter(|found| found.kind == Kind::Truth);
        let uniform = |kind| (kind != Kind::Truth).then_some(Type { kind, is_uniform: true });
        // A vector is written once, after its only reads, which are of the same element.
        let element = |vector: usize| {
            let format = self.formats.get(vector)?;
            let is_written =
                |op: &Op| matches!(*op, Op::Write { vector: own, .. } if own == vector);
            let is_whole = format.scalar.is_complex() == (after == Some(&Op::Imaginary));
            (is_whole && !before.iter().any(is_written))
                .then_some(Type { kind: Kind::of(format.scalar), is_uniform: false })
        };
        match op {
            Op::Zero(kind) | Op::One(kind) | Op::Number(kind, _) => uniform(kind),
            Op::Recall { kind, slot, .. } => {
                uniform(kind).filter(|_| kind.is_float() && slot < MAX_RESULTS)
            }
            Op::Coordinate { stride, extent } => (stride > 0 && extent > 0)
                .then_some(Type { kind: Kind::Integer, is_uniform: false }),
            Op::Read { vector, offset } => {
                element(vector).filter(|_| offset == 0 || !self.writes(vector))
            }
            Op::Write { vector, parts } => {
                let given = float(&parts)?;
                element(vector).filter(|stored| stored.kind == given.kind)
            }
            Op::Imaginary => (earlier.last().copied())
                .filter(|_| matches!(before.last(), Some(Op::Read { .. } | Op::Write { .. }))),
            Op::Unary(Unary::Negate, operand) => number(&[operand]),
            Op::Unary(Unary::Abs | Unary::Sqrt, operand) | Op::Keep(operand) => float(&[operand]),
            Op::Unary(Unary::Not, operand) => truth(&[operand]),
            Op::Binary(Binary::Add | Binary::Subtract | Binary::Multiply, pair) => number(&pair),
            Op::Binary(Binary::Divide, pair) => float(&pair),
            Op::Binary(Binary::Less | Binary::AtMost | Binary::Equal, pair) => {
                Some(Type { kind: Kind::Truth, ..number(&pair)? })
            }
            Op::Binary(Binary::And | Binary::Or, pair) => truth(&pair),
            Op::Select([condition, first, second]) => {
                let (condition, value) = (truth(&[condition])?, number(&[first, second])?);
                Some(Type { is_uniform: condition.is_uniform && value.is_uniform, ..value })
            }
            Op::Convert(kind, operand) => {
                Some(Type { kind, ..number(&[operand]).filter(|_| kind.is_float())? })
            }
            Op::Sum(first, second) => {
                let terms = float([first, second.unwrap_or(first)].as_flattened())?;
                Some(Type { is_uniform: false, ..terms })
            }
        }
    }
}

fn common_multiple(first: usize, second: usize) -> usize {
    let factor = (1..=second).find(|factor| (first * factor).is_multiple_of(second));
    first * factor.unwrap_or(1)
}
