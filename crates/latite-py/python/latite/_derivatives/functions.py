"""The derivatives of functions of a matrix, and of Sylvester's equation."""

from collections.abc import Iterator, Sequence

from .algebra import Algebra, Array, adjoint, column, negative, row, total
from .rule import Rule, composite, rule_of


def _block_triangle(ops: Algebra, diagonal: Array, corner: Array) -> Array:
    """[[D, C], [0, D]]. A function of it has the derivative along C in C's place."""
    zeros, join = ops.xp.zeros_like(diagonal), ops.xp.concatenate
    upper = join([diagonal, zeros if corner is None else corner], axis=-1)
    return join([upper, join([zeros, diagonal], axis=-1)], axis=-2)


def _corner(block: Array) -> Array:
    order = block.shape[-1] // 2
    return block[..., :order, order:]


@rule_of("expm")
class Exponential(Rule):
    reads, reads_results = (0,), False

    def push(self, *tangents: Array) -> Iterator[Array]:
        yield self.ops.call("expm_derivative", self.operands[0], tangents[0])

    def pull(self, wanted: Sequence[bool], gradient: Array) -> Sequence[Array]:
        return (self.ops.call("expm_derivative", adjoint(self.operands[0]), gradient),)


@rule_of("expm_derivative")
class FrechetDerivative(Rule):
    reads, reads_results = (0, 1), False

    def push(self, *tangents: Array) -> Iterator[Array]:
        (a, e), (da, de) = self.operands, tangents
        yield total(self._second(a, e, da), self._first(a, de))

    def pull(self, wanted: Sequence[bool], gradient: Array) -> Sequence[Array]:
        (a, e), (of_a, of_e) = (
            map(adjoint, self.operands),
            (gradient if own else None for own in wanted),
        )
        return self._second(a, e, of_a), self._first(a, of_e)

    def _first(self, a: Array, change: Array) -> Array:
        return None if change is None else self.ops.call("expm_derivative", a, change)

    def _second(self, a: Array, e: Array, change: Array) -> Array:
        if change is None:
            return None
        blocks = _block_triangle(self.ops, a, e), _block_triangle(self.ops, change, None)
        return _corner(self._first(*blocks))


@composite
def expm_frechet(ops: Algebra, check: bool | None, a: Array, e: Array) -> Sequence[Array]:
    return ops.call("expm", a), *ops.run("expm_derivative", {}, [a, e], check)


@rule_of("sqrtm")
class SquareRoot(Rule):
    def push(self, *tangents: Array) -> Iterator[Array]:
        (root,) = self.results
        yield self.ops.call("solve_sylvester", root, root, tangents[0])


@rule_of("logm")
class Logarithm(Rule):
    must_pull = True

    def push(self, *tangents: Array) -> Iterator[Array]:
        yield self._derivative(self.results[0], tangents[0])

    def pull(self, wanted: Sequence[bool], gradient: Array) -> Sequence[Array]:
        return (self._derivative(adjoint(self.results[0]), gradient),)

    def _derivative(self, logarithm: Array, change: Array) -> Array:
        ops = self.ops
        return _corner(ops.call("logm", _block_triangle(ops, ops.call("expm", logarithm), change)))


@rule_of("solve_sylvester")
class Sylvester(Rule):
    reads = (0, 1)

    def push(self, *tangents: Array) -> Iterator[Array]:
        ops, (x,), (da, db, dc) = self.ops, self.results, tangents
        change = total(dc, negative(total(ops.product(da, x), ops.product(x, db))))
        yield ops.call(self.routine, *self.operands[:2], change)

    def pull(self, wanted: Sequence[bool], gradient: Array) -> Sequence[Array]:
        ops = self.ops
        y = ops.call(self.routine, *map(adjoint, self.operands[:2]), gradient)
        of_a = -ops.product(y, adjoint(self.results[0])) if wanted[0] else None
        of_b = -ops.product(adjoint(self.results[0]), y) if wanted[1] else None
        return of_a, of_b, y


@rule_of("solve_lyapunov")
class Lyapunov(Rule):
    reads = (0,)

    def push(self, *tangents: Array) -> Iterator[Array]:
        ops, (x,), (da, dc) = self.ops, self.results, tangents
        change = total(dc, negative(total(ops.product(da, x), ops.product(x, adjoint(da)))))
        yield ops.call(self.routine, self.operands[0], change)

    def pull(self, wanted: Sequence[bool], gradient: Array) -> Sequence[Array]:
        ops = self.ops
        y = ops.call(self.routine, adjoint(self.operands[0]), gradient)
        if not wanted[0]:
            return None, y
        (x,) = self.results
        return -ops.product(y, adjoint(x)) - ops.product(adjoint(y), x), y


@composite
def polar(ops: Algebra, check: bool | None, a: Array, left: bool = False) -> Sequence[Array]:
    w, _, vh, *statuses = ops.run("svd", {}, [a], check)
    u = ops.product(w, vh)
    p = ops.product(a, adjoint(u)) if left else ops.product(adjoint(u), a)
    return u, p / 2 + adjoint(p) / 2, *statuses


@rule_of("hermitian_power")
class HermitianPower(Rule):
    """Daleckii and Krein's formula. Its divided differences stay finite at equal values."""

    reads, reads_results = (0,), False

    def push(self, *tangents: Array) -> Iterator[Array]:
        ops, upper = self.ops, self.options.get("upper")
        values, vectors = ops.run("eigh", {"upper": upper}, [self.operands[0]], None)
        inner = ops.product(
            adjoint(vectors), ops.product(ops.hermitian(tangents[0], upper), vectors)
        )
        weighed = inner * self._divided_differences(values)
        yield ops.product(vectors, ops.product(weighed, adjoint(vectors)))

    def _divided_differences(self, values: Array) -> Array:
        xp, exponent = self.ops.xp, self.options.get("exponent") or 0.0
        values = values + (self.options.get("shift") or 0.0)
        if exponent % 1:
            values = xp.where(values > 0, values, 0)

        def power(x: Array, to: float) -> Array:
            """At zero this is 0 where the power is infinite."""
            return xp.where(x == 0, float(to == 0), xp.where(x == 0, 1, x) ** to)

        gaps, means = row(values) - column(values), row(values) / 2 + column(values) / 2
        # Nearer than this, the derivative at the mean is the more accurate.
        is_apart = abs(gaps) > xp.finfo(values.dtype).eps ** (1 / 3) * abs(means)
        powers = power(values, exponent)
        quotients = (row(powers) - column(powers)) * self.ops.reciprocal(gaps, is_apart)
        return xp.where(is_apart, quotients, exponent * power(means, exponent - 1))
