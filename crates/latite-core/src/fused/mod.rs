//! Fused vector kernels: an expression over [`Vector`]s becomes one pass over memory.
//!
//! ```
//! use latite::fused::fuse;
//! use latite::{Device, Storage, Vector};
//!
//! let device = Device::best()?;
//! let x = Vector::from_slice(&device, Storage::F16, &[1.0f32, 2.0, 3.0])?;
//! let mut y = Vector::from_slice(&device, Storage::Full, &[1.0f32, 0.0, -3.0])?;
//!
//! // y += 2·x and the sum of its squares, in one kernel.
//! let squares = fuse(|pass| pass.norm_sqr(pass.update(&mut y, |y| y + 2.0 * pass.read(&x))))?;
//! // The sum stays on the device for the next.
//! fuse(|pass| _ = pass.update(&mut y, |y| y / pass.scalar::<f32>(&squares).sqrt()))?;
//! assert_eq!(squares.get()?, 34.0);
//! # Ok::<(), latite::Error>(())
//! ```
//!
//! The functions of this module are QUDA's set, each a line or two on [`fuse`]. In their formulas a
//! prime marks a new value, (p, q) is the sum of conj(p)·q, and N(p) is the sum of |p|².

mod expr;
pub(crate) mod graph;
mod named;
mod operand;
pub(crate) mod raw;
mod value;
pub(crate) mod vector;

use std::cell::Cell;
use std::fmt;
use std::marker::PhantomData;

use crate::base::{Result, Scalar, during};
use crate::fused::vector::Vector;
use crate::kernels::fused::expression::{Node, Op};
pub use expr::{Condition, Expr};
use graph::Graph;
pub use named::*;
use operand::{Enters, Sealed};
pub use operand::{Number, Operand, Ordered};
pub use value::Value;

/// Enqueues the pass that `describe` describes, and returns what that returns.
///
/// An expression compiles once, for all lengths and scalars. A thread takes a few adjacent elements,
/// and a shifted read compiles once for each value of its offset modulo that number.
///
/// A pass has at most 16 vectors, 32 real results, values of 6 earlier passes and 1024 real
/// operations. Its arguments are at most 96 words: two for a vector, one for each read and each real
/// of the host, and four for a coordinate. The blocks of its [scaled](crate::Storage::Scaled)
/// vectors have a common multiple of at most 96 elements.
pub fn fuse<'a, R>(describe: impl FnOnce(&Pass<'a>) -> R) -> Result<R> {
    let pass = Pass { graph: Graph::default(), borrows: PhantomData };
    let outcome = describe(&pass);
    during("fuse", || pass.graph.run())?;
    Ok(outcome)
}

/// One loop over the elements of some vectors, which the pass borrows for `'a`.
///
/// The vectors have one length and one device, and may differ in type and storage.
pub struct Pass<'a> {
    graph: Graph,
    /// Makes `'a` invariant, so that no borrow can end before the pass has run.
    borrows: PhantomData<Cell<&'a ()>>,
}

impl<'a> Pass<'a> {
    /// The element of `x`.
    pub fn read<T: Scalar>(&self, x: &'a Vector<T>) -> Expr<'_, T> {
        Expr::new(&self.graph, self.graph.read(&x.raw, None))
    }

    /// The element of `x` at the index plus `offset`, or zero if it has none there.
    ///
    /// So `x` may have any length, and can be the halo that a neighbouring process has sent.
    pub fn read_at<T: Scalar>(&self, x: &'a Vector<T>, offset: isize) -> Expr<'_, T> {
        Expr::new(&self.graph, self.graph.read(&x.raw, Some(offset)))
    }

    /// Sets the element of `y`, and returns it as it is stored, after rounding.
    pub fn write<T: Scalar>(&self, y: &'a mut Vector<T>, value: impl Operand<T>) -> Expr<'_, T> {
        Expr::new(&self.graph, self.graph.write(&y.raw, value.enter(&self.graph)))
    }

    /// Like [`Pass::write`], with a value that is made from the old one.
    pub fn update<'p, T: Scalar>(
        &'p self,
        y: &'a mut Vector<T>,
        change: impl FnOnce(Expr<'p, T>) -> Expr<'p, T>,
    ) -> Expr<'p, T> {
        let new = change(Expr::new(&self.graph, self.graph.read(&y.raw, None)));
        self.write(y, new)
    }

    /// A number of the host or a [`Value`], as an expression.
    pub fn scalar<T: Number>(&self, value: impl Operand<T>) -> Expr<'_, T> {
        Expr::new(&self.graph, value.enter(&self.graph))
    }

    /// The element's index, from 0.
    pub fn index(&self) -> Expr<'_, i64> {
        self.coordinate(1, usize::MAX)
    }

    /// index / `stride` % `extent`: the element's place along one axis of a grid.
    pub fn coordinate(&self, stride: usize, extent: usize) -> Expr<'_, i64> {
        if stride == 0 || extent == 0 {
            self.graph.refuse("the stride and the extent of a coordinate are at least 1");
        }
        Expr::new(&self.graph, [self.graph.push(Op::Coordinate { stride, extent }); 2])
    }

    /// The sum over all elements.
    ///
    /// Every sum is accumulated in `f64`, or on a device without that in pairs of `f32`.
    pub fn sum<T: Scalar>(&self, terms: Expr<T>) -> Value<T::Wide> {
        let (parts, one) = (terms.enter(&self.graph), self.graph.push(Op::One(T::KIND)));
        let [re, im] = parts.map(|part| Op::Sum([part, one], None));
        Value::new(self.graph.result(re, T::IS_COMPLEX.then_some(im)))
    }

    /// The sum of conj(p)·q. The products are as wide as the sum.
    pub fn dot<T: Scalar>(&self, p: Expr<T>, q: impl Operand<T>) -> Value<T::Wide> {
        let ([a, b], [c, d]) = (p.enter(&self.graph), q.enter(&self.graph));
        let im = T::IS_COMPLEX.then(|| Op::Sum([a, d], Some([(-p.im()).enter(&self.graph)[0], c])));
        Value::new(self.graph.result(real_products::<T>([a, b], [c, d]), im))
    }

    /// The real part of [`Pass::dot`].
    pub fn re_dot<T: Scalar>(&self, p: Expr<T>, q: impl Operand<T>) -> Value<f64> {
        let sum = real_products::<T>(p.enter(&self.graph), q.enter(&self.graph));
        Value::new(self.graph.result(sum, None))
    }

    /// The sum of |p|².
    pub fn norm_sqr<T: Scalar>(&self, p: Expr<T>) -> Value<f64> {
        self.re_dot(p, p)
    }

    /// Stores a result that depends only on scalars. It stays on the device, beside the pass's sums.
    pub fn keep<T: Scalar>(&self, value: Expr<T>) -> Value<T::Wide> {
        let [re, im] = value.enter(&self.graph).map(Op::Keep);
        Value::new(self.graph.result(re, T::IS_COMPLEX.then_some(im)))
    }
}

fn real_products<T: Scalar>([a, b]: [Node; 2], [c, d]: [Node; 2]) -> Op {
    Op::Sum([a, c], T::IS_COMPLEX.then_some([b, d]))
}

impl fmt::Debug for Pass<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Pass").finish_non_exhaustive()
    }
}
