//! The database: its commands, kills and tuners side by side.

use std::fs;
use std::process::Stdio;

use serde_json::{Value, json};

use super::Home;
use crate::support::{Finished, finish};

const WORKLOAD: &str = "lacpy/f32/50";
const HEADER: &str = r#"{"format":"latite-tuning","version":1}"#;

/// A home with one record, which is also returned.
fn tuned() -> (Home, Value) {
    let home = Home::new();
    home.json(&format!("tune {WORKLOAD} --device cpu"));
    let record = home.json("db export")[0].take();
    (home, record)
}

fn with(record: &Value, field: &str, value: Value) -> Value {
    let mut changed = record.clone();
    changed[field] = value;
    changed
}

fn write(home: &Home, name: &str, records: impl IntoIterator<Item = Value>) {
    let lines: String = records.into_iter().map(|record| format!("{record}\n")).collect();
    fs::write(home.path(name), format!("{HEADER}\n{lines}")).unwrap();
}

fn extensions(home: &Home) -> Vec<String> {
    let files = fs::read_dir(home.path("tuning")).into_iter().flatten().flatten();
    files.map(|file| file.path().extension().unwrap().display().to_string()).collect()
}

#[test]
fn records_travel_by_export_and_import_and_are_pruned() {
    let ((home, record), other) = (tuned(), Home::new());
    home.json(&format!("db export {}", other.path("a.jsonl").display()));
    assert_eq!(other.json("db import a.jsonl"), json!({ "imported": 1 }));
    assert_eq!(other.first_step("cpu", WORKLOAD), home.first_step("cpu", WORKLOAD));

    let stale = with(&with(&record, "kernel", json!("older")), "parameters", json!({"grain": "1"}));
    write(&other, "b.jsonl", [stale, with(&record, "family", json!("of_a_later_release"))]);
    finish(&mut other.latite("db import b.jsonl")).expect(0, "kept but ignored");
    let step = other.first_step("cpu", WORKLOAD);
    assert!(step["origin"] == "user database, stale" && step["parameters"]["grain"] == "1");
    let states = other.records().into_iter().map(|mut record| record["state"].take());
    assert!(states.eq(["ignored", "stale"]));

    assert_eq!((other.json("db prune"), extensions(&other).len()), (json!({ "kept": 2 }), 1));
    assert_eq!(other.json("db prune --stale"), json!({ "kept": 0 }));
    assert_eq!(other.first_step("cpu", WORKLOAD)["origin"], "cost model");
}

#[test]
fn a_bad_file_is_refused_whole_and_a_damaged_database_costs_one_warning() {
    let (home, record) = tuned();
    let good = with(&record, "family", json!("copy"));
    write(&home, "bad.jsonl", [good, with(&record, "ms", json!("fast"))]);
    fs::File::create(home.path("huge.jsonl")).unwrap().set_len(1 << 34).unwrap();
    fs::write(home.path("newer.jsonl"), HEADER.replace('1', "2")).unwrap();
    for (file, cause) in
        [("bad", ":3: "), ("huge", ": it is larger"), ("newer", ":1: format version 2")]
    {
        let line = format!("db import {file}.jsonl");
        finish(&mut home.latite(&line)).expect(2, &format!("{file}.jsonl{cause}"));
    }
    assert_eq!(home.records().len(), 1);

    for file in ["bad.jsonl", "newer.jsonl"] {
        fs::copy(home.path(file), home.path("tuning").join(file)).unwrap();
    }
    for line in [&format!("check {WORKLOAD} --device cpu"), "db prune"] {
        assert_eq!(finish(&mut home.latite(line)).expect(0, "").warnings(), 1);
    }
    assert!(["tuning/bad.jsonl", "tuning/newer.jsonl"].iter().all(|file| home.path(file).exists()));
}

#[test]
fn frozen_parameters_ignore_what_is_tuned() {
    let (home, record) = tuned();
    write(&home, "frozen.jsonl", [with(&record, "parameters", json!({"grain": "1"}))]);
    let frozen = |value, line: &str| finish(home.latite(line).env("LATITE_FREEZE", value));
    let explain = format!("explain {WORKLOAD} --device cpu --json");
    assert_eq!(frozen("model", &explain).json()["steps"][0]["origin"], "cost model");
    assert_eq!(frozen("frozen.jsonl", &explain).json()["steps"][0]["parameters"]["grain"], "1");
    frozen("absent.jsonl", &explain).expect(2, "absent.jsonl");
    frozen("model", "tune --device cpu").expect(2, "frozen");
}

#[test]
fn a_kill_during_a_write_loses_nothing() {
    let (home, record) = tuned();
    write(&home, "many.jsonl", (0..20_000).map(|n| with(&record, "key", json!({ "n": n }))));
    // A kill that came too late to leave a draft behind has proved nothing.
    let was_cut_short = (0..50).any(|_| {
        let mut import = home.latite("db import many.jsonl").stdout(Stdio::null()).spawn().unwrap();
        let has_draft = || extensions(&home).contains(&"part".into());
        while !has_draft() && import.try_wait().unwrap().is_none() {}
        import.kill().unwrap();
        import.wait().unwrap();
        let count = home.json("db prune")["kept"].take();
        assert!(count == 1 || count == 20_001, "{count}");
        has_draft()
    });
    assert!(was_cut_short && home.first_step("cpu", WORKLOAD)["origin"] == "user database");
}

#[test]
fn a_killed_tuner_keeps_what_it_found_and_the_next_goes_on() {
    let home = Home::new();
    let evaluations = || {
        let records = home.records();
        let slab = records.iter().find(|record| record["family"] == "slab");
        slab.map_or(0, |record| record["evaluations"].as_u64().unwrap())
    };
    let mut so_far = 0;
    for _ in 0..2 {
        let mut tuner = home.latite("tune gemm/f64/700 --device cpu --budget 10m");
        let mut tuner = tuner.stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        // A run that began again from nothing would count from 1.
        while evaluations() < so_far + 3 {
            assert!(evaluations() >= so_far);
        }
        tuner.kill().unwrap();
        // The worker shares its standard error, so this returns only once that has ended too.
        tuner.wait_with_output().unwrap();
        assert!(evaluations() >= so_far + 3);
        so_far = evaluations();
    }
}

#[test]
fn four_tuners_at_once_lose_no_record() {
    let home = Home::new();
    let workloads = |scalar| [4, 20, 100].map(|order| format!("lacpy/{scalar}/{order}"));
    let scalars = ["f32", "f64", "c32", "c64"];
    let tuners = scalars.map(|scalar| {
        let mut tuner = home.latite(&format!("tune {} --device cpu", workloads(scalar).join(" ")));
        tuner.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    });
    for tuner in tuners {
        home.json("db prune");
        Finished::from(tuner.wait_with_output().unwrap()).expect(0, "");
    }
    let records = home.records();
    for workload in scalars.into_iter().flat_map(workloads) {
        let record = records.iter().find(|record| record["workload"] == workload);
        assert_eq!(record.unwrap()["evaluations"], 8, "{workload}");
    }
}
