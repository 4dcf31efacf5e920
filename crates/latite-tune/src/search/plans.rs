//! What the search needs to know of a workload without running it.

use std::time::Instant;

use crate::Task;
use crate::database::Record;

/// Stands for a kernel that has been given to the compilers.
pub type Ticket = u64;

/// A trial whose kernels have been given to the compilers.
#[derive(Default)]
pub struct Preparation {
    /// Whether the trial changes nothing but its own kernel, which can then be timed alone.
    pub is_local: bool,
    /// The kernels of the workload under the trial.
    pub kernels: Vec<Ticket>,
}

/// Plans a workload by dry runs, and has its kernels compiled while others are being timed.
pub trait Plans {
    /// Starts to compile each trial's kernels.
    fn prepare(&self, trials: &[Record]) -> Vec<Preparation>;
    /// Whether these kernels can be timed now.
    fn are_ready(&self, kernels: &[Ticket]) -> bool;
    /// Compiles the kernels of a task on a problem before all others, and says whether that was in time.
    fn compile(&self, problem: &str, task: &Task, deadline: Instant) -> bool;
    /// The problems at the ends and in the middle of the range of sizes that these records would serve.
    fn ends(&self, winners: &[Record]) -> Vec<String>;
}
