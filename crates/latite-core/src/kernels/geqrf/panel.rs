//! QR of a tall, narrow panel in one work-group: the portable leaf of the factorization.

use crate::kernels::common::*;

/// The most bytes of its row that a thread should hold in registers.
const MAX_ROW_BYTES: usize = 256;

kernel_family! {
    pub struct QrPanel {
        scalar: ScalarType,
        /// The most columns that the kernel takes.
        capacity: usize,
        rows: Bucket,
        count: Bucket,
    }
    name = "qr_panel";
    parameters { threads = [4, 8, 16, 32, 64, 128, 256, 512] }
    model = |_key, device| {
        halving_from(if device.is_gpu { 512 } else { 8 }).map(|threads| Parameters { threads })
    };
    entry = "factor_qr_panel";
    text = [STATUS, DIVISOR, REFLECTOR, kernel_file!("panel.cl")];
    defines = |key, _point| { CAPACITY: key.capacity };
    local_bytes = |key, point| point.threads * key.row_bytes();
    rule = |key, _point| {
        require(key.row_bytes() <= MAX_ROW_BYTES, "a row of the panel must fit in registers")
    };
}

impl QrPanel {
    /// The bytes of a thread's sums: one for each column, or the three that a norm needs.
    fn row_bytes(self) -> usize {
        self.capacity.max(3) * self.scalar.size()
    }
}

/// Factors a block that has at most `capacity` columns, and at least as many rows.
pub fn run(capacity: usize, block: Block) -> Result<()> {
    let Block { a, origin, ipiv_or_tau: taus, statuses, .. } = block;
    let (device, scalar) = (a.device, a.scalar);
    assert!(a.cols() <= capacity.min(a.rows()));
    if device.is_host() {
        return super::panel_host::run(QrPanel::NAME, block);
    }
    let [rows, _, count] = a.buckets();
    let work = 2 * a.rows() * a.cols() * a.cols();
    let key = QrPanel { scalar, capacity, rows, count };
    let arguments: Arguments =
        &[&a.rows(), &(a.cols() as i32), &a, &(origin as i32), &taus, &statuses.memory];
    device.launch(key, arguments, |_| Grid {
        groups: a.count(),
        scalar,
        multiply_adds: work,
        elements_moved: work,
    })
}
