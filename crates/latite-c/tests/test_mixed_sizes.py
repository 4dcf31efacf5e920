"""Batches of mixed sizes, against NumPy and SciPy one matrix at a time."""

import numpy as np
import pytest
import scipy.linalg
from binding import (
    NONE,
    TYPES,
    address,
    changed,
    describe,
    ffi,
    lib,
    make_list,
    message,
    open_queue,
)

QUEUE, ONE, ZERO = open_queue(), lib.latite_real(1), lib.latite_real(0)
GUARD = 77
# Some sizes repeat, some are near enough to be padded to one, and one matrix is empty.
ORDERS = [5, 1, 17, 0, 5, 18, 2, 19, 5]
SHAPES = [(7, 3), (2, 6), (4, 4), (7, 3), (1, 1), (20, 9), (2, 6)]


class Listed:
    """Matrices that lie among guards in one buffer, the last one first."""

    def __init__(self, matrices, dtype, by_pointers):
        self.storage = np.full(
            sum((len(own) + 1) * own.shape[1] + 1 for own in matrices), GUARD, dtype
        )
        self.is_guard = np.ones(len(self.storage), bool)
        self.values, offsets, end = [], [], len(self.storage)
        for own in matrices:
            (rows, cols), end = own.shape, end - (len(own) + 1) * own.shape[1] - 1
            elements = slice(end, end + (rows + 1) * cols)
            self.values.append(self.storage[elements].reshape(cols, rows + 1).T[:rows])
            self.values[-1][...] = own
            self.is_guard[elements].reshape(cols, rows + 1)[:, :rows] = False
            offsets.append(end)
        rows, cols = ([own.shape[axis] for own in matrices] for axis in (0, 1))
        sizes, kind = (
            (len(rows), rows, cols, [own + 1 for own in rows]),
            TYPES[self.storage.dtype.char],
        )
        if by_pointers:
            pointers = [address(self.storage[offset:]) for offset in offsets]
            self.list = make_list(lib.latite_list_of_pointers, *sizes, kind, pointers)
        else:
            self.list = make_list(lib.latite_list_create, *sizes, offsets)
        self.matrix = lib.latite_listed(
            kind, ffi.NULL if by_pointers else address(self.storage), self.list
        )


class Case:
    def __init__(self, letter, by_pointers):
        self.dtype, self.by_pointers = np.dtype(letter), by_pointers
        self.real, self.random, self.batches = np.finfo(letter).dtype, np.random.default_rng(5), []

    def __getattr__(self, routine):
        def call(*arguments):
            given = [getattr(own, "matrix", own) for own in arguments]
            assert getattr(lib, f"latite_{routine}")(QUEUE, *given) == lib.LATITE_OK, message()
            assert all((own.storage[own.is_guard] == GUARD).all() for own in self.batches)

        return call

    def uniform(self, shapes):
        def draw(shape):
            re, im = self.random.uniform(-1, 1, (2, *shape))
            return (re + 1j * im if self.dtype.kind == "c" else re).astype(self.dtype)

        return [draw(shape) for shape in shapes]

    def definite(self):
        return [a + a.T.conj() + 3 * len(a) * np.eye(len(a)) for a in self.uniform(squares())]

    def put(self, matrices, dtype=None):
        self.batches.append(Listed(matrices, dtype or self.dtype, self.by_pointers))
        return self.batches[-1]

    def room(self, shapes, dtype=None):
        return self.put([np.full(shape, -9) for shape in shapes], dtype)

    def expect(self, found, expected):
        for own, other in zip(getattr(found, "values", found), expected, strict=True):
            tolerance = 30 * np.finfo(self.dtype).eps * np.abs(other).max(initial=1)
            np.testing.assert_allclose(own, np.reshape(other, np.shape(own)), 0, tolerance)


def squares():
    return [(n, n) for n in ORDERS]


def columns(lengths):
    return [(n, 1) for n in lengths]


def one_each(count, dtype):
    values = np.full((count, 1, 1), -9, dtype)
    return values.ravel(), describe(values)


@pytest.fixture(params=[(letter, way) for letter in "fdFD" for way in (False, True)], ids=str)
def c(request):
    return Case(*request.param)


