"""The derivatives of products and triangular solves."""

from collections.abc import Iterator, Sequence

from .algebra import Array, adjoint, total
from .rule import Rule, System, rule_of


@rule_of("matmul")
class Product(Rule):
    reads, reads_results = (0, 1), False

    def push(self, *tangents: Array) -> Iterator[Array]:
        (a, b), (da, db) = self.operands, tangents
        yield total(self.ops.product(da, b), self.ops.product(a, db))

    def pull(self, wanted: Sequence[bool], gradient: Array) -> Sequence[Array]:
        (a, b), outer = self.operands, self.ops.outer
        return (
            outer(gradient, b, self.shapes[0]) if wanted[0] else None,
            outer(adjoint(a), adjoint(gradient), self.shapes[1]) if wanted[1] else None,
        )


@rule_of("solve_triangular")
class TriangularSolve(System):
    reads = (0,)

    def times(self, tangent: Array, x: Array, is_adjoint: bool) -> Array:
        read = self._read(tangent)
        return self.ops.product(adjoint(read) if is_adjoint else read, x)

    def gather(self, left: Array, right: Array) -> Array:
        return self._read(self.ops.outer(left, right, self.shapes[0]))

    def _read(self, a: Array) -> Array:
        return self.ops.triangle(a, self.options.get("upper"), self.options.get("unit_diagonal"))
