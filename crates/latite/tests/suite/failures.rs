//! Injected failures: no memory, a lost device, a kernel that the driver rejects.

use latite::{Device, DeviceKind, ErrorKind, Lu, Mat, Result, ScalarType, gemm, solve};
use latite_core::ops::{FlagFailure, dispatch};
use latite_harness::check::check_workload;

use crate::support::{accelerators, cpu, devices, simulated};

/// Solves 2·I·x = 1, which is large enough to use every kernel of LU. Overrides under which a small
/// solve takes the same path on every accelerator.
const PORTABLE: &str = "on_chip.enabled=false,register_panel.enabled=false";

fn solve_halves(device: &Device) -> Result<Vec<f32>> {
    let a = Mat::from_fn(device, 40, 40, |row, col| 2.0 * f32::from(row == col))?;
    solve(a.view(), Mat::from_fn(device, 40, 1, |_, _| 1.0)?.view())?.to_vec()
}

#[test]
fn lack_of_memory_at_any_allocation_is_an_error_and_leaks_nothing() {
    for device in devices() {
        let mut outcomes = Vec::new();
        for bytes in (0..16_000).step_by(100) {
            let device = simulated(&device, &format!("memory={bytes}"));
            let outcome = solve_halves(&device);
            match &outcome {
                Ok(x) => assert_eq!(*x, [0.5; 40]),
                Err(error) => {
                    assert!(matches!(error.kind(), ErrorKind::OutOfMemory { .. }), "{error}")
                }
            }
            device.release_idle_memory();
            assert_eq!(device.queue().memory_use().reserved, 0);
            outcomes.push(outcome.is_ok());
        }
        assert!(outcomes.is_sorted() && !outcomes[0] && outcomes[outcomes.len() - 1]);
    }
}

#[test]
fn a_request_past_the_largest_allocation_names_it_and_does_no_harm() {
    for device in devices() {
        let limit = device.queue().info().largest_allocation;
        for order in [1 << 24, usize::MAX] {
            let message = Mat::<f32>::zeros(&device, order, order).unwrap_err().to_string();
            assert!(
                message.starts_with("Mat::zeros") && message.contains(&limit.to_string()),
                "{message}"
            );
        }
        assert_eq!(solve_halves(&device).unwrap(), [0.5; 40]);
    }
}

#[test]
fn a_device_lost_at_any_launch_stays_lost_and_other_queues_go_on() {
    for device in accelerators() {
        solve_halves(&device).unwrap();
        for launches in 0..device.queue().launches() {
            let doomed = simulated(&device, &format!("lost-after={launches}"));
            let earlier = Mat::<f32>::zeros(&doomed, 1, 1).unwrap();
            let errors = [
                solve_halves(&doomed).err(),
                earlier.to_vec().err(),
                doomed.synchronize().err(),
                Lu::new(earlier).err(),
            ];
            assert_eq!(errors.map(|error| error.unwrap().kind()), [ErrorKind::DeviceLost; 4]);
        }
        assert_eq!(solve_halves(&device).unwrap(), [0.5; 40]);
    }
}

#[test]
fn a_rejected_variant_gives_way_to_the_portable_one() {
    for device in accelerators().filter(|device| device.supports(ScalarType::F64)) {
        for fault in ["miscompile", "refuse"] {
            let device = simulated(&device, &format!("hopper,{fault}=gemm_tensor"));
            if device.queue().info().features.f64_mma_rows == 0 {
                continue;
            }
            device.set_parameters("gemm.variant=tensor").unwrap();
            let (a, mut c) = (
                Mat::from_slice(&device, 2, 2, &[3.0; 4]).unwrap(),
                Mat::zeros(&device, 2, 2).unwrap(),
            );
            for _ in 0..2 {
                gemm(1.0, a.view(), a.view(), 1.0, c.view_mut()).unwrap();
            }
            assert_eq!((c.to_vec().unwrap(), device.planner().fallbacks()), (vec![36.0; 4], 1));
            assert!(!check_workload(&device, &"gemm/f64/2".parse().unwrap()).failures.is_empty());
        }
    }
}

