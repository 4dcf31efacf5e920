//! `geev` and `gees`.

use super::prelude::*;
use crate::oracle::spectrum::{decomposition_ratio, difference_ratio};
use crate::oracle::values::general_ratio;

pub const ROUTINES: &[Routine] = &[GEEV, GEES];

const GEEV: Routine = Routine {
    name: "geev",
    shape: Shape::SQUARE,
    options: &["values-only", "left-vectors", "graded"],
    small_cases: &["0", "1", "2", "9/3", "9:values-only", "9/5:left-vectors:graded", "70", "139"],
    large_cases: &[
        "300:left-vectors",
        "200:graded",
        "300:values-only",
        "8/20000",
        "31/600:graded",
        "100/140",
        "150/9",
    ],
    variations: &["", ":row-major"],
    call: |problem| {
        let has = |option| problem.options.has(option);
        let op = ops::Geev {
            balances: true,
            has_vectors: !has("values-only"),
            has_left: has("left-vectors"),
        };
        let a = if has("graded") { Generator::of(Entries::GradedRows) } else { UNIFORM };
        Call::new(op, &[a, UNSET, UNSET, UNSET])
    },
    verdict: eigen_verdict,
};
const GEES: Routine = Routine {
    name: "gees",
    shape: Shape::SQUARE,
    options: &["complex", "sorted"],
    small_cases: &["0", "0:sorted", "1", "2/9", "9/3:sorted", "9/3:complex:sorted", "139:sorted"],
    large_cases: &["300:sorted", "200:complex", "8/2000:sorted", "70/140:sorted"],
    variations: &["", ":row-major"],
    call: |problem| {
        let sort = problem.options.has("sorted").then_some(ops::Region::LeftHalfPlane);
        Call::new(
            ops::Gees { is_complex: problem.options.has("complex"), sort },
            &[UNIFORM, UNSET, UNSET],
        )
    },
    verdict: schur_verdict,
};

fn eigen_verdict(run: &Evidence) -> f64 {
    let (scalar, a, values) = (run.scalar, run.before(0), run.after(1));
    let of_side = |a: &HostView, values: &HostView, x: HostView| {
        let squares = |col| (0..x.rows).map(|row| x.at(row, col).norm_sqr()).sum::<f64>();
        let lengths =
            (0..x.cols).map(|col| (squares(col) - 1.0).abs() / spectrum::tolerance(scalar, a));
        worst(lengths.chain([decomposition_ratio(scalar, a, values, [&x, &x])]))
    };
    let of_left = || {
        let conjugates = HostView::new(values.rows, 1, |row, _| values.at(row, 0).conj());
        of_side(&a.clone().transposed(Transposition::Adjoint), &conjugates, run.after(2))
    };
    let of_right = match run.options.has("values-only") {
        true => general_ratio(scalar, &a, &values),
        false => of_side(&a, &values, run.after(3)),
    };
    worst([of_right].into_iter().chain(run.options.has("left-vectors").then(of_left)))
}

fn schur_verdict(run: &Evidence) -> f64 {
    let (scalar, a, t, z, values) =
        (run.scalar, run.before(0), run.after(1), run.after(2), run.column(3));
    let (order, is_real) = (a.rows, !scalar.is_complex() && !run.options.has("complex"));
    let scale = spectrum::tolerance(scalar, &a) * a.one_norm();
    let starts_pair = |index: usize| is_real && values[index].im > 0.0;
    let has_zeros = (0..order).all(|col| {
        (col + 1 + usize::from(starts_pair(col))..order).all(|row| t.at(row, col) == c64::ZERO)
    });
    let errors = (0..order).map(|index| {
        let first = index - usize::from(is_real && values[index].im < 0.0);
        let coupling = if starts_pair(first) {
            t.at(first, first + 1) * t.at(first + 1, first)
        } else {
            c64::ZERO
        };
        let spread = (-coupling.re).sqrt().copysign(values[index].im);
        oracle::ratio((t.at(index, index) + c64::I * spread - values[index]).norm(), scale)
    });
    let is_sorted = !run.options.has("sorted") || {
        let count = run.column(4)[0].re as usize;
        values
            .iter()
            .enumerate()
            .all(|(index, value)| (value.re < 0.0) == (index < count) || value.re.abs() < scale)
    };
    let form = if has_zeros && is_sorted { 0.0 } else { f64::INFINITY };
    worst(errors.chain([
        form,
        difference_ratio(&[&a, &z], &[&z, &t], scale),
        spectrum::orthogonality_ratio(scalar, &z),
    ]))
}
