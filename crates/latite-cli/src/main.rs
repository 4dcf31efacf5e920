//! The `latite` program.

fn main() -> std::process::ExitCode {
    latite_cli::run(std::env::args_os()).into()
}
