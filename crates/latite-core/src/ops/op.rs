//! What an operation provides, and what it is given when it runs.

use std::cell::Cell;

use super::signature::{Extents, Signature};
use super::workload::Workload;
use crate::base::{Error, Result, host_collect};
use crate::view::{Transposition, Triangle, View};

/// A routine, with its options.
///
/// Only this crate can implement it, since others rely on each output being written.
pub trait Op {
    /// The routine's name and operands.
    fn signature(&self) -> Signature;

    /// The work for one matrix, from its extents m, n, k and l. Moving or scanning data is none.
    fn multiply_adds(&self, _: [f64; 4]) -> f64 {
        0.0
    }

    /// Fails for extents that agree with the signature, and that the routine still cannot take.
    fn check(&self, _: Extents) -> Result<()> {
        Ok(())
    }

    /// The workload that repeats a call, for the trace. One that has none is traced as the
    /// operations that it dispatches in turn.
    #[doc(hidden)]
    fn workload(&self, _: &Call) -> Option<Workload> {
        None
    }

    /// Enqueues the work.
    #[doc(hidden)]
    fn run(&self, call: &Call) -> Result<()>;
}

/// Some matrices of a validated call, as strided views that are oriented as the signature says.
#[derive(Clone, Copy)]
pub struct Call<'a> {
    /// One for each operand. An optional one that was left out has no columns.
    pub(super) views: &'a [View<'a>],
    pub(super) matrices: Matrices<'a>,
}

/// Which matrices of the caller's batch a call works on.
#[derive(Clone, Copy)]
pub enum Matrices<'a> {
    Run { first: usize, count: usize },
    Chosen(&'a [usize]),
}

impl Matrices<'_> {
    pub fn count(self) -> usize {
        match self {
            Self::Run { count, .. } => count,
            Self::Chosen(indices) => indices.len(),
        }
    }

    /// The index in the caller's batch of the call's matrix at this place.
    pub fn index(self, place: usize) -> usize {
        match self {
            Self::Run { first, .. } => first + place,
            Self::Chosen(indices) => indices[place],
        }
    }
}

impl<'a> Call<'a> {
    pub(super) fn operands<const N: usize>(&self) -> [View<'a>; N] {
        self.views.try_into().expect("there is a view for each operand of the signature")
    }

    /// The values of the call's matrices, out of one for each matrix of the caller's batch.
    pub(super) fn load<T: Copy>(&self, all: &[T]) -> Result<Vec<T>> {
        let count = self.matrices.count();
        self.require_room(all.len(), count)?;
        host_collect((0..count).map(|place| all[self.matrices.index(place)]))
    }

    /// Gives the caller a value for each of the call's matrices, or for a single one that all share.
    pub(super) fn store<T>(&self, OnHost(all): OnHost<T>, values: Vec<T>) -> Result<()> {
        // A dry run may come in the middle of the real call, and its values mean nothing.
        if self.views[0].device.queue().is_dry() {
            return Ok(());
        }
        let is_shared = all.len() == 1 && values.len() == 1;
        if !is_shared {
            self.require_room(all.len(), values.len())?;
        }
        for (place, value) in values.into_iter().enumerate() {
            all[if is_shared { 0 } else { self.matrices.index(place) }].set(value);
        }
        Ok(())
    }

    fn require_room(&self, length: usize, count: usize) -> Result<()> {
        match (0..count).map(|place| self.matrices.index(place)).find(|index| *index >= length) {
            Some(index) => Err(Error::shape(format!("matrix {index} is past the {length} values"))),
            None => Ok(()),
        }
    }
}

/// An optional operand, unless it was left out.
pub(super) fn given(view: View) -> Option<View> {
    (view.cols() > 0).then_some(view)
}

/// Runs `write` on an optional output, unless that was left out.
pub(super) fn if_given<'a>(
    view: View<'a>,
    write: impl FnOnce(View<'a>) -> Result<()>,
) -> Result<()> {
    given(view).map_or(Ok(()), write)
}

/// Where an operation that waits puts a value for each matrix, in the host's memory.
pub struct OnHost<'a, T>(&'a [Cell<T>]);

impl<'a, T> From<&'a mut [T]> for OnHost<'a, T> {
    fn from(values: &'a mut [T]) -> Self {
        Self(Cell::from_mut(values).as_slice_of_cells())
    }
}

impl<T> Clone for OnHost<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for OnHost<'_, T> {}

/// The options of an operation that is [named](super::named). A flag is 0 or 1, and is 0 if absent.
#[derive(Clone, Copy)]
pub struct Attributes<'a>(pub &'a [(&'a str, f64)]);

impl Attributes<'_> {
    pub(super) fn number(self, name: &str) -> Option<f64> {
        self.0.iter().find(|(own, _)| *own == name).map(|(_, value)| *value)
    }

    pub(super) fn flag(self, name: &str) -> bool {
        self.number(name).is_some_and(|value| value != 0.0)
    }

    /// The triangle that the flag `upper` names.
    pub(super) fn triangle(self) -> Triangle {
        if self.flag("upper") { Triangle::Upper } else { Triangle::Lower }
    }

    /// The transposition that `trans` names by SciPy's number.
    pub(super) fn transposition(self) -> Transposition {
        match self.number("trans") {
            Some(1.0) => Transposition::Transpose,
            Some(2.0) => Transposition::Adjoint,
            _ => Transposition::None,
        }
    }
}

/// An operation whose type is known only at run time.
pub(super) type Boxed = Box<dyn Op + Send + Sync>;

/// A name, and how to make its operation. Each file of operations has a list of these.
pub(super) type Named = (&'static str, fn(Attributes) -> Boxed);
