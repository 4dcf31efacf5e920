//! Internal to Latite: workloads, their oracle, `check` and the tuner. Use the crate `latite`.
//!
//! The modules are listed from the bottom up. Each uses only those before it.

mod random;

pub mod oracle;

pub mod workload;

mod explain;
mod trace;

pub mod check;
mod tune;

pub use explain::{explain, sources};
pub use trace::read_trace;
pub use tune::{
    FailedCandidate, SkippedWorkload, TimeSpent, TunedWorkload, Tuner, TuningReport,
    default_workloads, principal_routines, serve_tuner, warm,
};
pub use workload::Workload;
