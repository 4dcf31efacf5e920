//! Split-K: into how many slices a product's inner dimension is cut.

use crate::kernels::common::*;

/// A slice is a multiple of the deepest slab, which also keeps the operands aligned.
const UNIT: usize = 64;
/// Under this depth a second launch costs more than any slicing gains.
const MIN_DEPTH: usize = 512;
/// The side of a typical tile, and how many of those keep a compute unit busy.
const TILE: usize = 64;
const TILES_PER_UNIT: usize = 4;

tuned_family! {
    pub struct Slicing { scalar: ScalarType, rows: Bucket, cols: Bucket, depth: Bucket, count: Bucket }
    name = "slicing";
    parameters Parameters { slices: usize = [1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 1024], }
    model = |key, device| {
        let filling = TILES_PER_UNIT * device.compute_units / key.tiles();
        let wanted = filling.min(key.depth.size() / (2 * UNIT)).clamp(1, 1024);
        halving_from(wanted).map(|slices| Parameters { slices })
    };
    rule = |key, &Parameters { slices }, device| {
        let bytes = key.tiles().saturating_mul(slices * TILE * TILE * key.scalar.computed().size());
        let fits = bytes as u64 <= device.largest_allocation;
        require(slices == 1 || fits, "the sums must fit a buffer")
    };
}

impl Slicing {
    fn tiles(&self) -> usize {
        let [down, across] = [self.rows, self.cols].map(|extent| extent.size().div_ceil(TILE));
        down.saturating_mul(across).saturating_mul(self.count.size())
    }
}

/// The depth of each slice but the last. Only an inner dimension that is not the shortest is cut.
pub fn slice_depth(c: &View, depth: usize, room: usize) -> Result<usize> {
    if depth < MIN_DEPTH || depth <= c.rows().min(c.cols()) {
        return Ok(depth);
    }
    let (scalar, [rows, cols, count]) = (c.scalar, c.buckets());
    let key = Slicing { scalar, rows, cols, depth: Bucket::of(depth), count };
    let slices = c.device.parameters::<Slicing>(key)?.slices.min(room / c.layout.elements());
    Ok(depth.div_ceil(slices.max(1)).next_multiple_of(UNIT))
}
