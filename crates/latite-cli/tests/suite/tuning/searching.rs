//! What a run of the tuner does and leaves behind.

use std::time::Duration;

use latite::{DeviceKind, ErrorKind, Mat, ScalarType, Tuner, Workload, explain, gemm, internal};
use serde_json::json;

use super::{Home, in_a_few_runs};
use crate::support::{accelerators, cpu, devices, finish, in_own_process, latite, posed};

#[test]
fn a_new_process_finds_each_record_and_a_tuned_size_does_not_break_a_ragged_one() {
    for device in devices() {
        let (home, name) = (Home::new(), device.name());
        let mut waiting = vec!["gemm/f32/1024", "gemm/f32/255x2048x16", "gemm/f32/64"];
        in_a_few_runs(|run| {
            home.json(&format!("tune {} --device {name} --budget {}", waiting.join(" "), 4 * run));
            waiting
                .retain(|workload| home.first_step(&name, workload)["origin"] != "user database");
            waiting.is_empty()
        });

        home.json("db export tuned.jsonl");
        device.freeze(Some(&home.path("tuned.jsonl"))).unwrap();
        let ones = |rows, cols| Mat::from_fn(&device, rows, cols, |_, _| 1.0f32).unwrap();
        let mut c = ones(65, 63);
        gemm(1.0, ones(65, 67).view(), ones(67, 63).view(), 0.0, c.view_mut()).unwrap();
        assert_eq!(c.to_vec().unwrap(), [67.0; 65 * 63]);
    }
}

#[test]
fn the_library_tunes_every_routine_and_type_in_its_own_process() {
    let home = Home::new();
    in_own_process(&[("LATITE_HOME", home.path("").to_str().unwrap())], || {
        let device = cpu();
        for routine in internal::routine_names() {
            for scalar in internal::routine_types(routine).iter().filter(|scalar| !scalar.is_half())
            {
                let workload: Workload =
                    format!("{routine}/{scalar}/70:row-major").parse().unwrap();
                in_a_few_runs(|run| {
                    let budget = Duration::from_millis(20 << run);
                    let tuner = Tuner::new(&device).workload(workload.clone(), 1).budget(budget);
                    let report = tuner.run().unwrap();
                    assert!(report.failures.is_empty(), "{:#?}", report.failures);
                    report.workloads.iter().any(|row| row.after_ms <= row.before_ms)
                });
                let steps = explain(&cpu(), &workload).unwrap();
                assert!(steps.iter().any(|step| step.origin == "user database"), "{workload}");
            }
        }
        device.freeze(None).unwrap();
        assert_eq!(Tuner::new(&device).run().unwrap_err().kind(), ErrorKind::InvalidArgument);
    });
}

#[test]
fn a_run_gives_a_table_and_a_page_and_leaves_an_overridden_family_alone() {
    let home = Home::new();
    let line = "tune gemm/f64/40 --device cpu --set slab.depth=32 --report page.html";
    let table = finish(&mut home.latite(line)).expect(0, "tuning cpu").output;
    let row: Vec<&str> = table.lines().nth(1).unwrap().split_whitespace().collect();
    assert!(row[0] == "gemm/f64/40" && row[3].parse::<f64>().unwrap() >= 1.0 && row[4] == "8");
    let page = std::fs::read_to_string(home.path("page.html")).unwrap();
    assert!(page.contains("<td>gemm/f64/40</td>") && page.matches("<circle").count() == 8);
    assert!(home.records().iter().all(|record| record["family"] == "threads"));
}

#[test]
fn a_dry_run_lists_the_ladders_and_a_mistake_is_refused_before_any_search() {
    let home = Home::new();
    let ladder = home.json("tune GEMM potrf/c32/9 --device cpu --type c32 --dry-run");
    let texts: Vec<&str> = ladder.as_array().unwrap().iter().flat_map(|w| w.as_str()).collect();
    assert!(texts[0] == "potrf/c32/9" && texts.len() > 3);
    assert!(texts[1..].iter().all(|text| text.starts_with("gemm/c32/")));
    for (line, cause) in [
        ("tune gemx", "the routines are"),
        ("tune --budget soon", "--budget"),
        ("tune --budget=-1", "--budget"),
        ("tune --report no/such/page.html", "cannot create a file in no/such"),
        ("tune --trace absent.txt", "absent.txt"),
        ("tune --json replay absent.csv", "absent.csv"),
    ] {
        finish(home.latite(line).env("LATITE_DEVICE", "cpu")).expect(2, cause);
    }
    assert_eq!(home.json("db show"), json!([]));
}

#[test]
fn a_workload_that_does_not_fit_is_named_and_the_others_are_tuned() {
    let (home, huge) = (Home::new(), "gemm/f32/2000000");
    let report = home.json(&format!("tune {huge} lacpy/f32/50 --device cpu"));
    assert!(report["skipped"][0]["workload"] == huge && report["workloads"][0]["candidates"] == 8);
    for command in ["tune", "warm"] {
        finish(&mut home.latite(&format!("{command} {huge} --device cpu"))).expect(1, huge);
    }
}

/// `latite check` runs all of them on the card that they are for, and at their own sizes.
#[test]
fn shipped_products_are_exact_with_their_primitives_emulated() {
    let emulators = accelerators().filter(|device| device.kind() == DeviceKind::OpenCl);
    for device in emulators.filter(|device| device.supports(ScalarType::F64)) {
        let device = posed(&device, "hopper,checked");
        for workload in ["gemm/f64/4097", "gemm/c32/512"] {
            let record = internal::SHIPPED.records().find(|r| r.workload == workload).unwrap();
            assert!(
                internal::product_is_exact(&device, record, |size| size.smallest() / 31).unwrap()
            );
        }
    }
}

#[test]
#[ignore = "needs LATITE_SPACES, a folder with the Auto-Tuning Association's measured spaces"]
fn the_search_comes_near_the_optimum_of_measured_spaces() {
    let folder = std::env::var("LATITE_SPACES").unwrap();
    let score = |space: &str, evaluations| {
        let file = format!("{folder}/{space}.csv");
        let line = ["tune", "replay", &file, "--evaluations", evaluations, "--json"];
        finish(&mut latite(&line)).expect(0, "").json()["fraction_of_optimum"].as_f64().unwrap()
    };
    for (spaces, least) in [
        (["gemm_RTX_2080_Ti", "gemm_RTX_3090"], [0.92, 0.96, 0.99]),
        (["convolution_A100", "convolution_MI250X"], [0.72, 0.86, 0.97]),
    ] {
        for (evaluations, least) in ["50", "100", "200"].into_iter().zip(least) {
            let mean = (score(spaces[0], evaluations) + score(spaces[1], evaluations)) / 2.0;
            assert!(mean >= least, "{mean} on {spaces:?} in {evaluations}");
        }
    }
}
