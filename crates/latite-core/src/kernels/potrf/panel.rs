//! Cholesky of a small diagonal block in one work-group: the portable leaf of the factorization.

use crate::kernels::common::*;

kernel_family! {
    pub struct CholeskyPanel {
        scalar: ScalarType,
        /// The largest order that the kernel takes.
        capacity: usize,
        count: Bucket,
    }
    name = "cholesky_panel";
    parameters { threads = [1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024] }
    model = |_key, device| {
        halving_from(if device.is_gpu { 256 } else { 8 }).map(|threads| Parameters { threads })
    };
    entry = "factor_cholesky_panel";
    text = [STATUS, kernel_file!("panel.cl")];
    defines = |key, _point| { CAPACITY: key.capacity };
    local_bytes = |key, _point| key.capacity * (key.capacity + 2) * key.scalar.size();
}

/// Factors the lower triangle of a block whose order is at most `capacity`.
pub fn run(capacity: usize, block: Block) -> Result<()> {
    let Block { a, origin, statuses, .. } = block;
    let (device, scalar, order) = (a.device, a.scalar, a.rows());
    assert!(order <= capacity);
    let multiply_adds = order.pow(3) / 6 + order;
    if device.is_host() {
        return super::panel_host::run(CholeskyPanel::NAME, block, multiply_adds);
    }
    let key = CholeskyPanel { scalar, capacity, count: Bucket::of(a.count()) };
    let arguments: Arguments = &[&(order as i32), &a, &(origin as i32), &statuses.memory];
    device.launch(key, arguments, |_| Grid {
        groups: a.count(),
        scalar,
        multiply_adds,
        elements_moved: capacity.pow(2),
    })
}
