//! `symm`, `hemm`, `symv` and `hemv`.

use super::prelude::*;
use super::product::{self, Terms};

pub const ROUTINES: &[Routine] =
    &[SYMM, SYMV, Routine { name: "hemm", ..SYMM }, Routine { name: "hemv", ..SYMV }];

const SYMM: Routine = Routine {
    name: "symm",
    shape: Shape::new("N, or C's MxN", |written, options| {
        let [m, n, ..] = Shape::RECTANGLE.of(written, options)?;
        Some(if options.is_right { [n, m, 0, 0] } else { [m, n, 0, 0] })
    }),
    options: &["alpha=X", "beta=X", "upper", "right", "shared"],
    small_cases: &["1", "0x2", "2x0", "31x33", "32x1", "130x3", "2x70", "7x5/9"],
    large_cases: &["1500x700:upper", "32/3000"],
    variations: &[
        ":ld=144",
        ":upper:alpha=0.5+i:beta=2-i:shared",
        ":right:row-major:offset=1:beta=1",
        ":upper:right:step=-2:alpha=0:beta=2",
    ],
    call: symm,
    verdict: |run| {
        let a = run.before(0).mirrored(run.routine.mirror() == ops::Mirror::Adjoint);
        product::ratio(run, Terms { a, ..Terms::of(run) }, None)
    },
};
pub const SYMV: Routine = Routine {
    name: "symv",
    shape: Shape::VECTOR,
    options: &["alpha=X", "beta=X", "upper", "shared"],
    small_cases: &["0", "1", "32", "130", "263", "7/9", "140/3"],
    large_cases: &["1500", "4100:upper", "32/3000"],
    variations: &[":upper:alpha=0.5+i:beta=2-i:ld=272", ":step=-2:shared", ":ld=272:row-major"],
    ..SYMM
};

/// How every operand is read, since an operation takes A only on the left.
pub fn side(options: &Options) -> Transposition {
    if options.is_right { Transposition::Transpose } else { Transposition::None }
}

fn symm(problem: &Problem) -> Call {
    let options @ Options { alpha, beta, .. } = &problem.options;
    let [input, c] =
        [Generator::scaled_by(*alpha), UNIFORM].map(|own| own.transposed(side(options)));
    let (triangle, mirror) = (input.orient(options.triangle()), problem.routine.mirror());
    Call::new(ops::Symm { triangle, mirror, alpha: *alpha, beta: *beta }, &[input, input, c])
}
