//! `trsm`, `trsv`, `trmm`, `trmv` and `trtri`.

use super::product::{self, Terms};
use super::{About, Evidence, Findings, Routine, column};
use crate::base::{Result, ScalarType};
use crate::linalg::blas;
use crate::view::{TriangularView, View};
use crate::workload::matrices::spec::{Entries, Spec};
use crate::workload::matrices::{Options, Problem, Transposition};
use crate::workload::oracle::{self, HostView};

const TRSM: About = About {
    name: "trsm",
    shapes: "N, or the right-hand side's MxN",
    options: &[
        "trans", "alpha", "lower", "upper", "left", "right", "unit", "rhs", "shared", "mixed",
    ],
    inputs: 1,
    small_cases: &["1", "0x2", "2x0", "31x33", "32x1", "65x17", "130x3", "2x70", "7x5/3"],
    large_cases: &["1500", "3001x1:upper", "3x1025/2", "19x70/3000", "150x40/300"],
    variations: &[
        ":ld=144",
        ":upper:unit:alpha=0.5+i",
        ":right:trans=c:ld=144:shared",
        ":upper:right:trans=t:row-major:offset=1",
        ":trans=c:unit:step=-2:alpha=-2",
        ":upper:alpha=0",
    ],
};
const TRMM: About = About {
    name: "trmm",
    options: &["trans", "alpha", "lower", "upper", "left", "right", "unit", "rhs", "shared"],
    ..TRSM
};
const TRSV: About = About {
    name: "trsv",
    shapes: "N",
    options: &["trans", "lower", "upper", "unit", "shared"],
    small_cases: &["0", "1", "32", "130", "263", "7/9", "140/3"],
    large_cases: &["1500", "9001:upper:trans=t", "32/3000", "300/200"],
    variations: &[
        ":upper:unit:shared",
        ":trans=c:step=-2",
        ":ld=272",
        ":upper:trans=t:unit:ld=272",
    ],
    ..TRSM
};
const TRMV: About = About { name: "trmv", ..TRSV };
const TRTRI: About = About {
    name: "trtri",
    options: &["lower", "upper", "unit"],
    small_cases: &["0", "1", "32", "130", "7/9"],
    large_cases: &["1500", "32/3000"],
    variations: &[":ld=144", ":upper:unit", ":upper:step=-2:row-major"],
    ..TRSV
};

fn triangle_spec(order: usize, options: &Options) -> Spec {
    Spec {
        triangle: Some(options.triangle()),
        omits_diagonal: options.has_unit_diagonal,
        is_shared: options.is_shared,
        ..Spec::input((order, order), Entries::Triangular)
    }
}

fn triangular<'a>(a: View<'a>, options: &Options) -> TriangularView<'a> {
    TriangularView {
        has_unit_diagonal: options.has_unit_diagonal,
        ..a.triangular(options.triangle())
    }
}

/// X = α·A⁻¹·X or α·A·X. Its shape is X's rows and columns, and A's order.
pub struct Action {
    pub solves: bool,
    pub is_vector: bool,
}

impl Routine for Action {
    fn about(&self) -> &'static About {
        [[&TRMM, &TRMV], [&TRSM, &TRSV]][usize::from(self.solves)][usize::from(self.is_vector)]
    }

    fn shape(&self, extents: &[usize], options: &Options) -> Option<[usize; 3]> {
        let [m, n] = match (extents, options.right_hand_sides) {
            _ if self.is_vector => [column(extents)?[0], 1],
            (&[n], count) if options.is_right => [count.unwrap_or(n), n],
            (&[n], count) => [n, count.unwrap_or(n)],
            (&[m, n], None) => [m, n],
            _ => return None,
        };
        Some([m, n, if options.is_right { n } else { m }])
    }

    fn operands(&self, problem: &Problem) -> Vec<Spec> {
        let [m, n, order] = problem.shape;
        vec![triangle_spec(order, &problem.options), Spec::output((m, n), Entries::Uniform)]
    }

    fn multiply_adds(&self, problem: &Problem) -> f64 {
        problem.shape.iter().map(|&extent| extent as f64).product::<f64>() / 2.0
    }

    fn run(&self, problem: &Problem, operands: &[View], _: &mut Findings) -> Result<()> {
        let options = &problem.options;
        let a = triangular(operands[0], options);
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
        let act = if self.solves { blas::solve_traced } else { blas::multiply_triangular };
        act(options.alpha, a, x)
    }

    fn ratio(&self, problem: &Problem, evidence: &Evidence, matrix: usize) -> f64 {
        let options = &problem.options;
        let [a, b] = [0, 1].map(|operand| evidence.operands[operand].initial(matrix));
        let a = a.triangle(options.triangle(), options.has_unit_diagonal);
        let side = if options.is_right { Transposition::Transpose } else { Transposition::None };
        let [a, x, b] =
            [a.transposed(options.transpositions[0]), evidence.outputs[0].matrix(matrix), b]
                .map(|matrix| matrix.transposed(side));
        if self.solves {
            oracle::solve_ratio(problem.scalar, &a, &x, &b.scaled(options.alpha))
        } else {
            product::ratio(problem, Terms { a, old: b.clone(), b, new: x }, None)
        }
    }
}

pub struct Inverse;

impl Routine for Inverse {
    fn about(&self) -> &'static About {
        &TRTRI
    }

    fn types(&self) -> &'static [ScalarType] {
        ScalarType::ALL
    }

    fn shape(&self, extents: &[usize], _: &Options) -> Option<[usize; 3]> {
        column(extents).map(|[n, ..]| [n, n, 0])
    }

    fn operands(&self, problem: &Problem) -> Vec<Spec> {
        vec![Spec { is_written: true, ..triangle_spec(problem.shape[0], &problem.options) }]
    }

    fn multiply_adds(&self, problem: &Problem) -> f64 {
        (problem.shape[0] as f64).powi(3) / 6.0
    }

    fn run(&self, problem: &Problem, operands: &[View], _: &mut Findings) -> Result<()> {
        blas::invert_triangle(triangular(operands[0], &problem.options))
    }

    fn ratio(&self, problem: &Problem, evidence: &Evidence, matrix: usize) -> f64 {
        let options = &problem.options;
        let [a, x] = [evidence.operands[0].initial(matrix), evidence.outputs[0].matrix(matrix)]
            .map(|stored| stored.triangle(options.triangle(), options.has_unit_diagonal));
        oracle::solve_ratio(problem.scalar, &a, &x, &HostView::identity(a.rows, a.cols))
    }
}
