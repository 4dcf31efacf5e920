//! The `latite` program. Its commands, flags and JSON fields are public; this crate's Rust is not.

mod arguments;
mod batch;
mod bench;
mod check;
mod common;
mod database;
mod devices;
mod explain;
mod failure;
mod files;
mod output;
mod prelude;
mod run;
mod solve;
mod spectrum;
mod tune;
mod warm;

use std::ffi::OsString;

use clap::Parser;

use arguments::{Arguments, Command};
use common::Common;
use failure::Outcome;

/// Runs a command line, and returns its exit status.
pub fn run(command_line: impl IntoIterator<Item = OsString>) -> u8 {
    run_as(Vec::from_iter(std::env::current_exe().map(OsString::from)), command_line)
}

/// Like [`run`], inside another program. `program` is the command that starts a tuner's worker.
pub fn run_as(program: Vec<OsString>, command_line: impl IntoIterator<Item = OsString>) -> u8 {
    let Arguments { command, common } = match Arguments::try_parse_from(command_line) {
        Ok(arguments) => arguments,
        Err(help_or_mistake) => {
            let _ = help_or_mistake.print();
            return help_or_mistake.exit_code() as u8;
        }
    };
    output::show_warnings(common.verbose);
    dispatch(command, common, &program).map_or_else(|failure| failure.report(), |()| 0)
}

fn dispatch(command: Command, common: Common, program: &[OsString]) -> Outcome {
    command.paths().check()?;
    match command {
        Command::Devices => devices::run(&common),
        Command::Run(arguments) => run::run(&common, &arguments, program),
        Command::Solve(arguments) => solve::run(&common, &arguments),
        Command::Eigh(arguments) => spectrum::eigen(&common, spectrum::Kind::Hermitian, &arguments),
        Command::Eig(arguments) => {
            let kind = spectrum::Kind::General { balances: !arguments.no_balance };
            spectrum::eigen(&common, kind, &arguments.eigen)
        }
        Command::Svd(arguments) => spectrum::svd(&common, &arguments),
        Command::Check(arguments) => check::run(&common, &arguments),
        Command::Bench(arguments) => bench::run(&common, &arguments),
        Command::Tune(arguments) => tune::run(&common, &arguments, program),
        Command::Warm(arguments) => warm::run(&common, &arguments),
        Command::Db(action) => database::run(&common, &action),
        Command::Worker => latite::serve_tuner(),
        Command::Explain { workload } => explain::run(&common, &workload),
    }
}
