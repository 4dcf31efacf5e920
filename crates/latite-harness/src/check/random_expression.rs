//! Draws random expressions, over every operation and every storage.

use fastrand::Rng;
use latite_core::base::{Result, ScalarType};
use latite_core::untyped::{Binary, Expression, Format, Kind, Node, Op, Storage, Unary};

use crate::workload::Workload;

const BLOCKS: [usize; 6] = [2, 4, 6, 8, 12, 24];
const UNARIES: [Unary; 4] = [Unary::Negate, Unary::Abs, Unary::Sqrt, Unary::Not];
const BINARIES: [Binary; 9] = {
    use Binary::*;
    [Add, Subtract, Multiply, Divide, Less, AtMost, Equal, And, Or]
};
/// The operations that are tried before each write. Those with unsuitable operands are left out.
const TRIES: usize = 40;

/// Draws an expression whose widest vector is of this type, as a workload of length 1.
pub fn draw(scalar: ScalarType, random: &mut Rng) -> Result<Workload> {
    let (outputs, inputs) = (random.usize(1..=2), random.usize(1..=3));
    let formats = (0..outputs + inputs).map(|vector| draw_format(scalar, vector == 0, random));
    let mut drawing =
        Drawing(Expression { formats: formats.collect::<Result<_>>()?, ops: Vec::new() });
    for vector in 0..outputs + inputs {
        drawing.access(Op::Read { vector, offset: 0 }, vector);
        if vector >= outputs {
            let reach = [3, 40, 3000][random.usize(..3)];
            drawing.access(Op::Read { vector, offset: random.isize(-reach..=reach) }, vector);
        }
    }
    for vector in 0..outputs {
        (0..TRIES).for_each(|_| drawing.try_random(Kind::of(scalar), random));
        let kind = Kind::of(drawing.0.formats[vector].scalar);
        let parts = [(); 2].map(|()| drawing.finite(kind, random));
        let stored = drawing.access(Op::Write { vector, parts }, vector);
        drawing
            .0
            .ops
            .push(Op::Sum([stored, parts[0]], random.bool().then_some([parts[1], stored])));
    }
    let number = drawing.push(Op::Recall { kind: Kind::of(scalar), source: 0, slot: 3 });
    drawing.push(Op::Keep(number));

    let is_halo = random.bool();
    let code = drawing.0.code(|vector| (is_halo && vector == outputs).then_some(1500));
    format!("fused/{scalar}/1:code={code}").parse()
}

fn draw_format(widest: ScalarType, is_widest: bool, random: &mut Rng) -> Result<Format> {
    let is_within = |own: &&ScalarType| {
        own.is_double() <= widest.is_double() && own.is_complex() <= widest.is_complex()
    };
    let within = Vec::from_iter(ScalarType::ALL.iter().filter(is_within));
    let scalar = if is_widest { widest } else { *within[random.usize(..within.len())] };
    let block = BLOCKS[random.usize(..BLOCKS.len())];
    let storages = [Storage::Full, Storage::F16, Storage::Bf16, Storage::Scaled { block }];
    Format::new(
        scalar,
        storages[if scalar.is_double() { 0 } else { random.usize(..storages.len()) }],
    )
}

struct Drawing(Expression);

impl Drawing {
    fn push(&mut self, op: Op) -> Node {
        self.0.ops.push(op);
        self.0.ops.len() - 1
    }

    fn access(&mut self, op: Op, vector: usize) -> Node {
        let node = self.push(op);
        self.0.ops.extend(self.0.formats[vector].scalar.is_complex().then_some(Op::Imaginary));
        node
    }

    /// A node of this kind, if there is one. Late ones are likelier, so that chains grow long.
    fn pick(&self, kind: Kind, random: &mut Rng) -> Option<Node> {
        let types = self.0.types().ok()?;
        let fits = |node: &Node| types[*node].kind == kind && !self.0.ops[*node].is_result();
        let nodes = Vec::from_iter((0..types.len()).filter(fits));
        random.choice(&nodes).max(random.choice(&nodes)).copied()
    }

    fn try_random(&mut self, widest: Kind, random: &mut Rng) {
        let kinds = [widest, widest, Kind::F32, Kind::Integer, Kind::Truth];
        let [kind, other] = [(); 2].map(|()| kinds[random.usize(..kinds.len())]);
        let [a, b, truth] =
            [kind, kind, Kind::Truth].map(|kind| self.pick(kind, random).unwrap_or(0));
        self.push(match random.usize(..14) {
            0 => Op::Number(kind, 0),
            1 => {
                [Op::Zero(kind), Op::One(kind), Op::Recall { kind, source: 1, slot: a % 8 }][b % 3]
            }
            2 => Op::Coordinate { stride: random.usize(1..40), extent: random.usize(1..9) },
            3 => Op::Unary(UNARIES[random.usize(..UNARIES.len())], a),
            4 | 5 => Op::Convert(other, a),
            6 | 7 => Op::Select([truth, a, b]),
            _ => Op::Binary(BINARIES[random.usize(..BINARIES.len())], [a, b]),
        });
        if self.0.types().is_err() {
            self.0.ops.pop();
        }
    }

    /// A sum of some nodes, each replaced by 1 where it is over that or no number. One NaN would
    /// otherwise hide every error of its block and of each sum.
    fn finite(&mut self, kind: Kind, random: &mut Rng) -> Node {
        let terms = [(); 3].map(|()| self.pick(kind, random).unwrap_or(0));
        let one = self.push(Op::One(kind));
        terms.into_iter().fold(one, |sum, term| {
            let size = self.push(Op::Unary(Unary::Abs, term));
            let is_small = self.push(Op::Binary(Binary::Less, [size, one]));
            let term = self.push(Op::Select([is_small, term, one]));
            self.push(Op::Binary(Binary::Add, [sum, term]))
        })
    }
}
