//! `getrf`, `getrs`, `gesv`, `getri` and `inverse`; `potrf`, `potrs`, `posv` and `potri`.

use super::{About, Evidence, Findings, Routine};
use crate::base::{Result, ScalarType};
use crate::kernels::Method;
use crate::linalg::{cholesky, factorization, lu};
use crate::view::{Triangle, View};
use crate::workload::matrices::spec::{Entries, Spec};
use crate::workload::matrices::{Options, Problem, Transposition};
use crate::workload::oracle::{self, HostView, Sum};

const GETRF: About = About {
    name: "getrf",
    shapes: "N or MxN",
    options: &["no-pivoting", "mixed"],
    inputs: 1,
    small_cases: &[
        "0", "1", "2", "8", "15", "17", "33", "64", "139", "5/40", "20/3", "0x3", "70x19", "19x70",
        "7x3/19", "3x7/19",
    ],
    large_cases: &[
        "3000",
        "1025:row-major",
        "3/70000",
        "3000x500",
        "20011x70",
        "14/3001:ld=15",
        "29x20/3001",
        "500x3000",
        "33/3000",
        "300/100",
    ],
    variations: &["", ":ld=144:no-pivoting", ":row-major:offset=1", ":step=-2"],
};
const GETRS: About = About {
    name: "getrs",
    shapes: "N",
    options: &["rhs", "trans", "shared", "mixed"],
    small_cases: &["0", "1", "4:rhs=0", "16:rhs=17", "33", "139:rhs=3", "5/40:rhs=2"],
    large_cases: &["2500:rhs=300", "2049:trans=c", "21/3000:trans=c"],
    variations: &[":ld=144", ":trans=c:shared", ":trans=t:row-major:offset=1", ":step=-1"],
    ..GETRF
};
const GESV: About = About {
    name: "gesv",
    shapes: "N",
    options: &["rhs", "mixed"],
    small_cases: &["1", "19/7:rhs=3", "40:rhs=2", "3/2:rhs=1025"],
    large_cases: &["2000", "21/3000", "99/150"],
    variations: &["", ":row-major"],
    ..GETRF
};
const POTRF: About = About {
    name: "potrf",
    shapes: "N",
    options: &["lower", "upper", "mixed"],
    small_cases: &["0", "1", "2", "31", "32", "33", "65", "139", "5/40", "40/3"],
    large_cases: &["3000", "4500:upper", "1025:row-major", "3/70000", "33/3000", "300/100"],
    variations: &["", ":upper:ld=144", ":row-major:offset=1", ":upper:step=-2"],
    ..GETRF
};
const POTRS: About = About {
    name: "potrs",
    options: &["rhs", "lower", "upper", "shared", "mixed"],
    large_cases: &["2500:rhs=300", "2049:upper", "21/3000"],
    variations: &[":shared", ":upper:ld=144"],
    ..GETRS
};
const POSV: About = About {
    name: "posv",
    options: &["rhs", "lower", "upper", "mixed"],
    variations: &["", ":upper"],
    ..GESV
};
const GETRI: About = About {
    name: "getri",
    options: &["mixed"],
    small_cases: &["0", "1", "33", "139", "5/40"],
    large_cases: &["1000", "21/3000"],
    ..GESV
};
const INVERSE: About = About {
    name: "inverse",
    options: &[],
    small_cases: &["0", "33", "5/40"],
    large_cases: &["4100", "21/900"],
    ..GETRI
};
const POTRI: About = About {
    name: "potri",
    options: &["lower", "upper", "mixed"],
    variations: POSV.variations,
    ..GETRI
};

/// The stages that are the routine. One that does not factor has its factors prepared for it.
#[derive(Clone, Copy, PartialEq)]
pub enum Stages {
    Factor,
    Solve,
    Both,
    Invert,
    FactorAndInvert,
}

/// Its shape is the matrix's rows and columns, and the right-hand sides.
pub struct Factorization(pub Method, pub Stages);

impl Factorization {
    fn is_cholesky(&self) -> bool {
        self.0 == Method::Cholesky
    }

    fn factors(&self) -> bool {
        matches!(self.1, Stages::Factor | Stages::Both | Stages::FactorAndInvert)
    }

    fn inverts(&self) -> bool {
        matches!(self.1, Stages::Invert | Stages::FactorAndInvert)
    }

    fn method(&self, options: &Options) -> Method {
        if options.omits_pivoting { Method::UnpivotedLu } else { self.0 }
    }

    fn solve(&self, options: &Options, factors: View, x: View, findings: &Findings) -> Result<()> {
        let (transposition, inverts) = (options.transpositions[0], self.inverts());
        if self.is_cholesky() {
            let solve = cholesky::Solve::new(factors, x);
            return if inverts { solve.inverting() } else { solve }.run();
        }
        let x = x.conjugate_if(transposition == Transposition::Transpose);
        let solve = lu::Solve::new(factors, findings.prepared(), x);
        let solve = if transposition == Transposition::None { solve } else { solve.adjoint() };
        if inverts { solve.inverting() } else { solve }.run()
    }

