//! The kernel cache, across processes.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use latite::Device;

use crate::support::{
    Finished, accelerators, caching_simulation, finish, latite, simulation, write_matrix,
};

fn solve(device: &Device, matrix: &Path, home: &Path) -> Command {
    let mut command = latite(&["solve", "--json", "--type", "f32", "--device", &device.name()]);
    command.arg(matrix).env("LATITE_HOME", home).env("LATITE_SIMULATE", caching_simulation());
    command
}

/// Returns how many kernels the process compiled.
#[track_caller]
fn assert_right(finished: Finished, max_warnings: usize) -> u64 {
    let finished = finished.expect(0, "");
    assert!(finished.warnings() <= max_warnings, "{}", finished.errors);
    assert_eq!(finished.json()["residual"], 0.0);
    finished.json()["kernels_compiled"].as_u64().unwrap()
}

fn entries(home: &Path) -> Vec<PathBuf> {
    fs::read_dir(home.join("kernels")).unwrap().map(|entry| entry.unwrap().path()).collect()
}

#[test]
fn a_second_process_compiles_nothing_and_a_damaged_entry_is_replaced() {
    for device in accelerators() {
        let home = tempfile::tempdir().unwrap();
        let matrix = write_matrix(home.path(), "a.mtx", &[4.0]);
        let run = |max_warnings| {
            assert_right(finish(&mut solve(&device, &matrix, home.path())), max_warnings)
        };
        assert_eq!(run(0), entries(home.path()).len() as u64);
        assert_eq!(run(0), 0);

        let damages: [fn(&mut Vec<u8>); 2] =
            [|bytes| bytes.truncate(bytes.len() / 2), |bytes| bytes[500] ^= 1];
        for (entry, damage) in entries(home.path()).iter().zip(damages) {
            let mut bytes = fs::read(entry).unwrap();
            damage(&mut bytes);
            fs::write(entry, bytes).unwrap();
        }
        assert_eq!([run(1), run(0)], [2, 0]);
    }
}

#[test]
fn an_uncached_simulation_stores_nothing() {
    for device in accelerators() {
        let home = tempfile::tempdir().unwrap();
        let mut command = solve(&device, &write_matrix(home.path(), "a.mtx", &[4.0]), home.path());
        assert!(
            assert_right(finish(command.env("LATITE_SIMULATE", simulation("uncached"))), 0) > 0
        );
        assert!(!home.path().join("kernels").exists());
    }
}

#[test]
fn sixteen_processes_share_an_empty_absent_or_unwritable_home() {
    for device in accelerators() {
        let folder = tempfile::tempdir().unwrap();
        let matrix = write_matrix(folder.path(), "a.mtx", &[4.0]);
        // This lets a driver fill its own cache, so that sixteen compilers do not start at once.
        let kernels =
            assert_right(finish(&mut solve(&device, &matrix, &folder.path().join("first"))), 0);

        // Permissions do not bind root, but nobody can make a folder inside a file.
        let homes = [
            (folder.path().to_owned(), 0),
            (folder.path().join("not/yet/there"), 0),
            (matrix.join("home"), 1),
        ];
        for (home, max_warnings) in homes {
            let start = |_| {
                solve(&device, &matrix, &home)
                    .stdout(Stdio::piped())
                    .stderr(Stdio::piped())
                    .spawn()
                    .unwrap()
            };
            for child in (0..16).map(start).collect::<Vec<_>>() {
                assert_right(child.wait_with_output().unwrap().into(), max_warnings);
            }
            if max_warnings == 0 {
                assert_eq!(entries(&home).len() as u64, kernels);
            }
        }
    }
}

#[cfg(unix)]
#[test]
fn a_read_only_cache_serves_what_it_has() {
    use std::os::unix::fs::PermissionsExt;
    for device in accelerators() {
        let home = tempfile::tempdir().unwrap();
        let matrix = write_matrix(home.path(), "a.mtx", &[4.0]);
        let set_mode = |mode| {
            fs::set_permissions(home.path().join("kernels"), fs::Permissions::from_mode(mode))
                .unwrap()
        };
        assert_right(finish(&mut solve(&device, &matrix, home.path())), 0);
        fs::remove_file(&entries(home.path())[0]).unwrap();
        set_mode(0o500);
        assert_eq!(assert_right(finish(&mut solve(&device, &matrix, home.path())), 1), 1);
        set_mode(0o700);
    }
}

#[test]
fn a_call_compiles_all_its_kernels_before_it_launches_one() {
    for device in accelerators() {
        let (home, name) = (tempfile::tempdir().unwrap(), device.name());
        let run = |command: &str, simulation: &str| {
            let mut command = latite(&[command, "getrf/f32/70", "--json", "--device", &name]);
            // Without these, one kernel would do it all.
            command.args(["--set", "on_chip.enabled=false,lu.leaf=16"]);
            let simulation = format!("{},{simulation}", caching_simulation());
            finish(command.env("LATITE_HOME", home.path()).env("LATITE_SIMULATE", simulation))
        };
        run("check", "lost-after=0").expect(1, "failed");
        let warmed = run("warm", "").expect(0, "").json();
        assert_eq!(warmed["kernels_compiled"], 0);
        assert!(warmed["kernels_cached"].as_u64() >= Some(3), "{warmed}");
    }
}

#[test]
fn warm_names_the_architectures_that_it_can_compile_for() {
    finish(&mut latite(&["warm", "--for", "gfx90a", "gemm/f32/64"])).expect(2, "sm_80, sm_86");
    finish(&mut latite(&["warm", "--for", "sm_90", "--device", "cpu"])).expect(2, "--device");
}
