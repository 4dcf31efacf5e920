//! Latite in someone else's process: threads, forks and signal handlers.

use latite::{Device, DeviceKind, ErrorKind, Mat, Result, solve};

use crate::support::{cpu, device_names, devices, in_own_process};

/// Solves 4·I·x = 2, and says whether the result is right.
fn solves(device: &Device, order: usize) -> Result<bool> {
    let a = Mat::from_fn(device, order, order, |row, col| 4.0 * f32::from(row == col))?;
    let x = solve(a.view(), Mat::from_fn(device, order, 1, |_, _| 2.0)?.view())?;
    Ok(x.to_vec()?.iter().all(|x| *x == 0.5))
}

/// An order that is large enough for `cpu` to use its threads.
const THREADED: usize = 400;

#[test]
fn after_a_fork_cpu_works_and_a_gpu_is_an_error() {
    in_own_process(&[], || {
        let devices: Vec<Device> = devices().collect();
        let matrices: Vec<Mat<f32>> =
            devices.iter().map(|device| Mat::zeros(device, 1, 1).unwrap()).collect();
        assert!(devices.iter().all(|device| solves(device, THREADED).unwrap()));

        // SAFETY: the child runs only Latite, and ends without the parent's exit handlers.
        let child = unsafe { libc::fork() };
        if child == 0 {
            // SAFETY: it turns a hang into a failure.
            unsafe { libc::alarm(30) };
            let behaves = |device: &Device| {
                let outcomes = [
                    solves(device, THREADED),
                    Device::open(&device.name()).and_then(|new| solves(&new, THREADED)),
                ];
                outcomes.iter().all(|outcome| match outcome {
                    Ok(is_right) => *is_right && device.kind() == DeviceKind::Cpu,
                    Err(error) => {
                        error.kind() == ErrorKind::Unavailable && device.kind() != DeviceKind::Cpu
                    }
                })
            };
            let all_behave = devices.iter().all(behaves);
            drop((matrices, devices));
            // SAFETY: as above.
            unsafe { libc::_exit(i32::from(!all_behave)) };
        }
        let mut status = -1;
        // SAFETY: the child is ours.
        unsafe { libc::waitpid(child, &mut status, 0) };
        assert_eq!(status, 0);
        assert!(devices.iter().all(|device| solves(device, THREADED).unwrap()));
    });
}

#[test]
fn signal_handlers_are_left_as_they_were() {
    in_own_process(&[], || {
        let handler = |signal| {
            // SAFETY: zeroes are a valid `sigaction`, and with no new action the call only reads.
            unsafe {
                let mut action: libc::sigaction = std::mem::zeroed();
                libc::sigaction(signal, std::ptr::null(), &mut action);
                action.sa_sigaction
            }
        };
        let before: Vec<_> = (1..32).map(handler).collect();
        assert!(devices().all(|device| solves(&device, 3).unwrap()));
        assert_eq!((1..32).map(handler).collect::<Vec<_>>(), before);
    });
}

#[test]
fn eight_threads_start_on_an_empty_cache_and_a_device_opens_again() {
    let home = tempfile::tempdir().unwrap();
    in_own_process(&[("LATITE_HOME", home.path().to_str().unwrap())], || {
        for name in device_names() {
            let shared = Device::open(name).unwrap();
            std::thread::scope(|scope| {
                for thread in 0..8 {
                    let shared = &shared;
                    scope.spawn(move || {
                        let own = Device::open(name).unwrap();
                        assert!((0..20).all(|round| solves([&own, shared][round % 2], 2 + thread).unwrap()));
                    });
                }
            });
            drop(shared);
            assert!(solves(&Device::open(name).unwrap(), 5).unwrap());
        }
    });
}

#[cfg(target_os = "linux")]
mod threads {
    use super::*;

    fn count() -> usize {
        std::fs::read_dir("/proc/self/task").unwrap().count()
    }

    fn started_by(order: usize) -> usize {
        let before = count();
        assert!(solves(&cpu(), order).unwrap());
        count() - before
    }

    #[test]
    fn a_small_call_starts_no_thread_and_no_driver() {
        in_own_process(&[("LATITE_NUM_THREADS", "2"), ("OMP_NUM_THREADS", "1")], || {
            assert_eq!(started_by(20), 0);
            let loaded = std::fs::read_to_string("/proc/self/maps").unwrap();
            assert!(!loaded.contains("libOpenCL") && !loaded.contains("libcuda"));
            let has_cores = std::thread::available_parallelism().unwrap().get() > 1;
            assert_eq!(started_by(THREADED), if has_cores { 2 } else { 0 });
        });
    }

    #[test]
    fn openmps_limit_holds_when_latite_has_none() {
        in_own_process(&[("LATITE_NUM_THREADS", ""), ("OMP_NUM_THREADS", "1,4")], || {
            assert_eq!(started_by(THREADED), 0)
        });
    }
}
