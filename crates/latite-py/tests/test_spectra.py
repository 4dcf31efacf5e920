"""Hard eigenproblems and fits, against LAPACK."""

import os
import subprocess
import sys
import zlib
from pathlib import Path

import numpy as np
import pytest
import scipy.linalg
import scipy.signal
from numpy.linalg import norm
from numpy.testing import assert_allclose
from scipy.optimize import linear_sum_assignment

import latite


def residual(a, values, vectors):
    """The largest ‖A·x − λ·x‖₁ over n·eps·‖A‖₁, where ‖A‖₁ is at least a normal number."""
    limits = np.finfo(a.dtype)
    scale = max(float(np.abs(a).max()), float(limits.tiny))
    a, values = a.astype(complex) / scale, values.astype(complex) / scale
    return norm(a @ vectors - vectors * values, 1) / (len(a) * limits.epsneg * max(norm(a, 1), 1))


def draw(kind, order, dtype, random):
    """A general matrix of one kind, rounded to the type."""
    least = np.log10(np.finfo(dtype).smallest_subnormal)
    parts = random.standard_normal((2, order, order))
    a = parts[0] + 1j * parts[1] if np.dtype(dtype).kind == "c" else parts[0]
    units = np.logspace(0, random.uniform(least / 2, 0), order)
    turn, shuffled = np.linalg.qr(a)[0], random.permutation(order)
    blocks = np.diag(random.integers(0, 3, order)) + np.diag(random.random(order - 1) < 0.7, 1)
    matrices = {
        "plain": lambda: a,
        "down to subnormal": lambda: a * 10 ** random.uniform(least, 0, a.shape),
        "three sizes": lambda: a.round() * 10 ** random.choice([0, least / 2, least + 2], a.shape),
        "few and tiny": lambda: (
            np.sign(parts[0])
            * random.choice([0, 0, 0, 1, 1, 10 ** (least / 2), 10 ** (least + 5)], a.shape)
        ),
        "Hessenberg": lambda: np.triu(a, -1) * 10 ** random.uniform(least, 0, a.shape),
        "graded down": lambda: units[:, None] * a * units,
        "graded up": lambda: (units[:, None] * a * units)[::-1, ::-1],
        "graded rows": lambda: units[shuffled, None] * a,
        "badly scaled": lambda: units[shuffled, None] * a / units[shuffled],
        "triangular": lambda: np.triu(a)[shuffled][:, shuffled],
        "nearly triangular": lambda: np.triu(a) + np.tril(a, -1) * units[-1],
        "defective": lambda: turn @ blocks @ turn.conj().T,
        "sparse": lambda: np.sign(parts[0]) * (random.random(a.shape) < 2 / order),
        "a permutation": lambda: np.eye(order)[shuffled],
    }
    return matrices[kind]().astype(dtype)


KINDS = ["plain", "down to subnormal", "three sizes", "Hessenberg", "graded down", "graded up"]
KINDS += ["graded rows", "badly scaled", "triangular", "nearly triangular", "defective", "sparse"]
KINDS += ["few and tiny", "a permutation"]


