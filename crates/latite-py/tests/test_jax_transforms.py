"""Latite's functions under JAX's transforms."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import latite
from differentiable import CASES, SPECTRAL_LOSSES, operand
from fixtures import jax

pytestmark = pytest.mark.skipif(not jax, reason="needs JAX")


@pytest.fixture
def make():
    random = np.random.default_rng(1)
    return lambda *shape, dtype="float64": jax.numpy.asarray(operand(random, shape, dtype))


def assert_close(got, expected, tolerance=1e-10):
    def compare(own, other):
        np.testing.assert_allclose(own, other, tolerance, tolerance, strict=True)

    jax.tree.map(compare, got, expected)


@pytest.mark.parametrize("name", CASES)
def test_both_modes_agree_with_differences_to_second_order(make, name):
    function, [*_, shapes] = CASES[name]
    dtype = "complex128" if len(name) % 3 else "float64"
    operands, direction = ([make(*shape, dtype=dtype) for shape in shapes] for _ in range(2))

    def loss(operands):
        return sum((abs(own + 1j) ** 2).sum() for own in jax.tree.leaves(function(*operands)))

    def slope(gradient):
        return sum((own * step).real.sum() for own, step in zip(gradient, direction, strict=True))

    @jax.jit
    def derivatives(operands):
        (value, gradient), (forward, curved) = jax.jvp(
            jax.value_and_grad(loss), (operands,), (direction,)
        )
        return value, forward, slope(gradient), slope(curved)

    def moved(scale):
        return derivatives(
            [own + scale * step for own, step in zip(operands, direction, strict=True)]
        )

    value, forward, reverse, second = derivatives(operands)
    first, _, differenced, _ = (np.array(moved(1e-6)) - np.array(moved(-1e-6))) / 2e-6
    assert_close(value, loss(operands))
    assert_close(forward, reverse)
    assert_close([forward, second], [first, differenced], 1e-6 * max(1, value**0.5))


@pytest.mark.parametrize("name", SPECTRAL_LOSSES)
def test_close_and_graded_values_keep_the_gradient_accurate(name):
    loss, a, exact, tolerance = SPECTRAL_LOSSES[name]
    np.testing.assert_allclose(jax.jit(jax.grad(loss))(a), exact, 0, tolerance * abs(exact).max())


def test_a_solve_can_be_transposed(make):
    a, b = make(3, 3, dtype="complex128"), make(3, dtype="complex128")
    solves = [
        latite.solve,
        latite.solve_triangular,
        lambda a, b: latite.solve(a, b, check=False)[0],
    ]
    for solve in solves:
        (transposed,) = jax.linear_transpose(partial(solve, a), b)(b)
        assert_close(transposed, b @ solve(a, jax.numpy.eye(3)))


def test_a_programs_strict_modes_do_not_reach_the_derivatives(make):
    a = make(2, 3, 3)
    calls = [latite.det, latite.eigvals, latite.lu_factor, latite.svd, lambda a: latite.lstsq(a, a)]
    for call in calls:
        gradient = jax.grad(lambda a, call=call: abs(jax.tree.leaves(call(a))[0]).sum())
        with jax.numpy_dtype_promotion("strict"), jax.numpy_rank_promotion("raise"):
            strict = jax.jit(gradient)(a)
        assert_close(strict, jax.jit(gradient)(a))


def test_reverse_mode_can_be_applied_twice(make):
    a = make(3, 3, dtype="complex128")

    def along(scale):
        moved = a * (1 + scale * jax.numpy.cos(a))
        return abs(latite.solve(latite.cholesky(moved), latite.eigvalsh(moved))).sum()

    assert_close(*(jax.jit(own(own(along)))(0.01) for own in (jax.jacrev, jax.jacfwd)))


def test_any_operands_may_be_mapped_along_any_axes(make):
    a, b = make(4, 2, 3, 3), make(4, 5, 1, 3, 2)
    calls = [
        (lambda a, b: latite.lstsq(a, b, check=False), [a, b]),
        (lambda lu, pivots, b: latite.lu_solve((lu, pivots), b), [*latite.lu_factor(a), b]),
    ]
    for function, operands in calls:
        for chosen in range(1, 2 ** len(operands)):
            axes = tuple(1 if chosen >> place & 1 else None for place in range(len(operands)))
            pairs = list(zip(operands, axes, strict=True))
            given = [own.swapaxes(0, 1) if axis else own[0] for own, axis in pairs]
            each = [function(*(own[at if axis else 0] for own, axis in pairs)) for at in range(4)]
            expected = jax.tree.map(lambda *own: np.stack(own), *each)
            assert_close(jax.jit(jax.vmap(function, axes))(*given), expected)


def test_a_scan_has_a_gradient_and_may_close_over_a_matrix(make):
    a, b = make(3, 3), make(5, 3)

    def loss(solve, scale):
        def step(x, b):
            return solve(a * scale, x + b) + solve(a, b), None

        return jax.lax.scan(step, b[0], b)[0].sum()

    assert_close(*(jax.grad(loss, 1)(own, 2.0) for own in (latite.solve, jax.numpy.linalg.solve)))
    assert_close(jax.jit(lambda: latite.inv(a))(), latite.inv(a))


def test_a_traced_matrix_that_fails_gives_nan_or_its_status(make):
    a = make(2, 3, 3).at[1].set(0)
    inverses = jax.jit(latite.inv)(a)
    assert np.isnan(inverses).all(axis=(1, 2)).tolist() == [False, True]
    assert_close(inverses[0], latite.inv(a[0]))
    assert np.isnan(jax.jit(latite.solve)(a, make(4, 1, 3, 2))[:, 1]).all()
    assert jax.jit(lambda a: latite.inv(a, check=False)[1])(a).tolist() == [0, 1]
    for options in ({}, {"tol": 1e-3}):
        ranks = jax.jit(lambda a, options=options: latite.matrix_rank(a, **options))
        assert ranks(a.at[0, 0, 0].set(np.nan)).tolist() == [-1, 0]
    gradient = jax.grad(lambda a: latite.cholesky(a).sum())
    assert np.isnan(jax.jit(gradient)(-a[0])).any()
    with pytest.raises(latite.LinAlgError, match="not positive definite"):
        gradient(-a[0])
    with pytest.raises(latite.LinAlgError, match="A is 3×2"):
        jax.jit(latite.solve)(a[..., :2], a)
    with pytest.raises(ValueError, match="traced ones"):
        jax.jit(latite.matmul)(*[a.astype(int)] * 2)


def test_a_traced_list_gives_lists(make):
    a, b = [make(2, 2), make(3, 3)], [make(2), make(3)]
    assert_close(jax.jit(latite.solve)(a, b), latite.solve(a, b))
    assert jax.jit(lambda a: latite.inv(a, check=False)[1])(a).tolist() == [0, 0]


def test_sharded_batches_stay_sharded():
    variables = os.environ | {"JAX_NUM_CPU_DEVICES": "4", "JAX_PLATFORMS": "cpu"}
    command = [sys.executable, "-m", "pytest", "-q", Path(__file__).with_name("sharded.py")]
    finished = subprocess.run(command, env=variables, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout
