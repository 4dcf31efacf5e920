//! How a solve ends.

use std::fmt;

use latite_core::Vector;
use latite_core::base::Scalar;

/// Any error of the caller's own.
pub type BoxedError = Box<dyn std::error::Error + Send + Sync>;

/// An iterate, and what it took.
#[derive(Debug)]
#[non_exhaustive]
pub struct Solution<T: Scalar> {
    /// The iterate.
    pub x: Vector<T>,
    /// ‖b − A·x‖/‖b‖, computed from `x`. It is infinite if a solve failed before it had a finite one.
    pub residual: f64,
    /// The number of iterations of the whole solve, reliable updates included.
    pub iterations: usize,
}

impl<T: Scalar> Solution<T> {
    pub(super) fn unchecked(x: Vector<T>) -> Self {
        Self { x, residual: f64::INFINITY, iterations: 0 }
    }
}

/// A solve that did not reach its tolerance. `B` is what it would have returned.
#[derive(Debug)]
#[non_exhaustive]
pub struct Failure<B> {
    /// Why the solve failed.
    pub cause: Cause,
    /// The iterate with the least true residual, which may be the guess. With shifts there is one for
    /// each, or none if the solve could not start.
    pub best: Box<B>,
}

impl<B> Failure<B> {
    pub(super) fn attach(outcome: Result<(), Cause>, best: B) -> Result<B, Self> {
        match outcome {
            Ok(()) => Ok(best),
            Err(cause) => Err(Self { cause, best: Box::new(best) }),
        }
    }
}

/// Why a solve failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Cause {
    /// A divisor of the method vanished. For CG that means that A or the preconditioner is not
    /// positive definite in the precision of the iterations.
    #[error("the method broke down")]
    Breakdown,
    /// The true residual no longer falls with the method's own. The tolerance is beyond the precision.
    #[error("the true residual has stopped falling")]
    Stagnation,
    /// A NaN or an infinity was given or arose.
    #[error("a value is not finite")]
    NonFinite,
    /// The iterations ran out.
    #[error("the iterations ran out")]
    IterationLimit,
    /// The error of one of the caller's functions, or a [`latite::Error`](crate::Error).
    #[error(transparent)]
    Error(BoxedError),
    /// Another process had an error, which it reports itself.
    #[error("another process failed")]
    OtherProcess,
}

impl Cause {
    /// Whether the operator and the device may no longer be used.
    pub(super) fn ends_all_work(&self) -> bool {
        matches!(self, Self::Error(_) | Self::OtherProcess)
    }
}

impl<B> fmt::Display for Failure<B> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "the solve failed: {}", self.cause)
    }
}

impl<B: fmt::Debug> std::error::Error for Failure<B> {
    fn source(&self) -> Option<&(dyn std::error::Error + 'static)> {
        self.cause.source()
    }
}
