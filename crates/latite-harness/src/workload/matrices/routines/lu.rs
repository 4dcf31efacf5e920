//! `getrf`, `getrs`, `gesv`, `getri`, `inverse`, `det` and `refine`.

use latite_core::base::host_repeated;
use latite_core::ops::{Getrf, Pivots, Refinement};

use super::prelude::*;

pub const ROUTINES: &[Routine] = &[GETRF, GETRS, GESV, GETRI, INVERSE, DET, REFINE];

// SAFETY: only a call whose preparation has written its pivots takes this.
const PREPARED: Pivots = unsafe { Pivots::trusted() };

const GETRF: Routine = Routine {
    name: "getrf",
    shape: Shape::RECTANGLE,
    options: &["no-pivoting"],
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
        "53/700",
        "61x45/600:row-major",
        "700/40",
        "300/100",
    ],
    variations: &["", ":ld=144:no-pivoting", ":row-major:offset=1", ":step=-2"],
    call: |problem| {
        let is_pivoted = !problem.options.has("no-pivoting");
        let a = if is_pivoted { UNIFORM } else { Generator::of(Entries::Dominant) };
        Call::new(Getrf { is_pivoted, base: 0 }, &[a, AUXILIARY])
    },
    verdict: |run| factors_ratio(run, 1),
};
pub const GETRS: Routine = Routine {
    name: "getrs",
    shape: Shape::SQUARE,
    options: &["rhs=N", "trans=n", "shared"],
    small_cases: &["0", "1", "4:rhs=0", "16:rhs=17", "33", "139:rhs=3", "5/40:rhs=2"],
    large_cases: &[
        "2500:rhs=300",
        "2049:trans=c",
        "21/3000:trans=c",
        "150/100:rhs=40",
        "59/100:rhs=40:trans=c",
        "600/40:rhs=300:trans=t",
    ],
    variations: &[":ld=144", ":trans=c:shared", ":trans=t:row-major:offset=1", ":step=-1"],
    call: |problem| {
        let op = ops::Getrs { pivots: PREPARED, transposition: problem.options.transpositions[0] };
        Call::new(op, &[UNIFORM, AUXILIARY, UNIFORM]).after(Getrf::PIVOTED, &[0, 1])
    },
    verdict: |run| {
        let a = run.before(0).transposed(run.options.transpositions[0]);
        oracle::solve_ratio(run.scalar, &a, &run.after(2), &run.before(2))
    },
};
pub const GESV: Routine = Routine {
    name: "gesv",
    shape: Shape::SQUARE,
    options: &["rhs=N"],
    small_cases: &["1", "19/7:rhs=3", "40:rhs=2", "3/2:rhs=1025"],
    large_cases: &["2000", "21/3000", "99/150", "53/700"],
    variations: &["", ":row-major"],
    call: |_| Call::new(ops::Gesv { base: 0 }, &[UNIFORM, UNIFORM, AUXILIARY]),
    verdict: |run| {
        let solution =
            oracle::solve_ratio(run.scalar, &run.before(0), &run.after(1), &run.before(1));
        worst([factors_ratio(run, 2), solution])
    },
};
pub const GETRI: Routine = Routine {
    name: "getri",
    options: &[],
    small_cases: &["0", "1", "33", "139", "5/40"],
    large_cases: &["1000", "21/3000", "150/100", "59/100", "123/40:row-major"],
    call: |_| {
        let op = ops::Getri { pivots: PREPARED, is_from_the_left: false };
        Call::new(op, &[UNIFORM, AUXILIARY, UNSET]).after(Getrf::PIVOTED, &[0, 1])
    },
    verdict: |run| oracle::inverse_ratio(run.scalar, &run.before(0), &run.after(2)),
    ..GESV
};
const INVERSE: Routine = Routine {
    name: "inverse",
    small_cases: &["0", "33", "5/40"],
    large_cases: &["4100", "21/900"],
    call: |_| Call::new(ops::Inverse, &[UNIFORM, UNSET]),
    verdict: |run| oracle::inverse_ratio(run.scalar, &run.before(0), &run.after(1)),
    ..GETRI
};
/// Signs and logarithms, or with `values-only` determinants, from pivots that count from 1.
const DET: Routine = Routine {
    name: "det",
    shape: Shape::SQUARE,
    options: &["values-only"],
    small_cases: &["0", "1", "2/3", "5/70", "33", "139", "5/70:values-only", "33:values-only"],
    large_cases: &["2000", "3/70000", "3/70000:values-only"],
    variations: &["", ":row-major"],
    call: |problem| {
        let is_logarithm = !problem.options.has("values-only");
        let op = ops::Det { pivots: Some(Pivots::counted_from(1)), is_logarithm };
        Call::new(op, &[UNIFORM, AUXILIARY, AUXILIARY, AUXILIARY])
            .after(Getrf { is_pivoted: true, base: 1 }, &[0, 1])
    },
    verdict: determinant_ratio,
};
const REFINE: Routine = Routine {
    name: "refine",
    shape: Shape::SQUARE,
    options: &["rhs=N", "shared"],
    small_cases: &["0", "1", "19/7:rhs=3", "139"],
    large_cases: &["2000:rhs=2", "21/3000"],
    variations: &["", ":shared:row-major"],
    call: refine,
    verdict: |run| oracle::solve_ratio(run.scalar, &run.before(0), &run.after(2), &run.before(1)),
};

