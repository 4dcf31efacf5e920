//! Forward substitution with a small lower triangle: the leaf of a triangular solve.

use crate::kernels::common::*;

kernel_family! {
    pub struct Substitution {
        scalar: ScalarType,
        /// The largest order that the kernel takes.
        capacity: usize,
        cols: Bucket,
        count: Bucket,
    }
    name = "substitution";
    parameters {
        /// The right-hand sides of a work-group.
        columns = [1, 2, 4, 8, 16, 32, 64],
        threads = [1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024],
    }
    model = |_key, device| {
        halving_from(if device.is_gpu { 256 } else { 16 })
            .flat_map(|threads| halving_from(16).map(move |columns| Parameters { columns, threads }))
    };
    entry = "substitute";
    text = [ELEMENT, kernel_file!("substitution.cl")];
    defines = |key, point| { CAPACITY: key.capacity, COLUMNS: point.columns };
    local_bytes = |key, point| {
        key.capacity * (key.capacity + 1 + point.columns + 1) * key.scalar.computed().size()
    };
    rule = |_key, point| require(point.threads >= point.columns, "each column needs a thread");
}

/// Overwrites `x`, which is not conjugated, with L⁻¹·x. L is lower, of order at most `capacity`.
pub fn run(capacity: usize, l: TriangularView, x: View) -> Result<()> {
    let (device, scalar, order) = (x.device, x.scalar, x.rows());
    assert!(order <= capacity);
    if device.is_host() {
        return super::substitution_host::run(Substitution::NAME, l, x);
    }
    let [_, cols, count] = x.buckets();
    let [conjugates, is_unit] = &[l.view.is_conjugated, l.has_unit_diagonal].map(i32::from);
    let key = Substitution { scalar, capacity, cols, count };
    let arguments: Arguments = &[&(order as i32), &x.cols(), conjugates, is_unit, &l.view, &x];
    device.launch(key, arguments, |Parameters { columns, .. }| Grid {
        groups: x.cols().div_ceil(columns) * x.count(),
        scalar,
        multiply_adds: order * order * columns,
        elements_moved: order * (order + 2 * columns),
    })
}
