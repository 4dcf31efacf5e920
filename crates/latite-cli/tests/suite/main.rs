//! The one integration-test program. Its tests run on every device that is found.
//!
//! Those that need something installed are ignored by default, and `.ci/run` includes them.

mod batches;
mod blas;
mod cache;
mod commands;
mod conditioning;
mod dense;
mod failures;
mod fused;
#[cfg(unix)]
mod guest;
mod krylov;
mod large;
mod least_squares;
mod lists;
#[cfg(target_os = "linux")]
mod memory_limits;
mod non_finite;
mod on_chip;
#[cfg(unix)]
mod outputs;
mod overlap;
mod refinement;
mod routines;
mod shared_device;
mod solve;
mod spectra;
mod streams;
mod support;
mod toolchains;
mod tuning;
mod values;
mod views;
