"""The arithmetic that derivatives are written in."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from math import prod
from typing import Any, TypeAlias

#: A tensor or a JAX array. As a tangent or a gradient, None stands for zero.
Array: TypeAlias = Any
#: The values of the option `trans`.
PLAIN, TRANSPOSE, ADJOINT = range(3)


def adjoint(a: Array) -> Array:
    return None if a is None else a.conj().mT


def negative(a: Array) -> Array:
    return None if a is None else -a


def total(*terms: Array) -> Array:
    given = [term for term in terms if term is not None]
    return sum(given[1:], given[0]) if given else None


def row(vector: Array) -> Array:
    """The vector as a matrix that scales the columns of another."""
    return vector[..., None, :]


def column(vector: Array) -> Array:
    return vector[..., :, None]


class Algebra(ABC):
    """A framework's arrays. Products and solves are Latite's, and the rest is the framework's."""

    #: `torch` or `jax.numpy`, of which only the functions that agree are used.
    xp: Any

    @abstractmethod
    def run(
        self,
        routine: str,
        options: Mapping[str, float | None],
        operands: Sequence[Array],
        check: bool | None,
    ) -> tuple[Array, ...]:
        """Runs an operation in a way that the framework can differentiate."""

    @abstractmethod
    def constant(self, a: Array) -> Array:
        """The same values, with no derivative."""

    @abstractmethod
    def eye(self, rows: int, cols: int, like: Array) -> Array: ...

    @abstractmethod
    def arange(self, start: int, stop: int, like: Array) -> Array: ...

    def is_sharded(self, a: Array) -> bool:
        return False

    def run_on_constants(
        self,
        routine: str,
        options: Mapping[str, float | None],
        operands: Sequence[Array],
        check: bool | None,
    ) -> tuple[Array, ...]:
        """Runs the operation itself and never its composite, and gives no derivative."""
        return self.run(routine, options, list(map(self.constant, operands)), check)

    def call(self, routine: str, *operands: Array, **options: float | None) -> Array:
        """The first result of an operation that neither waits nor has statuses."""
        return self.run(routine, options, operands, None)[0]

    def product(self, a: Array, b: Array) -> Array:
        return None if a is None or b is None else self.call("matmul", a, b)

    def outer(self, left: Array, right: Array, shape: Sequence[int]) -> Array:
        """left·rightᴴ, as the gradient of an operand of this shape. It may keep a wider batch."""
        batch, is_sharded = left.shape[:-2], self.is_sharded(left) or self.is_sharded(right)
        if not batch or prod(shape[:-2]) != 1 or batch != right.shape[:-2] or is_sharded:
            return self.product(left, adjoint(right))
        # The sum over the batch is one product, and needs no matrix for each term.
        width = prod(batch) * left.shape[-1]
        left, right = (own.mT.reshape(width, own.shape[-2]) for own in (left, right))
        return self.product(left.mT, right.conj()).reshape(shape)

    def over_upper(self, b: Array, upper: Array) -> Array:
        """b·U⁻¹, for the upper triangle of `upper`."""
        return self.call("solve_triangular", upper, b.mT, upper=True, trans=TRANSPOSE).mT

    def diagonal(self, a: Array) -> Array:
        return self.xp.diagonal(a, 0, -2, -1)

    def diagonal_matrix(self, vector: Array) -> Array:
        order = vector.shape[-1]
        return self.xp.where(self.eye(order, order, vector) == 1, row(vector), 0)

    def triangle(self, a: Array, is_upper: object, is_strict: object = False) -> Array:
        skipped = 1 if is_strict else 0
        return self.xp.triu(a, skipped) if is_upper else self.xp.tril(a, -skipped)

    def unit_lower(self, factors: Array) -> Array:
        """LU's L, or QR's reflectors, from the factors that hold it."""
        lower = factors[..., : min(factors.shape[-2:])]
        return self.xp.tril(lower, -1) + self.eye(lower.shape[-2], lower.shape[-1], lower)

    def half(self, a: Array, is_upper: object) -> Array:
        """One triangle, with half of the diagonal."""
        return (self.triangle(a, is_upper) + self.triangle(a, is_upper, is_strict=True)) / 2

    def hermitian(self, a: Array, is_upper: object = False) -> Array:
        """The Hermitian matrix that one triangle stands for."""
        half = self.half(a, is_upper)
        return half + adjoint(half)

    def folded(self, gradient: Array, is_upper: object = False) -> Array:
        """The gradient with respect to that triangle. This is the adjoint of `hermitian`."""
        return self.half(gradient + adjoint(gradient), is_upper)

    def padded(self, a: Array, like: Array) -> Array:
        """`a` with zeros below it or to its right, so that it has the shape of `like`."""
        rows, cols = a.shape[-2:]
        if rows < like.shape[-2]:
            return self.xp.concatenate([a, self.xp.zeros_like(like[..., rows:, :])], axis=-2)
        if cols < like.shape[-1]:
            return self.xp.concatenate([a, self.xp.zeros_like(like[..., cols:])], axis=-1)
        return a

    def reciprocal(self, a: Array, is_kept: Array) -> Array:
        """1/a where `is_kept`, and else zero, with derivatives that are finite everywhere."""
        return self.xp.where(is_kept, 1 / self.xp.where(is_kept, a, 1), 0)

    def largest(self, values: Array) -> Array:
        """The greatest modulus along the last axis, which stays with an extent of 1."""
        if values.shape[-1] == 0:
            return abs(values).sum(-1)[..., None]
        return self.xp.amax(abs(self.constant(values)), axis=-1, keepdims=True)
