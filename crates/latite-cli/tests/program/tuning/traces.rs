//! `LATITE_TRACE`, and the commands that read it.

use std::process::Stdio;

use latite::fused::fuse;
use latite::{Step, Storage, Vector, Workload, explain, read_trace};
use latite_harness::workload::routine_names;
use serde_json::json;

use super::Home;
use crate::support::{
    accelerators, caching_simulation, cpu, finish, in_own_process, simulated, write_matrix,
};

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
    let device = accelerators().next().map_or_else(cpu, |device| simulated(&device, "laptop"));
    let choices = |workload: &Workload| {
        let choice = |step: Step| (step.family, step.key, step.calls);
        Vec::from_iter(explain(&device, workload).unwrap().into_iter().map(choice))
    };
    let layouts = ["", ":row-major", ":ld=72", ":ld=73", ":offset=1", ":row-major:ld=72"];
    let mut texts = Vec::from_iter(routine_names().iter().map(|r| format!("{r}/f32/70")));
    // These are traced as two calls, or as a product, or need f64.
    texts.retain(|text| {
        !["sv/", "r2/", "r2k/", "inverse/", "offload/", "refine/"]
            .iter()
            .any(|ending| text.contains(ending))
    });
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
    // A caller cannot choose the layout of these results.
    let has_own_results = |text: &String| {
        let spectra = ["syevd/", "sygvd/", "geev/", "gees/", "gesdd/"];
        let functions = ["expm/", "polar/", "hermitian_power/", "sqrtm/", "logm/", "sylvester/"];
        spectra.iter().chain(&functions).any(|name| text.starts_with(name))
    };
    let mut cases = Vec::from_iter(texts.extract_if(.., |text| has_own_results(text)));
    cases.extend(
        ["gesdd/f32/30x70:full", "syevd/c32/70:values-only", "sygvd/f32/70:type=3"]
            .map(String::from),
    );
    cases.extend(texts.iter().flat_map(|text| layouts.map(|layout| format!("{text}{layout}"))));
    for text in cases {
        let (workload, trace): (Workload, _) = (text.parse().unwrap(), home.path("calls.txt"));
        let mut check = home.latite(&format!("check {text} --device cpu"));
        finish(check.env("LATITE_TRACE", &trace)).expect(0, "");
        let (traced, made) = (read_trace(&trace).unwrap(), choices(&workload));
        // A call may be traced as the routine of level 3 that does all its work, as gemv is as gemm.
        let names = [workload.routine(), "gemm", "gemmt", "symm", "hemm", "trmm", "trsm"];
        match names.iter().find_map(|name| traced.iter().find(|(own, _)| own.routine() == *name)) {
            Some((own, _)) => assert_eq!(choices(own), made, "{text} was traced as {own}"),
            // Any other is traced as its steps, as gelsd is as gesdd.
            None => {
                let steps = Vec::from_iter(traced.iter().flat_map(|(step, _)| choices(step)));
                assert!(!steps.is_empty(), "{text} was not traced");
                for (family, key, _) in &steps {
                    let is_made = made.iter().any(|own| (&own.0, &own.1) == (family, key));
                    assert!(is_made, "{text} does not use {family} at {key:?}");
                }
            }
        }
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
        let mut warm = home.latite(&format!("warm --trace calls.txt --device {name} --json"));
        let warmed = finish(warm.env("LATITE_SIMULATE", caching_simulation())).expect(0, "");
        assert!(warmed.warnings() == 0 && warmed.json()["kernels_compiled"].as_u64() > Some(0));
        assert_eq!(home.json(&solve(&name))["kernels_compiled"], 0);
        assert_eq!(home.json("db show"), json!([]));
    }
}

#[test]
fn a_trace_holds_the_users_own_expression_and_the_tuner_takes_it() {
    let file = std::env::temp_dir().join(format!("latite-trace-{}", std::process::id()));
    in_own_process(&[("LATITE_TRACE", file.to_str().unwrap())], || {
        let (device, trace) = (cpu(), std::env::var("LATITE_TRACE").unwrap());
        let x = Vector::from_fn(&device, Storage::Scaled { block: 8 }, 10, |n| n as f32).unwrap();
        let mut y = Vector::<f64>::zeros(&device, Storage::Full, 50_000).unwrap();
        for factor in [2.0, 3.0] {
            let pass = fuse(|pass| {
                pass.sum(pass.update(&mut y, |y| y * factor + pass.read_at(&x, -3).cast::<f64>()))
            });
            pass.unwrap();
        }
        let calls = read_trace(trace.as_ref()).unwrap();
        let [(workload, 2)] = &calls[..] else { panic!("{calls:?}") };
        assert_eq!(
            workload.to_string(),
            "fused/f64/50000:code=vector.f64.full,vector.f32.block8.10,read.0.0,number.f64,mul.0.1,\
             read.1.-3,convert.f64.3,add.2.4,write.0.5.5,one.f64,sum.6.7"
        );

        let home = Home::new();
        std::fs::copy(&trace, home.path("calls.txt")).unwrap();
        std::fs::remove_file(&trace).unwrap();
        home.json("tune --trace calls.txt --device cpu --budget 5s");
        let steps = home.json(&format!("explain {workload} --device cpu"))["steps"].take();
        assert_eq!([&steps[0]["family"], &steps[0]["origin"]], ["blocks", "user database"]);
    });
}
