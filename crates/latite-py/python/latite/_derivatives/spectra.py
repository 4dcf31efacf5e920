"""The derivatives of eigenproblems and of the SVD.

Where the basis is free, its vectors are held still: in their phases, among equal values, and beyond
the thin SVD. A loss that does not depend on that choice then has a finite gradient.
"""

from collections.abc import Iterator, Sequence

from .algebra import ADJOINT, Algebra, Array, adjoint, column, negative, row, total
from .lu import solve
from .rule import Rule, composite, rule_of


def _resolution(ops: Algebra, values: Array) -> Array:
    """The relative error that a decomposition's rounding may reach, with a threefold margin."""
    return (8 + 4 * values.shape[-1] ** 0.5) * ops.xp.finfo(values.real.dtype).eps


def _rounding_of_values(ops: Algebra, values: Array, left: Array, right: Array) -> Array:
    """For each pair of values, the difference that rounding alone may have put between them.

    A value's error is in proportion to |u|ᵀ·|A|·|v|, which is far under ‖A‖ for the small values of
    a graded matrix. The diagonals of U·|Σ|·Uᴴ and V·|Σ|·Vᴴ bound |A|.
    """
    sizes = abs(ops.constant(values))

    def reach(basis: Array) -> Array:
        moduli = abs(ops.constant(basis))
        return (moduli * column((moduli * moduli * row(sizes)).sum(-1) ** 0.5)).sum(-2)

    scales = reach(left) ** 2 if left is right else reach(left) * reach(right)
    scales = _resolution(ops, values) * ops.xp.minimum(scales, ops.largest(values))
    return ops.xp.maximum(row(scales), column(scales))


def _rounding_of_gradients(ops: Algebra, values: Array, *gradients: Array) -> Array:
    """For each pair of vectors, the error in the product of one with the other's gradient."""
    sizes = total(*(ops.largest(own.mT) for own in gradients if own is not None))
    return _resolution(ops, values) * (sizes + sizes.mT)


def _quotients(
    ops: Algebra, terms: Array, divisors: Array, of_divisors: Array, of_terms: Array = None
) -> Array:
    """terms / divisors, or zero where both are within their rounding errors.

    A gradient's term is such an error if the loss does not tell the two vectors apart. A tangent
    has not met the loss, and is judged by the divisors alone.
    """
    is_kept = abs(divisors) > of_divisors
    if of_terms is not None:
        is_kept = is_kept | ((abs(terms) > of_terms) & (divisors != 0))
    return terms * ops.reciprocal(divisors, is_kept)


def _gaps(values: Array) -> Array:
    return row(values) - column(values)


def _dots(a: Array, b: Array) -> Array:
    """The diagonal of aᴴ·b."""
    return (a.conj() * b).sum(-2)


@composite
def eigvalsh(ops: Algebra, check: bool | None, a: Array, **options: float) -> Sequence[Array]:
    values, _, *statuses = ops.run("eigh", options, [a], check)
    return values, *statuses


@composite
def cho_eigh(
    ops: Algebra, check: bool | None, a: Array, factor: Array, upper: bool = False
) -> Sequence[Array]:
    lower, standard = adjoint(factor) if upper else factor, ops.hermitian(a, upper)
    for _side in range(2):
        standard = adjoint(ops.call("solve_triangular", lower, standard))
    values, vectors, *statuses = ops.run("eigh", {}, [standard], check)
    return values, ops.call("solve_triangular", lower, vectors, trans=ADJOINT), *statuses


@composite
def cho_eigvalsh(
    ops: Algebra, check: bool | None, *operands: Array, **options: float
) -> Sequence[Array]:
    values, _, *statuses = cho_eigh(ops, check, *operands, **options)
    return values, *statuses


@composite
def eigvals(ops: Algebra, check: bool | None, a: Array, **options: float) -> Sequence[Array]:
    outputs, right = ops.run("eig", options, [a], check), 2 if options.get("left") else 1
    return *outputs[:right], *outputs[right + 1 :]


@composite
def svdvals(ops: Algebra, check: bool | None, a: Array, **options: float) -> Sequence[Array]:
    _, values, _, *statuses = ops.run("svd", options, [a], check)
    return values, *statuses


@rule_of("eigh")
class Hermitian(Rule):
    must_pull = True

    def push(self, *tangents: Array) -> Iterator[Array]:
        ops, (_, vectors) = self.ops, self.results
        moved = ops.product(ops.hermitian(tangents[0], self.options.get("upper")), vectors)
        yield _dots(vectors, moved).real
        yield ops.product(vectors, self._over_gaps(ops.product(adjoint(vectors), moved)))

    def pull(self, wanted: Sequence[bool], of_values: Array, of_vectors: Array) -> Sequence[Array]:
        ops, (values, vectors) = self.ops, self.results
        left = None if of_values is None else vectors * row(of_values)
        if of_vectors is not None:
            inner = ops.product(adjoint(vectors), of_vectors)
            rounding = _rounding_of_gradients(ops, values, inner)
            turn = self._over_gaps(inner - adjoint(inner), rounding) / 2
            left = total(left, ops.product(vectors, turn))
        return (ops.folded(ops.product(left, adjoint(vectors)), self.options.get("upper")),)

    def _over_gaps(self, terms: Array, rounding: Array = None) -> Array:
        values, vectors = self.results
        of_gaps = _rounding_of_values(self.ops, values, vectors, vectors)
        return _quotients(self.ops, terms, _gaps(values), of_gaps, rounding)


