//! `gemm`, `gemmt`, `gemv`, `ger` and `offload`.

use latite_core::offload::is_worth_offloading;
use latite_core::open::device_on;
use latite_device::Queue;

use super::prelude::*;

pub const ROUTINES: &[Routine] = &[GEMM, GEMMT, GEMV, GER, OFFLOAD];

const GEMM: Routine = Routine {
    name: "gemm",
    shape: Shape::new("N or MxNxK", |written, _| match *written {
        [n] => Some([n, n, n, 0]),
        [m, n, k] => Some([m, n, k, 0]),
        _ => None,
    }),
    options: &["trans=nn", "alpha=X", "beta=X", "shared"],
    small_cases: &[
        "1",
        "32",
        "33",
        "0x3x2",
        "3x2x0",
        "31x1x65",
        "1x34x17",
        "129x63x15",
        "64x130x100",
        "258x67x7",
        "5x4x3/7",
        "40x17x261",
        "40x17x601:ld=608",
    ],
    large_cases: &[
        "2049x1535x777",
        "129x131x50/200:beta=1",
        "96x188x40/200",
        "100x110x50/200",
        "101x110x50/200:trans=tt",
        "2048x2048x32:beta=1",
        "1030x1026x70:trans=tt",
        "2/70000",
        "13x9x17/3000",
        "3x5x300000",
        "130x70x20001:trans=tn:beta=2",
        "70x9x3000/5",
        "100000x13x20",
        "1024x768x1000:trans=tn",
        "768x1024x1000:trans=nt",
    ],
    variations: &[
        "",
        ":trans=nc:ld=272:alpha=-1:beta=1",
        ":trans=cn:ld=272:beta=0.5:shared",
        ":trans=tt:ld=272:alpha=0.75-2i:beta=-1+0.25i",
        ":trans=ct:row-major:offset=1:beta=1",
        ":trans=tn:step=-1:alpha=3",
        ":trans=nt:step=-2:row-major:alpha=1+2i:beta=2",
        ":trans=cc:step=3:alpha=0:beta=2",
    ],
    call: |problem| gemm(problem, problem.options.transpositions, None),
    verdict: |run| ratio(run, Terms::of(run), None),
};
const GEMMT: Routine = Routine {
    name: "gemmt",
    shape: Shape::new("N or NxNxK", |written, options| {
        GEMM.shape.of(written, options).filter(|[m, n, ..]| m == n)
    }),
    options: &["trans=nn", "alpha=X", "beta=X", "shared", "upper"],
    small_cases: &["1", "33", "4x4x0", "64x64x9", "131x131x40", "260x260x3", "6x6x5/3"],
    large_cases: &[
        "1537x1537x130:beta=1",
        "1536x1536x64:upper:trans=nc",
        "100x100x30000:upper:beta=1",
    ],
    variations: &[
        ":trans=nc:ld=272:alpha=-1:beta=1",
        ":upper",
        ":trans=cn:row-major:offset=1:beta=0.5",
        ":upper:step=-1:alpha=2-i:beta=1",
    ],
    call: |problem| gemm(problem, problem.options.transpositions, Some(problem.options.triangle())),
    verdict: |run| ratio(run, Terms::of(run), Some(run.options.triangle())),
};
pub const GEMV: Routine = Routine {
    name: "gemv",
    shape: Shape::new("N, or the stored A's MxN", |written, options| {
        let [m, n, ..] = Shape::RECTANGLE.of(written, options)?;
        Some(if options.transpositions[0] == Transposition::None {
            [m, 1, n, 0]
        } else {
            [n, 1, m, 0]
        })
    }),
    options: &["trans=n", "alpha=X", "beta=X", "shared"],
    small_cases: &["1", "0x3", "3x0", "33", "130x17", "5x270", "263x131", "6x5/9", "140x70/3"],
    large_cases: &["3001x2047", "4096x4100:trans=t", "1000000x3:trans=t", "3x1000000", "32/3000"],
    variations: &[
        ":alpha=0.5-i:beta=2:shared",
        ":trans=c:ld=272",
        ":trans=t:step=-2",
        ":ld=272:beta=1",
    ],
    ..GEMM
};
const GER: Routine = Routine {
    name: "ger",
    shape: Shape::RECTANGLE,
    options: &["alpha=X", "shared"],
    large_cases: &["3001x2047", "32/3000"],
    variations: &[":alpha=0.5-i:shared", ":row-major"],
    call: |problem| gemm(problem, [Transposition::None, Transposition::Transpose], None),
    ..GEMV
};
/// On `cpu`, a product that is sent to the best GPU if the drop-in library would send it.
const OFFLOAD: Routine = Routine {
    name: "offload",
    options: &[],
    small_cases: &["33"],
    large_cases: &[],
    variations: &[""],
    call: offload,
    ..GEMM
};

