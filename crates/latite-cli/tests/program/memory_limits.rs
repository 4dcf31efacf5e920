//! Under a limit on its memory, the program gives its result or a message, and never aborts.

use std::os::unix::process::CommandExt;

use crate::support::limits::{Limit, MIB};
use crate::support::{finish, latite, write_npy};

/// The range takes in the limits at which a driver of OpenCL loads but cannot start.
#[test]
fn the_program_solves_or_says_that_memory_is_short() {
    let folder = tempfile::tempdir().unwrap();
    let order = 500;
    let element = |n: usize| (n % 17) as f32 + if n.is_multiple_of(order + 1) { 1e4 } else { 0.0 };
    let elements = Vec::from_iter((0..order * order).map(element));
    write_npy(&folder.path().join("a.npy"), &[order as u64; 2], &elements);
    write_npy(&folder.path().join("b.npy"), &[order as u64], &elements[..order]);
    let solves_within = |limit: Limit, megabytes: u64, flags: &[&str]| {
        let mut command = latite(&["solve", "a.npy", "b.npy", "-o", "x.npy"]);
        command.args(flags).current_dir(&folder).env_remove("LATITE_DEVICE");
        let restrict = move || {
            limit.set(megabytes * MIB);
            Ok(())
        };
        // SAFETY: between the fork and the exec, this only makes two system calls.
        let finished = finish(unsafe { command.pre_exec(restrict) });
        let is_refused =
            matches!(finished.status, Some(1 | 2)) && finished.errors.contains("memory");
        assert!(finished.status == Some(0) || is_refused, "{megabytes} MiB: {finished:#?}");
        !is_refused
    };
    // A GPU's compiler needs more than any of these, and must be kept from aborting.
    (8..32).step_by(4).for_each(|megabytes| _ = solves_within(Limit::Data, megabytes, &[]));
    let solved = Vec::from_iter(
        (8..32).map(|megabytes| solves_within(Limit::Data, megabytes, &["--device", "cpu"])),
    );
    assert!(!solved[0] && solved[solved.len() - 1], "{solved:?}");
    assert!((200..400).step_by(10).all(|megabytes| solves_within(
        Limit::AddressSpace,
        megabytes,
        &[]
    )));
}
