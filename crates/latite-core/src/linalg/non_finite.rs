//! Finds the NaNs and infinities that a factorization's own status misses.
//!
//! No kernel skips a product with zero, so such a value spreads down its column and along its row, and
//! reaches a pivot. That leaves three cases: the kernels keep only a matrix's first failure, which may be
//! a zero pivot; some columns or rows have no pivot; and factors that a caller gives have met no kernel.
//! Cholesky's factor is meaningless after a failure, so there the first failure stands.

use super::factorization::Auxiliary;
use crate::base::{Result, Status};
use crate::kernels::Method;
use crate::kernels::reduce::scan::Scan;
use crate::listed::{Batch, M, N, Operand};
use crate::view::{Statuses, View};

/// The pivots of the matrices that have failed. Of a sound matrix the scan reads only the status.
pub fn behind_zero_pivots<'a>(factors: View<'a>, statuses: View<'a>) -> Scan<'a> {
    Scan::of(factors.diagonal().transpose()).gated_by(statuses)
}

/// The cells from which no value reaches a pivot. A square matrix has none.
pub fn beyond_the_pivots(method: Method, factors: View) -> Scan {
    let order = factors.diagonal().rows();
    match method {
        Method::UnpivotedLu if factors.rows() > order => Scan::of(factors.split_at_row(order).1),
        _ => Scan { first_column: order, ..Scan::of(factors.split_at_col(order).1) },
    }
}

impl Auxiliary {
    /// Waits, and returns statuses that miss nothing. So a caller who does not ask pays for no scan.
    pub fn read_complete_statuses(&self, factors: View) -> Result<Vec<Status>> {
        let mut statuses = self.read_statuses()?;
        let is_singular = statuses.iter().any(|status| matches!(status, Status::Singular { .. }));
        let has_rectangles =
            factors.list.is_some_and(|list| list.layouts().any(|own| own.rows() != own.cols()));
        let rest = beyond_the_pivots(self.method, factors);
        let found = match self.method {
            Method::Cholesky if self.is_given => read(Scan::of(factors.lower())),
            _ if self.is_given || is_singular || has_rectangles => {
                match Batch::of([Operand::input(factors, [M, N])])? {
                    Some(batch) => batch.collect(|chunk| read(Scan::of(chunk.views[0]))),
                    None => read(Scan::of(factors)),
                }
            }
            _ if rest.cells.view.is_empty() => return Ok(statuses),
            _ => read(rest),
        }?;
        for (status, found) in statuses.iter_mut().zip(found) {
            if !found.is_ok() && !matches!(status, Status::NonFinite { .. }) {
                *status = found;
            }
        }
        Ok(statuses)
    }
}

/// Waits, and returns what a scan finds in each matrix.
fn read(scan: Scan) -> Result<Vec<Status>> {
    let view = scan.cells.view;
    let mut found = Statuses::unset(view.device, view.count())?;
    found.0.clear()?;
    scan.run(found.0.integers())?;
    found.read(|_| unreachable!("a scan gives no positive status"))
}
