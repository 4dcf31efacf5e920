//! Factorizations of one large matrix: their kernels, their accuracy, and their share of the device.

mod accuracy;
mod sharing;

use latite::{Device, DeviceKind, ScalarType, explain};
use latite_harness::check::check_workload;

use crate::support::{accelerators, cpu, simulated};

/// An order that takes the device's path for large matrices, and not too long.
fn large_order(device: &Device) -> usize {
    match device.kind() {
        DeviceKind::Cuda => 1300,
        DeviceKind::Cpu => 150,
        _ => 45,
    }
}

#[track_caller]
fn assert_right(device: &Device, overrides: &str, family: &str, workloads: &[&str]) {
    device.set_parameters(overrides).unwrap();
    for workload in workloads.iter().map(|text| text.parse().unwrap()) {
        let steps = explain(device, &workload).unwrap();
        let is_used = |step: &latite::Step| step.family == family && step.origin == "override";
        assert!(steps.iter().any(is_used), "{workload}: {steps:#?}");
        let failures = check_workload(device, &workload).failures;
        assert!(failures.is_empty(), "on {device} under {overrides}: {failures:#?}");
    }
}

/// The devices that have the kernels for `sm_90`, or emulate them.
fn hoppers() -> impl Iterator<Item = Device> {
    let able = accelerators().filter(|device| device.supports(ScalarType::F64));
    let simulated = able.map(|device| simulated(&device, "hopper,checked"));
    simulated.filter(|device| device.queue().info().features.max_cluster_size > 1)
}

#[test]
fn register_panels_are_right_in_every_scope() {
    for device in hoppers() {
        // The emulation has one scope, and each of its kernels is slow to compile.
        let (scopes, threads, options): (&[_], _, &[_]) = match device.kind() {
            DeviceKind::Cuda => {
                (&["alone", "cluster", "grid"], 64, &["", ":row-major", ":step=-2", "/3"])
            }
            _ => (&["cluster"], 32, &[""]),
        };
        for (scope, options) in
            scopes.iter().flat_map(|scope| options.iter().map(move |own| (scope, own)))
        {
            let elements = if *scope == "alone" { 32 } else { 16 };
            let overrides = format!(
                "on_chip.enabled=false,gemm.variant=portable,blocking.leaf=16,blocking.panel=32,blocking.looks_ahead=true,\
                 register_panel.enabled=true,register_panel.scope={scope},register_panel.threads={threads},register_panel.elements={elements}"
            );
            let workloads =
                ["getrf/f64/90x41", "geqrf/f64/90x41"].map(|own| format!("{own}{options}"));
            assert_right(
                &device,
                &overrides,
                "register_panel",
                &workloads.each_ref().map(String::as_str),
            );
        }
    }
}

#[test]
fn cholesky_is_right_in_tiles() {
    for device in hoppers() {
        let overrides = "on_chip.enabled=false,cholesky_tiles.enabled=true,cholesky_tiles.side=32";
        let workloads = ["potrf/c64/32", "potrf/c64/75/2", "potrf/c64/129"];
        assert_right(&device, overrides, "cholesky_tiles", &workloads);
    }
}

#[test]
fn a_tall_matrix_gets_its_own_reflectors_from_those_of_its_chunks() {
    let workloads = ["geqrf/f64/1000x7", "geqrf/c32/515x16:row-major", "gels/c64/3000x5:step=-1"];
    let cuda = accelerators().filter(|device| device.kind() == DeviceKind::Cuda);
    for device in cuda.chain([cpu()]) {
        assert_right(&device, "on_chip.enabled=false,tall.chunk=32", "tall", &workloads);
    }
}
