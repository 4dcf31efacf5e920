//! The short way to declare a family of kernels.

/// Declares a [`Family`](crate::plan::Family) that has one kernel, and a struct `Parameters` for it.
///
/// The family's struct is also its key. The parameters are integers, one of which is `threads`.
///
/// ```text
/// kernel_family! {
///     pub struct Transpose { scalar: ScalarType, count: Bucket }
///     name = "transpose";
///     parameters {
///         /// The side of the block that a work-group moves.
///         tile = [8, 16, 32],
///         threads = [32, 64, 128, 256],
///     }
///     model = |_key, _device| halving_from(256).map(|threads| Parameters { tile: 16, threads });
///     entry = "transpose";
///     text = [ELEMENT, Problem::TEXT, kernel_file!("transpose.cl")];
///     defines = |_key, point| { TILE: point.tile };
///     local_bytes = |key, point| point.tile.pow(2) * key.scalar.size();
///     rule = |_key, point| require(point.threads <= point.tile.pow(2), "threads would idle");
///     compile_ms = 200;
///     host_cost = 16;
/// }
///
/// device.launch(Transpose { scalar, count }, &[&problem, &from, &to], |point| Grid { .. })
/// ```
///
/// All after `text` is optional. The model lists points, best first, and those that are off the
/// axes are dropped. The kernel always gets the defines of its scalar type and `THREADS`. A
/// parameter that is not among the other defines is passed at launch, so its values share a binary.
/// A rule may take the device as a third argument. The module must import [`common`](super::common).
macro_rules! kernel_family {
    (
        $(#[$attribute:meta])*
        $visibility:vis struct $family:ident { $($key_fields:tt)+ }
        name = $name:literal;
        parameters { $($(#[$doc:meta])* $parameter:ident = $values:tt),+ $(,)? }
        model = |$model_key:pat_param, $model_device:pat_param| $model:expr;
        entry = $entry:literal;
        text = $text:expr;
        $(defines = |$defines_key:pat_param, $defines_point:pat_param| {
            $($define:ident: $value:expr),+ $(,)?
        };)?
        $(local_bytes = |$local_key:pat_param, $local_point:pat_param| $local_bytes:expr;)?
        $(rule = |$rule_key:pat_param, $rule_point:pat_param $(, $rule_device:pat_param)?| $rule:expr;)?
        $(compile_ms = $compile_ms:expr;)?
        $(host_cost = $host_cost:expr;)?
    ) => {
        $crate::plan::tuned_family! {
            $(#[$attribute])* $visibility struct $family { $($key_fields)+ }
            name = $name;
            parameters Parameters { $($(#[$doc])* $parameter: usize = $values,)+ }
            model = |&$model_key, $model_device| {
                $model.into_iter().filter(|point| $($values.contains(&point.$parameter))&&+)
            };
            rule = |&_key, &point, device| {
                $(let ($rule_key, $rule_point) = (_key, point); $(let $rule_device = device;)? $rule?;)?
                let bytes = 0 $(+ { let ($local_key, $local_point) = (_key, point); $local_bytes })?;
                $crate::kernels::require_group_fits(device, point.threads, bytes)
            };
            text = $text;
            source = |&key, &point, _| {
                let defines = Defines::bare(key.scalar, point.threads);
                $(
                    let ($defines_key, $defines_point) = (key, point);
                    let defines = defines$(.with(stringify!($define), $value))+;
                )?
                Some(defines.source($entry, Self::TEXT))
            };
            items { $(const COMPILE_MS: usize = $compile_ms;)? }
        }

        $(impl $family {
            /// On `cpu`, one element takes as long as this many multiply-adds of a large product.
            const HOST_COST: usize = $host_cost;
        })?
    };
}
pub(super) use kernel_family;
