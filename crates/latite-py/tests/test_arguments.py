"""Arguments that NumPy or SciPy give a meaning: each is honoured or refused."""

import inspect

import numpy as np
import pytest
import scipy.linalg

import latite
from fixtures import installed

LOWER = np.tril([[4, 1, 2], [1, 3, 0], [2, 0, 5]])
#: Neither the upper triangle nor the diagonal's imaginary parts are to be read.
HALVES = np.stack([LOWER, (1 - 2j) * LOWER, LOWER + np.triu(np.full((3, 3), np.nan), 1)])


def assert_reads_the_lower_triangle(send, fetch):
    a = HALVES.astype(np.complex64)
    whole = np.tril(a, -1) + np.tril(a, -1).mT.conj() + np.eye(3) * np.tril(a.real)
    u, values, vh = map(fetch, latite.svd(send(a), hermitian=True))
    assert values[0] == pytest.approx([6.669, 3.476, 1.855], abs=1e-3)
    assert u * values[:, None] @ vh == pytest.approx(whole, abs=1e-4)
    alone = latite.svd(send(a), compute_uv=False, hermitian=True)
    assert fetch(alone) == pytest.approx(values, rel=1e-5)
    inverse = fetch(latite.pinv(send(a), hermitian=True))
    assert inverse == pytest.approx(np.linalg.pinv(a, hermitian=True), abs=1e-4)


def test_a_hermitian_matrix_is_its_lower_triangle(backend):
    assert_reads_the_lower_triangle(backend.send, backend.fetch)


@pytest.mark.skipif(not installed("dask"), reason="needs Dask")
def test_dask_honours_and_refuses_the_same():
    import dask.array as da

    assert_reads_the_lower_triangle(lambda a: da.from_array(a, chunks=2), np.asarray)
    large = da.from_array(np.array([[2**27 + 1]]))
    with pytest.raises(ValueError, match="would round"):
        latite.matmul(large, large).compute()
    with pytest.raises(TypeError, match="no MaskedArray"):
        latite.inv(da.ma.masked_equal(da.from_array(LOWER, chunks=2), 0)).compute()


def test_a_product_of_integers_is_exact_or_refused(backend):
    if backend.device != "cpu":
        pytest.skip("the library checks, whatever the device")

    def product(a, b):
        return backend.fetch(latite.matmul(*(backend.send(np.array(own)) for own in (a, b))))

    for a, b in [
        (LOWER, -LOWER),
        (np.int8([[127, -128]]), np.uint8([255, 255])),
        ([[2**52, 1]], [[1], [2**52 - 1]]),
        ([[2**63 - 1]], [[0]]),
        (np.ones((2, 0), int), np.ones((0, 2), int)),
    ]:
        found = product(a, b)
        assert found.dtype == np.float64
        assert found.tolist() == (np.array(a, object) @ np.array(b, object)).tolist()
    for a, b in [
        ([[2**53 + 1]], [[1]]),
        ([[2**52, 2**52, 1]], [True] * 3),
        ([2**53 + 1, -(2**53)], [1, 1]),
        ([-(2**63)], [-1]),
        (np.uint64([2**64 - 1]), np.uint8([1])),
        (np.int32([2**31 - 1]), np.int32([2**31 - 1])),
    ]:
        with pytest.raises(ValueError, match="would round"):
            product(a, b)
    assert product([2**53 + 1], [1.0]) == 2.0**53


def test_a_mask_or_a_unit_is_not_dropped():
    class Metres(np.ndarray):
        def __array_ufunc__(self, *arguments, **options):
            return NotImplemented

    class Named(np.ndarray):
        pass

    eye = np.eye(2)
    for odd in (np.ma.masked_equal(eye, 0), eye.view(Metres)):
        for call in (latite.matmul, latite.solve):
            for operands in [(odd, odd), (eye, odd), (odd, eye.tolist())]:
                with pytest.raises(TypeError, match=f"takes no {type(odd).__name__}"):
                    call(*operands)
    assert latite.det(eye.view(Named)) == 1


def test_a_result_that_is_exported_as_a_copy_is_an_error():
    class Copying:
        """An array of the standard, whose namespace is NumPy's but for its allocation."""

        def __init__(self, values):
            self.values, self.dtype, self.device = values, values.dtype, "cpu"

        def __array_namespace__(self):
            return Namespace()

        def __dlpack_device__(self):
            return self.values.__dlpack_device__()

        def __dlpack__(self, **options):
            return self.values.__dlpack__(copy=True, **options)

    class Namespace:
        wrap = Copying

        def __getattr__(self, name):
            return getattr(np, name)

        def astype(self, array, dtype, copy):
            return array

        def reshape(self, array, shape):
            return self.wrap(array.reshape(shape))

    a = Copying(2 * np.eye(2))
    with pytest.raises(BufferError, match="only a copy of a result"):
        latite.inv(a)
    Namespace.wrap = np.asarray
    assert latite.inv(a).tolist() == [[0.5, 0], [0, 0.5]]


@pytest.mark.parametrize(
    "name", ["lu_factor", "lu_solve", "cho_factor", "cho_solve", "solve_triangular"]
)
def test_scipys_options_have_their_names_and_places_and_change_nothing(name):
    ours, theirs = getattr(latite, name), getattr(scipy.linalg, name)
    parameters = inspect.signature(theirs).parameters
    assert list(inspect.signature(ours).parameters) == [*parameters, "check"]

    a, b = np.asfortranarray(LOWER + LOWER.T, float), np.ones(3)
    first = {"lu_solve": (a, np.arange(3)), "cho_solve": (a, True)}.get(name, a)
    operands = [first, b][: 1 + ("b" in parameters)]
    options = {f"overwrite_{'ab'[len(operands) - 1]}": True, "check_finite": False}
    np.testing.assert_equal(ours(*operands, **options), ours(*operands))
    assert (a.tolist(), b.tolist()) == ((LOWER + LOWER.T).tolist(), [1] * 3)


@pytest.mark.parametrize(
    "name",
    sorted(set(latite.__all__) & set(scipy.linalg.__all__) & set(dir(np.linalg)) - {"LinAlgError"}),
)
def test_numpys_functions_take_scipys_options_too_and_no_others(name):
    ours, a = getattr(latite, name), 2 * np.eye(3)
    operands = [a, a][: 1 + (name in ("solve", "lstsq"))]
    np.testing.assert_equal(ours(*operands, overwrite_a=True, check_finite=False), ours(*operands))
    with pytest.raises(TypeError, match="lower"):
        ours(*operands, lower=True)
