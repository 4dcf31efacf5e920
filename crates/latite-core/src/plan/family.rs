//! What the planner and the tuner need to know of a family.

use std::marker::PhantomData;

use latite_device::{Info, Source};
use latite_tune::{Constraint, Key, Parameters, Rules};

/// Something with parameters: a family of kernels, or an algorithm above them.
pub(crate) trait Family: 'static {
    const NAME: &'static str;
    /// Every file of its kernels. A change to one marks its records stale.
    const TEXT: &'static [&'static str] = &[];
    /// The largest ratio, in any dimension, between a record's shape and one that it serves. More
    /// than the next bucket needs a cost model that knows when a point stops suiting.
    const REACH: f64 = 1.5;
    type Key: Key;
    type Parameters: Parameters;

    /// Every point that passes computes the right result.
    fn check(parameters: &Self::Parameters, key: &Self::Key, device: &Info) -> Constraint;

    /// Promising points, best first. They need not be valid, but one must be, on any device.
    fn model(key: &Self::Key, device: &Info) -> Vec<Self::Parameters>;

    /// The parameters that have no effect at this key, which a search leaves as they are.
    fn idle(_: &Self::Key, _: &Info) -> &'static [&'static str] {
        &[]
    }

    /// The point's predicted time over that of the model's best, up to a factor of the point's own.
    fn predicted_slowdown(_: &Self::Parameters, _: &Self::Key, _: &Info) -> f64 {
        1.0
    }

    /// The kernel, if this family has one.
    fn source(_: &Self::Parameters, _: &Self::Key, _: &Info) -> Option<Source> {
        None
    }

    /// Whether this point can stand in for one that a driver has rejected.
    fn is_portable(_: &Self::Parameters) -> bool {
        true
    }
}

/// A family on one device.
pub(super) struct OnDevice<F>(pub Info, pub PhantomData<fn() -> F>);

impl<F: Family> Rules for OnDevice<F> {
    type Key = F::Key;
    type Parameters = F::Parameters;

    fn family(&self) -> &'static str {
        F::NAME
    }
    fn text(&self) -> &'static [&'static str] {
        F::TEXT
    }
    fn check(&self, parameters: &F::Parameters, key: &F::Key) -> Constraint {
        F::check(parameters, key, &self.0)
    }
    fn model(&self, key: &F::Key) -> Vec<F::Parameters> {
        F::model(key, &self.0)
    }
    fn idle(&self, key: &F::Key) -> &'static [&'static str] {
        F::idle(key, &self.0)
    }
    fn reach(&self) -> f64 {
        F::REACH
    }
    fn predicted_slowdown(&self, parameters: &F::Parameters, key: &F::Key) -> f64 {
        F::predicted_slowdown(parameters, key, &self.0)
    }
    fn is_portable(&self, parameters: &F::Parameters) -> bool {
        F::is_portable(parameters)
    }
}
