"""Lists of matrices that differ in shape, against NumPy and SciPy on each matrix."""

import numpy as np
import pytest
import scipy.linalg

import latite
from fixtures import CUDA, torch

needs_torch = pytest.mark.skipif(not torch, reason="needs PyTorch")

#: Some sizes repeat, some are near enough to be padded, and one is empty.
ORDERS = (3, 7, 1, 3, 0, 6, 5, 7, 3)
EYES = [np.eye(2), np.eye(3)]


def adjoint(a):
    return a.conj().T


class Problems:
    """Draws lists in double precision, from values that the backend's type holds exactly."""

    def __init__(self, backend, dtype):
        self.backend, self.dtype, self.random = backend, dtype, np.random.default_rng(7)

    def draw(self, *shape):
        real, imaginary = self.random.integers(-8, 9, (2, *shape)) / 16
        return real + 1j * imaginary if np.dtype(self.dtype).kind == "c" else real

    def matrices(self, extra_rows=0):
        """Well-conditioned matrices, whose eigenvalues and singular values lie apart."""
        shapes = [(order + extra_rows, order) for order in ORDERS]
        return [self.draw(*own) / 4 + np.eye(*own) * np.arange(2, 2 + own[1]) for own in shapes]

    def hermitian(self):
        return [(a + adjoint(a)) / 2 for a in self.matrices()]

    def sides(self, matrices):
        """Vectors and matrices in turn."""
        return [self.draw(len(a), *[(), (2,), (3,)][i % 3]) for i, a in enumerate(matrices)]

    def send(self, value):
        if isinstance(value, list):
            return list(map(self.send, value))
        return self.backend.place(value.astype(self.dtype), self.random)

    def assert_close(self, found, expected):
        assert type(found) is list
        assert len(found) == len(expected)
        kind = type(self.backend.send(np.zeros(1)))
        for own, right in zip(found, expected, strict=True):
            assert isinstance(own, kind | np.generic)
            own, scale = self.backend.fetch(own), np.abs(right).max(initial=1)
            assert own.shape == np.shape(right)
            error = np.abs(own - right).max(initial=0)
            assert error <= 15 * max(ORDERS) * np.finfo(self.dtype).eps * scale

    def assert_agrees(self, name, *operands, reference=None, **options):
        found = getattr(latite, name)(*map(self.send, operands), **options)
        reference = reference or getattr(np.linalg, name)
        lists = [own if isinstance(own, list) else [own] * len(ORDERS) for own in operands]
        expected = [reference(*own, **options) for own in zip(*lists, strict=True)]
        if isinstance(found, tuple):
            for own, right in zip(found, zip(*expected, strict=True), strict=True):
                self.assert_close(own, right)
        else:
            self.assert_close(found, expected)

    def fetch(self, results):
        """The results for each matrix in turn."""
        return [[self.backend.fetch(own) for own in row] for row in zip(*results, strict=True)]


@pytest.fixture(params=[np.float64, np.complex64], ids=lambda dtype: dtype.__name__)
def problems(request, backend):
    if request.param not in backend.types:
        pytest.skip("OpenCL compiles slowly, so it takes one type")
    return Problems(backend, request.param)


def test_square_matrices(problems):
    a = problems.matrices()
    for name in ("inv", "det", "slogdet"):
        problems.assert_agrees(name, a)
    problems.assert_agrees("solve", a, problems.sides(a))
    for upper in (False, True):
        problems.assert_agrees("cholesky", problems.hermitian(), upper=upper)
        problems.assert_agrees(
            "solve_triangular",
            a,
            problems.sides(a),
            reference=scipy.linalg.solve_triangular,
            lower=not upper,
            trans="C",
        )


def test_products(problems):
    a = problems.matrices(2)
    problems.assert_agrees("matmul", a, problems.sides([own.T for own in a]))
    problems.assert_agrees("matmul", [own.T for own in problems.sides(a)], a)
    vectors = [problems.draw(order) for order in ORDERS]
    problems.assert_agrees("matmul", vectors, vectors)


