//! The two-sided Householder reductions to Hessenberg, tridiagonal and bidiagonal form.
//!
//! [`panel`] reduces the first columns of a large matrix, [`resident`] those of a batch, and
//! [`unblocked`] all of a small matrix.

pub mod panel;
mod panel_host;
mod panel_parameters;
pub mod resident;
mod resident_geometry;
pub mod unblocked;

use std::fmt;

use super::common::*;

const FORM: &str = kernel_file!("form.h");

/// The form that a matrix is reduced to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(hidden)]
pub enum Form {
    Hessenberg,
    /// The matrix is Hermitian, and stored in its lower triangle.
    Tridiagonal,
    /// The form is upper, and the matrix has at least as many rows as columns.
    Bidiagonal,
}

impl fmt::Display for Form {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.routine())
    }
}

impl Form {
    /// The LAPACK routine that reduces a matrix to this form.
    pub const fn routine(self) -> &'static str {
        ["gehrd", "sytrd", "gebrd"][self as usize]
    }

    /// Adds the defines that tell a kernel its form.
    fn define(self, defines: Defines) -> Defines {
        defines
            .with("IS_HESSENBERG", self == Self::Hessenberg)
            .with("IS_TRIDIAGONAL", self == Self::Tridiagonal)
            .with("IS_BIDIAGONAL", self == Self::Bidiagonal)
    }

    /// How many of a matrix's `cols` columns get a reflector. Reducing one is a step.
    pub fn steps(self, cols: usize) -> usize {
        if self == Self::Bidiagonal { cols } else { cols.saturating_sub(1) }
    }

    /// How many reflectors the first steps make, one in each iteration. A step of the bidiagonal form
    /// has a second one for its row, unless that is the last.
    fn iterations(self, steps: usize, cols: usize) -> usize {
        if self == Self::Bidiagonal { 2 * steps - usize::from(steps == cols) } else { steps }
    }
}

/// A panel that has been reduced.
pub struct Reduced<'a> {
    pub steps: usize,
    /// L and R. The caller has yet to subtract L·Rᴴ from the columns after the panel: from the
    /// panel's end down or, in the Hessenberg form, in every row.
    factors: [View<'a>; 2],
    _workspace: Buffer,
}

impl Reduced<'_> {
    pub fn factors(&self) -> [View<'_>; 2] {
        self.factors
    }
}
