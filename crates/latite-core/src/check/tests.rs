use std::collections::BTreeSet;

use latite_device::Info;

use super::{random_point, random_rounds};
use crate::base::ScalarType;
use crate::plan::Device;
use crate::registry;
use crate::workload::matrices::routines;

#[test]
fn random_parameters_are_drawn_for_every_family() {
    let mut missing = BTreeSet::from_iter(registry::families().iter().map(|family| family.name));
    let fused = vec!["fused-axpyNorm/f64/9000001".parse().unwrap()];
    let cpu = Device::cpu().unwrap();
    for device in [cpu.clone(), cpu.dry(Info::imaginary_cuda(90))] {
        let on_matrices = routines::ALL.iter().flat_map(|routine| {
            let about = routine.about();
            random_rounds(about, ScalarType::F64, about.variations, false).unwrap()
        });
        for workloads in on_matrices.chain([fused.clone()]) {
            let overrides = random_point::draw(&device, &workloads, 0, 0).unwrap();
            for setting in overrides.split(',') {
                missing.remove(setting.split('.').next().unwrap());
            }
        }
    }
    assert!(missing.is_empty(), "no case of `check` reaches {missing:?}");
}
