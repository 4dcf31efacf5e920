//! The caller's functions, without their types.

use super::BoxedError;
use latite_core::{Storage, Vector};

type Outcome = Result<(), BoxedError>;
pub type Operator<'a, T> = Box<dyn FnMut(&Vector<T>, &mut Vector<T>) -> Outcome + 'a>;

pub fn boxed<'a, T, E: Into<BoxedError>>(
    mut operator: impl FnMut(&Vector<T>, &mut Vector<T>) -> Result<(), E> + 'a,
) -> Operator<'a, T> {
    Box::new(move |x, y| operator(x, y).map_err(Into::into))
}

/// A in the precision of the solution, and in that of the iterations.
pub trait Operators<T, L> {
    fn outer(&mut self, x: &Vector<T>, y: &mut Vector<T>) -> Outcome;
    fn inner(&mut self, x: &Vector<L>, y: &mut Vector<L>) -> Outcome;
}

/// One operator that serves both the solution and the iterations.
pub struct SingleOperator<'a, T>(pub Operator<'a, T>);

impl<T> Operators<T, T> for SingleOperator<'_, T> {
    fn outer(&mut self, x: &Vector<T>, y: &mut Vector<T>) -> Outcome {
        self.0(x, y)
    }

    fn inner(&mut self, x: &Vector<T>, y: &mut Vector<T>) -> Outcome {
        self.0(x, y)
    }
}

impl<T, L> Operators<T, L> for (Operator<'_, T>, Operator<'_, L>) {
    fn outer(&mut self, x: &Vector<T>, y: &mut Vector<T>) -> Outcome {
        self.0(x, y)
    }

    fn inner(&mut self, x: &Vector<L>, y: &mut Vector<L>) -> Outcome {
        self.1(x, y)
    }
}

pub struct System<'a, T, L> {
    pub operators: Box<dyn Operators<T, L> + 'a>,
    pub preconditioner: Option<Operator<'a, L>>,
    /// The storage of the iterations' vectors.
    pub storage: Storage,
}

impl<'a, T, L> System<'a, T, L> {
    pub fn new(operators: impl Operators<T, L> + 'a, storage: Storage) -> Self {
        Self { operators: Box::new(operators), preconditioner: None, storage }
    }
}
