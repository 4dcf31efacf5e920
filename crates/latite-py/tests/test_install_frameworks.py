"""What each framework keeps when Latite is installed. `test_opinfo.py` has PyTorch's samples."""

import itertools
import sys
import types
from functools import partial

import numpy as np
import pytest

import latite
from fixtures import CUDA, OPENCL, cupy, jax, torch

RANDOM = np.random.default_rng(1)
needs_torch = pytest.mark.skipif(not torch, reason="needs PyTorch")
needs_jax = pytest.mark.skipif(not jax, reason="needs JAX")
each_device = pytest.mark.parametrize("device", ["cpu", "cuda"][: 1 + len(CUDA)])


def values(*shape, dtype=np.float64):
    drawn = RANDOM.random((*shape, 2)) @ [1, 1j if np.dtype(dtype).kind == "c" else 0]
    return (drawn + 3 * np.eye(*shape[-2:])).astype(dtype)


def spoilt():
    """Matrices of each tier that are singular, are indefinite or hold a NaN."""
    for order in (3, 40, 200):
        for place, value in [
            ((1, 1), np.nan),
            ((order - 1, 0), np.nan),
            ((1, 1), -9 * order),
            (1, 0),
        ]:
            a = values(order, order) + order * np.eye(order)
            a[place] = a.T[place] = value
            yield a


def step(kernel, y, upper=False):
    """A Gaussian process's loss, and a decomposition of each other kind."""
    factor = torch.linalg.cholesky(kernel, upper=upper)
    loss = (y * torch.cholesky_solve(y, factor, upper)).sum() + factor.diagonal(
        0, -2, -1
    ).log().sum()
    u, _, vh = torch.linalg.svd(kernel[..., 1:], full_matrices=False)
    others = (
        torch.linalg.solve(kernel, y),
        torch.linalg.qr(kernel).Q,
        u @ vh,
        torch.linalg.det(kernel / 9),
    )
    return (loss + sum(own.sum() for own in (*others, torch.linalg.eigvalsh(kernel) ** 2))).abs()


@needs_torch
@each_device
@pytest.mark.parametrize("dtype", [np.float64, np.complex128])
def test_pytorchs_gradients_and_transforms_keep_their_values(forced, device, dtype):
    a = values(2, 9, 9, dtype=dtype)
    kernel, y = (
        torch.tensor(own, device=device) for own in (a + a.conj().mT, values(9, 2, dtype=dtype))
    )

    def work():
        for upper in (False, True):
            inputs = [own.clone().requires_grad_() for own in (kernel, y)]
            yield torch.autograd.grad(step(*inputs, upper), inputs)
            first, _ = torch.autograd.grad(step(*inputs, upper), inputs, create_graph=True)
            yield first, torch.autograd.grad(first.abs().sum(), inputs)
        yield torch.func.vmap(torch.func.grad(step), (0, None))(kernel.real, y.real)
        # On a card, PyTorch 2.11 itself fails to push a tangent through a complex SVD's U @ Vh.
        if device == "cpu" or dtype is np.float64:
            yield torch.func.jvp(partial(step, y=y), (kernel,), (kernel.conj(),))
        yield torch.utils.checkpoint.checkpoint(step, *inputs, use_reentrant=False).backward()
        yield inputs[0].grad

    with forced() as counts:
        ours = list(work())
    assert all(reason is None for _, reason in counts)
    assert (("torch.linalg_cholesky_ex backward", None) in counts) == (dtype is np.float64)
    torch.testing.assert_close(ours, list(work()))


@needs_torch
@each_device
def test_pytorchs_compiler_finds_the_strides_that_it_expects(forced, device):
    a = values(2, 9, 9)
    inputs = [
        torch.tensor(own, device=device, requires_grad=True) for own in (a + a.mT, values(9, 2))
    ]
    torch.compiler.reset()
    with forced() as counts:
        ours = torch.autograd.grad(torch.compile(step, fullgraph=True)(*inputs), inputs)
    assert {("torch._linalg_svd", None), ("torch.linalg_cholesky_ex", None)} <= set(counts)
    torch.testing.assert_close(ours, torch.autograd.grad(step(*inputs), inputs))


