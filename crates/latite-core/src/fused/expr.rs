//! Typed expressions, which take complex arithmetic apart into real.

use std::fmt;
use std::marker::PhantomData;
use std::ops::{Add, BitAnd, BitOr, Div, Mul, Neg, Not, Sub};

use super::graph::{Graph, Parts};
use super::operand::{Enters, Number, Operand, Ordered, Sealed, require_same};
use crate::base::{Scalar, c32, c64};
use crate::kernels::fused::expression::{Binary, Node, Op, Unary};

/// A number for each element of a [`Pass`](super::Pass).
///
/// `+`, `-`, `*` and `/` take any [`Operand`] on the right. Each real operation is rounded on its
/// own, as Rust rounds it. An `i64` wraps, and has no division.
#[derive(Clone, Copy)]
pub struct Expr<'p, T> {
    pub(super) graph: &'p Graph,
    pub(super) parts: Parts,
    number: PhantomData<T>,
}

/// A boolean for each element of a pass. It has `&`, `|` and `!`.
#[derive(Clone, Copy)]
pub struct Condition<'p> {
    graph: &'p Graph,
    node: Node,
}

impl<'p, T: Number> Expr<'p, T> {
    pub(super) fn new(graph: &'p Graph, parts: Parts) -> Self {
        Self { graph, parts, number: PhantomData }
    }

    /// A number from the operation that gives each of its parts.
    fn by_parts(graph: &'p Graph, op: impl Fn(usize) -> Op) -> Self {
        let re = graph.push(op(0));
        Self::new(graph, [re, if T::IS_COMPLEX { graph.push(op(1)) } else { re }])
    }

    fn partwise(self, binary: Binary, other: impl Operand<T>) -> Self {
        let other = other.enter(self.graph);
        Self::by_parts(self.graph, |part| Op::Binary(binary, [self.parts[part], other[part]]))
    }

    fn test(self, binary: Binary, pair: [Node; 2]) -> Condition<'p> {
        Condition { graph: self.graph, node: self.graph.push(Op::Binary(binary, pair)) }
    }

    /// The condition `self == other`.
    pub fn equals(self, other: impl Operand<T>) -> Condition<'p> {
        let other = other.enter(self.graph);
        let equal = |part: usize| self.test(Binary::Equal, [self.parts[part], other[part]]);
        if T::IS_COMPLEX { equal(0) & equal(1) } else { equal(0) }
    }

    /// Rounds to another type. A real type drops the imaginary part.
    pub fn cast<U: Scalar>(self) -> Expr<'p, U> {
        let converted = |node| match U::KIND {
            kind if kind == T::KIND => node,
            kind => self.graph.push(Op::Convert(kind, node)),
        };
        let re = converted(self.parts[0]);
        let im = match (U::IS_COMPLEX, T::IS_COMPLEX) {
            (false, _) => re,
            (true, false) => self.graph.push(Op::Zero(U::KIND)),
            (true, true) => converted(self.parts[1]),
        };
        Expr::new(self.graph, [re, im])
    }
}

impl<T: Number> Enters<T> for Expr<'_, T> {
    fn enter(self, graph: &Graph) -> Parts {
        require_same(graph, self.graph);
        self.parts
    }
}

impl<'p, T: Ordered> Expr<'p, T> {
    /// The condition `self < other`.
    pub fn lt(self, other: impl Operand<T>) -> Condition<'p> {
        self.test(Binary::Less, [self.parts[0], other.enter(self.graph)[0]])
    }

    /// The condition `self <= other`.
    pub fn le(self, other: impl Operand<T>) -> Condition<'p> {
        self.test(Binary::AtMost, [self.parts[0], other.enter(self.graph)[0]])
    }

    /// The condition `self > other`.
    pub fn gt(self, other: impl Operand<T>) -> Condition<'p> {
        self.test(Binary::Less, [other.enter(self.graph)[0], self.parts[0]])
    }

    /// The condition `self >= other`.
    pub fn ge(self, other: impl Operand<T>) -> Condition<'p> {
        self.test(Binary::AtMost, [other.enter(self.graph)[0], self.parts[0]])
    }
}

impl<T: Scalar<RealPart = T>> Expr<'_, T> {
    /// The magnitude.
    pub fn abs(self) -> Self {
        Self::by_parts(self.graph, |_| Op::Unary(Unary::Abs, self.parts[0]))
    }

    /// The square root.
    pub fn sqrt(self) -> Self {
        Self::by_parts(self.graph, |_| Op::Unary(Unary::Sqrt, self.parts[0]))
    }
}

impl<'p, T: Scalar> Expr<'p, T> {
    /// A number from its parts. A real type drops the imaginary one.
    pub fn from_parts(re: Expr<'p, T::RealPart>, im: impl Operand<T::RealPart>) -> Self {
        let im = if T::IS_COMPLEX { im.enter(re.graph) } else { re.parts };
        Self::new(re.graph, [re.parts[0], im[0]])
    }