def over_gaps(ops: Algebra, terms: Array, values: Array, vectors: Array) -> Array:
    """Each term (i, j) over the gap from eigenvalue i to j, or zero if that is rounding error."""
    return _quotients(ops, terms, _gaps(values), _rounding_of_values(ops, values, vectors, vectors))


@rule_of("eig")
class General(Rule):
    def push(self, *tangents: Array) -> Iterator[Array]:
        values, *left, right = self.results
        of_right = self._tangents(tangents[0], values, right)
        yield next(of_right)
        # The left vectors are the right ones of the adjoint.
        for vectors in left:
            yield list(self._tangents(adjoint(tangents[0]), values.conj(), vectors))[1]
        yield next(of_right)

    def _tangents(self, tangent: Array, values: Array, vectors: Array) -> Iterator[Array]:
        ops = self.ops
        (inner,) = solve(ops, None, vectors, ops.product(tangent, vectors))
        yield ops.diagonal(inner)
        change = ops.product(vectors, over_gaps(ops, inner, values, vectors))
        # Each vector keeps its length.
        yield change - vectors * row(_dots(vectors, change).real)


@rule_of("svd")
class Singular(Rule):
    """Uᴴ·dA·V has a Hermitian part, which turns U and V together, and a part that turns them apart.

    The first is divided by the values' differences and the second by their sums. The difference of
    their squares would overflow, and would lose the second among equal values.
    """

    must_pull = True

    def push(self, *tangents: Array) -> Iterator[Array]:
        ops, (u, v) = self.ops, self._thin()
        change = ops.hermitian(tangents[0]) if self.options.get("hermitian") else tangents[0]
        moved = ops.product(change, v)
        inner = ops.product(adjoint(u), moved)
        together, apart = self._divided(inner + adjoint(inner), inner - adjoint(inner))

        du = ops.product(u, together + apart)
        if u.shape[-2] > u.shape[-1]:
            du = du + self._outside(u, moved, inner)
        yield self._completed(self.results[0], du)
        yield ops.diagonal(inner).real
        dv = ops.product(v, together - apart)
        if v.shape[-2] > v.shape[-1]:
            dv = dv + self._outside(v, ops.product(adjoint(change), u), adjoint(inner))
        yield adjoint(self._completed(adjoint(self.results[2]), dv))

    def pull(
        self, wanted: Sequence[bool], of_u: Array, of_values: Array, of_vh: Array
    ) -> Sequence[Array]:
        ops, (u, v) = self.ops, self._thin()
        of_u = self._of_thin(self.results[0], of_u)
        of_v = self._of_thin(adjoint(self.results[2]), adjoint(of_vh))
        in_u, in_v = ops.product(adjoint(u), of_u), ops.product(adjoint(v), of_v)

        left = None if of_values is None else u * row(of_values)
        if of_u is not None or of_v is not None:
            together, apart = total(in_u, in_v), total(in_u, negative(in_v))
            rounding = _rounding_of_gradients(ops, self.results[1], in_u, in_v)
            turns = self._divided(together - adjoint(together), apart - adjoint(apart), rounding)
            left = total(left, ops.product(u, total(*turns)))
        if of_u is not None and u.shape[-2] > u.shape[-1]:
            left = left + self._outside(u, of_u, in_u)
        whole = ops.product(left, adjoint(v))
        if of_v is not None and v.shape[-2] > v.shape[-1]:
            whole = whole + ops.product(u, adjoint(self._outside(v, of_v, in_v)))
        return (ops.folded(whole) if self.options.get("hermitian") else whole,)

    def _thin(self) -> tuple[Array, Array]:
        u, values, vh = self.results
        steps = values.shape[-1]
        return u[..., :steps], adjoint(vh[..., :steps, :])

    def _divided(self, together: Array, apart: Array, rounding: Array = None) -> list[Array]:
        """Half of each part, over the differences and over the sums."""
        ops, values = self.ops, self.results[1]
        of_gaps = _rounding_of_values(ops, values, *self._thin())
        means = row(values) / 2 + column(values) / 2
        return [
            _quotients(ops, together, _gaps(values), of_gaps, rounding) / 2,
            _quotients(ops, apart, means, of_gaps, rounding) / 4,
        ]

    def _outside(self, basis: Array, a: Array, inside: Array) -> Array:
        """The part of `a` that the basis does not span, over the values. `inside` is basisᴴ·a."""
        values = row(self.results[1])
        return (a - self.ops.product(basis, inside)) * self.ops.reciprocal(values, values > 0)

    def _completed(self, basis: Array, of_thin: Array) -> Array:
        """The tangent of a basis whose further vectors move only to stay orthogonal."""
        ops, steps = self.ops, of_thin.shape[-1]
        if steps == basis.shape[-1]:
            return of_thin
        rest = -ops.product(basis[..., :steps], ops.product(adjoint(of_thin), basis[..., steps:]))
        return ops.xp.concatenate([of_thin, rest], axis=-1)

    def _of_thin(self, basis: Array, gradient: Array) -> Array:
        """The adjoint of `_completed`."""
        ops, steps = self.ops, self.results[1].shape[-1]
        if gradient is None or steps == basis.shape[-1]:
            return gradient
        inner = ops.product(adjoint(gradient[..., steps:]), basis[..., :steps])
        return gradient[..., :steps] - ops.product(basis[..., steps:], inner)
