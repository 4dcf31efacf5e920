"""Every routine against NumPy and SciPy, in each type, with strides, pointers and lists."""

import re
from functools import partial
from pathlib import Path

import numpy as np
import pytest
import scipy.linalg
from binding import (
    HEADER,
    NONE,
    address,
    describe,
    ffi,
    lib,
    make_list,
    message,
    number,
    open_queue,
)

COUNT, M, N, K = 3, 7, 5, 2
GUARD = 77


def adjoint(a):
    return a.mT.conj()


TRANSPOSITIONS = {
    lib.LATITE_NO_TRANS: np.asarray,
    lib.LATITE_TRANS: np.matrix_transpose,
    lib.LATITE_CONJ_TRANS: adjoint,
}


class Operand:
    """A batch that lies among guards. `values` is a live view of it."""

    def __init__(self, case, values, dtype=None):
        values = np.asarray(values)
        count, rows, cols = values.shape
        self.storage = np.full((count, rows + 2, cols + 1), GUARD, dtype or case.dtype)
        if case.placement == "pointers":
            self.storage = np.asfortranarray(self.storage)
        if case.placement == "list":
            self.storage = self.storage.mT.copy().mT
        self.values = self.storage[::-1, 1:-1, 1:]
        self.values[...] = values
        self.matrix = describe(self.values)
        if case.placement == "list":
            lds = [self.values.strides[2] // self.values.itemsize] * count
            sizes, kind = (count, [rows] * count, [cols] * count, lds), self.matrix.type
            self.list = make_list(
                lib.latite_list_of_pointers, *sizes, kind, list(map(address, self.values))
            )
            self.matrix = lib.latite_listed(kind, ffi.NULL, self.list)
        if case.placement == "pointers":
            self.table = np.array([own.ctypes.data for own in self.values], np.uintp)
            self.matrix.data = address(self.table)
            self.matrix = lib.latite_pointers(self.matrix, count)
        case.operands.append(self)


class Case:
    def __init__(self, letter, placement):
        self.dtype, self.placement = np.dtype(letter), placement
        self.real = np.finfo(self.dtype).dtype
        self.is_lower = (placement == "pointers") != (letter in "fD")
        self.queue, self.random, self.operands = open_queue(), np.random.default_rng(3), []
        self.alpha, self.beta = (0.5 - 1j, 2j) if self.dtype.kind == "c" else (0.5, -2)

    def __getattr__(self, routine):
        return partial(self.call, getattr(lib, f"latite_{routine}"))

    def call(self, function, *arguments):
        def convert(kind, value):
            is_number = kind.cname.endswith("latite_number")
            return number(value) if is_number else getattr(value, "matrix", value)

        kinds = ffi.typeof(function).args[1:]
        code = function(self.queue, *map(convert, kinds, arguments))
        assert code == lib.LATITE_OK, message()
        for operand in self.operands:
            guards = operand.storage.copy()
            guards[:, 1:-1, 1:] = GUARD
            assert (guards == GUARD).all()

    def uniform(self, rows, cols=1):
        re, im = self.random.uniform(-1, 1, (2, COUNT, rows, cols))
        return (
            (re + 1j * im if self.dtype.kind == "c" else re)
            .astype(self.dtype)
            .astype(complex if self.dtype.kind == "c" else float)
        )

    def regular(self, rows=N, cols=N):
        return self.uniform(rows, cols) + 4 * np.eye(rows, cols)

    def hermitian(self):
        a = self.regular()
        return a + adjoint(a)

    def put(self, values):
        return Operand(self, values)

    def room(self, rows, cols=1, dtype=None):
        return Operand(self, np.full((COUNT, rows, cols), -9), dtype)

    def statuses(self):
        return self.room(1, dtype="i")

    @property
    def mask(self):
        return np.tri(N, dtype=bool) if self.is_lower else np.tri(N, dtype=bool).T

    def flagged(self, operand):
        return (lib.latite_lower if self.is_lower else lib.latite_upper)(operand.matrix)

    def triangle(self, values):
        """The other triangle is NaN."""
        operand = self.put(np.where(self.mask, values, np.nan))
        operand.matrix = self.flagged(operand)
        return operand

    def packed(self, values):
        operand = self.put(values.mT[:, self.mask.T, None])
        operand.matrix = self.flagged(operand)
        return operand

    def banded(self, values, below, above):
        stored = np.full((COUNT, below + above + 1, values.shape[2]), np.nan, values.dtype)
        for row, col in np.ndindex(values.shape[1:]):
            if -above <= row - col <= below:
                stored[:, above + row - col, col] = values[:, row, col]
        return self.put(stored)

    def half_band(self, values):
        operand = self.banded(values, *((2, 0) if self.is_lower else (0, 2)))
        operand.matrix = self.flagged(operand)
        return operand

    def expect(self, found, expected):
        found = getattr(found, "values", found)
        tolerance = 30 * np.finfo(self.dtype).eps * np.nanmax(np.abs(expected), initial=1)
        np.testing.assert_allclose(found, np.broadcast_to(expected, found.shape), 0, tolerance)

    def expect_triangle(self, found, expected):
        self.expect(found, np.where(self.mask, expected, np.nan))


def cases(letters):
    forms = [(letter, own) for letter in letters for own in ("strided", "pointers", "list")]
    return pytest.fixture(params=forms, ids=str)(lambda request: Case(*request.param))


blas, full = cases("fdFDe"), cases("fdFD")


def test_every_symbol_has_a_test():
    folder = Path(__file__).parent
    tests = "".join(
        file.read_text() for file in [*folder.glob("*.py"), folder / "../examples/solve.c"]
    )
    names = re.findall(r"\blatite_(\w+)\(", HEADER)
    assert len(names) > 100
    assert [name for name in names if not re.search(rf"[._\"]{name}\b", tests)] == []


def test_elementwise(blas):
    c = blas
    x, y, z = (c.uniform(M, K) for _ in range(3))
    for routine, arguments, expected in [
        (c.axpy, (c.alpha, c.put(x)), c.alpha * x + y),
        (c.scal, (c.alpha,), c.alpha * y),
        (c.copy, (c.put(x),), x),
        (c.omatcopy, (c.alpha, lib.latite_adjoint(c.put(x.mT).matrix)), c.alpha * x.conj()),
        (c.had, (c.alpha, c.put(x), c.put(z), c.beta), c.alpha * x * z + c.beta * y),
    ]:
        routine(*arguments, result := c.put(y))
        c.expect(result, expected)
    for routine, arguments, expected in [
        (c.swap, (), (y, x)),
        (c.rot, (0.5, c.alpha), (0.5 * x + c.alpha * y, 0.5 * y - np.conj(c.alpha) * x)),
        (c.rotm, ([1.0, 2.0, 3.0, 4.0],), (x + 2 * y, 3 * x + 4 * y)),
    ]:
        routine(*arguments, *(pair := (c.put(x), c.put(y))))
        c.expect(np.array([own.values for own in pair]), expected)


def test_sums_and_indices(blas):
    c = blas
    x, y = c.uniform(M), c.uniform(M)
    sizes = abs(x.real) + abs(x.imag)
    c.dot(lib.latite_conjugate(c.put(x).matrix), c.put(y), result := c.room(1))
    c.expect(result, adjoint(x) @ y)
    for routine, dtype, expected in [
        (c.sum, c.dtype, x.sum(1)),
        (c.asum, c.real, sizes.sum(1)),
        (c.nrm2, c.real, np.linalg.norm(x, axis=1)),
    ]:
        routine(c.put(x), result := c.room(1, dtype=dtype))
        c.expect(result, expected[..., None])
    for routine, key in [(c.iamax, sizes), (c.iamin, -sizes), (c.imax, x.real), (c.imin, -x.real)]:
        routine(c.put(x), indices := ffi.new("int64_t[]", COUNT))
        assert list(indices) == list(key.argmax(1).ravel() + 1)


def test_products(blas):
    c = blas
    a, h = c.uniform(N, N), c.hermitian()
    s, t = a + a.mT, np.triu(np.tril(np.ones((N, N)), 2), -2)
    for cols, routine, stored, whole in [
        (K, c.gemm, c.put(a), a),
        (K, c.gemm, c.put(a[:1]), a[:1]),
        (K, c.symm, c.triangle(s), s),
        (K, c.hemm, c.triangle(h), h),
        (1, c.gemv, c.put(a), a),
        (1, c.symv, c.triangle(s), s),
        (1, c.hemv, c.triangle(h), h),
        (1, c.spmv, c.packed(s), s),
        (1, c.hpmv, c.packed(h), h),
        (1, c.sbmv, c.half_band(s), s * t),
        (1, c.hbmv, c.half_band(h), h * t),
    ]:
        x, y = c.uniform(N, cols), c.uniform(N, cols)
        routine(c.alpha, stored, c.put(x), c.beta, result := c.put(y))
        c.expect(result, c.alpha * whole @ x + c.beta * y)
    band = np.triu(np.tril(c.uniform(M, N), 1), -2)
    for trans, of in TRANSPOSITIONS.items():
        x, result = c.uniform(of(band).shape[2]), c.room(of(band).shape[1])
        c.gbmv(trans, c.alpha, c.banded(band, 2, 1), M, 1, c.put(x), 0, result)
        c.expect(result, c.alpha * of(band) @ x)


def test_rank_updates(blas):
    c, alpha = blas, blas.alpha
    h, x, y = c.hermitian(), c.uniform(N), c.uniform(N)
    c.ger(alpha, c.put(x), c.put(y), result := c.put(h))
    c.expect(result, h + alpha * x @ y.mT)
    for dense, packed, of_rank_k, factor, inputs, term in [
        (c.syr, c.spr, c.syrk, alpha, [x], alpha * x @ x.mT),
        (c.her, c.hpr, c.herk, 0.5, [x], 0.5 * x @ adjoint(x)),
        (c.syr2, c.spr2, c.syr2k, alpha, [x, y], alpha * (x @ y.mT + y @ x.mT)),
        (
            c.her2,
            c.hpr2,
            c.her2k,
            alpha,
            [x, y],
            alpha * x @ adjoint(y) + adjoint(alpha * x @ adjoint(y)),
        ),
    ]:
        dense(factor, *map(c.put, inputs), result := c.triangle(h))
        c.expect_triangle(result, h + term)
        packed(factor, *map(c.put, inputs), result := c.packed(h))
        c.expect(result, c.packed(h + term).values)
        of_rank_k(factor, *map(c.put, inputs), 2, result := c.triangle(h))
        c.expect_triangle(result, 2 * h + term)
    c.gemmt(alpha, c.put(x), c.put(y.mT), c.beta, result := c.triangle(h))
    c.expect_triangle(result, alpha * x @ y.mT + c.beta * h)


def test_triangles(blas):
    c = blas
    a = np.triu(np.tril(c.regular(), 2), -2) * c.mask
    x, wide = c.uniform(N), c.uniform(K, N)
    for multiply, solve, stored in [
        (c.tbmv, c.tbsv, c.half_band(a)),
        (c.tpmv, c.tpsv, c.packed(a)),
    ]:
        for trans, of in TRANSPOSITIONS.items():
            multiply(trans, stored, result := c.put(x))
            c.expect(result, of(a) @ x)
            solve(trans, stored, result)
            c.expect(result, x)
    unit = lib.latite_unit_diagonal(c.triangle(np.where(np.eye(N), np.nan, a)).matrix)
    c.trmv(unit, result := c.put(x))
    c.expect(result, np.where(np.eye(N), 1, a) @ x)
    c.trsv(unit, result)
    c.expect(result, x)
    result = c.put(wide)
    right = [lib.latite_transpose(own.matrix) for own in (c.triangle(a), result)]
    c.trmm(c.alpha, *right)
    c.expect(result, c.alpha * wide @ a)
    c.trsm(2, *right)
    c.expect(result, 2 * c.alpha * wide)


def test_norms(blas):
    c = blas
    a, h = c.uniform(N, N), c.hermitian()
    band, norms = np.triu(np.tril(a, 1), -2), np.zeros(COUNT)
    orders = {
        lib.LATITE_ONE_NORM: 1,
        lib.LATITE_INFINITY_NORM: np.inf,
        lib.LATITE_FROBENIUS_NORM: "fro",
    }
    for routine, arguments, whole in [
        (c.lange, [c.put(a)], a),
        (c.lantr, [c.triangle(a)], a * c.mask),
        (c.lansy, [c.triangle(a + a.mT)], a + a.mT),
        (c.lanhe, [c.triangle(h)], h),
        (c.langb, [c.banded(band, 2, 1), N, 1], band),
    ]:
        for norm, order in orders.items():
            routine(norm, *arguments, address(norms, "double"))
            c.expect(norms, np.linalg.matrix_norm(whole, ord=order))
        routine(lib.LATITE_MAX_NORM, *arguments, address(norms, "double"))
        c.expect(norms, abs(whole).max((1, 2)))


def assert_estimates_condition(routine, arguments, a):
    norms, estimates = np.linalg.matrix_norm(a, ord=1), np.zeros(COUNT)
    routine(*arguments, address(norms, "double"), address(estimates, "double"))
    ratios = estimates * np.linalg.cond(a, 1).real
    assert ((ratios > 0.999) & (ratios < 3)).all()


def test_lu(full):
    c = full
    a, b = c.regular()[:, ::-1], c.uniform(N, K)
    c.getrf(lu := c.put(a), pivots := c.room(N, dtype="i"), statuses := c.statuses())
    expected = [scipy.linalg.lu_factor(own) for own in a]
    c.expect(lu, np.array([own for own, _ in expected]))
    assert (pivots.values[..., 0] == np.array([own for _, own in expected]) + 1).all()
    assert not statuses.values.any()
    for trans, of in TRANSPOSITIONS.items():
        c.getrs(trans, lu, pivots, x := c.put(b))
        c.expect(x, np.linalg.solve(of(a), b))
    assert_estimates_condition(c.gecon, [lu, pivots], a)
    c.det(lu, pivots, values := c.room(1), NONE)
    c.expect(values, np.linalg.det(a)[:, None, None])
    c.det(lu, pivots, values, logarithms := c.room(1, dtype=c.real))
    c.expect(np.ravel([values.values, logarithms.values]), np.ravel(np.linalg.slogdet(a)))
    c.getri(lu, pivots, lu)
    c.expect(lu, np.linalg.inv(a))

    c.gesv(c.put(a[:1]), Operand(c, np.zeros((1, N, 1)), "i"), x := c.put(b), NONE)
    c.expect(x, np.linalg.solve(a[:1], b))
    c.getrf_nopiv(lu := c.put(a[:, ::-1]), pivots, NONE)
    assert (pivots.values[..., 0] == np.arange(N) + 1).all()
    c.getrs(lib.LATITE_NO_TRANS, lu, pivots, x := c.put(b))
    c.expect(x, np.linalg.solve(a[:, ::-1], b))
    if c.real == np.float64:
        c.gesv_refined(c.put(a), c.put(b), x, steps := ffi.new("int64_t[]", COUNT))
        c.expect(x, np.linalg.solve(a, b))
        assert min(steps) > 0


def test_cholesky_and_inverses(full):
    c = full
    a, b = c.hermitian(), c.uniform(N, K)
    c.potrf(factor := c.triangle(a), NONE)
    c.expect_triangle(factor, np.linalg.cholesky(a, upper=not c.is_lower))
    c.potrs(factor, x := c.put(b))
    c.expect(x, np.linalg.solve(a, b))
    c.posv(c.triangle(a), x := c.put(b), NONE)
    c.expect(x, np.linalg.solve(a, b))
    assert_estimates_condition(c.pocon, [factor], a)
    c.potri(factor)
    c.expect_triangle(factor, np.linalg.inv(a))
    c.trtri(triangle := c.triangle(a), NONE)
    c.expect_triangle(triangle, np.linalg.inv(a * c.mask))


def test_each_matrix_has_its_own_status(full):
    c = full
    a = np.tile(np.eye(N), (COUNT, 1, 1))
    a[1, 3, 3], a[2, 1, 1] = 0, np.inf
    for routine, arguments, of_singular in [
        (c.getrf, [c.put(a), c.room(N, dtype="i")], 4),
        (c.potrf, [c.triangle(a)], 4),
        (c.trtri, [c.triangle(a)], 4),
        (c.gels, [c.put(a), c.room(N)], 4),
        (c.gehrd, [c.put(a), c.room(N - 1)], 0),
        (c.syevd, [c.triangle(a), c.room(N, dtype=c.real), NONE], 0),
        (c.geev, [c.put(a), c.room(N, dtype=np.result_type(c.dtype, "F")), NONE], 0),
    ]:
        routine(*arguments, statuses := c.statuses())
        assert statuses.values.ravel().tolist() == [0, of_singular, -2]


@pytest.mark.parametrize("fault", [np.nan, np.inf])
def test_a_value_that_is_not_finite_fails_its_matrix_from_every_element(full, fault):
    c = full
    for rows, cols in [(N, N), (K, N), (N, K)]:
        for row, col in np.ndindex(rows, cols):
            a = np.eye(rows, cols) * [[[1.0]], [[1]], [[0]]]
            a[1:, row, col] = fault
            pivots, b = c.room(min(rows, cols), dtype="i"), c.put(c.uniform(N))
            calls = [
                (c.getrf, [c.put(a), pivots], col),
                (c.getrf_nopiv, [c.put(a), pivots], max(row, col) if row < cols else col),
                (c.gels, [c.put(a), b], col if rows >= cols else row),
                (c.check_factors, [c.put(a), NONE], col),
            ]
            if rows == cols:
                calls.append((c.gesv, [c.put(a), pivots, b], col))
            if rows == cols and c.mask[row, col]:
                calls += [(c.trtri, [c.triangle(a)], col)]
                calls += [(c.check_factors, [c.triangle(a), NONE], col)]
            for routine, arguments, column in calls:
                routine(*arguments, statuses := c.statuses())
                assert statuses.values.ravel().tolist() == [0, -1 - column, -1 - column]
            c.operands.clear()


def test_a_unit_diagonal_has_no_say_in_a_status(full):
    c = full
    triangle = c.triangle(np.tile(np.diag([np.nan, 0, 1, 1, 1]), (COUNT, 1, 1)))
    c.check_factors(lib.latite_unit_diagonal(triangle.matrix), NONE, statuses := c.statuses())
    assert not statuses.values.any()


@pytest.mark.parametrize("stray", [0, 2, N + 1, 2**31 - 1, -(2**31)])
def test_a_pivot_out_of_range_fails_its_own_matrix(full, stray):
    c = full
    c.getrf(lu := c.put(c.regular()), pivots := c.room(N, dtype="i"), NONE)
    pivots.values[1, 2] = stray
    c.check_factors(lu, pivots, statuses := c.statuses())
    assert statuses.values.ravel().tolist() == [0, 2**31 - 1, 0]

    results = [c.put(c.uniform(N, K)) for _ in TRANSPOSITIONS]
    for trans, x in zip(TRANSPOSITIONS, results, strict=True):
        c.getrs(trans, lu, pivots, x)
    c.getri(lu, pivots, inverse := c.room(N, N))
    c.det(lu, pivots, sign := c.room(1), logarithm := c.room(1, dtype=c.real))
    for result in (*results, inverse, sign, logarithm):
        assert np.isnan(result.values[1]).all()
        assert np.isfinite(result.values[::2]).all()

    norms = ffi.new("double[]", [1] * COUNT)
    code = lib.latite_gecon(c.queue, lu.matrix, pivots.matrix, norms, norms)
    assert (code, message()) == (lib.LATITE_BAD_ARGUMENT, "matrix 1 has a pivot outside its range")


@pytest.mark.parametrize("kind", ["qr", "lq", "ql", "rq"])
def test_orthogonal_factors(full, kind):
    c, is_wide = full, kind in ("lq", "rq")
    factor, form, apply = {
        "qr": (c.geqrf, c.orgqr, c.ormqr),
        "lq": (c.gelqf, c.orglq, c.ormlq),
        "ql": (c.geqlf, c.orgql, c.ormql),
        "rq": (c.gerqf, c.orgrq, c.ormrq),
    }[kind]
    a, x = c.uniform(*((N, M) if is_wide else (M, N))), c.uniform(M, K)
    factor(factors := c.put(a), taus := c.room(N))
    stored = factors.values.copy()
    if kind in ("qr", "rq"):
        lapack = scipy.linalg.get_lapack_funcs(f"ge{kind}f", [a])
        c.expect(taus, np.array([lapack(own)[1][:, None] for own in a]))
    form(factors, taus, q := c.room(M, M))
    q = q.values
    triangle = {
        "qr": np.triu(stored),
        "lq": np.tril(stored),
        "ql": np.tril(stored, N - M),
        "rq": np.triu(stored, M - N),
    }[kind]
    c.expect(triangle @ q if is_wide else q @ triangle, a)
    for trans, of in TRANSPOSITIONS.items():
        apply(trans, factors, taus, result := c.put(x))
        c.expect(result, of(q) @ x)
    form(factors, taus, factors)
    c.expect(factors, {"qr": q[..., :N], "lq": q[:, :N], "ql": q[..., -N:], "rq": q[:, -N:]}[kind])


def test_least_squares(full):
    c = full
    for a in (c.regular(M, N), c.regular(N, M)):
        b, (m, n), inverse = c.uniform(M, K), a.shape[1:], np.linalg.pinv(a)
        c.gels(c.put(a), x := c.put(b), NONE)
        c.expect(x.values[:, :n], inverse @ b[:, :m])
        c.gelsd(c.put(a), NONE, -1, x := c.room(n, m), NONE, NONE, NONE)
        c.expect(x, inverse)
    a = c.regular(M, N)
    c.geqrf(factors := c.put(a), taus := c.room(N))
    c.geqrs(factors, taus, x := c.put(b))
    c.expect(x.values[:, :N], np.linalg.solve(adjoint(a) @ a, adjoint(a) @ b))
    a[..., 1] = a[..., 0]
    outputs = x, values, ranks = c.room(N, K), c.room(N, dtype=c.real), c.statuses()
    c.gelsd(c.put(a), c.put(b), 1e-4, *outputs, NONE)
    c.expect(x, np.linalg.pinv(a, 1e-4) @ b)
    c.expect(values, np.linalg.svdvals(a)[..., None])
    assert (ranks.values == N - 1).all()


def test_matrix_rank(full):
    c = full
    a = c.regular(M, N)
    a[0, :, 1], a[1] = a[0, :, 0], 0
    for tolerance, expected in [(-1, None), (0.5, 0.5)]:
        c.matrix_rank(c.put(a), tolerance, ranks := c.statuses(), NONE)
        assert ranks.values.ravel().tolist() == np.linalg.matrix_rank(a, rtol=expected).tolist()


def assert_transform(c, form, apply, factors, taus, order):
    """Checks that applying a transform agrees with forming it, and returns its matrix."""
    form(factors, taus, q := c.room(order, order))
    x = c.uniform(order, K)
    for trans, of in TRANSPOSITIONS.items():
        apply(trans, factors, taus, result := c.put(x))
        c.expect(result, of(q.values) @ x)
    return q.values


def from_diagonals(d, e, side):
    return np.array(
        [
            np.diag(on[:, 0]) + np.diag(off[:, 0], side)
            for on, off in zip(d.values, e.values, strict=True)
        ]
    )


def assert_lapacks_reflectors(c, stored, taus, q):
    """LAPACK forms the same Q from what `sytrd` stored. The taus themselves cannot be compared,
    since that of a column with a small norm is ill-conditioned."""
    if not c.is_lower:
        stored, taus, q = stored[:, ::-1, ::-1], taus[:, ::-1], q[:, ::-1, ::-1]
    form = scipy.linalg.get_lapack_funcs("orgqr", [stored])
    theirs = [form(np.tril(own[1:, :-1]), tau)[0] for own, tau in zip(stored, taus, strict=True)]
    c.expect(q, np.array([scipy.linalg.block_diag(1, own) for own in theirs]))
    # Of the two reflectors that clear a column, LAPACK takes this one. A lone real needs none.
    is_needed = np.arange(N - 1) < N - 1 - (c.dtype.kind != "c")
    assert np.where(is_needed, taus.real >= 1, taus == 0).all()


def test_reductions(full):
    c = full
    a = c.uniform(N, N)
    c.gehrd(factors := c.put(a), taus := c.room(N - 1), NONE)
    q = assert_transform(c, c.orghr, c.ormhr, factors, taus, N)
    c.expect(q @ np.triu(factors.values, -1) @ adjoint(q), a)

    a, d, e = c.hermitian(), c.room(N, dtype=c.real), c.room(N - 1, dtype=c.real)
    c.sytrd(factors := c.triangle(a), d, e, taus, NONE)
    q = assert_transform(c, c.orgtr, c.ormtr, factors, taus, N)
    c.expect(q @ (from_diagonals(d, e, 1) + np.tril(from_diagonals(d, e, -1), -1)) @ adjoint(q), a)
    assert_lapacks_reflectors(c, factors.values, taus.values[..., 0], q)

    for m, n in [(M, N), (N, M)]:
        a = c.uniform(m, n)
        c.gebrd(factors := c.put(a), d, e, of_q := c.room(N), of_p := c.room(N), NONE)
        assert not (of_p if m > n else of_q).values[:, -1].any()
        q = assert_transform(c, c.orgbr_q, c.ormbr_q, factors, of_q, m)
        p = assert_transform(c, c.orgbr_p, c.ormbr_p, factors, of_p, n)
        c.expect(q[..., :N] @ from_diagonals(d, e, 1 if m > n else -1) @ adjoint(p[..., :N]), a)


def test_spectra(full):
    c = full
    a, b, values, vectors = c.hermitian(), c.hermitian(), c.room(N, dtype=c.real), c.room(N, N)
    both = c.put(a)
    c.syevd(c.flagged(both), values, both, NONE)
    c.expect(values, np.linalg.eigvalsh(a)[..., None])
    c.expect(a @ both.values, both.values * values.values.mT)

    c.potrf(factor := c.triangle(b), NONE)
    for itype in (1, 2, 3):
        expected = [scipy.linalg.eigvalsh(*pair, type=itype) for pair in zip(a, b, strict=True)]
        c.sygvd(itype, c.triangle(a), factor, values, vectors, NONE)
        c.expect(values, np.array(expected)[..., None])
        product = [np.linalg.solve(b, a), a @ b, b @ a][itype - 1]
        c.expect(product @ vectors.values, vectors.values * values.values.mT)
        c.sygst(itype, standard := c.triangle(a), factor)
        c.expect(np.linalg.eigvalsh(standard.values, "L" if c.is_lower else "U"), expected)

    a, wide = c.uniform(N, N), np.result_type(c.dtype, "F")
    c.geev(c.put(a), roots := c.room(N, dtype=wide), vectors := c.room(N, N, wide), NONE)
    c.expect(a @ vectors.values, vectors.values * roots.values.mT)
    c.expect(np.linalg.norm(vectors.values, axis=1), 1)
    c.geevx(0, c.put(a), roots, vectors, NONE)
    c.expect(a @ vectors.values, vectors.values * roots.values.mT)

    a = c.uniform(M, N)
    c.gesdd(c.put(a), values, NONE, NONE, NONE)
    c.expect(values, np.linalg.svdvals(a)[..., None])
    for cols in (N, M):
        c.gesdd(c.put(a), values, u := c.room(M, cols), vh := c.room(N, N), NONE)
        c.expect(u.values[..., :N] @ (values.values * vh.values), a)
        c.expect(adjoint(u.values) @ u.values, np.eye(cols))


def test_schur_forms_and_left_vectors(full):
    c = full
    a, wide = c.uniform(N, N), np.result_type(c.dtype, "F")
    values, left, counts = c.room(N, dtype=wide), c.room(N, N, wide), c.room(1, dtype="i")
    c.geev_left(1, c.put(a), values, left, NONE, NONE)
    c.expect(adjoint(left.values) @ a, values.values * adjoint(left.values))

    def assert_starts_with(is_selected):
        c.expect(z.values @ t.values @ adjoint(z.values), a)
        assert (is_selected(values.values) == (np.arange(N)[:, None] < counts.values)).all()

    t, z = c.put(a), c.room(N, N)
    c.gees(1, t, t, z, values, counts, NONE)
    assert_starts_with(lambda own: own.real < 0)
    c.trsen(Operand(c, values.values.real > 0, "i"), t, z, values, counts, NONE)
    assert_starts_with(lambda own: own.real > 0)
    c.gees(0, c.put(a), t := c.room(N, N, wide), z := c.room(N, N, wide), NONE, NONE, NONE)
    c.expect(z.values @ np.triu(t.values) @ adjoint(z.values), a)


def test_functions(full):
    c = full
    a, e, x, y = c.regular() / 4, c.uniform(N, N), c.room(N, N), c.room(N, N)
    c.expm(c.put(a), c.put(e), x, y, NONE)
    c.expect(x, scipy.linalg.expm(a))
    c.expect(y, [scipy.linalg.expm_frechet(*pair)[1] for pair in zip(a, e, strict=True)])
    c.logm(x, x, NONE)
    c.expect(x, a)
    c.sqrtm(x, x, NONE)
    c.expect(x.values @ x.values, a)
    c.expm(x := c.put(a), NONE, x, NONE, NONE)
    c.expect(x, scipy.linalg.expm(a))

    c.sylvester(c.put(a), NONE, c.put(e), x, NONE)
    c.expect(a @ x.values + x.values @ adjoint(a), e)
    b, e = c.regular(K, K), c.uniform(N, K)
    c.sylvester(c.put(a), c.put(b), both := c.put(e), both, NONE)
    c.expect(a @ both.values + both.values @ b, e)

    a = c.uniform(M, N)
    c.polar(0, both := c.put(a), both, x, NONE)
    c.expect(both.values @ x.values, a)
    c.polar(1, c.put(a), both, left := c.room(M, M), NONE)
    c.expect(left.values @ both.values, a)
    a = c.hermitian()
    c.hermitian_power(c.triangle(a), -0.5, 1, x, NONE)
    c.expect(x.values @ (a + np.eye(N)) @ x.values, np.eye(N))
