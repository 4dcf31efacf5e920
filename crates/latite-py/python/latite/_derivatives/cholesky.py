"""The derivatives of Cholesky's factor, and of the solve with it.

The factor's first derivative and its adjoint are operations of the core, which use the structure.
"""

from collections.abc import Iterator, Sequence

from .algebra import Array, adjoint, negative, total
from .rule import Rule, System, rule_of


def _as_lower(rule: Rule, a: Array) -> Array:
    """The adjoint of `a`, if the call is on the upper triangle."""
    return adjoint(a) if rule.options.get("upper") else a


@rule_of("cholesky")
class Factor(Rule):
    def push(self, *tangents: Array) -> Iterator[Array]:
        yield self._through("cholesky_jvp", *tangents)

    def pull(self, wanted: Sequence[bool], gradient: Array) -> Sequence[Array]:
        return (self._through("cholesky_vjp", gradient),)

    def _through(self, routine: str, direction: Array) -> Array:
        lower, direction = (_as_lower(self, own) for own in (self.results[0], direction))
        return _as_lower(self, self.ops.call(routine, lower, direction))


@rule_of("cholesky_jvp")
class Tangent(Rule):
    """The lower triangle F for which L·Fᴴ + F·Lᴴ is the direction."""

    reads = (0,)

    def push(self, *tangents: Array) -> Iterator[Array]:
        of_factor, of_direction = tangents
        half = self.ops.product(of_factor, adjoint(self.results[0]))
        change = total(of_direction, negative(total(half, adjoint(half))))
        yield self.ops.call("cholesky_jvp", self.operands[0], change)

    def pull(self, wanted: Sequence[bool], gradient: Array) -> Sequence[Array]:
        z = self.ops.call("cholesky_vjp", self.operands[0], gradient)
        return -self.ops.product(z + adjoint(z), self.results[0]) if wanted[0] else None, z


@rule_of("cholesky_vjp")
class Gradient(Rule):
    """The X for which (X + Xᴴ)·L has the lower triangle of the direction."""

    reads = (0,)

    def push(self, *tangents: Array) -> Iterator[Array]:
        (x,), (of_factor, of_direction) = self.results, tangents
        change = total(of_direction, negative(self.ops.product(x + adjoint(x), of_factor)))
        yield self.ops.call("cholesky_vjp", self.operands[0], change, **self.options)

    def pull(self, wanted: Sequence[bool], gradient: Array) -> Sequence[Array]:
        if self.options.get("hermitian"):
            gradient = (gradient + adjoint(gradient)) / 2
        w, of_factor = self.ops.call("cholesky_jvp", self.operands[0], gradient), None
        if wanted[0]:
            of_factor = -self.ops.product(self.results[0] + adjoint(self.results[0]), w)
        return of_factor, w


@rule_of("cho_solve")
class Solve(System):
    reads = (0,)

    def times(self, tangent: Array, x: Array, is_adjoint: bool) -> Array:
        lower, change, product = self._read(self.operands[0]), self._read(tangent), self.ops.product
        first = product(change, product(adjoint(lower), x))
        return first + product(lower, product(adjoint(change), x))

    def gather(self, left: Array, right: Array) -> Array:
        """(left·rightᴴ + right·leftᴴ)·L, in the order that takes less work."""
        ops, lower, shape = self.ops, self._read(self.operands[0]), self.shapes[0]
        if 4 * left.shape[-1] < shape[-1]:
            both, swapped = (
                ops.xp.concatenate(pair, axis=-1) for pair in ((left, right), (right, left))
            )
            whole = ops.outer(both, ops.product(adjoint(lower), swapped), shape)
        else:
            half = ops.outer(left, right, shape)
            whole = ops.product(half + adjoint(half), lower)
        return _as_lower(self, ops.xp.tril(whole))

    def _read(self, a: Array) -> Array:
        return self.ops.xp.tril(_as_lower(self, a))