@needs_torch
@pytest.mark.parametrize("name", CUDA or OPENCL)
def test_pytorchs_least_squares_of_many_small_matrices_keep_their_residuals(forced, name):
    a, b = (torch.tensor(values(600, 9, cols, dtype=np.complex64)) for cols in (3, 2))
    expected, given = torch.linalg.lstsq(a, b, driver="gels"), (a.clone(), b.clone())
    with forced() as counts, latite.using(name):
        torch.testing.assert_close(torch.linalg.lstsq(a, b, driver="gels"), expected)
        torch.testing.assert_close((a, b), given, rtol=0, atol=0)
        a[77, :, 1] = 0
        with pytest.raises(torch.linalg.LinAlgError, match="77"):
            torch.linalg.lstsq(a, b, driver="gels")
    assert counts == {("torch.linalg_lstsq", why): 1 for why in (None, "a matrix failed")}


@needs_torch
def test_pytorchs_compiler_stays_out_of_the_kernels(forced):
    graphs = []

    @torch.compile(backend=lambda graph, _: graphs.append(graph) or graph)
    def skipped(a):
        for _ in range(1):
            x = torch.linalg.solve(a, a)
            if a.sum() > 0:
                break
        return x

    torch.compiler.reset()
    skipped(torch.eye(3))
    alone = len(graphs)
    with forced() as counts:
        skipped(torch.eye(3))
    assert (len(graphs), counts.total()) == (alone, 1)


def test_numpy_tells_of_an_overflow_as_it_is_asked_to(forced):
    with forced(), np.errstate(over="raise"), pytest.raises(FloatingPointError):
        np.linalg.det(1e200 * np.eye(3))


def outcome(function, *arguments):
    """The exception of a call, or whether all of its results are finite."""
    try:
        results = function(*arguments)
    except (RuntimeError, ValueError) as error:
        return type(error), str(error)
    return all(
        np.isfinite(own.tolist()).all()
        for own in (results if isinstance(results, tuple) else [results])
    )


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@pytest.mark.parametrize(
    "framework", [np, *filter(None, [torch, jax and jax.numpy])], ids=lambda own: own.__name__
)
def test_a_bad_matrix_gives_the_frameworks_exception_or_its_nan(forced, framework):
    linalg = framework.linalg
    names = ["cholesky", "inv", "det", "slogdet", "qr", "eigh", "svd"]
    functions = [getattr(linalg, own) for own in names]
    functions.append(lambda a: linalg.solve(a, a))
    cases = list(itertools.product(functions, map(framework.asarray, spoilt())))
    # On a card, JAX's own inverse of a matrix with a NaN may be finite.
    is_jax = jax and framework is jax.numpy
    on_host = partial(jax.device_put, device=jax.devices("cpu")[0]) if is_jax else lambda a: a
    expected = [outcome(function, on_host(a)) for function, a in cases]
    with forced() as counts:
        for case, theirs in zip(cases, expected, strict=True):
            assert outcome(*case) == theirs, case
    assert counts.total() >= len(functions)


