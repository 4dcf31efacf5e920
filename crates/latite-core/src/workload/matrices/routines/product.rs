//! `gemm`, `gemmt`, `gemv` and `ger`.

use super::{About, Evidence, Findings, Routine, rectangle};
use crate::base::{Result, c64};
use crate::kernels;
use crate::linalg::blas;
use crate::view::{Triangle, View};
use crate::workload::matrices::spec::{Entries, Spec};
use crate::workload::matrices::{Options, Problem, Transposition};
use crate::workload::oracle::{self, HostView, Sum};

const GEMM: About = About {
    name: "gemm",
    shapes: "N or MxNxK",
    options: &["trans", "alpha", "beta", "shared", "mixed"],
    inputs: 2,
    small_cases: &[
        "1",
        "32",
        "33",
        "0x3x2",
        "3x2x0",
        "31x1x65",
        "1x34x17",
        "129x63x15",
        "64x130x100",
        "258x67x7",
        "5x4x3/7",
        "40x17x261",
    ],
    large_cases: &[
        "2049x1535x777",
        "129x131x50/200:beta=1",
        "96x188x40/200",
        "2048x2048x32:beta=1",
        "1030x1026x70:trans=tt",
        "2/70000",
        "13x9x17/3000",
        "3x5x300000",
        "130x70x20001:trans=tn:beta=2",
        "70x9x3000/5",
        "100000x13x20",
        "1024x768x1000:trans=tn",
        "768x1024x1000:trans=nt",
    ],
    variations: &[
        "",
        ":trans=nc:ld=272:alpha=-1:beta=1",
        ":trans=cn:ld=272:beta=0.5:shared",
        ":trans=tt:ld=272:alpha=0.75-2i:beta=-1+0.25i",
        ":trans=ct:row-major:offset=1:beta=1",
        ":trans=tn:step=-1:alpha=3",
        ":trans=nt:step=-2:row-major:alpha=1+2i:beta=2",
        ":trans=cc:step=3:alpha=0:beta=2",
    ],
};

const GEMMT: About = About {
    name: "gemmt",
    shapes: "N or NxNxK",
    options: &["trans", "alpha", "beta", "shared", "lower", "upper", "mixed"],
    small_cases: &["1", "33", "4x4x0", "64x64x9", "131x131x40", "260x260x3", "6x6x5/3"],
    large_cases: &[
        "1537x1537x130:beta=1",
        "1536x1536x64:upper:trans=nc",
        "100x100x30000:upper:beta=1",
    ],
    variations: &[
        ":trans=nc:ld=272:alpha=-1:beta=1",
        ":upper",
        ":trans=cn:row-major:offset=1:beta=0.5",
        ":upper:step=-1:alpha=2-i:beta=1",
    ],
    ..GEMM
};

const GEMV: About = About {
    name: "gemv",
    shapes: "N, or the stored A's MxN",
    options: &["trans", "alpha", "beta", "shared"],
    inputs: 1,
    small_cases: &["1", "0x3", "3x0", "33", "130x17", "5x270", "263x131", "6x5/9", "140x70/3"],
    large_cases: &["3001x2047", "4096x4100:trans=t", "1000000x3:trans=t", "3x1000000", "32/3000"],
    variations: &[
        ":alpha=0.5-i:beta=2:shared",
        ":trans=c:ld=272",
        ":trans=t:step=-2",
        ":ld=272:beta=1",
    ],
};

const GER: About = About {
    name: "ger",
    shapes: "N or MxN",
    options: &["alpha", "shared"],
    large_cases: &["3001x2047", "32/3000"],
    variations: &[":alpha=0.5-i:shared", ":row-major"],
    ..GEMV
};

#[derive(PartialEq)]
pub enum Product {
    General,
    OnTriangle,
    WithVector,
    Outer,
}

impl Product {
    /// `ger` takes y as a column.
    fn transpositions(&self, problem: &Problem) -> [Transposition; 2] {
        match self {
            Self::Outer => [Transposition::None, Transposition::Transpose],
            _ => problem.options.transpositions,
        }
    }

    fn triangle(&self, problem: &Problem) -> Option<Triangle> {
        (*self == Self::OnTriangle).then(|| problem.options.triangle())
    }
}

/// The entries of an operand that this multiplies.
pub fn read_unless_zero(coefficient: c64) -> Entries {
    if coefficient == c64::ZERO { Entries::Unset } else { Entries::Uniform }
}

