"""The derivatives of the pseudo-inverse and of least squares, where the rank does not change.

These are Golub and Pereyra's formulae. They need no singular vectors, so equal values do no harm.
"""

from collections.abc import Iterator, Sequence

from .algebra import Algebra, Array, adjoint, column, negative, row, total
from .rule import Rule, composite, rule_of


@composite
def matrix_rank(ops: Algebra, check: bool | None, a: Array, **options: float) -> Sequence[Array]:
    return ops.run_on_constants("matrix_rank", options, [a], check)


def _truncated(ops: Algebra, a: Array, tangent: Array, rtol: float | None) -> Array:
    """The tangent of A without its values up to a cut-off, as far as a pseudo-inverse feels it.

    By default, the values that are dropped are rounding errors, and it is that of A itself.
    """
    if rtol is None or rtol <= 0:
        return tangent
    u, values, vh = ops.run("svd", {}, [a], None)
    is_kept = values > rtol * ops.largest(values)
    is_across = row(is_kept) != column(is_kept)
    dropped = ops.xp.minimum(row(values), column(values))
    inner = ops.product(adjoint(u), ops.product(tangent, adjoint(vh)))
    over_gaps = ops.reciprocal(abs(row(values) - column(values)), is_across)
    over_sums = ops.reciprocal(row(values) + column(values), is_across)
    turn = over_gaps * (inner + adjoint(inner)) - over_sums * (inner - adjoint(inner))
    return tangent + ops.product(u, ops.product(dropped * turn / 2, vh))


@rule_of("pinv")
class PseudoInverse(Rule):
    reads = (0,)

    def push(self, *tangents: Array) -> Iterator[Array]:
        ops, (a,), (x,), (da,) = self.ops, self.operands, self.results, tangents
        if self.options.get("hermitian"):
            a, da = ops.hermitian(a), ops.hermitian(da)
        da = _truncated(ops, a, da, self.options.get("rtol"))
        if a.shape[-2] < a.shape[-1]:
            yield adjoint(self._of_tall(adjoint(a), adjoint(x), adjoint(da)))
        else:
            yield self._of_tall(a, x, da)

    def _of_tall(self, a: Array, x: Array, da: Array) -> Array:
        """−X·dA·X + X·Xᴴ·dAᴴ·(I − A·X) + (I − X·A)·dAᴴ·Xᴴ·X, with no square of the longer side."""
        product = self.ops.product
        inner = product(x, da)
        outside = adjoint(da) - product(product(adjoint(da), a), x)
        spare = adjoint(inner) - product(product(x, a), adjoint(inner))
        return product(spare - inner, x) + product(product(x, adjoint(x)), outside)


@rule_of("lstsq")
class LeastSquares(Rule):
    reads = (0, 1)

    def push(self, *tangents: Array) -> Iterator[Array]:
        ops, product = self.ops, self.ops.product
        (a, b), (x, squares, *_), (da, db) = self.operands, self.results, tangents
        inverse, residual = ops.call("pinv", a, **self.options), b - product(a, x)
        if da is None:
            dx = product(inverse, db)
        else:
            kept = _truncated(ops, a, da, self.options.get("rtol"))
            turned = product(adjoint(inverse), product(adjoint(kept), residual))
            spare = product(adjoint(kept), product(adjoint(inverse), x))
            moved = total(db, turned - product(kept, x) - product(a, spare))
            dx = product(inverse, moved) + spare
        yield dx

        change = total(db, negative(product(da, x)), -product(a, dx))
        yield 2 * (residual.conj() * change).sum(-2).real[..., : squares.shape[-1]]
        yield None
        if da is not None:
            u, _, vh = ops.run("svd", {}, [a], None)
            yield (u.conj() * product(da, adjoint(vh))).sum(-2).real
