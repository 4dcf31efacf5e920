//! `latite solve`.

use std::fs;
use std::path::Path;

use latite::{DeviceKind, ScalarType};
use serde_json::json;

use crate::support::{
    Finished, assert_close, device_names, devices, finish, latite, read_npy, write_matrix,
    write_npy,
};

/// Runs `latite solve` on `cpu` in a folder.
fn solve_in(folder: &Path, arguments: &[&str]) -> Finished {
    finish(latite(&["solve", "--device", "cpu"]).args(arguments).current_dir(folder))
}

#[test]
fn the_method_suits_the_matrix_unless_it_is_named() {
    let folder = tempfile::tempdir().unwrap();
    for (by_rows, flags, method) in [
        ([4.0, 2.0, 2.0, 2.0], &[][..], "cholesky"),
        ([4.0, 2.0, 2.0, 2.0], &["--method", "LU"], "lu"),
        ([1.0, 2.0, 2.0, 1.0], &[], "lu"),
        ([4.0, 1.0, 2.0, 2.0], &[], "lu"),
    ] {
        write_matrix(folder.path(), "a.mtx", &by_rows);
        let finished =
            solve_in(folder.path(), &[&["a.mtx", "--json", "-o", "x.npy"], flags].concat())
                .expect(0, "");
        assert_eq!((&finished.json()["method"], finished.warnings()), (&method.into(), 0));
        assert_eq!(read_npy::<f64>(&folder.path().join("x.npy")), (vec![2], vec![1.0, 1.0]));
    }
    solve_in(folder.path(), &["a.mtx", "--method", "cholesky"]).expect(1, "not Hermitian");
    write_matrix(folder.path(), "a.mtx", &[1.0, 2.0, 2.0, 1.0]);
    solve_in(folder.path(), &["a.mtx", "--method", "cholesky"]).expect(1, "not positive definite");
}

#[test]
fn a_small_solution_is_printed_and_a_large_one_says_how_to_save_it() {
    let folder = tempfile::tempdir().unwrap();
    let solution = |arguments: &[&str], status| {
        let output = solve_in(folder.path(), arguments).expect(status, "").output;
        let lines = output.lines().skip_while(|line| !line.starts_with("solution"));
        Vec::from_iter(lines.map(|line| Vec::from_iter(line.split_whitespace()).join(" ")))
    };
    write_npy(&folder.path().join("a.npy"), &[2, 2], &[0.0, 2.0, 4.0, 0.0]);
    write_npy(&folder.path().join("b.npy"), &[2, 2], &[1.0, 2.0, -8.0, 12.0]);
    assert_eq!(
        solution(&["a.npy", "b.npy"], 0),
        ["solution 1 -2.000000e0 3.000000e0", "2 5.000000e-1 1.000000e0"]
    );
    write_npy(&folder.path().join("batch.npy"), &[2, 1, 1], &[0.0, 4.0]);
    assert_eq!(solution(&["batch.npy"], 1), ["solution 0 1 NaN", "solution 1 1 1.000000e0"]);
    write_matrix(folder.path(), "singular.mtx", &[0.0]);
    assert!(solution(&["singular.mtx"], 1).is_empty());

    write_npy(&folder.path().join("many.npy"), &[51, 1, 1], &[1.0; 51]);
    write_npy(&folder.path().join("wide.npy"), &[2, 5], &[1.0; 10]);
    for large in [&["many.npy"][..], &["a.npy", "wide.npy"]] {
        assert_eq!(solution(large, 0), ["solution too large to print: add -o x.npy to save it"]);
    }
    assert_eq!(solution(&["many.npy", "-o", "y.npy"], 0), ["solution written to y.npy"]);
}

#[test]
fn a_zero_column_is_singular_and_an_earlier_output_survives() {
    let folder = tempfile::tempdir().unwrap();
    let (matrix, output) =
        (write_matrix(folder.path(), "a.mtx", &[1.0, 0.0, 2.0, 0.0]), folder.path().join("x.mtx"));
    fs::write(&output, "earlier").unwrap();
    for name in device_names() {
        let mut command = latite(&["solve", "--json", "--type", "f32", "--device", name, "-o"]);
        let finished =
            finish(command.arg(&output).arg(&matrix)).expect(1, "singular: pivot 2 is zero");
        assert_eq!(finished.json()["failures"][0]["info"], 2);
    }
    assert_eq!(fs::read_to_string(output).unwrap(), "earlier");
}

#[test]
fn nearly_singular_depends_on_the_precision_and_only_warns() {
    let folder = tempfile::tempdir().unwrap();
    write_matrix(folder.path(), "a.mtx", &[1.0, 0.0, 0.0, 1e-10]);
    assert_eq!(solve_in(folder.path(), &["a.mtx"]).expect(0, "").warnings(), 0);
    solve_in(folder.path(), &["a.mtx", "--type", "f32"]).expect(0, "singular to working precision");
}

