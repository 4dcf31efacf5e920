//! `symm`, `hemm`, `symv` and `hemv`.

use super::product::{self, Terms, read_unless_zero};
use super::{About, Evidence, Findings, Routine, rectangle};
use crate::base::Result;
use crate::kernels::gemm::Product;
use crate::linalg::blas;
use crate::view::View;
use crate::workload::matrices::spec::Spec;
use crate::workload::matrices::{Options, Problem};

const SYMM: About = About {
    name: "symm",
    shapes: "N, or C's MxN",
    options: &["alpha", "beta", "lower", "upper", "left", "right", "shared"],
    inputs: 2,
    small_cases: &["1", "0x2", "2x0", "31x33", "32x1", "130x3", "2x70", "7x5/9"],
    large_cases: &["1500x700:upper", "32/3000"],
    variations: &[
        ":ld=144",
        ":upper:alpha=0.5+i:beta=2-i:shared",
        ":right:row-major:offset=1:beta=1",
        ":upper:right:step=-2:alpha=0:beta=2",
    ],
};
const HEMM: About = About { name: "hemm", ..SYMM };
const SYMV: About = About {
    name: "symv",
    shapes: "N",
    options: &["alpha", "beta", "lower", "upper", "shared"],
    small_cases: &["0", "1", "32", "130", "263", "7/9", "140/3"],
    large_cases: &["1500", "4100:upper", "32/3000"],
    variations: &[":upper:alpha=0.5+i:beta=2-i:ld=272", ":step=-2:shared", ":ld=272:row-major"],
    ..SYMM
};
const HEMV: About = About { name: "hemv", ..SYMV };

/// A product whose A is symmetric or Hermitian.
pub struct Mirrored {
    pub is_hermitian: bool,
    pub is_vector: bool,
}

impl Routine for Mirrored {
    fn about(&self) -> &'static About {
        [[&SYMM, &SYMV], [&HEMM, &HEMV]][usize::from(self.is_hermitian)]
            [usize::from(self.is_vector)]
    }

    fn shape(&self, extents: &[usize], options: &Options) -> Option<[usize; 3]> {
        let [m, n, _] = if self.is_vector { super::column(extents) } else { rectangle(extents) }?;
        Some([m, n, if options.is_right { n } else { m }])
    }

    fn operands(&self, problem: &Problem) -> Vec<Spec> {
        let ([m, n, order], options) = (problem.shape, &problem.options);
        let a = Spec::input((order, order), read_unless_zero(options.alpha));
        vec![
            Spec { triangle: Some(options.triangle()), is_shared: options.is_shared, ..a },
            Spec::input((m, n), a.entries),
            Spec::output((m, n), read_unless_zero(options.beta)),
        ]
    }

    fn multiply_adds(&self, problem: &Problem) -> f64 {
        problem.shape.iter().map(|&extent| extent as f64).product()
    }

    fn run(&self, problem: &Problem, operands: &[View], _: &mut Findings) -> Result<()> {
        let (Options { alpha, beta, is_upper, is_right, .. }, is_hermitian) =
            (problem.options, self.is_hermitian);
        let a =
            if is_upper { operands[0].transpose().conjugate_if(is_hermitian) } else { operands[0] };
        let product = if is_right {
            let [b, c] = [operands[1], operands[2]].map(View::transpose);
            Product::assigning(a.conjugate_if(is_hermitian), b, c)
        } else {
            Product::assigning(a, operands[1], operands[2])
        };
        blas::Mirrored { is_hermitian, product: Product { alpha, beta, ..product } }.run()
    }

    fn ratio(&self, problem: &Problem, evidence: &Evidence, matrix: usize) -> f64 {
        let [stored, b, old] = [0, 1, 2].map(|operand| evidence.operands[operand].initial(matrix));
        let a = stored.mirrored(problem.options.triangle(), self.is_hermitian);
        let (a, b) = if problem.options.is_right { (b, a) } else { (a, b) };
        product::ratio(problem, Terms { a, b, old, new: evidence.outputs[0].matrix(matrix) }, None)
    }
}