def jax_calls():
    lax, jnp = jax.lax.linalg, jax.numpy

    def rebuilt(u, s, vh):
        return s, u[..., : s.shape[-1]] * s[..., None, :] @ vh[..., : s.shape[-1], :]

    def solves(a):
        for left, lower, transpose, conjugate, unit in itertools.product([False, True], repeat=5):
            b = a[..., :2] if left else a[..., :2, :]
            options = {"transpose_a": transpose, "conjugate_a": conjugate, "unit_diagonal": unit}
            yield lax.triangular_solve(a, b + 1, left_side=left, lower=lower, **options)

    def reflections(a):
        factors, taus = jnp.linalg.qr(a[..., :3], "raw")
        for left, transpose in itertools.product([False, True], repeat=2):
            yield lax.ormqr(factors.mT, taus, a + 1, left=left, transpose=transpose)

    return {
        "cholesky": lambda a: (jnp.linalg.cholesky(a), jax.scipy.linalg.cho_factor(a)[0]),
        "lu": lambda a: (lax.lu(a[..., ::-1, :3]), lax.lu(a[..., 2::-1, :]), jnp.linalg.inv(a)),
        "triangular_solve": lambda a: list(solves(a)),
        "geqrf": lambda a: (jnp.linalg.qr(a[..., :3]), jnp.linalg.qr(a[..., :3, :])),
        "householder_product": lambda a: jnp.linalg.qr(
            jax.lax.stop_gradient(a[..., :3]), "complete"
        ),
        "ormqr": lambda a: list(reflections(jax.lax.stop_gradient(a))),
        "eigh": lambda a: (abs(jnp.linalg.eigh(a, "U", False)[1]), jnp.linalg.eigvalsh(a)),
        "svd": lambda a: (rebuilt(*jnp.linalg.svd(a[..., :3], False)), jnp.linalg.svdvals(a)),
        "eig": lambda a: (jnp.linalg.eigvals(a) ** 3).sum(-1),
    }


@needs_jax
@each_device
@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
@pytest.mark.parametrize("name", jax_calls() if jax else [])
def test_jaxs_primitives_keep_their_values_and_their_rules(forced, device, dtype, name):
    function, a = (
        jax_calls()[name],
        jax.device_put(values(2, 4, 4, dtype=dtype), jax.devices(device)[0]),
    )

    def work(a):
        loss = jax.grad(lambda a: sum(abs(own + 1j).sum() for own in jax.tree.leaves(function(a))))
        return function(a), jax.vmap(loss)(a)

    expected = jax.jit(work)(a)
    with forced() as counts:
        ours = jax.jit(work)(a)
    assert counts[f"jax.{name}", None] > 0
    assert all(reason is None for _, reason in counts)
    bound = 1000 * np.finfo(dtype).eps
    jax.tree.map(
        partial(np.testing.assert_allclose, rtol=bound, atol=bound, strict=True), ours, expected
    )


@needs_jax
@each_device
@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
def test_jax_gains_the_forms_that_it_has_only_on_the_host(forced, device, dtype):
    def work(a):
        (t, z), (h, q) = jax.scipy.linalg.schur(a), jax.scipy.linalg.hessenberg(a, calc_q=True)
        roots, left = jax.lax.linalg.eig(a, compute_right_eigenvectors=False)
        root, inverse = jax.scipy.linalg.sqrtm(a), jax.numpy.linalg.inv(left.conj().T)
        return z @ t @ z.conj().T, q @ h @ q.conj().T, root @ root, inverse * roots @ left.conj().T

    a = values(5, 5, dtype=dtype)
    with forced() as counts:
        for found in jax.jit(work)(jax.device_put(a, jax.devices(device)[0])):
            np.testing.assert_allclose(found, a, atol=1000 * np.finfo(dtype).eps)
    assert {(f"jax.{name}", None) for name in ("schur", "hessenberg", "eig")} <= set(counts)


@needs_torch
@each_device
def test_pytorchs_exponential_and_general_eigenproblem_keep_their_gradients(forced, device):
    a = torch.tensor(values(2, 5, 5), device=device, requires_grad=True)

    def work():
        loss = torch.linalg.matrix_exp(a / 3).sum() + (torch.linalg.eigvals(a) ** 3).real.sum()
        return loss, torch.autograd.grad(loss, a)

    with forced() as counts:
        ours = work()
    assert {("torch.linalg_matrix_exp", None), ("torch.linalg_eig", None)} <= set(counts)
    torch.testing.assert_close(ours, work())


