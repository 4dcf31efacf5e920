//! The statuses that no factorization writes itself, and the one policy for a caller's pivots.
//!
//! No kernel skips a product with zero, so a NaN or an infinity spreads down its column and along its
//! row, and reaches a pivot. That leaves three cases. The kernels keep only a matrix's first failure,
//! which may be a zero pivot. Some columns or rows have no pivot. And factors that a caller gives have
//! met no kernel.

use super::adaptors::forward;
use super::op::{Call, Op, given, if_given};
use super::signature::Dim::{M, N};
use super::signature::{Access, Dim, Extents, Padding, Signature, Slot, Types};
use super::workload::{self, Workload};
use crate::base::{Failure, Result};
use crate::kernels::elementwise::renumber::Renumbering;
use crate::kernels::reduce::scan::Scan;
use crate::kernels::reduce::summary::Summary;
use crate::kernels::transfer::download_vec;
use crate::view::{Band, Diagonal, Orientation, Part, Scratch, View};

/// A GPU reads this many elements in less time than the host takes to launch a kernel.
const ELEMENTS_PER_LAUNCH: usize = 1 << 19;

/// Where the pivots of LU factors come from, and how they are numbered.
///
/// A matrix with a pivot outside its range gets NaN for all its results, and an `info` of `i32::MAX`.
#[derive(Clone, Copy, Debug)]
pub struct Pivots {
    base: i32,
    is_trusted: bool,
}

impl Pivots {
    /// Pivots of any value, in which the first row has this number.
    pub const fn counted_from(base: i32) -> Self {
        Self { base, is_trusted: false }
    }

    /// Pivots that need no check, which saves two launches.
    ///
    /// # Safety
    /// Every call with this option has pivots that count from 0, of which pivot i is from i to n − 1.
    pub const unsafe fn trusted() -> Self {
        Self { base: 0, is_trusted: true }
    }

    pub(super) fn slot(self) -> Slot {
        Slot { is_packed: self.is_trusted, ..pivot_slot(Access::Input, self.base) }
    }

    /// Runs `solve` on packed pivots that lead nowhere out of bounds. Then it marks the results of each
    /// matrix for which they had to be changed.
    pub(super) fn guard(
        self,
        pivots: View,
        results: &[View],
        solve: impl FnOnce(View) -> Result<()>,
    ) -> Result<()> {
        if self.is_trusted {
            return solve(pivots);
        }
        let confined = Scratch::integers(&pivots, pivots.rows())?;
        Renumbering::Confine(-self.base).run(pivots, confined.view())?;
        solve(confined.view())?;
        results.iter().try_for_each(|results| self.flag_strays(pivots, *results))
    }

    fn flag_strays(self, pivots: View, results: View) -> Result<()> {
        Renumbering::FlagStrays(-self.base).run(pivots.paired_with(&results), results)
    }
}

/// The pivots of the first operand, in which the first row has the number `base`.
pub(super) fn pivot_slot(access: Access, base: i32) -> Slot {
    let slot = Slot::new(access, "the pivots", [Dim::MIN, Dim::ONE]).integer().of_first();
    Slot { padding: Padding::Pivots(base), ..slot }
}

/// Gives each matrix that has a NaN or an infinity the status of its first such column.
pub(super) fn scan(scan: Scan, info: View) -> Result<()> {
    let view = scan.band.view;
    workload::note(&view, || {
        Some(Workload::new("scan", &view.shape(), &view).stored_like(&[], view))
    });
    scan.run(info)
}

/// Completes the statuses of a matrix with more columns than pivots. No value in those reaches one.
pub(super) fn scan_spare_columns(factors: View, info: View) -> Result<()> {
    let order = factors.diagonal().rows();
    scan(Scan { first_column: order, ..Scan::of(factors.split_at_col(order).1) }, info)
}

/// Leaves only the statuses that tell of a NaN or an infinity, for results that any rank allows.
pub(super) fn allow_singular(factors: View, info: View) -> Result<()> {
    scan(Scan::of(factors).gated_by(info), info)?;
    Renumbering::KeepNonFinite.run(info, info)
}

/// How factors that a caller gives are judged.
#[derive(Clone, Copy, Debug)]
pub(super) struct Judgement {
    pub part: Part,
    pub failure: Failure,
}

impl Judgement {
    /// For factors that fill their matrix, and fail by a zero on the diagonal.
    pub const SINGULAR: Self = Self { part: Part::Whole, failure: Failure::Singular };

    /// Writes the status that each diagonal implies.
    pub fn write_for_diagonal(self, factors: View, info: View) -> Result<()> {
        let diagonal = factors.diagonal();
        match (self.part, self.failure) {
            (Part::UnitTriangle(_), _) => Summary::PivotStatus(info).of(diagonal.row_range(0..0)),
            (_, Failure::NotPositiveDefinite) => Summary::RootStatus(info).of(diagonal),
            (_, Failure::Singular | Failure::Spectral) => Summary::PivotStatus(info).of(diagonal),
        }
    }

    /// Waits, and returns the `info` that each diagonal implies.
    pub fn read_for_diagonal(self, factors: View) -> Result<Vec<i32>> {
        let info = Scratch::integers(&factors, 1)?;
        // A determinant reads a diagonal with the same kernel.
        workload::note(&factors, || Some(Workload::on("det", &factors)));
        self.write_for_diagonal(factors, info.view())?;
        download_vec(info.view())
    }

