//! `getrf`, `getrs` and `gesv`; `potrf`, `potrs` and `posv`.

use super::{About, Evidence, Findings, Routine};
use crate::matrix::{Triangle, View};
use crate::workload::operand::{Entries, Spec};
use crate::workload::oracle::{self, Sum};
use crate::workload::{Options, Transposition, Workload};
use crate::{Result, cholesky, lu};

const GETRF: About = About {
    name: "getrf",
    shapes: "N or MxN",
    options: &[],
    inputs: 1,
    families: &["lu", "lu_panel", "permute"],
    small_cases: &[
        "0", "1", "2", "8", "15", "17", "33", "64", "139", "5/40", "20/3", "0x3", "70x19", "19x70",
        "7x3/19", "3x7/19",
    ],
    large_cases: &["3000", "1025:row-major", "3/70000", "3000x500", "500x3000"],
    variations: &["", ":ld=144", ":row-major:offset=1", ":step=-2"],
};
const GETRS: About = About {
    name: "getrs",
    shapes: "N",
    options: &["rhs", "trans", "shared"],
    families: &["trsm", "substitution", "permute"],
    small_cases: &["0", "1", "4:rhs=0", "16:rhs=17", "33", "139:rhs=3", "5/40:rhs=2"],
    large_cases: &["2500:rhs=300", "2049:trans=c"],
    variations: &[":ld=144", ":trans=c:shared", ":trans=t:row-major:offset=1", ":step=-1"],
    ..GETRF
};
const GESV: About = About {
    name: "gesv",
    shapes: "N",
    options: &["rhs"],
    families: &["lu"],
    small_cases: &["1", "40:rhs=2", "3/2:rhs=1025"],
    large_cases: &["2000"],
    variations: &[""],
    ..GETRF
};
const POTRF: About = About {
    name: "potrf",
    shapes: "N",
    options: &["lower", "upper"],
    families: &["cholesky", "cholesky_panel"],
    small_cases: &["0", "1", "2", "31", "32", "33", "65", "139", "5/40", "40/3"],
    large_cases: &["3000", "1025:row-major", "3/70000"],
    variations: &["", ":upper:ld=144", ":row-major:offset=1", ":upper:step=-2"],
    ..GETRF
};
const POTRS: About = About {
    name: "potrs",
    options: &["rhs", "lower", "upper", "shared"],
    families: &["trsm"],
    large_cases: &["2500:rhs=300", "2049:upper"],
    variations: &[":shared", ":upper:ld=144"],
    ..GETRS
};
const POSV: About =
    About { name: "posv", options: &["rhs", "lower", "upper"], families: &["cholesky"], ..GESV };

#[derive(Clone, Copy, PartialEq)]
pub enum Method {
    Lu,
    Cholesky,
}

/// The stages that are the routine. A solve alone has its factors prepared for it.
#[derive(Clone, Copy, PartialEq)]
pub enum Stages {
    Factor,
    Solve,
    Both,
}

/// Its shape is the matrix's rows and columns, and the right-hand sides.
pub struct Factorization(pub Method, pub Stages);

impl Factorization {
    fn factor(&self, options: &Options, a: View, findings: &mut Findings) -> Result<()> {
        // The old pivots go back to the pool first, and are the ones used again.
        *findings = Findings::default();
        match self.0 {
            Method::Lu => findings.lu = Some(lu::factor(a)?),
            Method::Cholesky => {
                findings.cholesky = Some(cholesky::factor(stored_as_lower(options, a))?)
            }
        }
        Ok(())
    }

    fn solve(&self, options: &Options, factors: View, x: View, findings: &Findings) -> Result<()> {
        match (&findings.lu, options.transpositions[0]) {
            (None, _) => cholesky::solve(stored_as_lower(options, factors), x),
            (Some(lu), Transposition::None) => lu::solve_with_factors(factors, &lu.pivots, x),
            (Some(lu), transposition) => {
                let x = x.conjugate_if(transposition == Transposition::Transpose);
                lu::solve_adjoint(factors, &lu.pivots, x)
            }
        }
    }

