//! Runs the operations of a pass, each on a whole block.

use std::num::Wrapping;
use std::ops::{BitAnd, BitXor, Neg, Range};

use bytemuck::Pod;

use super::expression::{Binary, Kind, Node, Op, Unary};
use super::host_vectors::OnHost;
use super::{Job, Program};
use crate::kernels::host::pointer_to;

/// The running sums of each product. An element's index says which it goes to.
pub const LANES: usize = 16;
/// A lane's sum is set aside after this many terms. Equal terms all round the same way, so the error
/// of one long sum would grow with its length.
const MAX_TERMS: usize = 64;

/// The sum of one product over a chunk.
#[derive(Clone, Copy, Default)]
struct Lanes {
    recent: [f64; LANES],
    /// The terms that each of the recent sums has.
    terms: usize,
    earlier: [f64; LANES],
}

impl Lanes {
    #[inline(always)]
    fn set_aside(&mut self) {
        (0..LANES).for_each(|lane| self.earlier[lane] += self.recent[lane]);
        (self.recent, self.terms) = ([0.0; LANES], 0);
    }

    fn total(&self) -> f64 {
        pairwise_sum(&self.earlier) + pairwise_sum(&self.recent)
    }
}

/// Evaluates `$body` with `$name` as the type of a float of this kind.
macro_rules! with_float {
    ($kind:expr, $name:ident => $body:expr) => {
        if $kind == Kind::F32 {
            type $name = f32;
            $body
        } else {
            type $name = f64;
            $body
        }
    };
}

/// Evaluates `$body` with `$name` as the type of a float or an integer of this kind.
macro_rules! with_number {
    ($kind:expr, $name:ident => $body:expr) => {
        if $kind == Kind::Integer {
            type $name = Wrapping<i64>;
            $body
        } else {
            with_float!($kind, $name => $body)
        }
    };
}

pub struct Interpreter<'a> {
    job: &'a Job<'a>,
    program: &'a Program,
    block: usize,
    /// A block for each node and one to spare, wide enough for any kind.
    registers: Vec<u64>,
    /// The reals of a block, on their way to or from memory.
    staged: Vec<u64>,
    lanes: Vec<[Lanes; 2]>,
}

/// The nodes before the one that is being computed.
struct Earlier<'a> {
    registers: &'a [u64],
    block: usize,
    count: usize,
}

