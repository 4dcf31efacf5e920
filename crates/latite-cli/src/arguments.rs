//! The command line.

use clap::{Parser, Subcommand};

use crate::prelude::*;
use crate::{bench, check, database, run, solve, spectrum, tune, warm};

/// Dense linear algebra on CUDA, OpenCL and the CPU.
///
/// Exit status: 0, 1 for a numerical or device failure or a lack of memory, 2 for bad usage
/// or a file that cannot be read or written.
#[derive(Parser)]
#[command(name = "latite", version)]
pub struct Arguments {
    #[command(subcommand)]
    pub command: Command,
    #[command(flatten)]
    pub common: Common,
}

#[derive(Subcommand)]
pub enum Command {
    /// List the devices, and say why a back end is absent
    Devices,
    /// Run a Python program with the linear algebra of PyTorch, JAX, CuPy and NumPy on Latite
    Run(run::Arguments),
    /// Solve A·X = B from .mtx or .npy files
    Solve(solve::Arguments),
    /// Find the eigenvalues of a symmetric or Hermitian matrix, in ascending order
    Eigh(spectrum::EigenArguments),
    /// Find the eigenvalues of any square matrix, as complex numbers
    Eig(spectrum::GeneralArguments),
    /// Find the singular values of a matrix, in descending order
    Svd(spectrum::SvdArguments),
    /// Verify this build on a device against a host reference
    Check(check::Arguments),
    /// Time workloads, and verify what was timed
    Bench(bench::Arguments),
    /// Search this device's parameters, and store the best
    Tune(tune::Arguments),
    /// Compile the kernels of workloads into the cache, without searching
    Warm(warm::Arguments),
    /// Show, export, import or prune the tuning database
    #[command(subcommand)]
    Db(database::Action),
    /// Evaluate a tuner's candidates, over standard input and output
    #[command(hide = true)]
    Worker,
    /// Show the kernels and parameters that a workload would use
    Explain {
        #[arg(help = "ROUTINE/TYPE/SHAPE[/BATCH][:OPTION…], such as getrf/f64/4096")]
        workload: String,
    },
}

impl Command {
    /// Every file that the command reads or writes, whether an argument or a variable names it.
    pub fn paths(&self) -> Paths {
        let named = match self {
            Self::Solve(arguments) => arguments.paths(),
            Self::Eigh(arguments) => arguments.paths(),
            Self::Eig(arguments) => arguments.eigen.paths(),
            Self::Svd(arguments) => arguments.paths(),
            Self::Bench(arguments) => arguments.paths(),
            Self::Tune(arguments) => arguments.paths(),
            Self::Warm(arguments) => arguments.paths(),
            Self::Db(action) => action.paths(),
            Self::Devices | Self::Run(_) | Self::Check(_) | Self::Worker | Self::Explain { .. } => {
                Paths::default()
            }
        };
        // `db` opens no device, so it may export anew the file that other commands are frozen to.
        let frozen = std::env::var_os("LATITE_FREEZE")
            .filter(|value| value != "model" && !matches!(self, Self::Db(_)));
        named
            .with(Role::Input, database::files())
            .with(Role::Input, frozen)
            .with(Role::Trace, std::env::var_os("LATITE_TRACE"))
    }
}
