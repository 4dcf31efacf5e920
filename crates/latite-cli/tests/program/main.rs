//! The tests that start the `latite` program. The library's own are in the crate `latite`.

mod cache;
mod commands;
#[cfg(target_os = "linux")]
mod memory_limits;
#[cfg(unix)]
mod outputs;
mod solve;
mod spectra;
mod support;
mod toolchains;
mod tuning;
