//! Writes a program as the macros that `fused.cl` is built around.
//!
//! Node n is the variable `vn`: one value if it is uniform, and else one for each element of a unit.

use super::expression::{Binary, Kind, Node, Op, Type, Unary};
use super::program::Program;
use super::storage::{Format, Storage};

#[derive(Default)]
struct Macros {
    parameters: Vec<String>,
    uniforms: Vec<String>,
    keeps: Vec<String>,
    registers: Vec<String>,
    fetches: Vec<String>,
    work: Vec<String>,
}

struct Generator<'a> {
    program: &'a Program,
    macros: Macros,
    /// The next word of the arguments, and the next result.
    word: usize,
    result: usize,
}

pub fn macros(program: &Program) -> String {
    let expression = &program.expression;
    let word = 2 * expression.formats.len();
    let mut generator = Generator { program, macros: Macros::default(), word, result: 0 };
    let vectors = (0..expression.formats.len()).map(|n| format!(", GLOBAL word* vector{n}"));
    let sources = (0..expression.sources()).map(|n| format!(", GLOBAL const sum_t* source{n}"));
    generator.macros.parameters.extend(vectors.chain(sources));
    for (node, &op) in expression.ops.iter().enumerate() {
        generator.add(node, op);
        generator.word += op.words();
        generator.result += usize::from(op.is_result());
    }
    let Macros { parameters, uniforms, keeps, registers, fetches, work } = generator.macros;
    let all = [
        ("OPERANDS", parameters),
        ("FIND_UNIFORMS", uniforms),
        ("KEEP_UNIFORMS", keeps),
        ("DECLARE_FETCHED", registers),
        ("FETCH", fetches),
        ("WORK", work),
    ];
    all.map(|(name, lines)| format!("#define {name} {}\n", lines.join(" \\\n    "))).concat()
}

fn type_name(kind: Kind) -> &'static str {
    match kind {
        Kind::F32 => "float",
        Kind::F64 => "double",
        Kind::Integer => "index_t",
        Kind::Truth => "bool",
    }
}

/// The name of a vector's storage in the functions of `storage.h`.
fn codec(format: Format) -> &'static str {
    match format.storage {
        Storage::Full => type_name(Kind::of(format.scalar)),
        Storage::F16 => "f16",
        Storage::Bf16 => "bf16",
        Storage::Scaled { .. } => "scaled",
    }
}

