//! The workloads on vectors: `fused-NAME/TYPE/N`, and `fused/TYPE/N:code=…` for any expression.

mod instance;
mod named;
mod plain;

use std::sync::Arc;

use latite_core::base::{Error, Result, ScalarType};
use latite_core::untyped::{Expression, Format, Kind, Op, Storage};

use super::parse_extent;
use crate::random::mix;
pub use instance::Instance;
pub use named::{COEFFICIENTS, NAMES};

/// The routine whose expression is an option. To `check` and `tune` it means all the named kernels.
pub const FUSED: &str = "fused";
/// Lengths around the edges of a unit, a work-group and a slab.
pub const SMALL_LENGTHS: [usize; 6] = [0, 1, 97, 1021, 8193, 70_001];

const DEFAULT_BLOCK: usize = 24;
const NARROW: [(&str, Storage); 3] = [
    ("f16", Storage::F16),
    ("bf16", Storage::Bf16),
    ("i16", Storage::Scaled { block: DEFAULT_BLOCK }),
];

/// Whether a routine of this name would be a fused pass.
pub fn claims(name: &str) -> bool {
    name.get(..FUSED.len()).is_some_and(|start| start.eq_ignore_ascii_case(FUSED))
}

pub fn named(text: &str) -> Result<&'static str> {
    NAMES.into_iter().chain([FUSED]).find(|name| name.eq_ignore_ascii_case(text)).ok_or_else(|| {
        Error::invalid(format!("{text:?} is not a kernel: the kernels are {}", NAMES.join(", ")))
    })
}

/// The named kernels that a routine stands for.
pub fn kernels_of(routine: &str) -> impl Iterator<Item = &'static str> {
    NAMES.into_iter().filter(move |name| [name, &FUSED].contains(&&routine))
}

/// Each TYPE whose elements are of this scalar, with the option that it needs.
pub fn types_of(scalar: ScalarType) -> Vec<(String, &'static str)> {
    let option = if scalar.is_complex() { ":complex" } else { "" };
    let narrow =
        NARROW.iter().filter(|_| !scalar.is_double()).map(|&(name, _)| (name.into(), option));
    [(scalar.to_string(), "")].into_iter().chain(narrow).collect()
}

#[derive(Clone)]
pub struct Problem {
    pub name: &'static str,
    pub scalar: ScalarType,
    pub length: usize,
    expression: Arc<Expression>,
    /// The length of each of the expression's vectors.
    lengths: Vec<usize>,
    is_reproducible: bool,
}

#[derive(Default)]
struct Options<'a> {
    is_reproducible: bool,
    is_complex: bool,
    block: Option<usize>,
    source: Option<&'a str>,
    code: Option<&'a str>,
}

