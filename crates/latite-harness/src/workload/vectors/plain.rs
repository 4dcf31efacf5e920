//! Evaluates an expression plainly, one operation after another, to judge what a device computed.
//!
//! Each write is compared with what the device stored, and then that value is used. So one rounding
//! that goes the other way does not count again in the sums.

use std::ops::Range;

use latite_core::base::{Result, ScalarType, c64};
use latite_core::untyped::{Binary, Encoded, Expression, Format, Kind, Node, Op, Type, Unary};

use super::seeded_number;
use crate::oracle::{Sum, ratio, worst};

/// The blocks that are evaluated together.
const BLOCKS_AT_ONCE: usize = 128;
/// The roundoff of a sum that is kept in two `f32`.
const PAIR_ROUNDOFF: f64 = f32::EPSILON as f64 * f32::EPSILON as f64;

/// The value of one node at one element.
#[derive(Clone, Copy, Default)]
struct Number {
    float: f64,
    /// How far off a right device may be. OpenCL allows an `f32` quotient or root a few roundings.
    slack: f64,
    /// The value of an integer or of a truth.
    integer: i64,
}

impl Number {
    fn exactly(float: f64) -> Self {
        Self { float, ..Self::default() }
    }

    fn whole(integer: impl Into<i64>) -> Self {
        Self { integer: integer.into(), ..Self::default() }
    }
}

/// What one result should be.
#[derive(Clone, Copy, Default)]
pub struct Total {
    sum: Sum,
    slack: f64,
}

impl Total {
    fn add(&mut self, a: Number, b: Number) {
        self.sum.add_product(a.float.into(), &Sum::of(b.float.into()));
        self.slack += slack_of_product(a, b);
    }

    pub fn absorb(&mut self, other: Self) {
        self.sum.add_product(c64::ONE, &other.sum);
        self.slack += other.slack;
    }

    pub fn ratio(&self, result: f64, has_f64: bool) -> f64 {
        let roundoff = if has_f64 { f64::EPSILON } else { PAIR_ROUNDOFF };
        compare(result, self.sum.value().re, self.slack + roundoff * self.sum.size)
    }
}

fn slack_of_product(a: Number, b: Number) -> f64 {
    let carried = |own: Number, other: Number| {
        if own.slack > 0.0 { own.slack * other.float.abs() } else { 0.0 }
    };
    carried(a, b) + carried(b, a)
}

fn compare(found: f64, expected: f64, scale: f64) -> f64 {
    if found.is_finite() || expected.is_finite() {
        ratio((found - expected).abs(), scale)
    } else {
        0.0
    }
}

pub struct Evaluation<'a> {
    pub expression: &'a Expression,
    /// An element of a vector before the pass, and one after it.
    pub input: &'a dyn Fn(usize, usize) -> c64,
    pub output: &'a dyn Fn(usize, usize) -> c64,
    /// A peer may contract or reorder the operations.
    pub rounds_as_written: bool,
}

