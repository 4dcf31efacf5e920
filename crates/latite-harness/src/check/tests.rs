use std::collections::BTreeSet;

use latite_core::base::ScalarType;
use latite_core::plan::Device;
use latite_core::registry;
use latite_device::Info;

use super::{fused, paged_workloads, random_point, random_rounds};
use crate::workload::matrices::routines;

/// The families come from the registry, so a new one fails here until some case reaches it.
#[test]
fn every_parameter_of_every_family_is_drawn_for_some_case() {
    let names = |family: registry::Entry| {
        family.axes.into_iter().map(move |axis| format!("{}.{}", family.name, axis.name))
    };
    let mut missing = BTreeSet::from_iter(registry::families().into_iter().flat_map(names));
    // Each size would be one more kernel to compile.
    missing.remove(&format!("{}.exact", registry::ON_CHIP));

    let (cpu, scalar) = (Device::cpu().unwrap(), ScalarType::F64);
    // SAFETY: drawing only makes dry runs.
    let card = unsafe { cpu.dry(Info::imaginary_cuda(90)) };
    for device in [cpu, card] {
        let rounds = routines::all().flat_map(|routine| {
            let rounds = random_rounds(&device, routine, scalar, routine.variations, false);
            rounds.unwrap().into_iter().enumerate()
        });
        let on_vectors = (1, vec![fused::reproducible(scalar, false).unwrap()]);
        for (round, workloads) in rounds.chain([on_vectors]) {
            let overrides = random_point::draw(&device, &workloads, round, 0).unwrap();
            for setting in overrides.split(',') {
                missing.remove(setting.split('=').next().unwrap());
            }
        }
    }
    assert!(missing.is_empty(), "no case of `check` draws {missing:?}");
}

/// Only a CUDA card runs these, so nothing else here would notice one that is not a workload.
#[test]
fn every_variation_of_every_routine_has_its_paged_cases() {
    for routine in routines::all() {
        for scalar in routine.types() {
            for variation in routine.variations {
                let cases = paged_workloads(routine, scalar, variation);
                assert_eq!(cases.map(|all| all.len()).map_err(|error| error.to_string()), Ok(2));
            }
        }
    }
}