impl Routine for Product {
    fn about(&self) -> &'static About {
        match self {
            Self::General => &GEMM,
            Self::OnTriangle => &GEMMT,
            Self::WithVector => &GEMV,
            Self::Outer => &GER,
        }
    }

    fn shape(&self, extents: &[usize], options: &Options) -> Option<[usize; 3]> {
        match *extents {
            _ if *self == Self::WithVector => rectangle(extents).map(|[m, n, _]| {
                let (rows, depth) = options.transpositions[0].stored(m, n);
                [rows, 1, depth]
            }),
            _ if *self == Self::Outer => rectangle(extents).map(|[m, n, _]| [m, n, 1]),
            [n] => Some([n; 3]),
            [m, n, k] if m == n || *self == Self::General => Some([m, n, k]),
            _ => None,
        }
    }

    fn always_adds(&self) -> bool {
        *self == Self::Outer
    }

    fn operands(&self, problem: &Problem) -> Vec<Spec> {
        let ([m, n, k], options) = (problem.shape, &problem.options);
        let (factors, old) = (read_unless_zero(options.alpha), read_unless_zero(options.beta));
        let [a, b] = self.transpositions(problem);
        vec![
            Spec { is_shared: options.is_shared, ..Spec::input(a.stored(m, k), factors) },
            Spec::input(b.stored(k, n), factors),
            Spec { triangle: self.triangle(problem), ..Spec::output((m, n), old) },
        ]
    }

    fn multiply_adds(&self, problem: &Problem) -> f64 {
        let [m, n, k] = problem.shape.map(|extent| extent as f64);
        if *self == Self::OnTriangle { m * (n + 1.0) / 2.0 * k } else { m * n * k }
    }

    fn run(&self, problem: &Problem, operands: &[View], _: &mut Findings) -> Result<()> {
        let (Options { alpha, beta, .. }, [a, b]) = (problem.options, self.transpositions(problem));
        let (a, b, c) = (a.of(operands[0]), b.of(operands[1]), operands[2]);
        blas::multiply(kernels::gemm::Product {
            alpha,
            a,
            b,
            beta,
            c,
            triangle: self.triangle(problem),
        })
    }

    fn ratio(&self, problem: &Problem, evidence: &Evidence, matrix: usize) -> f64 {
        let [a, b] = [0, 1].map(|input| {
            evidence.operands[input].initial(matrix).transposed(self.transpositions(problem)[input])
        });
        let (old, new) = (evidence.operands[2].initial(matrix), evidence.outputs[0].matrix(matrix));
        ratio(problem, Terms { a, b, old, new }, self.triangle(problem))
    }
}

/// The matrices of new = α·A·B + β·old.
pub struct Terms<'a> {
    pub a: HostView<'a>,
    pub b: HostView<'a>,
    pub old: HostView<'a>,
    pub new: HostView<'a>,
}

/// The worst row's error over k·eps·(|α|·|A|·|B| + |β|·|C|).
pub fn ratio(problem: &Problem, terms: Terms, triangle: Option<Triangle>) -> f64 {
    let (Options { alpha, beta, .. }, Terms { a, b, old, new }) = (problem.options, terms);
    let [old, new] =
        [old, new].map(|c| triangle.into_iter().fold(c, |c, triangle| c.triangle(triangle, false)));
    let (scalar, depth) = (problem.scalar, a.width().max(1) as f64);
    let tolerance = depth * scalar.computed().unit_roundoff();

    oracle::worst(oracle::probes(b.cols).iter().flat_map(|probe| {
        let (product, lengths) = match triangle {
            None => (a.times(&b.times(probe)), vec![oracle::length(probe); a.rows]),
            Some(triangle) => triangle_times(triangle, &a, &b, probe),
        };
        let (old, new) = (old.times(probe), new.times(probe));
        (0..a.rows).map(move |row| {
            let mut expected = Sum::default();
            expected.add_product(alpha, &product[row]);
            expected.add_product(beta, &old[row]);
            let error = oracle::modulus(new[row].value() - expected.value());
            // The result is rounded to 16 bits, as may be partial ones of a random sum's size.
            let rounded =
                if scalar.is_half() { new[row].size + expected.size / depth.sqrt() } else { 0.0 };
            let scale = tolerance * expected.size + oracle::rounding(scalar, rounded);
            oracle::ratio(error, scale / lengths[row])
        })
    }))
}

/// The triangle of A·B times a probe, and the length of the part of the probe that each row meets.
///
/// A row meets one column more than the row before it, so B's image of the probe is a running sum.
fn triangle_times(
    triangle: Triangle,
    a: &HostView,
    b: &HostView,
    probe: &[Sum],
) -> (Vec<Sum>, Vec<f64>) {
    let (mut product, mut lengths) = (vec![Sum::default(); a.rows], vec![0.0; a.rows]);
    let (mut image, mut met) = (vec![Sum::default(); a.cols], 0.0);
    for step in 0..a.rows {
        let row = if triangle == Triangle::Lower { step } else { a.rows - 1 - step };
        met += probe[row].size;
        lengths[row] = f64::max(met, 1.0).sqrt();
        for (k, sum) in image.iter_mut().enumerate() {
            sum.add_product(b.at(k, row), &probe[row]);
            product[row].add_product(a.at(row, k), sum);
        }
    }
    (product, lengths)
}
