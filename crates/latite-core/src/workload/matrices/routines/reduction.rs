//! `dot`, `sum`, `asum`, `nrm2`, and the indices of extreme elements.

use super::{About, Evidence, Findings, Routine, column};
use crate::base::{Result, c64};
use crate::kernels::reduce::vector::Measure;
use crate::linalg::blas;
use crate::view::View;
use crate::workload::matrices::spec::{Entries, Spec};
use crate::workload::matrices::{Options, Problem, Transposition};
use crate::workload::oracle::{self, Sum, map_tasks};

const DOT: About = About {
    name: Measure::Dot.name(),
    shapes: "N",
    options: &["trans", "shared"],
    inputs: 1,
    small_cases: &["1", "0", "7", "93", "2051", "40003", "13/9", "1100/3"],
    large_cases: &["5000003", "1000001:offset=1", "2/70000"],
    variations: &["", ":trans=c:ld=40008:shared", ":step=-2"],
};
const SUM: About =
    About { name: Measure::Sum.name(), options: &[], variations: &["", ":step=-2"], ..DOT };
const ABOUT: [About; 8] = [
    DOT,
    SUM,
    About { name: Measure::AbsoluteSum.name(), ..SUM },
    About { name: Measure::Norm.name(), ..SUM },
    About { name: Measure::LargestMagnitude.name(), ..SUM },
    About { name: Measure::LeastMagnitude.name(), ..SUM },
    About { name: Measure::Largest.name(), ..SUM },
    About { name: Measure::Least.name(), ..SUM },
];

/// The elements that a task of the verdict takes.
const STRIP: usize = 1 << 16;

/// With `trans=c`, the first vector of a dot product is conjugated.
pub struct Reduction(pub Measure);

fn conjugates(problem: &Problem) -> bool {
    problem.options.transpositions[0] == Transposition::Adjoint
}

impl Routine for Reduction {
    fn about(&self) -> &'static About {
        &ABOUT[self.0 as usize]
    }

    fn shape(&self, extents: &[usize], _: &Options) -> Option<[usize; 3]> {
        column(extents)
    }

    fn is_linear(&self) -> bool {
        true
    }

    fn operands(&self, problem: &Problem) -> Vec<Spec> {
        let x = Spec::input((problem.shape[0], 1), Entries::Uniform);
        match self.0 {
            Measure::Dot => vec![Spec { is_shared: problem.options.is_shared, ..x }, x],
            _ => vec![x],
        }
    }

    fn multiply_adds(&self, problem: &Problem) -> f64 {
        problem.shape[0] as f64
    }

    fn run(&self, problem: &Problem, operands: &[View], findings: &mut Findings) -> Result<()> {
        let (x, y) = (operands[0].conjugate_if(conjugates(problem)), operands[operands.len() - 1]);
        // The old results go back to the pool first, and are the ones used again.
        findings.results = None;
        let results = blas::Reduction::new(self.0, x, y)?.into_runs()?;
        findings.results = Some((results, self.0.result_type(problem.scalar)));
        Ok(())
    }

    /// A sum's error over eps·Σ|terms|, which is far under contract 1's. An index must be the right one.
    fn ratio(&self, problem: &Problem, evidence: &Evidence, matrix: usize) -> f64 {
        let (length, scalar, result) = (problem.shape[0], problem.scalar, evidence.results[matrix]);
        let [x, y] = [0, evidence.operands.len() - 1].map(|n| evidence.operands[n].initial(matrix));
        let strip = |strip: usize| strip * STRIP..length.min((strip + 1) * STRIP);
        let strips = length.div_ceil(STRIP);
        // In the type's own precision, where ties are decided.
        let magnitude = |value: c64| scalar.computed().round(value.l1_norm().into()).re;
        let term = |index: usize| match (self.0, x.at(index, 0)) {
            (Measure::Dot, own) if conjugates(problem) => own.conj() * y.at(index, 0),
            (Measure::Dot, own) => own * y.at(index, 0),
            (Measure::Sum | Measure::Largest, own) => own,
            (Measure::Least, own) => -own,
            (Measure::Norm, own) => own.norm_sqr().into(),
            (Measure::AbsoluteSum | Measure::LargestMagnitude, own) => magnitude(own).into(),
            (Measure::LeastMagnitude, own) => (-magnitude(own)).into(),
        };
        if self.0.result_type(scalar).is_none() {
            let better =
                |best: usize, next: usize| if term(next).re > term(best).re { next } else { best };
            let best = map_tasks(strips, length, |index| strip(index).reduce(better));
            let expected = best.into_iter().flatten().reduce(better).unwrap_or(length);
            return if result.re.min(length as f64) == expected as f64 {
                0.0
            } else {
                f64::INFINITY
            };
        }
        let total = |terms: &mut dyn Iterator<Item = Sum>| {
            let mut total = Sum::default();
            terms.for_each(|term| total.add_product(c64::ONE, &term));
            total
        };
        let sums =
            map_tasks(strips, length, |index| total(&mut strip(index).map(term).map(Sum::of)));
        let sum = total(&mut sums.into_iter());
        let (expected, size) = match self.0 {
            Measure::Norm => (sum.value().sqrt(), sum.size.sqrt()),
            _ => (sum.value(), sum.size),
        };
        if scalar.round(expected).is_infinite() && result == scalar.round(expected) {
            return 0.0;
        }
        let scale =
            oracle::rounding(scalar.computed(), size) + oracle::rounding(scalar, expected.norm());
        oracle::ratio(oracle::modulus(result - expected), scale)
    }
}
