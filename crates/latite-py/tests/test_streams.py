"""Order, lifetimes and graphs on a CUDA card."""

import time
import weakref

import numpy as np
import pytest

import latite
from fixtures import CUDA, cupy, jax, torch

pytestmark = pytest.mark.skipif(not (CUDA and torch), reason="needs CUDA and PyTorch")

#: A card sleeps for about half a second in this many cycles.
CYCLES = 10**9
A = np.random.default_rng(2).random((500, 9, 9)) + 9 * np.eye(9)
INVERSE = np.linalg.inv(A)


def on_card(values):
    return torch.tensor(values, device="cuda")


@pytest.mark.parametrize("is_default", [True, False])
def test_torch_work_follows_the_current_stream_and_never_waits(is_default):
    source = on_card(A)
    stream = torch.cuda.default_stream() if is_default else torch.cuda.Stream()
    with torch.cuda.stream(stream):
        latite.inv(source)
        a = torch.zeros_like(source)
        torch.cuda._sleep(CYCLES)
        a.copy_(source)
        inverse, statuses = latite.inv(a, check=False)
        assert not stream.query()
        np.testing.assert_allclose(inverse.cpu(), INVERSE, atol=1e-14)
        assert not statuses.any()


def test_an_input_that_is_dropped_behind_a_long_kernel_lives_until_its_own_has_ended():
    a, stream = on_card(A), torch.cuda.Stream()
    # Loading a kernel may wait for the card, so each is used once before.
    latite.inv(a), torch.full_like(a, np.nan)
    with torch.cuda.stream(stream):
        torch.cuda._sleep(CYCLES)
        inverse, _ = latite.inv(a, check=False)
    alive = weakref.ref(a)
    del a
    # The default stream owned its memory, and would use it again at once.
    litter = [torch.full_like(inverse, np.nan) for _ in range(8)]
    assert alive() is not None
    stream.synchronize()
    np.testing.assert_allclose(inverse.cpu(), INVERSE, atol=1e-14)
    deadline = time.monotonic() + 30
    while alive() is not None and time.monotonic() < deadline:
        time.sleep(0.01)
    assert alive() is None
    del litter


@pytest.mark.parametrize("shape", [(500, 9, 9), (1, 3000, 3000)])
def test_a_warm_call_is_captured_in_a_graph(shape):
    a = torch.rand(shape, dtype=torch.float64, device="cuda") + shape[-1] * torch.eye(
        shape[-1], device="cuda"
    )

    def work():
        calls = (latite.inv, latite.cholesky, latite.eigvalsh)
        small = a[..., :128, :128]
        return [
            *latite.eig(small, check=False)[0],
            *latite.schur(small, sort="ouc", check=False)[0],
            latite.expm(small[..., :16, :16] / shape[-1], check=False)[0],
            latite.solve(a, a[0, 0], check=False)[0],
            latite.slogdet(a, check=False)[0].logabsdet,
            latite.qr(a, check=False)[0].Q,
            *(call(a, check=False)[0] for call in calls),
        ]

    work()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        captured = work()
    for _ in range(3):
        a.add_(torch.rand_like(a))
        expected = work()
        latite.release_memory()
        graph.replay()
        for found, eager in zip(captured, expected, strict=True):
            assert torch.equal(found, eager)


REPEATED = {
    "solve": lambda a: latite.solve(a, a[..., :2]),
    "inv": lambda a: latite.inv(a, check=False),
    "slogdet": latite.slogdet,
    "cho_solve": lambda a: latite.cho_solve(latite.cho_factor(a @ a.mH), a[..., :1]),
    "lu_solve": lambda a: latite.lu_solve(latite.lu_factor(a), a.conj(), trans=2),
    "solve_triangular": lambda a: latite.solve_triangular(a, a.mT),
    "matmul": lambda a: latite.matmul(a, a),
    "qr": latite.qr,
    "eigh": latite.eigh,
    "svd": latite.svd,
    "lstsq": lambda a: latite.lstsq(a[..., :3], a[..., -1:]),
}


