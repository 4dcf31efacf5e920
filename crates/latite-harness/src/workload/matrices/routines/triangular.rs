//! `trsm`, `trsv`, `trmm`, `trmv` and `trtri`.

use super::prelude::*;
use super::product::{self, Terms};
use super::structured::side;

pub const ROUTINES: &[Routine] = &[TRSM, TRSV, TRMM, TRMV, TRTRI];

const TRSM: Routine = Routine {
    name: "trsm",
    shape: Shape::new("N, or the right-hand side's MxN", |written, options| {
        match (written, options.rhs) {
            (&[n], rhs) => Some([n, rhs.unwrap_or(n), 0, 0]),
            (&[m, n], None) => Some(if options.is_right { [n, m, 0, 0] } else { [m, n, 0, 0] }),
            _ => None,
        }
    }),
    options: &["trans=n", "alpha=X", "upper", "right", "unit", "rhs=N", "shared"],
    small_cases: &["1", "0x2", "2x0", "31x33", "32x1", "65x17", "130x3", "2x70", "7x5/3"],
    large_cases: &[
        "1500",
        "3001x1:upper",
        "3x1025/2",
        "19x70/3000",
        "150x40/300",
        "61x70/100:upper",
        "123x100/40",
    ],
    variations: &[
        ":ld=144",
        ":upper:unit:alpha=0.5+i",
        ":right:trans=c:ld=144:shared",
        ":upper:right:trans=t:row-major:offset=1",
        ":trans=c:unit:step=-2:alpha=-2",
        ":upper:alpha=0",
    ],
    call: |problem| trsm(&problem.options, true),
    verdict: |run| {
        let b = run.before(1).scaled(run.options.alpha);
        oracle::solve_ratio(run.scalar, &run.before(0), &run.after(1), &b)
    },
};
const TRMM: Routine = Routine {
    name: "trmm",
    call: |problem| trsm(&problem.options, false),
    verdict: |run| {
        let (a, b, new) = (run.before(0), run.before(1), run.after(1));
        product::ratio(run, Terms { a, old: b.clone().scaled(c64::ZERO), b, new }, None)
    },
    ..TRSM
};
pub const TRSV: Routine = Routine {
    name: "trsv",
    shape: Shape::VECTOR,
    options: &["trans=n", "upper", "unit", "shared"],
    small_cases: &["0", "1", "32", "130", "263", "7/9", "140/3"],
    large_cases: &["1500", "9001:upper:trans=t", "32/3000", "300/200"],
    variations: &[
        ":upper:unit:shared",
        ":trans=c:step=-2",
        ":ld=272",
        ":upper:trans=t:unit:ld=272",
    ],
    ..TRSM
};
pub const TRMV: Routine = Routine { name: "trmv", call: TRMM.call, verdict: TRMM.verdict, ..TRSV };
const TRTRI: Routine = Routine {
    name: "trtri",
    shape: Shape::SQUARE,
    options: &["upper", "unit"],
    small_cases: &["0", "1", "32", "130", "7/9"],
    large_cases: &["1500", "32/3000"],
    variations: &[":ld=144", ":upper:unit", ":upper:step=-2:row-major"],
    call: |problem| {
        let (a, generator) = triangular(&problem.options);
        Call::new(ops::Trtri(a), &[generator])
    },
    verdict: |run| oracle::inverse_ratio(run.scalar, &run.before(0), &run.after(0)),
};

fn triangular(options: &Options) -> (ops::Triangular, Generator) {
    let a = Generator::of(Entries::Triangular).transposed(options.transpositions[0]);
    let a = a.transposed(side(options));
    let (triangle, has_unit_diagonal) = (a.orient(options.triangle()), options.has("unit"));
    (ops::Triangular { triangle, has_unit_diagonal, transposition: Transposition::None }, a)
}

fn trsm(options: &Options, solves: bool) -> Call {
    let ((a, generator), x) = (triangular(options), UNIFORM.transposed(side(options)));
    Call::new(ops::Trsm { a, solves, alpha: options.alpha }, &[generator, x])
}
