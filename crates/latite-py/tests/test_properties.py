"""Seeded random shapes, types, strides and broadcasting, against NumPy and SciPy."""

import zlib

import numpy as np
import pytest
import scipy.linalg
from numpy.linalg import norm

import latite

SIZES = (0, 1, 2, 3, 4, 5, 8, 13, 16, 17, 33, 70)


def adjoint(a):
    return np.conj(np.swapaxes(a, -1, -2))


def each_array(change, value):
    if isinstance(value, tuple):
        return tuple(each_array(change, part) for part in value)
    return change(value) if hasattr(value, "shape") else value


class Case:
    """Makes operands in double precision, which the reference takes, from values of its type."""

    def __init__(self, backend, seed):
        self.backend, self.random = backend, np.random.default_rng(seed)
        self.dtype = np.dtype(self.choice(backend.types))
        self.real = np.finfo(self.dtype).dtype
        self.m, self.n, self.k = (self.choice(SIZES) for _ in range(3))
        axes = self.choice([0, 0, 1, 1, 2, 3])
        self.batch = tuple(
            self.choice([1, 2, 2, 3, 3, 3, 5, 0][: 7 + (seed % 4 == 0)]) for _ in range(axes)
        )

    def choice(self, options):
        return options[self.random.integers(len(options))]

    def some_batch(self):
        """A random batch that broadcasts to the case's."""
        batch = [self.choice([extent, extent, 1]) for extent in self.batch]
        return tuple(batch[self.choice([0, 0, *range(len(batch) + 1)]) :])

    def rounded(self, values):
        return values.astype(self.dtype).astype(np.result_type(self.dtype, np.float64))

    def uniform(self, *core, batch=None):
        shape = (*(self.some_batch() if batch is None else batch), *core)
        parts = self.random.uniform(-1, 1, (2, *shape))
        return self.rounded(parts[0] + 1j * parts[1] if self.dtype.kind == "c" else parts[0])

    def conditioned(self, rows, cols, rank=None):
        """Matrices whose singular values lie between 1 and 2, or are 0 past the rank."""
        u, values, vh = np.linalg.svd(self.uniform(rows, cols), full_matrices=False)
        values = self.random.uniform(1, 2, values.shape)
        values[..., values.shape[-1] if rank is None else rank :] = 0
        return self.rounded(u * values[..., None, :] @ vh)

    def definite(self):
        a = self.conditioned(self.n, self.n)
        a = a @ adjoint(a)
        return self.rounded((a + adjoint(a)) / 2)

    def right_side(self, rows):
        return (
            self.uniform(rows, batch=()) if self.choice([0, 0, 1]) else self.uniform(rows, self.k)
        )

    def send(self, values):
        typed = values.astype(self.dtype) if values.dtype.kind in "fc" else values
        return self.backend.place(typed, self.random)

    def call(self, function, *operands, **options):
        """Gives the results on the host, and checks that no operand changes and no matrix fails."""
        sent = each_array(self.send, operands)
        before = each_array(lambda own: self.backend.fetch(own).tobytes(), sent)
        if function is not latite.matmul and self.choice([False, True]):
            results, statuses = function(*sent, **options, check=False)
            assert self.backend.fetch(statuses).dtype == np.int32
            assert not self.backend.fetch(statuses).any()
        else:
            results = function(*sent, **options)
        assert each_array(lambda own: self.backend.fetch(own).tobytes(), sent) == before

        def fetch(result):
            assert type(result) is type(self.send(np.zeros(1))) or isinstance(result, np.generic)
            return self.backend.fetch(result)

        return each_array(fetch, results)

    def assert_close(self, found, expected, dtype=None):
        """Allows an error of 30 roundoffs for each row, relative to the largest element or to 1."""
        assert found.shape == np.shape(expected)
        assert dtype is None or found.dtype == dtype
        scale = np.abs(expected).max(initial=1) * max(self.m, self.n, 1)
        assert np.abs(found - expected).max(initial=0) <= 15 * np.finfo(self.dtype).eps * scale

    def assert_orthonormal(self, q):
        identity = np.broadcast_to(np.eye(q.shape[-1]), (*q.shape[:-2], q.shape[-1], q.shape[-1]))
        self.assert_close(adjoint(q) @ q, identity)


def with_nan_outside(a, is_lower, has_diagonal=True):
    kept = np.tri(a.shape[-1], k=has_diagonal - 1, dtype=bool)
    return np.where(kept if is_lower else kept.T, a, np.nan)


