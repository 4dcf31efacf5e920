"""The functions that are made of other routines, against NumPy's and SciPy's."""

import numpy as np
import pytest
import scipy.linalg

import latite
from fixtures import BACKENDS, installed, jax, torch

RANDOM = np.random.default_rng(1)
ORDERS = [1, -1, 2, -2, np.inf, -np.inf]
#: Each is a function's name, the shapes of its arrays, and its other arguments.
CALLS = [
    *(("cond", [(2, 3, 3)], {"p": order}) for order in [None, "fro", "nuc", *ORDERS]),
    ("cond", [(4, 2)], {}),
    ("cross", [(2, 3), (3,)], {}),
    ("cross", [(3, 2), (3, 1)], {"axis": 0}),
    ("diagonal", [(2, 3, 4)], {"offset": 1}),
    *(("matrix_norm", [(2, 3, 4)], {"ord": order}) for order in ["fro", "nuc", *ORDERS]),
    ("matrix_norm", [(3, 4)], {"keepdims": True}),
    *(("matrix_power", [(2, 3, 3)], {"n": power}) for power in (-3, -1, 0, 1, 2, 7)),
    ("matrix_rank", [(2, 3, 4)], {"tol": 1.0}),
    ("matrix_transpose", [(2, 3, 4)], {}),
    ("norm", [(2, 3, 4)], {}),
    ("norm", [(3, 4)], {"ord": 2, "keepdims": True}),
    ("norm", [(2, 3, 4)], {"ord": 1, "axis": (2, 0), "keepdims": True}),
    ("norm", [(2, 3, 4)], {"ord": 3, "axis": 1}),
    ("norm", [(2, 0)], {"ord": np.inf, "axis": 1}),
    ("outer", [(3,), (2,)], {}),
    ("tensordot", [(2, 3, 4), (3, 4, 2)], {}),
    ("tensordot", [(2, 3), (3,)], {"axes": 0}),
    ("tensordot", [(2, 3, 4), (4, 5, 2)], {"axes": ([2, 0], [0, -1])}),
    ("tensorinv", [(4, 2, 2)], {"ind": 1}),
    ("tensorsolve", [(2, 6, 3), (6,)], {"axes": (0, 2)}),
    ("trace", [(2, 3, 4)], {"offset": -1}),
    ("vecdot", [(2, 3), (3,)], {}),
    ("vecdot", [(3, 2), (3, 1)], {"axis": 0}),
    *(("vector_norm", [(2, 3, 4)], {"ord": order, "axis": (2, 0)}) for order in [0, 0.5, *ORDERS]),
    ("vector_norm", [(2, 3)], {"keepdims": True}),
]
each_library = pytest.mark.parametrize(
    "library", [own for own in BACKENDS if own.device == "cpu"], ids=lambda own: own.name
)


def values(shape, dtype):
    return RANDOM.normal(size=(*shape, 2)) @ np.array([1, 1j if dtype is np.complex128 else 0])


def assert_as_numpy(send, fetch, dtype, call=lambda function, *arrays: function(*arrays)):
    for name, shapes, options in CALLS:
        arrays = [values(shape, dtype) for shape in shapes]
        ours = call(
            lambda *own, name=name, options=options: getattr(latite, name)(*own, **options),
            *map(send, arrays),
        )
        theirs = getattr(np.linalg, name)(*arrays, **options)
        assert tuple(ours.shape) == theirs.shape, (name, options)
        np.testing.assert_allclose(fetch(ours), theirs, 1e-9, 1e-12, err_msg=f"{name} {options}")


def test_no_function_of_numpys_is_missing():
    assert set(np.linalg.__all__) <= set(latite.__all__)


@each_library
@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
def test_each_gives_numpys_values(library, dtype):
    assert_as_numpy(library.send, library.fetch, dtype)


@pytest.mark.skipif(not installed("dask"), reason="needs Dask")
def test_each_is_lazy_on_dask():
    import dask.array as da

    assert_as_numpy(da.from_array, lambda own: own.compute(), np.float64)


@pytest.mark.skipif(not jax, reason="needs JAX")
def test_each_is_traced_by_jax():
    assert_as_numpy(jax.numpy.asarray, np.asarray, np.float64, lambda own, *x: jax.jit(own)(*x))


@pytest.mark.skipif(not torch, reason="needs PyTorch")
def test_each_is_compiled_and_mapped_by_pytorch():
    def compiled(function, *tensors):
        torch.compiler.reset()
        return torch.compile(function, fullgraph=True, backend="eager")(*tensors)

    def mapped(function, *tensors):
        return torch.vmap(function)(*(own[None] for own in tensors))[0]

    for call in (compiled, mapped):
        assert_as_numpy(torch.tensor, np.asarray, np.float64, call)


@each_library
def test_a_chain_is_multiplied_in_its_cheapest_order(library, monkeypatch):
    arrays = [values(shape, np.float64) for shape in [(9,), (9, 2), (2, 30), (30, 3), (3, 20)]]
    ours = latite.multi_dot(list(map(library.send, arrays)))
    np.testing.assert_allclose(library.fetch(ours), np.linalg.multi_dot(arrays))

    work, products = [], latite._routines.products
    monkeypatch.setattr(products, "matmul", lambda a, b: work.append(a.size * b.shape[1]) or a @ b)
    extents = [30, 35, 15, 5, 10, 20, 25]
    latite.multi_dot([np.ones(extents[at : at + 2]) for at in range(6)])
    assert sum(work) == 15125


