//! `gesdd`, `gelsd` and `matrix_rank`.

use latite_core::base::ScalarType;
use latite_core::ops::{Tolerance, Vectors};

use super::prelude::*;
use crate::oracle::values::singular_ratio;

pub const ROUTINES: &[Routine] = &[GESDD, GELSD, MATRIX_RANK];

const GESDD: Routine = Routine {
    name: "gesdd",
    shape: Shape::RECTANGLE,
    options: &["values-only", "full"],
    small_cases: &[
        "0",
        "3x0:full",
        "1",
        "2",
        "3/50",
        "4x2/70:full",
        "3x4/9:values-only",
        "17x9/3",
        "9x17/3:full",
        "33",
        "139x30:full",
        "70x139",
        "128",
        "9:values-only",
        "99x139:values-only",
    ],
    large_cases: &[
        "1100",
        "1100:values-only",
        "9000x70",
        "3/70000",
        "7/20000",
        "33/1000",
        "64/300",
        "200/40",
        "400/20",
    ],
    variations: &["", ":row-major:offset=1"],
    call: |problem| {
        let vectors = match ["values-only", "full"].map(|flag| problem.options.has(flag)) {
            [true, _] => Vectors::None,
            [_, true] => Vectors::Full,
            _ => Vectors::Thin,
        };
        let op = ops::Gesdd { vectors: [vectors; 2], gives_vh: false };
        Call::new(op, &[UNIFORM, UNSET, UNSET, UNSET])
    },
    verdict,
};
const GELSD: Routine = Routine {
    name: "gelsd",
    shape: Shape::RECTANGLE,
    options: &["rhs=N", "shared"],
    small_cases: &["0", "1", "4x3/5:rhs=2", "17x9/3:rhs=2", "9x17/3", "70x33:rhs=3"],
    large_cases: &["900x300:rhs=20", "20x7/3000", "8/70:rhs=8", "200x2/33"],
    variations: &["", ":row-major:offset=1", ":shared:row-major"],
    call: |_| {
        let op = ops::Gelsd { tolerance: Tolerance::Default, has_b: true, has_details: true };
        Call::new(op, &[UNIFORM, UNIFORM, UNSET, UNSET, AUXILIARY, UNSET])
    },
    verdict: |run| {
        let (scalar, a, b, x) = (run.scalar, run.before(0), run.before(1), run.after(2));
        let values = run.after(5);
        worst([
            oracle::least_squares_ratio(scalar, &a, &x, &b),
            residual_ratio(scalar, [&a, &x, &b], &run.column(3)),
            rank_ratio(&a, run.column(4)[0]),
            spectrum::order_ratio(&values, false),
            singular_ratio(scalar, &a, &values),
        ])
    },
};
const MATRIX_RANK: Routine = Routine {
    name: "matrix_rank",
    shape: Shape::RECTANGLE,
    options: &[],
    small_cases: &["0", "1", "4x3/5", "9x17/3", "70x33"],
    large_cases: &["900x300", "20x7/3000"],
    variations: &["", ":row-major"],
    call: |_| Call::new(ops::MatrixRank(Tolerance::Default), &[UNIFORM, AUXILIARY]),
    verdict: |run| rank_ratio(&run.before(0), run.column(1)[0]),
};

/// A matrix of random entries has full rank.
fn rank_ratio(a: &HostView, rank: c64) -> f64 {
    if rank.re == a.rows.min(a.cols) as f64 { 0.0 } else { f64::INFINITY }
}

/// The worst error in the length of a column of B − A·X, over m·eps·(‖A‖₁·‖X‖₁ + ‖B‖₁).
fn residual_ratio(scalar: ScalarType, [a, x, b]: [&HostView; 3], squares: &[c64]) -> f64 {
    let size = a.one_norm() * x.one_norm() + b.one_norm();
    worst(squares.iter().enumerate().map(|(col, square)| {
        let fitted = |row| (0..a.cols).map(|step| a.at(row, step) * x.at(step, col)).sum::<c64>();
        let right: f64 = (0..a.rows).map(|row| (b.at(row, col) - fitted(row)).norm_sqr()).sum();
        let error = (square.re.sqrt() - right.sqrt()).abs();
        oracle::ratio(error, a.rows as f64 * scalar.unit_roundoff() * size)
    }))
}

fn verdict(run: &Evidence) -> f64 {
    let (scalar, a, values) = (run.scalar, run.before(0), run.after(2));
    let order = spectrum::order_ratio(&values, false);
    if run.options.has("values-only") {
        return worst([order, singular_ratio(scalar, &a, &values)]);
    }
    let (u, v, adjoint) =
        (run.after(1), run.after(3), a.clone().transposed(Transposition::Adjoint));
    let residuals = [(&a, [&u, &v]), (&adjoint, [&v, &u])]
        .map(|(a, sides)| spectrum::decomposition_ratio(scalar, a, &values, sides));
    let orthogonality = [&u, &v].map(|side| spectrum::orthogonality_ratio(scalar, side));
    worst([&[order][..], &residuals, &orthogonality].concat())
}