def test_factors_are_lists_that_serve_later_solves(problems):
    a, hermitian, tall = problems.matrices(), problems.hermitian(), problems.matrices(2)
    # Reversed rows make every matrix pivot.
    for factor, solve, matrices in [
        (latite.lu_factor, latite.lu_solve, [own[::-1] for own in a]),
        (latite.cho_factor, latite.cho_solve, hermitian),
        (latite.qr_factor, latite.qr_solve, tall),
    ]:
        b = problems.sides(matrices)
        x = solve(factor(problems.send(matrices)), problems.send(b))
        problems.assert_close(x, [np.linalg.pinv(m) @ v for m, v in zip(matrices, b, strict=True)])


def test_least_squares_and_singular_values(problems):
    a = problems.matrices(2)
    for matrices in (a, [own.T for own in a]):
        problems.assert_agrees("pinv", matrices)
        problems.assert_agrees("svdvals", matrices)
        problems.assert_agrees("lstsq", matrices, problems.sides(matrices))


def test_decompositions_are_named_tuples_of_lists(problems):
    a, tall, hermitian = problems.matrices(), problems.matrices(2), problems.hermitian()
    problems.assert_agrees("eigvalsh", hermitian)
    for decompose, kind, matrices, product in [
        (latite.qr, latite.QRResult, tall, np.matmul),
        (latite.svd, latite.SVDResult, tall, lambda u, s, vh: u[:, : len(s)] * s @ vh),
        (latite.eigh, latite.EighResult, hermitian, lambda w, v: v * w @ adjoint(v)),
        (latite.eig, latite.EigResult, a, lambda w, v: v * w @ np.linalg.inv(v)),
    ]:
        found = decompose(problems.send(matrices))
        assert (type(found), {type(own) for own in found}) == (kind, {list})
        products = [problems.backend.send(product(*row)) for row in problems.fetch(found)]
        problems.assert_close(products, matrices)
    values = problems.fetch([latite.eigvals(problems.send(a))])
    problems.assert_close(
        [problems.backend.send(np.sort(own)) for (own,) in values],
        [np.sort(np.linalg.eigvals(own)) for own in a],
    )
    raw = problems.fetch(latite.qr(problems.send(tall), "raw"))
    assert [(h.shape, taus.shape) for h, taus in raw] == [((n, n + 2), (n,)) for n in ORDERS]


def test_a_single_matrix_serves_a_whole_list(problems):
    a = problems.matrices()[1]
    sides = problems.sides([a] * len(ORDERS))
    problems.assert_agrees("solve", a, sides)
    problems.assert_agrees("matmul", [problems.draw(order, 7) for order in ORDERS], a)
    expected = [np.linalg.solve(a, b) for b in sides]
    factors = latite.lu_factor(problems.send(a))
    problems.assert_close(latite.lu_solve(factors, problems.send(sides)), expected)
    (x, _, rank, values), status = latite.lstsq(*map(problems.send, (a, sides)), check=False)
    problems.assert_close(x, expected)
    assert (int(rank), values.shape, status.shape, int(status)) == (7, (7,), (), 0)


def test_a_failure_names_its_matrix_and_harms_no_other(backend):
    a = [np.eye(order, dtype=np.complex64) * 4 for order in (4, 3, 4, 3, 4)]
    a[2][1, 1], a[3][2, 2] = 0, np.nan
    sent = list(map(backend.send, a))
    for call, words in [(latite.inv, "singular"), (latite.cholesky, "not positive definite")]:
        with pytest.raises(latite.LinAlgError, match=rf"matrix \[2\] is {words}") as caught:
            call(sent)
        assert (caught.value.index, caught.value.status) == ((2,), 2)
        assert backend.fetch(call(sent, check=False)[1]).tolist() == [0, 0, 2, -3, 0]
    inverses = latite.inv(sent, check=False)[0]
    assert all((backend.fetch(inverses[index]) == a[index] / 16).all() for index in (0, 1, 4))
    sent[1] = backend.send(np.diag([0, 1, np.inf]).astype(np.complex64))
    with pytest.raises(latite.LinAlgError, match=r"matrix \[1\] is not finite: column 3"):
        latite.inv(sent)