@needs_jax
def test_jax_keeps_what_latite_lacks_and_what_it_exports(forced):
    a = jax.device_put(values(4, 4), jax.devices("cpu")[0])
    with forced() as counts:
        jax.lax.linalg.svd(a, algorithm=jax.lax.linalg.SvdAlgorithm.QR)
        exported = jax.export.export(jax.jit(jax.numpy.linalg.cholesky))(a)
    assert "@latite" not in exported.mlir_module()
    assert set(counts) == {
        ("jax.svd", "it names an algorithm"),
        ("jax.cholesky", "it is being exported"),
    }


@pytest.fixture
def any_cupy(monkeypatch):
    """CuPy, or where there is no card a stand-in whose arrays and functions are NumPy's."""
    if cupy and CUDA:
        yield cupy
        return

    class Array(np.ndarray):
        device = property(lambda _: np.errstate())
        data = property(lambda self: types.SimpleNamespace(ptr=self.ctypes.data))

    linalg = types.ModuleType("cupy.linalg")
    for name in np.linalg.__all__:
        setattr(linalg, name, partial(getattr(np.linalg, name)))
        getattr(linalg, name).__module__ = linalg.__name__
    stand_in = types.SimpleNamespace(
        ndarray=Array,
        linalg=linalg,
        ndim=np.ndim,
        shape=np.shape,
        asarray=lambda own: np.array(own).view(Array),
        empty=Array,
    )
    cupyx = types.SimpleNamespace(geterr=lambda: {"linalg": "ignore"})
    for name, module in {"cupy": stand_in, "cupy.linalg": linalg, "cupyx": cupyx}.items():
        monkeypatch.setitem(sys.modules, name, module)
    yield stand_in
    del sys.modules["latite._install.cupy"], sys.modules["latite._libraries.cupy"]


def test_cupys_general_eigenproblems_are_taken(forced, any_cupy):
    a = values(2, 4, 4)
    with forced() as counts:
        roots, vectors = any_cupy.linalg.eig(any_cupy.asarray(a))
        alone = any_cupy.linalg.eigvals(any_cupy.asarray(a))
    assert counts == {("cupy.eig", None): 1, ("cupy.eigvals", None): 1}
    roots, vectors, alone = (np.array(own.tolist()) for own in (roots, vectors, alone))
    np.testing.assert_allclose(a @ vectors, vectors * roots[:, None], atol=1e-13)
    np.testing.assert_allclose(alone, roots)


def test_cupys_functions_keep_their_values_and_their_types(forced, any_cupy):
    xp = any_cupy
    a, b = xp.asarray(values(2, 4, 4, dtype=np.float32)), xp.asarray(values(2, 4, 3))
    calls = [
        *((name, a) for name in ("inv", "det", "slogdet", "cholesky", "eigh", "eigvalsh")),
        *(("qr", b, mode) for mode in ("reduced", "complete", "r")),
        ("eigh", a, "U"),
        ("solve", a, b),
        ("solve", a, b[0, :, 0]),
        ("svd", b, False),
        ("svd", b, True, False),
    ]

    def work():
        for name, *arguments in calls:
            results = getattr(xp.linalg, name)(*arguments)
            yield from results if isinstance(results, tuple) else [results]

    with forced() as counts:
        ours, kept = list(work()), xp.linalg.inv
        xp.linalg.inv(xp.asarray([[2]]))
    kept(a)
    assert sum(count for (name, _), count in counts.items() if "cupy" in name) == len(calls) + 1
    assert [own for own in counts if own[1]] == [("cupy.inv", "Latite lacks its type")]
    for own, theirs in zip(ours, work(), strict=True):
        assert (own.shape, own.dtype, type(own)) == (theirs.shape, theirs.dtype, xp.ndarray)
        np.testing.assert_allclose(abs(own).tolist(), abs(theirs).tolist(), 1e-4, 1e-5)
