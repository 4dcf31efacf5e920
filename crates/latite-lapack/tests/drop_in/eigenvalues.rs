//! LAPACK's tests of eigenproblems and the SVD, judged as those of `lapack` are.

use std::fs;

use crate::accelerators;
use crate::lapack::{programs, run_tester};

/// Each input, with the lines of success that it prints for each block size, and our routines.
const INPUTS: [(&str, usize, &[&str]); 4] = [
    ("nep", 1, &["gehrd", "hseqr"]),
    ("sep", 2, &["sytrd", "syevd"]),
    ("svd", 2, &["gebrd", "gesdd"]),
    ("sg", 1, &["sygst", "sygvd"]),
];
/// Under these, the largest size has several panels and several levels of merges.
const SMALL_BLOCKS: &str = "on_chip.enabled=false,two_sided_teams.enabled=false,two_sided.width=8,divide.leaf=4,sygst.leaf=8";

fn stock_input(letter: char, name: &str) -> String {
    let file = if name == "sg" { format!("{letter}sg.in") } else { format!("{name}.in") };
    // A last, blank line would be taken for a path that is "not tested".
    fs::read_to_string(programs().join(file)).unwrap().trim_end().to_owned() + "\n"
}

/// Its place among the lines is that of the number of block sizes.
fn size_lines(name: &str) -> usize {
    if name == "svd" { 4 } else { 3 }
}

/// Three sizes, and the first block size for LAPACK's own code.
fn short_input(letter: char, name: &str) -> String {
    let sizes = if name == "svd" { "3\n3 6 19\n3 13 17" } else { "3\n2 5 19" };
    let stock = stock_input(letter, name);
    let lines = Vec::from_iter(stock.lines());
    [&[lines[0], sizes, "1"], &lines[size_lines(name) + 1..], &[""]].concat().join("\n")
}

fn assert_passes(device: &str, letter: char, input_of: fn(char, &str) -> String, overrides: &str) {
    for (name, successes, routines) in INPUTS {
        let own_name = |routine: &&str| match routine.strip_prefix("sy") {
            Some(rest) if "cz".contains(letter) => format!("{letter}he{rest}"),
            _ => format!("{letter}{routine}"),
        };
        let (input, routines) =
            (input_of(letter, name), Vec::from_iter(routines.iter().map(own_name)));
        let summary = run_tester(&format!("xeigtst{letter}"), device, &input, overrides, &routines);
        let block_sizes = input.lines().nth(size_lines(name)).unwrap().split(' ').next().unwrap();
        let expected = successes * block_sizes.parse::<usize>().unwrap();
        assert_eq!(
            summary.matches("passed the threshold").count(),
            expected,
            "on {device}:\n{summary}"
        );
    }
}

#[test]
#[ignore = "needs LATITE_LAPACK_TESTS, the folder of liblapack-test's programs"]
fn the_stock_inputs_pass_on_cpu() {
    for letter in ['s', 'd', 'c', 'z'] {
        assert_passes("cpu", letter, stock_input, "");
    }
}

#[test]
#[ignore = "needs LATITE_LAPACK_TESTS, the folder of liblapack-test's programs"]
fn three_sizes_pass_in_small_blocks_on_every_device() {
    for device in ["cpu".to_owned()].into_iter().chain(accelerators()) {
        for letter in ['d', 'c'] {
            assert_passes(&device, letter, short_input, SMALL_BLOCKS);
        }
    }
}

/// The eigenvalue and Schur drivers, and the expert ones, which call `hseqr`.
fn assert_drivers_pass(device: &str, letter: char) {
    let input = stock_input(letter, &format!("{letter}ed"));
    let routines = ["geev", "gees", "hseqr"].map(|routine| format!("{letter}{routine}"));
    let summary = run_tester(&format!("xeigtst{letter}"), device, &input, "", &routines);
    assert_eq!(summary.matches("passed the threshold").count(), 4, "on {device}:\n{summary}");
}

#[test]
#[ignore = "needs LATITE_LAPACK_TESTS, the folder of liblapack-test's programs"]
fn the_nonsymmetric_drivers_pass_on_cpu() {
    for letter in ['s', 'd', 'c', 'z'] {
        assert_drivers_pass("cpu", letter);
    }
}

#[test]
#[ignore = "needs LATITE_LAPACK_TESTS, the folder of liblapack-test's programs"]
fn the_nonsymmetric_drivers_pass_on_every_accelerator() {
    for device in accelerators() {
        for letter in ['d', 'c'] {
            assert_drivers_pass(&device, letter);
        }
    }
}
