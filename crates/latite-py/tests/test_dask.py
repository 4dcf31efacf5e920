"""Dask's arrays, on a cluster of two local processes."""

import numpy as np
import pytest

import latite
from fixtures import CUDA, OPENCL, installed

if not installed("distributed"):
    pytest.skip("needs Dask", allow_module_level=True)

import dask
import dask.array as da
from distributed import Client

RANDOM = np.random.default_rng(5)
SQUARE = RANDOM.random((6, 4, 3, 3)) + 3 * np.eye(3)
TALL = RANDOM.random((6, 4, 5, 3))


@pytest.fixture(scope="module")
def client():
    options = {"n_workers": 2, "threads_per_worker": 1, "dashboard_address": None}
    with Client(host="127.0.0.1", **options) as client:
        yield client


def chunked(array):
    """A Dask array whose chunks cut through its matrices as well as its batch."""
    return da.from_array(array, chunks=2)


def flat(results):
    return (
        [part for own in results for part in flat(own)] if isinstance(results, tuple) else [results]
    )


CALLS = {
    "solve": (latite.solve, SQUARE, RANDOM.random((4, 3, 2))),
    "vector": (latite.solve, SQUARE, np.ones(3)),
    "shared": (latite.solve, SQUARE[0, 0], SQUARE),
    "broadcast": (latite.solve, SQUARE[:, :1], SQUARE[0]),
    "single": (latite.slogdet, SQUARE[0, 0]),
    "unchecked": (lambda a: latite.inv(a, check=False), SQUARE),
    "matmul": (latite.matmul, np.ones(5), TALL),
    "dot": (latite.matmul, np.ones(5), np.arange(5)),
    "lstsq": (latite.lstsq, TALL, np.ones(5)),
    "one lstsq": (latite.lstsq, TALL[0, 0], np.ones(5)),
    "raw": (lambda a: latite.qr(a, "raw"), TALL),
    "lu": (lambda a, b: latite.lu_solve(latite.lu_factor(a), b, 1), SQUARE, SQUARE[0]),
    "cho": (lambda a, b: latite.cho_solve(latite.cho_factor(a), b), SQUARE, np.ones(3)),
    "qr_solve": (lambda a, b: latite.qr_solve(latite.qr_factor(a), b), TALL, np.ones(5)),
    "triangular": (latite.solve_triangular, SQUARE, SQUARE),
    "empty": (latite.inv, SQUARE[:0]),
}
CALLS |= {name: (getattr(latite, name), TALL) for name in ("qr", "pinv", "svd", "svdvals")}
CALLS |= {name: (getattr(latite, name), SQUARE) for name in ("det", "cholesky", "eigh", "eig")}


@pytest.mark.parametrize("name", CALLS)
def test_each_function_is_lazy_and_agrees_with_numpy_arrays(client, name):
    call, *operands = CALLS[name]
    lazy, expected = flat(call(*map(chunked, operands))), flat(call(*operands))
    for promised, found, eager in zip(lazy, dask.compute(*lazy), expected, strict=True):
        assert isinstance(promised, da.Array)
        assert (
            (promised.shape, promised.dtype)
            == (found.shape, found.dtype)
            == (eager.shape, eager.dtype)
        )
        np.testing.assert_allclose(found, eager, rtol=1e-12, atol=1e-13)


def test_a_failure_names_the_matrix_in_the_whole_batch(client):
    a = SQUARE[:, :1].copy()
    a[5, 0] = 0
    x, statuses = latite.solve(chunked(a), SQUARE[0], check=False)
    assert statuses.compute().tolist() == [[0] * 4] * 5 + [[1] * 4]
    np.testing.assert_allclose(x[:5].compute(), np.linalg.solve(a[:5], SQUARE[0]), atol=1e-14)
    with pytest.raises(latite.LinAlgError, match=r"matrix \[5, 0\] is singular") as caught:
        latite.solve(chunked(a), chunked(SQUARE[0])).compute()
    assert caught.value.index == (5, 0)


def test_a_wrong_shape_is_refused_before_anything_runs():
    with pytest.raises(latite.LinAlgError, match="must be square"):
        latite.inv(chunked(TALL))
    with pytest.raises(ValueError, match="broadcast"):
        latite.solve(chunked(SQUARE), chunked(SQUARE[0, :3]))
    with pytest.raises(ValueError, match="unknown"):
        latite.inv(chunked(SQUARE)[chunked(SQUARE)[:, 0, 0, 0] > 0])


def test_shapes_and_types_are_found_without_running_anything(monkeypatch):
    monkeypatch.delattr(latite._native, "run")
    (x, residuals, rank, values), statuses = latite.lstsq(
        chunked(TALL.astype(np.complex64)), np.ones(5, np.float32), check=False
    )
    assert [(own.shape[2:], own.dtype) for own in (x, residuals, rank, values, statuses)] == [
        ((3,), np.complex64),
        ((1,), np.float32),
        ((), np.int32),
        ((3,), np.float32),
        ((), np.int32),
    ]


def test_a_list_of_dask_arrays_that_differ_is_refused():
    with pytest.raises(TypeError, match="no Dask arrays in or beside a list"):
        latite.inv([chunked(np.eye(2)), chunked(np.eye(3))])


def test_each_worker_computes_on_its_own_device(client):
    assert set(latite.assign_devices(client).values()) <= set(latite.devices())
    names = ["cpu", *(CUDA or OPENCL or ["cpu"])]
    assigned = latite.assign_devices(client, names)
    assert sorted(assigned.values()) == sorted(names)

    def watch():
        run, latite.seen = latite._native.run, set()
        latite._native.run = lambda *arguments: latite.seen.add(arguments[-1]) or run(*arguments)

    client.run(watch)
    a = SQUARE.astype(np.complex64)
    for scale, address in enumerate(assigned, 1):
        inverse = client.compute(latite.inv(chunked(a * scale)), workers=[address]).result()
        np.testing.assert_allclose(inverse, np.linalg.inv(a * scale), atol=1e-6)
    assert client.run(lambda: latite.seen) == {
        address: {name} for address, name in assigned.items()
    }
    latite.assign_devices(client, ["cpu"])
