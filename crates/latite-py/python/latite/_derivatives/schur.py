"""The derivatives of the Schur form and of the Hessenberg form.

Both are A = Z·T·Zᴴ. With dZ = Z·Ω for a skew-Hermitian Ω, dT = Zᴴ·dA·Z + T·Ω − Ω·T, and Ω is what
keeps T's zeros. The phases of a complex form's Schur vectors are free, and are held still.
"""

from collections.abc import Iterator, Sequence

from .algebra import Algebra, Array, adjoint, column, row, total
from .lu import solve
from .rule import Rule, composite, rule_of
from .spectra import over_gaps


def _is_complex(a: Array) -> bool:
    return "complex" in str(a.dtype)


def _turned(ops: Algebra, t: Array, moved: Array, turn: Array) -> Array:
    return moved + ops.product(t, turn) - ops.product(turn, t)


def _schur_tangents(ops: Algebra, t: Array, z: Array, change: Array) -> Iterator[Array]:
    """The tangents of T, Z and the eigenvalues.

    Z's leading columns span what the leading eigenvectors do. So below the diagonal blocks, Ω is
    the change of T's eigenvectors X, times X⁻¹.
    """
    xp, moved = ops.xp, ops.product(adjoint(z), ops.product(change, z))
    values, vectors = ops.run("eig", {}, [t], None)
    (inner,) = solve(ops, None, vectors, ops.product(moved, vectors))
    mixed = ops.product(vectors, xp.tril(over_gaps(ops, inner, values, vectors), -1))
    lower = solve(ops, None, vectors.mT, mixed.mT)[0].mT
    is_pair = xp.tril(ops.constant(t), -1) != 0
    lower = xp.where(is_pair, 0, xp.tril(lower if _is_complex(t) else lower.real, -1))
    if not _is_complex(t):
        # A rotation within each block of order 2 keeps its diagonal elements equal.
        diagonal, sums = ops.diagonal(_turned(ops, t, moved, lower - lower.mT)), t + t.mT
        lower = lower + (column(diagonal) - row(diagonal)) * ops.reciprocal(
            2 * sums, is_pair & (sums != 0)
        )
    turn = lower - adjoint(lower)
    of_t = _turned(ops, t, moved, turn)
    yield xp.where(is_pair, of_t, xp.triu(of_t))
    yield ops.product(z, turn)
    yield ops.diagonal(inner)


@rule_of("schur")
class Schur(Rule):
    def push(self, *tangents: Array) -> Iterator[Array]:
        yield from _schur_tangents(self.ops, self.results[0], self.results[1], tangents[0])


@rule_of("schur_reorder")
class Reordering(Rule):
    reads = (0, 1)

    def push(self, *tangents: Array) -> Iterator[Array]:
        ops, (t, z, _), (dt, dz, _) = self.ops, self.operands, tangents
        of_left = total(ops.product(dz, t), ops.product(z, dt))
        change = total(
            ops.product(of_left, adjoint(z)), ops.product(ops.product(z, t), adjoint(dz))
        )
        yield from _schur_tangents(ops, self.results[0], self.results[1], change)


@composite
def hessenberg(ops: Algebra, check: bool | None, a: Array) -> Sequence[Array]:
    h, _, *statuses = ops.run("hessenberg_q", {}, [a], check)
    return h, *statuses


@rule_of("hessenberg_q")
class Hessenberg(Rule):
    """Q's first column is fixed. Each column of H then gives the next of Ω, as Arnoldi's does."""

    def push(self, *tangents: Array) -> Iterator[Array]:
        ops, xp, (h, q) = self.ops, self.ops.xp, self.results
        moved, order = ops.product(adjoint(q), ops.product(tangents[0], q)), h.shape[-1]
        rows, lower = column(ops.arange(0, order, h.real)), 0 * moved[..., :1]
        for col in range(order - 1):
            known = ops.product(h, lower[..., col:]) - ops.product(
                lower, h[..., : col + 1, col : col + 1]
            )
            beside = h[..., col + 1 : col + 2, col : col + 1]
            own = (moved[..., col : col + 1] + known) * ops.reciprocal(beside, beside != 0)
            # The diagonal of Ω keeps H's subdiagonal real.
            phase = xp.where(rows == col + 1, (own - own.conj()) / 2, 0)
            lower = xp.concatenate([lower, xp.where(rows > col + 1, own, phase)], axis=-1)
        turn = lower - adjoint(xp.tril(lower, -1))
        yield xp.triu(_turned(ops, h, moved, turn), -1)
        yield ops.product(q, turn)
