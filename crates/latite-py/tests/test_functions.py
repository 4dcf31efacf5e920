"""Functions of a matrix against SciPy's, by their errors from references in higher precision."""

from functools import cache

import mpmath
import numpy as np
import pytest
import scipy.linalg
from numpy.linalg import norm
from numpy.testing import assert_allclose

import latite

pytestmark = pytest.mark.filterwarnings("ignore:.*(inaccurate|singular|ill-conditioned)")

ORDER = 5
#: One matrix's error is partly luck, so each kind is judged by its worst of several.
SAMPLES = 10


def similar(random, triangle):
    turn = np.linalg.qr(random.standard_normal(triangle.shape)).Q
    return turn @ triangle @ turn.T


def upper(random):
    return np.triu(random.standard_normal((ORDER, ORDER)), 1)


def with_values(random, values, coupling):
    return similar(random, np.diag(values) + coupling * upper(random))


#: Each takes a generator and the type's epsilon. All but the first two have a principal logarithm.
KINDS = {
    "nilpotent": lambda random, eps: similar(random, 3 * upper(random)),
    "stiff": lambda random, eps: with_values(random, -np.logspace(-1, 4, ORDER), 1),
    "plain": lambda random, eps: random.standard_normal((ORDER, ORDER)) + 4 * np.eye(ORDER),
    "non-normal": lambda random, eps: with_values(random, 1 + random.random(ORDER), 8),
    "triangular": lambda random, eps: np.diag(1 + random.random(ORDER)) + 300 * upper(random),
    "unipotent": lambda random, eps: np.eye(ORDER) + 10 * upper(random),
    "nearly singular": lambda random, eps: with_values(
        random, np.geomspace(1, 1e3 * eps, ORDER), 0
    ),
    "near the identity": lambda random, eps: np.eye(ORDER) + 1e-4 * random.random((ORDER, ORDER)),
    "large": lambda random, eps: 60 * similar(random, upper(random)) / ORDER + 40 * np.eye(ORDER),
    "fast turns": lambda random, eps: (lambda own: 300 * (own - own.T) + np.eye(ORDER))(
        upper(random)
    ),
}


def exact_roots(a, count):
    """The principal root, taken `count` times."""
    z, t = mpmath.schur(a)
    t = t.tolist()
    for _, col in np.ndindex(count, ORDER):
        t[col][col] = mpmath.sqrt(t[col][col])
        for row in reversed(range(col)):
            known = sum(t[row][k] * t[k][col] for k in range(row + 1, col))
            t[row][col] = (t[row][col] - known) / (t[row][row] + t[col][col])
    return z * mpmath.matrix(t) * z.H


def exact_sylvester(a, b):
    """The X of A·X + X·B = A."""
    system = mpmath.zeros(ORDER**2)
    for i, j, k in np.ndindex(ORDER, ORDER, ORDER):
        system[i * ORDER + j, k * ORDER + j] += a[i, k]
        system[i * ORDER + j, i * ORDER + k] += b[k, j]
    return mpmath.matrix(np.reshape(mpmath.lu_solve(system, list(a)).tolist(), (ORDER, ORDER)))


def exact_polar(a):
    u, _, vh = mpmath.svd(a)
    return u * vh


def exact_frechet(a):
    joined = mpmath.zeros(2 * ORDER)
    joined[:ORDER, :ORDER] = joined[ORDER:, ORDER:] = a
    joined[:ORDER, ORDER:] = a.T
    return mpmath.expm(joined)[:ORDER, ORDER:]


def frechet(own, a):
    """SciPy's usual method computes in double precision whatever it is given."""
    return own.expm_frechet(a, a.T, "SPS" if np.finfo(a.dtype).bits == 64 else "blockEnlarge")[1]


#: Each has its reference, and a function of the library and one matrix.
FUNCTIONS = {
    "expm": (mpmath.expm, lambda own, a: own.expm(a)),
    "expm_frechet": (exact_frechet, frechet),
    "sqrtm": (lambda a: exact_roots(a, 1), lambda own, a: own.sqrtm(a)),
    "logm": (
        lambda a: (exact_roots(a, 80) - mpmath.eye(ORDER)) * 2**80,
        lambda own, a: own.logm(a),
    ),
    "sylvester": (
        lambda a: exact_sylvester(a, mpmath.matrix(np.flip(a.tolist()).tolist())),
        lambda own, a: own.solve_sylvester(a, np.flip(a), a),
    ),
    "lyapunov": (
        lambda a: exact_sylvester(a, a.T),
        lambda own, a: own.solve_continuous_lyapunov(a, a),
    ),
    "polar": (exact_polar, lambda own, a: own.polar(a)[0]),
}


