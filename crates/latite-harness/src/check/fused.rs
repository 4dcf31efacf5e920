//! Verifies fused passes: the named kernels, random expressions, and the reproducible mode.

use fastrand::Rng;
use latite_core::base::{Result, ScalarType};
use latite_core::plan::Device;

use super::{
    Report, Scope, huge, is_large, place_among_types, random_expression, random_point, shipped,
};
use crate::random::mix;
use crate::workload::vectors::{self, FUSED, SMALL_LENGTHS};
use crate::workload::{Instance, Operands, Workload};

/// A length that is enough for a thread to take several units, and for two rounds of partial sums.
const LONG: usize = 9_000_001;

pub fn check(device: &Device, routine: &str, scalar: ScalarType, scope: Scope) -> Result<Report> {
    let Scope { quick, own_parameters, seed } = scope;
    let (mut report, (place, types)) = (Report::default(), place_among_types(device, scalar));
    let (storages, is_all) = (vectors::types_of(scalar), routine == FUSED);
    let has_large = !quick && is_large(device);

    for (index, name) in vectors::kernels_of(routine).enumerate().filter(|_| own_parameters) {
        // Together, the kernels share out the 16-bit storages, and in a quick check the types too.
        let is_due = |storage: usize| match (is_all, quick) {
            (false, _) => true,
            (true, false) => storage == 0 || storage == 1 + (index + place) % (storages.len() - 1),
            (true, true) => index % types == place && storage == index / types % storages.len(),
        };
        for storage in (0..storages.len()).filter(|storage| is_due(*storage)) {
            let (stored, option) = &storages[storage];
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

    if !quick && own_parameters {
        // A block makes the unit of the other vector wide.
        let option = if scalar.is_complex() { ":complex" } else { "" };
        for block in [6, 8, 24, 32] {
            let workload =
                format!("fused-copy/{scalar}/1:from=i16:block={block}{option}").parse()?;
            report.run(device, &in_small_lengths(&workload)?, "");
        }
    }
    if has_large && own_parameters {
        for (case, outcome) in huge::cases(device, routine, scalar) {
            report.record_exact(case, outcome);
        }
    }
    let Some(seed) = seed else { return Ok(report) };
    let mut random = Rng::with_seed(seed ^ mix(place as u64, routine.len()));
    for _ in 0..if quick { 2 } else { 16 } {
        let workloads = in_small_lengths(&random_expression::draw(scalar, &mut random)?)?;
        let overrides = random_point::draw(device, &workloads, 1, random.u64(..))?;
        report.run(device, &workloads, &overrides);
    }
    let workload = reproducible(scalar, quick)?;
    let repeats = repeats(device, &workload, if quick { 1 } else { 6 }, &mut random);
    report.record_exact(&format!("{workload} under random launch shapes"), repeats);
    Ok(report)
}

/// A long pass whose sums must not depend on its parameters.
pub fn reproducible(scalar: ScalarType, quick: bool) -> Result<Workload> {
    let length = if quick { LONG / 16 } else { LONG };
    format!("fused-xpaycDotzy/{scalar}/{length}:reproducible").parse()
}

fn in_small_lengths(workload: &Workload) -> Result<Vec<Workload>> {
    SMALL_LENGTHS.iter().map(|length| workload.reshaped(length)).collect()
}

/// Whether the sums under other launch shapes have the bits of those under the device's own.
fn repeats(device: &Device, workload: &Workload, shapes: usize, random: &mut Rng) -> Result<bool> {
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
        random_point::draw(device, std::slice::from_ref(workload), 1, random.u64(..))?;
        if sums()? != own {
            return Ok(false);
        }
    }
    Ok(!own.is_empty())
}
