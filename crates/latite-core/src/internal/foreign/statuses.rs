//! The statuses of what no factorization judges: given triangles, factors and pivots.

use super::{Element, Method, Operand, Part, Pivots, Temporary};
use crate::base::Result;
use crate::kernels::pivots::renumber::Renumbering;
use crate::kernels::reduce::scan::Scan;
use crate::kernels::reduce::summary::Summary;
use crate::view::{Band, Diagonal, TriangularView, View};

/// The view of a matrix in a full type, and that of its statuses.
fn with_statuses<'a>(a: Operand<'a>, statuses: Operand<'a>) -> Result<[View<'a>; 2]> {
    let a = a.scalars()?;
    a.scalar.require_full()?;
    Ok([a, statuses.result(&a, "the statuses", Element::Integer, [1, 1])?])
}

impl Pivots<'_> {
    /// Fails unless the factors are square, and these have a pivot for each of their rows.
    pub fn require_to_fit(self, factors: Operand) -> Result<()> {
        let (factors, extents) = (factors.scalars()?, [factors.rows(), 1]);
        factors.require_square()?;
        self.rows.beside(&factors, "the pivots", Element::Integer, extents).map(drop)
    }

    /// Marks the result of each square matrix that has a pivot outside its range: integers become
    /// `i32::MAX`, and other elements NaN.
    pub fn flag_strays(self, results: Operand) -> Result<()> {
        let (rows, to) = (self.rows.holding(Element::Integer)?, results.output(results.element())?);
        rows.require_column()?;
        Renumbering::FlagStrays(-self.base).run(rows.paired_with(&to)?, to)
    }
}

/// Clears each status that tells only of a zero pivot.
pub fn keep_non_finite(statuses: Operand) -> Result<()> {
    let view = statuses.output(Element::Integer)?;
    view.require_column()?;
    Renumbering::KeepNonFinite.run(view, view)
}

/// The statuses that the diagonal of a triangular factor implies. With no method it is one of ones.
pub fn triangle_status(factor: Operand, method: Option<Method>, statuses: Operand) -> Result<()> {
    let [factor, statuses] = with_statuses(factor, statuses)?;
    summarise_diagonal(factor, method, statuses)
}

pub(super) fn summarise_diagonal(factor: View, method: Option<Method>, to: View) -> Result<()> {
    let diagonal = factor.diagonal();
    match method {
        Some(Method::Cholesky) => Summary::RootStatus(to).of(diagonal),
        Some(_) => Summary::PivotStatus(to).of(diagonal),
        None => Summary::PivotStatus(to).of(diagonal.row_range(0..0)),
    }
}

/// Gives each matrix that has a NaN or an infinity in this part a negative status.
///
/// Off the diagonal, such a value spreads to every column of a solution. So where each matrix has a
/// `solution` of its own, only those whose solution is not finite are read.
pub fn find_non_finite(
    a: Operand,
    part: Part,
    solution: Option<Operand>,
    statuses: Operand,
) -> Result<()> {
    let [view, statuses] = with_statuses(a, statuses)?;
    let scan = match part {
        Part::Whole => Scan::of(view),
        Part::Lower { has_diagonal } => {
            Scan::of(TriangularView { has_unit_diagonal: !has_diagonal, ..view.lower() })
        }
        Part::Upper { has_diagonal } => {
            Scan::of(TriangularView { has_unit_diagonal: !has_diagonal, ..view.upper() })
        }
    };
    let Some(x) = solution.filter(|x| x.count() == a.count() && x.cols() > 0) else {
        return scan.run(statuses);
    };
    let gates = Temporary::new(a.device(), Element::Integer, a.count(), [1, 1])?;
    Summary::FiniteStatus(gates.view()).of(x.holding(a.element())?.col_range(0..1))?;
    scan.gated_by(gates.view()).run(statuses)
}

/// Gives a negative status to each matrix that has failed, and holds a NaN or an infinity where this
/// method reads it. `a` is as it was before factoring.
pub fn explain_failures(a: Operand, method: Method, statuses: Operand) -> Result<()> {
    let [a, statuses] = with_statuses(a, statuses)?;
    let cells = match method {
        // A value under the diagonal reaches the pivot of its row, which is the one to name.
        Method::Cholesky => Band::from(a.transpose().upper()).with_diagonal(Diagonal::RealPart),
        _ => a.into(),
    };
    Scan::of(cells).gated_by(statuses).run(statuses)
}
