//! The operands of a general eigenproblem, on any device.

use crate::linalg::common::*;

/// A batch of square matrices, and where their complex eigenvalues and their statuses go.
#[derive(Clone, Copy)]
pub struct Eigenproblem<'a> {
    pub a: View<'a>,
    pub values: View<'a>,
    /// The statuses may be empty, and are then not written.
    pub statuses: View<'a>,
}

impl Eigenproblem<'_> {
    pub(super) fn matrices(self, range: Range<usize>) -> Self {
        let [a, values, statuses] =
            [self.a, self.values, self.statuses].map(|view| view.matrices(range.clone()));
        Self { a, values, statuses }
    }

    pub(super) fn succeed(self) -> Result<()> {
        Scales::of(self.a, false)?.write_statuses(self.statuses)
    }
}

/// A = Z·T·Zᴴ for each matrix of a batch, in scratch.
pub struct SchurForms<'a> {
    pub t: Scratch<'a>,
    pub z: Scratch<'a>,
}

impl<'a> SchurForms<'a> {
    pub fn unset(like: &View<'a>) -> Result<Self> {
        Ok(Self { t: Scratch::for_copy_of(like)?, z: Scratch::for_copy_of(like)? })
    }

    pub fn views(&self) -> [View<'_>; 2] {
        [self.t.view(), self.z.view()]
    }
}