def test_blas(c):
    a, b = c.uniform(SHAPES), c.uniform((m, n + 1) for m, n in SHAPES)
    result = c.room((n, n + 1) for _, n in SHAPES)
    c.gemm(ONE, lib.latite_adjoint(c.put(a).matrix), c.put(b), ZERO, result)
    c.expect(result, [own.T.conj() @ other for own, other in zip(a, b, strict=True)])

    gram = c.room((m, m) for m, _ in SHAPES)
    c.herk(1, c.put(a), 0, lib.latite_upper(gram.matrix))
    c.expect(gram, [np.where(np.tri(len(own), k=-1), -9, own @ own.T.conj()) for own in a])

    # The triangles act from the right.
    a, b = c.definite(), c.uniform((2, n) for n in ORDERS)
    x = c.put(b)
    c.trsm(
        ONE, lib.latite_transpose(lib.latite_lower(c.put(a).matrix)), lib.latite_transpose(x.matrix)
    )
    c.expect([own @ np.tril(other) for own, other in zip(x.values, a, strict=True)], b)

    x, y = c.uniform(columns(ORDERS)), c.room(columns(ORDERS))
    packed = c.put([own.T[np.tri(len(own), dtype=bool).T, None] for own in a])
    c.hpmv(ONE, lib.latite_lower(packed.matrix), c.put(x), ZERO, y)
    c.expect(y, [own @ other for own, other in zip(a, x, strict=True)])


def test_a_number_for_each_matrix(c):
    a, x = c.uniform(SHAPES), c.uniform(columns(ORDERS))
    lengths, result = one_each(len(x), c.real)
    c.nrm2(c.put(x), result)
    c.expect(lengths, map(np.linalg.norm, x))
    c.iamax(c.put(x), indices := ffi.new("int64_t[]", len(x)))
    sizes = [abs(own.real) + abs(own.imag) for own in x]
    assert list(indices) == [own.argmax() + 1 if len(own) else 0 for own in sizes]
    c.lange(lib.LATITE_ONE_NORM, c.put(a), norms := ffi.new("double[]", len(a)))
    c.expect(list(norms), [np.linalg.norm(own, 1) for own in a])


def test_lu(c):
    a, b = [own[::-1] for own in c.definite()], c.uniform((n, 1 + n % 3) for n in ORDERS)
    lu, pivots, (infos, statuses) = c.put(a), c.room(columns(ORDERS), "i"), one_each(len(a), "i")
    c.getrf(lu, pivots, statuses)
    expected = [scipy.linalg.lu_factor(own) for own in a]
    c.expect(lu, [factors for factors, _ in expected])
    assert [own.ravel().tolist() for own in pivots.values] == [list(own + 1) for _, own in expected]
    assert not infos.any()

    solutions = list(map(np.linalg.solve, a, b))
    c.getrs(lib.LATITE_NO_TRANS, lu, pivots, x := c.put(b))
    c.expect(x, solutions)
    c.gesv(c.put(a), NONE, x := c.put(b), NONE)
    c.expect(x, solutions)
    (signs, of_signs), (logarithms, of_logarithms) = (
        one_each(len(a), own) for own in (c.dtype, c.real)
    )
    c.det(lu, pivots, of_signs, of_logarithms)
    c.expect(np.transpose([signs, logarithms]), map(np.linalg.slogdet, a))
    c.getri(lu, pivots, lu)
    c.expect(lu, map(np.linalg.inv, a))


def test_each_matrix_has_its_own_status(c):
    a = [np.eye(n) for n in ORDERS]
    a[2][9, 9], a[4][1, 1], a[4][4, 3] = 0, 0, np.nan
    lu, pivots, (infos, statuses) = c.put(a), c.room(columns(ORDERS), "i"), one_each(len(a), "i")
    c.getrf(lu, pivots, statuses)
    assert infos.tolist() == [0, 0, 10, 0, -4, 0, 0, 0, 0]

    # This pivot would be in range for the larger matrices with which its own is padded.
    a = [np.eye(n) for n in ORDERS]
    c.getrf(lu := c.put(a), pivots, NONE)
    pivots.values[2][3] = 18
    c.check_factors(lu, pivots, statuses)
    assert infos.tolist() == [0, 0, 2**31 - 1, 0, 0, 0, 0, 0, 0]
    c.getrs(lib.LATITE_NO_TRANS, lu, pivots, x := c.room(columns(ORDERS)))
    assert [np.isnan(own).sum() for own in x.values] == [0, 0, 17, 0, 0, 0, 0, 0, 0]


