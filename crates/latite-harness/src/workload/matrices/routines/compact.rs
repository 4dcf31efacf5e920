//! The routines on banded and packed matrices. Each is judged as its dense twin is.

use latite_core::ops::{Format, Mirror, Part, Structure};

use super::prelude::*;
use super::product::GEMV;
use super::rank_update::{HER, SYR, has_two_inputs};
use super::structured::SYMV;
use super::triangular::{TRMV, TRSV};

pub const ROUTINES: &[Routine] = &[
    GBMV,
    SBMV,
    Routine { name: "hbmv", ..SBMV },
    TBMV,
    Routine {
        name: "tbsv",
        call: |problem| triangular(problem, true),
        verdict: TRSV.verdict,
        ..TBMV
    },
    SPMV,
    Routine { name: "hpmv", ..SPMV },
    TPMV,
    Routine {
        name: "tpsv",
        call: |problem| triangular(problem, true),
        verdict: TRSV.verdict,
        ..TPMV
    },
    SPR,
    Routine { name: "hpr", options: HER.options, ..SPR },
    SPR2,
    Routine { name: "hpr2", ..SPR2 },
];

const GBMV: Routine = Routine {
    name: "gbmv",
    shape: Shape::new(GEMV.shape.text, |written, options| {
        let height = diagonals(options, "kl") + 1 + diagonals(options, "ku");
        Shape::RECTANGLE.of(written, options).map(|[m, n, ..]| [m, n, height, 0])
    })
    .linear(),
    options: &["trans=n", "alpha=X", "beta=X", "shared", "kl=N", "ku=N"],
    small_cases: &[
        "1",
        "0x3",
        "3x0",
        "33:kl=0:ku=0",
        "130x17:kl=2",
        "40x150:ku=70:kl=1",
        "260:kl=50",
        "600x30:kl=3",
        "20x25/9:kl=1:ku=2",
    ],
    large_cases: &["300001:kl=1:ku=1", "5000x4000:kl=300:ku=100"],
    variations: &[":alpha=0.5-i:beta=2:shared", ":trans=c:step=-2", ":trans=t:row-major"],
    call: |problem| {
        let format =
            Format::Band { rows: problem.extents[0], above: diagonals(&problem.options, "ku") };
        product(problem, (format, Part::Whole), None)
    },
    verdict: GEMV.verdict,
};
const SBMV: Routine = Routine {
    name: "sbmv",
    shape: Shape::new("N", |written, options| {
        Shape::VECTOR.of(written, options).map(|[m, ..]| [m, m, diagonals(options, "k") + 1, 0])
    })
    .linear(),
    options: &["alpha=X", "beta=X", "upper", "shared", "k=N"],
    small_cases: &["0", "1", "33:k=0", "9:k=20", "130:k=1", "260:k=70", "20/9:k=3"],
    large_cases: &["300001:k=1", "5000:k=300"],
    variations: &[":upper:alpha=0.5+i:beta=2-i", ":step=-2:shared:row-major"],
    call: |problem| product(problem, triangle(problem), Some(problem.routine.mirror())),
    verdict: SYMV.verdict,
};
const TBMV: Routine = Routine {
    name: "tbmv",
    options: &["trans=n", "upper", "unit", "shared", "k=N"],
    variations: &["", ":upper:unit:shared", ":trans=c:step=-2", ":upper:trans=t:row-major"],
    call: |problem| triangular(problem, false),
    verdict: TRMV.verdict,
    ..SBMV
};
const SPMV: Routine = Routine {
    name: "spmv",
    shape: Shape::VECTOR,
    options: SYMV.options,
    small_cases: &["0", "1", "33", "130", "7/9"],
    large_cases: &["3001"],
    ..SBMV
};
const TPMV: Routine = Routine {
    name: "tpmv",
    options: TRMV.options,
    variations: TBMV.variations,
    call: TBMV.call,
    verdict: TBMV.verdict,
    ..SPMV
};
const SPR: Routine = Routine {
    name: "spr",
    options: SYR.options,
    variations: &[":alpha=-2:shared", ":upper:step=-2"],
    call: update,
    verdict: SYR.verdict,
    ..SPMV
};
const SPR2: Routine =
    Routine { name: "spr2", variations: &[":alpha=-2+i:shared", ":upper:step=-2"], ..SPR };

/// The diagonals that an option puts beside the main one.
fn diagonals(options: &Options, name: &str) -> usize {
    options.get(name).unwrap_or(8)
}

/// The storage of a triangle, which is a band if the routine takes a bandwidth.
fn triangle(Problem { routine, options, .. }: &Problem) -> (Format, Part) {
    let format = if routine.takes("k") { Format::BandTriangle } else { Format::Packed };
    (format(options.triangle()), Part::new(options.triangle(), options.has("unit")))
}

fn matrix(
    options: &Options,
    generator: Generator,
    (format, part): (Format, Part),
) -> (Structure, Generator) {
    let transposition = options.transpositions[0];
    let (is_transposed, has_unit_diagonal) =
        (transposition != Transposition::None, options.has("unit"));
    let structure = Structure { format, is_transposed, has_unit_diagonal };
    (structure, generator.transposed(transposition).compact(format, part))
}

fn product(problem: &Problem, storage: (Format, Part), mirror: Option<Mirror>) -> Call {
    let Options { alpha, beta, .. } = problem.options;
    let input = Generator::scaled_by(alpha);
    let (a, generator) = matrix(&problem.options, input, storage);
    Call::new(ops::BandProduct { a, mirror, alpha, beta }, &[generator, input, UNIFORM])
}

fn triangular(problem: &Problem, solves: bool) -> Call {
    let (a, generator) =
        matrix(&problem.options, Generator::of(Entries::Triangular), triangle(problem));
    Call::new(ops::BandTriangle { a, solves }, &[generator, UNIFORM])
}

fn update(problem: &Problem) -> Call {
    let (a, generator) = matrix(&problem.options, UNIFORM, triangle(problem));
    let (mirror, alpha) = (problem.routine.mirror(), problem.options.alpha);
    let input = Generator::scaled_by(alpha);
    Call::new(
        ops::PackedUpdate { a, mirror, has_y: has_two_inputs(problem), alpha },
        &[input, input, generator],
    )
}
