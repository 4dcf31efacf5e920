//! What needs the `mpi` feature and Open MPI's `mpirun`.

use std::path::Path;
use std::process::{Command, Output};

use latite::krylov::{BoxedError, Solver};
use latite::{Device, Storage, Vector, fused};
use mpi::traits::Communicator;

fn mpirun(ranks: usize, program: &Path, arguments: &[&str]) -> Output {
    let mut command = Command::new("mpirun");
    command.args(["--allow-run-as-root", "--oversubscribe", "--timeout", "300", "-n"]);
    command.arg(ranks.to_string()).arg(program).args(arguments);
    let output = command.env("LATITE_DEVICE", "cpu").output().unwrap();
    assert!(output.status.success(), "{output:?}");
    output
}

#[test]
fn the_example_finds_the_same_solution_on_any_number_of_ranks() {
    let example = std::env::current_exe().unwrap().with_file_name("../examples/laplacian");
    let folder = tempfile::tempdir().unwrap();
    let solve = |side: usize, ranks: usize| {
        let file = folder.path().join(format!("{side}-{ranks}"));
        let output = mpirun(ranks, &example, &[&side.to_string(), file.to_str().unwrap()]);
        // Built without the feature, each rank would take the whole cube.
        assert_eq!(String::from_utf8_lossy(&output.stdout).matches("planes 0..").count(), 1);
        let bytes = std::fs::read(file).unwrap();
        assert_eq!(bytes.len(), side.pow(3) * size_of::<f64>());
        Vec::from_iter(bytes.as_chunks().0.iter().map(|own| f64::from_le_bytes(*own)))
    };
    let norm =
        |terms: &mut dyn Iterator<Item = f64>| terms.map(|own| own * own).sum::<f64>().sqrt();
    // With a side of 4, the last of three ranks has no plane.
    for side in [4, 13] {
        let alone = solve(side, 1);
        for ranks in [2, 3] {
            let difference = norm(&mut solve(side, ranks).iter().zip(&alone).map(|(a, b)| a - b));
            assert!(difference < 1e-12 * norm(&mut alone.iter().copied()), "{difference:e}");
        }
    }
}

#[test]
fn all_ranks_fail_together() {
    if std::env::var_os("OMPI_COMM_WORLD_RANK").is_none() {
        let arguments = ["--exact", "all_ranks_fail_together"];
        let output = mpirun(3, &std::env::current_exe().unwrap(), &arguments);
        return assert_eq!(String::from_utf8_lossy(&output.stdout).matches("1 passed").count(), 3);
    }
    let universe = mpi::initialize().unwrap();
    let (world, device) = (universe.world(), Device::cpu().unwrap());
    let ones = || Vector::from_fn(&device, Storage::Full, world.rank() as usize, |_| 1.0).unwrap();
    // The first rank's part is empty.
    let mut solver = Solver::new(|x: &Vector<f64>, y| -> Result<(), BoxedError> {
        if x.is_empty() { Err("lost".into()) } else { Ok(fused::copy(x, y)?) }
    });
    let cause = solver.communicator(&world).cg(&ones(), ones()).unwrap_err().cause;
    assert_eq!(
        cause.to_string(),
        if world.rank() == 0 { "lost" } else { "another process failed" }
    );
}
