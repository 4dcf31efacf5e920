//! How each matrix of a batch fared in a factorization.

use std::fmt;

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
    /// in one batch and not in another. `Lu::reciprocal_condition` detects such matrices.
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
        /// The first column that holds such a value, or in which one arises.
        column: usize,
    },
    /// The columns are dependent within rounding, so least squares has no single solution. Only
    /// `Qr::rank_status` finds this. The factors are complete.
    RankDeficient {
        /// The first column that depends on those before it, or else the one that comes closest.
        column: usize,
    },
    /// The matrix is finite, but an eigenvalue, a singular value or an element of its reduced form is
    /// too large for the type.
    Overflow,
    /// The QR iteration gave up. The values and vectors are meaningless.
    NotConverged,
    /// A pivot that the caller gave is outside its range. The results are NaN.
    BadPivot,
    /// Two eigenvalues of a Schur form are too close to be exchanged stably. The form is valid, but
    /// only part of the selection is at its top.
    NotReordered,
    /// The matrix has no principal root, logarithm or power, or is within rounding of one that has none.
    /// The result is NaN.
    OutsideDomain,
    /// The two matrices of a Sylvester equation have eigenvalues whose sum is zero within rounding,
    /// so it has no single solution. The result is NaN.
    SharedEigenvalue,
}

/// What a positive `info` means in an operation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// The column, counted from 1, of a pivot that is zero.
    Singular,
    /// The order of a leading minor that is not positive.
    NotPositiveDefinite,
    /// An `info` from 1 to 5 stands for `Overflow`, `NotConverged`, `NotReordered`, `OutsideDomain` and
    /// `SharedEigenvalue`.
    Spectral,
}

impl Failure {
    /// The status that an `info` from the device stands for.
    pub fn status(self, info: i32) -> Status {
        let column = (info.unsigned_abs() as usize).saturating_sub(1);
        match (info, self) {
            (0, _) => Status::Ok,
            (..0, _) => Status::NonFinite { column },
            (i32::MAX, _) => Status::BadPivot,
            (_, Self::Singular) => Status::Singular { column },
            (_, Self::NotPositiveDefinite) => Status::NotPositiveDefinite { column },
            (1, Self::Spectral) => Status::Overflow,
            (3, Self::Spectral) => Status::NotReordered,
            (4, Self::Spectral) => Status::OutsideDomain,
            (5, Self::Spectral) => Status::SharedEigenvalue,
            (_, Self::Spectral) => Status::NotConverged,
        }
    }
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
            Self::Overflow
            | Self::NotConverged
            | Self::BadPivot
            | Self::NotReordered
            | Self::OutsideDomain
            | Self::SharedEigenvalue => 1,
            Self::Singular { column }
            | Self::NotPositiveDefinite { column }
            | Self::NonFinite { column }
            | Self::RankDeficient { column } => column + 1,
        }
    }

    /// The `info` that stands for this status on the device. [`Failure::status`] is the inverse.
    pub(crate) fn code(self) -> i32 {
        match self {
            Self::NonFinite { .. } => -(self.info() as i32),
            Self::NotConverged => 2,
            Self::NotReordered => 3,
            Self::OutsideDomain => 4,
            Self::SharedEigenvalue => 5,
            Self::BadPivot => i32::MAX,
            _ => self.info() as i32,
        }
    }
}

impl fmt::Display for Status {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let info = self.info();
        match self {
            Self::Ok => write!(formatter, "ok"),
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
            Self::BadPivot => write!(formatter, "given a pivot outside its range"),
            Self::NotReordered => {
                write!(formatter, "not reordered: two eigenvalues are too close to exchange")
            }
            Self::OutsideDomain => write!(
                formatter,
                "outside the function's domain: an eigenvalue is negative, or zero where it may not be"
            ),
            Self::SharedEigenvalue => {
                write!(formatter, "in a singular equation: two eigenvalues have a sum of zero")
            }
            Self::Overflow => write!(formatter, "too large: a result overflows"),
            Self::NotConverged => {
                write!(formatter, "not solved: the QR iteration did not converge")
            }
        }
    }
}