impl Earlier<'_> {
    #[inline(always)]
    fn get<T: Pod>(&self, node: Node) -> &[T] {
        &bytemuck::cast_slice(&self.registers[node * self.block..][..self.block])[..self.count]
    }

    #[inline(always)]
    fn map<T: Pod, U: Pod>(&self, node: Node, to: &mut [u64], apply: impl Fn(T) -> U) {
        for (to, &value) in bytemuck::cast_slice_mut(to).iter_mut().zip(self.get(node)) {
            *to = apply(value);
        }
    }

    #[inline(always)]
    fn zip<T: Pod, U: Pod>(&self, [a, b]: [Node; 2], to: &mut [u64], apply: impl Fn(T, T) -> U) {
        let pairs = self.get(a).iter().zip(self.get(b));
        for (to, (&a, &b)) in bytemuck::cast_slice_mut(to).iter_mut().zip(pairs) {
            *to = apply(a, b);
        }
    }

    /// Selects by arithmetic on the bits, since the compiler would choose an address and load it alone.
    #[inline(always)]
    fn select<B>(&self, [condition, a, b]: [Node; 3], to: &mut [u64])
    where
        B: Pod + From<u8> + BitXor<Output = B> + BitAnd<Output = B> + Neg<Output = B>,
    {
        let pairs = self.get::<B>(a).iter().zip(self.get::<B>(b));
        let choices = self.get::<u8>(condition).iter().zip(pairs);
        for (to, (&holds, (&a, &b))) in bytemuck::cast_slice_mut(to).iter_mut().zip(choices) {
            *to = b ^ ((a ^ b) & -B::from(holds));
        }
    }

    #[inline(always)]
    fn accumulate<T: Pod + Into<f64>>(&self, [a, b]: [Node; 2], lanes: &mut Lanes) {
        let ((a, a_rest), (b, b_rest)) =
            (self.get::<T>(a).as_chunks::<LANES>(), self.get::<T>(b).as_chunks::<LANES>());
        let mut sums = *lanes;
        for (a, b) in a.iter().zip(b) {
            (0..LANES).for_each(|lane| sums.recent[lane] += a[lane].into() * b[lane].into());
            sums.terms += 1;
            if sums.terms == MAX_TERMS {
                sums.set_aside();
            }
        }
        *lanes = sums;
        for (lane, (&a, &b)) in lanes.recent.iter_mut().zip(a_rest.iter().zip(b_rest)) {
            *lane += a.into() * b.into();
        }
    }

    /// Applies a binary operation to operands of this kind.
    #[inline(always)]
    fn binary(&self, binary: Binary, kind: Kind, pair: [Node; 2], to: &mut [u64]) {
        match binary {
            Binary::Add => with_number!(kind, T => self.zip(pair, to, |a: T, b| a + b)),
            Binary::Subtract => with_number!(kind, T => self.zip(pair, to, |a: T, b| a - b)),
            Binary::Multiply => with_number!(kind, T => self.zip(pair, to, |a: T, b| a * b)),
            Binary::Divide => with_float!(kind, T => self.zip(pair, to, |a: T, b| a / b)),
            Binary::Less => with_number!(kind, T => self.zip(pair, to, |a: T, b| u8::from(a < b))),
            Binary::AtMost => {
                with_number!(kind, T => self.zip(pair, to, |a: T, b| u8::from(a <= b)))
            }
            Binary::Equal => {
                with_number!(kind, T => self.zip(pair, to, |a: T, b| u8::from(a == b)))
            }
            Binary::And => self.zip(pair, to, |a: u8, b| a & b),
            Binary::Or => self.zip(pair, to, |a: u8, b| a | b),
        }
    }
}

fn fill<T: Pod>(register: &mut [u64], value: T) {
    bytemuck::cast_slice_mut(register).fill(value);
}

/// Fills a block with coordinates, in runs over which they count up or stay the same.
#[inline(always)]
fn find_coordinates(first: usize, stride: usize, extent: usize, to: &mut [u64]) {
    let (run, slope) = if stride == 1 { (extent, 1) } else { (stride, 0) };
    let (head, rest) = to.split_at_mut(to.len().min(run - first % run));
    let mut start = first / stride % extent;
    for run in std::iter::once(head).chain(rest.chunks_mut(run)) {
        run.iter_mut().zip(0..).for_each(|(to, place)| *to = start as u64 + slope * place);
        start = if stride == 1 || start + 1 == extent { 0 } else { start + 1 };
    }
}

impl<'a> Interpreter<'a> {
    /// Makes an interpreter, and computes the uniform values.
    pub fn new(job: &'a Job<'a>, program: &'a Program, block: usize) -> Self {
        let block = block.min(job.length.max(1));
        let (registers, staged) = (vec![0; (program.types.len() + 1) * block], vec![0; 2 * block]);
        let lanes = vec![[Lanes::default(); 2]; program.results];
        let mut interpreter = Self { job, program, block, registers, staged, lanes };
        for node in (0..program.types.len()).filter(|node| program.types[*node].is_uniform) {
            // SAFETY: a uniform node touches no vector.
            unsafe { interpreter.compute(node, 0..block, 0) };
        }
        interpreter
    }

    /// Appends each result of these elements to `sums`. The first chunk has the values that are kept.
    ///
    /// # Safety
    /// The chunk starts at a whole block of each vector, and nothing else uses those that are written.
    #[inline(always)]
    pub unsafe fn run(&mut self, chunk: Range<usize>, sums: &mut Vec<f64>) {
        let (ops, types) = (&self.job.expression.ops, &self.program.types);
        self.lanes.fill([Lanes::default(); 2]);
        for first in chunk.clone().step_by(self.block) {
            let mut result = 0;
            for (node, op) in ops.iter().enumerate() {
                if !types[node].is_uniform {
                    // SAFETY: the caller vouches for the elements.
                    unsafe { self.compute(node, first..chunk.end.min(first + self.block), result) };
                }
                result += usize::from(op.is_result());
            }
        }
        let all = Earlier { registers: &self.registers, block: self.block, count: 1 };
        let results = ops.iter().filter(|op| op.is_result()).zip(&self.lanes);
        sums.extend(results.map(|(op, lanes)| match *op {
            Op::Keep(node) if chunk.start == 0 => match types[node].kind {
                Kind::F32 => all.get::<f32>(node)[0].into(),
                _ => all.get::<f64>(node)[0],
            },
            _ => lanes[0].total() + lanes[1].total(),
        }));
    }