@cache
def matrices(kind, precision):
    random, eps = np.random.default_rng(list(KINDS).index(kind)), np.finfo(precision).eps
    return [KINDS[kind](random, eps).astype(precision) for _ in range(SAMPLES)]


@cache
def references(reference, kind, precision):
    with mpmath.workdps(60):
        exact = [reference(mpmath.matrix(a.tolist())) for a in matrices(kind, precision)]
    return [np.array(own.tolist(), complex) for own in exact]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_each_function_is_within_ten_times_scipys_error(backend, name):
    if not backend.name.startswith("numpy"):
        pytest.skip("the same kernels serve every kind of array")
    reference, function = FUNCTIONS[name]
    for dtype in backend.types:
        precision = np.finfo(dtype).dtype.type
        for kind in list(KINDS)[0 if name.startswith("expm") else 2 :]:
            pairs = list(
                zip(matrices(kind, precision), references(reference, kind, precision), strict=True)
            )
            ours, theirs = (
                max(
                    norm(function(own, a.astype(dtype)) - exact) / norm(exact) for a, exact in pairs
                )
                for own in (latite, scipy.linalg)
            )
            assert ours <= 10 * max(theirs, np.finfo(dtype).eps), (kind, dtype)


def test_a_batch_has_the_results_and_the_statuses_of_its_matrices(backend):
    dtype = backend.types[0]
    a = np.stack([*matrices("plain", np.float32), -np.eye(ORDER)]).astype(dtype)
    for name in ("sqrtm", "logm"):
        found, statuses = map(backend.fetch, getattr(latite, name)(backend.send(a), check=False))
        assert statuses.tolist() == [0] * SAMPLES + [4]
        assert_allclose(found[:-1], getattr(scipy.linalg, name)(a[:-1]), atol=1e-4)
        assert np.isnan(found[-1]).all()
        with pytest.raises(latite.LinAlgError, match="eigenvalue"):
            getattr(latite, name)(backend.send(a))


def rotated(backend, block, order=4, count=200):
    """Random similarities of a block beside an identity."""
    a = scipy.linalg.block_diag(block, np.eye(order - len(block)))
    turns = np.linalg.qr(np.random.default_rng(2).standard_normal((count, order, order))).Q
    return backend.send((turns @ a @ turns.mT).astype(backend.types[0]))


def refused(backend, function, *operands):
    """The share of a batch that gets a status."""
    return np.mean(backend.fetch(function(*operands, check=False)[1]) > 0)


def test_a_matrix_within_rounding_of_having_no_result_gets_a_status(backend):
    # Rounding may by chance give such a matrix a true result of its own.
    most = 0.95
    for block in (np.eye(2, k=1), np.eye(3, k=1), np.eye(2, k=1) - np.eye(2)):
        assert refused(backend, latite.sqrtm, rotated(backend, block)) > most
        assert refused(backend, latite.logm, rotated(backend, block)) > most
    assert refused(backend, latite.logm, rotated(backend, np.diag([0, 2]))) > most
    a, q = rotated(backend, np.diag([0, 2])), rotated(backend, np.diag([3, 2]))
    assert refused(backend, latite.solve_continuous_lyapunov, a, q) > most
    assert refused(backend, latite.solve_sylvester, q, -q.mT, a) > most


@pytest.mark.parametrize(
    "a", [[[2, 2, -2], [5, 1, -3], [1, 5, -3]], [[63, -81], [49, -63]], [[98, -81], [121, -100]]]
)
@pytest.mark.parametrize("name", ["sqrtm", "logm"])
def test_a_defective_matrix_of_integers_has_no_root_or_logarithm(name, a):
    with pytest.raises(latite.LinAlgError, match="domain"):
        getattr(latite, name)(a)


