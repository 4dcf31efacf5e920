//! The LU factorization, and the solves, inverses and determinants that go through it.

use super::info::{Pivots, pivot_slot};
use super::level1::read_diagonals;
use super::op::Attributes;
use super::prelude::*;
use crate::kernels::elementwise::renumber::Renumbering;
use crate::kernels::reduce::determinant::Determinant;
use crate::kernels::reduce::scan::Scan;
use crate::kernels::reduce::summary::Summary;
use crate::kernels::transfer::download_vec;
use crate::linalg::condition;
use crate::linalg::lu::{self, Lu};
use crate::linalg::refinement::{self, Refinement};
use crate::view::PerMatrix;

const FROM_ZERO: Pivots = Pivots::counted_from(0);

pub(super) const NAMED: &[Named] = &[
    ("solve", |_| Box::new(Solve)),
    ("inv", |_| Box::new(Inverse)),
    ("det", |_| Box::new(Det { pivots: None, is_logarithm: false })),
    ("slogdet", |_| Box::new(Det { pivots: None, is_logarithm: true })),
    ("lu_factor", |options| Box::new(OutOfPlace(Getrf { is_pivoted: true, base: base(options) }))),
    ("lu_solve", |options| {
        Box::new(OutOfPlace(Getrs {
            pivots: pivots(options),
            transposition: options.transposition(),
        }))
    }),
    ("lu_inv", |_| Box::new(Getri { pivots: FROM_ZERO, is_from_the_left: false })),
    ("lu_det", |options| Box::new(Det { pivots: Some(pivots(options)), is_logarithm: false })),
    ("lu_slogdet", |options| Box::new(Det { pivots: Some(pivots(options)), is_logarithm: true })),
];

/// The number of the first row: 1 with the flag `from_one`, as LAPACK has it.
fn base(options: Attributes) -> i32 {
    options.flag("from_one").into()
}

fn pivots(options: Attributes) -> Pivots {
    Pivots::counted_from(base(options))
}

const SQUARE: Slot = Slot::input("A", [M, M]).regular();
const FACTORS: Slot = Slot::input("the factors", [M, M]).regular();
const INFO: Slot = Slot::info(Failure::Singular);

/// The work of factoring an m × n matrix.
fn factoring(m: f64, n: f64) -> f64 {
    let (short, long) = (m.min(n), m.max(n));
    short * short * (long - short / 3.0) / 2.0
}

fn require_countable(rows: usize) -> Result<()> {
    i32::try_from(rows)
        .map(drop)
        .map_err(|_| Error::shape(format!("A has {rows} rows, and a pivot has 31 bits")))
}

/// Renumbers the kernels' pivots, which count from 0.
fn count_from(base: i32, pivots: View) -> Result<()> {
    if base == 0 { Ok(()) } else { Renumbering::Shift(base).run(pivots, pivots) }
}

/// Overwrites A with the factors of P·A = L·U. The operands are A, the pivots and `info`.
#[derive(Clone, Copy)]
pub struct Getrf {
    /// Whether pivots are searched for, and not just taken from the diagonal.
    pub is_pivoted: bool,
    /// The number that the pivots give the first row.
    pub base: i32,
}

impl Getrf {
    /// Partial pivoting, with pivots that count from 0.
    pub const PIVOTED: Self = Self { is_pivoted: true, base: 0 };

    fn factor(self, source: Option<View>, call: &Call) -> Result<()> {
        let [factors, pivots, info] = call.operands();
        let lu = Lu { factors, pivots, is_pivoted: self.is_pivoted };
        source.map_or_else(|| lu.factor(info), |source| lu.factor_copy(source, info))?;
        count_from(self.base, pivots)?;
        if !self.is_pivoted {
            // Without a search, no value in the rows past the diagonal reaches a pivot.
            info::scan(Scan::of(factors.split_at_row(pivots.rows()).1), info)?;
        }
        info::scan_spare_columns(factors, info)
    }
}

impl FromSource for Getrf {
    fn run_from(&self, source: View, _: View, call: &Call) -> Result<()> {
        self.factor(Some(source), call)
    }
}

impl Op for Getrf {
    fn signature(&self) -> Signature {
        let a = Slot::update("A", [M, N]).regular().of_first();
        let slots = [a, pivot_slot(Access::Output, self.base).or_scratch(), INFO.or_scratch()];
        Signature::lapack("getrf", slots).paddable().diagnosed_in(Part::Whole)
    }

