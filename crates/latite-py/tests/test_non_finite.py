"""A NaN or an infinity in each element in turn, among zeros that a careless kernel would skip."""

import itertools

import numpy as np
import pytest

import latite

N = 3
SHAPES = [(N, N), (2, N + 1), (N + 1, 2)]
FAULTS = (np.nan, np.inf)
#: These read every element of A, whatever its shape.
GENERAL = ("qr", "qr_factor", "svdvals", "pinv")


def spoilt(base, fault):
    """Matrix (i, j) of the batch has the fault in its element (i, j)."""
    is_faulty = np.eye(base.size, dtype=bool).reshape(base.shape * 2)
    return np.where(is_faulty, fault, base).astype(np.complex64)


def columns(is_read):
    """The statuses of a batch from `spoilt`."""
    return np.where(is_read, -1 - np.arange(is_read.shape[1]), 0).tolist()


def statuses_of(backend, call, *arguments):
    return backend.fetch(call(*arguments, check=False)[1]).tolist()


@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_a_factorization_finds_it_also_behind_a_zero_pivot(backend, shape):
    names = GENERAL + ("det", "slogdet") * (shape == (N, N))
    for name, diagonal, fault in itertools.product(names, (0, 1), FAULTS):
        a = backend.send(spoilt(diagonal * np.eye(*shape), fault))
        assert statuses_of(backend, getattr(latite, name), a) == columns(np.ones(shape)), name


def test_an_unchecked_call_fails_it_at_that_column_or_on_a_card_at_an_earlier_pivot(backend):
    b = backend.send(np.ones(N, np.complex64))
    cases = [(latite.lu_factor, np.ones(shape)) for shape in SHAPES] + [
        (latite.inv, np.ones((N, N))),
        (lambda a, check: latite.solve(a, b, check=check), np.ones((N, N))),
        (latite.cholesky, np.tri(N)),
    ]
    for (call, is_read), fault in itertools.product(cases, FAULTS):
        regular, zero = (
            backend.send(spoilt(own * np.eye(*is_read.shape), fault)) for own in (1, 0)
        )
        # Cholesky meets a value at the pivot of its row.
        expected = np.transpose(columns(is_read.T)) if call is latite.cholesky else columns(is_read)
        assert np.array_equal(statuses_of(backend, call, regular), expected)
        found = np.array(statuses_of(backend, call, zero))
        may_stop = (is_read == 0) | backend.is_cuda
        assert np.where(found == 1, may_stop, (found == expected) & (found < 0)).all()


def test_a_checked_call_names_it_and_not_the_pivot_before_it(backend):
    b = backend.send(np.ones(N, np.complex64))
    calls = [latite.inv, lambda a: latite.solve(a, b), latite.lu_factor, latite.cholesky]
    calls.append(lambda a: latite.cholesky(a.mT, upper=True))
    for fault, (row, col) in itertools.product(FAULTS, zip(*np.tril_indices(N), strict=True)):
        a = backend.send(spoilt(np.zeros((N, N)), fault)[row, col])
        for call, column in zip(calls, [col] * 3 + [row] * 2, strict=True):
            with pytest.raises(latite.LinAlgError, match=f"not finite: column {column + 1}"):
                call(a)
    with pytest.raises(latite.LinAlgError, match="not positive definite"):
        latite.cholesky(
            backend.send(np.array([[0, np.nan], [0, complex(1, np.nan)]], np.complex64))
        )


@pytest.mark.parametrize("b_shape", [(N,), (N, 0), (2, 1, 1, N, 2)], ids=str)
def test_a_solve_finds_it_in_just_the_elements_that_it_reads(backend, b_shape):
    b, whole, lower = backend.send(np.zeros(b_shape, np.complex64)), np.ones((N, N)), np.tri(N)
    pivots = backend.send(np.full((N, N, N), N - 1, np.int32))
    taus = backend.send(np.zeros((N, N, N), np.complex64))
    for fault in FAULTS:
        a = backend.send(spoilt(np.eye(N), fault))
        assert statuses_of(backend, latite.qr_solve, (a, taus), b) == columns(whole)
        for trans in "NTC":
            assert statuses_of(backend, latite.lu_solve, (a, pivots), b, trans) == columns(whole)
        for is_lower, triangle in [(True, lower), (False, lower.T)]:
            assert statuses_of(backend, latite.cho_solve, (a, is_lower), b) == columns(triangle)
            for trans, is_unit in itertools.product("NC", (False, True)):
                found = statuses_of(
                    backend, latite.solve_triangular, a, b, trans, is_lower, is_unit
                )
                assert found == columns(triangle - is_unit * np.eye(N))


@pytest.mark.parametrize("order", [40, 700])
def test_a_large_solve_finds_it(backend, order):
    if backend.device.startswith("opencl") and order > 40:
        pytest.skip("its kernels are those of the smaller order")
    b, pivots = backend.send(np.zeros(order, np.complex64)), backend.send(np.arange(order))
    for row, col in [(1, 0), (order - 1, 0), (order - 1, order - 2), (order // 2, 3)]:
        values = np.eye(order, dtype=np.complex64)
        values[row, col] = np.inf
        a = backend.send(values)
        for call, *arguments in [
            (latite.solve_triangular, a, b, "N", True),
            (latite.cho_solve, (a, True), b),
            (latite.lu_solve, (a, pivots), b, "C"),
            (latite.qr_solve, (a, b), b),
        ]:
            assert statuses_of(backend, call, *arguments) == -1 - col, call


def test_the_taus_count_and_b_does_not(backend):
    eye = backend.send(np.eye(N, dtype=np.complex64))
    sound, faulty = (backend.send(np.array([0, own, 0], np.complex64)) for own in (0, np.nan))
    assert statuses_of(backend, latite.qr_solve, (eye, faulty), sound) == -2
    assert np.isnan(backend.fetch(latite.qr_solve((eye, sound), faulty))).any()
    assert np.isnan(backend.fetch(latite.solve_triangular(eye, faulty))).any()