    /// Writes each matrix's whole status, unless `info` was left out.
    ///
    /// Off the diagonal, a NaN or an infinity spreads to every column of a solution. So where each matrix
    /// of a large call has a `solution` of its own, only those whose solution is not finite are read.
    pub fn write(self, factors: View, solution: Option<View>, info: View) -> Result<()> {
        let Some(info) = given(info) else { return Ok(()) };
        self.write_for_diagonal(factors, info)?;
        let all = Scan::of(Band::of_part(factors, self.part));
        let is_small =
            factors.device.info().is_gpu && factors.layout.elements() <= ELEMENTS_PER_LAUNCH;
        let can_gate = |x: &View| x.count() == factors.count() && x.cols() > 0;
        let Some(x) = solution.filter(|x| !is_small && can_gate(x)) else {
            return scan(all, info);
        };
        let gates = Scratch::integers(&factors, 1)?;
        Summary::FiniteStatus(gates.view()).of(x.col_range(0..1))?;
        scan(all.gated_by(gates.view()), info)
    }
}

/// The statuses of a triangle or of factors that a caller gives. The operands are the factors, any
/// pivots, any taus and `info`.
///
/// A pivot outside its range comes first, then a NaN or an infinity, and then the diagonal.
#[derive(Clone, Copy)]
pub struct CheckFactors {
    /// The elements that hold the factors.
    pub part: Part,
    /// What a diagonal that cannot be used means. A Cholesky factor is square.
    pub failure: Failure,
    /// The numbering of the pivots, if there are any. The factors are then square.
    pub pivots: Option<Pivots>,
}

impl Op for CheckFactors {
    fn signature(&self) -> Signature {
        let is_square = self.pivots.is_some() || self.failure == Failure::NotPositiveDefinite;
        let slots = [
            Slot::input("the factors", [M, if is_square { M } else { N }]).part(self.part),
            self.pivots.unwrap_or(Pivots::counted_from(0)).slot().only_if(self.pivots.is_some()),
            Slot::input("the taus", [Dim::MIN, Dim::ONE]).of_first().optional(),
            Slot::info(self.failure).or_scratch(),
        ];
        Signature::lapack("check_factors", slots)
    }

    fn run(&self, call: &Call) -> Result<()> {
        let [factors, pivots, taus, info] = call.operands();
        Judgement { part: self.part, failure: self.failure }.write(factors, None, info)?;
        scan(Scan::of(taus.transpose()), info)?;
        self.pivots.map_or(Ok(()), |numbering| numbering.flag_strays(pivots, info))
    }
}

/// Sets a flag of 0 to 1 if any of a column of statuses is not 0. The operands are those and the flag.
///
/// A front that waits for a large batch then reads one integer, and not one for each matrix.
#[derive(Clone, Copy)]
pub struct FlagFailure;

impl Op for FlagFailure {
    fn signature(&self) -> Signature {
        let statuses = Slot::input("the statuses", [M, Dim::ONE]).integer();
        let flag = Slot::update("the flag", [Dim::ONE; 2]).integer();
        Signature::new("flag_failure", Types::Any, [statuses, flag])
    }

    fn run(&self, call: &Call) -> Result<()> {
        let [statuses, flag] = call.operands();
        Renumbering::FlagFailure.run(statuses.paired_with(&flag), flag)
    }
}

/// Gives a negative status to each matrix that has failed, and that holds a NaN or an infinity. The
/// operands are the first operand of another operation, as that left it, and its `info`.
///
/// This costs a launch even if no matrix has failed. A front that reads the statuses anyway runs it
/// only after a failure, and any other runs the operation [`Diagnosed`].
#[derive(Clone, Copy)]
pub struct Diagnose {
    part: Part,
    orientation: Orientation,
    /// Whether the operand holds the factors, and no longer the matrix.
    is_factored: bool,
}

impl Diagnose {
    /// The diagnosis of an operation, unless its statuses miss nothing.
    pub fn of(Signature { diagnosed, slots, .. }: &Signature) -> Option<Self> {
        let (orientation, is_factored) = (slots[0].orientation, slots[0].access == Access::Update);
        diagnosed.map(|part| Self { part, orientation, is_factored })
    }

    fn write(&self, a: View, info: View) -> Result<()> {
        let elements = match self.part {
            // Every such value has reached a pivot, and may also have spoilt earlier columns' multipliers.
            Part::Whole if self.is_factored => a.diagonal().transpose().into(),
            Part::Whole => a.into(),
            // In Cholesky, a value under the diagonal reaches the pivot of its row, which is the one to name.
            _ => Band::from(a.transpose().upper()).with_diagonal(Diagonal::RealPart),
        };
        scan(Scan::of(elements).gated_by(info), info)
    }
}

impl Op for Diagnose {
    fn signature(&self) -> Signature {
        let shape = [M, if self.part == Part::Whole { N } else { M }];
        let a = Slot::input("A", shape).part(self.part).oriented(self.orientation);
        let info = Slot::update("info", [Dim::ONE; 2]).integer();
        Signature::lapack("diagnose", [a.of_first(), info.of_first()]).paddable()
    }

    fn run(&self, call: &Call) -> Result<()> {
        let [a, info] = call.operands();
        self.write(a, info)
    }
}

/// An operation followed by its [`Diagnose`], so that its statuses are complete on the device.
#[derive(Clone, Copy)]
pub struct Diagnosed<O>(pub O);

impl<O: Op> Op for Diagnosed<O> {
    forward!(all but run);

    fn run(&self, call: &Call) -> Result<()> {
        self.0.run(call)?;
        match (Diagnose::of(&self.0.signature()), call.views) {
            (Some(diagnose), &[a, .., info]) => if_given(info, |info| diagnose.write(a, info)),
            _ => Ok(()),
        }
    }
}
