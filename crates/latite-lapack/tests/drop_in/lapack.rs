//! LAPACK's tests of linear systems, as Debian's `liblapack-test` has them.
//!
//! They exit with 0 whatever they find, and would pass on the system's LAPACK. So each path must have
//! its lines of success, and each routine must have said that it ran here.

use std::fs;
use std::path::PathBuf;

use crate::{accelerators, finish, has_strayed, standalone_tester};

/// Those that test our routines, with how many lines of success each prints.
const PATHS: [(&str, usize); 8] =
    [("GE", 4), ("PO", 4), ("TR", 2), ("QR", 2), ("LQ", 2), ("QL", 2), ("RQ", 2), ("LS", 2)];
const ROUTINES: [&str; 22] = [
    "getrf", "getrs", "gesv", "getri", "potrf", "potrs", "posv", "potri", "trtri", "geqrf",
    "gelqf", "geqlf", "gerqf", "orgqr", "orglq", "orgql", "orgrq", "ormqr", "ormlq", "ormql",
    "ormrq", "gels",
];
/// Under these, the largest size has several panels, and each of those several leaves.
const SMALL_BLOCKS: &str = "on_chip.enabled=false,interleaved.enabled=false,blocking.panel=8,blocking.looks_ahead=true,\
                            lu.leaf=4,cholesky.leaf=4,qr.leaf=4,reflect.leaf=8,trsm.leaf=8,inversion.blocks=2";
/// The stock file's first lines are the sizes. These are three, with one block size for LAPACK's own code.
const STOCK_SIZE_LINES: usize = 10;
const THREE_SIZES: &str = "Three sizes\n3\n1 6 21\n3\n1 6 21\n1\n3\n1\n3\n0\n";

pub fn programs() -> PathBuf {
    std::env::var("LATITE_LAPACK_TESTS").unwrap().into()
}

fn stock_input(letter: char) -> String {
    fs::read_to_string(programs().join(format!("{letter}test.in"))).unwrap()
}

/// Only our paths, on three sizes.
fn short_input(letter: char) -> String {
    let stock = stock_input(letter);
    let is_kept = |line: &&str| {
        let is_path = line.starts_with(letter.to_ascii_uppercase());
        !is_path || PATHS.iter().any(|(path, _)| line[1..].starts_with(path))
    };
    let lines = stock.lines().skip(STOCK_SIZE_LINES).filter(is_kept);
    lines.fold(THREE_SIZES.into(), |input: String, line| input + line + "\n")
}

/// Runs a tester, which must find nothing and call these routines. Gives its summary.
pub fn run_tester(
    program: &str,
    device: &str,
    input: &str,
    overrides: &str,
    routines: &[String],
) -> String {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, input).unwrap();
    let mut tester = standalone_tester(&programs().join(program));
    tester.stdin(file.reopen().unwrap());
    tester
        .env("LATITE_DEVICE", device)
        .env("LATITE_BLAS_DEVICE", "cpu")
        .env("LATITE_SET", overrides);
    let [summary, said] = finish(&mut tester);
    let context = format!("{program} on {device}:\n{summary}\n{said}");
    let is_clean = ["fail", "***", "rror code", "not tested", "INFO"]
        .iter()
        .all(|sign| !summary.contains(sign));
    assert!(is_clean && summary.contains("End of tests") && !has_strayed(&said), "{context}");
    for routine in routines {
        assert!(
            said.contains(&format!("latite: {routine}_ runs on {device} ")),
            "{routine} of {context}"
        );
    }
    summary
}

fn assert_passes(device: &str, letter: char, input: &str, overrides: &str) {
    let routines = ROUTINES.map(|routine| match routine.strip_prefix("or") {
        Some(rest) if "cz".contains(letter) => format!("{letter}un{rest}"),
        _ => format!("{letter}{routine}"),
    });
    let summary = run_tester(&format!("xlintst{letter}"), device, input, overrides, &routines);
    for (path, successes) in PATHS {
        let name = format!(" {}{path} ", letter.to_ascii_uppercase());
        let passed = summary.lines().filter(|line| line.contains(&name) && line.contains("passed"));
        assert_eq!(passed.count(), successes, "{path} on {device}:\n{summary}");
    }
}

#[test]
#[ignore = "needs LATITE_LAPACK_TESTS, the folder of liblapack-test's programs"]
fn every_path_passes_on_cpu() {
    for letter in ['s', 'd', 'c', 'z'] {
        assert_passes("cpu", letter, &stock_input(letter), "");
    }
}

#[test]
#[ignore = "needs LATITE_LAPACK_TESTS, the folder of liblapack-test's programs"]
fn our_paths_pass_in_small_blocks_on_every_device() {
    for device in ["cpu".to_owned()].into_iter().chain(accelerators()) {
        for letter in ['d', 'c'] {
            assert_passes(&device, letter, &short_input(letter), SMALL_BLOCKS);
        }
    }
}
