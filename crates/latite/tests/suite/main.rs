//! The library's tests, which run on every device that is found.
//!
//! A test is ignored if it is long or needs something installed, and `.ci/run` includes it.

mod batches;
mod blas;
mod callers_memory;
mod conditioning;
mod dense;
mod failures;
mod first_program;
mod fused;
#[cfg(unix)]
mod guest;
mod in_place;
mod krylov;
mod large;
mod least_squares;
mod lists;
#[cfg(target_os = "linux")]
mod memory_limits;
mod middling_batches;
mod non_finite;
mod nvrtc;
mod on_chip;
mod overlap;
mod refinement;
mod routines;
mod shared_device;
mod small_on_cpu;
mod spectra;
mod streams;
mod support;
mod tuning;
mod values;
mod views;