    fn multiply_adds(&self, [m, n, ..]: [f64; 4]) -> f64 {
        factoring(m, n)
    }

    fn check(&self, [m, ..]: Extents) -> Result<()> {
        require_countable(m)
    }

    fn workload(&self, call: &Call) -> Option<Workload> {
        Some(Workload::in_place("getrf", &call.views[0]).flag("no-pivoting", !self.is_pivoted))
    }

    fn run(&self, call: &Call) -> Result<()> {
        self.factor(None, call)
    }
}

/// Overwrites B with A⁻¹·B, from A's factors. The operands are those, the pivots, B and `info`.
#[derive(Clone, Copy)]
pub struct Getrs {
    /// How the pivots are numbered.
    pub pivots: Pivots,
    /// What is taken of A.
    pub transposition: Transposition,
}

impl FromSource for Getrs {}

impl Op for Getrs {
    fn signature(&self) -> Signature {
        let b = Slot::update("B", [M, K]).oriented(self.transposition.of_operand());
        Signature::lapack("getrs", [FACTORS, self.pivots.slot(), b, INFO]).paddable()
    }

    fn multiply_adds(&self, [m, _, k, _]: [f64; 4]) -> f64 {
        m * m * k
    }

    fn workload(&self, call: &Call) -> Option<Workload> {
        let [factors, _, b, _] = call.operands();
        let inputs = &[self.transposition.orientation().of(factors)];
        Some(
            Workload::new("getrs", &[b.rows()], &b)
                .transposed_like(inputs, b)
                .with("rhs", b.cols()),
        )
    }

    fn run(&self, call: &Call) -> Result<()> {
        let [factors, pivots, b, info] = call.operands();
        self.pivots.guard(pivots, &[b, info], |pivots| {
            let lu = Lu::new(factors, pivots);
            if self.transposition.is_adjoint() { lu.solve_adjoint(b) } else { lu.solve(b) }?;
            Judgement::SINGULAR.write(factors, Some(b), info)
        })
    }
}

/// [`Getrf`] and [`Getrs`], which read a small matrix only once. The operands are A, B, the pivots
/// and `info`.
#[derive(Clone, Copy)]
pub struct Gesv {
    /// The number that the pivots give the first row.
    pub base: i32,
}

impl Op for Gesv {
    fn signature(&self) -> Signature {
        let (a, b) = (Slot::update("A", [M, M]).regular().of_first(), Slot::update("B", [M, K]));
        let slots = [a, b, pivot_slot(Access::Output, self.base).or_scratch(), INFO.or_scratch()];
        Signature::lapack("gesv", slots).paddable().diagnosed_in(Part::Whole)
    }

    fn multiply_adds(&self, [m, _, k, _]: [f64; 4]) -> f64 {
        factoring(m, m) + m * m * k
    }

    fn workload(&self, call: &Call) -> Option<Workload> {
        Some(Workload::in_place("gesv", &call.views[0]).with("rhs", call.views[1].cols()))
    }

    fn run(&self, call: &Call) -> Result<()> {
        let [a, b, pivots, info] = call.operands();
        Lu::new(a, pivots).factor_and_solve(b, info)?;
        count_from(self.base, pivots)
    }
}

/// X = A⁻¹·B, without keeping the factors. The operands are A, B, X and `info`.
#[derive(Clone, Copy)]
pub struct Solve;

impl Op for Solve {
    fn signature(&self) -> Signature {
        let slots =
            [SQUARE, Slot::input("B", [M, K]), Slot::output("X", [M, K]), INFO.or_scratch()];
        Signature::lapack("solve", slots).paddable().diagnosed_in(Part::Whole)
    }

    fn multiply_adds(&self, extents: [f64; 4]) -> f64 {
        Gesv { base: 0 }.multiply_adds(extents)
    }

    fn workload(&self, call: &Call) -> Option<Workload> {
        Gesv { base: 0 }.workload(call)
    }

    fn run(&self, call: &Call) -> Result<()> {
        let [a, b, x, info] = call.operands();
        lu::solve_once(a, Some(b), x, info)
    }
}

/// X = A⁻¹, without keeping the factors. The operands are A, X and `info`.
#[derive(Clone, Copy)]
pub struct Inverse;

impl Op for Inverse {
    fn signature(&self) -> Signature {
        let slots = [SQUARE, Slot::output("X", [M, M]).of_first(), INFO.or_scratch()];
        Signature::lapack("inverse", slots).paddable().diagnosed_in(Part::Whole)
    }

