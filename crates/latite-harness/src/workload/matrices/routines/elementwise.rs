//! `axpy`, `scal`, `swap`, `rot` and `had`.

use latite_core::ops::Elementwise;

use super::prelude::*;

pub const ROUTINES: &[Routine] = &[AXPY, SCAL, SWAP, ROT, HAD];

/// The cosine and the sine of `rot`. Every type holds both, and their squares need not add up to 1.
const COSINE: c64 = c64::new(0.625, 0.0);
const SINE: c64 = c64::new(0.75, -0.25);

const AXPY: Routine = Routine {
    name: "axpy",
    shape: Shape::new("a vector's N, or MxN", |written, options| {
        Shape::VECTOR.of(written, options).or_else(|| Shape::RECTANGLE.of(written, options))
    })
    .linear(),
    options: &["alpha=X", "shared"],
    small_cases: &["1", "0", "7", "93", "2051", "5x4/9", "1x33", "131x3"],
    large_cases: &["5000003", "1001x999:offset=1", "2/70000"],
    variations: &[":alpha=0.5-i", ":ld=2056:shared", ":step=-2:alpha=3", ":row-major:offset=1"],
    call: |problem| {
        let alpha = problem.options.alpha;
        Call::new(Elementwise::Axpy(alpha), &[Generator::scaled_by(alpha), UNIFORM])
    },
    verdict: |run| ratio(run, 1, |[x, y]| [run.options.alpha * x, y]),
};
const SCAL: Routine = Routine {
    name: "scal",
    options: &["alpha=X"],
    variations: &[":alpha=0.5-i", ":step=-2:alpha=0"],
    call: |problem| Call::new(Elementwise::Scal(problem.options.alpha), &[UNIFORM]),
    verdict: |run| ratio(run, 0, |[x]| [run.options.alpha * x, c64::ZERO]),
    ..AXPY
};
const SWAP: Routine = Routine {
    name: "swap",
    options: &[],
    variations: &["", ":step=-2"],
    call: |_| Call::new(Elementwise::Swap, &[UNIFORM; 2]),
    verdict: |run| {
        worst([ratio(run, 0, |[_, y]| [y, c64::ZERO]), ratio(run, 1, |[x, _]| [x, c64::ZERO])])
    },
    ..AXPY
};
const ROT: Routine = Routine {
    name: "rot",
    call: |problem| {
        Call::new(Elementwise::rotation(COSINE, problem.scalar.round(SINE)), &[UNIFORM; 2])
    },
    verdict: |run| {
        let sine = run.scalar.round(SINE);
        worst([
            ratio(run, 0, |[x, y]| [COSINE * x, sine * y]),
            ratio(run, 1, |[x, y]| [-sine.conj() * x, COSINE * y]),
        ])
    },
    ..SWAP
};
const HAD: Routine = Routine {
    name: "had",
    options: &["alpha=X", "beta=X", "shared"],
    variations: &[":alpha=0.5-i:beta=2+i:shared", ":step=-2", ":alpha=0:beta=2"],
    call: |problem| {
        let Options { alpha, beta, .. } = problem.options;
        let input = Generator::scaled_by(alpha);
        Call::new(Elementwise::Hadamard(alpha, beta), &[input, input, UNIFORM])
    },
    verdict: |run| ratio(run, 2, |[x, y, z]| [run.options.alpha * x * y, run.options.beta * z]),
    ..AXPY
};

/// The worst error in an output over eps times the size of the `terms` that each element is the sum of.
fn ratio<const N: usize>(
    run: &Evidence,
    output: usize,
    terms: impl Fn([c64; N]) -> [c64; 2] + Sync,
) -> f64 {
    let (old, new): ([_; N], _) =
        (std::array::from_fn(|place| run.before(place)), run.after(output));
    let (length, scalar) = (new.rows * new.cols, run.scalar);
    let ratio_at = |index: usize| {
        let (row, col) = (index % new.rows, index / new.rows);
        let terms = terms(old.each_ref().map(|old| old.at(row, col)));
        let error = oracle::modulus(new.at(row, col) - (terms[0] + terms[1]));
        oracle::ratio(error, oracle::rounding(scalar, terms.map(oracle::modulus).iter().sum()))
    };
    worst(oracle::map_chunks(length, |chunk| worst(chunk.map(ratio_at))))
}