#[test]
fn the_condition_is_right_where_the_norm_overflows() {
    let folder = tempfile::tempdir().unwrap();
    for (scalar, unit) in [("f32", 2f64.powi(125)), ("f64", 2f64.powi(1021))] {
        // The inverses, [[4, 0], [4, 4]] / 16 and [[5, 4], [4, 5]] / 9, have no negative element, so
        // the estimate is exact.
        for (by_rows, method, condition) in
            [([4.0, 0.0, -4.0, 4.0], "lu", 4.0), ([5.0, -4.0, -4.0, 5.0], "cholesky", 9.0)]
        {
            write_matrix(folder.path(), "a.mtx", &by_rows.map(|value| value * unit));
            write_matrix(folder.path(), "b.mtx", &[unit, 0.0, 0.0, unit]);
            let arguments = ["a.mtx", "b.mtx", "--json", "--type", scalar];
            let finished = solve_in(folder.path(), &arguments).expect(0, "");
            assert_eq!((&finished.json()["method"], finished.warnings()), (&method.into(), 0));
            let reciprocal = finished.json()["reciprocal_condition"].as_f64().unwrap();
            assert_close(reciprocal.recip(), condition, 1e-5);
        }
    }
}

#[test]
fn a_batch_keeps_its_good_solutions_and_names_its_failures() {
    let folder = tempfile::tempdir().unwrap();
    write_npy(
        &folder.path().join("a.npy"),
        &[3, 2, 2],
        &[0., 1., 2., 0., 1., 1., 1., 1., 4., 0., 0., 4.],
    );
    write_npy(&folder.path().join("b.npy"), &[2], &[4.0, 8.0]);
    solve_in(folder.path(), &["a.npy", "b.npy", "-o", "x.npy"]).expect(1, "matrix 1 is singular");
    let (shape, x) = read_npy::<f32>(&folder.path().join("x.npy"));
    assert_eq!((&shape[..], &x[..2], &x[4..]), (&[3, 2, 1][..], &[4.0, 4.0][..], &[1.0, 2.0][..]));
    assert!(x[2].is_nan() && x[3].is_nan());
    solve_in(folder.path(), &["a.npy", "-o", "x.mtx"]).expect(2, "only as .npy");
}

#[test]
fn bad_input_gets_status_two_with_its_name_and_cause() {
    let folder = tempfile::tempdir().unwrap();
    let banner = "%%MatrixMarket matrix coordinate real general";
    for (name, text) in [
        ("typo.mtx", "2 2 1\n1 x 3"),
        ("wide.mtx", "2 3 0"),
        ("huge.mtx", "9000000 9000000 0"),
        ("three.mtx", "3 1 0"),
    ] {
        fs::write(folder.path().join(name), format!("{banner}\n{text}\n")).unwrap();
    }
    write_matrix(folder.path(), "a.mtx", &[1.0, 0.0, 0.0, 1.0]);
    for (arguments, cause) in [
        (&["absent.mtx"][..], "absent.mtx: "),
        (&["typo.mtx"], "typo.mtx:3: "),
        (&["wide.mtx", "--refine"], "wide.mtx: the matrix is 2×3"),
        (&["huge.mtx"], "memory"),
        (&["a.mtx", "three.mtx"], "three.mtx: it has 3 rows"),
        (&["a.mtx", "-o", "absent/x.mtx"], "absent"),
        (&["a.mtx", "--type", "f8"], "not a type"),
        (&["a.mtx", "--type", "f16"], "only BLAS takes f16"),
        (&["a.mtx", "--set", "lu.leaf=3"], "the value is one of"),
    ] {
        assert_eq!(solve_in(folder.path(), arguments).expect(2, cause).output, "");
    }
}

#[test]
fn f64_work_for_a_gpu_without_f64_runs_on_cpu_unless_the_gpu_is_named() {
    let folder = tempfile::tempdir().unwrap();
    let matrix = write_matrix(folder.path(), "a.mtx", &[4.0]);
    let on_laptop = |arguments: &[&str]| {
        let mut command = latite(&["solve", "--json"]);
        finish(
            command
                .arg(&matrix)
                .args(arguments)
                .env("LATITE_SIMULATE", "laptop")
                .env_remove("LATITE_DEVICE"),
        )
    };
    let has_cuda = latite_device::list()
        .iter()
        .any(|listing| listing.kind == latite_device::Kind::Cuda && listing.device.is_ok());
    for gpu in devices().filter(|device| device.kind() == DeviceKind::OpenCl).take(1) {
        on_laptop(&["--device", &gpu.name()]).expect(1, "has no f64");
        if !has_cuda {
            assert_eq!(on_laptop(&[]).expect(0, "runs on cpu").json()["device"], "cpu");
            assert_eq!(on_laptop(&["--type", "f32"]).expect(0, "").json()["device"], gpu.name());
        }
    }
}

