//! `expm`, `polar`, `hermitian_power`, `sqrtm`, `logm` and `sylvester`.

use super::cholesky::DEFINITE;
use super::prelude::*;
use crate::oracle::functions::{exponential_ratio, is_semidefinite, joined};
use crate::oracle::spectrum::{difference_ratio, orthogonality_ratio, tolerance};

pub const ROUTINES: &[Routine] = &[EXPM, POLAR, HERMITIAN_POWER, SQRTM, LOGM, SYLVESTER];

/// Its eigenvalues lie well to the right of zero.
const DOMINANT: Generator = Generator::of(Entries::Dominant);

const EXPM: Routine = Routine {
    name: "expm",
    shape: Shape::SQUARE,
    options: &["frechet"],
    small_cases: &["0", "1", "3/50", "9/3", "9/3:frechet", "139", "99/2:frechet"],
    large_cases: &["700", "8/3000", "31/300", "20/200:frechet", "45/20", "100/20"],
    variations: &["", ":row-major:offset=1"],
    call: |problem| {
        Call::new(ops::Expm { has_direction: problem.options.has("frechet") }, &[UNIFORM; 4])
    },
    verdict: |run| {
        let (a, x) = (run.before(0), run.after(2));
        if !run.options.has("frechet") {
            return exponential_ratio(run.scalar, &a, &x);
        }
        // The exponential of [A E; 0 A] has the derivative in E's place.
        let zeros = HostView::new(a.rows, a.cols, |_, _| c64::ZERO);
        let [a, x] = [[a, run.before(1)], [x, run.after(3)]].map(|[own, beside]| {
            let rows = [joined(own.clone(), beside), joined(zeros.clone(), own)];
            let [upper, lower] = rows.map(|own| own.transposed(Transposition::Transpose));
            joined(upper, lower).transposed(Transposition::Transpose)
        });
        exponential_ratio(run.scalar, &a, &x)
    },
};
const POLAR: Routine = Routine {
    name: "polar",
    shape: Shape::RECTANGLE,
    options: &["left-side"],
    small_cases: &["0", "3x0", "1", "3/50", "17x9/3", "9x17/3:left-side", "33"],
    large_cases: &["1100", "1030x1200:left-side", "3/70000", "33/300"],
    variations: &["", ":row-major:offset=1"],
    call: |problem| {
        Call::new(ops::Polar { is_left: problem.options.has("left-side") }, &[UNIFORM; 3])
    },
    verdict: |run| {
        let (scalar, a, u, p) = (run.scalar, run.before(0), run.after(1), run.after(2));
        let factors = if run.options.has("left-side") { [&p, &u] } else { [&u, &p] };
        let scale = tolerance(scalar, &a) * a.one_norm().max(p.one_norm());
        let tall =
            if u.rows < u.cols { u.clone().transposed(Transposition::Adjoint) } else { u.clone() };
        let sign = if is_semidefinite(&p, scale) { 0.0 } else { f64::INFINITY };
        worst([difference_ratio(&factors, &[&a], scale), orthogonality_ratio(scalar, &tall), sign])
    },
};
const HERMITIAN_POWER: Routine = Routine {
    name: "hermitian_power",
    shape: Shape::SQUARE,
    options: &["upper"],
    small_cases: &["0", "1", "3/50", "17/3", "33"],
    large_cases: &["700", "33/300"],
    variations: &["", ":upper:row-major:offset=1"],
    call: |problem| {
        let (triangle, power) =
            (problem.options.triangle(), ops::Power { exponent: -0.5, shift: 0.0 });
        Call::new(ops::HermitianPower { triangle, power }, &[DEFINITE, UNSET])
    },
    verdict: |run| {
        let (a, x) = (run.before(0).mirrored(true), run.after(1));
        let scale = tolerance(run.scalar, &a) * a.one_norm() * x.one_norm().powi(2);
        let residual =
            difference_ratio(&[&x, &a, &x], &[&HostView::identity(a.rows, a.rows)], scale);
        if is_semidefinite(&x, 0.0) { residual } else { f64::INFINITY }
    },
};
const SQRTM: Routine = Routine {
    name: "sqrtm",
    shape: Shape::SQUARE,
    options: &[],
    small_cases: &["0", "1", "2/9", "9/3", "70"],
    large_cases: &["300", "20/300"],
    variations: &["", ":row-major"],
    call: |_| Call::new(ops::Principal::SquareRoot, &[DOMINANT, UNSET]),
    verdict: |run| {
        let (a, x) = (run.before(0), run.after(1));
        let residual =
            difference_ratio(&[&x, &x], &[&a], tolerance(run.scalar, &a) * x.one_norm().powi(2));
        // The principal root of a matrix whose Hermitian part is definite has such a part too.
        let part = HostView::new(x.rows, x.cols, |row, col| x.at(row, col) + x.at(col, row).conj());
        if is_semidefinite(&part, 0.0) { residual } else { f64::INFINITY }
    },
};
const LOGM: Routine = Routine {
    name: "logm",
    call: |_| Call::new(ops::Principal::Logarithm, &[DOMINANT, UNSET]),
    verdict: |run| {
        let x = run.after(1);
        // Any other logarithm has an eigenvalue beyond ±iπ, which bounds its skew part from below.
        let skew = HostView::new(x.rows, x.cols, |row, col| {
            c64::I * (x.at(row, col) - x.at(col, row).conj()) / 2.0
        });
        let is_principal =
            [1.0, -1.0].iter().all(|sign| is_semidefinite(&skew.clone().scaled(sign.into()), 3.0));
        if is_principal { exponential_ratio(run.scalar, &x, &run.before(0)) } else { f64::INFINITY }
    },
    ..SQRTM
};
const SYLVESTER: Routine = Routine {
    name: "sylvester",
    shape: Shape::new("N or MxN", |written, options| {
        Shape::RECTANGLE
            .of(written, options)
            .filter(|[m, n, ..]| m == n || !options.has("lyapunov"))
    }),
    options: &["lyapunov"],
    small_cases: &["0", "3x0", "1", "9x4/3", "9/3:lyapunov", "70x33", "70:lyapunov"],
    large_cases: &["300x150", "200:lyapunov", "20/300"],
    variations: &["", ":row-major"],
    call: |problem| {
        Call::new(
            ops::Sylvester { has_b: !problem.options.has("lyapunov") },
            &[DOMINANT, DOMINANT, UNIFORM, UNSET],
        )
    },
    verdict: |run| {
        let (a, c, x) = (run.before(0), run.before(2), run.after(3));
        let b = if run.options.has("lyapunov") {
            a.clone().transposed(Transposition::Adjoint)
        } else {
            run.before(1)
        };
        let scale = tolerance(run.scalar, &x) * (a.one_norm() + b.one_norm()) * x.one_norm();
        // A·X + X·B = [A X]·[X; B]
        let [upper, lower] = [x.clone(), b].map(|own| own.transposed(Transposition::Transpose));
        difference_ratio(
            &[&joined(a, x), &joined(upper, lower).transposed(Transposition::Transpose)],
            &[&c],
            scale,
        )
    },
};
