//! `latite eigh`, `eig` and `svd`.

use std::fs;
use std::path::Path;

use latite::{DeviceKind, ScalarType};
use serde_json::json;

use crate::support::{
    Finished, assert_close, devices, finish, latite, read_npy, write_matrix, write_npy,
};

fn run_in(folder: &Path, line: &str) -> Finished {
    finish(latite(&Vec::from_iter(line.split(' '))).args(["--device", "cpu"]).current_dir(folder))
}

#[test]
fn each_command_prints_and_writes_its_results() {
    let home = tempfile::tempdir().unwrap();
    let folder = home.path();
    write_matrix(folder, "a.mtx", &[3.0, 0.0, 0.0, -4.0]);
    let printed = run_in(folder, "eigh a.mtx -o w.npy --vectors x.npy").expect(0, "").output;
    assert!(
        printed.contains("-4.000000000000000e0") && printed.contains("orthogonality"),
        "{printed}"
    );
    assert_eq!(read_npy::<f64>(&folder.join("w.npy")), (vec![2], vec![-4.0, 3.0]));
    assert_eq!(read_npy::<f64>(&folder.join("x.npy")), (vec![2, 2], vec![0.0, 1.0, 1.0, 0.0]));

    write_matrix(folder, "rotation.mtx", &[0.0, -1.0, 1.0, 0.0]);
    let report = run_in(folder, "eig rotation.mtx --json --vectors x.mtx").expect(0, "").json();
    assert_eq!(report["values"], json!([[0.0, 1.0], [0.0, -1.0]]));
    assert!(fs::read_to_string(folder.join("x.mtx")).unwrap().contains("complex"));

    // Balancing finds that this is triangular, and otherwise the iteration meets a defective value.
    write_matrix(folder, "lower.mtx", &[2.0, 0.0, 0.0, 1.0, 2.0, 0.0, 1.0, 1.0, 2.0]);
    let values = |line| run_in(folder, line).expect(0, "").json()["values"].clone();
    assert_eq!(values("eig lower.mtx --json"), json!([[2.0, 0.0], [2.0, 0.0], [2.0, 0.0]]));
    assert_ne!(values("eig lower.mtx --json --no-balance"), values("eig lower.mtx --json"));

    write_npy(&folder.join("wide.npy"), &[2, 3], &[0.0, 2.0, 0.0, 0.0, 0.0, 5.0]);
    for (flag, cols_of_v) in [("", 2), (" --full", 3)] {
        let report = run_in(folder, &format!("svd wide.npy --json --vectors u.npy v.npy{flag}"))
            .expect(0, "")
            .json();
        assert_eq!((&report["values"], &report["type"]), (&json!([5.0, 2.0]), &json!("f32")));
        let shapes = ["u.npy", "v.npy"].map(|name| read_npy::<f32>(&folder.join(name)).0);
        assert_eq!(shapes, [[2, 2], [3, cols_of_v]]);
    }
}

#[test]
fn a_batch_keeps_its_good_results_in_a_row_each() {
    let home = tempfile::tempdir().unwrap();
    let elements = [1.0, 0.0, 0.0, 2.0, f32::NAN, 0.0, 0.0, 1.0, 4.0, 0.0, 0.0, 3.0];
    write_npy(&home.path().join("a.npy"), &[3, 2, 2], &elements);
    run_in(home.path(), "eigh a.npy -o w.npy").expect(1, "matrix 1 is not finite");
    // The file is in Fortran's order.
    let (shape, values) = read_npy::<f32>(&home.path().join("w.npy"));
    assert_eq!(
        (shape, format!("{values:?}")),
        (vec![3, 2], "[1.0, NaN, 3.0, 2.0, NaN, 4.0]".into())
    );
    run_in(home.path(), "eigh a.npy -o w.mtx").expect(2, "only as .npy");
}

#[test]
fn a_mistake_is_named_and_costs_no_file() {
    let home = tempfile::tempdir().unwrap();
    let folder = home.path();
    let path = write_matrix(folder, "a.mtx", &[1.0, 2.0, 3.0, 4.0]);
    let before = fs::read(&path).unwrap();
    write_npy(&folder.join("wide.npy"), &[1, 2], &[1.0, 2.0]);
    for (line, cause) in [
        ("eigh a.mtx", "not symmetric: counted from 1, (2, 1) is 3 and (1, 2) is 2"),
        ("eig wide.npy", "1×2, and only a square matrix"),
        ("svd a.mtx --vectors u.npy", "2 values required"),
        ("svd a.mtx --full", "--vectors"),
        ("svd a.mtx --type f16", "only BLAS"),
    ] {
        run_in(folder, line).expect(2, cause);
    }
    assert_eq!((fs::read(&path).unwrap(), fs::read_dir(folder).unwrap().count()), (before, 2));
}

#[test]
fn the_rounding_of_a_file_is_no_fault_of_the_result() {
    let home = tempfile::tempdir().unwrap();
    write_npy(&home.path().join("uneven.npy"), &[2, 2], &[1.0, 0.3, 0.3f32.next_up(), 1.0]);
    run_in(home.path(), "eigh uneven.npy --type f64 --vectors x.npy").expect(0, "");
    write_npy(&home.path().join("subnormal.npy"), &[2, 2], &[2e-42, 1e-42, 1e-42, 3e-42]);
    run_in(home.path(), "svd subnormal.npy --vectors u.npy v.npy").expect(0, "");
}

#[test]
#[ignore = "needs LATITE_MATRICES, a folder with these files of the SuiteSparse collection"]
fn the_largest_singular_values_of_real_applications_are_matched() {
    let folder = std::env::var("LATITE_MATRICES").unwrap();
    let matrices = [
        ("west0067", 4.0607113089),
        ("gent113", 11.3191647359),
        ("lp_e226_transposed", 1985.28958899),
        ("west0479", 318951.759805),
        ("494_bus", 30005.1417641),
        ("young1c", 470.196054809),
        ("bcsstk13", 3.11481196917e12),
        ("cryg2500", 9831.05890809),
    ];
    for device in devices().filter(|device| device.supports(ScalarType::F64)) {
        // A processor's OpenCL would take minutes over the large ones.
        let taken = if device.kind() == DeviceKind::OpenCl { 3 } else { matrices.len() };
        for (name, largest) in &matrices[..taken] {
            let line =
                ["svd", "--json", "--device", &device.name(), &format!("{folder}/{name}.mtx")];
            let report = finish(&mut latite(&line)).expect(0, "").json();
            assert_close(report["values"][0].as_f64().unwrap(), *largest, 1e-10);
        }
    }
}
