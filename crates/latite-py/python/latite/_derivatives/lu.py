"""The derivatives of the LU factorization, and of all that goes through it.

A solve or a determinant keeps its factors as constants, and no derivative factors A again. The
operations `*_with_lu` take A before those: it is A that they stand for, and that has the tangent.
"""

from collections.abc import Iterator, Sequence

from .algebra import ADJOINT, PLAIN, Algebra, Array, adjoint, column, total
from .rule import Rule, System, composite, rule_of


@composite
def solve(ops: Algebra, check: bool | None, a: Array, b: Array) -> Sequence[Array]:
    factors, pivots, *statuses = ops.run_on_constants("lu_factor", {}, [a], check)
    return ops.call("solve_with_lu", a, factors, pivots, b), *statuses


@composite
def det(ops: Algebra, check: bool | None, a: Array) -> Sequence[Array]:
    return ops.run("det_with_lu", {}, [a, *_factors(ops, a)], check)


@composite
def slogdet(ops: Algebra, check: bool | None, a: Array) -> Sequence[Array]:
    return ops.run("slogdet_with_lu", {}, [a, *_factors(ops, a)], check)


def _factors(ops: Algebra, a: Array) -> Sequence[Array]:
    return ops.run_on_constants("lu_factor", {}, [a], None)


@rule_of("solve_with_lu")
class Solve(System):
    reads = (0, 1, 2)

    def times(self, tangent: Array, x: Array, is_adjoint: bool) -> Array:
        return self.ops.product(adjoint(tangent) if is_adjoint else tangent, x)

    def gather(self, left: Array, right: Array) -> Array:
        return self.ops.outer(left, right, self.shapes[0])


@rule_of("solve")
class SolveAgain(Rule):
    """The composite gives the derivatives. This serves JAX's `linear_transpose` in b."""

    reads, reads_results = (0,), False

    def push(self, *tangents: Array) -> Iterator[Array]:
        yield self.ops.call("solve", self.operands[0], tangents[1])

    def pull(self, wanted: Sequence[bool], gradient: Array) -> Sequence[Array]:
        return None, self.ops.call("solve", adjoint(self.operands[0]), gradient)


@rule_of("inv", "inv_with_lu")
class Inverse(Rule):
    def push(self, *tangents: Array) -> Iterator[Array]:
        yield self._between(self.results[0], tangents[0])

    def pull(self, wanted: Sequence[bool], gradient: Array) -> Sequence[Array]:
        return self._between(adjoint(self.results[0]), gradient), *[None] * (len(wanted) - 1)

    def _between(self, outside: Array, inside: Array) -> Array:
        return -self.ops.product(self.ops.product(outside, inside), outside)


@rule_of("slogdet_with_lu")
class LogDeterminant(Rule):
    reads = (0, 1, 2)

    def push(self, *tangents: Array) -> Iterator[Array]:
        trace = (self.ops.call("inv_with_lu", *self.operands).mT * tangents[0]).sum((-2, -1))
        yield (trace - trace.real) * self.results[0]
        yield trace.real

    def pull(self, wanted: Sequence[bool], of_sign: Array, weight: Array) -> Sequence[Array]:
        if of_sign is not None:
            turn = of_sign * self.results[0].conj()
            weight = total(weight, turn - turn.real)
        inverse = self.ops.call("inv_with_lu", *self.operands)
        return weight[..., None, None] * adjoint(inverse), None, None


