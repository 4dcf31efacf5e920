//! QR of a tall, narrow panel: the leaf of the factorization.

mod host;

use latite_device::{Info, Source};
use latite_tune::{Bucket, Constraint, require};

use crate::base::{Result, ScalarType};
use crate::kernels::launch::Grid;
use crate::kernels::source::{DIVISOR, Defines, REFLECTOR, STATUS, kernel_file};
use crate::kernels::{Block, halving_from, require_group_fits};
use crate::plan::Family;

/// The most that a thread should hold of its row.
const ROW_BYTES: usize = 256;

pub struct QrPanel;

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
        threads: usize = [4, 8, 16, 32, 64, 128, 256, 512],
    }
}

impl Family for QrPanel {
    const NAME: &'static str = "qr_panel";
    const TEXT: &'static [&'static str] =
        &[STATUS, DIVISOR, REFLECTOR, kernel_file!("qr_panel.cl")];
    type Key = Key;
    type Parameters = Parameters;

    fn check(&Parameters { threads }: &Parameters, key: &Key, device: &Info) -> Constraint {
        let row_bytes = key.capacity.max(3) * key.scalar.size();
        require(row_bytes <= ROW_BYTES, "a row of the panel must fit in registers")?;
        require_group_fits(device, threads, threads * row_bytes)
    }

    fn model(_: &Key, device: &Info) -> Vec<Parameters> {
        let quarters = halving_from(if device.is_gpu { 128 } else { 2 });
        quarters.map(|quarter| Parameters { threads: 4 * quarter }).collect()
    }

    fn source(parameters: &Parameters, key: &Key, _: &Info) -> Option<Source> {
        let defines = Defines::new(key.scalar, parameters, parameters.threads);
        Some(defines.with("CAPACITY", key.capacity).source("factor_qr_panel", Self::TEXT))
    }
}

/// Factors a block that has at most `capacity` columns, and at least as many rows.
pub fn run(capacity: usize, block: Block) -> Result<()> {
    let Block { a, origin, steps: taus, statuses, .. } = block;
    let (device, scalar) = (a.device, a.scalar);
    assert!(a.cols() <= capacity.min(a.rows()));
    if device.is_host() {
        return host::run(block);
    }
    let [rows, _, count] = a.buckets();
    device.with_plan::<QrPanel, _>(Key { scalar, capacity, rows, count }, |plan| {
        let work = 2 * a.rows() * a.cols() * a.cols();
        let grid = Grid { groups: a.count(), scalar, multiply_adds: work, elements_moved: work };
        let (rows, cols, origin) = (a.rows(), a.cols() as i32, origin as i32);
        // SAFETY: these are the kernel's parameters. It stays within the view, and writes the
        // panel's own taus and one status for each matrix.
        unsafe {
            plan.launch(
                device,
                grid,
                &[
                    &rows,
                    &cols,
                    &a.memory,
                    &a.strides(),
                    &origin,
                    &taus.memory,
                    &taus.stride,
                    &statuses.memory,
                ],
            )
        }
    })
}
