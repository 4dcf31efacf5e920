//! `lacpy`, which here also transposes and scales, and `lange`, the one-norm.

use super::{About, Evidence, Findings, Routine, rectangle};
use crate::matrix::View;
use crate::workload::matrices::operand::{Entries, Spec};
use crate::workload::matrices::{Options, Problem};
use crate::workload::oracle;
use crate::{Result, blas};

const LACPY: About = About {
    name: "lacpy",
    shapes: "N or MxN",
    options: &["trans", "alpha", "shared"],
    inputs: 1,
    families: &["copy"],
    small_cases: &["1", "0x2", "2x0", "32", "31x65", "130x1", "5x4/9"],
    large_cases: &["3001x2047:trans=c", "2/70000"],
    variations: &[
        "",
        ":trans=c:alpha=0.5-i:ld=144:shared",
        ":trans=t:step=-2:row-major",
        ":alpha=0",
    ],
};
const LANGE: About = About {
    name: "lange",
    options: &[],
    families: &["column_sums"],
    large_cases: &["3001x2047", "2/70000"],
    variations: &["", ":step=-2:row-major"],
    ..LACPY
};

pub struct Copy;

impl Routine for Copy {
    fn about(&self) -> &'static About {
        &LACPY
    }

    fn shape(&self, extents: &[usize], _: &Options) -> Option<[usize; 3]> {
        rectangle(extents)
    }

    fn operands(&self, problem: &Problem) -> Vec<Spec> {
        let ([m, n, _], options) = (problem.shape, &problem.options);
        let from = Spec::input(options.transpositions[0].stored(m, n), Entries::Uniform);
        vec![Spec { is_shared: options.is_shared, ..from }, Spec::output((m, n), Entries::Unset)]
    }

    fn multiply_adds(&self, _: &Problem) -> f64 {
        0.0
    }

    fn run(&self, problem: &Problem, operands: &[View], _: &mut Findings) -> Result<()> {
        let options = &problem.options;
        blas::copy(options.alpha, options.transpositions[0].of(operands[0]), operands[1])
    }

    /// Each element's error over eps times its size.
    fn ratio(&self, problem: &Problem, evidence: &Evidence, matrix: usize) -> f64 {
        let Options { alpha, transpositions, .. } = problem.options;
        let expected =
            evidence.operands[0].initial(matrix).transposed(transpositions[0]).scaled(alpha);
        let (copy, rows) = (evidence.outputs[0].matrix(matrix), expected.rows);
        oracle::worst((0..rows * expected.cols).map(|cell| {
            let [expected, copy] = [&expected, &copy].map(|view| view.at(cell % rows, cell / rows));
            let tolerance = problem.scalar.unit_roundoff() * oracle::modulus(expected);
            oracle::ratio(oracle::modulus(copy - expected), tolerance)
        }))
    }
}

pub struct Norm;

impl Routine for Norm {
    fn about(&self) -> &'static About {
        &LANGE
    }

    fn shape(&self, extents: &[usize], _: &Options) -> Option<[usize; 3]> {
        rectangle(extents)
    }

    fn operands(&self, problem: &Problem) -> Vec<Spec> {
        vec![Spec::input((problem.shape[0], problem.shape[1]), Entries::Uniform)]
    }

    fn multiply_adds(&self, _: &Problem) -> f64 {
        0.0
    }

    fn run(&self, _: &Problem, operands: &[View], findings: &mut Findings) -> Result<()> {
        findings.norms = blas::one_norm(operands[0], false)?;
        Ok(())
    }

    /// The error over m·eps times the norm.
    fn ratio(&self, problem: &Problem, evidence: &Evidence, matrix: usize) -> f64 {
        let expected = evidence.operands[0].initial(matrix).one_norm();
        let tolerance = problem.shape[0] as f64 * problem.scalar.unit_roundoff() * expected;
        oracle::ratio((evidence.norms[matrix] - expected).abs(), tolerance)
    }
}
