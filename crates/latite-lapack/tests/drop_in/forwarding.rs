//! Programs that have a BLAS of their own, handlers of bad arguments, traps, or little memory.

use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::{accelerators, command, compile, finish, library};

type Variable<'a> = (&'a str, &'a str);

const OPENBLAS: &str = "-l:libopenblas.so.0";
const ON_CPU: Variable = ("LATITE_DEVICE", "cpu");
const NO_SUCH_DEVICE: Variable = ("LATITE_DEVICE", "opencl:99");
const STANDALONE: Variable = ("LATITE_STANDALONE", "1");
/// PoCL is then the best device, and has no `f64`.
const SIMULATED_GPU: Variable = ("LATITE_SIMULATE", "laptop,uncached");
const LOW_CROSS_OVER: Variable = ("LATITE_SET", "offload.order=128");

/// A build of `runner.c`, which calls the functions of `scenarios.c` that it is told to.
struct Program {
    folder: TempDir,
    path: PathBuf,
}

impl Program {
    /// `libraries` are linked in this order. One whose name ends in `.c` is built first.
    fn linking(libraries: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let own = Self { path: folder.path().join("runner"), folder };
        let built = Vec::from_iter(libraries.iter().map(|&name| match name.ends_with(".c") {
            true => own.module(name, &[]),
            false => name.into(),
        }));
        let flags = built.iter().map(String::as_str).chain(["-Wl,--allow-shlib-undefined"]);
        compile("runner.c", &own.path, flags);
        own
    }

    fn over_openblas() -> Self {
        Self::linking(&["scenarios.c", OPENBLAS])
    }

    /// Builds a shared library, and gives its path.
    fn module(&self, source: &str, libraries: &[&str]) -> String {
        let path = self.folder.path().join(source).with_extension("so");
        compile(source, &path, ["-shared", "-fPIC", "-lm"].iter().chain(libraries).copied());
        path.display().to_string()
    }

    /// Its output and its errors, with Latite preloaded.
    #[track_caller]
    fn run(&self, steps: &[&str], variables: &[Variable]) -> [String; 2] {
        let mut program = command(&self.path);
        program.env("LD_PRELOAD", library()).env("OPENBLAS_NUM_THREADS", "1");
        finish(
            program.env("LATITE_SIMULATE", "uncached").envs(variables.iter().copied()).args(steps),
        )
    }

    /// Requires this output, and gives the errors.
    #[track_caller]
    fn expect(&self, steps: &[&str], variables: &[Variable], expected: &str) -> String {
        let [printed, said] = self.run(steps, variables);
        assert_eq!(printed.trim_end(), expected.trim_end(), "{variables:?}: {said}");
        said
    }

    /// Requires the output that it has without Latite, and gives the errors.
    #[track_caller]
    fn expect_no_change(&self, steps: &[&str], variables: &[Variable]) -> String {
        self.expect(steps, variables, &self.run(steps, &[("LD_PRELOAD", "")])[0])
    }
}

#[track_caller]
fn assert_only_forwards(said: &str, symbols: &[&str]) {
    let is_forwarded = |symbol| said.contains(&format!("latite: {symbol} is forwarded to /"));
    assert!(symbols.iter().all(is_forwarded) && !said.contains("runs on"), "{said}");
}

#[test]
#[ignore = "needs a C compiler and OpenBLAS"]
fn small_calls_are_forwarded_before_any_device_is_opened() {
    // With this variable, to open any device is an error.
    let unopenable = [("LATITE_FREEZE", "/no/such/file")];
    let program = Program::over_openblas();
    let said = program.expect_no_change(&["small_problems"], &unopenable);
    assert_only_forwards(&said, &["ddot_", "dger_", "dtbsv_", "dgehrd_", "dsytrd_"]);
    assert!(!said.contains("warning"), "{said}");
    assert!(program.expect_no_change(&["product"], &unopenable).contains("warning"));
}

#[test]
#[ignore = "needs a C compiler"]
fn a_forwarded_call_keeps_its_arguments_and_the_lengths_of_its_strings() {
    let expected = [1, 1, 200, 200].map(|order| format!("No,Transpose,{order},1 ")).concat();
    let program = Program::linking(&["scenarios.c", "mock.c"]);
    for variables in [&[][..], &[NO_SUCH_DEVICE]] {
        program.expect(&["long_options"], variables, &expected);
    }
}

