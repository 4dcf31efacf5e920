//! `lacpy`, which here also transposes and scales, `gather`, `scan` and `lange`.

use latite_core::base::{Failure, host_zeros};
use latite_core::ops::{Format, Norm, Part};

use super::prelude::*;

pub const ROUTINES: &[Routine] = &[LACPY, GATHER, SCAN, LANGE];

const LACPY: Routine = Routine {
    name: "lacpy",
    shape: Shape::RECTANGLE,
    options: &["trans=n", "alpha=X", "shared"],
    small_cases: &["1", "0x2", "2x0", "32", "31x65", "130x1", "5x4/9"],
    large_cases: &["3001x2047:trans=c", "2/70000"],
    variations: &[
        "",
        ":trans=c:alpha=0.5-i:ld=144:shared",
        ":trans=t:step=-2:row-major",
        ":alpha=0",
    ],
    call: |problem| {
        let Options { alpha, transpositions: [of_a, _], .. } = problem.options;
        Call::new(ops::Lacpy { alpha }, &[UNIFORM.transposed(of_a), UNSET])
    },
    verdict: |run| copy_ratio(run, |size| oracle::rounding(run.scalar, size)),
};
/// A copy from a batch with two indices to an array of pointers, where a device has those.
const GATHER: Routine = Routine {
    name: "gather",
    shape: Shape::RECTANGLE,
    options: &[],
    small_cases: &["0", "1", "33x5/6", "3x7/35"],
    large_cases: &["1500/4", "3/70000"],
    variations: &[":ld=144", ":row-major:step=-2"],
    call: |_| Call::new(ops::Lacpy::PLAIN, &[UNIFORM.nested(), UNSET.nested()]),
    verdict: |run| copy_ratio(run, |_| 0.0),
};
/// The search for a NaN or an infinity that completes a status.
const SCAN: Routine = Routine {
    name: "scan",
    call: scan,
    verdict: |run| {
        let a = run.before(0);
        let first = (0..a.cols).find(|&col| (0..a.rows).any(|row| !a.at(row, col).is_finite()));
        let expected = first.map_or(0.0, |col| -1.0 - col as f64);
        if run.column(3)[0].re == expected { 0.0 } else { f64::INFINITY }
    },
    ..GATHER
};
const LANGE: Routine = Routine {
    name: "lange",
    options: &["norm=1|i|m|f"],
    large_cases: &["3001x2047", "2/70000"],
    variations: &["", ":step=-2:row-major:norm=f", ":norm=i", ":norm=m"],
    call: lange,
    verdict: norm_ratio,
    ..LACPY
};

/// The worst element's error over the `scale` of its size.
fn copy_ratio(run: &Evidence, scale: impl Fn(f64) -> f64) -> f64 {
    let (expected, copy) = (run.before(0).scaled(run.options.alpha), run.after(1));
    worst(expected.elements().zip(copy.elements()).map(|(expected, copy)| {
        oracle::ratio(oracle::modulus(copy - expected), scale(oracle::modulus(expected)))
    }))
}

fn scan(_: &Problem) -> Call {
    let op = ops::CheckFactors { part: Part::Whole, failure: Failure::Singular, pivots: None };
    Call::new(op, &[Generator::of(Entries::NonFinite), OMITTED, OMITTED, AUXILIARY])
}

fn norm(problem: &Problem) -> Norm {
    [Norm::One, Norm::Infinity, Norm::Max, Norm::Frobenius]
        [problem.options.get("norm").unwrap_or(0)]
}

fn lange(problem: &Problem) -> Call {
    fn op(norm: Norm, norms: &mut [f64]) -> ops::Lange<'_> {
        ops::Lange { norm, a: Format::Full(Part::Whole).into(), mirror: None, norms: norms.into() }
    }
    let (norm, count) = (norm(problem), problem.count);
    Call::new(op(norm, &mut []), &[UNIFORM]).run_by(move |_, operands| {
        let mut norms = host_zeros(count)?;
        ops::dispatch(&op(norm, &mut norms), operands).map(|()| norms)
    })
}

/// The error over eps times the norm and the longer side.
fn norm_ratio(run: &Evidence) -> f64 {
    let a = run.before(0);
    let moduli = a.elements().map(oracle::modulus);
    let expected = match norm(run) {
        Norm::One => a.one_norm(),
        Norm::Infinity => a.clone().transposed(Transposition::Transpose).one_norm(),
        Norm::Max => worst(moduli),
        _ => moduli.map(|modulus| modulus * modulus).sum::<f64>().sqrt(),
    };
    let scale = oracle::rounding(run.scalar.computed(), a.rows.max(a.cols) as f64 * expected);
    oracle::ratio((run.host_value.unwrap_or(f64::NAN) - expected).abs(), scale)
}