    /// ‖A − its factors' product‖₁ over n·eps·‖A‖₁.
    fn factor_ratio(&self, workload: &Workload, evidence: &Evidence, matrix: usize) -> f64 {
        let (a, factors) =
            (evidence.operands[0].initial(matrix), evidence.outputs[0].matrix(matrix));
        let (rows, cols, steps) = (a.rows, a.cols, a.rows.min(a.cols));
        let (l, u) = match (self.0, workload.options.triangle()) {
            (Method::Lu, _) => (
                factors.clone().corner(rows, steps).triangle(Triangle::Lower, true),
                factors.corner(steps, cols).triangle(Triangle::Upper, false),
            ),
            (Method::Cholesky, triangle) => {
                let stored = factors.triangle(triangle, false);
                let adjoint = stored.clone().transposed(Transposition::Adjoint);
                if triangle == Triangle::Lower { (stored, adjoint) } else { (adjoint, stored) }
            }
        };
        let pivots = evidence.pivots.get(matrix * steps..(matrix + 1) * steps).unwrap_or_default();
        if pivots.iter().enumerate().any(|(row, &pivot)| !(row..rows).contains(&(pivot as usize))) {
            return f64::INFINITY;
        }
        let tolerance = cols as f64 * workload.scalar.unit_roundoff() * a.one_norm();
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
        match (self.0, self.1) {
            (Method::Lu, Stages::Factor) => &GETRF,
            (Method::Lu, Stages::Solve) => &GETRS,
            (Method::Lu, Stages::Both) => &GESV,
            (Method::Cholesky, Stages::Factor) => &POTRF,
            (Method::Cholesky, Stages::Solve) => &POTRS,
            (Method::Cholesky, Stages::Both) => &POSV,
        }
    }

    fn shape(&self, extents: &[usize], options: &Options) -> Option<[usize; 3]> {
        if let (Method::Lu, Stages::Factor, &[m, n]) = (self.0, self.1, extents) {
            return Some([m, n, 0]);
        }
        let is_square = matches!(*extents, [_]) || matches!(*extents, [m, n] if m == n);
        is_square.then(|| {
            let solved =
                if self.1 == Stages::Factor { 0 } else { options.right_hand_sides.unwrap_or(1) };
            [extents[0], extents[0], solved]
        })
    }

    fn operands(&self, workload: &Workload) -> Vec<Spec> {
        let ([rows, cols, right_hand_sides], options) = (workload.shape, &workload.options);
        let (entries, triangle) = match self.0 {
            Method::Lu => (Entries::Uniform, None),
            Method::Cholesky => (Entries::PositiveDefinite, Some(options.triangle())),
        };
        let (is_written, is_shared) = (self.1 != Stages::Solve, options.is_shared);
        let a = Spec { triangle, is_written, is_shared, ..Spec::input((rows, cols), entries) };
        let b = Spec::output((rows, right_hand_sides), Entries::Uniform);
        if self.1 == Stages::Factor { vec![a] } else { vec![a, b] }
    }

    fn multiply_adds(&self, workload: &Workload) -> f64 {
        let [rows, cols, right_hand_sides] = workload.shape.map(|extent| extent as f64);
        let (short, long) = (rows.min(cols), rows.max(cols));
        let lu = short * short * (long - short / 3.0) / 2.0;
        let factoring = match (self.0, self.1) {
            (_, Stages::Solve) => 0.0,
            (Method::Lu, _) => lu,
            (Method::Cholesky, _) => lu / 2.0,
        };
        factoring + rows * cols * right_hand_sides
    }

    fn prepare(
        &self,
        workload: &Workload,
        operands: &[View],
        findings: &mut Findings,
    ) -> Result<()> {
        if self.1 == Stages::Solve {
            self.factor(&workload.options, operands[0], findings)
        } else {
            Ok(())
        }
    }

    fn run(&self, workload: &Workload, operands: &[View], findings: &mut Findings) -> Result<()> {
        if self.1 != Stages::Solve {
            self.factor(&workload.options, operands[0], findings)?;
        }
        operands.get(1).map_or(Ok(()), |&x| self.solve(&workload.options, operands[0], x, findings))
    }

    fn ratio(&self, workload: &Workload, evidence: &Evidence, matrix: usize) -> f64 {
        let ([a, b], [.., x]) = (evidence.operands, evidence.outputs) else {
            return self.factor_ratio(workload, evidence, matrix);
        };
        let a = a.initial(matrix).transposed(workload.options.transpositions[0]);
        oracle::solve_ratio(workload.scalar, &a, &x.matrix(matrix), &b.initial(matrix))
    }
}
