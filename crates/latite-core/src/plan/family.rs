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
    fn check(_: &Self::Parameters, _: &Self::Key, _: &Info) -> Constraint {
        Ok(())
    }

    /// Promising points, best first. They need not be valid, but one must be, on any device.
    fn model(key: &Self::Key, device: &Info) -> Vec<Self::Parameters>;

    /// The parameters that have no effect at this key, which a search leaves as they are.
    fn idle(_: &Self::Key, _: &Info) -> &'static [&'static str] {
        &[]
    }

    /// How many times slower than the model's best point this one is predicted to be. The look-up
    /// only compares one point at two keys, so a factor that depends on the point alone is harmless.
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

/// Declares a [`Family`] that is one integer, every value of which is valid.
///
/// The family's struct is also its key, and gets a method that looks the integer up.
///
/// ```text
/// tuned_integer! {
///     pub struct Sygst { scalar: ScalarType, order: Bucket }
///     name = "sygst";
///     /// The order at which the recursion stops.
///     leaf = [32, 64, 128];
///     model = |_key, device| if device.is_gpu { 128 } else { 32 };
/// }
///
/// let leaf = Sygst { scalar, order }.leaf(device)?;
/// ```
macro_rules! tuned_integer {
    (
        $(#[$attribute:meta])*
        $visibility:vis struct $family:ident { $($key_fields:tt)+ }
        name = $name:literal;
        $(#[$doc:meta])*
        $integer:ident = $values:tt;
        model = |$key:pat_param, $device:pat_param| $model:expr;
    ) => {
        latite_tune::key! { $(#[$attribute])* $visibility struct $family { $($key_fields)+ } }

        const _: () = {
            latite_tune::parameters! { pub struct Parameters { $integer: usize = $values, } }

            impl $crate::plan::Family for $family {
                const NAME: &'static str = $name;
                type Key = Self;
                type Parameters = Parameters;

                fn model(key: &Self, device: &latite_device::Info) -> Vec<Parameters> {
                    let ($key, $device) = (*key, device);
                    vec![Parameters { $integer: $model }]
                }
            }
        };

        impl $family {
            $(#[$doc])*
            $visibility fn $integer(self, device: &$crate::plan::Device) -> $crate::base::Result<usize> {
                Ok(device.parameters::<Self>(self)?.$integer)
            }
        }
    };
}
pub(crate) use tuned_integer;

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