#[test]
#[ignore = "needs LATITE_MATRICES, a folder with these files of the SuiteSparse collection"]
fn matrices_from_real_applications_are_solved() {
    let folder = std::env::var("LATITE_MATRICES").unwrap();
    for device in devices().filter(|device| device.supports(ScalarType::F64)) {
        let solve = |name: &str| {
            finish(&mut latite(&[
                "solve",
                "--json",
                "--device",
                &device.name(),
                &format!("{folder}/{name}.mtx"),
            ]))
        };
        for (name, method, log_determinant) in [
            ("west0067", "lu", Some(-10.10816958015)),
            ("west0479", "lu", Some(307.6175962917)),
            ("494_bus", "cholesky", Some(1628.406032607)),
            ("young1c", "lu", Some(4062.629753625)),
            ("bcsstk13", "cholesky", Some(38330.0446165)),
            ("cryg2500", "lu", None),
        ] {
            let finished = solve(name).expect(0, "");
            let report = finished.json();
            println!("{name} on {device}: {report}");
            assert!(report["residual"].as_f64().unwrap() < 30.0 && report["method"] == method);
            assert_eq!(
                finished.errors.contains("singular to working precision"),
                log_determinant.is_none()
            );
            if let Some(expected) = log_determinant {
                assert_close(report["log_abs_determinant"].as_f64().unwrap(), expected, 1e-9);
            }
        }
        let finished = solve("gent113");
        let (status, cause) =
            if finished.status == Some(0) { (0, "working precision") } else { (1, "is singular") };
        finished.expect(status, cause);
    }
}

#[test]
fn a_tall_system_gets_its_best_fit_and_a_wide_one_its_shortest_solution() {
    let folder = tempfile::tempdir().unwrap();
    let solve = |shape: &[u64], a: &[f32], b: &[f32], flags: &[&str]| {
        write_npy(&folder.path().join("a.npy"), shape, a);
        write_npy(&folder.path().join("b.npy"), &[b.len() as u64], b);
        solve_in(folder.path(), &[&["a.npy", "b.npy", "-o", "x.npy"], flags].concat())
    };
    let assert_wrote = |shape: &[u64], expected: &[f64]| {
        let (written, x) = read_npy::<f32>(&folder.path().join("x.npy"));
        assert_eq!(written, shape);
        x.into_iter()
            .zip(expected)
            .for_each(|(x, &expected)| assert_close(f64::from(x), expected, 1e-5));
    };
    let (line, samples) = ([1.0, 0.0, 1.0, 1.0, 1.0, 2.0], [6.0, 0.0, 0.0]);
    let report = solve(&[3, 2], &line, &samples, &["--json"]).expect(0, "").json();
    assert_eq!(
        [&report["method"], &report["equations"], &report["order"]],
        [&json!("qr"), &json!(3), &json!(2)]
    );
    assert_close(report["misfit"].as_f64().unwrap(), 6f64.sqrt(), 1e-5);
    assert_wrote(&[2], &[5.0, -3.0]);
    let wide = solve(&[2, 3], &[1.0, 1.0, 1.0, 0.0, 1.0, 2.0], &[6.0, 8.0], &[]).expect(0, "");
    assert!(wide.output.contains("2×3") && wide.output.contains("least norm"), "{wide:?}");
    assert_wrote(&[3], &[1.0, 2.0, 3.0]);

    let dependent = [0.1, 0.3, 0.2, 0.6, 0.7, 2.1];
    solve(&[2, 3, 2], &[dependent, line].concat(), &samples, &[])
        .expect(1, "matrix 0 is of deficient rank");
    assert_eq!(read_npy::<f32>(&folder.path().join("x.npy")).0, [2, 2, 1]);
    solve(&[3, 2], &line, &samples, &["--method", "lu"])
        .expect(2, "is 3×2, and must be square for LU");
    solve(&[3, 0], &[], &samples, &[]).expect(2, "no elements");
}

#[test]
fn refinement_says_whether_it_converged_or_fell_back() {
    let folder = tempfile::tempdir().unwrap();
    let refine = |last, flags: &[&str]| {
        write_matrix(folder.path(), "a.mtx", &[0.3, 0.1, 0.3, last]);
        solve_in(folder.path(), &[&["a.mtx", "--refine"], flags].concat())
    };
    let converged = refine(0.7, &["--json"]).expect(0, "").json();
    assert!(
        converged["refinement"]["converged"] == true
            && converged["refinement"]["steps"].as_u64() > Some(0)
    );
    assert!(refine(0.1 + 1e-12, &[]).expect(0, "").output.contains("fell back to f64"));
    refine(0.1, &[]).expect(1, "singular");
    refine(0.7, &["--type", "f32"]).expect(2, "add --type f64");
    refine(0.7, &["--method", "cholesky"]).expect(2, "not by Cholesky");
}
