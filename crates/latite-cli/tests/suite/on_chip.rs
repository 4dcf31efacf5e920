//! The kernels that are compiled for one size, which `check` meets only on a real GPU.

use latite::{ScalarType, explain, internal};

use crate::support::accelerators;

/// A team, and a workload whose batch leaves the last work-group short.
pub const EXACT_CASES: [([usize; 2], &str); 7] = [
    ([4, 2], "gesv/f32/19/7:rhs=2:row-major"),
    ([8, 1], "getrf/c64/13x9/5:step=-2"),
    ([2, 4], "posv/c32/7/9:upper:ld=9"),
    ([4, 4], "gels/f64/11x6/3"),
    ([4, 2], "getri/f32/19/7:row-major"),
    ([2, 2], "trtri/f32/9/11:unit"),
    ([2, 4], "herk/c32/5x9/5:beta=2:trans=c"),
];

pub fn overrides([rows, cols]: [usize; 2]) -> String {
    let team = format!("lane_rows={rows},on_chip.lane_cols={cols},on_chip.threads=32");
    format!("on_chip.enabled=true,on_chip.exact=true,on_chip.columns=16,on_chip.{team}")
}

#[test]
fn exact_kernels_do_a_whole_routine_in_one_launch() {
    for device in accelerators() {
        for (team, text) in EXACT_CASES {
            let workload: latite::Workload = text.parse().unwrap();
            if !device.supports(workload.scalar()) {
                assert!(!device.supports(ScalarType::F64));
                continue;
            }
            device.set_parameters(&overrides(team)).unwrap();
            let steps = explain(&device, &workload).unwrap();
            assert!(
                matches!(&steps[..], [only] if only.family == "on_chip" && only.calls == 1),
                "{steps:#?}"
            );
            let report = internal::check_workload(&device, &workload);
            assert!(report.failures.is_empty(), "on {device}: {:#?}", report.failures);
        }
    }
}

#[test]
fn a_team_that_has_its_work_group_to_itself_solves_any_size() {
    for device in accelerators() {
        let team = overrides([2, 16]).replace("exact=true", "exact=false");
        device.set_parameters(&team).unwrap();
        let report = internal::check_workload(&device, &"trsm/f32/21x19/3".parse().unwrap());
        assert!(report.failures.is_empty(), "on {device}: {:#?}", report.failures);
    }
}
