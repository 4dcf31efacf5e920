//! `LATITE_TRACE`, and the commands that read it.

use std::process::Stdio;

use latite::{Step, Workload, explain, internal, read_trace};
use serde_json::json;

use super::Home;
use crate::support::{accelerators, cpu, finish, posed, write_matrix};

#[test]
fn processes_share_a_trace_and_the_tuner_takes_it() {
    let home = Home::new();
    write_matrix(&home.path(""), "a.mtx", &[1.0, 2.0, 3.0, 4.0]);
    let solvers = [(); 8].map(|()| {
        let mut solve = home.latite("solve a.mtx --device cpu");
        solve.env("LATITE_TRACE", "calls.txt").stdout(Stdio::null()).spawn().unwrap()
    });
    assert!(solvers.into_iter().all(|mut solver| solver.wait().unwrap().success()));
    let calls = read_trace(&home.path("calls.txt")).unwrap();
    let factorizations = calls.iter().filter(|(workload, _)| workload.routine() == "getrf");
    let factorizations = factorizations.map(|(workload, calls)| (workload.to_string(), *calls));
    assert!(factorizations.eq([("getrf/f64/2/1".to_owned(), 8)]));

    let tuned = home.json("tune --trace calls.txt --device cpu")["workloads"].take();
    assert_eq!(tuned.as_array().unwrap().len(), calls.len());
}

#[test]
fn a_traced_call_makes_the_choices_that_the_call_made() {
    let device = accelerators().next().map_or_else(cpu, |device| posed(&device, "laptop"));
    let choices = |workload: &Workload| {
        let choice = |step: Step| (step.family, step.key, step.calls);
        Vec::from_iter(explain(&device, workload).unwrap().into_iter().map(choice))
    };
    let layouts = ["", ":row-major", ":ld=72", ":ld=73", ":offset=1", ":row-major:ld=72"];
    let mut texts = Vec::from_iter(internal::routine_names().iter().map(|r| format!("{r}/f32/70")));
    texts.retain(|text| !text.contains("sv/"));
    texts.extend(
        [
            "gemm/f32/64x32x16/3:trans=nt",
            "gemmt/c32/64x64x9:upper:trans=cn",
            "trsm/f32/68x40:right:upper:trans=t",
            "getrs/f32/68:rhs=20:trans=t",
            "potrf/f32/68:upper",
            "potrs/f32/68:rhs=4:upper",
            "lacpy/f32/68x3:trans=t",
        ]
        .map(String::from),
    );
    let home = Home::new();
    for text in texts.iter().flat_map(|text| layouts.map(|layout| format!("{text}{layout}"))) {
        let (workload, trace): (Workload, _) = (text.parse().unwrap(), home.path("calls.txt"));
        let mut check = home.latite(&format!("check {text} --device cpu"));
        finish(check.env("LATITE_TRACE", &trace)).expect(0, "");
        let traced = read_trace(&trace).unwrap();
        // A call may be traced as the routine that does its work, as gemv is as gemm.
        let (traced, _) =
            traced.iter().find(|(w, _)| w.routine() == workload.routine()).unwrap_or(&traced[0]);
        assert_eq!(choices(traced), choices(&workload), "{text} was traced as {traced}");
        std::fs::remove_file(trace).unwrap();
    }
}

#[test]
fn a_warmed_cache_holds_all_that_the_traced_program_needs() {
    for device in accelerators() {
        let (home, name) = (Home::new(), device.name());
        write_matrix(&home.path(""), "a.mtx", &[1.0, 2.0, 3.0, 4.0]);
        let solve = |device| format!("solve a.mtx --type f32 --device {device}");
        finish(home.latite(&solve("cpu")).env("LATITE_TRACE", "calls.txt")).expect(0, "");
        let warmed = home.json(&format!("warm --trace calls.txt --device {name}"));
        assert!(warmed["kernels_compiled"].as_u64() > Some(0));
        assert_eq!(home.json(&solve(&name))["kernels_compiled"], 0);
        assert_eq!(home.json("db show"), json!([]));
    }
}
