//! The piece of a factorization that a kernel is given.

use super::on_chip::{Job, Task};
use crate::Result;
use crate::device::Runs;
use crate::matrix::View;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Method {
    Lu,
    UnpivotedLu,
    Cholesky,
    /// Its solve is by least squares.
    Qr,
}

/// Columns that are yet to be factored, from the diagonal to the bottom of the matrix.
#[derive(Clone, Copy)]
pub struct Block<'a> {
    pub method: Method,
    pub a: View<'a>,
    /// Its first row and column in the whole matrix, which `steps` and `statuses` describe.
    pub origin: usize,
    pub steps: Runs<'a>,
    pub statuses: Runs<'a>,
}

impl<'a> Block<'a> {
    pub fn job(self, task: Task, x: View<'a>) -> Job<'a> {
        let Self { a, origin, steps, statuses, .. } = self;
        Job { origin, steps: Some(steps), statuses: Some(statuses), ..Job::on(task, a, x) }
    }

    /// Factors it on a GPU's chip if that is best, and says whether it did.
    pub fn offer(self) -> Result<bool> {
        self.job(Task::Factor(self.method), self.a.col_range(0..0)).offer()
    }

    pub fn leading_columns(self, cols: usize) -> Self {
        Self { a: self.a.col_range(0..cols), ..self }
    }

    /// What is left after this many steps.
    pub fn after(self, steps: usize) -> Self {
        let [_, [_, a]] = self.a.quarters(steps);
        Self { a, origin: self.origin + steps, ..self }
    }

    /// On `cpu`, the same block of these matrices.
    pub fn matrices(self, range: std::ops::Range<usize>) -> Self {
        let [steps, statuses] = [self.steps, self.statuses].map(|runs| runs.of(range.clone()));
        Self { a: self.a.matrices(range), steps, statuses, ..self }
    }
}
