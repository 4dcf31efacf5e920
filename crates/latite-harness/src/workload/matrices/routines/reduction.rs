//! `dot`, `sum`, `asum`, `nrm2`, and the indices of extreme elements.

use latite_core::ops::{Measure, Reduce};

use super::prelude::*;

pub const ROUTINES: &[Routine] = &[
    DOT,
    SUM,
    Routine { name: "asum", ..SUM },
    Routine { name: "nrm2", ..SUM },
    Routine { name: "iamax", ..SUM },
    Routine { name: "iamin", ..SUM },
    Routine { name: "imax", ..SUM },
    Routine { name: "imin", ..SUM },
];

/// A dot product, whose first vector `trans=c` conjugates.
const DOT: Routine = Routine {
    name: "dot",
    shape: Shape::VECTOR.linear(),
    options: &["trans=n", "shared"],
    small_cases: &["1", "0", "7", "93", "2051", "40003", "13/9", "1100/3"],
    large_cases: &["5000003", "1000001:offset=1", "2/70000"],
    variations: &["", ":trans=c:ld=40008:shared", ":step=-2"],
    call: |problem| {
        let x = UNIFORM.conjugated_if(problem.options.transpositions[0] == Transposition::Adjoint);
        Call::new(Reduce(Measure::Dot), &[x, UNIFORM, AUXILIARY])
    },
    verdict: |run| {
        let (x, y) = (run.before(0), run.before(1));
        sum_ratio(run, 2, |index| x.at(index, 0) * y.at(index, 0), false)
    },
};
const SUM: Routine = Routine {
    name: "sum",
    options: &[],
    variations: &["", ":step=-2"],
    call: |problem| Call::new(Reduce(measure(problem)), &[UNIFORM, AUXILIARY]),
    verdict,
    ..DOT
};

/// The measure of one vector that has the routine's name.
fn measure(problem: &Problem) -> Measure {
    use Measure::*;
    let all = [Sum, AbsoluteSum, Norm, LargestMagnitude, LeastMagnitude, Largest, Least];
    all.into_iter().find(|own| own.name() == problem.routine.name).expect("each routine has one")
}

fn verdict(run: &Evidence) -> f64 {
    let x = run.before(0);
    let element = |index| x.at(index, 0);
    // Ties are decided in the type's own precision.
    let magnitude = |index| run.scalar.computed().round(element(index).l1_norm().into());
    match measure(run) {
        Measure::Dot | Measure::Sum => sum_ratio(run, 1, element, false),
        Measure::AbsoluteSum => sum_ratio(run, 1, magnitude, false),
        Measure::Norm => sum_ratio(run, 1, |index| element(index).norm_sqr().into(), true),
        Measure::LargestMagnitude => argmax_ratio(run, |index| magnitude(index).re),
        Measure::LeastMagnitude => argmax_ratio(run, |index| -magnitude(index).re),
        Measure::Largest => argmax_ratio(run, |index| element(index).re),
        Measure::Least => argmax_ratio(run, |index| -element(index).re),
    }
}

/// The index must be that of the first largest key.
fn argmax_ratio(run: &Evidence, key: impl Fn(usize) -> f64 + Sync) -> f64 {
    let better = |best: usize, next: usize| if key(next) > key(best) { next } else { best };
    let expected = oracle::map_chunks(run.before(0).rows, |chunk| chunk.reduce(better))
        .into_iter()
        .flatten()
        .reduce(better);
    let integers = Vec::from_iter(run.column(1).iter().map(|half| half.re as i32));
    if Reduce::indices(&integers).eq([expected]) { 0.0 } else { f64::INFINITY }
}

/// The error of the sum, or of its root, over eps·Σ|terms|. That is far under contract 1's bound.
fn sum_ratio(
    run: &Evidence,
    output: usize,
    term: impl Fn(usize) -> c64 + Sync,
    is_root: bool,
) -> f64 {
    let (scalar, result) = (run.scalar, run.column(output)[0]);
    let add = |mut total: Sum, term: Sum| {
        total.add_product(c64::ONE, &term);
        total
    };
    let sums = oracle::map_chunks(run.before(0).rows, |chunk| {
        chunk.map(&term).map(Sum::of).fold(Sum::default(), add)
    });
    let sum = sums.into_iter().fold(Sum::default(), add);
    let (expected, size) =
        if is_root { (sum.value().sqrt(), sum.size.sqrt()) } else { (sum.value(), sum.size) };
    if scalar.round(expected).is_infinite() && result == scalar.round(expected) {
        return 0.0;
    }
    let scale =
        oracle::rounding(scalar.computed(), size) + oracle::rounding(scalar, expected.norm());
    oracle::ratio(oracle::modulus(result - expected), scale)
}
