//! `geqrf`, `gels`, `orgqr` and `ormqr`.

use super::{About, Evidence, Findings, Routine, rectangle};
use crate::base::{Result, ScalarType, c64};
use crate::kernels::Method;
use crate::linalg::factorization;
use crate::linalg::qr::Reflectors;
use crate::view::{Triangle, View};
use crate::workload::matrices::spec::{Entries, Spec};
use crate::workload::matrices::{Options, Problem, Transposition};
use crate::workload::oracle::{self, HostView, Sum};

const GEQRF: About = About {
    name: "geqrf",
    shapes: "N or MxN",
    options: &[],
    inputs: 1,
    small_cases: &[
        "0", "1", "2", "17", "32", "139", "5/40", "0x3", "70x19", "19x70", "7x3/19", "3x7/19",
    ],
    large_cases: &[
        "1500",
        "2100:step=-1",
        "9000x40:row-major",
        "70001x29",
        "300x900",
        "3/70000",
        "33/3000",
        "200x150/300",
    ],
    variations: &["", ":row-major:offset=1", ":step=-2:ld=144"],
};
const GELS: About = About {
    name: "gels",
    shapes: "N, or MxN with M ≥ N",
    options: &["rhs"],
    small_cases: &["1", "3x0", "9:rhs=3", "30x17/3:rhs=2", "139x70"],
    large_cases: &["3000x700:rhs=20", "20x7/3000"],
    variations: &["", ":row-major"],
    ..GEQRF
};
const ORGQR: About = About {
    name: "orgqr",
    options: &[],
    small_cases: &["1", "3x0", "9", "30x17/3", "139x70"],
    large_cases: &["2000x700", "20x7/3000"],
    ..GELS
};
const ORMQR: About = About {
    name: "ormqr",
    options: &["rhs", "trans", "shared"],
    small_cases: &["1", "3x0", "9:rhs=3", "30x17/3:rhs=35", "139x70:rhs=2", "7x12/2"],
    large_cases: &["2000x700:rhs=300:trans=c", "20x7/3000:rhs=5"],
    variations: &[":ld=144", ":trans=c:shared:row-major", ":trans=t:step=-1"],
    ..GEQRF
};

/// Its shape is A's rows and columns, and the columns of the other operand.
#[derive(Clone, Copy, PartialEq)]
pub enum Householder {
    Factor,
    LeastSquares,
    /// As many columns of Q as A has.
    FormQ,
    ApplyQ,
}

