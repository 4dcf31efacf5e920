//! What the planner and the tuner need to know of a family.

use std::marker::PhantomData;

use latite_device::{Info, Source};
use latite_tune::{Constraint, Key, Parameters, Rules};

/// Something with parameters: a family of kernels, or an algorithm above them.
pub(crate) trait Family: 'static {
    const NAME: &'static str;
    /// Every file of the family's kernels. A change to one marks its records stale.
    const TEXT: &'static [&'static str] = &[];
    /// About how long NVRTC takes over a typical kernel. A call compiles its slowest first.
    const COMPILE_MS: usize = 100;
    type Key: Key;
    type Parameters: Parameters;

    /// Checks a point. Every point that passes must compute the right result.
    fn check(_: &Self::Parameters, _: &Self::Key, _: &Info) -> Constraint {
        Ok(())
    }

    /// Promising points, best first. They need not be valid, but one must be, on any device.
    fn model(key: &Self::Key, device: &Info) -> Vec<Self::Parameters>;

    /// Checks that some point of the model is valid, as an algorithm asks of its leaf's kernel.
    fn check_any(key: &Self::Key, device: &Info) -> Constraint {
        let points = Self::model(key, device).into_iter();
        points.map(|point| Self::check(&point, key, device)).reduce(Result::or).unwrap_or(Ok(()))
    }

    /// The parameters that have no effect at this key, which a search leaves as they are.
    fn idle(_: &Self::Key, _: &Info) -> &'static [&'static str] {
        &[]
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

/// Declares a [`Family`] whose struct is also its key, and the struct of its parameters.
///
/// ```text
/// tuned_family! {
///     pub struct Slicing { scalar: ScalarType, depth: Bucket }
///     name = "slicing";
///     parameters Slices { slices: usize = [1, 2, 4, 8], }
///     model = |_key, _device| halving_from(8).map(|slices| Slices { slices });
///     rule = |key, point, _device| require(point.slices <= key.depth.size(), "a slice is empty");
///     text = [kernel_file!("slice.cl")];
///     source = |key, _point, _device| Some(Defines::bare(key.scalar, 64).source("slice", Self::TEXT));
///     items { fn is_portable(point: &Slices) -> bool { point.slices == 1 } }
/// }
/// ```
///
/// All after `model` is optional. `items` are further items of the trait.
macro_rules! tuned_family {
    (
        $(#[$attribute:meta])*
        $visibility:vis struct $family:ident { $($key_fields:tt)+ }
        name = $name:literal;
        parameters $parameters:ident { $($axes:tt)+ }
        model = |$key:pat_param, $device:pat_param| $model:expr;
        $(rule = |$rule_key:pat_param, $point:pat_param, $rule_device:pat_param| $rule:expr;)?
        $(
            text = $text:expr;
            source = |$source_key:pat_param, $source_point:pat_param, $source_device:pat_param| $source:expr;
        )?
        $(items { $($items:tt)* })?
    ) => {
        latite_tune::key! { $(#[$attribute])* $visibility struct $family { $($key_fields)+ } }
        latite_tune::parameters! { $visibility struct $parameters { $($axes)+ } }

        impl $crate::plan::Family for $family {
            const NAME: &'static str = $name;
            type Key = Self;
            type Parameters = $parameters;

            fn model($key: &Self, $device: &latite_device::Info) -> Vec<$parameters> {
                $model.into_iter().collect()
            }

            $(fn check(
                $point: &$parameters,
                $rule_key: &Self,
                $rule_device: &latite_device::Info,
            ) -> latite_tune::Constraint {
                $rule
            })?

            $(
                const TEXT: &'static [&'static str] = &$text;

                fn source(
                    $source_point: &$parameters,
                    $source_key: &Self,
                    $source_device: &latite_device::Info,
                ) -> Option<latite_device::Source> {
                    $source
                }
            )?

            $($($items)*)?
        }
    };
}
pub(crate) use tuned_family;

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
        $crate::plan::tuned_family! {
            $(#[$attribute])* $visibility struct $family { $($key_fields)+ }
            name = $name;
            parameters Integer { $integer: usize = $values, }
            model = |$key, $device| [Integer { $integer: $model }];
        }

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
    fn is_portable(&self, parameters: &F::Parameters) -> bool {
        F::is_portable(parameters)
    }
}

/// Declares an enum that a key or a parameter can hold, with the name that records give each variant.
macro_rules! named_enum {
    (
        $(#[$attribute:meta])*
        $visibility:vis enum $enum:ident { $($(#[$doc:meta])* $variant:ident = $name:literal),+ $(,)? }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        $visibility enum $enum { $($(#[$doc])* $variant,)+ }

        impl std::fmt::Display for $enum {
            fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
                formatter.write_str([$($name),+][*self as usize])
            }
        }
    };
}
pub(crate) use named_enum;
