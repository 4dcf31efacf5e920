//! Netlib's test programs, as Debian's `libblas-test` has them, with their sizes raised.
//!
//! They exit with 0 whatever they find, and would pass on the system's BLAS. So each routine must
//! have its lines of success, and must have said that it ran here.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use crate::{accelerators, finish, has_strayed, standalone_tester};

/// The programs allow up to 65. Their calls grow with the cube of the count, and are slow on PoCL.
const SIZES_ON_CPU: &str = "0 1 2 7 33 65";
const SIZES_ELSEWHERE: &str = "0 1 18 65";
/// Those of a band on each side.
const DIAGONALS: &str = "0 1 4 20";

fn tester(program: &str, device: &str) -> Command {
    let mut tester = standalone_tester(&programs().join(program));
    // The CBLAS testers need a variable that only Netlib's own library has.
    tester.env("LD_LIBRARY_PATH", programs());
    tester.env("LATITE_BLAS_DEVICE", device);
    tester
}

fn programs() -> PathBuf {
    std::env::var("LATITE_NETLIB").unwrap().into()
}

/// These programs take no input, so their sizes are their own.
fn assert_level_1_passes(device: &str, letter: char, is_cblas: bool) {
    let program = if is_cblas { format!("x{letter}cblat1") } else { format!("xblat1{letter}") };
    let [summary, said] = finish(&mut tester(&program, device));
    let (summary, context) =
        (summary.to_ascii_lowercase(), format!("{program} on {device}:\n{summary}\n{said}"));
    let tested = summary.lines().filter(|line| line.contains("test of subprogram number"));
    let routines = Vec::from_iter(tested.filter_map(|line| line.split_whitespace().last()));
    assert!(routines.len() >= 10 && !summary.contains("fail") && !has_strayed(&said), "{context}");
    assert_eq!(summary.matches("- pass -").count(), routines.len(), "{context}");
    // The CBLAS tester calls `cscal` through Fortran, so either interface will do.
    let said = said.replace("cblas_", "");
    for routine in routines.into_iter().map(|routine| routine.trim_start_matches("cblas_")) {
        let place = if routine.ends_with('g') { "cpu" } else { device };
        let is_proof = |line: &str| {
            line.starts_with(&format!("latite: {routine}"))
                && line.contains(&format!(" runs on {place} "))
        };
        assert!(said.lines().any(is_proof), "{routine} of {context}");
    }
}

fn assert_passes(device: &str, letter: char, level: u8, is_cblas: bool) {
    let (program, stock) = match is_cblas {
        false => (format!("xblat{level}{letter}"), format!("{letter}blat{level}.in")),
        true => (format!("x{letter}cblat{level}"), format!("{letter}in{level}")),
    };
    let sizes = if device == "cpu" { SIZES_ON_CPU } else { SIZES_ELSEWHERE };
    let (mut input, mut routines) = (String::new(), Vec::new());
    for line in fs::read_to_string(programs().join(stock)).unwrap().lines() {
        let first_word = line.split_whitespace().next().unwrap_or_default().to_ascii_lowercase();
        let line = match line {
            _ if line.ends_with("NUMBER OF VALUES OF N") => sizes.split(' ').count().to_string(),
            _ if line.ends_with("VALUES OF N") => sizes.into(),
            _ if line.ends_with("NUMBER OF VALUES OF K") => {
                DIAGONALS.split(' ').count().to_string()
            }
            _ if line.ends_with("VALUES OF K") => DIAGONALS.into(),
            _ if !line.contains("PUT F FOR NO TEST") => line.into(),
            _ => {
                routines.push(first_word);
                line.into()
            }
        };
        input += &(line + "\n");
    }
    assert!(input.contains(sizes) && routines.len() >= 6, "{input}");

    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("input"), input).unwrap();
    let mut tester = tester(&program, device);
    tester.current_dir(folder.path()).stdin(fs::File::open(folder.path().join("input")).unwrap());
    let [mut summary, said] = finish(&mut tester);
    if !is_cblas {
        summary =
            fs::read_to_string(folder.path().join(format!("{letter}blat{level}.out"))).unwrap();
    }
    let summary = summary.to_ascii_lowercase();
    let context = format!("{program} on {device}:\n{summary}\n{said}");
    assert!(!summary.contains("***") && !has_strayed(&said), "{context}");
    // These are counted together, since the CBLAS testers name `geru` in the line for `gerc`.
    let error_exits = summary.matches("passed the tests of error-exits").count();
    assert_eq!(error_exits, routines.len(), "{context}");
    for routine in routines {
        let is_its_own = |line: &&str| line.split_whitespace().take(2).eq([&routine, "passed"]);
        let orders =
            summary.lines().filter(is_its_own).filter(|line| line.contains("computational"));
        assert_eq!(orders.count(), 1 + usize::from(is_cblas), "{routine} of {context}");
        let symbol = if is_cblas { routine } else { routine + "_" };
        assert!(
            said.contains(&format!("latite: {symbol} runs on {device} ")),
            "{symbol} of {context}"
        );
    }
}

fn assert_all_pass(letters: [char; 2]) {
    for device in ["cpu".to_owned()].into_iter().chain(accelerators()) {
        for (letter, is_cblas) in letters.into_iter().flat_map(|own| [(own, false), (own, true)]) {
            assert_level_1_passes(&device, letter, is_cblas);
            [2, 3].into_iter().for_each(|level| assert_passes(&device, letter, level, is_cblas));
        }
    }
}

#[test]
#[ignore = "needs LATITE_NETLIB, the folder of libblas-test's programs"]
fn the_testers_pass_in_single_precision() {
    assert_all_pass(['s', 'c']);
}

#[test]
#[ignore = "needs LATITE_NETLIB, the folder of libblas-test's programs"]
fn the_testers_pass_in_double_precision() {
    assert_all_pass(['d', 'z']);
}
