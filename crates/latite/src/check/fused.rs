//! Verifies fused passes: the named kernels, random expressions, and the reproducible mode.

use super::{Report, is_large, random_expression, random_point, shipped, turn_among_types};
use crate::workload::vectors::{self, EXPRESSION, SMALL_LENGTHS};
use crate::workload::{Instance, Operands, mix};
use crate::{Device, Result, ScalarType, Workload};

const FAMILIES: [&str; 3] = ["fused", "partial_sums", "blocks"];
/// Long enough for a thread to take several units, and for two rounds of partial sums.
const LONG: usize = 9_000_001;
/// Past the limits of 32-bit indices, in 16-bit storage: y = coordinate + x[index − 1], and its sum.
const HUGE: &str = "fused/f32/4295000001:code=vector.f32.bf16,vector.f32.bf16,read.0.-1,\
                    coordinate.1000003.251,convert.f32.1,add.0.2,write.1.3.3,sum.4.4";
const HUGE_BYTES: u64 = 64 << 30;

pub fn check(
    device: &Device,
    routine: &str,
    scalar: ScalarType,
    quick: bool,
    seed: u64,
) -> Result<Report> {
    let (mut report, (turn, types)) = (Report::default(), turn_among_types(device, scalar));
    let mut random = fastrand::Rng::with_seed(seed ^ mix(turn as u64, routine.len()));
    let (storages, is_all) = (vectors::types_of(scalar), routine == EXPRESSION);
    let has_large = !quick && is_large(device);

    for (place, name) in vectors::kernels_of(routine).enumerate() {
        // A quick check shares the kernels out among the types and their storages.
        let is_due = |storage: usize| {
            !(quick && is_all)
                || (place % types == turn && place / types % storages.len() == storage)
        };
        for (_, (stored, option)) in
            storages.iter().enumerate().filter(|(storage, _)| is_due(*storage))
        {
            let workload = format!("{name}/{stored}/{LONG}{option}").parse()?;
            report.run(device, &in_small_lengths(&workload)?, "");
            report.run(device, &Vec::from_iter(has_large.then_some(workload)), "");
        }
        if has_large {
            report.run(device, &shipped::workloads(device, name, scalar)?, "");
        }
    }
    if !is_all {
        return Ok(report);
    }

    for _ in 0..if quick { 2 } else { 24 } {
        let workloads = in_small_lengths(&random_expression::draw(scalar, &mut random)?)?;
        let overrides = random_point::draw(device, &FAMILIES, &workloads, 1, &mut random)?;
        report.run(device, &workloads, &overrides);
    }
    let length = if quick { LONG / 16 } else { LONG };
    let workload: Workload = format!("fused-xpaycDotzy/{scalar}/{length}:reproducible").parse()?;
    let repeats = repeats(device, &workload, if quick { 1 } else { 6 }, &mut random);
    report.record_exact(&format!("{workload} under random launch shapes"), repeats);
    if has_large && scalar == ScalarType::F32 && device.info().memory_bytes >= HUGE_BYTES {
        device.set_parameters("")?;
        report.run(device, &[HUGE.parse()?], "");
    }
    Ok(report)
}

fn in_small_lengths(workload: &Workload) -> Result<Vec<Workload>> {
    SMALL_LENGTHS.iter().map(|length| workload.reshaped(length)).collect()
}

/// Whether the sums under other launch shapes have the bits of those under the device's own.
fn repeats(
    device: &Device,
    workload: &Workload,
    shapes: usize,
    random: &mut fastrand::Rng,
) -> Result<bool> {
    let mut instance = Instance::new(device, workload)?;
    let mut sums = || -> Result<Vec<f64>> {
        instance.restore_all()?;
        instance.run()?;
        let Operands::Vectors(vectors) = instance.operands() else { return Ok(Vec::new()) };
        vectors.results()
    };
    device.set_parameters("")?;
    let own = sums()?;
    for _ in 0..shapes {
        random_point::draw(device, &FAMILIES, std::slice::from_ref(workload), 1, random)?;
        if sums()? != own {
            return Ok(false);
        }
    }
    Ok(!own.is_empty())
}
