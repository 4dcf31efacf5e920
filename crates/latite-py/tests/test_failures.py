"""Bad matrices, bad arguments and odd arrays."""

import pickle

import numpy as np
import pytest

import latite

EYE = np.eye(3, dtype=np.complex64)
ONES = np.ones(3, np.complex64)
PIVOTS = np.arange(3, dtype=np.int32)


def batch_with(bad):
    a = np.tile(EYE, (2, 3, 1, 1))
    a[1, 1], a[1, 2] = bad, bad
    return a


def calls(backend):
    """Every routine that has statuses, as a function of a batch from `batch_with`."""
    b, pivots = backend.send(ONES), backend.send(np.tile(PIVOTS, (2, 3, 1)))
    taus = backend.send(np.zeros((2, 3, 3), np.complex64))
    plain = ("inv", "det", "slogdet", "cholesky", "qr", "pinv", "lu_factor", "qr_factor")
    spectral = ("eigh", "eigvalsh", "eig", "eigvals", "svd", "svdvals")
    return {name: getattr(latite, name) for name in (*plain, "cho_factor", *spectral)} | {
        "solve": lambda a, **options: latite.solve(a, b, **options),
        "lstsq": lambda a, **options: latite.lstsq(a, b, **options),
        "lu_solve": lambda a, **options: latite.lu_solve((a, pivots), b, **options),
        "qr_solve": lambda a, **options: latite.qr_solve((a, taus), b, **options),
        "cho_solve": lambda a, **options: latite.cho_solve((a, True), b, **options),
        "solve_triangular": lambda a, **options: latite.solve_triangular(a, b, **options),
    }


def assert_fails(backend, call, a, status, words):
    with pytest.raises(np.linalg.LinAlgError, match=rf"matrix \[1, 1\] is {words}") as caught:
        call(a)
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (type(copy), copy.index, copy.status) == (caught.type, (1, 1), status)
    assert isinstance(copy, latite.LinAlgError)
    assert isinstance(copy, RuntimeError) == backend.name.startswith("torch")
    assert backend.fetch(call(a, check=False)[1]).tolist() == [[0, 0, 0], [0, status, status]]


def test_a_value_that_is_not_finite_fails_its_own_matrix(backend):
    a = backend.send(batch_with(np.diag([1, np.nan, 1])))
    for call in calls(backend).values():
        assert_fails(backend, call, a, -2, "not finite")


def test_a_zero_pivot_fails_only_what_would_divide_by_it(backend):
    a = backend.send(batch_with(np.diag([1, 1, 0])))
    for name, call in calls(backend).items():
        if name.startswith("cho"):
            assert_fails(backend, call, a, 3, "not positive definite")
        elif name in ("inv", "lu_factor") or "solve" in name:
            assert_fails(backend, call, a, 3, "singular")
        else:
            assert not backend.fetch(call(a, check=False)[1]).any(), name
    sign, logarithm = (backend.fetch(part)[1] for part in latite.slogdet(a))
    assert (sign.tolist(), logarithm.tolist()) == ([1, 0, 0], [0, -np.inf, -np.inf])
    x = backend.fetch(latite.solve(a, backend.send(ONES), check=False)[0])
    assert (x.reshape(6, 3)[:4] == 1).all()


def test_a_determinant_leaves_the_range_only_if_its_value_does(backend):
    huge = np.diag(np.array([2.0**100] * 3 + [2.0**-100] * 3, np.complex64))
    assert backend.fetch(latite.det(backend.send(huge))) == 1
    logarithm = backend.fetch(latite.slogdet(backend.send(huge[:3, :3])).logabsdet)
    assert logarithm == pytest.approx(300 * np.log(2), rel=1e-6)


def test_a_pivot_out_of_range_fails_its_own_matrix(backend):
    pivots = backend.send(
        np.array([[2, 2, 2], [2**31 - 1, -(2**31), 7], [1, 2, 3], [0, 0, 2]], "i")
    )
    factors = backend.send(np.tile(EYE, (4, 1, 1))), pivots
    b = backend.send(np.array([1, 2, 3], np.complex64))
    x, statuses = map(backend.fetch, latite.lu_solve(factors, b, check=False))
    assert (x[0].tolist(), statuses.tolist()) == ([3, 1, 2], [0] + [2**31 - 1] * 3)
    with pytest.raises(latite.LinAlgError, match=r"matrix \[1\] is given a pivot outside"):
        latite.lu_solve(factors, b)