#[test]
fn a_kernel_with_no_stand_in_is_an_error_that_names_it() {
    for device in accelerators() {
        let device = simulated(&device, "miscompile=permute_rows");
        device.set_parameters(PORTABLE).unwrap();
        let error = solve_halves(&device).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Driver && error.to_string().contains("permute_rows"),
            "{error}"
        );
    }
}

#[test]
fn a_device_without_f64_refuses_it() {
    for device in accelerators().filter(|device| device.kind() == DeviceKind::OpenCl) {
        let error = Mat::<f64>::zeros(&simulated(&device, "laptop"), 1, 1).unwrap_err();
        assert!(
            error.kind() == ErrorKind::Unsupported && error.to_string().contains("no f64"),
            "{error}"
        );
    }
}

#[test]
fn an_absent_device_and_a_bad_override_are_errors() {
    let device = cpu();
    for name in ["cuda:99", "opencl:99"] {
        assert_eq!(Device::open(name).unwrap_err().kind(), ErrorKind::Unavailable);
    }
    assert_eq!(Device::open("gpu").unwrap_err().kind(), ErrorKind::InvalidArgument);
    assert_eq!(device.set_parameters("lu.leaf=3").unwrap_err().kind(), ErrorKind::InvalidArgument);
    for device in accelerators() {
        device.set_parameters(&format!("{PORTABLE},gemm.tile_rows=16,gemm.part_rows=32")).unwrap();
        let message = solve_halves(&device).unwrap_err().to_string();
        assert!(message.contains("a tile is a whole number of parts"), "{message}");
    }
}

#[test]
fn a_grid_that_has_partly_run_is_not_started_again() {
    for device in accelerators().filter(|device| device.kind() == DeviceKind::OpenCl) {
        let device = simulated(&device, "laptop,refuse-launch=1");
        device.set_parameters("on_chip.enabled=false").unwrap();
        let count = 30_000 * device.queue().info().compute_units;
        let ones = |count| Mat::batch_from_fn(&device, count, 2, 2, |_, _, _| 1f32).unwrap();
        let outcome = gemm(1.0, ones(1).view(), ones(1).view(), 1.0, ones(count).view_mut());
        assert_eq!(outcome.unwrap_err().kind(), ErrorKind::Driver);
    }
}

#[test]
fn a_queue_that_runs_out_of_memory_empties_its_siblings_pools() {
    crate::support::in_own_process(&[], || {
        for device in accelerators() {
            drop(Mat::<f32>::zeros(&device, 100, 100).unwrap());
            assert!(device.queue().memory_use().reserved > 0);
            Mat::<f32>::zeros(&simulated(&device, "memory=1000"), 100, 100).unwrap_err();
            assert_eq!(device.queue().memory_use().reserved, 0);
        }
    });
}

#[test]
fn a_vast_batch_of_empty_matrices_is_an_error_and_no_abort() {
    let empty = Mat::<f32>::batch_zeros(&cpu(), 1 << 60, 0, 0).unwrap();
    let errors = [Lu::from_factors(empty.view(), &[]).err(), empty.view().one_norm().err()];
    assert!(
        errors
            .iter()
            .all(|error| matches!(error.as_ref().unwrap().kind(), ErrorKind::OutOfMemory { .. }))
    );
}

#[test]
fn one_status_among_many_sets_the_flag_of_failure() {
    for device in devices() {
        for (failed, status) in [(0, 0), (0, 3), (40_000, -1), (70_000, i32::MIN)] {
            let of_row = |row, _| if row == failed { status } else { 0 };
            let statuses = Mat::from_fn(&device, 70_001, 1, of_row).unwrap();
            let mut flag = Mat::<i32>::zeros(&device, 1, 1).unwrap();
            dispatch(&FlagFailure, &mut [statuses.view().into(), flag.view_mut().into()]).unwrap();
            assert_eq!(flag.to_vec().unwrap(), [i32::from(status != 0)]);
        }
    }
}
