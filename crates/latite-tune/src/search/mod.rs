//! Searches the keys of one workload.
//!
//! A [`Round`] tries candidates for all of the workload's keys, mostly by timing their kernels alone.
//! Only its leaders go on to race on the whole workload, and to be verified.

mod benchmark;
mod key;
mod plans;
mod round;
#[cfg(test)]
mod tests;

pub use benchmark::{Benchmark, Trust, Verdict};
pub use plans::{Plans, Preparation, Ticket};
pub use round::{Findings, Round, Searches};
