//! `sygst`, `syevd` and `sygvd`.

use latite_core::ops::Generalized;

use super::cholesky::{DEFINITE, factors, potrf};
use super::prelude::*;
use crate::oracle::spectrum::difference_ratio;
use crate::oracle::values::hermitian_ratio;

pub const ROUTINES: &[Routine] = &[SYEVD, SYGST, SYGVD];

const SYEVD: Routine = Routine {
    name: "syevd",
    shape: Shape::SQUARE,
    options: &["upper", "values-only"],
    small_cases: &[
        "0",
        "1",
        "2",
        "3/50",
        "17/3",
        "33",
        "65/2",
        "139",
        "9:values-only",
        "139:values-only",
    ],
    large_cases: &["1100", "1100:values-only", "8/20000", "33/1000", "64/300", "200/40", "400/20"],
    variations: &["", ":upper:row-major:offset=1"],
    call: |problem| {
        let (triangle, has_vectors) =
            (problem.options.triangle(), !problem.options.has("values-only"));
        Call::new(
            ops::Syevd { triangle, generalized: None, has_vectors },
            &[UNIFORM, OMITTED, UNSET, UNSET],
        )
    },
    verdict: hermitian_verdict,
};
const SYGST: Routine = Routine {
    name: "sygst",
    shape: Shape::SQUARE,
    options: &["upper", "type=1|2|3", "shared"],
    small_cases: &["0", "1", "9/3", "9/3:type=2", "70", "70:type=3"],
    large_cases: &["1300", "1300:type=2"],
    variations: &["", ":upper:shared"],
    call: |problem| {
        let triangle = problem.options.triangle();
        let op = ops::Sygst { problem: generalized(problem), of_factor: triangle, triangle };
        Call::new(op, &[DEFINITE, UNIFORM]).after(potrf(problem), &[0])
    },
    verdict: standard_form_verdict,
};
const SYGVD: Routine = Routine {
    name: "sygvd",
    large_cases: &["700", "20/1000:type=2"],
    call: |problem| {
        let triangle = problem.options.triangle();
        let generalized = Some((generalized(problem), triangle));
        let op = ops::Syevd { triangle, generalized, has_vectors: true };
        let call = Call::new(op, &[UNIFORM, DEFINITE, UNSET, UNSET]).after(potrf(problem), &[1]);
        Call { shared: 1, ..call }
    },
    verdict: generalized_verdict,
    ..SYGST
};

fn generalized(problem: &Problem) -> Generalized {
    [Generalized::AxBx, Generalized::ABx, Generalized::BAx]
        [problem.options.get("type").unwrap_or(0)]
}

fn standard_form_verdict(run: &Evidence) -> f64 {
    let [l, adjoint] = factors(run);
    let [a, c] = [run.before(1), run.after(1)].map(|stored| stored.mirrored(true));
    let (congruent, plain) = match generalized(run) {
        Generalized::AxBx => ([&l, &c, &adjoint], &a),
        _ => ([&adjoint, &a, &l], &c),
    };
    difference_ratio(&congruent, &[plain], spectrum::tolerance(run.scalar, &a) * plain.one_norm())
}

fn hermitian_verdict(run: &Evidence) -> f64 {
    let (scalar, a, values) = (run.scalar, run.before(0).mirrored(true), run.after(2));
    let order = spectrum::order_ratio(&values, true);
    if run.options.has("values-only") {
        return worst([order, hermitian_ratio(scalar, &a, &values)]);
    }
    let x = run.after(3);
    let residual = spectrum::decomposition_ratio(scalar, &a, &values, [&x, &x]);
    worst([order, residual, spectrum::orthogonality_ratio(scalar, &x)])
}

fn generalized_verdict(run: &Evidence) -> f64 {
    let [a, b] = [0, 1].map(|place| run.before(place).mirrored(true));
    let (values, x, n) = (run.after(2), run.after(3), a.rows);
    let (diagonal, adjoint) =
        (spectrum::diagonal(&values, n, n), x.clone().transposed(Transposition::Adjoint));
    let (eps, b_norm) = (spectrum::tolerance(run.scalar, &a), b.one_norm());
    let scale = eps * a.one_norm() * x.one_norm();
    let is_b_unitary = || difference_ratio(&[&adjoint, &b, &x], &[&HostView::identity(n, n)], eps);
    let [residual, orthogonality] = match generalized(run) {
        Generalized::AxBx => {
            [difference_ratio(&[&a, &x], &[&b, &x, &diagonal], scale), is_b_unitary()]
        }
        Generalized::ABx => {
            [difference_ratio(&[&a, &b, &x], &[&x, &diagonal], scale * b_norm), is_b_unitary()]
        }
        _ => [
            difference_ratio(&[&b, &a, &x], &[&x, &diagonal], scale * b_norm),
            difference_ratio(&[&x, &adjoint], &[&b], eps * b_norm),
        ],
    };
    worst([residual, orthogonality, spectrum::order_ratio(&values, true)])
}
