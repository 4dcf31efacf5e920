//! Whole routines on small matrices.
//!
//! An algorithm offers each of its blocks as a [`Job`] before it splits it. On a GPU that goes to
//! `warp_tiles`, `left_looking` and `on_chip` in turn, and on `cpu` to `interleaved` and then to
//! `direct`. `jacobi` has the spectral routines.

pub mod direct;
pub mod interleaved;
pub mod jacobi;
mod job;
pub mod left_looking;
pub mod on_chip;
mod problem;
mod task;
pub mod warp_tiles;

use crate::kernels::common::*;
pub use job::Job;
pub use task::{Structure, Task};

const MATRIX: &str = kernel_file!("matrix.h");
const FAILURE: &str = kernel_file!("failure.h");
const PIVOTING: &str = kernel_file!("pivoting.h");

impl<'a> Job<'a> {
    /// Runs the job if one of these families is the best way to, and says whether it did.
    pub fn offer(self) -> Result<bool> {
        if self.a.scalar.is_half() {
            Ok(self.task.is_product() && !self.a.device.is_host() && on_chip::offer(self)?)
        } else if self.a.device.is_host() {
            Ok(interleaved::offer(self)? || direct::offer(self)?)
        } else {
            Ok(warp_tiles::offer(self)? || left_looking::offer(self)? || on_chip::offer(self)?)
        }
    }

    /// Offers a task that factors A and solves for `b`, which stays as it is, like A.
    pub fn offer_leaving_a(self, b: View<'a>, info: View<'a>) -> Result<bool> {
        let (Self { a, x, .. }, source) = (self, b.paired_with(&self.x));
        let agree = a.count() == x.count() && source.is_conjugated == x.is_conjugated;
        let job = Self { source, statuses: Some(PerMatrix::under(info)), ..self };
        Ok(agree && !a.is_empty() && !x.is_empty() && job.offer()?)
    }
}

impl Block<'_> {
    /// Offers the factorization of the block.
    pub fn offer(self) -> Result<bool> {
        self.job(Task::Factor(self.method), self.a.col_range(0..0)).offer()
    }
}
