//! Decides where the budget goes: among workloads, and among the choices that one makes.

use std::collections::{BTreeMap, HashMap};
use std::time::Duration;

use latite_core::plan::Step;
use latite_device::Info;
use latite_tune::FieldValue;
use latite_tune::database::Database;

use crate::workload::Workload;

/// Less time than this on a workload mostly goes into setting it up.
const USEFUL_SHARE: Duration = Duration::from_secs(4);
/// So many workloads get their turn however short the budget is.
pub const ALWAYS_TUNED: usize = 8;
/// Of a family with many keys in one workload, only the heaviest show in its time.
const KEYS_PER_FAMILY: usize = 2;

/// Guesses at any device's rates. Only the proportions among workloads matter.
const FLOPS_PER_UNIT: f64 = 2e11;
const BYTES_PER_UNIT: f64 = 2e10;
const LAUNCH_SECONDS: f64 = 5e-6;

/// Roughly how long the device computes for.
pub fn busy_seconds(workload: &Workload, device: &Info) -> f64 {
    (workload.flops() / FLOPS_PER_UNIT).max(workload.bytes() / BYTES_PER_UNIT)
        / device.compute_units as f64
}

/// The seconds that tuning may save a workload, over all its calls. Without steps it is a guess.
///
/// The gain falls as the workload's tunables gather evaluations, so a later run turns to the others.
pub fn gain(
    workload: &Workload,
    calls: u64,
    steps: &[Step],
    device: &Info,
    known: &Database,
) -> f64 {
    let launches = steps.iter().map(|step| step.calls).sum::<usize>().max(1) as f64;
    let tried = steps
        .iter()
        .filter_map(|step| known.counterpart(&step.tunable.incumbent))
        .map(|record| record.evaluations);
    calls as f64 * (busy_seconds(workload, device) + launches * LAUNCH_SECONDS)
        / (1.0 + tried.max().unwrap_or(0) as f64).powi(2)
}

/// Sorts by gain. The sizes of one routine and type learn from each other, so each counts for
/// less than the one before.
pub fn rank(workloads: &mut [(f64, &Workload)]) {
    workloads.sort_by(|a, b| b.0.total_cmp(&a.0));
    let mut taken = HashMap::new();
    for (gain, workload) in workloads.iter_mut() {
        let place = taken.entry((workload.routine(), workload.scalar())).or_insert(0.0f64);
        *place += 1.0;
        *gain /= place.powi(2);
    }
    workloads.sort_by(|a, b| b.0.total_cmp(&a.0));
}

/// The first workload's part of what is left. Half is shared evenly, and half by gain.
pub fn share(left: Duration, gains: &[f64]) -> Duration {
    let affordable = (left.as_secs_f64() / USEFUL_SHARE.as_secs_f64()) as usize;
    let sharing = if gains.len() <= ALWAYS_TUNED {
        gains
    } else {
        &gains[..gains.len().min(affordable.max(1))]
    };
    let by_gain = sharing[0] / sharing.iter().sum::<f64>();
    left.mul_f64(
        (1.0 / sharing.len() as f64 + if by_gain.is_finite() { by_gain } else { 0.0 }) / 2.0,
    )
}

/// The steps worth tuning: kernels first, and then the algorithms above them, innermost first.
pub fn worth_tuning(mut steps: Vec<Step>) -> Vec<Step> {
    let weight = |step: &Step| {
        let size = |value: &FieldValue| {
            if let FieldValue::Size(bucket) = value { bucket.size() as f64 } else { 1.0 }
        };
        step.calls as f64 * step.tunable.incumbent.key.values().map(size).product::<f64>()
    };
    steps.retain(|step| step.origin != "override");
    steps.sort_by(|a, b| weight(b).total_cmp(&weight(a)));
    let mut taken = BTreeMap::<String, usize>::new();
    steps.retain(|step| {
        *taken.entry(step.family.clone()).and_modify(|keys| *keys += 1).or_insert(1)
            <= KEYS_PER_FAMILY
    });
    let families = latite_core::registry::families();
    steps.sort_by_key(|step| families.iter().position(|family| family.name == step.family));
    steps
}

#[cfg(test)]
mod tests {
    use latite_core::plan::Device;

    use super::*;
    use crate::explain::dry_run;

    fn steps(workload: &str) -> Vec<Step> {
        dry_run(&Device::cpu().unwrap(), Info::imaginary_cuda(90), &workload.parse().unwrap())
            .unwrap()
    }

    #[test]
    fn time_goes_to_what_is_long_frequent_and_untried() {
        let of = |text: &str, calls, known: &Database| {
            gain(&text.parse().unwrap(), calls, &steps(text), &Info::imaginary_cuda(90), known)
        };
        let (large, small, nothing) = ("gemm/f64/4096", "gemm/f64/512", Database::default());
        assert!(
            of(large, 1, &nothing) > of(small, 1, &nothing)
                && of(small, 10_000, &nothing) > of(large, 1, &nothing)
        );
        let tried = latite_tune::database::Record {
            evaluations: 100,
            ..steps(large)[0].tunable.incumbent.clone()
        };
        assert!(of(large, 1, &[tried].into_iter().collect()) < of(small, 1, &nothing));

        let minute = Duration::from_secs(60);
        assert_eq!(share(minute, &[3.0, 1.0]), minute * 5 / 8);
        assert_eq!([share(minute, &[1.0]), share(minute, &[1.0; 500])], [minute, USEFUL_SHARE]);
    }

    #[test]
    fn routines_take_turns() {
        let texts = ["gemm/f32/1000", "gemm/f32/999", "trsm/f32/1000"];
        let workloads: [Workload; 3] = texts.map(|text| text.parse().unwrap());
        let mut ranked = Vec::from_iter([10.0, 9.0, 5.0].into_iter().zip(&workloads));
        rank(&mut ranked);
        assert!(ranked.iter().map(|(_, workload)| workload.routine()).eq(["gemm", "trsm", "gemm"]));
    }

    #[test]
    fn panel_widths_are_searched_only_where_panels_are_held_in_registers() {
        let widths_searched = |steps: Vec<Step>| {
            let blocking = steps.iter().find(|step| step.family == "blocking").unwrap();
            let space = blocking.tunable.space();
            assert_eq!(
                (space.values)(&space.points[space.starts[0]]),
                blocking.tunable.incumbent.parameters
            );
            let points = space.points.iter().map(|point| (space.values)(point));
            let widths = points.map(|values| [values["leaf"].clone(), values["run"].clone()]);
            widths.collect::<std::collections::BTreeSet<_>>().len()
        };
        assert_eq!(widths_searched(steps("getrf/f64/3000")), 21);
        assert_eq!(widths_searched(steps("potrf/f64/9000")), 1);
        let on_cpu = crate::explain(&Device::cpu().unwrap(), &"geqrf/f64/300".parse().unwrap());
        assert_eq!(widths_searched(on_cpu.unwrap()), 1);
    }

    #[test]
    fn leaf_kernels_come_before_the_block_sizes_above_them() {
        let mut families: Vec<String> =
            worth_tuning(steps("getrf/f64/3000")).into_iter().map(|step| step.family).collect();
        families.dedup();
        assert_eq!(
            families,
            ["gemm", "fused_trsm", "register_panel", "pivot_rows", "permute", "lu", "blocking"]
        );
    }
}
