//! Workloads under chosen parameters. The program `check` beside this one has every routine's cases.

use latite::{Device, DeviceKind, Mat, ScalarType, Step, Workload, c64, explain, gemm};
use latite_harness::check::check_workload;
use latite_harness::oracle::ACCURACY_LIMIT;
use latite_harness::workload::{Instance, routine_names, routine_types};

use crate::support::{accelerators, bits, cpu, devices, random_values, simulated, upload};

fn assert_right(device: &Device, workload: &str) {
    let report = check_workload(device, &workload.parse().unwrap());
    assert!(report.failures.is_empty(), "on {device}: {:#?}", report.failures);
}

#[test]
fn the_tensor_variant_is_right_with_its_primitives_emulated() {
    let emulators = devices().filter(|device| device.kind() == DeviceKind::OpenCl);
    for device in emulators.filter(|device| device.supports(ScalarType::F64)) {
        let steps =
            explain(&simulated(&device, "hopper"), &"gemm/f32/64".parse().unwrap()).unwrap();
        assert_eq!(steps[0].kernel.as_deref(), Some("gemm_tensor"));
        assert_right(
            &simulated(&device, "hopper"),
            "gemmt/f64/131x131x40:trans=nc:ld=272:upper:beta=1",
        );
        let hopper = simulated(&device, "hopper");
        hopper.set_parameters("on_chip.enabled=false").unwrap();
        // Seven warps do not share out a slab evenly.
        for (batch, rows) in
            [("gemm/f64/129x131x9/400:beta=1", "48"), ("gemm/f64/101x110x19/400", "112")]
        {
            let steps = explain(&hopper, &batch.parse().unwrap()).unwrap();
            assert!(steps[1].parameters.contains(&("tile_rows".into(), rows.into())), "{steps:#?}");
            assert_right(&hopper, batch);
        }
    }
}

#[test]
fn a_solve_in_strips_is_right_with_its_primitives_emulated() {
    for device in accelerators().filter(|device| device.supports(ScalarType::F64)) {
        let device = simulated(&device, "hopper,checked");
        device
            .set_parameters("fused_trsm.enabled=true,fused_trsm.columns=24,fused_trsm.threads=64")
            .unwrap();
        for options in
            ["c64/90x25/2:upper:trans=c:alpha=2-i", "c64/9x81:right:unit", "f32/96x50:row-major"]
        {
            assert_right(&device, &format!("trsm/{options}"));
        }
    }
}

#[test]
fn threads_share_a_matrix_and_a_batch_without_gaps() {
    let device = cpu();
    device.set_parameters("threads.grain=1").unwrap();
    for routine in routine_names() {
        let scalar = if routine == "refine" { "c64" } else { "c32" };
        for shape in ["1", "9", "70", "17/3", "150:row-major"] {
            assert_right(&device, &format!("{routine}/{scalar}/{shape}"));
        }
    }
}

#[test]
fn a_triangular_product_on_cpu_stays_in_its_triangle_at_every_order() {
    let device = cpu();
    for (order, scalar) in (1..=50).flat_map(|n| ScalarType::ALL.iter().map(move |s| (n, s))) {
        for options in [":lower", ":upper:beta=1"] {
            assert_right(&device, &format!("gemmt/{scalar}/{order}x{order}x3{options}"));
        }
    }
}

#[test]
fn every_routine_has_a_parameter_and_an_override_changes_what_runs() {
    for device in devices() {
        for (routine, scalar) in
            routine_names().iter().flat_map(|r| routine_types(r).into_iter().map(move |s| (r, s)))
        {
            let workload: Workload = format!("{routine}/{scalar}/100").parse().unwrap();
            device.set_parameters("").unwrap();
            let Ok(steps) = explain(&device, &workload) else {
                assert!(!device.supports(scalar));
                continue;
            };
            assert!(steps.iter().all(|step| step.origin != "override" && step.calls > 0));
            let can_change = |(place, old): (usize, &Step)| {
                let changes = old
                    .parameters
                    .iter()
                    .flat_map(|(name, _)| ["1", "16", "64"].map(|value| (name, value)));
                let mut changed = changes.filter_map(|(name, value)| {
                    device.set_parameters(&format!("{}.{name}={value}", old.family)).ok()?;
                    explain(&device, &workload).ok()?.into_iter().nth(place)
                });
                changed.any(|step| step.origin == "override" && step.parameters != old.parameters)
            };
            assert!(steps.iter().enumerate().any(can_change), "{workload} on {device}");
        }
    }
}

#[test]
fn work_is_split_where_there_may_be_a_watchdog() {
    for device in accelerators().filter(|device| device.kind() == DeviceKind::OpenCl) {
        let device = simulated(&device, "laptop");
        let launches = |workload: &str| {
            let before = device.queue().launches();
            assert_right(&device, workload);
            device.queue().launches() - before
        };
        assert_eq!(launches("gemm/f32/4x4x64"), 1);
        // One tile would take too long, so the inner dimension is cut.
        assert!(launches("gemm/f32/4x4x1000000:beta=2") > 1);
        let many_tiles = 30_000 * device.queue().info().compute_units;
        let on_chip =
            "on_chip.exact=false,on_chip.thread_rows=32,on_chip.thread_cols=1,on_chip.threads=32";
        for tier in ["on_chip.enabled=false", on_chip] {
            device.set_parameters(tier).unwrap();
            assert!(launches(&format!("gemm/f32/2x4x1/{many_tiles}")) > 1, "{tier}");
        }
    }
}

#[test]
fn a_warm_call_takes_nothing_from_the_driver_and_is_repeatable() {
    for device in accelerators() {
        let mut instance = Instance::new(&device, &"gesv/f32/70".parse().unwrap()).unwrap();
        let mut run = || (instance.verify().unwrap(), device.queue().memory_use().allocations);
        let first = run();
        assert!(first.0 < ACCURACY_LIMIT);
        assert_eq!([run(), run()], [first; 2]);
    }
}

#[test]
fn a_column_of_a_small_product_on_cpu_has_the_same_bits_alone() {
    let device = cpu();
    let [a, b] = [1, 2].map(|seed| upload::<c64>(&device, 9, &random_values::<c64>(81, seed)));
    let first_column = |cols| {
        let mut c = Mat::zeros(&device, 9, cols).unwrap();
        gemm(c64::ONE, a.adjoint(), b.view().block(.., ..cols).unwrap(), c64::ZERO, c.view_mut())
            .unwrap();
        bits(c.view().block(.., ..1).unwrap())
    };
    assert_eq!(first_column(1), first_column(9));
}

#[test]
fn a_wide_product_on_cpu_is_right_where_it_copies_b() {
    for options in [
        "gemm/c32/97x500x270:trans=nc",
        "gemmt/c64/700x700x9:trans=nc",
        "gemmt/f32/700x700x300:trans=nt:upper:beta=2",
    ] {
        assert_right(&cpu(), options);
    }
}