def test_a_pivot_of_64_bits_does_not_wrap_into_its_range(backend):
    factors, b = backend.send(np.tile(EYE, (2, 1, 1))), backend.send(ONES)
    for dtype, stray in [(np.int64, 2**32 + 1), (np.int64, 1 - 2**32), (np.uint64, 2**63 + 1)]:
        pivots = backend.send(np.array([[0, 1, 2], [0, stray, 2]], dtype))
        statuses = latite.lu_solve((factors, pivots), b, check=False)[1]
        assert backend.fetch(statuses).tolist() == [0, 2**31 - 1]


def test_a_solve_in_one_kernel_writes_no_input(backend):
    a = np.tile(np.array([[0, 1j], [2, 0]], np.complex64), (600, 1, 1))
    a[7] = 0
    b = np.arange(1200, dtype=np.complex64).reshape(600, 2, 1)
    sent = [backend.send(a), backend.send(b)]
    x, statuses = map(backend.fetch, latite.solve(*sent, check=False))
    assert statuses.nonzero()[0].tolist() == [7]
    assert (np.delete(a @ np.nan_to_num(x, posinf=0, neginf=0) - b, 7, 0) == 0).all()
    assert [backend.fetch(own).tobytes() for own in sent] == [a.tobytes(), b.tobytes()]


def test_a_batch_of_many_axes_broadcasts(backend):
    a = (np.arange(16, dtype=np.complex64) + 1).reshape((2, 1) * 4 + (1, 1))
    b = np.arange(16, dtype=np.complex64).reshape((1, 2) * 4 + (1, 1))
    assert (backend.fetch(latite.matmul(backend.send(a), backend.send(b))) == a * b).all()


@pytest.mark.parametrize("b_batch", [(4, 1, 3), (0, 1, 1), (2, 0)], ids=str)
def test_a_matrix_that_serves_several_systems_or_none_has_one_status(backend, b_batch):
    a = backend.send(np.array([[2 * EYE], [np.diag([1, np.nan, 1])]], np.complex64))
    b = np.arange(np.prod(b_batch) * 6, dtype=np.complex64).reshape(*b_batch, 3, 2)
    x, statuses = map(backend.fetch, latite.solve(a, backend.send(b), check=False))
    assert statuses.tolist() == [[0], [-2]]
    assert (x[..., 0, :, :, :] == np.broadcast_to(b / 2, x.shape)[..., 0, :, :, :]).all()
    with pytest.raises(latite.LinAlgError, match=r"matrix \[1, 0\] is not finite"):
        latite.lstsq(a, backend.send(b))


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda: latite.inv(np.ones((2, 3))), latite.LinAlgError, "2×3, and must be square"),
        (lambda: latite.inv(np.ones(3)), latite.LinAlgError, "at least 2"),
        (lambda: latite.matmul(EYE, 2.0), latite.LinAlgError, "at least 1"),
        (lambda: latite.matmul(2.0, EYE), latite.LinAlgError, "at least 1"),
        (lambda: latite.solve(EYE, np.ones(4)), ValueError, "B is 4×1, and must be 3×1"),
        (lambda: latite.matmul(EYE, np.ones((2, 3))), ValueError, "B is 2×3, and must be 3×3"),
        (lambda: latite.solve([EYE] * 2, [EYE] * 3), ValueError, r"\[2\] and \[3\] do not"),
        (lambda: latite.lu_solve((EYE, PIVOTS[:2]), ONES), ValueError, "2×1, and must be 3×1"),
        (lambda: latite.lu_solve(([EYE] * 2, PIVOTS), ONES), ValueError, "the batch"),
        (lambda: latite.lu_solve((EYE, ONES), ONES), TypeError, "pivots are integers"),
        (lambda: latite.lu_solve((EYE, PIVOTS), ONES, "X"), ValueError, "trans"),
        (lambda: latite.qr_solve(latite.qr_factor(EYE[:2]), ONES[:2]), ValueError, "wide"),
        (lambda: latite.inv(np.eye(2, dtype=np.float16)), TypeError, "not float16"),
        (lambda: latite.inv(np.eye(2, dtype=np.longdouble)), TypeError, "takes integers"),
        (lambda: latite.inv([["a"]]), TypeError, "takes integers"),
        (lambda: latite.matmul(*[np.eye(2, dtype=np.clongdouble)] * 2), TypeError, "takes integ"),
        (lambda: latite.matmul([[2**70]], [[1]]), TypeError, "not object"),
        (lambda: latite.svd(EYE[:2], hermitian=True), latite.LinAlgError, "must be square"),
        (lambda: latite.pinv(EYE[:2], hermitian=True), latite.LinAlgError, "must be square"),
        (lambda: latite.qr(EYE, "economic"), ValueError, "mode"),
        (lambda: latite.eigh(EYE, "X"), ValueError, "UPLO"),
        (lambda: latite.pinv(EYE, np.nan), ValueError, "one number"),
        (lambda: latite.pinv(EYE, np.ones(2)), ValueError, "one number"),
        (lambda: latite.pinv(EYE, 0.1, rtol=0.1), ValueError, "not both"),
        (lambda: latite.using("tpu:0").__enter__(), ValueError, "tpu:0"),
        (lambda: latite.inv(np.broadcast_to(1.0, (2**40, 9, 9))), MemoryError, "allocate"),
    ],
)
def test_a_bad_argument_is_named(call, kind, words):
    with pytest.raises(kind, match=words):
        call()


