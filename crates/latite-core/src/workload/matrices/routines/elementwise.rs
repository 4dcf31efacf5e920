//! `axpy`, `scal`, `swap`, `rot` and `had`.

use super::product::read_unless_zero;
use super::{About, Evidence, Findings, Routine, column, rectangle};
use crate::base::{Result, c64};
use crate::kernels::elementwise::map::Operation;
use crate::linalg::blas;
use crate::view::View;
use crate::workload::matrices::spec::{Entries, Spec};
use crate::workload::matrices::{Options, Problem};
use crate::workload::oracle::{self, map_tasks};

const AXPY: About = About {
    name: "axpy",
    shapes: "a vector's N, or MxN",
    options: &["alpha", "shared"],
    inputs: 1,
    small_cases: &["1", "0", "7", "93", "2051", "5x4/9", "1x33", "131x3"],
    large_cases: &["5000003", "1001x999:offset=1", "2/70000"],
    variations: &[":alpha=0.5-i", ":ld=2056:shared", ":step=-2:alpha=3", ":row-major:offset=1"],
};
const SCAL: About = About {
    name: "scal",
    options: &["alpha"],
    variations: &[":alpha=0.5-i", ":step=-2:alpha=0"],
    ..AXPY
};
const SWAP: About = About { name: "swap", options: &[], variations: &["", ":step=-2"], ..SCAL };
const ROT: About = About { name: "rot", ..SWAP };
const HAD: About = About {
    name: "had",
    options: &["alpha", "beta", "shared"],
    variations: &[":alpha=0.5-i:beta=2+i:shared", ":step=-2", ":alpha=0:beta=2"],
    ..SCAL
};

/// What `rot` turns by. Every type holds both exactly, and their squares need not add up to 1.
const COSINE: f64 = 0.625;
const SINE: c64 = c64::new(0.75, -0.25);
/// The elements that a task of the verdict takes.
const STRIP: usize = 1 << 16;

#[derive(Clone, Copy, PartialEq)]
pub enum Elementwise {
    Axpy,
    Scal,
    Swap,
    Rot,
    Had,
}

fn rotation(problem: &Problem) -> [[c64; 2]; 2] {
    let sine = problem.scalar.round(SINE);
    [[COSINE.into(), sine], [-sine.conj(), COSINE.into()]]
}

impl Routine for Elementwise {
    fn about(&self) -> &'static About {
        [&AXPY, &SCAL, &SWAP, &ROT, &HAD][*self as usize]
    }

    fn shape(&self, extents: &[usize], _: &Options) -> Option<[usize; 3]> {
        column(extents).or_else(|| rectangle(extents))
    }

    fn is_linear(&self) -> bool {
        true
    }

    fn operands(&self, problem: &Problem) -> Vec<Spec> {
        let (extents, options) = ((problem.shape[0], problem.shape[1]), &problem.options);
        let input = Spec::input(extents, read_unless_zero(options.alpha));
        let first = Spec { is_shared: options.is_shared, ..input };
        let updated = Spec::output(extents, Entries::Uniform);
        match self {
            Self::Axpy => vec![first, updated],
            Self::Scal => vec![updated],
            Self::Swap | Self::Rot => vec![updated; 2],
            Self::Had => vec![first, input, Spec::output(extents, read_unless_zero(options.beta))],
        }
    }

    fn multiply_adds(&self, problem: &Problem) -> f64 {
        [1.0, 0.5, 0.0, 3.0, 2.0][*self as usize] * (problem.shape[0] * problem.shape[1]) as f64
    }

    fn run(&self, problem: &Problem, operands: &[View], _: &mut Findings) -> Result<()> {
        let Options { alpha, beta, .. } = problem.options;
        let operation = match self {
            Self::Axpy => Operation::Add(alpha),
            Self::Scal => Operation::Multiply(alpha),
            Self::Swap => Operation::Swap,
            Self::Rot => Operation::Transform(rotation(problem)),
            Self::Had => Operation::Hadamard(alpha, operands[1], beta),
        };
        blas::map(operation, operands[0], operands[operands.len() - 1])
    }

    /// Each element's error over eps times the size of its terms.
    fn ratio(&self, problem: &Problem, evidence: &Evidence, matrix: usize) -> f64 {
        let (Options { alpha, beta, .. }, [rows, cols, _]) = (problem.options, problem.shape);
        let old = Vec::from_iter(evidence.operands.iter().map(|operand| operand.initial(matrix)));
        let new = Vec::from_iter(evidence.outputs.iter().map(|output| output.matrix(matrix)));
        let (cells, rotation) = (rows * cols, rotation(problem));
        let ratio_at = |row, col, output: usize| {
            let old = |operand: usize| old[operand].at(row, col);
            let terms = match self {
                Self::Axpy => [alpha * old(0), old(1)],
                Self::Scal => [alpha * old(0), c64::ZERO],
                Self::Swap => [old(1 - output), c64::ZERO],
                Self::Rot => [rotation[output][0] * old(0), rotation[output][1] * old(1)],
                Self::Had => [alpha * old(0) * old(1), beta * old(2)],
            };
            let error = oracle::modulus(new[output].at(row, col) - (terms[0] + terms[1]));
            let size = terms.map(oracle::modulus).iter().sum();
            oracle::ratio(error, oracle::rounding(problem.scalar, size))
        };
        oracle::worst(map_tasks(cells.div_ceil(STRIP), cells, |strip| {
            let cells = strip * STRIP..cells.min((strip + 1) * STRIP);
            let each = cells.flat_map(|cell| (0..new.len()).map(move |output| (cell, output)));
            oracle::worst(each.map(|(cell, output)| ratio_at(cell % rows, cell / rows, output)))
        }))
    }
}