    /// # Safety
    /// As for [`Self::run`].
    #[inline(always)]
    unsafe fn compute(&mut self, node: Node, elements: Range<usize>, result: usize) {
        let (job, block, count) = (self.job, self.block, elements.len());
        let kind_of = |node: Node| self.program.types[node].kind;
        let (registers, later) = self.registers.split_at_mut(node * block);
        let (earlier, kind) = (Earlier { registers, block, count }, kind_of(node));
        let (to, next) = later[..2 * block].split_at_mut(block);
        let on_host = |vector| OnHost(job.expression.formats[vector], job.vectors[vector]);
        match job.expression.ops[node] {
            Op::Zero(_) | Op::Imaginary | Op::Keep(_) => {}
            Op::One(Kind::Integer) => to.fill(1),
            Op::One(_) => with_float!(kind, T => fill::<T>(to, 1.0)),
            Op::Number(Kind::F32, bits) => fill(to, bits as u32),
            Op::Number(_, bits) => to.fill(bits),
            Op::Recall { source, slot, .. } => {
                let results = pointer_to::<f64>(job.sources[source]);
                // SAFETY: the job vouches for the slot.
                with_float!(kind, T => fill(to, unsafe { results.add(slot).read() } as T));
            }
            Op::Coordinate { stride, extent } => {
                find_coordinates(elements.start, stride, extent, &mut to[..count]);
            }
            Op::Read { vector, offset } => with_float!(kind, T => {
                let first = (elements.start as isize).saturating_add(offset);
                // SAFETY: a vector that is written is read only where this thread writes it.
                unsafe { on_host(vector).read::<T>(first, count, [to, next], &mut self.staged) }
            }),
            Op::Write { vector, parts } => with_float!(kind, T => {
                let (vector, values) = (on_host(vector), parts.map(|part| earlier.get::<T>(part)));
                // SAFETY: the caller vouches for the elements.
                unsafe {
                    vector.write(elements.start, values, &mut self.staged);
                    vector.read::<T>(elements.start as isize, count, [to, next], &mut self.staged);
                }
            }),
            Op::Unary(Unary::Negate, a) => with_number!(kind, T => earlier.map(a, to, |a: T| -a)),
            Op::Unary(Unary::Abs, a) => with_float!(kind, T => earlier.map(a, to, T::abs)),
            Op::Unary(Unary::Sqrt, a) => with_float!(kind, T => earlier.map(a, to, T::sqrt)),
            Op::Unary(Unary::Not, a) => earlier.map(a, to, |holds: u8| holds ^ 1),
            Op::Binary(binary, pair) => earlier.binary(binary, kind_of(pair[0]), pair, to),
            Op::Select(nodes) if kind == Kind::F32 => earlier.select::<i32>(nodes, to),
            Op::Select(nodes) => earlier.select::<i64>(nodes, to),
            Op::Convert(_, a) => with_float!(kind, U => match kind_of(a) {
                Kind::Integer => earlier.map(a, to, |a: i64| a as U),
                from => with_float!(from, T => earlier.map(a, to, |a: T| a as U)),
            }),
            Op::Sum(first, second) => {
                for (pair, lanes) in [first].into_iter().chain(second).zip(&mut self.lanes[result])
                {
                    with_float!(kind, T => earlier.accumulate::<T>(pair, lanes));
                }
            }
        }
    }
}

pub fn pairwise_sum(terms: &[f64]) -> f64 {
    match terms {
        [] => 0.0,
        [only] => *only,
        _ => pairwise_sum(&terms[..terms.len() / 2]) + pairwise_sum(&terms[terms.len() / 2..]),
    }
}