@rule_of("det_with_lu")
class Determinant(Rule):
    reads, reads_results = (0, 1, 2), False

    def push(self, *tangents: Array) -> Iterator[Array]:
        yield (self._adjugate().mT * tangents[0]).sum((-2, -1))

    def pull(self, wanted: Sequence[bool], gradient: Array) -> Sequence[Array]:
        return gradient[..., None, None] * adjoint(self._adjugate()), None, None

    def _adjugate(self) -> Array:
        """det(A)·A⁻¹. It is continuous, so a zero pivot may be moved by a rounding error."""
        ops, xp, (a, factors, pivots) = self.ops, self.ops.xp, self.operands
        sizes, limits = abs(ops.diagonal(factors)), xp.finfo(factors.real.dtype)
        # The error is the nudge over the least other pivot. If there is none, any element will do.
        fallback = ops.largest(ops.largest(factors)[..., 0])
        others = xp.where(sizes > 0, sizes, xp.where(fallback > 0, fallback, limits.tiny**0.25))
        nudge = xp.clip(limits.eps / ops.largest(1 / others), min=limits.tiny)
        operands = a, factors + ops.diagonal_matrix(xp.where(sizes == 0, nudge, 0)), pivots
        determinant = ops.call("det_with_lu", *operands)
        return determinant[..., None, None] * ops.call("inv_with_lu", *operands)


def _permuted(ops: Algebra, pivots: Array, x: Array, trans: int = PLAIN) -> Array:
    """P·x or Pᵀ·x, which is a solve with the identity's factors."""
    steps, rows = pivots.shape[-1], x.shape[-2]
    if steps == 0:
        return x
    # These zeros bring the pivots' batch, and the way in which it is sharded.
    zeros = ops.xp.zeros_like(pivots[..., :1])
    pivots = ops.xp.concatenate([pivots, zeros + ops.arange(steps, rows, pivots)], axis=-1)
    identity = column(zeros) + ops.eye(rows, rows, x)
    return ops.call("lu_solve", identity, pivots, x, trans=trans)


@rule_of("lu_solve")
class SolveWithFactors(System):
    """A = Pᵀ·L·U, and the factors themselves have the tangent."""

    reads = (0, 1)

    def times(self, tangent: Array, x: Array, is_adjoint: bool) -> Array:
        ops, (factors, pivots, _), product = self.ops, self.operands, self.ops.product
        pairs = [
            (ops.xp.tril(tangent, -1), ops.xp.triu(factors)),
            (ops.unit_lower(factors), ops.xp.triu(tangent)),
        ]
        if is_adjoint:
            x = _permuted(ops, pivots, x)
            return total(*(product(adjoint(u), product(adjoint(lo), x)) for lo, u in pairs))
        change = total(*(product(lower, product(upper, x)) for lower, upper in pairs))
        return _permuted(ops, pivots, change, ADJOINT)

    def gather(self, left: Array, right: Array) -> Array:
        ops, (factors, pivots, _), shape = self.ops, self.operands, self.shapes[0]
        left = _permuted(ops, pivots, left)
        of_lower = ops.outer(left, ops.product(ops.xp.triu(factors), right), shape)
        of_upper = ops.outer(ops.product(adjoint(ops.unit_lower(factors)), left), right, shape)
        return ops.xp.tril(of_lower, -1) + ops.xp.triu(of_upper)


def tangents_of_factors(ops: Algebra, lower: Array, upper: Array, change: Array) -> list[Array]:
    """dL and dU, for this change of L·U. Either factor may be a trapezoid."""
    steps, xp = lower.shape[-1], ops.xp

    def under_lower(b: Array) -> Array:
        return ops.call("solve_triangular", lower[..., :steps, :], b, unit_diagonal=True)

    columns = ops.over_upper(change[..., :steps], upper[..., :steps])
    inner = under_lower(columns[..., :steps, :])
    return [
        xp.tril(columns - ops.product(lower, xp.triu(inner)), -1),
        xp.triu(under_lower(change[..., :steps, :]) - ops.product(xp.tril(inner, -1), upper)),
    ]


@rule_of("lu_factor")
class Factors(Rule):
    def push(self, *tangents: Array) -> Iterator[Array]:
        ops, (factors, pivots) = self.ops, self.results
        upper = ops.xp.triu(factors[..., : pivots.shape[-1], :])
        change = _permuted(ops, pivots, tangents[0])
        parts = tangents_of_factors(ops, ops.unit_lower(factors), upper, change)
        yield total(*(ops.padded(part, factors) for part in parts))
