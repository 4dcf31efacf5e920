//! Netlib's test programs, as Debian's `libblas-test` has them, with their sizes raised.
//!
//! They exit with 0 whatever they find, and would pass on the system's BLAS. So each routine must
//! have its lines of success, and must have said that it ran here.

use std::fs;
use std::path::PathBuf;

use crate::{accelerators, command, finish, library};

/// The programs allow up to 65. Their calls grow with the cube of the count, and are slow on PoCL.
const SIZES_ON_CPU: &str = "0 1 2 7 33 65";
const SIZES_ELSEWHERE: &str = "0 1 18 65";

/// Whether the library has a routine that the programs test: all but the banded and packed ones.
fn is_exported(routine: &str) -> bool {
    !matches!(routine.trim_start_matches("cblas_").as_bytes()[2], b'b' | b'p')
}

fn assert_passes(device: &str, letter: char, level: u8, is_cblas: bool) {
    let programs = PathBuf::from(std::env::var("LATITE_NETLIB").unwrap());
    let (program, stock) = match is_cblas {
        false => (format!("xblat{level}{letter}"), format!("{letter}blat{level}.in")),
        true => (format!("x{letter}cblat{level}"), format!("{letter}in{level}")),
    };
    let sizes = if device == "cpu" { SIZES_ON_CPU } else { SIZES_ELSEWHERE };
    let (mut input, mut routines) = (String::new(), Vec::new());
    for line in fs::read_to_string(programs.join(stock)).unwrap().lines() {
        let first_word = line.split_whitespace().next().unwrap_or_default().to_ascii_lowercase();
        let line = match line {
            _ if line.ends_with("NUMBER OF VALUES OF N") => sizes.split(' ').count().to_string(),
            _ if line.ends_with("VALUES OF N") => sizes.into(),
            _ if !line.contains("PUT F FOR NO TEST") => line.into(),
            _ if !is_exported(&first_word) => line.replacen("T PUT", "F PUT", 1),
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
    let mut tester = command(&programs.join(&program));
    tester.current_dir(folder.path()).stdin(fs::File::open(folder.path().join("input")).unwrap());
    // The CBLAS testers need a variable that only Netlib's own library has.
    tester.env("LD_LIBRARY_PATH", &programs);
    let [mut summary, said] =
        finish(tester.env("LD_PRELOAD", library()).env("LATITE_BLAS_DEVICE", device));
    if !is_cblas {
        summary =
            fs::read_to_string(folder.path().join(format!("{letter}blat{level}.out"))).unwrap();
    }
    let summary = summary.to_ascii_lowercase();
    let context = format!("{program} on {device}:\n{summary}\n{said}");
    assert!(!summary.contains("***") && !said.contains("warning"), "{context}");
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
        for (letter, level) in letters.into_iter().flat_map(|letter| [(letter, 2), (letter, 3)]) {
            [false, true]
                .into_iter()
                .for_each(|is_cblas| assert_passes(&device, letter, level, is_cblas));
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
