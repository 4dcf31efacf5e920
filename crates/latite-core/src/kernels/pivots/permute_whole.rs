//! Row interchanges that rewrite whole columns.

use crate::kernels::common::*;

/// Taller columns would not stay in a compute unit's cache.
const MAX_ROWS: usize = 2048;
/// With an interchange for every so many rows, most sectors of a column are touched.
const ROWS_PER_STEP: usize = 8;
/// A thread has about this many bytes in flight.
const BYTES_IN_FLIGHT: usize = 128;

tuned_family! {
    pub struct PermuteWhole { scalar: ScalarType, rows: Bucket, cols: Bucket, count: Bucket }
    name = "permute_whole";
    parameters Parameters {
        /// Whether the family is used, in place of `permute`.
        enabled: bool = [false, true],
        /// The columns of a work-group, which share the making of its table.
        columns: usize = [8, 16, 32, 64] if |point| point.enabled,
        threads: usize = [64, 128, 256, 512] if |point| point.enabled,
    }
    model = |key, device| {
        let point = Parameters { enabled: true, columns: 32, threads: 256 };
        let groups = (key.cols.size() / point.columns).saturating_mul(key.count.size());
        let pays = device.is_gpu && key.rows.size() >= point.threads && groups >= 2 * device.compute_units;
        pays.then_some(point).into_iter().chain([Parameters::default()])
    };
    rule = |key, point, device| {
        if !point.enabled {
            return Ok(());
        }
        require(key.thread_rows(point) * key.scalar.size() <= BYTES_IN_FLIGHT, "a thread has too many rows")?;
        require_group_fits(device, point.threads, 2 * key.thread_rows(point) * point.threads * size_of::<i16>())
    };
    text = [kernel_file!("permute_whole.cl")];
    source = |key, point, _| point.enabled.then(|| {
        let thread_rows = key.thread_rows(point);
        Defines::bare(key.scalar, point.threads)
            .with("THREAD_ROWS", thread_rows)
            .with("AT_ONCE", (BYTES_IN_FLIGHT / (thread_rows * key.scalar.size())).min(point.columns))
            .source("permute_whole_columns", Self::TEXT)
    });
    items {
        fn is_portable(point: &Parameters) -> bool {
            !point.enabled
        }
    }
}

impl PermuteWhole {
    fn thread_rows(&self, point: &Parameters) -> usize {
        self.rows.size().div_ceil(point.threads)
    }
}

/// Does as [`permute::run`](super::permute::run) if this family is the best way to, and says whether
/// it did.
pub fn offer(a: View, pivots: PerMatrix, steps: &Range<usize>, is_inverse: bool) -> Result<bool> {
    let (device, scalar, [rows, cols, count]) = (a.device, a.scalar, a.buckets());
    if a.layout.row_stride != 1 || a.rows() > MAX_ROWS.min(ROWS_PER_STEP * steps.len()) {
        return Ok(false);
    }
    device.with_plan::<PermuteWhole, _>(PermuteWhole { scalar, rows, cols, count }, |plan| {
        let Parameters { enabled, columns, .. } = plan.parameters;
        if !enabled {
            return Ok(false);
        }
        let [group_cols, rows, origin, steps] =
            &[columns, a.rows(), steps.start, steps.len()].map(|own| own as i32);
        let is_inverse = &i32::from(is_inverse);
        let grid =
            Grid::moving(a.cols().div_ceil(columns) * a.count(), scalar, 2 * a.rows() * columns);
        plan.launch(
            device,
            grid,
            &[&a.cols(), group_cols, rows, &a, &pivots, origin, steps, is_inverse],
        )?;
        Ok(true)
    })
}