def test_a_laplacian_has_no_gramian():
    with pytest.raises(latite.LinAlgError, match="singular"):
        latite.solve_continuous_lyapunov(np.ones((3, 3)) - 3 * np.eye(3), np.eye(3))


def test_small_eigenvalues_beside_a_large_one_are_not_taken_for_rounding(backend):
    def of(function, *blocks):
        a = scipy.linalg.block_diag(*blocks).astype(backend.types[0])
        return [backend.fetch(own) for own in function(backend.send(a), check=False)]

    turn = np.array([[-1.0, 1], [-1, -1]])
    for name in ("sqrtm", "logm"):
        found, status = of(getattr(latite, name), 1e7, np.eye(5), turn)
        assert status == 0
        assert_allclose(found[-2:, -2:], getattr(scipy.linalg, name)(turn), rtol=1e-5)
    assert of(latite.sqrtm, 1e6, -5 * np.eye(7))[1] == 4
    assert of(latite.sqrtm, [[-1, 1e17], [0, 1]])[1] == 4


def test_no_halving_underflows_an_element_that_matters(backend):
    for dtype in backend.types:
        far = float(np.finfo(dtype).max) ** 0.7
        a = np.array([[0, far], [1 / far, 0]], dtype)
        right = np.cosh(1) * np.eye(2) + np.sinh(1) * a
        assert_allclose(backend.fetch(latite.expm(backend.send(a))), right, rtol=1e-5)
        tiny = 1e3 * np.finfo(dtype).tiny
        a, e = (backend.send(np.diag(own).astype(dtype)) for own in ([-1e10, 0], [tiny, tiny]))
        assert_allclose(backend.fetch(latite.expm_frechet(a, e)[1])[1, 1], tiny, rtol=1e-5)


def test_a_failed_polar_decomposition_is_nan(backend):
    a = backend.send(np.full((9, 9), np.nan, backend.types[0]))
    factors, status = latite.polar(a, check=False)
    assert backend.fetch(status) == -1
    assert all(np.isnan(backend.fetch(own)).all() for own in factors)


def test_a_singular_covariance_has_its_roots(backend):
    factors = np.random.default_rng(0).standard_normal((2000, ORDER, 2))
    a = (factors @ factors.mT).astype(backend.types[0])
    for root in (latite.sqrtm(backend.send(a)), latite.hermitian_power(backend.send(a), 0.5)):
        assert_allclose(backend.fetch(root) @ backend.fetch(root), a, atol=1e-4)


@pytest.mark.parametrize("sort", ["lhp", "rhp", "iuc", "ouc", lambda x, y=0: abs(x + 1j * y) > 1.5])
@pytest.mark.parametrize("output", ["real", "complex"])
def test_a_sorted_schur_form_selects_what_scipy_does(backend, sort, output):
    a = np.random.default_rng(5).standard_normal((3, ORDER, ORDER)).astype(backend.types[0])
    t, z, counts = map(backend.fetch, latite.schur(backend.send(a), output, sort=sort))
    assert_allclose(z @ t @ z.conj().mT, a, atol=1e-4)
    for own, form, count in zip(a, t, counts, strict=True):
        theirs, _, their_count = scipy.linalg.schur(own, "complex", sort=sort)
        assert count == their_count
        assert_allclose(np.trace(form[:count, :count]), np.trace(theirs[:count, :count]), atol=1e-4)


def test_a_real_forms_selection_takes_one_part_or_two():
    a = [[1.0, 0, 0], [1, 0, 2], [1, -2, 0]]
    t, _, count = latite.schur(a, sort=lambda real, imaginary: imaginary > 1)
    assert count == 2
    assert_allclose(t.diagonal(), [0, 0, 1], atol=1e-15)
    assert latite.schur(a, sort=lambda real: real < 0.5)[2] == 2


def test_the_hessenberg_form_and_left_vectors_are_scipys():
    a = np.random.default_rng(6).standard_normal((ORDER, ORDER))
    assert_allclose(
        latite.hessenberg(a, calc_q=True), scipy.linalg.hessenberg(a, calc_q=True), atol=1e-13
    )
    values, left, right = latite.eig(a, left=True)
    assert_allclose(left.conj().T @ a, values[:, None] * left.conj().T, atol=1e-13)
    assert_allclose(a @ right, right * values, atol=1e-13)
