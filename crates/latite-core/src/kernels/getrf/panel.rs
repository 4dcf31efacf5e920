//! LU of a tall, narrow panel in one work-group: the portable leaf of the factorization.

use crate::kernels::common::*;

/// The most bytes of its row that a thread should hold in registers.
const MAX_ROW_BYTES: usize = 512;

kernel_family! {
    pub struct LuPanel {
        scalar: ScalarType,
        /// The most columns that the kernel takes.
        capacity: usize,
        rows: Bucket,
        count: Bucket,
    }
    name = "lu_panel";
    parameters { threads = [1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024] }
    model = |key, device| {
        // Only two sizes of group, so that the panels of one factorization share their kernels.
        let on_gpu = if key.rows.size() <= 32 { 32 } else { 512 };
        halving_from(if device.is_gpu { on_gpu } else { 8 }).map(|threads| Parameters { threads })
    };
    entry = "factor_lu_panel";
    text = [STATUS, kernel_file!("panel.cl")];
    defines = |key, _| { CAPACITY: key.capacity };
    local_bytes = |key, point| {
        let search_bytes = point.threads * (key.scalar.real().size() + size_of::<i32>());
        search_bytes + key.capacity * key.scalar.size()
    };
    rule = |key, point, device| {
        let row_bytes = key.capacity * key.scalar.size();
        require(row_bytes <= MAX_ROW_BYTES, "a row of the panel must fit in registers")?;
        // Too few threads would take seconds over a tall panel, which a search should not spend.
        let warp = device.group_threads.min(device.features.simd_width);
        let is_starved = device.is_gpu && point.threads < warp;
        require(!is_starved || key.rows.size() <= 256, "a tall panel needs a whole warp on a GPU")
    };
}

/// Factors a block that has at most `capacity` columns, and at least as many rows.
pub fn run(capacity: usize, block: Block) -> Result<()> {
    let Block { method, a, origin, ipiv_or_tau: pivots, statuses } = block;
    let (device, scalar, [rows, _, count]) = (a.device, a.scalar, a.buckets());
    assert!(a.cols() <= capacity.min(a.rows()));
    if device.is_host() {
        return super::panel_host::run(LuPanel::NAME, block);
    }
    let (work, searches) =
        (a.rows() * a.cols() * a.cols(), i32::from(method.searches_for_pivots()));
    let [cols, origin] = &[a.cols(), origin].map(|n| n as i32);
    let key = LuPanel { scalar, capacity, rows, count };
    let arguments: Arguments = &[&a.rows(), cols, &searches, &a, origin, &pivots, &statuses.memory];
    device.launch(key, arguments, |_| Grid {
        groups: a.count(),
        scalar,
        multiply_adds: work,
        elements_moved: work,
    })
}
