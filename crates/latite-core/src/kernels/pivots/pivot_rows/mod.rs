//! The interchanges of a narrow LU panel and the solve with its triangle, in one launch on a GPU.

use std::ops::Range;

use latite_device::{Info, Source};
use latite_tune::{Bucket, Constraint};

use crate::base::{Result, ScalarType};
use crate::kernels::launch::Grid;
use crate::kernels::source::{Defines, kernel_file};
use crate::kernels::{Block, halving_from, require_group_fits};
use crate::plan::Family;

pub struct PivotRows;

latite_tune::key! {
    pub struct Key {
        scalar: ScalarType,
        /// The most columns that the panel has.
        capacity: usize,
        cols: Bucket,
        count: Bucket,
    }
}

latite_tune::parameters! {
    pub struct Parameters {
        /// Those of a work-group.
        columns: usize = [1, 2, 4, 8, 16],
    }
}

impl Family for PivotRows {
    const NAME: &'static str = "pivot_rows";
    const TEXT: &'static [&'static str] = &[kernel_file!("pivot_rows.cl")];
    type Key = Key;
    type Parameters = Parameters;

    fn check(&Parameters { columns }: &Parameters, key: &Key, device: &Info) -> Constraint {
        let cells = (key.capacity + 1) * (key.capacity + columns);
        require_group_fits(device, columns * key.capacity, cells * key.scalar.size())
    }

    fn model(_: &Key, _: &Info) -> Vec<Parameters> {
        halving_from(4).map(|columns| Parameters { columns }).collect()
    }

    fn source(parameters: &Parameters, key: &Key, device: &Info) -> Option<Source> {
        // With more registers than a column needs, the compiler would load the whole triangle first.
        let (threads, registers) =
            (parameters.columns * key.capacity, key.capacity * key.scalar.size() / 4 + 64);
        let resident =
            device.features.unit_registers / (registers * threads.max(device.features.simd_width));
        let defines = Defines::bare(key.scalar, threads).with("RESIDENT", resident.clamp(1, 16));
        Some(defines.with("CAPACITY", key.capacity).source("finish_pivot_rows", Self::TEXT))
    }
}

/// These columns of the block, at most `capacity`, have just been factored. Makes their interchanges
/// in all its other columns, and turns their rows of the later ones into U.
pub fn run(capacity: usize, block: Block, panel: Range<usize>) -> Result<()> {
    let (a, pivots) = (block.a.split_at_row(panel.start).1, block.steps);
    let (device, scalar, [_, cols, count]) = (a.device, a.scalar, a.buckets());
    assert!(panel.len() <= capacity);
    device.with_plan::<PivotRows, _>(Key { scalar, capacity, cols, count }, |plan| {
        let columns = plan.parameters.columns;
        let grid = Grid {
            groups: (a.cols() - panel.len()).div_ceil(columns) * a.count(),
            scalar,
            multiply_adds: capacity * capacity * columns,
            elements_moved: capacity * (capacity + 16 * columns),
        };
        let [width, origin] = &[panel.len(), block.origin + panel.start].map(|n| n as i32);
        // SAFETY: these are the kernel's parameters, and every pivot is a row of the view.
        unsafe {
            plan.launch(
                device,
                grid,
                &[
                    &a.cols(),
                    &panel.start,
                    width,
                    &a.memory,
                    &a.strides(),
                    origin,
                    &pivots.memory,
                    &pivots.stride,
                ],
            )
        }
    })
}
