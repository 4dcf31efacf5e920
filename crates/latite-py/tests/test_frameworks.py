"""What is particular to PyTorch and to JAX."""

import numpy as np
import pytest

import latite
from fixtures import CUDA, jax, torch

needs_torch = pytest.mark.skipif(not torch, reason="needs PyTorch")
needs_jax = pytest.mark.skipif(not jax, reason="needs JAX")


@pytest.fixture(params=["cpu", "cuda"][: 1 + len(CUDA)])
def make(request):
    """Makes tensors that need a gradient, and are regular if they are square."""
    torch.manual_seed(1)

    def make(dtype, *shape):
        values = torch.rand(shape, dtype=getattr(torch, dtype), device=request.param)
        if len(shape) > 1 and shape[-1] == shape[-2]:
            values += 4 * torch.eye(shape[-1], device=request.param)
        return values.requires_grad_()

    return make


def real_diagonal(a):
    """A Cholesky factor has one."""
    return a - 1j * a.imag.tril().triu() if a.is_complex() else a


SYSTEMS = {
    "solve": latite.solve,
    "unchecked": lambda a, b: latite.solve(a, b, check=False)[0],
    "matmul": latite.matmul,
    "lower cho_solve": lambda a, b: latite.cho_solve((real_diagonal(a), True), b),
    "upper cho_solve": lambda a, b: latite.cho_solve(latite.cho_factor(a), b),
    "upper": latite.solve_triangular,
    "unit adjoint": lambda a, b: latite.solve_triangular(a, b, "C", True, True),
    "transposed": lambda a, b: latite.solve_triangular(a, b, "T", check=False)[0],
}
SINGLES = {
    "inv": latite.inv,
    "slogdet": lambda a: tuple(latite.slogdet(a)),
    "unchecked slogdet": lambda a: latite.slogdet(a.mH, check=False)[0].logabsdet,
    "cholesky": latite.cholesky,
    "upper cholesky": lambda a: latite.cholesky(a, upper=True, check=False)[0],
}


def assert_differentiable(function, *inputs):
    assert torch.autograd.gradcheck(function, inputs, fast_mode=inputs[0].is_cuda)
    assert torch.autograd.gradgradcheck(function, inputs, fast_mode=True)
    with torch.no_grad():
        expected = function(*inputs)
    torch.testing.assert_close(function(*inputs), expected)


@needs_torch
@pytest.mark.parametrize("dtype", ["float64", "complex128"])
class TestGradients:
    @pytest.mark.parametrize("name", SYSTEMS)
    def test_of_a_system(self, make, dtype, name):
        shapes = [((), (3, 2)), ((2,), (3,)), ((1,), (2, 3, 1)), ((2, 1), (2, 3, 1))]
        for batch, b in shapes:
            assert_differentiable(SYSTEMS[name], make(dtype, *batch, 3, 3), make(dtype, *b))

    @pytest.mark.parametrize("name", SINGLES)
    def test_of_one_matrix(self, make, dtype, name):
        for batch in [(), (2, 1)]:
            assert_differentiable(SINGLES[name], make(dtype, *batch, 3, 3))

    def test_of_a_product_with_vectors(self, make, dtype):
        for a, b in [((3,), (3,)), ((3,), (2, 3, 4)), ((2, 4, 3), (3, 2)), ((0, 3), (3, 2))]:
            assert_differentiable(latite.matmul, make(dtype, *a), make(dtype, *b))

    def test_of_cholesky_has_the_hermitian_part_of_pytorchs(self, make, dtype):
        p = make(dtype, 3, 3)
        with torch.no_grad():
            p += p.mH.clone()
        weights, eye = make(dtype, 3, 3).detach(), torch.eye(3, device=p.device)

        def gradients(matrix_of):
            factors = (own(matrix_of(p)) for own in (latite.cholesky, torch.linalg.cholesky))
            return [torch.autograd.grad((own * weights).real.sum(), p)[0] for own in factors]

        for as_it_is in (lambda p: p, lambda p: p + 1e-6 * eye):
            ours, theirs = gradients(as_it_is)
            assert (ours.triu(1).any(), theirs.triu(1).any()) == (False, True)
            torch.testing.assert_close(ours + ours.mH, theirs + theirs.mH)
        for hermitian in (lambda p: p @ p.mH, lambda p: (p + p.mH) / 2):
            torch.testing.assert_close(*gradients(hermitian))


@needs_torch
def test_the_backward_pass_factors_nothing(make, monkeypatch):
    a, b = make("float64", 4, 4), make("float64", 4)
    outputs = [latite.solve(a, b), latite.inv(a), latite.slogdet(a)[1], latite.cholesky(a)]
    seen, run = set(), latite._native.run
    monkeypatch.setattr(
        latite._native, "run", lambda name, *rest: seen.add(name) or run(name, *rest)
    )
    sum(output.sum() for output in outputs).backward()
    assert seen == {"lu_solve", "lu_inv", "matmul", "solve_triangular"}


@needs_torch
def test_a_gradient_that_is_known_to_be_zero_flows_back(make):
    a = make("float64", 3, 3)
    for call in [
        *SYSTEMS.values(),
        *(lambda a, _, one=one: one(a) for one in (latite.inv, latite.cholesky)),
    ]:
        assert not torch.autograd.grad(torch.sgn(call(a, a)).sum(), a)[0].any()


