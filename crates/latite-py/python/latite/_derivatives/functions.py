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


@rule_of("polar")
class Polar(Rule):
    """Only sums of singular values divide here. Through the SVD, their differences would too."""

    reads = (0,)

    def push(self, *tangents: Array) -> Iterator[Array]:
        ops, (a,), u, (da,) = self.ops, self.operands, self.results[0], tangents
        if a.shape[-2] < a.shape[-1]:
            du = adjoint(self._of_tall(adjoint(a), adjoint(u), adjoint(da)))
        else:
            du = self._of_tall(a, u, da)
        yield du
        if self.options.get("left"):
            dp = ops.product(da, adjoint(u)) + ops.product(a, adjoint(du))
        else:
            dp = ops.product(adjoint(u), da) + ops.product(adjoint(du), a)
        yield dp / 2 + adjoint(dp) / 2

    def _of_tall(self, a: Array, u: Array, change: Array) -> Array:
        """dU = U·Ω + (I − U·Uᴴ)·dA·P⁻¹, where P·Ω + Ω·P = Uᴴ·dA − dAᴴ·U."""
        ops = self.ops
        values, v = ops.run("eigh", {}, [ops.product(adjoint(u), a)], None)
        w, moved = ops.product(u, v), ops.product(change, v)
        inner, sums = ops.product(adjoint(w), moved), row(values) + column(values)
        found = ops.product(w, (inner - adjoint(inner)) * ops.reciprocal(sums, sums > 0))
        if a.shape[-2] > a.shape[-1]:
            outside = moved - ops.product(w, inner)
            found = found + outside * row(ops.reciprocal(values, values > 0))
        return ops.product(found, adjoint(v))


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
        shift = self.options.get("shift") or 0.0
        if exponent % 1:
            # As in the function, a value that is negative by rounding is zero before it is shifted.
            roundings = (8 + 4 * values.shape[-1] ** 0.5) * float(xp.finfo(values.dtype).eps)
            noise = roundings * self.ops.largest(values)
            values = xp.where((values < 0) & (values >= -noise), 0, values)
        values = values + shift

        def power(x: Array, to: float) -> Array:
            """At zero this is 0 where the power is infinite."""
            return xp.where(x == 0, float(to == 0), xp.where(x == 0, 1, x) ** to)

        gaps, means = row(values) - column(values), row(values) / 2 + column(values) / 2
        # Nearer than this, the derivative at the mean is the more accurate.
        is_apart = abs(gaps) > xp.finfo(values.dtype).eps ** (1 / 3) * abs(means)
        powers = power(values, exponent)
        quotients = (row(powers) - column(powers)) * self.ops.reciprocal(gaps, is_apart)
        return xp.where(is_apart, quotients, exponent * power(means, exponent - 1))
