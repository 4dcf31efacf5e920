//! How each matrix of a batch fared in a factorization.

use std::fmt;

use super::{Error, ErrorKind, Result};

/// The outcome of factoring one matrix. Columns count from 0, and the first failure is kept.
///
/// A NaN or an infinity takes precedence over a zero pivot. Cholesky looks no further than the first
/// minor that is not positive.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Status {
    /// The factors are complete.
    Ok,
    /// A pivot, or an element of R's diagonal, is exactly zero, so a solve would divide by zero.
    /// The factors are complete, unless they are those of LU without pivoting.
    ///
    /// As in LAPACK, rounding may leave a singular matrix with a tiny pivot instead, on one device or
    /// in one batch and not in another. [`crate::Lu::reciprocal_condition`] tells of those.
    Singular {
        /// The pivot's column.
        column: usize,
    },
    /// A leading minor is not positive. Only the block before it is factored.
    NotPositiveDefinite {
        /// The minor's last column.
        column: usize,
    },
    /// The matrix holds a NaN or an infinity, or its factors overflow.
    NonFinite {
        /// The first column that holds such a value, or comes to one.
        column: usize,
    },
    /// The columns are dependent within rounding, so least squares has no single solution. Only
    /// [`Qr::rank_status`](crate::Qr::rank_status) finds this. The factors are complete.
    RankDeficient {
        /// The first that depends on those before it, or else the one that comes closest.
        column: usize,
    },
    /// The matrix is finite, but an eigenvalue, a singular value or a cell of its condensed form is
    /// too large for the type.
    Overflow,
    /// The QR iteration gave up. The values and vectors are meaningless.
    NotConverged,
}

impl Status {
    /// Whether the factors can be used to solve.
    pub fn is_ok(self) -> bool {
        self == Self::Ok
    }

    /// LAPACK's `info`: 0, or the failing column counted from 1, or 1 if the failure has no column.
    pub fn info(self) -> usize {
        match self {
            Self::Ok => 0,
            Self::Overflow | Self::NotConverged => 1,
            Self::Singular { column }
            | Self::NotPositiveDefinite { column }
            | Self::NonFinite { column }
            | Self::RankDeficient { column } => column + 1,
        }
    }

    /// The same, negated for a value that is not finite.
    pub(crate) fn code(self) -> i32 {
        self.info() as i32 * if matches!(self, Self::NonFinite { .. }) { -1 } else { 1 }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let info = self.info();
        match self {
            Self::Ok => write!(formatter, "factored"),
            Self::Singular { .. } => write!(formatter, "singular: pivot {info} is zero"),
            Self::NotPositiveDefinite { .. } => {
                write!(
                    formatter,
                    "not positive definite: its minor of order {info} is not positive"
                )
            }
            Self::RankDeficient { .. } => {
                write!(formatter, "of deficient rank: pivot {info} is lost in rounding")
            }
            Self::NonFinite { .. } => {
                write!(formatter, "not finite: column {info} holds or comes to NaN or infinity")
            }
            Self::Overflow => write!(formatter, "too large: a result overflows"),
            Self::NotConverged => {
                write!(formatter, "not solved: the QR iteration did not converge")
            }
        }
    }
}

/// Turns the first failure of a batch into an error.
pub(crate) fn require_ok(statuses: &[Status]) -> Result<()> {
    let Some((matrix, &status)) = statuses.iter().enumerate().find(|(_, status)| !status.is_ok())
    else {
        return Ok(());
    };
    let subject =
        if statuses.len() == 1 { "the matrix".into() } else { format!("matrix {matrix}") };
    Err(Error::new(ErrorKind::Numerical { matrix, status }, format!("{subject} is {status}")))
}