    fn multiply_adds(&self, [m, ..]: [f64; 4]) -> f64 {
        3.0 * factoring(m, m)
    }

    fn workload(&self, call: &Call) -> Option<Workload> {
        Some(Workload::in_place("inverse", &call.views[0]))
    }

    fn run(&self, call: &Call) -> Result<()> {
        let [a, x, info] = call.operands();
        lu::solve_once(a, None, x, info)
    }
}

/// X = A⁻¹, from A's factors. The operands are those, the pivots, X and `info`. X may be the factors.
#[derive(Clone, Copy)]
pub struct Getri {
    /// How the pivots are numbered.
    pub pivots: Pivots,
    /// Whether it is X·A − I that is small, as after LAPACK's routine, and not A·X − I.
    pub is_from_the_left: bool,
}

impl Op for Getri {
    fn signature(&self) -> Signature {
        let slots = [FACTORS, self.pivots.slot(), Slot::output("the inverse", [M, M]), INFO];
        Signature::lapack("getri", slots).paddable()
    }

    fn multiply_adds(&self, [m, ..]: [f64; 4]) -> f64 {
        2.0 * factoring(m, m)
    }

    fn workload(&self, call: &Call) -> Option<Workload> {
        let [factors, _, x, _] = call.operands();
        Some(Workload::on("getri", &x).stored_like(&[factors], x))
    }

    fn run(&self, call: &Call) -> Result<()> {
        let [factors, pivots, x, info] = call.operands();
        self.pivots.guard(pivots, &[x, info], |pivots| {
            Judgement::SINGULAR.write(factors, None, info)?;
            apart(factors, x, |factors| match self.is_from_the_left {
                true => Lu::new(factors, pivots).invert_from_the_left(x),
                false => Lu::new(factors, pivots).invert(x),
            })
        })
    }
}

/// Each matrix's determinant. The operands are A or its factors, any pivots, the determinants or their
/// signs, any logarithms of their moduli, and `info`. A singular matrix is no failure.
#[derive(Clone, Copy)]
pub struct Det {
    /// How the pivots are numbered, if A is given by its factors.
    pub pivots: Option<Pivots>,
    /// Whether the results are signs and logarithms, which cannot overflow.
    pub is_logarithm: bool,
}

impl Op for Det {
    fn signature(&self) -> Signature {
        let each = |name| Slot::output(name, [Dim::ONE; 2]).of_first();
        let slots = [
            if self.pivots.is_some() { FACTORS } else { SQUARE },
            self.pivots.unwrap_or(FROM_ZERO).slot().only_if(self.pivots.is_some()),
            each("the determinants"),
            each("the logarithms").real().only_if(self.is_logarithm),
            if self.pivots.is_some() { INFO } else { INFO.or_scratch() },
        ];
        Signature::lapack("det", slots).paddable()
    }

    fn multiply_adds(&self, [m, ..]: [f64; 4]) -> f64 {
        m + if self.pivots.is_some() { 0.0 } else { factoring(m, m) }
    }

    fn workload(&self, call: &Call) -> Option<Workload> {
        self.pivots.map(|_| Workload::in_place("det", &call.views[0]))
    }

    fn run(&self, call: &Call) -> Result<()> {
        let [a, pivots, values, logarithms, info] = call.operands();
        let Some(numbering) = self.pivots else {
            let (factors, pivots) = (lu::room_to_factor(&a)?, Scratch::integers(&a, a.rows())?);
            let [factors, pivots] = [factors.view(), pivots.view()];
            step(&OutOfPlace(Getrf::PIVOTED), [a, factors, pivots, info])?;
            // SAFETY: the factorization has just written them.
            let from_factors = Self { pivots: Some(unsafe { Pivots::trusted() }), ..*self };
            step(&from_factors, [Some(factors), Some(pivots), Some(values), given(logarithms)])?;
            return info::allow_singular(factors, info);
        };
        numbering.guard(pivots, &[values, logarithms, info], |pivots| {
            let pivots = PerMatrix::under(pivots);
            match given(logarithms) {
                None => Summary::Determinant(pivots, values),
                Some(logarithms) => Summary::LogDeterminant(pivots, [values, logarithms]),
            }
            .of(a.diagonal())?;
            let Some(info) = given(info) else { return Ok(()) };
            Judgement::SINGULAR.write_for_diagonal(a, info)?;
            info::allow_singular(a, info)
        })
    }
}

