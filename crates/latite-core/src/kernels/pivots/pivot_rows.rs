//! The interchanges of a narrow LU panel and the solve with its triangle, in one launch on a GPU.

use crate::kernels::common::*;

tuned_family! {
    pub struct PivotRows {
        scalar: ScalarType,
        /// The most columns that the panel has.
        capacity: usize,
        cols: Bucket,
        count: Bucket,
    }
    name = "pivot_rows";
    parameters Parameters {
        /// The columns of a work-group.
        columns: usize = [1, 2, 4, 8, 16],
    }
    model = |_, _| halving_from(4).map(|columns| Parameters { columns });
    rule = |key, &Parameters { columns }, device| {
        let elements = (key.capacity + 1) * (key.capacity + columns);
        require_group_fits(device, columns * key.capacity, elements * key.scalar.size())
    };
    text = [WARP, kernel_file!("pivot_rows.cl")];
    source = |key, parameters, _| {
        let defines = Defines::bare(key.scalar, parameters.columns * key.capacity);
        Some(defines.with("CAPACITY", key.capacity).source("finish_pivot_rows", Self::TEXT))
    };
}

/// Finishes a panel of at most `capacity` columns that has just been factored. This makes its
/// interchanges in the block's other columns, and turns its rows of the later ones into U.
pub fn run(capacity: usize, block: Block, panel: Range<usize>) -> Result<()> {
    let (a, pivots) = (block.a.split_at_row(panel.start).1, block.ipiv_or_tau);
    let (device, scalar, [_, cols, count]) = (a.device, a.scalar, a.buckets());
    assert!(panel.len() <= capacity);
    device.with_plan::<PivotRows, _>(PivotRows { scalar, capacity, cols, count }, |plan| {
        let columns = plan.parameters.columns;
        let grid = Grid {
            groups: (a.cols() - panel.len()).div_ceil(columns) * a.count(),
            scalar,
            multiply_adds: capacity * capacity * columns,
            elements_moved: capacity * (capacity + 16 * columns),
        };
        let [width, origin] = &[panel.len(), block.origin + panel.start].map(|n| n as i32);
        plan.launch(device, grid, &[&a.cols(), &panel.start, width, &a, origin, &pivots])
    })
}
