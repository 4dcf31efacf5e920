//! Adds up the sums that the work-groups of a pass have left.

use super::SUM_BYTES;
use super::parameters::{ARITHMETIC, SUMS, require_whole_warps};
use crate::kernels::common::*;

/// The sums that a thread starts with.
const SHARE: usize = 8;

tuned_family! {
    pub struct PartialSums { count: Bucket }
    name = "partial_sums";
    parameters Parameters {
        threads: usize = [1, 8, 16, 32, 64, 128, 256, 512, 1024],
    }
    model = |_, device| {
        let preferred = if device.is_gpu { 512 } else { 32 };
        halving_from(preferred).map(|threads| Parameters { threads })
    };
    rule = |_, &Parameters { threads }, device| {
        require_whole_warps(device, threads)?;
        require_group_fits(device, threads, threads * SUM_BYTES)
    };
    text = [UNCONTRACTED, WARP, ARITHMETIC, SUMS, kernel_file!("partial_sums.cl")];
    source = |_, parameters, device| {
        let defines = Defines::new(ScalarType::F32, parameters, parameters.threads)
            .with("USES_DOUBLE", device.has_f64)
            .with("SHARE", SHARE);
        Some(defines.source("add_partial_sums", Self::TEXT))
    };
}

/// Adds up each result's `count` adjacent sums in `partial`, and writes the results to `totals`.
pub fn add(device: &Device, mut partial: Buffer, mut count: usize, totals: Memory) -> Result<()> {
    let results = partial.bytes() / SUM_BYTES / count;
    while count > 1 {
        let key = PartialSums { count: Bucket::of(count) };
        (partial, count) = device.with_plan::<PartialSums, _>(key, |plan| {
            let taken = plan.parameters.threads * SHARE;
            let groups = count.div_ceil(taken);
            let fewer = device.queue().allocate((results * groups * SUM_BYTES) as u64)?;
            let grid = Grid {
                groups: results * groups,
                scalar: ScalarType::F64,
                multiply_adds: taken,
                elements_moved: taken,
            };
            let to = if groups == 1 { totals } else { fewer.memory() };
            plan.launch(device, grid, &[&count, &groups, &partial.memory(), &to])?;
            Ok((fewer, groups))
        })?;
    }
    Ok(())
}
