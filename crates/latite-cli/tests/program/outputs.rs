//! What every command owes to the files that it reads and writes.

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{finish, latite, write_matrix, write_npy};

/// The words of `line` are its arguments, and the database is the folder's own `tuning`.
fn command_in(folder: &Path, line: &str) -> Command {
    let mut command = latite(&["--device", "cpu"]);
    command.args(line.split(' ')).env("LATITE_HOME", folder).current_dir(folder);
    command
}

/// Each entry of a folder, with its bytes if it is a file.
fn contents(folder: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let paths = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    paths.map(|path| (path.clone(), fs::read(path).ok())).collect()
}

#[test]
fn no_command_writes_over_an_input_or_writes_one_file_twice() {
    let home = tempfile::tempdir().unwrap();
    let folder = home.path();
    fs::create_dir(folder.join("tuning")).unwrap();
    let input = write_matrix(folder, "a.mtx", &[2.0]);
    write_matrix(folder, "other.mtx", &[3.0]);
    fs::hard_link(&input, folder.join("hard.mtx")).unwrap();
    for (link, target) in [("soft.mtx", "a.mtx"), ("here", "."), ("dangling.mtx", "new.mtx")] {
        symlink(target, folder.join(link)).unwrap();
    }
    let before = contents(folder);
    let assert_refused = |command: &mut Command| {
        assert_eq!(finish(command).expect(2, "named twice").output, "");
        assert_eq!(contents(folder), before);
    };

    for name in ["a.mtx", "./a.mtx", "tuning/../a.mtx", "here/a.mtx", "soft.mtx", "hard.mtx"] {
        for line in [
            "solve a.mtx -o",
            "solve other.mtx a.mtx -o",
            "eigh a.mtx -o",
            "eig a.mtx --vectors",
            "svd a.mtx --vectors u.mtx",
            "svd other.mtx -o a.mtx --vectors u.mtx",
            "tune --trace a.mtx --report",
            "bench --peers --magma a.mtx --plot",
        ] {
            assert_refused(command_in(folder, line).arg(name));
        }
        for variable in ["LATITE_FREEZE", "LATITE_TRACE"] {
            assert_refused(command_in(folder, "bench --plot a.mtx").env(variable, name));
        }
        assert_refused(command_in(folder, "solve a.mtx").env("LATITE_TRACE", name));
    }
    for name in ["new.mtx", "tuning/../new.mtx", "here/new.mtx", "dangling.mtx"] {
        assert_refused(command_in(folder, "eig a.mtx -o new.mtx --vectors").arg(name));
    }
    fs::hard_link(&input, folder.join("tuning/mine.jsonl")).unwrap();
    for line in ["db export tuning/mine.jsonl", "db export soft.mtx", "tune --report a.mtx"] {
        assert_refused(&mut command_in(folder, line));
    }
}

#[test]
fn a_file_may_be_named_twice_where_that_harms_nothing() {
    let home = tempfile::tempdir().unwrap();
    write_matrix(home.path(), "a.mtx", &[2.0]);
    for line in
        ["db export frozen.jsonl", "solve a.mtx a.mtx", "warm lacpy/f32/3 --trace calls.txt"]
    {
        let variables = [("LATITE_TRACE", "calls.txt"), ("LATITE_FREEZE", "frozen.jsonl")];
        finish(command_in(home.path(), line).envs(variables)).expect(0, "");
    }
}

#[test]
fn a_replaced_output_keeps_its_permissions() {
    let home = tempfile::tempdir().unwrap();
    write_matrix(home.path(), "a.mtx", &[2.0]);
    let output = home.path().join("x.mtx");
    for line in ["solve a.mtx -o x.mtx", "svd a.mtx --vectors u.mtx x.mtx", "db export x.mtx"] {
        for mode in [0o600, 0o666] {
            fs::write(&output, "earlier").unwrap();
            fs::set_permissions(&output, Permissions::from_mode(mode)).unwrap();
            finish(&mut command_in(home.path(), line)).expect(0, "");
            assert_ne!(fs::read_to_string(&output).unwrap(), "earlier");
            assert_eq!(output.metadata().unwrap().permissions().mode() & 0o777, mode);
        }
    }
}

#[test]
fn an_output_that_cannot_be_written_leaves_the_others_as_they_were() {
    let home = tempfile::tempdir().unwrap();
    let folder = home.path();
    write_npy(&folder.join("a.npy"), &[1000, 1], &[1.0; 1000]);
    fs::write(folder.join("s.mtx"), "earlier").unwrap();
    fs::create_dir(folder.join("folder.mtx")).unwrap();
    let before = contents(folder);
    let svd = |u: &str| command_in(folder, &format!("svd a.npy -o s.mtx --vectors {u} v.mtx"));

    // These are found before the work, so nothing is printed.
    for u in ["folder.mtx", "absent/u.mtx", "u.csv", &format!("{}.mtx", "u".repeat(300))] {
        assert_eq!(finish(&mut svd(u)).expect(2, u).output, "");
    }
    // A limit on the size of files stands for a disk that fills up while U is written.
    let limit_files = || {
        let limit = libc::rlimit { rlim_cur: 4096, rlim_max: 4096 };
        // SAFETY: the limit outlives the call, and no handler is installed.
        unsafe {
            libc::signal(libc::SIGXFSZ, libc::SIG_IGN);
            libc::setrlimit(libc::RLIMIT_FSIZE, &limit);
        }
        Ok(())
    };
    let mut command = svd("u.mtx");
    // SAFETY: the closure makes only system calls, which are safe between fork and exec.
    finish(unsafe { command.pre_exec(limit_files) }).expect(2, "u.mtx: ");
    assert_eq!(contents(folder), before);
}
