//! `latite devices`, `check`, `bench` and `explain`.

use serde_json::Value;

use crate::support::{accelerators, device_names, finish, latite};

#[test]
fn devices_are_listed_and_an_absent_back_end_says_why() {
    let listed = finish(&mut latite(&["devices", "--json"])).expect(0, "").json();
    let entries = listed.as_array().unwrap();
    assert!(
        device_names().iter().all(|name| entries.iter().any(|entry| entry["device"] == **name))
    );
    for kind in ["cuda", "opencl", "cpu"] {
        let entry = entries.iter().find(|entry| entry["kind"] == kind).unwrap();
        assert_eq!(entry["available"] == true, entry["reason"].is_null());
    }
}

#[test]
fn check_reports_each_routine_and_type_and_fails_with_the_device() {
    let rows = finish(&mut latite(&["check", "potrf", "gemm/c32/5", "--device", "cpu", "--json"]))
        .expect(0, "")
        .json();
    let summary = |row: &Value| {
        format!("{} {} {}", row["routine"], row["type"], row["passed"]).replace('"', "")
    };
    let summaries: Vec<String> = rows.as_array().unwrap().iter().map(summary).collect();
    assert_eq!(
        summaries,
        ["potrf f32 true", "potrf f64 true", "potrf c32 true", "potrf c64 true", "gemm c32 true"]
    );
    finish(&mut latite(&["check", "dgemm"])).expect(2, "not a routine");
    for device in accelerators() {
        let mut command = latite(&["check", "lange/f32/3", "--device", &device.name()]);
        assert!(
            finish(command.env("LATITE_SIMULATE", "lost-after=0"))
                .expect(1, "failed")
                .output
                .contains("lost")
        );
    }
}

#[test]
fn check_runs_the_staged_cases_under_the_callers_overrides() {
    // No such chunk fits this memory, so each case that has the override fails.
    let mut command = latite(&["check", "lacpy", "--type", "f32", "--device", "cpu"]);
    command.args(["--set", "staging.chunk_bytes=268435456"]);
    let outcome = finish(command.env("LATITE_SIMULATE", "memory=16777216")).expect(1, "failed");
    assert!(outcome.output.contains(":mixed: lacpy: on cpu"), "{}", outcome.output);
}

#[test]
fn bench_prints_one_object_for_each_workload() {
    let workloads = ["gemm/f32/40x30x20/2", "getrs/f32/20:rhs=3"];
    for name in device_names() {
        let rows = finish(latite(&["bench", "--json", "--device", name]).args(workloads))
            .expect(0, "")
            .json();
        assert_eq!(rows.as_array().unwrap().len(), 2);
        for (row, workload) in rows.as_array().unwrap().iter().zip(workloads) {
            assert!(
                row["workload"] == workload && row["device"] == **name && row.get("peer").is_none()
            );
            assert!(
                ["ms", "floor_ms", "host_ms"]
                    .iter()
                    .all(|field| row[field].as_f64().unwrap() > 0.0)
            );
            assert!(row["residual"].as_f64().unwrap() < 30.0);
        }
    }
    finish(&mut latite(&["bench", "gemm/f64/4", "--type", "f32"])).expect(2, "contradicts");
}

#[test]
#[ignore = "needs OpenBLAS, CLBlast and an OpenCL device"]
fn a_peer_gives_its_version_and_takes_its_workspace() {
    let row = |device, workload| {
        let line = ["bench", "--peers", "--json", "--device", device, workload];
        finish(&mut latite(&line)).expect(0, "").json()[0].take()
    };
    let openblas = row("cpu", "gemm/f32/4");
    let parts = openblas["peer_version"].as_str().unwrap().split('.');
    assert_eq!(parts.flat_map(str::parse::<u32>).count(), 3, "{openblas}");
    // A product this large pads its operands in the workspace. A wrong result would have no peer.
    let clblast = row("opencl:0", "gemm/f32/901x903x899:trans=tn:beta=1");
    assert!(clblast["peer"] == "CLBlast" && clblast["peer_version"].is_null(), "{clblast}");
}

#[test]
fn explain_needs_no_memory_and_shows_where_a_value_came_from() {
    let mut command = latite(&[
        "explain",
        "potrf/f64/4096/100",
        "--device",
        "cpu",
        "--json",
        "--set",
        "trsm.leaf=8",
    ]);
    command.env("LATITE_SET", "cholesky.leaf=64,trsm.leaf=16").env("LATITE_SIMULATE", "checked");
    let explanation = finish(&mut command).expect(0, "").json();
    let step = |family: &str| {
        explanation["steps"]
            .as_array()
            .unwrap()
            .iter()
            .find(|step| step["family"] == family)
            .unwrap()
    };
    assert!(
        step("cholesky")["parameters"]["leaf"] == "64" && step("trsm")["parameters"]["leaf"] == "8"
    );
    assert!(step("cholesky")["origin"] == "override" && step("threads")["origin"] == "cost model");
}

#[test]
fn bench_draws_a_panel_for_each_sweep() {
    let folder = tempfile::tempdir().unwrap();
    let line =
        "bench --device cpu getrf/f32/8/50 getrf/f32/4/99 getrf/f32/0 potrf/f32/5:upper --plot";
    let bench =
        |file| finish(latite(&Vec::from_iter(line.split(' '))).arg(folder.path().join(file)));
    bench("sweep.svg").expect(0, "");
    let svg = std::fs::read_to_string(folder.path().join("sweep.svg")).unwrap();
    assert!(svg.contains("getrf/f32 on cpu") && svg.contains("potrf/f32:upper on cpu"));
    // Each workload that is not empty has a dot for its time, and one for its floor.
    assert_eq!(svg.matches("<circle").count(), 6);
    assert!(bench("no/sweep.svg").expect(2, "cannot create").output.is_empty());
}
