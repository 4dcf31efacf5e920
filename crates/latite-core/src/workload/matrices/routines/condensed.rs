//! `gehrd`, `sytrd` and `gebrd`.

use super::qr::Q;
use super::{About, Evidence, Findings, Routine, column, rectangle};
use crate::base::{Result, ScalarType, c64};
use crate::kernels::latrd::two_sided::Form;
use crate::linalg::spectral::reduce::Reduced;
use crate::view::View;
use crate::workload::matrices::spec::{Entries, Spec};
use crate::workload::matrices::{Options, Problem, Transposition};
use crate::workload::oracle::{self, HostView, Sum};
use crate::workload::spectrum;

const GEHRD: About = About {
    name: "gehrd",
    shapes: "N",
    options: &[],
    inputs: 0,
    small_cases: &["0", "1", "2", "3/50", "17/3", "33", "139"],
    large_cases: &["1700", "300/20", "64/300", "270/150"],
    variations: &["", ":row-major:offset=1", ":step=-2:ld=144"],
};
const SYTRD: About = About {
    name: "sytrd",
    options: &["upper", "lower"],
    variations: &[":ld=141", ":upper:row-major:offset=1", ":upper:step=-1"],
    ..GEHRD
};
const GEBRD: About = About {
    name: "gebrd",
    shapes: "N or MxN",
    small_cases: &[
        "0", "0x3", "1", "2", "3/50", "17x9/3", "9x17/3", "33", "139x41", "41x139", "99",
    ],
    large_cases: &["1700", "9000x70", "300x900", "300/20", "64/300"],
    ..GEHRD
};

pub struct Condensed(pub Form);

impl Routine for Condensed {
    fn about(&self) -> &'static About {
        [&GEHRD, &SYTRD, &GEBRD][self.0 as usize]
    }

    fn types(&self) -> &'static [ScalarType] {
        ScalarType::ALL
    }

    fn shape(&self, extents: &[usize], _: &Options) -> Option<[usize; 3]> {
        if self.0 == Form::Bidiagonal {
            rectangle(extents)
        } else {
            column(extents).map(|[n, ..]| [n, n, 0])
        }
    }

    fn operands(&self, problem: &Problem) -> Vec<Spec> {
        let ([m, n, _], triangle) = (problem.shape, problem.options.triangle());
        let triangle = (self.0 == Form::Tridiagonal).then_some(triangle);
        vec![Spec { triangle, ..Spec::output((m, n), Entries::Uniform) }]
    }

    fn multiply_adds(&self, problem: &Problem) -> f64 {
        let [m, n, _] = problem.shape.map(|extent| extent as f64);
        match self.0 {
            Form::Hessenberg => 5.0 * n.powi(3) / 3.0,
            Form::Tridiagonal => 2.0 * n.powi(3) / 3.0,
            Form::Bidiagonal => 2.0 * m.min(n).powi(2) * (m.max(n) - m.min(n) / 3.0),
        }
    }

    fn run(&self, problem: &Problem, operands: &[View], findings: &mut Findings) -> Result<()> {
        findings.reduced = None;
        findings.reduced = Some(Reduced::new(self.0, operands[0], problem.options.triangle())?);
        Ok(())
    }

    /// ‖A·P − Q·B‖₁ over n·eps·‖A‖₁.
    fn ratio(&self, problem: &Problem, evidence: &Evidence, matrix: usize) -> f64 {
        let (form, [m, n, _]) = (self.0, problem.shape);
        let (a, factors) =
            (evidence.operands[0].initial(matrix), evidence.outputs[0].matrix(matrix));
        let a = if form == Form::Tridiagonal {
            a.mirrored(problem.options.triangle(), true)
        } else {
            a
        };
        let [a, factors] = [a, factors].map(|view| match form {
            _ if m < n => view.transposed(Transposition::Adjoint),
            _ if problem.options.is_upper => {
                HostView::new(n, n, move |row, col| view.at(n - 1 - row, n - 1 - col))
            }
            _ => view,
        });

        let mut lengths = [form.steps(a.cols), a.cols.saturating_sub(1)];
        lengths.rotate_left(usize::from(m < n));
        let taus = evidence.taus.split_at(lengths[0] * problem.count);
        let mut taus =
            [0, 1].map(|side| &[taus.0, taus.1][side][matrix * lengths[side]..][..lengths[side]]);
        taus.rotate_left(usize::from(m < n));
        let is_similarity = form != Form::Bidiagonal;
        let of_p = if is_similarity {
            factors.clone()
        } else {
            factors.clone().transposed(Transposition::Adjoint)
        };
        let q = Shifted::new(factors.clone(), taus[0], is_similarity);
        let p = Shifted::new(of_p, taus[1], true);

        let condensed = match form {
            Form::Hessenberg => factors.banded([1, n]),
            Form::Tridiagonal => {
                HostView::new(n, n, |row, col| factors.at(row.max(col), row.min(col)))
                    .banded([1, 1])
            }
            Form::Bidiagonal => factors.banded([0, 1]),
        };
        let is_real = |index: usize| {
            let cells = [(index, index), (index, (index + 1).min(a.cols - 1))];
            cells.iter().all(|&(row, col)| condensed.at(row, col).im == 0.0)
        };
        if form != Form::Hessenberg && !(0..a.cols).all(is_real) {
            return f64::INFINITY;
        }
        let eps = spectrum::tolerance(problem.scalar, &a);
        let scale = eps * a.one_norm();
        let residuals = oracle::probes(a.cols).into_iter().map(|probe| {
            let error = oracle::distance(
                &a.times(&p.times(probe.clone())),
                &q.times(condensed.times(&probe)),
            );
            oracle::ratio(error, scale * oracle::length(&probe))
        });
        oracle::worst(residuals.chain([&q, &p].map(|side| side.q.unitarity_ratio(eps))))
    }
}

/// A Q that may leave the first row alone.
struct Shifted<'a> {
    q: Q<'a>,
    skipped: usize,
}

impl<'a> Shifted<'a> {
    fn new(factors: HostView<'a>, taus: &'a [c64], skips: bool) -> Self {
        let skipped = factors.rows.min(skips.into());
        let factors = HostView::new(factors.rows - skipped, taus.len(), move |row, col| {
            factors.at(row + skipped, col)
        });
        Self { q: Q { factors, taus }, skipped }
    }

    fn times(&self, mut x: Vec<Sum>) -> Vec<Sum> {
        let rest = x.split_off(self.skipped);
        [x, self.q.times(Transposition::None, rest)].concat()
    }
}
