//! Other people's programs, with the library preloaded or linked.

#![cfg(target_os = "linux")]

mod eigenvalues;
mod forwarding;
mod guest;
mod lapack;
mod netlib;

use std::path::{Path, PathBuf};
use std::process::Command;

/// Cargo builds it beside this program.
fn library() -> PathBuf {
    std::env::current_exe().unwrap().with_file_name("liblatite_lapack.so")
}

/// Those that run kernels and have every type.
fn accelerators() -> Vec<String> {
    let has_f64 =
        |name: &String| latite::Device::open(name).unwrap().supports(latite::ScalarType::F64);
    let names =
        std::env::var("LATITE_DEVICE").map_or_else(|_| latite::Device::names(), |name| vec![name]);
    assert!(names.len() > 1 || std::env::var_os("LATITE_REQUIRE_OPENCL").is_none());
    names.into_iter().filter(|name| name != "cpu").filter(has_f64).collect()
}

/// A program whose calls say where they run, and that keeps its kernels out of the user's cache.
fn command(program: &Path) -> Command {
    let home = std::env::var_os("LATITE_HOME")
        .map_or_else(|| Path::new(env!("CARGO_TARGET_TMPDIR")).join("home"), PathBuf::from);
    let mut command = Command::new(program);
    command.env("LATITE_HOME", home).env("LATITE_VERBOSE", "1").env_remove("LATITE_DEVICE");
    command
}

/// One of Netlib's programs. No call of ours can go to its own library, not even a bad one.
fn standalone_tester(program: &Path) -> Command {
    let mut tester = command(program);
    tester.env("LD_PRELOAD", library()).env("LATITE_STANDALONE", "1");
    tester
}

/// Whether a tester has said that a device failed, or that its own library had a call.
fn has_strayed(said: &str) -> bool {
    said.contains("warning") || said.contains("forwarded")
}

/// Builds one of the C files here. Every library in `flags` is loaded, even if it seems unused.
fn compile<'a>(source: &str, output: &Path, flags: impl IntoIterator<Item = &'a str>) {
    let source = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/drop_in").join(source);
    let mut compiler = Command::new("cc");
    compiler.args(["-O1", "-Wall", "-Werror", "-Wl,--no-as-needed", "-o"]).args([output, &source]);
    finish(compiler.args(flags));
}

/// Its output and its errors.
#[track_caller]
fn finish(command: &mut Command) -> [String; 2] {
    let ended = command.output().unwrap();
    let both =
        [ended.stdout, ended.stderr].map(|bytes| String::from_utf8_lossy(&bytes).into_owned());
    assert!(ended.status.success(), "{}: {both:#?}", ended.status);
    both
}
