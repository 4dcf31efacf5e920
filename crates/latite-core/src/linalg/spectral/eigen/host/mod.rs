//! General eigenproblems on `cpu`, with a thread for each matrix, in double precision.
//!
//! A matrix is balanced, reduced to Hessenberg form and iterated to its Schur form, and its vectors are
//! found by back-substitution. The reduction of a large one is blocked, and uses all threads.

mod balance;
mod batch;
mod problem;
mod refinement;
mod reorder;
mod substitution;
mod vectors;

pub use batch::decompose;
pub use problem::Outputs;
pub use reorder::reorder;
