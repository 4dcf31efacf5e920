//! What a run of the tuner does and leaves behind.

use latite::{Mat, gemm};
use serde_json::json;

use super::{Home, in_a_few_runs};
use crate::support::{devices, finish, latite};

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
fn a_run_gives_a_table_and_a_page_and_leaves_an_overridden_family_alone() {
    let home = Home::new();
    let line = "tune gemm/f64/40 --device cpu --set slab.depth=32 --report page.html";
    let table = finish(&mut home.latite(line)).expect(0, "tuning cpu").output;
    let row: Vec<&str> = table.lines().nth(4).unwrap().split_whitespace().collect();
    assert!(row[0] == "gemm/f64/40" && row[3].parse::<f64>().unwrap() >= 1.0 && row[4] == "8");
    let page = std::fs::read_to_string(home.path("page.html")).unwrap();
    assert!(page.contains("<td>gemm/f64/40</td>") && page.matches("<circle").count() == 8);
    let verdict = Vec::from_iter(table.lines().take(2));
    assert!(verdict[0].contains("got faster") && verdict[1].starts_with("Candidates tried: 8, in"));
    let before_table = page.split("<table>").next().unwrap();
    assert!(verdict.iter().all(|line| before_table.contains(line)), "{page}");
    assert!(home.records().iter().all(|record| record["family"] == "threads"));
}

#[test]
fn a_random_start_holds_until_it_is_tuned_and_what_is_not_reached_is_named() {
    let home = Home::new();
    let run = |start: &str, line: &str| finish(home.latite(line).env("LATITE_START", start));
    let origin = || {
        let plan = run("random:3", "explain lacpy/f32/50 --device cpu --json").expect(0, "");
        plan.json()["steps"][0]["origin"].take()
    };
    assert_eq!(origin(), "random start");
    let line = "tune lacpy/f32/50 --device cpu --json --budget";
    let report = run("random:3", &format!("{line} 0")).expect(0, "").json();
    assert_eq!(report["unreached"], json!(["lacpy/f32/50"]));
    let report = run("random:3", &format!("{line} 60")).expect(0, "").json();
    assert_eq!((&report["unreached"], origin()), (&json!([]), json!("user database")));
    run("random", "explain lacpy/f32/50 --device cpu").expect(2, "is not like random:7");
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