def assert_matches_lapack(a, *spectra):
    """Each value is as near to one of LAPACK's as a change of n·eps in the balanced A allows."""
    limits, order = np.finfo(a.dtype), len(a)
    balance = scipy.linalg.get_lapack_funcs("gebal", dtype=np.result_type(a, np.float64))
    balanced = balance(a, scale=True, permute=True)[0]
    scale = max(np.abs(balanced).max(), float(limits.tiny))
    balanced /= scale
    change = 30 * order * limits.epsneg * max(norm(balanced, 1), 1)

    theirs, left, right = scipy.linalg.eig(balanced, left=True)
    cosines = np.abs(np.sum(left.conj() * right, axis=0))
    for values in (spectrum.astype(complex) / scale for spectrum in spectra):
        is_far = np.abs(values[:, None] - theirs) * cosines > change
        assert not is_far[linear_sum_assignment(is_far)].any()
        # First order says nothing of a defective value, but each is exact for some such change.
        for value in values[:: 1 if order < 20 else order // 2]:
            assert scipy.linalg.svdvals(balanced - value * np.eye(order))[-1] <= change


@pytest.mark.parametrize("kind", KINDS)
def test_general_matrices_of_every_kind_match_lapack(backend, kind):
    random = np.random.default_rng(zlib.crc32(f"{backend.name} {kind}".encode()))
    # The largest have chains of bulges, and on cpu the blocked reduction.
    orders = (
        [*random.choice([2, 3, 3, 4, 4, 5, 6, 9, 17, 40], backend.cases)]
        if backend.cases > 4
        else [9] * 4
    )
    orders += [110] * 4 + [260] if backend.name.startswith("numpy") and backend.cases > 4 else []
    for case, order in enumerate(orders, len(kind)):
        a = draw(kind, order, backend.types[case % len(backend.types)], random)
        values, vectors = map(backend.fetch, latite.eig(backend.send(a)))
        assert residual(a, values, vectors) < 30
        assert_matches_lapack(a, values, backend.fetch(latite.eigvals(backend.send(a))))


def test_a_cycle_with_a_subnormal_on_its_diagonal_has_the_roots_of_unity():
    for one in (1, 1 + 0j):
        values = latite.eigvals([[0, 0, one], [1, 0, 0], [0, 1, 1e-310]])
        assert_allclose(np.sort(np.angle(values)), [-2 * np.pi / 3, 0, 2 * np.pi / 3], atol=1e-14)


def test_an_element_whose_square_underflows_does_not_stall_the_iteration():
    a = np.array([[1, 0, -1], [-1, -1, 1], [0, 1e-162, 0]])
    assert residual(a, *latite.eig(a, balance=False)) < 10


def test_a_triangle_in_single_precision_has_independent_vectors():
    a = np.array([[1, 0.3, 0.27], [0, 2, 0.9], [0, 0, 1]], np.float32)
    assert np.linalg.cond(latite.eig(a).eigenvectors) < 10


def test_a_filters_companion_matrix_has_its_poles():
    design = (8, 2 * np.pi * 1000)
    companion = scipy.signal.tf2ss(*scipy.signal.butter(*design, analog=True))[0]
    poles = scipy.signal.butter(*design, analog=True, output="zpk")[1]
    assert_allclose(np.sort(latite.eigvals(companion).real), np.sort(poles.real), rtol=1e-11)


def test_stable_systems_in_unlike_units_look_stable(backend):
    random = np.random.default_rng(1)
    a = random.standard_normal((500, 8, 8))
    a -= (np.linalg.eigvals(a).real.max(axis=1) + 0.05)[:, None, None] * np.eye(8)
    units = 10 ** random.uniform(-3, 3, (500, 8, 1))
    values = backend.fetch(
        latite.eigvals(backend.send((units * a / units.mT).astype(backend.types[0])))
    )
    assert_allclose(values.real.max(axis=1), -0.05, atol=1e-3)


def test_balancing_can_be_turned_off():
    a = 0.9 * np.eye(20) + np.tril(np.ones((20, 20)), -1)
    assert (latite.eigvals(a) == 0.9).all()
    values, vectors = latite.eig(a, balance=False)
    assert np.abs(values).max() > 0.95
    assert residual(a, values, vectors) < 30


def test_a_steeply_graded_matrix_has_real_values():
    units = 0.01 ** np.arange(60)
    a = np.outer(units, units) * (1 + np.eye(60)) + 0j
    values, vectors = latite.eig(a)
    assert residual(a, values, vectors) < 30
    for found in (values, latite.eigvals(a)):
        assert_allclose(np.sort(found)[-30:], np.linalg.eigvalsh(a)[-30:], rtol=1e-12)


def test_ones_have_independent_vectors_and_their_triangle_sound_ones():
    assert np.linalg.cond(latite.eig(np.ones((101, 101))).eigenvectors) < 10
    a = np.triu(np.ones((1000, 1000)))
    values, vectors = latite.eig(a)
    assert (values == 1).all()
    assert residual(a, values, vectors) < 30


@pytest.mark.skipif("LATITE_INPUTS" not in os.environ, reason="the matrix is not in the repository")
def test_a_matrix_of_tiny_entries_converges():
    a = np.load(Path(os.environ["LATITE_INPUTS"]) / "tiny-entries-116.npy")
    values, vectors = latite.eig(a)
    assert residual(a, values, vectors) < 30
    assert_matches_lapack(a, values)


@pytest.mark.skipif(sys.platform != "linux", reason="it sets a limit of Linux")
def test_a_million_small_matrices_fit_in_a_gibibyte():
    program = """
import resource
resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))
import latite, numpy as np
a = np.random.default_rng(0).standard_normal((10**6, 3, 3))
values, vectors = latite.eig(a)
assert np.allclose(values.sum(axis=1), np.trace(a, axis1=1, axis2=2))
"""
    threads = {"LATITE_NUM_THREADS": "2", "OPENBLAS_NUM_THREADS": "1", "LATITE_DEVICE": "cpu"}
    subprocess.run([sys.executable, "-c", program], env=os.environ | threads, check=True)


@pytest.mark.parametrize("order", [3, 4, 12, 25, 40])
def test_graded_matrices_keep_the_small_values_that_lapack_keeps(order):
    random = np.random.default_rng(order)
    for _ in range(50):
        units = np.logspace(0, random.uniform(-40, -3), order)
        covariance = units[:, None] * np.cov(random.standard_normal((order, 4 * order))) * units
        right = np.linalg.svdvals(covariance)
        assert_allclose(latite.svdvals(covariance), right, rtol=1e-10)
        # LAPACK's own reduction to tridiagonal form loses up to half the digits of these.
        assert_allclose(latite.eigvalsh(covariance), right[::-1], rtol=1e-7)
        assert_allclose(latite.eigvalsh(covariance[::-1, ::-1], "U"), right[::-1], rtol=1e-7)
        sizes = 10 ** random.uniform(-6, 0, (2, order))
        for rows in (units[::-1], 1):
            bidiagonal = np.diag(rows * sizes[0]) + np.diag((rows * sizes[1])[1:], 1)
            assert_allclose(latite.svdvals(bidiagonal), np.linalg.svdvals(bidiagonal), rtol=1e-10)


def test_single_precision_fits_keep_their_columns(backend):
    x = np.linspace(0, 100, 100_000, dtype=np.float32)
    for columns, right in [([x**0, x], [50, 2]), ([x**0, x, x], [50, 1, 1])]:
        a, b = np.stack(columns, axis=1), 50 + 2 * x
        solution, _, rank, _ = latite.lstsq(backend.send(a), backend.send(b))
        assert int(rank) == 2
        # A change of eps in A moves the solution by its length times the condition times eps.
        error = 50 * 160 * 2.0**-22
        assert_allclose(backend.fetch(solution), right, atol=error)
        assert_allclose(
            backend.fetch(latite.pinv(backend.send(a))) @ b.astype(float), right, atol=error
        )


@pytest.mark.parametrize("rows", [3, 10, 16, 17])
def test_a_few_rows_in_single_precision_keep_their_columns_too(rows):
    x = np.linspace(0, 1e6, rows, dtype=np.float32)
    solution, _, rank, _ = latite.lstsq(np.stack([x**0, x], axis=1), 50 + 2e-4 * x)
    assert rank == 2
    assert_allclose(solution, [50, 2e-4], rtol=1e-4)
    left, right = np.random.default_rng(rows).standard_normal(
        (2, 2000, rows, rows // 2), np.float32
    )
    assert (latite.lstsq(left @ right.mT, x)[2] == rows // 2).all()


def test_a_right_hand_side_near_overflow_is_solved():
    a, b = np.ones((2, 1)), np.array([[1.7e308, np.nan, 1]] * 2)
    assert_allclose(latite.lstsq(a, b)[0], b[:1], rtol=1e-15)
    assert_allclose(latite.qr_solve(latite.qr_factor(a), b), b[:1], rtol=1e-15)