def each(function, *stacks):
    """A SciPy function of each matrix, where the stacks have one batch that is not empty."""
    batch = stacks[0].shape[:-2]
    results = [function(*(stack[index] for stack in stacks)) for index in np.ndindex(batch)]
    return [np.reshape(part, (*batch, *part[0].shape)) for part in zip(*results, strict=True)]


def solve(case):
    a, b = case.conditioned(case.n, case.n), case.right_side(case.n)
    case.assert_close(case.call(latite.solve, a, b), np.linalg.solve(a, b), case.dtype)


def inv(case):
    a = case.conditioned(case.n, case.n)
    case.assert_close(case.call(latite.inv, a), np.linalg.inv(a), case.dtype)


def det(case):
    a = case.conditioned(case.n, case.n)
    (sign, logarithm), expected = case.call(latite.slogdet, a), np.linalg.slogdet(a)
    case.assert_close(sign, expected.sign, case.dtype)
    case.assert_close(logarithm, expected.logabsdet, case.real)
    case.assert_close(case.call(latite.det, a), np.linalg.det(a), case.dtype)


def matmul(case):
    a = case.uniform(case.n, batch=()) if case.choice([0, 0, 1]) else case.uniform(case.m, case.n)
    b = case.right_side(case.n)
    case.assert_close(case.call(latite.matmul, a, b), a @ b, case.dtype)


def cholesky(case):
    a, upper = case.definite(), case.choice([False, True])
    found = case.call(latite.cholesky, with_nan_outside(a, not upper), upper=upper)
    case.assert_close(found, np.linalg.cholesky(a, upper=upper), case.dtype)


def cholesky_factors(case):
    a, b, lower = case.definite(), case.right_side(case.n), case.choice([False, True])
    factor, is_lower = case.call(latite.cho_factor, a, lower=lower)
    x = case.call(latite.cho_solve, (with_nan_outside(factor, lower), is_lower), b)
    case.assert_close(x, np.linalg.solve(a, b), case.dtype)


def lu_factors(case):
    a, b, trans = (
        case.conditioned(case.n, case.n),
        case.right_side(case.n),
        case.choice([0, "T", 2]),
    )
    factors = case.call(latite.lu_factor, a)
    system = {0: a, "T": np.conj(adjoint(a)), 2: adjoint(a)}[trans]
    case.assert_close(
        case.call(latite.lu_solve, factors, b, trans=trans), np.linalg.solve(system, b)
    )
    if a.size:
        (x,) = each(lambda *own: [scipy.linalg.lu_solve(own[:2], own[2])], *factors, a)
        case.assert_close(x, np.broadcast_to(np.eye(case.n), a.shape))
        theirs = tuple(each(scipy.linalg.lu_factor, a))
        case.assert_close(case.call(latite.lu_solve, theirs, b), np.linalg.solve(a, b))


def triangular(case):
    lower, unit, trans = (
        case.choice([False, True]),
        case.choice([False, True]),
        case.choice([0, 1, "C"]),
    )
    a = case.rounded(case.uniform(case.n, case.n) / max(case.n, 1) + np.eye(case.n) * (2 - unit))
    whole = np.nan_to_num(with_nan_outside(a, lower, not unit)) + np.eye(case.n) * unit
    system = {0: whole, 1: np.conj(adjoint(whole)), "C": adjoint(whole)}[trans]
    b, options = case.right_side(case.n), {"trans": trans, "lower": lower, "unit_diagonal": unit}
    x = case.call(latite.solve_triangular, with_nan_outside(a, lower, not unit), b, **options)
    case.assert_close(x, np.linalg.solve(system, b), case.dtype)


def qr(case):
    a, mode = case.conditioned(case.m, case.n), case.choice(["reduced", "complete"])
    (q, r), expected = case.call(latite.qr, a, mode=mode), np.linalg.qr(a, mode)
    assert (q.shape, r.shape, q.dtype) == (expected.Q.shape, expected.R.shape, case.dtype)
    assert not np.tril(r, -1).any()
    case.assert_orthonormal(q)
    case.assert_close(q @ r, a)
    case.assert_close(case.call(latite.qr, a, mode="r"), r[..., : min(case.m, case.n), :])