    /// The real part.
    pub fn re(self) -> Expr<'p, T::RealPart> {
        Expr::new(self.graph, [self.parts[0]; 2])
    }

    /// The imaginary part, which is zero in a real type.
    pub fn im(self) -> Expr<'p, T::RealPart> {
        let im = if T::IS_COMPLEX { self.parts[1] } else { self.graph.push(Op::Zero(T::KIND)) };
        Expr::new(self.graph, [im; 2])
    }

    /// The conjugate.
    pub fn conj(self) -> Self {
        if T::IS_COMPLEX { Self::from_parts(self.re(), -self.im()) } else { self }
    }

    /// The square of the magnitude.
    pub fn norm_sqr(self) -> Expr<'p, T::RealPart> {
        let square = self.re() * self.re();
        if T::IS_COMPLEX { square + self.im() * self.im() } else { square }
    }

    /// The product with a real number.
    pub fn scale(self, factor: impl Operand<T::RealPart>) -> Self {
        self.partwise(Binary::Multiply, Self::new(self.graph, factor.enter(self.graph)))
    }
}

impl<T: Number, O: Operand<T>> Add<O> for Expr<'_, T> {
    type Output = Self;

    fn add(self, other: O) -> Self {
        self.partwise(Binary::Add, other)
    }
}

impl<T: Number, O: Operand<T>> Sub<O> for Expr<'_, T> {
    type Output = Self;

    fn sub(self, other: O) -> Self {
        self.partwise(Binary::Subtract, other)
    }
}

impl<T: Number, O: Operand<T>> Mul<O> for Expr<'_, T> {
    type Output = Self;

    fn mul(self, other: O) -> Self {
        if !T::IS_COMPLEX {
            return self.partwise(Binary::Multiply, other);
        }
        let ([a, b], [c, d]) = (self.parts, other.enter(self.graph));
        let [ac, bd, ad, bc] = [[a, c], [b, d], [a, d], [b, c]]
            .map(|pair| self.graph.push(Op::Binary(Binary::Multiply, pair)));
        let parts = [Op::Binary(Binary::Subtract, [ac, bd]), Op::Binary(Binary::Add, [ad, bc])];
        Self::by_parts(self.graph, |part| parts[part])
    }
}

impl<T: Scalar, O: Operand<T>> Div<O> for Expr<'_, T> {
    type Output = Self;

    fn div(self, other: O) -> Self {
        if !T::IS_COMPLEX {
            return self.partwise(Binary::Divide, other);
        }
        // The divisor is scaled by its larger part, so that its square cannot overflow or underflow.
        let divisor = Self::new(self.graph, other.enter(self.graph));
        let (re, im) = (divisor.re().abs(), divisor.im().abs());
        let size = re.lt(im).select(im, re);
        let over = |z: Self, real| z.partwise(Binary::Divide, Self::from_parts(real, real));
        let unit = over(divisor, size);
        over(self * over(unit.conj(), unit.norm_sqr()), size)
    }
}

impl<T: Number> Neg for Expr<'_, T> {
    type Output = Self;

    fn neg(self) -> Self {
        Self::by_parts(self.graph, |part| Op::Unary(Unary::Negate, self.parts[part]))
    }
}

/// Implements an operator whose left operand is a number on the host.
macro_rules! impl_on_the_left {
    ($operator:ident, $method:ident: $($number:ty),+) => {$(
        impl<'p> $operator<Expr<'p, $number>> for $number {
            type Output = Expr<'p, $number>;

            fn $method(self, other: Self::Output) -> Self::Output {
                Expr::<$number>::new(other.graph, self.enter(other.graph)).$method(other)
            }
        }
    )+};
}
impl_on_the_left!(Add, add: f32, f64, c32, c64, i64);
impl_on_the_left!(Sub, sub: f32, f64, c32, c64, i64);
impl_on_the_left!(Mul, mul: f32, f64, c32, c64, i64);
impl_on_the_left!(Div, div: f32, f64, c32, c64);

impl<'p> Condition<'p> {
    /// Selects `then` where the condition holds, and `otherwise` elsewhere. The other value may be
    /// NaN.
    pub fn select<T: Number>(self, then: Expr<'p, T>, otherwise: impl Operand<T>) -> Expr<'p, T> {
        let (then, otherwise) = (then.enter(self.graph), otherwise.enter(self.graph));
        Expr::by_parts(self.graph, |part| Op::Select([self.node, then[part], otherwise[part]]))
    }

    fn join(self, binary: Binary, other: Self) -> Self {
        require_same(self.graph, other.graph);
        Self { node: self.graph.push(Op::Binary(binary, [self.node, other.node])), ..self }
    }
}

impl BitAnd for Condition<'_> {
    type Output = Self;

    fn bitand(self, other: Self) -> Self {
        self.join(Binary::And, other)
    }
}

impl BitOr for Condition<'_> {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        self.join(Binary::Or, other)
    }
}

impl Not for Condition<'_> {
    type Output = Self;

    fn not(self) -> Self {
        Self { node: self.graph.push(Op::Unary(Unary::Not, self.node)), ..self }
    }
}

impl<T> fmt::Debug for Expr<'_, T> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Expr").finish_non_exhaustive()
    }
}

impl fmt::Debug for Condition<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Condition").finish_non_exhaustive()
    }
}