def test_types_are_promoted_over_the_whole_call(backend):
    if backend.device != "cpu":
        pytest.skip("the library promotes, whatever the device")

    def send(*letters):
        return [backend.send(np.eye(2 + place, dtype=own)) for place, own in enumerate(letters)]

    for a, b, expected in [("ff", "ff", "f"), ("fl", "ff", "d"), ("fd", "Ff", "D")]:
        found = latite.solve(send(*a), send(*b))
        assert [backend.fetch(own).dtype.char for own in found] == [expected] * 2
    large = [backend.send(np.array(own)) for own in ([1, 2], [2**27 + 1])]
    with pytest.raises(ValueError, match="would round"):
        latite.matmul(large, large)


@pytest.mark.parametrize(
    ("call", "kind", "words"),
    [
        (lambda: latite.inv([*EYES, np.ones((2, 3))]), latite.LinAlgError, r"\[2\]: A is 2×3"),
        (lambda: latite.inv([*EYES, np.ones(2)]), latite.LinAlgError, r"\[2\]: A has 1 dim"),
        (lambda: latite.inv([*EYES, np.ones((1, 2, 2))]), ValueError, r"\[2\]: A has 3 dim"),
        (lambda: latite.solve(EYES, EYES[::-1]), ValueError, r"\[0\]: B is 3×3, and must be 2×3"),
        (lambda: latite.solve(EYES, np.ones(2)), ValueError, r"\[1\]: B is 2×1"),
        (lambda: latite.solve(EYES, EYES[:1]), ValueError, "has 1 matrices, and another 2"),
        (lambda: latite.solve([], EYES), ValueError, "has 0 matrices, and another 2"),
        (lambda: latite.solve(EYES, np.ones((2, 2, 2, 2))), ValueError, "only one batch axis"),
        (lambda: latite.inv([[[1.0]], EYES[0].tolist()]), ValueError, "inhomogeneous"),
        (lambda: latite.inv([*EYES, np.eye(2, dtype="e")]), TypeError, "not float16"),
        (lambda: latite.inv([*EYES, np.ma.array(EYES[0])]), TypeError, "no MaskedArray"),
        (lambda: latite.lu_solve((EYES, [np.ones(2), [0, 1, 2]]), EYES), TypeError, "integers"),
    ],
)
def test_a_bad_list_is_named(call, kind, words):
    with pytest.raises(kind, match=words):
        call()


def test_an_empty_list_gives_empty_lists():
    assert latite.inv([]) == latite.solve([], []) == latite.solve([], np.ones(3)) == []
    assert latite.lu_solve(latite.lu_factor([]), []) == []
    assert (latite.lstsq([], []), latite.qr([], "r")) == (([],) * 4, [])
    result, statuses = latite.svd([], check=False)
    assert (result.Vh, statuses.shape, statuses.dtype) == ([], (0,), np.int32)


def test_what_numpy_takes_as_arrays_gives_its_arrays():
    a = np.array([[[2.0, 1], [0, 4]]] * 3) * [[[1]], [[2]], [[4]]]
    for name, *operands in [
        ("inv", list(a)),
        ("det", tuple(a)),
        ("inv", list(a[0])),
        ("inv", [a, a]),
        ("solve", list(a), list(a)),
        ("solve", a[0], list(a[1])),
        ("solve", list(a), list(a[1])),
        ("solve", list(a), [np.float64(1), 2]),
        ("matmul", list(a[:, 0]), a),
        ("matmul", [], []),
    ]:
        found, expected = (getattr(own, name)(*operands) for own in (latite, np.linalg))
        assert (type(found), found.shape) == (type(expected), expected.shape)
        np.testing.assert_allclose(found, expected, rtol=1e-14)