def qr_factors(case):
    m, n = max(case.m, case.n), min(case.m, case.n)
    a, b = case.conditioned(m, n), case.right_side(m)
    x = case.call(latite.qr_solve, case.call(latite.qr_factor, a), b)
    case.assert_close(x, np.linalg.pinv(a) @ b, case.dtype)
    if m > 2 * n:  # Otherwise a last pivot may be small, and its sign a matter of rounding.
        for found, expected in zip(
            case.call(latite.qr, a, mode="raw"), np.linalg.qr(a, "raw"), strict=True
        ):
            case.assert_close(np.abs(found), np.abs(expected))


def least_squares(case):
    full = min(case.m, case.n)
    rank = case.choice([full, full, full // 2])
    a, b = case.conditioned(case.m, case.n, rank), case.right_side(case.m)
    rcond = case.choice([None, 1e-3]) if rank == full else 1e-3
    inverse = np.linalg.pinv(a, 1e-3)
    case.assert_close(case.call(latite.pinv, a, rcond=rcond), inverse, case.dtype)

    x, residuals, ranks, values = case.call(latite.lstsq, a, b, rcond=rcond)
    case.assert_close(x, inverse @ b, case.dtype)
    case.assert_close(values, np.linalg.svdvals(a), case.real)
    assert ranks.shape == a.shape[:-2]
    assert (ranks == rank).all()
    if case.m > case.n == rank:
        columns = b if b.ndim > 1 else b[:, None]
        case.assert_close(residuals, norm(a @ inverse @ columns - columns, axis=-2) ** 2, case.real)
    elif case.m <= case.n:
        assert residuals.shape[-1] == 0


def eigh(case):
    a, uplo = case.uniform(case.n, case.n), case.choice("LU")
    a = case.rounded(a + adjoint(a))
    stored = with_nan_outside(a, uplo == "L")
    values, vectors = case.call(latite.eigh, stored, UPLO=uplo)
    case.assert_close(values, np.linalg.eigvalsh(a), case.real)
    case.assert_close(case.call(latite.eigvalsh, stored, UPLO=uplo), values, case.real)
    case.assert_close(vectors * values[..., None, :] @ adjoint(vectors), a)
    case.assert_orthonormal(vectors)


def ordered(values):
    return np.take_along_axis(values, np.argsort(4 * values.real + values.imag), -1)


def eig(case):
    # A unitary similarity of distinct values, so that each is well conditioned.
    q = np.linalg.qr(case.uniform(case.n, case.n)).Q
    turns = np.kron(np.eye(case.n), [[0, 1], [-1, 0]])[: case.n, : case.n]
    a = case.rounded(q @ (np.diag(np.arange(case.n) // 2) + turns) @ adjoint(q))
    values, vectors = case.call(latite.eig, a)
    for found in (values, case.call(latite.eigvals, a)):
        dtype = np.result_type(case.dtype, np.complex64)
        case.assert_close(ordered(found), ordered(np.linalg.eigvals(a)), dtype)
    case.assert_close(a @ vectors, vectors * values[..., None, :])
    case.assert_close(norm(vectors, axis=-2), np.ones(values.shape))


def svd(case):
    a, full = case.uniform(case.m, case.n), case.choice([False, True])
    (u, values, vh), expected = case.call(latite.svd, a, full_matrices=full), np.linalg.svd(a, full)
    assert (u.shape, vh.shape, u.dtype) == (expected.U.shape, expected.Vh.shape, case.dtype)
    case.assert_close(values, expected.S, case.real)
    case.assert_close(case.call(latite.svdvals, a), expected.S, case.real)
    steps = values.shape[-1]
    case.assert_close(u[..., :steps] * values[..., None, :] @ vh[..., :steps, :], a)
    case.assert_orthonormal(u)
    case.assert_orthonormal(adjoint(vh))


PROPERTIES = [
    *(solve, inv, det, matmul, cholesky, qr, least_squares, eigh, eig, svd),
    *(lu_factors, cholesky_factors, qr_factors, triangular),
]


@pytest.mark.parametrize("holds", PROPERTIES, ids=lambda holds: holds.__name__)
def test_property(backend, holds):
    first = zlib.crc32(f"{backend.name} {holds.__name__}".encode())
    for seed in range(first, first + backend.cases):
        case = Case(backend, seed)
        try:
            holds(case)
        except Exception as error:
            error.add_note(f"seed {seed}: {case.dtype}, {case.batch}, {case.m}, {case.n}, {case.k}")
            raise
