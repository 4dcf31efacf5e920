//! The piece of a factorization that a kernel is given.

use std::fmt;
use std::ops::Range;

use super::small::on_chip::{Job, Task};
use crate::base::Result;
use crate::plan::Device;
use crate::view::{PerMatrix, View};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[doc(hidden)]
pub enum Method {
    Lu,
    UnpivotedLu,
    Cholesky,
    /// Its solve is by least squares.
    Qr,
}

impl fmt::Display for Method {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        Task::Factor(*self).fmt(formatter)
    }
}

/// Columns that are yet to be factored, from the diagonal to the bottom of the matrix.
#[derive(Clone, Copy)]
pub struct Block<'a> {
    pub method: Method,
    pub a: View<'a>,
    /// Its first row and column in the whole matrix, which `steps` and `statuses` describe.
    pub origin: usize,
    pub steps: PerMatrix<'a>,
    pub statuses: PerMatrix<'a>,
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

    /// The block that starts at the first of these columns and ends with the last.
    pub fn panel(self, cols: &Range<usize>) -> Self {
        self.after(cols.start).leading_columns(cols.len())
    }

    /// The same block, for a queue that runs beside its own.
    pub fn through(self, device: &'a Device) -> Self {
        Self { a: View { device, ..self.a }, ..self }
    }

    /// On `cpu`, the same block of these matrices.
    pub fn matrices(self, range: Range<usize>) -> Self {
        let [steps, statuses] = [self.steps, self.statuses].map(|runs| runs.of(range.clone()));
        Self { a: self.a.matrices(range), steps, statuses, ..self }
    }
}