def test_vectors_serve_one_matrix_each_even_if_the_sizes_happen_to_be_equal():
    for length in (1, 2, 4):
        a, b = [np.eye(3) * 2**power for power in range(length)], [np.full(3, 8.0)] * length
        expected = [[8 / 2**power] * 3 for power in range(length)]
        for x in (latite.solve(a, b), latite.lu_solve(latite.lu_factor(a), b)):
            assert (type(x), [own.tolist() for own in x]) == (list, expected)
    with pytest.warns(UserWarning, match="rows of one matrix") as caught:
        assert latite.solve([np.eye(3)] * 3, [np.ones(3)] * 3).shape == (3, 3, 3)
    assert caught[0].filename == __file__


def test_a_list_may_hold_any_array_that_a_call_takes_alone():
    a = np.array([[0, 1j], [2, 0]])
    shifted = np.frombuffer(bytes(8) + a.tobytes(), a.dtype, offset=8).reshape(2, 2)
    *inverses, last = latite.inv((a, a, shifted, a.astype(">c16"), a.tolist(), np.eye(1)))
    assert [own.tolist() for own in inverses] == [[[0, 0.5], [-1j, 0]]] * 5
    assert last.flags.owndata


@needs_torch
def test_a_list_may_hold_a_tensor_that_is_aligned_to_half_an_element():
    a = np.array([[0, 1j], [2, 0]])
    shifted = np.frombuffer(bytearray(8) + a.tobytes(), a.dtype, offset=8).reshape(2, 2)
    inverses = latite.inv([torch.from_numpy(a), torch.from_numpy(shifted)])
    assert [own.tolist() for own in inverses] == [[[0, 0.5], [-1j, 0]]] * 2


@pytest.fixture(params=["cpu", "cuda"][: 1 + len(CUDA)])
def tensors(request):
    torch.manual_seed(1)
    options = {"dtype": torch.complex128, "device": request.param}
    return [torch.rand(n, n, **options) + 4 * torch.eye(n, **options) for n in (2, 3, 2)]


@needs_torch
def test_tensors_give_lists_whatever_their_shapes_and_views(tensors):
    for a in (tensors[:1], tensors[::2], [tensors[0].mH, tensors[1], tensors[2].conj().imag]):
        expected = [torch.linalg.inv(own.to(torch.complex128)) for own in a]
        assert type(latite.inv(a)) is list
        torch.testing.assert_close(latite.inv(a), expected)
    with pytest.raises(TypeError, match="two libraries"):
        latite.inv([*tensors, np.eye(4)])
    if tensors[0].is_cuda:
        with pytest.raises(ValueError, match="on cuda:0 and on the host"):
            latite.inv([*tensors, torch.eye(4)])


@needs_torch
def test_gradients_flow_through_lists(tensors):
    a = [own.requires_grad_() for own in tensors]
    for function in [
        lambda *a: (*latite.solve(a, [own[0] for own in a]), *latite.matmul(a, a)),
        lambda *a: (*latite.slogdet(a).logabsdet, *latite.cholesky(a, check=False)[0]),
        lambda *a: tuple(latite.solve(a[0], [a[2], a[2][0]])),
    ]:
        assert torch.autograd.gradcheck(function, a, fast_mode=True)
    assert [own.requires_grad for own in latite.eigvalsh([a[0].detach(), a[1]])] == [False, True]
    with torch.no_grad():
        assert not latite.eigvalsh(a)[0].requires_grad

    singular = [a[0], a[1] * 0]
    with pytest.raises(latite.LinAlgError, match=r"matrix \[1\] is singular") as caught:
        latite.inv(singular)
    assert caught.value.index == (1,)
    assert latite.inv(singular, check=False)[1].tolist() == [0, 1]
    with pytest.raises(latite.LinAlgError, match=r"matrix \[1\]: .* must be square"):
        latite.cholesky([a[0], a[1][:2]])
