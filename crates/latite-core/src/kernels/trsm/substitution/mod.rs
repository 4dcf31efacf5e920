//! Forward substitution with a small lower triangle: the leaf of a triangular solve.

mod host;

use latite_device::{Info, Source};
use latite_tune::{Bucket, Constraint, require};

use crate::base::{Result, ScalarType};
use crate::kernels::launch::Grid;
use crate::kernels::source::{Defines, ELEMENT, kernel_file};
use crate::kernels::{halving_from, require_group_fits};
use crate::plan::Family;
use crate::view::{TriangularView, View};

pub struct Substitution;

latite_tune::key! {
    pub struct Key {
        scalar: ScalarType,
        /// The largest order that the kernel takes.
        capacity: usize,
        cols: Bucket,
        count: Bucket,
    }
}

latite_tune::parameters! {
    pub struct Parameters {
        /// The right-hand sides of a work-group.
        columns: usize = [1, 2, 4, 8, 16, 32, 64],
        threads: usize = [1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024],
    }
}

impl Family for Substitution {
    const NAME: &'static str = "substitution";
    const TEXT: &'static [&'static str] = &[ELEMENT, kernel_file!("substitution.cl")];
    type Key = Key;
    type Parameters = Parameters;

    fn check(
        &Parameters { columns, threads }: &Parameters,
        key: &Key,
        device: &Info,
    ) -> Constraint {
        require(threads >= columns, "each column needs a thread")?;
        let elements = key.capacity * (key.capacity + 1 + columns + 1);
        require_group_fits(device, threads, elements * key.scalar.computed().size())
    }

    fn model(_: &Key, device: &Info) -> Vec<Parameters> {
        let threads = halving_from(if device.is_gpu { 256 } else { 16 });
        let with_threads =
            |threads| halving_from(16).map(move |columns| Parameters { columns, threads });
        threads.flat_map(with_threads).collect()
    }

    fn source(parameters: &Parameters, key: &Key, _: &Info) -> Option<Source> {
        let defines = Defines::new(key.scalar, parameters, parameters.threads);
        Some(defines.with("CAPACITY", key.capacity).source("substitute", Self::TEXT))
    }
}

/// Overwrites `x`, which is not conjugated, with L⁻¹·x. L is lower, of order at most `capacity`.
pub fn run(capacity: usize, l: TriangularView, x: View) -> Result<()> {
    let (device, scalar, order) = (x.device, x.scalar, x.rows());
    assert!(order <= capacity);
    if device.is_host() {
        return host::run(l, x);
    }
    let [_, cols, count] = x.buckets();
    device.with_plan::<Substitution, _>(Key { scalar, capacity, cols, count }, |plan| {
        let columns = plan.parameters.columns;
        let grid = Grid {
            groups: x.cols().div_ceil(columns) * x.count(),
            scalar,
            multiply_adds: order * order * columns,
            elements_moved: order * (order + 2 * columns),
        };
        let flags = [l.view.is_conjugated, l.has_unit_diagonal].map(i32::from);
        let (order, cols, l, [conjugates, is_unit]) = (order as i32, x.cols(), l.view, &flags);
        // SAFETY: these are the kernel's parameters, and it stays within the views.
        unsafe {
            plan.launch(
                device,
                grid,
                &[
                    &order,
                    &cols,
                    conjugates,
                    is_unit,
                    &l.memory,
                    &l.strides(),
                    &x.memory,
                    &x.strides(),
                ],
            )
        }
    })
}
