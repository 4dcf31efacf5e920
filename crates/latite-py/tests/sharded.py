"""Batches over four devices. `test_jax_transforms.py` runs these in a process that has those."""

import jax
import numpy as np
import pytest
from jax.sharding import AxisType, NamedSharding
from jax.sharding import PartitionSpec as P

import latite

RANDOM = np.random.default_rng(1)
A, B = RANDOM.random((8, 3, 3)) + 3 * np.eye(3), RANDOM.random((8, 3, 2))


@pytest.fixture(params=[AxisType.Auto, AxisType.Explicit], ids=str)
def mesh(request):
    mesh = jax.make_mesh((4,), ("x",), axis_types=(request.param,))
    with jax.set_mesh(mesh):
        yield mesh


def sharded(mesh, values, *spec):
    return jax.device_put(values, NamedSharding(mesh, P(*spec)))


def assert_stays_sharded(function, operands, expected):
    compiled = jax.jit(function).lower(*operands).compile()
    assert 'custom_call_target="latite"' in compiled.as_text()
    assert "all-gather" not in compiled.as_text()
    result = compiled(*operands)
    assert result.addressable_shards[0].data.shape[0] == 2
    np.testing.assert_allclose(result, expected)


def test_each_device_solves_its_own_part(mesh):
    a, b = sharded(mesh, A, "x"), sharded(mesh, B, "x")
    assert_stays_sharded(latite.solve, (a, b), np.linalg.solve(A, B))
    assert_stays_sharded(jax.vmap(latite.solve), (a, b), np.linalg.solve(A, B))
    np.testing.assert_allclose(latite.solve(a, B[0]), np.linalg.solve(A, B[0]))
    np.testing.assert_allclose(latite.solve(A[:1], b), np.linalg.solve(A[:1], B))
    gradient = jax.grad(lambda a: latite.slogdet(a)[1].sum())
    assert_stays_sharded(gradient, (a,), np.linalg.inv(A).mT)
    for function in (lambda a: latite.lu_factor(a)[0], lambda a: latite.svd(a).U ** 4):
        gradient = jax.jit(jax.grad(lambda a, function=function: function(a).sum()))
        assert_stays_sharded(gradient, (a,), gradient(A))


def test_a_shared_matrix_has_the_gradient_of_all_parts(mesh):
    def gradient(solve, b):
        return jax.jit(jax.grad(lambda a, b: solve(a, b).sum()))(A[0], b)

    def in_parts(a, b):
        return jax.shard_map(latite.solve, in_specs=(P(), P("x")), out_specs=P("x"))(a, b)

    expected = -(np.linalg.solve(A[0].T, np.ones_like(B)) @ np.linalg.solve(A[0], B).mT).sum(0)
    for solve in (latite.solve, in_parts):
        np.testing.assert_allclose(gradient(solve, sharded(mesh, B, "x")), expected)


def test_an_eager_call_stays_sharded_and_raises(mesh):
    assert latite.inv(sharded(mesh, A, "x")).addressable_shards[0].data.shape == (2, 3, 3)
    with pytest.raises(latite.LinAlgError, match=r"matrix \[5\] is singular"):
        latite.inv(sharded(mesh, A * (np.arange(8) != 5)[:, None, None], "x"))


def test_a_matrix_that_is_cut_is_joined_or_refused(mesh):
    a = RANDOM.random((2, 8, 8))
    if mesh.axis_types == (AxisType.Explicit,):
        with pytest.raises(ValueError, match="only the batch"):
            latite.inv(sharded(mesh, a, None, "x"))
    else:
        np.testing.assert_allclose(latite.inv(sharded(mesh, a, None, "x")), np.linalg.inv(a))


def test_an_installed_lowering_leaves_them_sharded(mesh, monkeypatch, request):
    monkeypatch.setenv("LATITE_DEVICE", "cpu")
    latite.install()
    request.addfinalizer(latite.uninstall)
    a = sharded(mesh, A @ A.mT, "x")
    values = np.linalg.svdvals(np.array(a))
    assert_stays_sharded(lambda a: jax.lax.linalg.svd(a, compute_uv=False), (a,), values)
    assert_stays_sharded(lambda a: jax.lax.linalg.eigh(a)[1], (a,), np.linalg.eigvalsh(np.array(a)))
    assert_stays_sharded(lambda a: jax.lax.linalg.lu(a)[0], (a,), latite.lu_factor(np.array(a))[0])
