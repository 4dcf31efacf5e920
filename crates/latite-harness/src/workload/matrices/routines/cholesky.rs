//! `potrf`, `potrs`, `posv` and `potri`.

use super::lu::{GESV, GETRI, GETRS};
use super::prelude::*;

pub const ROUTINES: &[Routine] = &[POTRF, POTRS, POSV, POTRI];

pub const DEFINITE: Generator = Generator::of(Entries::PositiveDefinite);

const POTRF: Routine = Routine {
    name: "potrf",
    shape: Shape::SQUARE,
    options: &["upper"],
    small_cases: &["0", "1", "2", "31", "32", "33", "65", "139", "5/40", "40/3"],
    large_cases: &[
        "3000",
        "4500:upper",
        "1025:row-major",
        "3/70000",
        "33/3000",
        "300/100",
        "16/3000",
        "75/600:upper",
    ],
    variations: &["", ":upper:ld=144", ":row-major:offset=1", ":upper:step=-2"],
    call: |problem| Call::new(potrf(problem), &[DEFINITE]),
    verdict: factor_ratio,
};
const POTRS: Routine = Routine {
    name: "potrs",
    options: &["rhs=N", "upper", "shared"],
    large_cases: &["2500:rhs=300", "2049:upper", "21/3000", "150/100:rhs=40", "59/100:rhs=40"],
    variations: &[":shared", ":upper:ld=144"],
    call: |problem| {
        Call::new(ops::Potrs(problem.options.triangle()), &[DEFINITE, UNIFORM])
            .after(potrf(problem), &[0])
    },
    verdict: solution_ratio,
    ..GETRS
};
const POSV: Routine = Routine {
    name: "posv",
    options: &["rhs=N", "upper"],
    variations: &["", ":upper"],
    call: |problem| Call::new(ops::Posv(problem.options.triangle()), &[DEFINITE, UNIFORM]),
    verdict: |run| worst([factor_ratio(run), solution_ratio(run)]),
    ..GESV
};
const POTRI: Routine = Routine {
    name: "potri",
    options: &["upper"],
    variations: POSV.variations,
    call: |problem| {
        Call::new(ops::Potri(problem.options.triangle()), &[DEFINITE, UNSET])
            .after(potrf(problem), &[0])
    },
    verdict: |run| oracle::inverse_ratio(run.scalar, &run.before(0).mirrored(true), &run.after(1)),
    ..GETRI
};

pub fn potrf(problem: &Problem) -> ops::Potrf {
    ops::Potrf(problem.options.triangle())
}

/// L and Lᴴ, from the factor in the first operand.
pub fn factors<'a>(run: &Evidence<'a>) -> [HostView<'a>; 2] {
    let mut both = [run.after(0), run.after(0).transposed(Transposition::Adjoint)];
    both.rotate_left(usize::from(run.options.is_upper));
    both
}

/// ‖A − L·Lᴴ‖₁ over n·eps·‖A‖₁.
fn factor_ratio(run: &Evidence) -> f64 {
    let (a, [l, adjoint]) = (run.before(0).mirrored(true), factors(run));
    let scale = spectrum::tolerance(run.scalar, &a) * a.one_norm();
    spectrum::difference_ratio(&[&l, &adjoint], &[&a], scale)
}

fn solution_ratio(run: &Evidence) -> f64 {
    oracle::solve_ratio(run.scalar, &run.before(0).mirrored(true), &run.after(1), &run.before(1))
}
