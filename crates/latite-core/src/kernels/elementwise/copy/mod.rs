//! Copies, transposes, conjugates and scales: to = α·from.

use latite_device::{Info, Source};
use latite_tune::{Bucket, Constraint, require};

use super::map::{Mapping, Operation};
use crate::base::{Result, Scalar, ScalarType, c64};
use crate::kernels::host::{self, Element, Storable};
use crate::kernels::launch::{Coefficient, Grid};
use crate::kernels::source::{Defines, ELEMENT, kernel_file};
use crate::kernels::{halving_from, require_group_fits};
use crate::plan::Family;
use crate::view::{Layout, View};
use crate::with_any_scalar;

/// On the host, moving an element takes as long as this many multiply-adds.
const HOST_COST: usize = 16;

pub struct Copy;

latite_tune::key! {
    pub struct Key {
        scalar: ScalarType,
        transposes: bool,
        rows: Bucket,
        cols: Bucket,
        count: Bucket,
    }
}

latite_tune::parameters! {
    pub struct Parameters {
        /// The side of the block that is moved at a time.
        tile: usize = [8, 16, 32, 64],
        threads: usize = [1, 2, 4, 8, 16, 32, 64, 128, 256, 512],
    }
}

impl Family for Copy {
    const NAME: &'static str = "copy";
    const TEXT: &'static [&'static str] = &[ELEMENT, kernel_file!("copy.cl")];
    type Key = Key;
    type Parameters = Parameters;

    fn check(&Parameters { tile, threads }: &Parameters, key: &Key, device: &Info) -> Constraint {
        require(threads <= tile * tile, "there are more threads than elements")?;
        require_group_fits(device, threads, tile * (tile + 1) * key.scalar.computed().size())
    }

    fn model(_: &Key, _: &Info) -> Vec<Parameters> {
        let with_tile = |tile| halving_from(256).map(move |threads| Parameters { tile, threads });
        [32, 16, 8].into_iter().flat_map(with_tile).collect()
    }

    fn source(parameters: &Parameters, key: &Key, _: &Info) -> Option<Source> {
        let defines = Defines::new(key.scalar, parameters, parameters.threads);
        Some(defines.source("scaled_copy", Self::TEXT))
    }
}

/// `from` may be the same view as `to`, which scales it in place.
pub fn run(alpha: c64, from: View, to: View) -> Result<()> {
    let alpha = if to.is_conjugated { alpha.conj() } else { alpha };
    let from = from.conjugate_if(to.is_conjugated);
    let (device, scalar) = (to.device, to.scalar);
    if to.is_empty() {
        return Ok(());
    }
    let [from, to] = with_batch_folded([from, to]);
    if to.rows().min(to.cols()) == 1 {
        // A vector would fill one line of each tile.
        return Mapping::new(Operation::Scale(alpha), from, to.unconjugated()).run();
    }
    if device.is_host() {
        return on_host(alpha, from, to);
    }
    let transposes = from.layout.runs_along_rows() != to.layout.runs_along_rows();
    let [rows, cols, count] = to.buckets();
    device.with_plan::<Copy, _>(Key { scalar, transposes, rows, cols, count }, |plan| {
        let tile = plan.parameters.tile;
        let groups = to.rows().div_ceil(tile) * to.cols().div_ceil(tile) * to.count();
        let grid = Grid { groups, scalar, multiply_adds: 0, elements_moved: 2 * tile * tile };
        let (alpha, conjugates) = (Coefficient::new(alpha, scalar), i32::from(from.is_conjugated));
        let (rows, cols, from_strides, to_strides) =
            (to.rows(), to.cols(), from.strides(), to.strides());
        // SAFETY: these are the kernel's parameters, and it stays within the views.
        unsafe {
            plan.launch(
                device,
                grid,
                &[
                    &rows,
                    &cols,
                    &alpha,
                    &conjugates,
                    &from.memory,
                    &from_strides,
                    &to.memory,
                    &to_strides,
                ],
            )
        }
    })
}

/// Makes a batch into one matrix where both sides allow, so that tiny matrices fill the tiles.
fn with_batch_folded(views: [View; 2]) -> [View; 2] {
    let by_lines =
        views.map(|view| if views[1].layout.runs_along_rows() { view.transpose() } else { view });
    let Layout { rows, cols, count, .. } = by_lines[1].layout;
    let has_adjacent_lines = |view: &View| {
        cols == 1
            || view.layout.row_stride.checked_mul(rows as isize) == Some(view.layout.col_stride)
    };
    if count == 1 || !by_lines.iter().all(has_adjacent_lines) {
        return views;
    }
    by_lines.map(|view| {
        let Layout { offset, row_stride, batch_stride, .. } = view.layout;
        let folded =
            Layout::column_major(rows * cols, count).with_strides(row_stride, batch_stride);
        View { layout: Layout { offset, ..folded }, ..view }
    })
}

fn on_host(alpha: c64, from: View, to: View) -> Result<()> {
    let [from, to] =
        [from, to].map(|view| if to.layout.runs_along_rows() { view.transpose() } else { view });
    let work = (to.rows() * to.cols()).saturating_mul(HOST_COST);
    host::spread(Copy::NAME, &to, work, |threads| threads, &|matrix, piece| {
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
    // When transposing, strips of a page's worth of cache lines keep the source in the cache.
    let strip = if from.layout.runs_along_rows() { 64 } else { to.rows() };
    for first_row in (0..to.rows()).step_by(strip) {
        for col in 0..to.cols() {
            for row in first_row..to.rows().min(first_row + strip) {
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
