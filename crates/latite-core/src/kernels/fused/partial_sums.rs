//! Adds up the sums that the work-groups of a pass have left.

use latite_device::{Buffer, Info, Memory, Source};
use latite_tune::{Bucket, Constraint};

use super::SUM_BYTES;
use super::parameters::{ARITHMETIC, SUMS, require_whole_warps};
use crate::base::{Result, ScalarType};
use crate::kernels::launch::Grid;
use crate::kernels::source::{Defines, kernel_file};
use crate::kernels::target::{UNCONTRACTED, WARP};
use crate::kernels::{halving_from, require_group_fits};
use crate::plan::{Device, Family};

/// The sums that a thread starts with.
const SHARE: usize = 8;

pub struct PartialSums;

latite_tune::key! {
    pub struct Key {
        count: Bucket,
    }
}

latite_tune::parameters! {
    pub struct Parameters {
        threads: usize = [1, 8, 16, 32, 64, 128, 256, 512, 1024],
    }
}

impl Family for PartialSums {
    const NAME: &'static str = "partial_sums";
    const TEXT: &'static [&'static str] =
        &[UNCONTRACTED, WARP, ARITHMETIC, SUMS, kernel_file!("partial_sums.cl")];
    type Key = Key;
    type Parameters = Parameters;

    fn check(&Parameters { threads }: &Parameters, _: &Key, device: &Info) -> Constraint {
        require_whole_warps(device, threads)?;
        require_group_fits(device, threads, threads * SUM_BYTES)
    }

    fn model(_: &Key, device: &Info) -> Vec<Parameters> {
        let preferred = if device.is_gpu { 512 } else { 32 };
        halving_from(preferred).map(|threads| Parameters { threads }).collect()
    }

    fn source(parameters: &Parameters, _: &Key, device: &Info) -> Option<Source> {
        let defines = Defines::new(ScalarType::F32, parameters, parameters.threads)
            .with("USES_DOUBLE", device.has_f64)
            .with("SHARE", SHARE);
        Some(defines.source("add_partial_sums", Self::TEXT))
    }
}

/// `partial` has `count` sums for each of the results in turn.
pub fn add(device: &Device, mut partial: Buffer, mut count: usize, totals: Memory) -> Result<()> {
    let results = partial.bytes() / SUM_BYTES / count;
    while count > 1 {
        let key = Key { count: Bucket::of(count) };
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
            // SAFETY: these are the kernel's parameters, and there is room for each group's sum.
            unsafe { plan.launch(device, grid, &[&count, &groups, &partial.memory(), &to]) }?;
            Ok((fewer, groups))
        })?;
    }
    Ok(())
}