@each_library
def test_a_power_of_integers_is_exact_or_is_refused(library):
    fibonacci = library.send(np.array([[1, 1], [1, 0]]))
    assert int(latite.matrix_power(fibonacci, 77)[0, 0]) == 8944394323791464
    with pytest.raises(ValueError, match="would round"):
        latite.matrix_power(fibonacci, 80)
    with pytest.raises(ValueError, match="would round"):
        latite.multi_dot([fibonacci * 2**20] * 3)
    assert int(latite.matrix_power(fibonacci * (2**53 + 1), 1)[0, 0]) == 2**53 + 1


@each_library
def test_a_singular_matrix_has_an_infinite_condition(library):
    a = library.send(np.array([np.zeros((2, 2)), np.diag([2.0, 0.0]), np.diag([4.0, 2.0])]))
    for order in (None, -2, 1):
        expected = np.linalg.cond(library.fetch(a), order)
        np.testing.assert_allclose(library.fetch(latite.cond(a, order)), expected)
    assert np.isnan(library.fetch(latite.cond(a * np.nan, 1))).all()


def test_booleans_stay_booleans_and_axes_may_be_arrays():
    a = np.array([[True, True], [False, True]])
    for call in [
        lambda own: own.matrix_power(a, 1),
        lambda own: own.matrix_power(a, 3),
        lambda own: own.vecdot(a, a),
        lambda own: own.tensordot(a, a, axes=np.array([[0], [1]])),
    ]:
        np.testing.assert_array_equal(call(latite), call(np.linalg), strict=True)


def test_bad_arguments_are_named():
    cube = np.ones((2, 3, 4))
    for call, kind, message in [
        (lambda: latite.norm(cube, 2), ValueError, "one axis or two, not 3"),
        (lambda: latite.norm(cube, "fro", 0), ValueError, "a vector has no norm"),
        (lambda: latite.norm(cube, 3, (0, 1)), ValueError, "a matrix has no norm"),
        (lambda: latite.norm(cube, axis=(1, -2)), ValueError, "name one twice"),
        (lambda: latite.vector_norm(cube, axis=3), np.exceptions.AxisError, "axis 3"),
        (lambda: latite.matrix_power(cube, 2), latite.LinAlgError, "3×4, and must be square"),
        (lambda: latite.matrix_power(np.eye(2), 0.5), TypeError, "integer"),
        (lambda: latite.multi_dot([cube, cube]), latite.LinAlgError, "array 0 has 3 dimensions"),
        (lambda: latite.tensordot(cube, cube.T), ValueError, r"\(3, 4\) and \(4, 3\)"),
        (lambda: latite.cross(cube, cube), ValueError, "3 elements, not 4"),
        (lambda: latite.vecdot(cube, [1.0]), ValueError, "4 and 1 elements"),
        (lambda: latite.cond(np.ones((0, 0))), latite.LinAlgError, "empty"),
        (lambda: latite.trace([np.eye(1), np.eye(2)]), TypeError, "no list of matrices"),
        (lambda: latite.matrix_rank(cube, 1, rtol=1), ValueError, "not both"),
        (lambda: latite.eigh(np.eye(2), np.eye(2)), ValueError, "goes by its name, b"),
    ]:
        with pytest.raises(kind, match=message):
            call()


def definite(shape, dtype):
    root = values(shape, dtype)
    return root @ root.conj().mT + np.eye(shape[-1])


@each_library
@pytest.mark.parametrize("uplo", "LU")
def test_a_generalized_problem_is_scipys(library, uplo):
    unread = np.triu(np.full((4, 4), np.nan), 1)
    for batch, of_b in [((), ()), ((3,), ()), ((3, 1), (2,))]:
        a, b = (
            definite((*batch, 4, 4), np.complex128) - 3 * np.eye(4),
            definite((*of_b, 4, 4), np.float64).astype(np.float32),
        )
        ours_a, ours_b = (
            library.send(own + (unread if uplo == "L" else unread.T).astype(own.dtype))
            for own in (a, b)
        )
        found, vectors = map(library.fetch, latite.eigh(ours_a, uplo, b=ours_b))
        np.testing.assert_allclose(found, scipy.linalg.eigvalsh(a, b.astype(complex)))
        np.testing.assert_allclose(library.fetch(latite.eigvalsh(ours_a, uplo, b=ours_b)), found)
        np.testing.assert_allclose(a @ vectors, b @ vectors * found[..., None, :], atol=1e-11)
        assert np.allclose(vectors.conj().mT @ b @ vectors, np.eye(4))


@each_library
def test_a_generalized_problem_takes_lists_and_names_the_pair_that_fails(library):
    a = [library.send(own) for own in (np.diag([2.0]), np.diag([3.0, 8.0]), np.diag([np.nan]))]
    b = [library.send(own) for own in (np.diag([4]), np.diag([1, -1]), np.eye(1))]
    found, statuses = latite.eigvalsh(a, b=b, check=False)
    assert (found[0].tolist(), statuses.tolist()) == ([0.5], [0, 2, -1])
    assert library.fetch(statuses).dtype == np.int32
    with pytest.raises(latite.LinAlgError, match=r"matrix \[1\] is not positive definite"):
        latite.eigh(a, b=b)
    with pytest.raises(ValueError, match="must be"):
        latite.eigh(a[0], b=a[1])


def test_the_frobenius_norm_of_a_transposed_batch_keeps_its_digits():
    a = np.full((2, 1000, 1000), 0.1, np.float32).mT
    np.testing.assert_allclose(latite.matrix_norm(a), 100, rtol=1e-6)