impl<'a> Options<'a> {
    fn parse(name: &str, items: &[&'a str]) -> Result<Self> {
        let mut options = Self::default();
        for &item in items {
            match (name, item.split_once('=')) {
                _ if item == "reproducible" => options.is_reproducible = true,
                (FUSED, Some(("code", code))) => options.code = Some(code),
                (FUSED, _) => return Err(no_option(item, name, "code")),
                _ if item == "complex" => options.is_complex = true,
                (_, Some(("block", block))) => options.block = Some(parse_extent(block)?),
                (named::COPY, Some(("from", source))) => options.source = Some(source),
                (named::COPY, _) => return Err(no_option(item, name, "complex, block, from")),
                _ => return Err(no_option(item, name, "complex, block")),
            }
        }
        Ok(options)
    }

    fn format(&self, text: &str) -> Result<Format> {
        let narrow = if self.is_complex { ScalarType::C32 } else { ScalarType::F32 };
        match (NARROW.iter().find(|(name, _)| *name == text), self.block) {
            (Some((_, Storage::Scaled { .. })), Some(block)) => {
                Format::new(narrow, Storage::Scaled { block })
            }
            (Some(&(_, storage)), _) => Format::new(narrow, storage),
            (None, _) => {
                let types = "f32, f64, c32, c64, f16, bf16 or i16";
                let unknown = |_| Error::invalid(format!("{text:?} is not a type: use {types}"));
                Format::new(text.parse().map_err(unknown)?, Storage::Full)
            }
        }
    }

    fn named_expression(&self, name: &str, stored: &str) -> Result<Expression> {
        let (format, source) = (self.format(stored)?, self.format(self.source.unwrap_or(stored))?);
        if self.block.is_some() && format.block().or(source.block()).is_none() {
            return Err(Error::invalid("block is for i16"));
        }
        let is_complex = format.scalar.is_complex();
        if is_complex != source.scalar.is_complex() || (self.is_complex && !is_complex) {
            return Err(Error::invalid("its types are both real and complex"));
        }
        named::expression(name, format, source)
    }
}

fn no_option(item: &str, name: &str, own: &str) -> Error {
    Error::invalid(format!("{item:?} is no option: {name} takes {own}, reproducible"))
}

impl Problem {
    pub fn parse(name: &str, fields: &[&str], options: &[&str]) -> Result<Self> {
        let (name, &[stored, length]) = (named(name)?, fields) else {
            return Err(Error::invalid("write fused-NAME/TYPE/N, as in fused-axpy/f16/1000000"));
        };
        let (length, options) = (parse_extent(length)?, Options::parse(name, options)?);
        let (expression, own_lengths) = match (name, options.code) {
            (FUSED, None) => return Err(Error::invalid("it needs code=…, as a trace has it")),
            (_, Some(code)) => from_code(code, stored.parse()?)?,
            (_, None) => (options.named_expression(name, stored)?, Vec::new()),
        };
        let own_length = |vector: usize| own_lengths.get(vector).copied().flatten();
        let lengths =
            (0..expression.formats.len()).map(|vector| own_length(vector).unwrap_or(length));
        let (scalar, is_reproducible) = (expression.scalar(), options.is_reproducible);
        let (lengths, expression) = (lengths.collect(), Arc::new(expression));
        Ok(Self { name, scalar, length, expression, lengths, is_reproducible })
    }

    pub fn flops(&self) -> f64 {
        let of_op = |op: &Op| match op {
            Op::Unary(..) | Op::Binary(..) => 1.0,
            Op::Sum(_, second) => 2.0 + 2.0 * f64::from(second.is_some()),
            _ => 0.0,
        };
        self.expression.ops.iter().map(of_op).sum::<f64>() * self.length as f64
    }

    /// The bytes that the pass moves, if it fetches no element twice.
    pub fn bytes(&self) -> f64 {
        let of_vector = |(vector, (format, &length)): (usize, (&Format, &usize))| {
            let (length, expression) = (length.min(self.length), &self.expression);
            let bytes = length * format.element_bytes() + format.scales(length) * size_of::<f32>();
            bytes as f64
                * (f64::from(expression.reads(vector)) + f64::from(expression.writes(vector)))
        };
        self.expression.formats.iter().zip(&self.lengths).enumerate().map(of_vector).sum()
    }

    /// The bytes of each vector's buffer, and whether it is written.
    pub fn buffer_bytes(&self) -> Result<Vec<(usize, bool)>> {
        let vectors = self.expression.formats.iter().zip(&self.lengths).enumerate();
        let of_vector = |(vector, (format, &length)): (usize, (&Format, &usize))| {
            (format.bytes(length), self.expression.writes(vector))
        };
        Ok(vectors.map(of_vector).collect())
    }
}

/// A code leaves the host's numbers out, so they are seeded.
fn from_code(code: &str, scalar: ScalarType) -> Result<(Expression, Vec<Option<usize>>)> {
    let (mut expression, lengths) = Expression::from_code(code)?;
    if expression.scalar() != scalar {
        return Err(Error::invalid(format!("its code computes in {}", expression.scalar())));
    }
    for (node, op) in expression.ops.iter_mut().enumerate() {
        if let Op::Number(kind, bits) = op {
            *bits = match kind {
                Kind::F32 => (seeded_number(node) as f32).to_bits().into(),
                Kind::F64 => seeded_number(node).to_bits(),
                _ => mix(0, node) % 4,
            };
        }
    }
    Ok((expression, lengths))
}

/// A number from 1/2 to 3/2, with too few bits for any type to round it.
fn seeded_number(seed: usize) -> f64 {
    (512 + mix(1, seed) % 1024) as f64 / 1024.0
}
