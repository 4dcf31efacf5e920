//! An expression as text, for a workload. Traces store it, so it may gain words but never lose one.
//!
//! Items are separated by commas, and their fields by dots. The vectors come first, and then the
//! operations, which name vectors and earlier operations by their places from 0. The host's numbers
//! are left out. So y = a·x is `vector.f32.full,vector.f32.full,read.0.0,number.f32,mul.0.1,write.1.2.2`.

use std::str::FromStr;

use super::expression::{Binary, Expression, Kind, MAX_OPS, MAX_VECTORS, Op, Unary};
use super::storage::{Format, Storage};
use crate::base::{Error, Result};

const KINDS: [(Kind, &str); 3] = [(Kind::F32, "f32"), (Kind::F64, "f64"), (Kind::Integer, "i64")];
const PLAIN_STORAGES: [(Storage, &str); 3] =
    [(Storage::Full, "full"), (Storage::F16, "f16"), (Storage::Bf16, "bf16")];
const UNARIES: [(Unary, &str); 4] =
    [(Unary::Negate, "neg"), (Unary::Abs, "abs"), (Unary::Sqrt, "sqrt"), (Unary::Not, "not")];
const BINARIES: [(Binary, &str); 9] = [
    (Binary::Add, "add"),
    (Binary::Subtract, "sub"),
    (Binary::Multiply, "mul"),
    (Binary::Divide, "div"),
    (Binary::Less, "lt"),
    (Binary::AtMost, "le"),
    (Binary::Equal, "eq"),
    (Binary::And, "and"),
    (Binary::Or, "or"),
];

fn name_in<T: PartialEq>(table: &[(T, &'static str)], value: T) -> &'static str {
    table.iter().find(|entry| entry.0 == value).map_or("", |entry| entry.1)
}

fn named_in<T: Copy>(table: &[(T, &str)], name: &str) -> Option<T> {
    table.iter().find(|entry| entry.1 == name).map(|entry| entry.0)
}

impl Expression {
    /// Writes the expression as text. `own_length` gives the length of a vector, if it differs
    /// from the pass's.
    pub fn code(&self, own_length: impl Fn(usize) -> Option<usize>) -> String {
        let vectors = self.formats.iter().enumerate().map(|(vector, format)| {
            let storage = match format.block() {
                Some(block) => format!("block{block}"),
                None => name_in(&PLAIN_STORAGES, format.storage).into(),
            };
            let length = own_length(vector).map_or(String::new(), |length| format!(".{length}"));
            format!("vector.{}.{storage}{length}", format.scalar)
        });
        Vec::from_iter(vectors.chain(self.ops.iter().map(|op| code_of(*op)))).join(",")
    }

    /// Parses and checks text, which anyone may have written. The host's numbers are zero.
    pub fn from_code(code: &str) -> Result<(Self, Vec<Option<usize>>)> {
        let (mut expression, mut lengths) = (Self::default(), Vec::new());
        // One more than fits is enough for the message.
        for item in code.split(',').take(MAX_VECTORS + MAX_OPS + 1) {
            let unknown = || Error::invalid(format!("{item:?} is no vector and no operation"));
            match &Vec::from_iter(item.split('.'))[..] {
                ["vector", scalar, storage, length @ ..] if length.len() <= 1 => {
                    let storage = parse_storage(storage).ok_or_else(unknown)?;
                    expression.formats.push(Format::new(scalar.parse()?, storage)?);
                    let length = length.first().map(|length| length.parse());
                    lengths.push(length.transpose().map_err(|_| unknown())?);
                }
                fields => expression.ops.push(parse_op(fields).ok_or_else(unknown)?),
            }
        }
        expression.types()?;
        if (0..lengths.len()).any(|vector| lengths[vector].is_some() && expression.writes(vector)) {
            return Err(Error::invalid("a vector that is written has the length of the pass"));
        }
        if lengths.is_empty() {
            return Err(Error::invalid("a pass has at least one vector"));
        }
        Ok((expression, lengths))
    }
}

fn code_of(op: Op) -> String {
    let kind = |kind| name_in(&KINDS, kind);
    match op {
        Op::Zero(of) => format!("zero.{}", kind(of)),
        Op::One(of) => format!("one.{}", kind(of)),
        Op::Number(of, _) => format!("number.{}", kind(of)),
        Op::Recall { kind: of, source, slot } => format!("recall.{}.{source}.{slot}", kind(of)),
        Op::Coordinate { stride, extent } => format!("coordinate.{stride}.{extent}"),
        Op::Read { vector, offset } => format!("read.{vector}.{offset}"),
        Op::Write { vector, parts: [re, im] } => format!("write.{vector}.{re}.{im}"),
        Op::Imaginary => "imaginary".into(),
        Op::Unary(unary, a) => format!("{}.{a}", name_in(&UNARIES, unary)),
        Op::Binary(binary, [a, b]) => format!("{}.{a}.{b}", name_in(&BINARIES, binary)),
        Op::Select([condition, a, b]) => format!("select.{condition}.{a}.{b}"),
        Op::Convert(to, a) => format!("convert.{}.{a}", kind(to)),
        Op::Sum([a, b], None) => format!("sum.{a}.{b}"),
        Op::Sum([a, b], Some([c, d])) => format!("sum.{a}.{b}.{c}.{d}"),
        Op::Keep(a) => format!("keep.{a}"),
    }
}

fn parse_storage(text: &str) -> Option<Storage> {
    match text.strip_prefix("block") {
        Some(block) => Some(Storage::Scaled { block: parse(block)? }),
        None => named_in(&PLAIN_STORAGES, text),
    }
}

fn parse<T: FromStr>(text: &str) -> Option<T> {
    text.parse().ok()
}

fn parse_op(fields: &[&str]) -> Option<Op> {
    let kind = |name| named_in(&KINDS, name);
    let pair = |a, b| Some([parse(a)?, parse(b)?]);
    Some(match *fields {
        ["zero", of] => Op::Zero(kind(of)?),
        ["one", of] => Op::One(kind(of)?),
        ["number", of] => Op::Number(kind(of)?, 0),
        ["recall", of, source, slot] => {
            Op::Recall { kind: kind(of)?, source: parse(source)?, slot: parse(slot)? }
        }
        ["coordinate", stride, extent] => {
            Op::Coordinate { stride: parse(stride)?, extent: parse(extent)? }
        }
        ["read", vector, offset] => Op::Read { vector: parse(vector)?, offset: parse(offset)? },
        ["write", vector, re, im] => Op::Write { vector: parse(vector)?, parts: pair(re, im)? },
        ["imaginary"] => Op::Imaginary,
        ["select", condition, a, b] => Op::Select([parse(condition)?, parse(a)?, parse(b)?]),
        ["convert", to, a] => Op::Convert(kind(to)?, parse(a)?),
        ["sum", a, b] => Op::Sum(pair(a, b)?, None),
        ["sum", a, b, c, d] => Op::Sum(pair(a, b)?, Some(pair(c, d)?)),
        ["keep", a] => Op::Keep(parse(a)?),
        [name, a] => Op::Unary(named_in(&UNARIES, name)?, parse(a)?),
        [name, a, b] => Op::Binary(named_in(&BINARIES, name)?, pair(a, b)?),
        _ => return None,
    })
}
