//! `latite run`, which hands a Python program to the package.

use std::ffi::OsString;
use std::process::Command;

use clap::Args;

use crate::prelude::*;

/// Runs the package's launcher as a file. Importing the package would start NumPy before the script
/// could set its variables.
const LAUNCHER: &str = "\
import importlib.util, os, runpy, sys
package = importlib.util.find_spec('latite') or sys.exit(f'error: {sys.executable} lacks the package latite')
runpy.run_path(os.path.join(os.path.dirname(package.origin), '_install', 'launch.py'))['main']()";

#[derive(Args)]
pub struct Arguments {
    /// At the end, count the calls that Latite took and those that it declined, on standard error
    #[arg(long)]
    summary: bool,
    /// Take SCRIPT as the name of a module, as `python -m` does
    #[arg(short = 'm')]
    is_module: bool,
    /// The Python program, and its own arguments
    #[arg(required = true, trailing_var_arg = true, value_names = ["SCRIPT", "ARGS"])]
    script: Vec<OsString>,
}

/// `program` is the command that starts this one. In the package, its first word is the interpreter.
pub fn run(common: &Common, arguments: &Arguments, program: &[OsString]) -> Outcome {
    if common.json || common.scalar.is_some() {
        return Err(Failure::usage("run takes no --json or --type, which are the script's affair"));
    }
    let python = match program {
        [interpreter, _, ..] => interpreter.clone(),
        _ => "python3".into(),
    };
    let mut command = Command::new(&python);
    command.args(["-P", "-c", LAUNCHER]).envs(common.variables()?);
    command.arg(if arguments.summary { "summary" } else { "quiet" });
    command.arg(if arguments.is_module { "module" } else { "script" }).args(&arguments.script);
    Err(Failure::usage(format!("cannot start {}: {}", python.display(), hand_over(command))))
}

/// Replaces this process, so that the script gets its signals and gives its exit status.
#[cfg(unix)]
fn hand_over(mut command: Command) -> std::io::Error {
    std::os::unix::process::CommandExt::exec(&mut command)
}

#[cfg(not(unix))]
fn hand_over(mut command: Command) -> std::io::Error {
    match command.status() {
        Ok(status) => std::process::exit(status.code().unwrap_or(1)),
        Err(error) => error,
    }
}
