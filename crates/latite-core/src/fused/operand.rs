//! What an expression can be made of.

use super::Value;
use super::graph::{Graph, Parts};
use super::value::Origin;
use crate::base::Scalar;
use crate::kernels::fused::expression::{Kind, Op};

pub trait Sealed: Copy {
    #[doc(hidden)]
    const KIND: Kind;
    #[doc(hidden)]
    const IS_COMPLEX: bool;

    /// The bits of the real and the imaginary part.
    #[doc(hidden)]
    fn bits(self) -> [u64; 2];
}

/// The type of an [`Expr`](super::Expr): a [`Scalar`], or `i64` for indices.
pub trait Number: Sealed {}

/// A [`Number`] that is not complex.
pub trait Ordered: Number {}

impl<T: Scalar> Sealed for T {
    const KIND: Kind = Kind::of(T::TYPE);
    const IS_COMPLEX: bool = T::TYPE.is_complex();

    fn bits(self) -> [u64; 2] {
        let value = self.to_c64();
        let narrow = |part: f64| (part as f32).to_bits().into();
        [value.re, value.im].map(if T::TYPE.is_double() { f64::to_bits } else { narrow })
    }
}

impl Sealed for i64 {
    const KIND: Kind = Kind::Integer;
    const IS_COMPLEX: bool = false;

    fn bits(self) -> [u64; 2] {
        [self as u64, 0]
    }
}

impl<T: Sealed> Number for T {}
impl<T: Scalar<RealPart = T>> Ordered for T {}
impl Ordered for i64 {}

pub trait Enters<T> {
    #[doc(hidden)]
    fn enter(self, graph: &Graph) -> Parts;
}

/// An [`Expr<T>`](super::Expr), a `T` of the host, or a reference to a [`Value`], which is rounded to `T`.
///
/// The last two are arguments of the kernel, so a new value compiles nothing.
pub trait Operand<T>: Enters<T> {}

impl<T, O: Enters<T>> Operand<T> for O {}

impl<T: Number> Enters<T> for T {
    fn enter(self, graph: &Graph) -> Parts {
        let [re, im] = self.bits().map(|bits| Op::Number(T::KIND, bits));
        let re = graph.push(re);
        [re, if T::IS_COMPLEX { graph.push(im) } else { re }]
    }
}

impl<T: Scalar> Enters<T> for &Value<T::Wide> {
    fn enter(self, graph: &Graph) -> Parts {
        match &self.origin {
            Origin::Host(value) => T::from_c64(*value).enter(graph),
            Origin::Device { results, slot, is_complex } => {
                let re = graph.recall(results, *slot, T::KIND);
                match (T::IS_COMPLEX, is_complex) {
                    (false, _) => [re, re],
                    (true, false) => [re, graph.push(Op::Zero(T::KIND))],
                    (true, true) => [re, graph.recall(results, slot + 1, T::KIND)],
                }
            }
        }
    }
}

pub fn require_same(graph: &Graph, other: &Graph) {
    if !std::ptr::eq(graph, other) {
        graph.refuse("an expression belongs to another pass");
    }
}
