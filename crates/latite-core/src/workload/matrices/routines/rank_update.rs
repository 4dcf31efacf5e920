//! `syrk`, `herk`, `syr2k` and `her2k`, and the same for vectors.

use super::product::{self, Terms, read_unless_zero};
use super::{About, Evidence, Findings, Routine, column, rectangle};
use crate::base::{Result, ScalarType, c64};
use crate::linalg::blas;
use crate::view::View;
use crate::workload::matrices::spec::Spec;
use crate::workload::matrices::{Options, Problem, Transposition};
use crate::workload::oracle::HostView;

const SYRK: About = About {
    name: "syrk",
    shapes: "N, or A's NxK",
    options: &["trans", "alpha", "beta", "lower", "upper", "shared"],
    inputs: 1,
    small_cases: &["1", "4x0", "33", "131x40", "6x5/9"],
    large_cases: &["1500x200:upper", "32/3000"],
    variations: &[":alpha=-2:beta=0.5:shared", ":upper:trans=t:row-major"],
};
const HERK: About = About {
    name: "herk",
    variations: &[":alpha=-2:beta=0.5:shared", ":upper:trans=c:row-major"],
    ..SYRK
};
const SYR2K: About = About {
    name: "syr2k",
    variations: &[":alpha=-2+i:beta=0.5:shared", ":upper:trans=t:row-major"],
    ..SYRK
};
const HER2K: About = About {
    name: "her2k",
    variations: &[":alpha=-2+i:beta=0.5:shared", ":upper:trans=c:row-major"],
    ..SYRK
};
const SYR: About = About {
    name: "syr",
    shapes: "N",
    options: &["alpha", "lower", "upper", "shared"],
    small_cases: &["0", "1", "33", "131", "6/9"],
    large_cases: &["1500:upper", "32/3000"],
    variations: &[":alpha=-2:shared", ":upper:row-major"],
    ..SYRK
};
const HER: About = About { name: "her", ..SYR };
const SYR2: About =
    About { name: "syr2", variations: &[":alpha=-2+i:shared", ":upper:row-major"], ..SYR };
const HER2: About = About { name: "her2", ..SYR2 };

/// With `trans`, the product is that of the inputs' transposes or adjoints.
pub struct RankUpdate {
    pub is_hermitian: bool,
    pub is_vector: bool,
    /// 1 or 2.
    pub inputs: usize,
}

impl Routine for RankUpdate {
    fn about(&self) -> &'static About {
        let all = [[[&SYRK, &HERK], [&SYR, &HER]], [[&SYR2K, &HER2K], [&SYR2, &HER2]]];
        all[self.inputs - 1][usize::from(self.is_vector)][usize::from(self.is_hermitian)]
    }

    fn shape(&self, extents: &[usize], _: &Options) -> Option<[usize; 3]> {
        if self.is_vector { column(extents) } else { rectangle(extents) }.map(|[n, k, _]| [n, n, k])
    }

    fn coefficient_types(&self, scalar: ScalarType) -> [ScalarType; 2] {
        let beta = if self.is_hermitian { scalar.real() } else { scalar };
        [if self.inputs == 1 { beta } else { scalar }, beta]
    }

    fn always_adds(&self) -> bool {
        self.is_vector
    }

    fn operands(&self, problem: &Problem) -> Vec<Spec> {
        let ([n, _, k], options) = (problem.shape, &problem.options);
        let b =
            Spec::input(options.transpositions[0].stored(n, k), read_unless_zero(options.alpha));
        let c = Spec::output((n, n), read_unless_zero(options.beta));
        let inputs = [Spec { is_shared: options.is_shared, ..b }, b].into_iter().take(self.inputs);
        inputs.chain([Spec { triangle: Some(options.triangle()), ..c }]).collect()
    }

    fn multiply_adds(&self, problem: &Problem) -> f64 {
        let [n, _, k] = problem.shape.map(|extent| extent as f64);
        n * (n + 1.0) / 2.0 * k * self.inputs as f64
    }

    fn run(&self, problem: &Problem, operands: &[View], _: &mut Findings) -> Result<()> {
        let options @ Options { alpha, beta, transpositions: [of_inputs, _], .. } = problem.options;
        let (a, b) =
            (of_inputs.of(operands[0]), (self.inputs == 2).then(|| of_inputs.of(operands[1])));
        let c = operands[self.inputs].triangular(options.triangle());
        blas::RankUpdate { is_hermitian: self.is_hermitian, alpha, a, b, beta, c }.run()
    }

    fn ratio(&self, problem: &Problem, evidence: &Evidence, matrix: usize) -> f64 {
        let (options, is_hermitian) = (&problem.options, self.is_hermitian);
        let (stored, new) =
            (evidence.operands[self.inputs].initial(matrix), evidence.outputs[0].matrix(matrix));
        if is_hermitian && (0..new.rows).any(|row| new.at(row, row).im != 0.0) {
            return f64::INFINITY;
        }
        let old =
            HostView::new(stored.rows, stored.cols, move |row, col| match stored.at(row, col) {
                value if is_hermitian && row == col => value.re.into(),
                value => value,
            });

        // Both terms are one product: α·[A, turn·B] times the mirror of [B, A].
        let [n, _, k] = problem.shape;
        let side_by_side = |first: usize, turn: c64| {
            let [left, right] = [first, self.inputs - 1 - first].map(|input| {
                evidence.operands[input].initial(matrix).transposed(options.transpositions[0])
            });
            HostView::new(n, k * self.inputs, move |row, col| match col.checked_sub(k) {
                None => left.at(row, col),
                Some(col) => turn * right.at(row, col),
            })
        };
        let turns = is_hermitian && options.alpha.im != 0.0;
        let a =
            side_by_side(0, if turns { options.alpha.conj() / options.alpha } else { c64::ONE });
        let mirror = if is_hermitian { Transposition::Adjoint } else { Transposition::Transpose };
        let b = side_by_side(self.inputs - 1, c64::ONE).transposed(mirror);
        product::ratio(problem, Terms { a, b, old, new }, Some(options.triangle()))
    }
}
