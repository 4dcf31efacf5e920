//! What every factorization holds: the memory of its factors, and a status for each matrix.

use latite_core::base::{
    Error, Failure, Result, Scalar, Status, during, host_collect, host_zeros, require_ok,
};
use latite_core::matrix::{Mat, MatMut, MatRef};
use latite_core::ops::{Array, Diagnose, Op, Operand, dispatch};

use crate::call::{read, write};

/// The factors of a factorization, which it owns or borrows.
pub enum Factors<'a, T> {
    Owned(Mat<T>),
    Overwritten(MatMut<'a, T>),
    Given(MatRef<'a, T>),
}

impl<T: Scalar> Factors<'_, T> {
    pub fn view(&self) -> MatRef<'_, T> {
        match self {
            Self::Owned(factors) => factors.view(),
            Self::Overwritten(factors) => factors.view(),
            Self::Given(factors) => *factors,
        }
    }

    /// The matrix, for the operation that factors it.
    pub fn operand(&mut self) -> Operand<'_> {
        match self {
            Self::Owned(a) => write(a),
            Self::Overwritten(a) => write(a),
            Self::Given(factors) => read(*factors),
        }
    }
}

/// LAPACK's `info` for each matrix, on the device, as an operation left it.
pub struct Info {
    codes: Mat<i32>,
    failure: Failure,
    diagnose: Option<Diagnose>,
}

impl Info {
    /// Wraps the `info` that `op` returned as its last result.
    pub fn of(op: impl Op, codes: Array) -> Self {
        let signature = op.signature();
        let failure = signature.failure().expect("the operation has an info");
        Self { codes: Mat::of(codes), failure, diagnose: Diagnose::of(&signature) }
    }

    /// A copy of the codes in which a NaN takes precedence over an earlier zero pivot. `a` is the
    /// operation's first operand.
    pub fn diagnosed<T: Scalar>(&self, a: MatRef<T>) -> Result<Mat<i32>> {
        let mut codes = self.codes.try_clone()?;
        if let Some(diagnose) = &self.diagnose {
            dispatch(diagnose, &mut [read(a), write(&mut codes)])?;
        }
        Ok(codes)
    }

    /// Waits, and returns the statuses. The diagnosis costs nothing unless a matrix has failed.
    pub fn diagnosed_statuses<T: Scalar>(
        &self,
        name: &'static str,
        a: MatRef<T>,
    ) -> Result<Vec<Status>> {
        let statuses = self.statuses(name)?;
        if self.diagnose.is_none() || statuses.iter().all(|status| status.is_ok()) {
            return Ok(statuses);
        }
        during(name, || self.decode(&self.diagnosed(a)?))
    }

    /// Waits, and returns the statuses of an operation that needs no diagnosis.
    pub fn statuses(&self, name: &'static str) -> Result<Vec<Status>> {
        during(name, || self.decode(&self.codes))
    }

    /// Waits, and fails unless every matrix's status is ok. `a` is the operation's first operand.
    pub fn require_ok<T: Scalar>(&self, name: &'static str, a: MatRef<T>) -> Result<()> {
        during(name, || require_ok(&self.diagnosed_statuses(name, a)?))
    }

    fn decode(&self, codes: &Mat<i32>) -> Result<Vec<Status>> {
        host_collect(codes.to_vec()?.into_iter().map(|code| self.failure.status(code)))
    }
}

/// A zero for each of `count` matrices, if there are that many norms.
pub fn room_for_estimates(one_norms: &[f64], count: usize) -> Result<Vec<f64>> {
    if one_norms.len() != count {
        return Err(Error::shape(format!("{count} matrices have {} norms", one_norms.len())));
    }
    host_zeros(count)
}

/// Waits, and returns pivots or ranks, which are never negative.
pub fn to_indices(integers: &Mat<i32>) -> Result<Vec<usize>> {
    host_collect(integers.to_vec()?.into_iter().map(|integer| integer as usize))
}

/// Implements `Debug` through one of the type's methods.
macro_rules! debug_as {
    ($name:ident $(<$lifetime:lifetime>)?, $method:ident) => {
        impl<T: Scalar> std::fmt::Debug for $name<$($lifetime,)? T> {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                let mut fields = formatter.debug_struct(stringify!($name));
                fields.field(stringify!($method), &self.$method()).finish_non_exhaustive()
            }
        }
    };
}
pub(crate) use debug_as;
