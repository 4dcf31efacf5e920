use std::fs;
use std::path::Path;

use super::{assert_refused, open, write};
use crate::files::{
    FileError, HostMatrix, MatrixFile, Paths, Role, check_format, draft, publish_all,
};

fn check_output(path: &Path) -> Result<(), FileError> {
    Paths::default().with(Role::Output, [path]).check()
}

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
    assert_refused(check_format(&path("x"), false), "x: unknown format");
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
    assert_refused(write(&path, &batch), "only as .npy");
    assert_refused(write(&path, &HostMatrix { rows: 3, ..column() }), "do not match their shape");
    assert_eq!(fs::read_to_string(&path).unwrap(), "old");

    write(&path, &column()).unwrap();
    assert_eq!(fs::read_to_string(&path).unwrap(), COLUMN_TEXT);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
}

#[test]
fn drafts_are_published_all_or_none() {
    for blocked in 0..3 {
        let folder = tempfile::tempdir().unwrap();
        let mut paths = ["blocked.mtx", "old.mtx", "new.mtx"].map(|name| folder.path().join(name));
        let [obstacle, old, new] = paths.clone();
        paths.rotate_right(blocked);
        let drafts = || Vec::from_iter(paths.iter().map(|path| draft(path, &column()).unwrap()));
        fs::write(&old, "old").unwrap();
        let doomed = drafts();
        fs::create_dir(&obstacle).unwrap();
        assert_refused(publish_all(doomed), "blocked.mtx: ");
        assert!(fs::read_to_string(&old).unwrap() == "old" && !new.exists());
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);

        fs::remove_dir(&obstacle).unwrap();
        publish_all(drafts()).unwrap();
        assert!(paths.iter().all(|path| fs::read_to_string(path).unwrap() == COLUMN_TEXT));
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 3);
    }
}

#[cfg(unix)]
#[test]
fn output_follows_links_and_the_umask() {
    use std::os::unix::fs::symlink;
    let folder = tempfile::tempdir().unwrap();
    let [ordinary, target, link, circle] =
        ["ordinary", "target", "link.mtx", "circle.mtx"].map(|name| folder.path().join(name));
    fs::write(&ordinary, "").unwrap();
    symlink("target", &link).unwrap();
    // The link leads nowhere at first, and then to a file.
    for _ in 0..2 {
        write(&link, &column()).unwrap();
        assert!(link.is_symlink() && fs::read_to_string(&target).unwrap() == COLUMN_TEXT);
        let [written, expected] = [&target, &ordinary].map(|file| file.metadata().unwrap());
        assert_eq!(written.permissions(), expected.permissions());
        fs::write(&target, "old").unwrap();
    }
    symlink("circle.mtx", &circle).unwrap();
    assert_refused(check_output(&circle), "circle.mtx: ");
}
