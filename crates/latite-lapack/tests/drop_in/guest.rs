//! A C program that links no other BLAS.

use crate::{accelerators, command, compile, finish, library};

#[test]
#[ignore = "needs a C compiler with OpenMP"]
fn calls_are_right_from_threads_exit_handlers_and_forks_and_when_the_device_fails() {
    let folder = tempfile::tempdir().unwrap();
    let program = folder.path().join("guest");
    compile("guest.c", &program, ["-fopenmp", library().to_str().unwrap()]);
    let run = |variables: &[(&str, &str)]| {
        let [places, said] = finish(command(&program).envs(variables.iter().copied()));
        assert_eq!(
            places, "threads main fork arguments vectors systems exit exit ",
            "{variables:?}: {said}"
        );
        said
    };

    let said = run(&[]);
    let bad_arguments =
        ["argument 4 of DGEMM is not valid", "argument 9 of cblas_dtrsv is not valid"];
    assert!(bad_arguments.iter().all(|message| said.contains(message)), "{said}");
    assert!(said.contains("dgemm_ runs on cpu") && !said.contains("warning"), "{said}");
    assert!(run(&[("LATITE_DEVICE", "opencl:99")]).contains("warning: a call runs on cpu"));

    for device in accelerators() {
        let (forced, on_it) =
            (("LATITE_DEVICE", device.as_str()), format!("dgemm_ runs on {device}"));
        assert!(run(&[forced]).contains(&on_it));
        assert!(!run(&[forced, ("LATITE_BLAS_DEVICE", "cpu")]).contains(&on_it));
        for (simulation, cause) in [("lost-after=3", "injected fault"), ("memory=500000", "bytes")]
        {
            let said = run(&[forced, ("LATITE_SIMULATE", simulation)]);
            assert!(said.contains(cause) && said.matches("warning").count() == 1, "{said}");
        }
        if device.starts_with("opencl") {
            // It is then the best device, and takes what is past the cross-over if it has the type.
            assert!(
                !run(&[("LATITE_SIMULATE", "laptop"), ("LATITE_SET", "offload.order=64")])
                    .contains("warning")
            );
        }
    }
}