impl Evaluation<'_> {
    /// The worst error of these elements over its scale, and their share of each result.
    pub fn judge(&self, elements: Range<usize>) -> Result<(f64, Vec<Total>)> {
        let (expression, types) = (self.expression, self.expression.types()?);
        let (mut worst_ratio, mut totals) = (0.0, vec![Total::default(); expression.results()]);
        let at_once = BLOCKS_AT_ONCE * expression.granule();
        // Even an empty pass keeps values.
        for first in (elements.start..elements.end.max(1)).step_by(at_once) {
            let elements = first..elements.end.min(first + at_once);
            let (mut nodes, mut totals) = (Vec::<Vec<Number>>::new(), totals.iter_mut());
            for (node, &op) in expression.ops.iter().enumerate() {
                let value =
                    |k: usize| self.value(node, &types, &|earlier| nodes[earlier][k], &elements, k);
                let values = Vec::from_iter((0..elements.len().max(1)).map(value));
                match (op, op.is_result().then(|| totals.next()).flatten()) {
                    (Op::Write { vector, parts }, _) => {
                        let ratio = self.judge_write(
                            vector,
                            &elements,
                            parts.map(|part| &nodes[part][..]),
                        )?;
                        worst_ratio = worst([worst_ratio, ratio]);
                    }
                    (Op::Sum(first, second), Some(total)) => {
                        for [a, b] in [first].into_iter().chain(second) {
                            (0..elements.len()).for_each(|k| total.add(nodes[a][k], nodes[b][k]));
                        }
                    }
                    (Op::Keep(kept), Some(total)) if first == 0 => {
                        total.add(nodes[kept][0], Number::exactly(1.0));
                    }
                    _ => {}
                }
                nodes.push(values);
            }
        }
        Ok((worst_ratio, totals))
    }

    fn judge_write(
        &self,
        vector: usize,
        elements: &Range<usize>,
        [re, im]: [&[Number]; 2],
    ) -> Result<f64> {
        let format: Format = self.expression.formats[vector];
        let values =
            Vec::from_iter((0..elements.len()).map(|k| c64::new(re[k].float, im[k].float)));
        let rounded = Encoded::from_c64(format, &values)?.to_c64()?;
        let blocks = rounded.chunks(format.granule()).zip((0..).step_by(format.granule()));
        let ratios = blocks.flat_map(|(block, first)| {
            let places = first..first + block.len();
            let largest = block.iter().fold(0.0, |most, z| z.re.abs().max(z.im.abs()).max(most));
            let slack = places.clone().fold(0.0, |most, k| re[k].slack.max(im[k].slack).max(most));
            let scale = slack + format.roundoff() * largest;
            places.zip(block).flat_map(move |(k, expected)| {
                let found = (self.output)(vector, elements.start + k);
                [compare(found.re, expected.re, scale), compare(found.im, expected.im, scale)]
            })
        });
        Ok(worst(ratios))
    }

    /// The value of a node at the element of place `k`, given the values of the nodes before it.
    fn value(
        &self,
        node: Node,
        types: &[Type],
        of: &dyn Fn(Node) -> Number,
        elements: &Range<usize>,
        k: usize,
    ) -> Number {
        let (ops, kind, index) = (&self.expression.ops, types[node].kind, elements.start + k);
        let element = |op: Op| match op {
            Op::Read { vector, offset } => index
                .checked_add_signed(offset)
                .map_or(c64::ZERO, |index| (self.input)(vector, index)),
            Op::Write { vector, .. } if k < elements.len() => (self.output)(vector, index),
            _ => c64::ZERO,
        };
        // Rounding to `f64` first changes no `f32` sum, product, quotient or root.
        let rounded = |float: f64, slack: f64, may_be_off: bool| {
            let scalar = if kind == Kind::F32 { ScalarType::F32 } else { ScalarType::F64 };
            let is_off = may_be_off || slack > 0.0 || !self.rounds_as_written;
            let slack = if is_off { slack + scalar.unit_roundoff() * float.abs() } else { 0.0 };
            Number { slack, ..Number::exactly(scalar.round(float.into()).re) }
        };
        match ops[node] {
            Op::Zero(_) | Op::Sum(..) | Op::Keep(_) => Number::default(),
            Op::One(_) => Number { integer: 1, ..Number::exactly(1.0) },
            Op::Number(Kind::F32, bits) => Number::exactly(f32::from_bits(bits as u32).into()),
            Op::Number(Kind::F64, bits) => Number::exactly(f64::from_bits(bits)),
            Op::Number(_, bits) => Number::whole(bits as i64),
            Op::Recall { slot, .. } => Number::exactly(seeded_number(slot)),
            Op::Coordinate { stride, extent } => Number::whole((index / stride % extent) as i64),
            op @ (Op::Read { .. } | Op::Write { .. }) => Number::exactly(element(op).re),
            Op::Imaginary => Number::exactly(element(ops[node - 1]).im),
            Op::Select([condition, a, b]) => of(if of(condition).integer != 0 { a } else { b }),
            Op::Convert(_, a) => match (types[a].kind, kind) {
                (Kind::Integer, Kind::F32) => Number::exactly((of(a).integer as f32).into()),
                (Kind::Integer, _) => Number::exactly(of(a).integer as f64),
                _ => rounded(of(a).float, of(a).slack, false),
            },
            Op::Unary(unary, a) => match (unary, of(a)) {
                (Unary::Negate, a) => {
                    Number { float: -a.float, integer: a.integer.wrapping_neg(), ..a }
                }
                (Unary::Abs, a) => Number { float: a.float.abs(), ..a },
                (Unary::Sqrt, a) => {
                    rounded(a.float.sqrt(), ratio(a.slack, a.float.sqrt()), kind == Kind::F32)
                }
                (Unary::Not, a) => Number::whole(a.integer == 0),
            },
            Op::Binary(binary, [a, b]) if types[a].kind.is_float() => {
                match (binary, of(a), of(b)) {
                    (Binary::Add, a, b) => rounded(a.float + b.float, a.slack + b.slack, false),
                    (Binary::Subtract, a, b) => {
                        rounded(a.float - b.float, a.slack + b.slack, false)
                    }
                    (Binary::Multiply, a, b) => {
                        rounded(a.float * b.float, slack_of_product(a, b), false)
                    }
                    (Binary::Divide, a, b) => {
                        let slack = ratio(slack_of_product(a, b), b.float * b.float);
                        rounded(a.float / b.float, slack, kind == Kind::F32)
                    }
                    (Binary::Less, a, b) => Number::whole(a.float < b.float),
                    (Binary::AtMost, a, b) => Number::whole(a.float <= b.float),
                    (_, a, b) => Number::whole(a.float == b.float),
                }
            }
            Op::Binary(binary, pair) => on_integers(binary, pair.map(|node| of(node).integer)),
        }
    }
}

fn on_integers(binary: Binary, [a, b]: [i64; 2]) -> Number {
    Number::whole(match binary {
        Binary::Add => a.wrapping_add(b),
        Binary::Subtract => a.wrapping_sub(b),
        Binary::Multiply => a.wrapping_mul(b),
        Binary::Divide => unreachable!("integers have no division"),
        Binary::Less => (a < b).into(),
        Binary::AtMost => (a <= b).into(),
        Binary::Equal => (a == b).into(),
        Binary::And => a & b,
        Binary::Or => a | b,
    })
}