def test_types_are_promoted_as_numpy_linalg_does(backend):
    if backend.device != "cpu":
        pytest.skip("the library promotes, whatever the device")

    def send(dtype):
        return backend.send(np.eye(2, dtype=dtype))

    for pair in [("f", "f"), ("f", "d"), ("d", "F"), ("i", "f"), ("?", "l")]:
        expected = np.linalg.solve(*(np.eye(2, dtype=letter) for letter in pair)).dtype
        assert backend.fetch(latite.solve(*map(send, pair))).dtype == expected
    assert backend.fetch(latite.solve(send("d"), [0.1, 2])).tolist() == [0.1, 2]
    for pair in ["ee", "ef", "eF", "eD"]:
        assert backend.fetch(latite.matmul(*map(send, pair))).dtype == np.result_type(*pair)
    with pytest.raises(TypeError, match="complex64 and complex128, not float16"):
        latite.solve(send("d"), send("e"))
    for letter, name in [("?", "bool"), ("d", "float64")]:
        with pytest.raises(TypeError, match=f"pivots are integers, not {name}"):
            latite.lu_solve((send("d"), send(letter)[0]), send("d"))


def test_numpy_arrays_that_dlpack_cannot_carry_are_copied():
    a = np.array([[0, 1j], [2, 0]])
    record = np.zeros((2, 2), [("pad", "f8"), ("value", "c16")])
    record["value"] = a
    unaligned = np.frombuffer(b"\0" + a.tobytes(), a.dtype, offset=1).reshape(2, 2)
    shifted = np.frombuffer(bytes(8) + a.tobytes(), a.dtype, offset=8).reshape(2, 2)
    for odd in (a.astype(">c16"), record["value"], unaligned, shifted, a.tolist()):
        assert latite.inv(odd).tolist() == [[0, 0.5], [-1j, 0]]


def test_repeated_elements_and_bare_exporters_are_read():
    class Bare:
        def __dlpack__(self, **options):
            return EYE.__dlpack__(**options)

    assert latite.det(Bare()) == 1
    rows = np.broadcast_to(np.arange(70.0), (2, 70, 70))
    for a, b in [(rows, rows), (rows.mT, rows), (np.broadcast_to(2.0, (70, 70)), rows[0, 0])]:
        assert (latite.matmul(a, b) == a @ b).all()
    assert latite.svdvals(rows)[:, 0] == pytest.approx(np.linalg.norm(rows[0]))


def test_least_squares_of_one_matrix_has_numpys_shapes():
    for a in (np.ones((4, 2)), np.vander(np.arange(4.0), 2), np.eye(4), np.ones((4, 6))):
        for b in (np.arange(4.0) ** 2, np.eye(4)):
            for found, expected in zip(latite.lstsq(a, b), np.linalg.lstsq(a, b), strict=True):
                assert found.shape == expected.shape
                assert found == pytest.approx(expected, abs=1e-13)