fn gemm(problem: &Problem, [a, b]: [Transposition; 2], triangle: Option<Triangle>) -> Call {
    let Options { alpha, beta, .. } = problem.options;
    let input = Generator::scaled_by(alpha);
    Call::new(
        ops::Gemm { alpha, beta, triangle },
        &[input.transposed(a), input.transposed(b), UNIFORM],
    )
}

fn offload(problem: &Problem) -> Call {
    let Problem { scalar, count, extents: [m, n, k, _], .. } = *problem;
    let op = ops::Gemm { alpha: c64::ONE, beta: c64::ONE, triangle: None };
    let mut accelerator = None;
    Call::new(op, &[UNIFORM; 3]).run_by(move |own, operands| {
        let (work, moved) = (m as f64 * n as f64 * k as f64, (m + n) * k + 2 * m * n);
        let is_wanted =
            own.is_host() && count == 1 && is_worth_offloading(own, scalar, work, moved)?;
        if is_wanted && accelerator.is_none() && !own.queue().is_dry() {
            // This ignores LATITE_DEVICE, which in a tuner's worker names `cpu`.
            accelerator = Some(device_on(Queue::open(None)?)?);
        }
        match accelerator
            .as_ref()
            .filter(|best| is_wanted && !best.is_host() && best.supports(scalar))
        {
            Some(best) => ops::dispatch_on(best, &op, operands),
            None => ops::dispatch(&op, operands),
        }?;
        Ok(Vec::new())
    })
}

/// The matrices of new = α·A·B + β·old.
pub struct Terms<'a> {
    pub a: HostView<'a>,
    pub b: HostView<'a>,
    pub old: HostView<'a>,
    pub new: HostView<'a>,
}

impl<'a> Terms<'a> {
    /// The terms of an operation whose operands are A, B and C.
    pub fn of(run: &Evidence<'a>) -> Self {
        Self { a: run.before(0), b: run.before(1), old: run.before(2), new: run.after(2) }
    }
}

/// The worst row's error over k·eps·(|α|·|A|·|B| + |β|·|C|).
pub fn ratio(problem: &Problem, terms: Terms, triangle: Option<Triangle>) -> f64 {
    let (Options { alpha, beta, .. }, Terms { a, b, old, new }) = (problem.options, terms);
    let (scalar, depth) = (problem.scalar, a.width().max(1) as f64);
    let tolerance = depth * scalar.computed().unit_roundoff();

    worst(oracle::probes(b.cols).iter().flat_map(|probe| {
        let (product, lengths) = match triangle {
            None => (a.times(&b.times(probe)), vec![oracle::length(probe); a.rows]),
            Some(triangle) => triangle_times(triangle, &a, &b, probe),
        };
        let (old, new) = (old.times(probe), new.times(probe));
        (0..a.rows).map(move |row| {
            let mut expected = Sum::default();
            expected.add_product(alpha, &product[row]);
            expected.add_product(beta, &old[row]);
            let error = oracle::modulus(new[row].value() - expected.value());
            // The result is rounded to 16 bits, as may be partial ones of a random sum's size.
            let rounded =
                if scalar.is_half() { new[row].size + expected.size / depth.sqrt() } else { 0.0 };
            let scale = tolerance * expected.size + oracle::rounding(scalar, rounded);
            oracle::ratio(error, scale / lengths[row])
        })
    }))
}

/// The triangle of A·B times a probe, and the length of the part of the probe that each row meets.
///
/// A row meets one column more than the row before it, so B's image of the probe is a running sum.
fn triangle_times(
    triangle: Triangle,
    a: &HostView,
    b: &HostView,
    probe: &[Sum],
) -> (Vec<Sum>, Vec<f64>) {
    let (mut product, mut lengths) = (vec![Sum::default(); a.rows], vec![0.0; a.rows]);
    let (mut image, mut met) = (vec![Sum::default(); a.cols], 0.0);
    for step in 0..a.rows {
        let row = if triangle == Triangle::Lower { step } else { a.rows - 1 - step };
        met += probe[row].size;
        lengths[row] = f64::max(met, 1.0).sqrt();
        for (k, sum) in image.iter_mut().enumerate() {
            sum.add_product(b.at(k, row), &probe[row]);
            product[row].add_product(a.at(row, k), sum);
        }
    }
    (product, lengths)
}