@pytest.mark.parametrize("is_upper", [False, True])
def test_cholesky(c, is_upper):
    a, b = c.definite(), c.uniform((n, 2) for n in ORDERS)
    flagged, part = (lib.latite_upper, np.triu) if is_upper else (lib.latite_lower, np.tril)
    rest = [np.where(part(np.ones_like(own)), 0, np.nan) for own in a]
    stored = c.put(list(map(np.add, a, rest)))
    c.potrf(factor := flagged(stored.matrix), NONE)
    assert all(
        (np.isnan(own) == np.isnan(other)).all()
        for own, other in zip(stored.values, rest, strict=True)
    )
    c.expect(map(part, stored.values), [np.linalg.cholesky(own, upper=is_upper) for own in a])
    c.potrs(factor, x := c.put(b))
    c.expect(x, map(np.linalg.solve, a, b))
    c.potri(factor)
    c.expect(map(part, stored.values), [part(np.linalg.inv(own)) for own in a])


def test_qr_and_least_squares(c):
    a = [own + 4 * np.eye(*own.shape) for own in c.uniform(SHAPES)]
    c.geqrf(factors := c.put(a), taus := c.room(columns(map(min, SHAPES))))
    c.orgqr(factors, taus, q := c.room((m, m) for m, _ in SHAPES))
    c.expect(map(np.matmul, q.values, map(np.triu, factors.values)), a)
    c.ormqr(lib.LATITE_CONJ_TRANS, factors, taus, r := c.put(a))
    c.expect(r, map(np.triu, factors.values))

    b = c.uniform((max(shape), 2) for shape in SHAPES)
    expected = [np.linalg.pinv(own) @ other[: len(own)] for own, other in zip(a, b, strict=True)]
    c.gels(c.put(a), x := c.put(b), NONE)
    c.expect([own[:n] for own, (_, n) in zip(x.values, SHAPES, strict=True)], expected)
    ranks, of_ranks = one_each(len(a), "i")
    c.gelsd(c.put(a), NONE, -1, x := c.room((n, m) for m, n in SHAPES), NONE, of_ranks, NONE)
    c.expect(x, map(np.linalg.pinv, a))
    assert ranks.tolist() == list(map(min, SHAPES))


def test_spectra(c):
    a, values, vectors = c.definite(), c.room(columns(ORDERS), c.real), c.room(squares())
    c.syevd(lib.latite_lower(c.put(a).matrix), values, vectors, NONE)
    c.expect(values, map(np.linalg.eigvalsh, a))
    c.expect(
        [v * w.T for v, w in zip(vectors.values, values.values, strict=True)],
        map(np.matmul, a, vectors.values),
    )

    a, wide = c.uniform(squares()), np.result_type(c.dtype, "F")
    values, vectors = c.room(columns(ORDERS), wide), c.room(squares(), wide)
    c.geev(c.put(a), values, vectors, statuses := c.room([(1, 1)] * len(a), "i"))
    c.expect(
        [v * w.T for v, w in zip(vectors.values, values.values, strict=True)],
        map(np.matmul, a, vectors.values),
    )
    assert not np.any(statuses.values)

    a, values = c.uniform(SHAPES), c.room(columns(map(min, SHAPES)), c.real)
    for inner in (min, lambda own, _: own):
        u, vh = (
            c.room((m, inner(m, n)) for m, n in SHAPES),
            c.room((inner(n, m), n) for m, n in SHAPES),
        )
        c.gesdd(c.put(a), values, u, vh, NONE)
        c.expect(values, map(np.linalg.svdvals, a))
        parts = zip(u.values, values.values, vh.values, strict=True)
        c.expect([left[:, : len(s)] @ (s * right[: len(s)]) for left, s, right in parts], a)