@pytest.mark.parametrize("routine", REPEATED)
@pytest.mark.parametrize(
    ("shape", "dtype"),
    [((3, 2, 7, 7), "complex64"), ((5, 70, 70), "float32"), ((300, 300), "float64")],
)
def test_a_call_that_repeats_gives_the_first_calls_bits_wherever_its_arrays_are(
    routine, shape, dtype
):
    def fresh(a):
        latite.release_memory()
        return torch.utils._pytree.tree_leaves(REPEATED[routine](a))

    inputs = [torch.randn(shape, dtype=getattr(torch, dtype), device="cuda") for _ in range(5)]
    inputs = [own + 30 * torch.eye(shape[-1], device="cuda") for own in inputs]
    expected = [fresh(own) for own in inputs]
    # The results stay alive, so each call gets other memory.
    found = [REPEATED[routine](own) for own in inputs * 2]
    for own, first in zip(found, expected * 2, strict=True):
        assert all(map(torch.equal, torch.utils._pytree.tree_leaves(own), first))


@pytest.mark.parametrize("copies", [1, 10])
def test_a_call_that_repeats_still_names_the_matrix_that_fails(copies):
    a = on_card(A).repeat(copies, 1, 1)
    for place in [0, 1, 2, 3, len(a) - 1]:
        latite.inv(a)
        singular = a.clone()
        singular[place] = 0
        with pytest.raises(latite.LinAlgError) as caught:
            latite.inv(singular)
        assert caught.value.index == (place,)


def test_calls_that_repeat_behind_a_long_kernel_never_wait():
    inputs = [on_card(A * scale) for scale in range(1, 41)]
    for _ in range(2):
        kept = [latite.slogdet(own, check=False) for own in inputs]
    del kept
    latite.release_memory()
    torch.cuda._sleep(CYCLES)
    found = [latite.slogdet(own, check=False)[0].logabsdet for own in inputs]
    assert not torch.cuda.current_stream().query()
    for scale, own in enumerate(found, 1):
        np.testing.assert_allclose(own.cpu(), np.linalg.slogdet(A * scale)[1], rtol=1e-13)


@pytest.mark.skipif(not cupy, reason="needs CuPy")
def test_cupy_work_follows_streams_that_come_and_go():
    source = cupy.array(A)
    latite.inv(source), cupy.full_like(source, np.nan), torch.cuda._sleep(1)
    cupy.zeros_like(source)[...] = source
    for _ in range(3):
        with cupy.cuda.Stream(non_blocking=True) as stream:
            a = cupy.zeros_like(source)
            with torch.cuda.stream(torch.cuda.ExternalStream(stream.ptr)):
                torch.cuda._sleep(CYCLES)
            a[...] = source
            inverse, _ = latite.inv(a, check=False)
            del a
            cupy.full_like(source, np.nan)
            assert not stream.done
            np.testing.assert_allclose(inverse.get(), INVERSE, atol=1e-14)
        del stream, inverse
    latite.release_memory()


@pytest.mark.skipif(not jax, reason="needs JAX")
def test_jax_work_is_ordered_both_ways():
    source, busy = jax.numpy.array(A), jax.numpy.eye(8192)

    @jax.jit
    def slowly(values, busy):
        for _ in range(10):
            values = values * (busy @ (busy * values.ravel()[0]) != 0).mean() * 8192
        return values

    for _ in range(3):
        inverse = slowly(latite.inv(slowly(source, busy), check=False)[0], busy)
        # Its result is dropped while JAX has yet to read it, and this one may want that memory.
        other, _ = latite.inv(2 * source, check=False)
        np.testing.assert_allclose(inverse, INVERSE, atol=1e-14)
        np.testing.assert_allclose(other, INVERSE / 2, atol=1e-14)