#[test]
#[ignore = "needs a C compiler and OpenBLAS"]
fn queries_and_what_latite_would_reject_are_forwarded_from_every_device() {
    let program = Program::over_openblas();
    program.expect(&["extensions"], &[], "4-6i 10");
    for device in ["".into(), "cpu".into()].into_iter().chain(accelerators()) {
        let variables = [("LATITE_DEVICE", device.as_str()), LOW_CROSS_OVER];
        let said = program.expect_no_change(&["extensions", "workspace"], &variables);
        assert_only_forwards(&said, &["cblas_zgemm", "dgemm_", "dgesdd_"]);
    }
}

#[test]
#[ignore = "needs a C compiler and OpenBLAS"]
fn a_library_that_is_opened_privately_or_late_is_found_and_kept() {
    let program = Program::linking(&[]);
    let module = program.module("scenarios.c", &[OPENBLAS]);
    let said = program.expect_no_change(&[&module, "small_problems", "product"], &[]);
    assert_only_forwards(&said, &["ddot_", "dgehrd_", "cblas_sgemm"]);

    let program = Program::linking(&["scenarios.c"]);
    let mock = program.module("mock.c", &[]);
    program.expect(&["dot", &mock, "dot", "close", "dot"], &[], "30 -1 -1");
}

#[test]
#[ignore = "needs a C compiler"]
fn a_private_module_that_links_latite_is_not_taken_for_another_library() {
    let program = Program::linking(&[]);
    let module = program.module("scenarios.c", &[library().to_str().unwrap()]);
    for preload in [library().to_str().unwrap(), ""] {
        let said = program.expect(&[&module, "dot"], &[("LD_PRELOAD", preload)], "30");
        assert!(said.contains("ddot_ runs on cpu"), "{said}");
    }
}

#[test]
#[ignore = "needs a C compiler and LATITE_NETLIB, the folder of the reference BLAS"]
fn a_cblas_that_calls_fortran_comes_back_and_goes_on() {
    let reference = Path::new(&std::env::var("LATITE_NETLIB").unwrap()).join("libblas.so.3");
    let program = Program::linking(&["scenarios.c", reference.to_str().unwrap()]);
    let path = ("LD_LIBRARY_PATH", reference.parent().unwrap().to_str().unwrap());
    let said = program.expect(&["product"], &[path], "801 801");
    assert_only_forwards(&said, &["cblas_sgemm", "sgemm_"]);
}

#[test]
#[ignore = "needs a C compiler and OpenBLAS"]
fn a_large_call_is_forwarded_unless_a_gpu_completes_it() {
    let program = Program::over_openblas();
    let run = |variables: &[Variable]| {
        program.expect_no_change(&["product", "product", "forked_product"], variables)
    };
    assert!(run(&[ON_CPU]).contains("cblas_sgemm runs on cpu"));
    assert_only_forwards(&run(&[SIMULATED_GPU]), &["cblas_sgemm"]);
    assert_only_forwards(&run(&[NO_SUCH_DEVICE]), &["cblas_sgemm"]);

    if latite::Device::best().unwrap().kind() == latite::DeviceKind::Cpu {
        assert_only_forwards(&run(&[LOW_CROSS_OVER]), &["cblas_sgemm"]);
    }
    if !accelerators().is_empty() {
        // The child of the fork cannot use its parent's GPU.
        let said = run(&[LOW_CROSS_OVER, SIMULATED_GPU]);
        assert!(said.contains("cblas_sgemm runs on") && !said.contains("on cpu"), "{said}");
        assert!(said.contains("cblas_sgemm is forwarded"), "{said}");
        for simulation in ["laptop,uncached,lost-after=0", "laptop,uncached,memory=100000"] {
            let said = run(&[LOW_CROSS_OVER, ("LATITE_SIMULATE", simulation)]);
            assert_only_forwards(&said, &["cblas_sgemm"]);
            assert_eq!(said.matches("warning").count(), 1, "{said}");
        }
    }
}

