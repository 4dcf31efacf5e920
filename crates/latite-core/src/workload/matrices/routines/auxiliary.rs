//! `lacpy`, which here also transposes and scales, and `lange`.

use super::{About, Evidence, Findings, Routine, rectangle};
use crate::base::Result;
use crate::linalg::blas::{self, Norm};
use crate::view::View;
use crate::workload::matrices::spec::{Entries, Spec};
use crate::workload::matrices::{Options, Problem, Transposition};
use crate::workload::oracle;

const LACPY: About = About {
    name: "lacpy",
    shapes: "N or MxN",
    options: &["trans", "alpha", "shared"],
    inputs: 1,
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
    options: &["norm"],
    large_cases: &["3001x2047", "2/70000"],
    variations: &["", ":step=-2:row-major:norm=f", ":norm=i", ":norm=m"],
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
            let tolerance = oracle::rounding(problem.scalar, oracle::modulus(expected));
            oracle::ratio(oracle::modulus(copy - expected), tolerance)
        }))
    }
}

pub struct Norms;

impl Routine for Norms {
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

    fn run(&self, problem: &Problem, operands: &[View], findings: &mut Findings) -> Result<()> {
        findings.norms = blas::norms(problem.options.norm, operands[0].into(), None)?;
        Ok(())
    }

    /// The error over eps times the norm and the longer side.
    fn ratio(&self, problem: &Problem, evidence: &Evidence, matrix: usize) -> f64 {
        let (a, [rows, cols, _]) = (evidence.operands[0].initial(matrix), problem.shape);
        let moduli = (0..rows * cols).map(|cell| oracle::modulus(a.at(cell % rows, cell / rows)));
        let expected = match problem.options.norm {
            Norm::One => a.one_norm(),
            Norm::Infinity => a.clone().transposed(Transposition::Transpose).one_norm(),
            Norm::Max => oracle::worst(moduli),
            Norm::Frobenius => moduli.map(|modulus| modulus * modulus).sum::<f64>().sqrt(),
        };
        let scale = oracle::rounding(problem.scalar.computed(), rows.max(cols) as f64 * expected);
        oracle::ratio((evidence.results[matrix].re - expected).abs(), scale)
    }
}
