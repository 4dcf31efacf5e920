use std::fs;

use super::{assert_refused, open};
use crate::files::{HostMatrix, MatrixFile, check_output, write};

fn column() -> HostMatrix<f64> {
    HostMatrix { rows: 2, cols: 1, count: 1, dimensions: 1, values: vec![1.0, -2.5e-9] }
}

const COLUMN_TEXT: &str = "%%MatrixMarket matrix array real general\n2 1\n1.0\n-2.5e-9\n";

#[test]
fn an_unusable_path_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name);
    fs::create_dir(path("folder.npy")).unwrap();
    assert_refused(open("a.csv", ""), "a.csv: unknown format");
    assert_refused(open("a.mtx.gz", ""), "a.mtx.gz: archives and compressed files");
    assert_refused(MatrixFile::open(&path("absent.mtx")), "absent.mtx: ");
    assert_refused(MatrixFile::open(&path("folder.npy")), "folder.npy: this is a folder");
    assert_refused(check_output(&path("x")), "x: unknown format");
    assert_refused(check_output(&path("absent/x.npy")), "x.npy: cannot create a file in");
    assert_refused(check_output(&path("folder.npy")), "folder.npy: this is a folder");
}

#[test]
fn only_a_complete_write_changes_the_folder() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("x.mtx");
    fs::write(&path, "old").unwrap();
    check_output(&path).unwrap();
    let batch = HostMatrix { rows: 1, count: 2, dimensions: 3, ..column() };
    assert_refused(write(&path, &batch), "not a batch of 2");
    assert_refused(write(&path, &HostMatrix { rows: 3, ..column() }), "do not match their shape");
    assert_eq!(fs::read_to_string(&path).unwrap(), "old");

    write(&path, &column()).unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), COLUMN_TEXT);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn output_follows_links_and_the_umask() {
    let folder = tempfile::tempdir().unwrap();
    let (target, link) = (folder.path().join("target"), folder.path().join("link.mtx"));
    fs::write(&target, "old").unwrap();
    let ordinary = fs::metadata(&target).unwrap().permissions();
    std::os::unix::fs::symlink(&target, &link).unwrap();
    write(&link, &column()).unwrap();
    assert_eq!(fs::read_to_string(&target).unwrap(), COLUMN_TEXT);
    assert_eq!(fs::metadata(&target).unwrap().permissions(), ordinary);
}