def test_one_list_serves_any_buffer_type_and_offset():
    lengths = [3, 0, 2]
    vectors = make_list(lib.latite_list_create, 3, lengths, ffi.NULL, ffi.NULL, ffi.NULL)
    for letter in "fD":
        x, (sums, result) = np.arange(6).astype(letter), one_each(3, letter)
        listed = lib.latite_listed(TYPES[letter], address(x), vectors)
        for offset, expected in [(0, [3, 0, 7]), (1, [6, 0, 9])]:
            assert lib.latite_sum(QUEUE, lib.latite_offset(listed, offset), result) == 0, message()
            assert sums.tolist() == expected
    nothing = make_list(lib.latite_list_create, 0, ffi.NULL, ffi.NULL, ffi.NULL, ffi.NULL)
    empty = lib.latite_listed(lib.LATITE_F32, ffi.NULL, nothing)
    assert lib.latite_gesv(QUEUE, empty, NONE, empty, NONE) == 0, message()
    lib.latite_list_destroy(ffi.NULL)


def test_a_bad_list_is_not_made():
    null, elements = ffi.NULL, np.zeros(9)
    by_offsets, by_pointers = lib.latite_list_create, lib.latite_list_of_pointers
    uneven = [address(elements), address(elements.view("b")[28:])]
    for words, create, *arguments in [
        ("count is -1", by_offsets, -1, [1], null, null, null),
        ("rows is null", by_offsets, 1, null, null, null, null),
        ("matrix 1: cols is -2", by_offsets, 2, [1, 1], [1, -2], null, null),
        ("matrix 0: ld is 2, and must be at least 3", by_offsets, 1, [3], [3], [2], null),
        ("matrix 0: offset is -1", by_offsets, 1, [3], null, null, [-1]),
        ("matrix 0", by_offsets, 1, [2**40], [2**40], null, null),
        ("no type", by_pointers, 1, [1], null, null, 99, uneven),
        ("matrix 0: its pointer is null", by_pointers, 1, [1], null, null, lib.LATITE_F64, null),
        ("matrix 1 is not aligned", by_pointers, 2, [1, 1], null, null, lib.LATITE_F64, uneven),
    ]:
        handle = ffi.new("latite_list**", ffi.cast("latite_list*", 8))
        assert (create(*arguments, handle), handle[0]) == (lib.LATITE_BAD_ARGUMENT, null), words
        assert words in message()
    assert by_offsets(1, [1], null, null, null, null) == lib.LATITE_BAD_ARGUMENT


def test_a_bad_call_names_its_matrix_and_writes_nothing():
    def ones(shapes, by_pointers=False):
        batches.append(Listed([np.ones(shape) for shape in shapes], "d", by_pointers))
        return batches[-1].matrix

    batches, shared = [], np.ones(4)
    a, b = ones([(2, 2), (3, 3), (2, 2)]), ones(columns([2, 3, 2]))
    pointed = ones(columns([2, 3, 2]), by_pointers=True)
    twice = make_list(lib.latite_list_create, 3, [2, 3, 2], ffi.NULL, ffi.NULL, [0, 1, 2])
    for words, wrong in [
        ("matrix 2: B is 3×1, and must be 2×1", ones(columns([2, 3, 3]))),
        ("A has 3 matrices and B has 2", ones(columns([2, 3]))),
        ("overlaps", lib.latite_listed(lib.LATITE_F64, address(shared), twice)),
        ("the list is null", lib.latite_listed(lib.LATITE_F64, b.data, ffi.NULL)),
        ("non-zero", changed(b, data=ffi.NULL)),
        ("the list has 3 matrices", changed(b, count=2)),
        ("flags", lib.latite_pointers(b, 3)),
        ("negative", lib.latite_strided(b, 3, 4)),
        ("takes no data", changed(pointed, data=b.data)),
        ("only its own type", changed(pointed, type=lib.LATITE_F32)),
    ]:
        assert lib.latite_gesv(QUEUE, a, NONE, wrong, NONE) == lib.LATITE_BAD_ARGUMENT, words
        assert words in message()
    assert all((own.storage[~own.is_guard] == 1).all() for own in batches)