    /// ‖A − its factors' product‖₁ over n·eps·‖A‖₁.
    fn factor_ratio(&self, problem: &Problem, evidence: &Evidence, matrix: usize) -> f64 {
        let (a, factors) =
            (evidence.operands[0].initial(matrix), evidence.outputs[0].matrix(matrix));
        let (rows, cols, steps) = (a.rows, a.cols, a.rows.min(a.cols));
        let (l, u) = match (self.is_cholesky(), problem.options.triangle()) {
            (false, _) => (
                factors.clone().corner(rows, steps).triangle(Triangle::Lower, true),
                factors.corner(steps, cols).triangle(Triangle::Upper, false),
            ),
            (true, triangle) => {
                let stored = factors.triangle(triangle, false);
                let adjoint = stored.clone().transposed(Transposition::Adjoint);
                if triangle == Triangle::Lower { (stored, adjoint) } else { (adjoint, stored) }
            }
        };
        let pivots = evidence.pivots(matrix);
        let choices = |row: usize| row..if problem.options.omits_pivoting { row + 1 } else { rows };
        if pivots.iter().enumerate().any(|(row, &pivot)| !choices(row).contains(&(pivot as usize)))
        {
            return f64::INFINITY;
        }
        let tolerance = cols as f64 * problem.scalar.unit_roundoff() * a.one_norm();
        oracle::worst(oracle::probes(cols).iter().map(|probe| {
            let mut expected: Vec<Sum> = a.times(probe);
            pivots.iter().enumerate().for_each(|(row, &pivot)| expected.swap(row, pivot as usize));
            let error = oracle::distance(&l.times(&u.times(probe)), &expected);
            oracle::ratio(error, tolerance * oracle::length(probe))
        }))
    }
}

fn stored_as_lower<'a>(options: &Options, a: View<'a>) -> View<'a> {
    a.triangular(options.triangle()).reflected_to_lower()
}

impl Routine for Factorization {
    fn about(&self) -> &'static About {
        let abouts: [&[&About]; 2] =
            [&[&GETRF, &GETRS, &GESV, &GETRI, &INVERSE], &[&POTRF, &POTRS, &POSV, &POTRI]];
        abouts[usize::from(self.is_cholesky())][self.1 as usize]
    }

    fn types(&self) -> &'static [ScalarType] {
        ScalarType::ALL
    }

    fn shape(&self, extents: &[usize], options: &Options) -> Option<[usize; 3]> {
        let [m, n, _] = super::rectangle(extents)?;
        let right_hand_sides = match self.1 {
            Stages::Factor => 0,
            Stages::Solve | Stages::Both => options.right_hand_sides.unwrap_or(1),
            Stages::Invert | Stages::FactorAndInvert => n,
        };
        let takes_any_shape = self.1 == Stages::Factor && !self.is_cholesky();
        (m == n || takes_any_shape).then_some([m, n, right_hand_sides])
    }

    fn operands(&self, problem: &Problem) -> Vec<Spec> {
        let ([rows, cols, right_hand_sides], options) = (problem.shape, &problem.options);
        let (entries, triangle) = match self.method(options) {
            Method::Cholesky => (Entries::PositiveDefinite, Some(options.triangle())),
            Method::UnpivotedLu => (Entries::Dominant, None),
            _ => (Entries::Uniform, None),
        };
        let (is_written, is_shared) = (self.factors(), options.is_shared);
        let a = Spec { triangle, is_written, is_shared, ..Spec::input((rows, cols), entries) };
        let entries = if self.inverts() { Entries::Unset } else { Entries::Uniform };
        let b = Spec::output((rows, right_hand_sides), entries);
        if self.1 == Stages::Factor { vec![a] } else { vec![a, b] }
    }

    fn multiply_adds(&self, problem: &Problem) -> f64 {
        let [rows, cols, right_hand_sides] = problem.shape.map(|extent| extent as f64);
        let (short, long) = (rows.min(cols), rows.max(cols));
        let factoring =
            short * short * (long - short / 3.0) / if self.is_cholesky() { 4.0 } else { 2.0 };
        let solving = rows * cols * right_hand_sides;
        match self.1 {
            Stages::Solve => solving,
            Stages::Invert => 2.0 * factoring,
            Stages::FactorAndInvert => 3.0 * factoring,
            Stages::Factor | Stages::Both => factoring + solving,
        }
    }

    fn prepare(&self, problem: &Problem, operands: &[View], findings: &mut Findings) -> Result<()> {
        if self.factors() {
            return Ok(());
        }
        findings.replace(|| {
            factorization::factor(self.0, stored_as_lower(&problem.options, operands[0]))
        })
    }

    fn run(&self, problem: &Problem, operands: &[View], findings: &mut Findings) -> Result<()> {
        let options = &problem.options;
        let (method, a) = (self.method(options), stored_as_lower(options, operands[0]));
        match self.1 {
            Stages::Factor => findings.replace(|| factorization::factor(method, a)),
            Stages::Both => {
                findings.replace(|| factorization::factor_and_solve(method, a, operands[1]))
            }
            Stages::Solve | Stages::Invert => self.solve(options, a, operands[1], findings),
            Stages::FactorAndInvert => {
                findings.replace(|| factorization::factor_and_invert(a, operands[1]))
            }
        }
    }

    fn ratio(&self, problem: &Problem, evidence: &Evidence, matrix: usize) -> f64 {
        let factors = self.factors().then(|| self.factor_ratio(problem, evidence, matrix));
        let ([a, b], [.., x]) = (evidence.operands, evidence.outputs) else {
            return oracle::worst(factors);
        };
        let a = a.initial(matrix).transposed(problem.options.transpositions[0]);
        let b = if self.inverts() { HostView::identity(a.rows, a.cols) } else { b.initial(matrix) };
        let solution = oracle::solve_ratio(problem.scalar, &a, &x.matrix(matrix), &b);
        oracle::worst(factors.into_iter().chain([solution]))
    }
}