fn refine(&Problem { count, .. }: &Problem) -> Call {
    fn op(refinements: &mut [Refinement]) -> ops::Refine<'_> {
        ops::Refine { falls_back: true, refinements: refinements.into() }
    }
    // A uniform matrix would now and then be too ill-conditioned, and fall back.
    let generators = [Generator::of(Entries::Dominant), UNIFORM, UNSET];
    Call::new(op(&mut []), &generators).run_by(move |_, operands| {
        let mut refinements = host_repeated(&[Refinement::FellBack], count)?;
        ops::dispatch(&op(&mut refinements), operands).map(|()| Vec::new())
    })
}

/// ‖P·A − L·U‖₁ over n·eps·‖A‖₁, with the pivots in the operand at this place.
fn factors_ratio(run: &Evidence, pivots: usize) -> f64 {
    let (a, factors) = (run.before(0), run.after(0));
    let (rows, cols, steps) = (a.rows, a.cols, a.rows.min(a.cols));
    let l = factors.clone().corner(rows, steps).triangle(Triangle::Lower, true);
    let u = factors.corner(steps, cols).triangle(Triangle::Upper, false);
    let pivots = Vec::from_iter(run.column(pivots).iter().map(|pivot| pivot.re as i32 as usize));
    let is_pivoted = !run.options.has("no-pivoting");
    let choices = |row: usize| row..if is_pivoted { rows } else { row + 1 };
    if !pivots.iter().enumerate().all(|(row, pivot)| choices(row).contains(pivot)) {
        return f64::INFINITY;
    }
    let tolerance = cols as f64 * run.scalar.unit_roundoff() * a.one_norm();
    worst(oracle::probes(cols).iter().map(|probe| {
        let mut expected = a.times(probe);
        pivots.iter().enumerate().for_each(|(row, &pivot)| expected.swap(row, pivot));
        let error = oracle::distance(&l.times(&u.times(probe)), &expected);
        oracle::ratio(error, tolerance * oracle::length(probe))
    }))
}

/// Each error over n·eps and the result's size. A determinant is judged if any type can hold it.
fn determinant_ratio(run: &Evidence) -> f64 {
    let (factors, pivots, found) = (run.after(0), run.column(1), run.column(2)[0]);
    let (mut sign, mut logarithm) = (c64::ONE, 0.0);
    for (row, pivot) in pivots.iter().enumerate() {
        let element = factors.at(row, row);
        sign *= element / element.norm() * if pivot.re as usize == row + 1 { 1.0 } else { -1.0 };
        logarithm += element.norm().ln();
    }
    let size = 1.0 + logarithm.abs();
    let error = match run.options.has("values-only") {
        true if logarithm.abs() >= 80.0 => 0.0,
        true => (found / logarithm.exp() - sign).norm() / size,
        false => worst([(found - sign).norm(), (run.column(3)[0] - logarithm).norm() / size]),
    };
    oracle::ratio(error, (pivots.len() + 1) as f64 * run.scalar.unit_roundoff())
}
