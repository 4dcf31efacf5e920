//! `trsm`.

use super::{About, Evidence, Findings, Routine};
use crate::matrix::{TriangularView, View};
use crate::workload::operand::{Entries, Spec};
use crate::workload::{Options, Transposition, Workload, oracle};
use crate::{Result, blas};

const TRSM: About = About {
    name: "trsm",
    shapes: "N, or the right-hand side's MxN",
    options: &["trans", "alpha", "lower", "upper", "left", "right", "unit", "rhs", "shared"],
    inputs: 1,
    families: &["trsm", "substitution"],
    small_cases: &["1", "0x2", "2x0", "31x33", "32x1", "65x17", "130x3", "2x70", "7x5/3"],
    large_cases: &["1500", "3001x1:upper", "3x1025/2"],
    variations: &[
        ":ld=144",
        ":upper:unit:alpha=0.5+i",
        ":right:trans=c:ld=144:shared",
        ":upper:right:trans=t:row-major:offset=1",
        ":trans=c:unit:step=-2:alpha=-2",
        ":upper:alpha=0",
    ],
};

pub struct Solve;

fn order(workload: &Workload) -> usize {
    workload.shape[usize::from(workload.options.is_right)]
}

impl Routine for Solve {
    fn about(&self) -> &'static About {
        &TRSM
    }

    fn shape(&self, extents: &[usize], options: &Options) -> Option<[usize; 3]> {
        match (extents, options.right_hand_sides) {
            (&[n], count) if options.is_right => Some([count.unwrap_or(n), n, 0]),
            (&[n], count) => Some([n, count.unwrap_or(n), 0]),
            (&[m, n], None) => Some([m, n, 0]),
            _ => None,
        }
    }

    fn operands(&self, workload: &Workload) -> Vec<Spec> {
        let ([m, n, _], options, order) = (workload.shape, &workload.options, order(workload));
        let a = Spec {
            triangle: Some(options.triangle()),
            omits_diagonal: options.has_unit_diagonal,
            is_shared: options.is_shared,
            ..Spec::input((order, order), Entries::Triangular)
        };
        vec![a, Spec::output((m, n), Entries::Uniform)]
    }

    fn multiply_adds(&self, workload: &Workload) -> f64 {
        workload.shape[0] as f64 * workload.shape[1] as f64 * order(workload) as f64 / 2.0
    }

    fn run(&self, workload: &Workload, operands: &[View], _: &mut Findings) -> Result<()> {
        let options = &workload.options;
        let a = TriangularView {
            has_unit_diagonal: options.has_unit_diagonal,
            ..operands[0].triangular(options.triangle())
        };
        let a = match options.transpositions[0] {
            Transposition::None => a,
            Transposition::Transpose => a.transpose(),
            Transposition::Adjoint => a.adjoint(),
        };
        let (a, x) = if options.is_right {
            (a.transpose(), operands[1].transpose())
        } else {
            (a, operands[1])
        };
        blas::solve_traced(options.alpha, a, x)
    }

    fn ratio(&self, workload: &Workload, evidence: &Evidence, matrix: usize) -> f64 {
        let options = &workload.options;
        let a = evidence.operands[0]
            .initial(matrix)
            .triangle(options.triangle(), options.has_unit_diagonal);
        let b = evidence.operands[1].initial(matrix).scaled(options.alpha);
        let side = if options.is_right { Transposition::Transpose } else { Transposition::None };
        let [a, x, b] =
            [a.transposed(options.transpositions[0]), evidence.outputs[0].matrix(matrix), b]
                .map(|matrix| matrix.transposed(side));
        oracle::solve_ratio(workload.scalar, &a, &x, &b)
    }
}