#[test]
#[ignore = "needs a C compiler, OpenBLAS and OpenCL"]
fn a_tuned_cross_over_sends_a_call_that_would_be_forwarded() {
    let (program, cpu) = (Program::over_openblas(), latite::Device::cpu().unwrap());
    let records = program.folder.path().join("records.jsonl");
    let record = r#"{"format":"latite-tuning","version":1}
        {"device":{"backend":"cpu","model":"MODEL","architecture":"","vendor":"","gpu":false},
            "family":"offload","key":{"order":256,"scalar":"f32"},"parameters":{"order":"128"},
            "workload":"offload/f32/200","ms":1,"evaluations":8,"won":true,"kernel":"",
            "driver":"","time":0}"#;
    std::fs::write(&records, record.replace(",\n", ",").replace("MODEL", cpu.model()) + "\n")
        .unwrap();
    let tuned = ("LATITE_FREEZE", records.to_str().unwrap());
    let said = program.expect(&["product"], &[tuned, SIMULATED_GPU], "801 801");
    assert!(said.contains("cblas_sgemm runs on") && !said.contains("on cpu"), "{said}");
}

#[test]
#[ignore = "needs a C compiler and OpenBLAS"]
fn a_trace_has_the_calls_that_are_forwarded() {
    let program = Program::over_openblas();
    let trace = program.folder.path().join("calls.txt");
    let variables = [("LATITE_TRACE", trace.to_str().unwrap())];
    let said = program.expect_no_change(&["small_problems", "product", "product"], &variables);
    assert_only_forwards(&said, &["ddot_", "cblas_sgemm"]);
    let workloads = latite::read_trace(&trace).unwrap();
    let calls_of = |start: &str| {
        let own = workloads.iter().find(|(workload, _)| workload.to_string().starts_with(start));
        own.map(|(_, calls)| *calls)
    };
    assert_eq!(calls_of("gemm/f32/200"), Some(2), "{workloads:?}");
    assert!(calls_of("dot/f64/100").is_some(), "{workloads:?}");
}

#[test]
#[ignore = "needs a C compiler and OpenBLAS"]
fn the_handlers_of_a_shared_library_are_called_and_may_unwind() {
    let program = Program::linking(&["scenarios.c", "handlers.c", OPENBLAS]);
    let expected = "DGEMM:4 DPOTRF:2";
    for variables in [&[][..], &[ON_CPU], &[STANDALONE]] {
        program.expect(&["bad_fortran"], variables, expected);
    }

    let program = Program::linking(&["scenarios.c", "handlers.c"]);
    program.expect(&["bad_fortran", "bad_cblas"], &[], &format!("{expected} cblas_sgemm:1"));

    let program = Program::linking(&[]);
    let module = program.module("scenarios.c", &[&program.module("handlers.c", &[]), OPENBLAS]);
    program.expect(&[&module, "bad_fortran"], &[], expected);
}

#[test]
#[ignore = "needs a C compiler and OpenBLAS"]
fn no_trap_is_raised_and_no_flag_is_left() {
    let program = Program::over_openblas();
    let expected = "2 200 1e+200 3.16228e+201 1e+203 restored";
    let run = |variables: &[Variable]| {
        program.expect(&["enable_traps", "edge_values"], variables, expected)
    };
    assert_only_forwards(&run(&[]), &["dpotrf_", "dnrm2_"]);
    // This looks for a GPU, and so starts the drivers.
    run(&[("LATITE_SET", "offload.order=1")]);
    assert!(run(&[STANDALONE]).contains("dnrm2_ runs on cpu"));
    for device in ["cpu".into()].into_iter().chain(accelerators()) {
        let said = run(&[("LATITE_DEVICE", &device)]);
        assert!(said.contains(&format!("dpotrf_ runs on {device}")), "{said}");
    }
}

#[test]
#[ignore = "needs a C compiler and OpenBLAS"]
fn a_call_that_lacks_memory_is_forwarded_whole_or_else_sets_info() {
    // Freed memory then leaves the address space, and no other thread has an arena to lend.
    let exact = [("MALLOC_MMAP_THRESHOLD_", "65536"), ("LATITE_NUM_THREADS", "1")];
    let steps = ["start_openblas", "product", "run_out_of_memory_midway"];
    let said =
        Program::over_openblas().expect(&steps, &[exact[0], exact[1], ON_CPU], "801 801 0 2");
    assert!(said.contains("warning") && said.contains("dsygvd_ is forwarded"), "{said}");

    let alone = Program::linking(&["scenarios.c"]);
    let said = alone.expect(&["invert_without_memory"], &exact, "-1010 4");
    assert!(said.contains("dgetri_ cannot be computed") && said.contains("of DGETRI"), "{said}");
}

#[test]
#[ignore = "needs a C compiler and OpenBLAS"]
fn hseqr_scales_only_its_active_block() {
    Program::over_openblas().expect(&["active_block"], &[ON_CPU], "0 1e+300 4e-20 3e-40");
}
