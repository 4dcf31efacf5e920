//! LU of a tall, narrow panel: the leaf of the factorization.

mod host;

use latite_device::{Info, Source};
use latite_tune::{Bucket, Constraint, require};

use crate::base::{Result, ScalarType};
use crate::kernels::launch::Grid;
use crate::kernels::source::{Defines, STATUS, kernel_file};
use crate::kernels::{Block, Method, halving_from, require_group_fits};
use crate::plan::Family;

/// The most that a thread should hold of its row.
const ROW_BYTES: usize = 512;

pub struct LuPanel;

latite_tune::key! {
    pub struct Key {
        scalar: ScalarType,
        /// The most columns that the kernel takes.
        capacity: usize,
        rows: Bucket,
        count: Bucket,
    }
}

latite_tune::parameters! {
    pub struct Parameters {
        threads: usize = [1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024],
    }
}

impl Family for LuPanel {
    const NAME: &'static str = "lu_panel";
    const TEXT: &'static [&'static str] = &[STATUS, kernel_file!("lu_panel.cl")];
    type Key = Key;
    type Parameters = Parameters;

    fn check(&Parameters { threads }: &Parameters, key: &Key, device: &Info) -> Constraint {
        let row_bytes = key.capacity * key.scalar.size();
        require(row_bytes <= ROW_BYTES, "a row of the panel must fit in registers")?;
        // Such a point takes seconds, which a search should not spend.
        let is_starved =
            device.is_gpu && threads < device.group_threads.min(device.features.simd_width);
        require(!is_starved || key.rows.size() <= 256, "a tall panel needs a whole warp on a GPU")?;
        let search_bytes = threads * (key.scalar.real().size() + size_of::<i32>());
        require_group_fits(device, threads, search_bytes + row_bytes)
    }

    fn model(key: &Key, device: &Info) -> Vec<Parameters> {
        // Only two sizes of group, so that the panels of one factorization share their kernels.
        let preferred = match key.rows.size() {
            _ if !device.is_gpu => 8,
            ..=32 => 32,
            _ => 512,
        };
        halving_from(preferred).map(|threads| Parameters { threads }).collect()
    }

    fn source(parameters: &Parameters, key: &Key, _: &Info) -> Option<Source> {
        let defines = Defines::new(key.scalar, parameters, parameters.threads);
        Some(defines.with("CAPACITY", key.capacity).source("factor_lu_panel", Self::TEXT))
    }
}

/// Factors a block that has at most `capacity` columns, and at least as many rows.
pub fn run(capacity: usize, block: Block) -> Result<()> {
    let Block { method, a, origin, steps: pivots, statuses } = block;
    let (device, scalar, [rows, _, count]) = (a.device, a.scalar, a.buckets());
    assert!(a.cols() <= capacity.min(a.rows()));
    if device.is_host() {
        return host::run(block);
    }
    device.with_plan::<LuPanel, _>(Key { scalar, capacity, rows, count }, |plan| {
        let work = a.rows() * a.cols() * a.cols();
        let grid = Grid { groups: a.count(), scalar, multiply_adds: work, elements_moved: work };
        let (rows, cols, origin) = (a.rows(), a.cols() as i32, origin as i32);
        // SAFETY: these are the kernel's parameters. It stays within the view, and writes the
        // panel's own pivots and one status for each matrix.
        unsafe {
            plan.launch(
                device,
                grid,
                &[
                    &rows,
                    &cols,
                    &i32::from(method == Method::Lu),
                    &a.memory,
                    &a.strides(),
                    &origin,
                    &pivots.memory,
                    &pivots.stride,
                    &statuses.memory,
                ],
            )
        }
    })
}