@needs_torch
def test_no_function_drops_a_gradient(make):
    a = make("float64", 3, 3)
    lu, qr = latite.lu_factor(a.detach()), latite.qr_factor(a.detach())
    names = ("det", "qr", "pinv", "eigh", "eigvalsh", "eig", "eigvals", "svd", "svdvals")
    calls = [getattr(latite, name) for name in (*names, "lu_factor", "qr_factor")]
    calls += [lambda b: latite.lstsq(a.detach(), b), lambda b: latite.lu_solve(lu, b)]
    for call in [*calls, lambda b: latite.qr_solve(qr, b)]:
        with pytest.raises(NotImplementedError, match="has no gradient"):
            call(a)
        with torch.no_grad():
            call(a)
    with torch.autograd.forward_ad.dual_level(), pytest.raises(NotImplementedError):
        latite.inv(torch.autograd.forward_ad.make_dual(a.detach(), a.detach()))


@needs_torch
def test_a_failure_is_reported_on_the_way_to_a_gradient(make):
    a = make("float64", 2, 3, 3) * make("float64", 2, 1, 1).new_tensor([1, 0])[:, None, None]
    for call in (latite.inv, latite.cholesky, lambda a, **options: latite.solve(a, a, **options)):
        with pytest.raises(latite.LinAlgError, match=r"matrix \[1\]"):
            call(a)
        assert call(a, check=False)[1].tolist() == [0, 1]


@needs_torch
def test_lazy_views_stand_for_their_values(make):
    a = make("complex128", 3, 3).detach()
    for view in (a.mH, a.conj().imag, a.conj().expand(2, 1, 3, 3), torch.nn.Parameter(a, False)):
        plain = view.resolve_conj().resolve_neg()
        torch.testing.assert_close(
            latite.solve(view, a[:2, :, None]),
            torch.linalg.solve(plain.to(a.dtype), a[:2, :, None]),
        )
        torch.testing.assert_close(latite.eigvalsh(view), torch.linalg.eigvalsh(plain))
    halves = a.real.bfloat16()
    torch.testing.assert_close(latite.matmul(halves, halves), halves @ halves)
    torch.testing.assert_close(
        latite.matmul(halves, halves.half()), halves.float() @ halves.float()
    )


@needs_torch
def test_results_are_as_pytorchs_own_would_be(make):
    class Tagged(torch.Tensor):
        pass

    a = make("float32", 2, 3, 3).detach()
    inverse, tagged = latite.inv(a), latite.inv(a.as_subclass(Tagged))
    assert (type(inverse), type(tagged), inverse.device) == (torch.Tensor, Tagged, a.device)
    assert torch.equal(tagged, inverse)
    assert torch.equal(torch.compile(latite.inv, backend="eager")(a), inverse)
    assert (inverse.stride(), latite.inv(a[:, :0, :0]).stride()) == ((9, 3, 1), (1, 1, 1))
    assert inverse.resize_(99).shape == (99,)
    with torch.inference_mode():
        assert latite.inv(a).is_inference()


@needs_torch
def test_tensors_without_plain_memory_and_mixed_libraries_are_refused():
    from torch.fx.experimental.proxy_tensor import make_fx

    eye = torch.eye(2)
    for odd in (eye.to_sparse(), eye.to("meta")):
        with pytest.raises(TypeError, match="needs a tensor's memory"):
            latite.inv(odd)
    with pytest.raises(TypeError, match="needs a tensor's memory"):
        torch.vmap(latite.inv)(eye[None])
    for trace in (torch.jit.trace, lambda call, a: make_fx(call)(a)):
        with pytest.raises(TypeError, match="cannot be traced"):
            trace(lambda a: latite.inv(a), eye)
    with pytest.raises(TypeError, match="two libraries"):
        latite.solve(np.eye(2), eye)


@needs_jax
def test_jax_keeps_its_precision_and_refuses_tracing():
    with jax.enable_x64(False):
        x = latite.solve(jax.numpy.array([[0, 1], [2, 0]]), np.array([3.0, 8.0]))
        assert (x.dtype, x.tolist()) == (np.float32, [4, 3])
    for transform in (jax.jit, jax.grad, jax.vmap):
        with pytest.raises(TypeError, match=r"under jax\.jit"):
            transform(latite.det)(jax.numpy.ones((2, 2, 2)))


@needs_jax
def test_jax_without_64_bits_rounds_and_wraps_no_integer():
    with jax.enable_x64(False):
        a = jax.numpy.array([[4095]])
        assert latite.matmul(a, a).tolist() == [[4095**2]]
        with pytest.raises(ValueError, match=r"in float32.*2\*\*24"):
            latite.matmul(a + 2, a + 2)
        with pytest.raises(ValueError, match="do not fit"):
            latite.matmul(a, np.array([[2**32 + 1]]))


@needs_jax
def test_each_jax_result_has_memory_of_its_own():
    eye = jax.numpy.eye(1)
    results = [(latite.det(eye * n), latite.inv(eye / n)) for n in (1.0, 2.0, 4.0)]
    assert [(float(det), float(inverse[0, 0])) for det, inverse in results] == [
        (1, 1),
        (2, 2),
        (4, 4),
    ]
    assert not jax.numpy.zeros(()) + jax.numpy.zeros((1, 1))