impl Generator<'_> {
    fn value(&self, node: Node) -> String {
        format!("v{node}{}", if self.program.types[node].is_uniform { "" } else { "[k]" })
    }

    /// A factor of a term. Widening is slow, so it is written for all terms of a node to share one.
    fn factor(&self, node: Node) -> String {
        match self.program.expression.ops[node] {
            Op::Unary(Unary::Negate, operand) => format!("-({})", self.factor(operand)),
            _ => format!("factor_of(k < valid ? {} : 0)", self.value(node)),
        }
    }

    fn argument(&self, own: usize) -> String {
        format!("arguments.words[{}]", self.word + own)
    }

    fn define(&mut self, node: Node, formula: String) {
        let Type { kind, is_uniform } = self.program.types[node];
        let name = type_name(kind);
        if is_uniform {
            self.macros.uniforms.push(format!("const {name} v{node} = {formula};"));
        } else {
            self.macros.work.push(format!("{name} v{node}[UNIT]; EACH v{node}[k] = {formula};"));
        }
    }

    fn add(&mut self, node: Node, op: Op) {
        let (kind, result) = (self.program.types[node].kind, self.result);
        let formula = match op {
            Op::Zero(_) => "0".into(),
            Op::One(_) => "1".into(),
            Op::Number(Kind::Integer, _) => self.argument(0),
            Op::Number(..) => format!("{}_from_bits({})", type_name(kind), self.argument(0)),
            Op::Recall { source, slot, .. } => format!("value_of(source{source}[{slot}])"),
            Op::Unary(unary, operand) => unary_formula(unary, kind, &self.value(operand)),
            Op::Binary(binary, pair) => binary_formula(binary, kind, pair.map(|n| self.value(n))),
            Op::Select(nodes) => {
                let [condition, first, second] = nodes.map(|node| self.value(node));
                format!("{condition} ? {first} : {second}")
            }
            Op::Convert(_, operand) => format!("({}){}", type_name(kind), self.value(operand)),
            Op::Coordinate { .. } => {
                let divisors = [0, 1, 2, 3].map(|own| self.argument(own)).join(", ");
                let call = format!("find_coordinates(v{node}, unit * UNIT, {divisors})");
                return self.macros.work.push(format!("index_t v{node}[UNIT]; {call};"));
            }
            Op::Read { vector, offset } => return self.read(node, vector, offset as usize),
            Op::Write { vector, parts } => return self.write(node, vector, parts),
            Op::Imaginary => return,
            Op::Sum(first, second) => {
                for pair in [first].into_iter().chain(second) {
                    let [a, b] = pair.map(|node| self.factor(node));
                    let line =
                        format!("EACH sums[{result}] = plus_product(sums[{result}], {a}, {b});");
                    self.macros.work.push(line);
                }
                return;
            }
            Op::Keep(kept) => {
                return self.macros.keeps.push(format!("sums[{result}] = sum_of(v{kept});"));
            }
        };
        self.define(node, formula);
    }

    /// A unit's two arrays: each one's name, its words, and where the vector has them.
    fn arrays(&self, vector: usize) -> [(&'static str, usize, String); 2] {
        let (format, unit) = (self.program.expression.formats[vector], self.program.unit);
        let scales = format!("vector{vector} + arguments.words[{}]", 2 * vector + 1);
        [
            ("words", unit * format.element_bytes() / size_of::<u32>(), format!("vector{vector}")),
            ("scales", format.scales(unit), scales),
        ]
    }

    /// Loads a unit. At an offset that is no multiple of the unit, that takes the end of one unit and
    /// the start of the next.
    fn read(&mut self, node: Node, vector: usize, skipped: usize) {
        let (units, shift) = (1 + usize::from(skipped > 0), self.argument(0));
        for (array, words, start) in self.arrays(vector) {
            let room = (units * words).max(1);
            self.macros.registers.push(format!("word {array}{node}[DEPTH][{room}];"));
            for later in (0..units).filter(|_| words > 0) {
                self.macros.fetches.push(format!(
                    "fetch({array}{node}[row] + {}, {words}, {start}, unit + {shift} + {later}, \
                     is_own ? arguments.words[{}] : 0);",
                    later * words,
                    2 * vector,
                ));
            }
        }
        self.decode(node, vector, "[row]", skipped);
    }

    /// Stores a unit, with zeros past the vector's end.
    fn write(&mut self, node: Node, vector: usize, values: [Node; 2]) {
        let format = self.program.expression.formats[vector];
        let (name, parts) = (type_name(Kind::of(format.scalar)), format.parts());
        let mut lines = vec![format!("{name} reals{node}[{parts} * UNIT];")];
        for (part, value) in values.into_iter().map(|node| self.value(node)).take(parts).enumerate()
        {
            lines
                .push(format!("EACH reals{node}[{parts} * k + {part}] = k < valid ? {value} : 0;"));
        }
        let arrays = self.arrays(vector);
        lines.extend(
            arrays
                .iter()
                .map(|(array, words, _)| format!("word {array}{node}[{}];", words.max(&1))),
        );
        lines.push(format!(
            "encode_{}(words{node}, scales{node}, {}, reals{node}, {parts} * UNIT);",
            codec(format),
            format.block().unwrap_or(1),
        ));
        for (array, words, start) in arrays.into_iter().filter(|(_, words, _)| *words > 0) {
            let units = format!("arguments.words[{}]", 2 * vector);
            lines.push(format!("put({array}{node}, {words}, {start}, unit, {units});"));
        }
        self.macros.work.extend(lines);
        self.decode(node, vector, "", 0);
    }

    fn decode(&mut self, node: Node, vector: usize, subscript: &str, skipped: usize) {
        let format = self.program.expression.formats[vector];
        let (codec, block, parts) = (codec(format), format.block().unwrap_or(1), format.parts());
        let arrays = format!("words{node}{subscript}, scales{node}{subscript}, {block}");
        for part in 0..parts {
            let real = format!("{parts} * (k + {skipped}) + {part}");
            self.define(node + part, format!("{codec}_at({arrays}, {real})"));
        }
    }
}

fn unary_formula(unary: Unary, kind: Kind, operand: &str) -> String {
    match unary {
        Unary::Negate if kind == Kind::Integer => format!("WRAPPING(0, -, {operand})"),
        Unary::Negate => format!("-{operand}"),
        Unary::Abs => format!("fabs({operand})"),
        Unary::Sqrt => format!("sqrt({operand})"),
        Unary::Not => format!("!{operand}"),
    }
}

/// The text of a binary operation whose result has this kind.
fn binary_formula(binary: Binary, kind: Kind, [first, second]: [String; 2]) -> String {
    let sign = match binary {
        Binary::Multiply if kind.is_float() => return format!("TIMES({first}, {second})"),
        Binary::Multiply => "*",
        Binary::Add => "+",
        Binary::Subtract => "-",
        Binary::Divide => "/",
        Binary::Less => "<",
        Binary::AtMost => "<=",
        Binary::Equal => "==",
        Binary::And => "&",
        Binary::Or => "|",
    };
    match kind {
        Kind::Integer => format!("WRAPPING({first}, {sign}, {second})"),
        _ => format!("{first} {sign} {second}"),
    }
}