/// Each determinant as a sign and the logarithm of a modulus. The operands are the factors and the pivots.
///
/// This waits, and unlike [`Det`] it gives logarithms in `f64` whatever the type is.
#[derive(Clone, Copy)]
pub struct LogDet<'a>(pub OnHost<'a, (c64, f64)>);

impl Op for LogDet<'_> {
    fn signature(&self) -> Signature {
        Signature::lapack("logdet", [FACTORS, FROM_ZERO.slot()]).paddable()
    }

    fn multiply_adds(&self, [m, ..]: [f64; 4]) -> f64 {
        m
    }

    fn run(&self, call: &Call) -> Result<()> {
        let [factors, pivots] = call.operands();
        let (diagonals, pivots) = (read_diagonals(factors)?, download_vec(pivots)?);
        let of_matrix = |matrix: usize| {
            let steps = matrix * factors.rows()..(matrix + 1) * factors.rows();
            let determinant =
                Determinant::of(diagonals[steps.clone()].iter().copied(), &pivots[steps]);
            (determinant.sign(), determinant.log_abs())
        };
        call.store(self.0, host_collect((0..factors.count()).map(of_matrix))?)
    }
}

/// Estimates each 1 / (‖A‖₁·‖A⁻¹‖₁), which is 0 for a matrix that failed. The operands are the factors
/// and the pivots. This iterates.
#[derive(Clone, Copy)]
pub struct Gecon<'a> {
    /// How the pivots are numbered. One outside its range gives an estimate of 0.
    pub pivots: Pivots,
    /// ‖A‖₁ for each matrix, from before it was factored.
    pub one_norms: &'a [f64],
    /// Where the estimates go.
    pub estimates: OnHost<'a, f64>,
}

impl Op for Gecon<'_> {
    fn signature(&self) -> Signature {
        Signature::lapack("gecon", [FACTORS, self.pivots.slot()])
    }

    fn multiply_adds(&self, [m, ..]: [f64; 4]) -> f64 {
        5.0 * m * m
    }

    fn run(&self, call: &Call) -> Result<()> {
        let ([factors, pivots], one_norms) = (call.operands(), call.load(self.one_norms)?);
        let solve = |transposition, x: View| {
            step(&Getrs { pivots: self.pivots, transposition }, [factors, pivots, x])
        };
        let system = condition::System {
            solve: &|x| solve(Transposition::None, x),
            solve_adjoint: &|x| solve(Transposition::Adjoint, x),
        };
        let infos = Judgement::SINGULAR.read_for_diagonal(factors)?;
        call.store(self.estimates, condition::estimate(factors, &one_norms, &infos, system)?)
    }
}

/// X = A⁻¹·B from factors in single precision, refined to double: `dsgesv` and `zcgesv`. The operands
/// are A, B, X and `info`. This iterates.
#[derive(Clone, Copy)]
pub struct Refine<'a> {
    /// Whether a system that does not converge is solved in double precision. If not, its X means nothing.
    pub falls_back: bool,
    /// Where to say how each of B's matrices fared.
    pub refinements: OnHost<'a, Refinement>,
}

impl Op for Refine<'_> {
    fn signature(&self) -> Signature {
        Signature { name: "refine", types: Types::Double, is_paddable: false, ..Solve.signature() }
    }

    fn multiply_adds(&self, extents: [f64; 4]) -> f64 {
        Solve.multiply_adds(extents)
    }

    fn workload(&self, call: &Call) -> Option<Workload> {
        let [_, _, x, _] = call.operands();
        Some(Workload::new("refine", &[x.rows()], &x).stored_like(&[], x).with("rhs", x.cols()))
    }

    fn run(&self, call: &Call) -> Result<()> {
        let [a, b, x, info] = call.operands();
        let b = b.paired_with(&x);
        let refinements = refinement::refine(a, b, x)?;
        info.clear()?;
        if self.falls_back && refinements.contains(&Refinement::FellBack) {
            let (direct, mut first) = (Scratch::like(&x, x.rows(), x.cols())?, 0);
            step(&Solve, [a, b, direct.view(), info])?;
            for run in refinements.chunk_by(|one, next| one == next) {
                let matrices = first..first + run.len();
                first = matrices.end;
                if run[0] == Refinement::FellBack {
                    blas::copy(direct.view().matrices(matrices.clone()), x.matrices(matrices))?;
                }
            }
        }
        call.store(self.refinements, refinements)
    }
}
