//! Candidates that really hang, crash or skip their work, on an OpenCL device that is a processor.

use std::io::Write;
use std::process::Stdio;

use latite::Device;
use latite_device::Queue;

use super::{Home, in_a_few_runs};
use crate::support::{accelerators, finish, simulation};

/// A workload whose kernel is quick to compile, and has one parameter.
const WORKLOAD: &str = "lange/f32/2000";

fn processors() -> impl Iterator<Item = Device> {
    let real = |device: &Device| Queue::simulated(device.name().parse().unwrap(), "").unwrap();
    accelerators().filter(move |device| !real(device).info().is_gpu)
}

/// Every candidate has the fault, and the incumbent has not.
fn assert_named_and_never_picked(fault: &str, reasons: &[&str]) {
    for device in processors() {
        let (home, name) = (Home::new(), device.name());
        let before = home.first_step(&name, WORKLOAD);
        let threads = before["parameters"]["threads"].as_str().unwrap();
        in_a_few_runs(|_| {
            let mut tune =
                home.latite(&format!("tune {WORKLOAD} --device {name} --budget 5s --json"));
            tune.env("LATITE_SIMULATE", simulation(&format!("{fault}={threads}")));
            let report = finish(&mut tune).expect(0, "").json();
            assert!(report["seconds"].as_f64().unwrap() < 7.0, "{report}");
            report["failures"].as_array().unwrap().iter().any(|failure| {
                let reason = failure["reason"].as_str().unwrap();
                failure["parameters"].as_str().unwrap().starts_with("column_sums.threads=")
                    && reasons.iter().any(|expected| reason.contains(expected))
            })
        });
        let after = home.first_step(&name, WORKLOAD);
        assert_eq!(after["parameters"], before["parameters"]);
        assert_eq!(after["origin"], "user database");
    }
}

#[test]
fn a_candidate_that_hangs_costs_only_time() {
    assert_named_and_never_picked("hang", &["hung", "still running"]);
}

#[test]
fn a_candidate_that_crashes_costs_only_its_worker() {
    assert_named_and_never_picked("crash", &["crashed: signal"]);
}

#[test]
fn a_candidate_that_is_fast_and_wrong_does_not_win() {
    assert_named_and_never_picked("skip", &["wrong result"]);
}

#[test]
fn a_worker_whose_device_is_lost_is_replaced() {
    for device in processors() {
        let (home, name) = (Home::new(), device.name());
        in_a_few_runs(|run| {
            let line = format!("tune {WORKLOAD} --device {name} --budget {} --json", 5 * run);
            let mut tune = home.latite(&line);
            let report = finish(tune.env("LATITE_SIMULATE", simulation("lost-after=14")))
                .expect(0, "")
                .json();
            let failures = report["failures"].as_array().unwrap().iter();
            failures.filter(|failure| failure["reason"].as_str().unwrap().contains("lost")).count()
                > 1
        });
    }
}

#[test]
fn a_worker_ends_with_its_parent_even_while_its_kernel_hangs() {
    for device in processors() {
        let home = Home::new();
        let mut worker = home.latite("worker --verbose");
        worker.env("LATITE_DEVICE", device.name()).env("LATITE_SIMULATE", simulation("hang=0"));
        let mut worker = worker.stdin(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let request = r#"{"workload": "lange/f32/9", "settled": [], "task": {"Time": []}}"#;
        writeln!(worker.stdin.as_mut().unwrap(), "{request}").unwrap();
        // It reports the kernel as it loads it, just before the launch.
        std::io::Read::read_exact(worker.stderr.as_mut().unwrap(), &mut [0]).unwrap();
        std::thread::sleep(std::time::Duration::from_secs(2));
        assert!(worker.try_wait().unwrap().is_none());
        // This closes its input, as a parent's death does.
        assert!(worker.wait().unwrap().success());
    }
}
