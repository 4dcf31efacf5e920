//! `gehrd`, `sytrd` and `gebrd`.

use latite_core::ops::Form;

use super::prelude::*;
use super::qr::Q;

pub const ROUTINES: &[Routine] = &[SYTRD, GEBRD, GEHRD];

const GEHRD: Routine = Routine {
    name: "gehrd",
    shape: Shape::SQUARE,
    options: &[],
    small_cases: &["0", "1", "2", "3/50", "17/3", "33", "139"],
    large_cases: &["1700", "300/20", "64/300", "270/150"],
    variations: &["", ":row-major:offset=1", ":step=-2:ld=144"],
    call: |problem| reduce(problem, Form::Hessenberg),
    verdict: |run| verdict(run, Form::Hessenberg),
};
const SYTRD: Routine = Routine {
    name: "sytrd",
    options: &["upper"],
    variations: &[":ld=141", ":upper:row-major:offset=1", ":upper:step=-1"],
    call: |problem| reduce(problem, Form::Tridiagonal),
    verdict: |run| verdict(run, Form::Tridiagonal),
    ..GEHRD
};
const GEBRD: Routine = Routine {
    name: "gebrd",
    shape: Shape::RECTANGLE,
    small_cases: &[
        "0", "0x3", "1", "2", "3/50", "17x9/3", "9x17/3", "33", "139x41", "41x139", "99",
    ],
    large_cases: &["1700", "9000x70", "300x900", "300/20", "64/300"],
    call: |problem| reduce(problem, Form::Bidiagonal),
    verdict: |run| verdict(run, Form::Bidiagonal),
    ..GEHRD
};

fn reduce(problem: &Problem, form: Form) -> Call {
    let triangle = problem.options.triangle();
    Call::new(ops::Reduction { form, triangle, pads_taus: true }, &[UNIFORM])
}

/// ‖A·P − Q·B‖₁ over n·eps·‖A‖₁. A wide A is read as its adjoint, and an upper triangle backwards.
fn verdict(run: &Evidence, form: Form) -> f64 {
    let (a, is_similarity) = (run.before(0), form != Form::Bidiagonal);
    let (n, is_wide, is_upper) = (a.cols, a.rows < a.cols, run.options.is_upper);
    let a = if form == Form::Tridiagonal { a.mirrored(true) } else { a };
    let [a, factors] = [a, run.after(0)].map(|view| match is_upper {
        _ if is_wide => view.transposed(Transposition::Adjoint),
        true => HostView::new(n, n, move |row, col| view.at(n - 1 - row, n - 1 - col)),
        false => view,
    });
    let column = |place| {
        let mut values = run.column(place);
        if is_upper {
            values.reverse();
        }
        values
    };
    let mut taus = [column(1), column(if is_similarity { 1 } else { 2 })];
    taus.rotate_left(usize::from(is_wide));
    let [q_taus, p_taus] = taus;
    let of_p = if is_similarity { Transposition::None } else { Transposition::Adjoint };
    let q = Shifted::new(factors.clone(), q_taus, is_similarity);
    let p = Shifted::new(factors.clone().transposed(of_p), p_taus, true);

    let reduced = match form {
        Form::Hessenberg => factors.banded([1, n]),
        Form::Tridiagonal => factors.banded([1, 0]).mirrored(false),
        Form::Bidiagonal => factors.banded([0, 1]),
    };
    // The two diagonals come back as real numbers too.
    let is_stored = |beside: usize| {
        let found = column(3 + beside).into_iter();
        found.enumerate().all(|(index, value)| value == reduced.at(index, index + beside))
    };
    if form != Form::Hessenberg && !(is_stored(0) && is_stored(1)) {
        return f64::INFINITY;
    }
    let eps = spectrum::tolerance(run.scalar, &a);
    let scale = eps * a.one_norm();
    let residuals = oracle::probes(a.cols).into_iter().map(|probe| {
        let error =
            oracle::distance(&a.times(&p.times(probe.clone())), &q.times(reduced.times(&probe)));
        oracle::ratio(error, scale * oracle::length(&probe))
    });
    worst(residuals.chain([&q, &p].map(|side| side.q.unitarity_ratio(eps))))
}

/// A Q that may leave the first row alone.
struct Shifted<'a> {
    q: Q<'a>,
    skipped: usize,
}

impl<'a> Shifted<'a> {
    fn new(factors: HostView<'a>, taus: Vec<c64>, skips: bool) -> Self {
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