impl Routine for Householder {
    fn about(&self) -> &'static About {
        match self {
            Self::Factor => &GEQRF,
            Self::LeastSquares => &GELS,
            Self::FormQ => &ORGQR,
            Self::ApplyQ => &ORMQR,
        }
    }

    fn types(&self) -> &'static [ScalarType] {
        ScalarType::ALL
    }

    fn shape(&self, extents: &[usize], options: &Options) -> Option<[usize; 3]> {
        let ([m, n, _], rhs) = (rectangle(extents)?, options.right_hand_sides.unwrap_or(1));
        match self {
            Self::Factor => Some([m, n, 0]),
            Self::LeastSquares => (m >= n).then_some([m, n, rhs]),
            Self::FormQ => (m >= n).then_some([m, n, n]),
            Self::ApplyQ => Some([m, n, rhs]),
        }
    }

    fn operands(&self, problem: &Problem) -> Vec<Spec> {
        let ([m, n, rhs], is_shared) = (problem.shape, problem.options.is_shared);
        let a = Spec::output((m, n), Entries::Uniform);
        let factors = Spec { is_written: false, is_inspected: true, is_shared, ..a };
        match self {
            Self::Factor => vec![a],
            Self::LeastSquares => vec![a, Spec::output((m, rhs), Entries::Uniform)],
            Self::FormQ => vec![factors, Spec::output((m, rhs), Entries::Unset)],
            Self::ApplyQ => vec![factors, Spec::output((m, rhs), Entries::Uniform)],
        }
    }

    fn multiply_adds(&self, problem: &Problem) -> f64 {
        let [m, n, rhs] = problem.shape.map(|extent| extent as f64);
        let (short, long) = (m.min(n), m.max(n));
        let (factoring, applying) =
            (short * short * (long - short / 3.0), (2.0 * m - short) * short * rhs);
        match self {
            Self::Factor | Self::FormQ => factoring,
            Self::LeastSquares => factoring + applying + n * n * rhs / 2.0,
            Self::ApplyQ => applying,
        }
    }

    fn prepare(&self, _: &Problem, operands: &[View], findings: &mut Findings) -> Result<()> {
        if matches!(self, Self::FormQ | Self::ApplyQ) {
            findings.replace(|| factorization::factor(Method::Qr, operands[0]))?;
        }
        Ok(())
    }

    fn run(&self, problem: &Problem, operands: &[View], findings: &mut Findings) -> Result<()> {
        let (a, x) = (operands[0], operands[operands.len() - 1]);
        match self {
            Self::Factor => findings.replace(|| factorization::factor(Method::Qr, a)),
            Self::LeastSquares => {
                findings.replace(|| factorization::factor_and_solve(Method::Qr, a, x))
            }
            Self::FormQ => Reflectors::new(a, findings.prepared()).form_q(x),
            Self::ApplyQ => {
                let transposition = problem.options.transpositions[0];
                let x = x.conjugate_if(transposition == Transposition::Transpose);
                let is_adjoint = transposition != Transposition::None;
                Reflectors::new(a, findings.prepared()).multiply(is_adjoint, x)
            }
        }
    }

    fn ratio(&self, problem: &Problem, evidence: &Evidence, matrix: usize) -> f64 {
        let (a, factors) =
            (evidence.operands[0].initial(matrix), evidence.outputs[0].matrix(matrix));
        let q = Q { factors: factors.clone(), taus: evidence.taus(matrix) };
        let eps = a.rows.max(1) as f64 * problem.scalar.unit_roundoff();
        if *self == Self::Factor {
            let r = factors.triangle(Triangle::Upper, false);
            return oracle::worst([
                q.ratio(Transposition::None, &r, &a, eps),
                q.unitarity_ratio(eps),
            ]);
        }
        let (b, x) = (evidence.operands[1].initial(matrix), evidence.outputs[1].matrix(matrix));
        match self {
            Self::LeastSquares => {
                oracle::least_squares_ratio(problem.scalar, &a, &x.corner(a.cols, b.cols), &b)
            }
            Self::FormQ => {
                q.ratio(Transposition::None, &HostView::identity(a.rows, a.cols), &x, eps)
            }
            _ => q.ratio(problem.options.transpositions[0], &b, &x, eps),
        }
    }
}

/// Q, as its reflectors.
pub struct Q<'a> {
    pub factors: HostView<'a>,
    pub taus: &'a [c64],
}

impl Q<'_> {
    fn vector(&self, step: usize) -> Vec<c64> {
        let tail = (step + 1..self.factors.rows).map(|row| self.factors.at(row, step));
        std::iter::once(c64::ONE).chain(tail).collect()
    }

    pub fn times(&self, transposition: Transposition, mut x: Vec<Sum>) -> Vec<Sum> {
        let mut steps = Vec::from_iter(0..self.taus.len());
        if transposition == Transposition::None {
            steps.reverse();
        }
        for step in steps {
            let (mut v, mut tau, mut product) =
                (self.vector(step), self.taus[step], Sum::default());
            match transposition {
                Transposition::None => {}
                Transposition::Transpose => v.iter_mut().for_each(|v| *v = v.conj()),
                Transposition::Adjoint => tau = tau.conj(),
            }
            v.iter().zip(&x[step..]).for_each(|(v, x)| product.add_product(v.conj(), x));
            // The sizes would only grow, and nothing uses them.
            let product = Sum::of(product.value());
            v.iter().zip(&mut x[step..]).for_each(|(v, x)| {
                *x = Sum::of(x.value());
                x.add_product(-tau * v, &product);
            });
        }
        x
    }

    /// ‖Q·B − C‖₁ over m·eps·‖C‖₁.
    fn ratio(&self, transposition: Transposition, b: &HostView, c: &HostView, eps: f64) -> f64 {
        let tolerance = eps * c.one_norm();
        oracle::worst(oracle::probes(b.cols).iter().map(|probe| {
            let error =
                oracle::distance(&self.times(transposition, b.times(probe)), &c.times(probe));
            oracle::ratio(error, tolerance * oracle::length(probe))
        }))
    }

    /// A reflector is unitary if |τ|²·‖v‖² = 2·Re τ.
    pub fn unitarity_ratio(&self, eps: f64) -> f64 {
        oracle::worst(self.taus.iter().enumerate().map(|(step, tau)| {
            let squares: f64 = self.vector(step).iter().map(c64::norm_sqr).sum();
            (tau.norm_sqr() * squares - 2.0 * tau.re).abs() / eps
        }))
    }
}
