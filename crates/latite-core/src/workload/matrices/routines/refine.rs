//! `refine`: a solve with factors in single precision, refined to the accuracy of double.

use super::{About, Evidence, Findings, Routine, column};
use crate::base::{Result, ScalarType};
use crate::linalg::refinement::refine;
use crate::view::View;
use crate::workload::matrices::spec::{Entries, Spec};
use crate::workload::matrices::{Options, Problem};
use crate::workload::oracle;

const REFINE: About = About {
    name: "refine",
    shapes: "N",
    options: &["rhs", "shared"],
    inputs: 0,
    small_cases: &["0", "1", "19/7:rhs=3", "139"],
    large_cases: &["2000:rhs=2", "21/3000"],
    variations: &["", ":shared:row-major"],
};

pub struct Refine;

impl Routine for Refine {
    fn about(&self) -> &'static About {
        &REFINE
    }

    fn shape(&self, extents: &[usize], options: &Options) -> Option<[usize; 3]> {
        column(extents).map(|[n, ..]| [n, n, options.right_hand_sides.unwrap_or(1)])
    }

    fn types(&self) -> &'static [ScalarType] {
        &[ScalarType::F64, ScalarType::C64]
    }

    /// A uniform matrix would now and then be too ill-conditioned, and fall back.
    fn operands(&self, problem: &Problem) -> Vec<Spec> {
        let ([n, _, rhs], is_shared) = (problem.shape, problem.options.is_shared);
        vec![
            Spec { is_shared, ..Spec::input((n, n), Entries::Dominant) },
            Spec::input((n, rhs), Entries::Uniform),
            Spec::output((n, rhs), Entries::Unset),
        ]
    }

    fn multiply_adds(&self, problem: &Problem) -> f64 {
        let [n, _, rhs] = problem.shape.map(|extent| extent as f64);
        n * n * (n / 3.0 + rhs)
    }

    fn run(&self, _: &Problem, operands: &[View], _: &mut Findings) -> Result<()> {
        refine(operands[0], operands[1], operands[2]).map(drop)
    }

    fn ratio(&self, problem: &Problem, evidence: &Evidence, matrix: usize) -> f64 {
        let [a, b] = [0, 1].map(|operand| evidence.operands[operand].initial(matrix));
        oracle::solve_ratio(problem.scalar, &a, &evidence.outputs[0].matrix(matrix), &b)
    }
}
