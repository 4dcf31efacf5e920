//! Copies, transposes, conjugates and scales: to = α·from.

use super::map::{Mapping, Operation};
use crate::kernels::common::*;
use crate::kernels::elementwise::renumber::Renumbering;

kernel_family! {
    pub struct Lacpy { scalar: ScalarType, transposes: bool, rows: Bucket, cols: Bucket, count: Bucket }
    name = "copy";
    parameters {
        /// The side of the block that is moved at a time.
        tile = [8, 16, 32, 64],
        threads = [1, 2, 4, 8, 16, 32, 64, 128, 256, 512],
    }
    model = |_, _| [32, 16, 8].into_iter().flat_map(|tile| {
        halving_from(256).map(move |threads| Parameters { tile, threads })
    });
    entry = "scaled_copy";
    text = [ELEMENT, kernel_file!("copy.cl")];
    defines = |_, point| { TILE: point.tile };
    local_bytes = |key, point| point.tile * (point.tile + 1) * key.scalar.computed().size();
    rule = |_, point| require(point.threads <= point.tile.pow(2), "there are more threads than elements");
    host_cost = 16;
}

/// Enqueues to = from.
pub fn plain(from: View, to: View) -> Result<()> {
    run(c64::ONE, from, to)
}

/// Enqueues to = α·from. The views may be the same, which scales in place.
pub fn run(alpha: c64, from: View, to: View) -> Result<()> {
    let alpha = alpha.conjugate_if(to.is_conjugated);
    let from = from.conjugate_if(to.is_conjugated);
    let (device, scalar) = (to.device, to.scalar);
    if to.is_empty() {
        return Ok(());
    }
    if scalar == ScalarType::I32 {
        return Renumbering::Shift(0).run(from, to);
    }
    let [from, to] = with_batch_folded([from, to]);
    if to.rows().min(to.cols()) == 1 {
        // A vector would fill only one column of each tile.
        return Mapping::new(Operation::Scale(alpha), from, to.unconjugated()).run();
    }
    if device.is_host() {
        return on_host(alpha, from, to);
    }
    let transposes = from.layout.runs_along_rows() != to.layout.runs_along_rows();
    let [rows, cols, count] = to.buckets();
    let (alpha, conjugates) = (Coefficient::new(alpha, scalar), i32::from(from.is_conjugated));
    let key = Lacpy { scalar, transposes, rows, cols, count };
    let arguments: Arguments = &[&to.rows(), &to.cols(), &alpha, &conjugates, &from, &to];
    device.launch(key, arguments, |Parameters { tile, .. }| {
        let groups = to.rows().div_ceil(tile) * to.cols().div_ceil(tile) * to.count();
        Grid::moving(groups, scalar, 2 * tile * tile)
    })
}

/// Makes a batch into one matrix where both sides allow, so that tiny matrices fill the tiles.
fn with_batch_folded(views: [View; 2]) -> [View; 2] {
    let by_columns = views.map(|view| view.transpose_if(views[1].layout.runs_along_rows()));
    let Layout { rows, cols, count, .. } = by_columns[1].layout;
    let has_adjacent_columns = |view: &View| {
        cols == 1
            || view.layout.row_stride.checked_mul(rows as isize) == Some(view.layout.col_stride)
    };
    let is_paged = views.iter().any(|view| view.pages.is_some());
    if count == 1 || is_paged || !by_columns.iter().all(has_adjacent_columns) {
        return views;
    }
    by_columns.map(|view| {
        let Layout { offset, row_stride, batch_stride, .. } = view.layout;
        let folded =
            Layout::column_major(rows * cols, count).with_strides(row_stride, batch_stride);
        View { layout: Layout { offset, ..folded }, ..view }
    })
}

fn on_host(alpha: c64, from: View, to: View) -> Result<()> {
    let [from, to] = [from, to].map(|view| view.transpose_if(to.layout.runs_along_rows()));
    let work = to.work(Lacpy::HOST_COST);
    host::spread(Lacpy::NAME, &to, work, &|matrix, piece| {
        let [from, to] =
            [from, to].map(|view| view.matrix(matrix).col_range(piece.share(to.cols(), 1)));
        if !to.is_empty() {
            // SAFETY: the pieces are disjoint.
            with_any_scalar!(to.scalar, T => unsafe { copy_piece::<T>(alpha, from, to) });
        }
    })
}

/// # Safety
/// This call alone uses `to`, and nothing else writes `from`.
unsafe fn copy_piece<T: Storable>(alpha: c64, from: View, to: View) {
    // SAFETY: the caller vouches for both. Where they are one, no two references are alive at once.
    let (source, mut target) = unsafe { (from.on_host::<T>(), to.on_host_mut::<T>()) };
    let coefficient = T::Computed::from_c64(alpha);
    // When transposing, blocks of 64 rows keep the source in the cache.
    let height = if from.layout.runs_along_rows() { 64 } else { to.rows() };
    for first_row in (0..to.rows()).step_by(height) {
        for col in 0..to.cols() {
            for row in first_row..to.rows().min(first_row + height) {
                let value = source[(row, col)].widen().conjugate_if(from.is_conjugated);
                target[(row, col)] = match alpha {
                    c64::ZERO => T::ZERO,
                    c64::ONE => T::narrow(value),
                    _ => T::narrow(value.scaled(coefficient)),
                };
            }
        }
    }
}
