"""What is particular to PyTorch and to JAX."""

import itertools

import numpy as np
import pytest

import latite
from fixtures import CUDA, jax, torch
from latite._libraries.signatures import SIGNATURES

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
@pytest.mark.parametrize("order", [3, 70])
@pytest.mark.parametrize("name", latite._native.routines())
def test_any_operand_of_any_operation_may_be_a_conjugated_view(make, name, order):
    def operand(given):
        if given.is_integer:
            return torch.arange(order, device=make("float64").device)
        return make("complex128", *[order] * given.max_ndim).detach() / order

    def results(operands):
        # The phases of eigenvectors and singular vectors are free.
        is_spectral = name in ("eig", "eigh", "cho_eigh", "svd")
        return [own.abs() if is_spectral else own for own in TORCH.run(name, {}, operands, None)]

    from latite._libraries.torch import TORCH

    plain = [
        own + torch.eye(order).to(own) if own.ndim == 2 else own
        for own in map(operand, SIGNATURES[name].inputs)
    ]
    views = [(own, own.conj().resolve_conj().conj()) for own in plain]
    for operands in itertools.product(*views):
        torch.testing.assert_close(results(operands), results(plain))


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
def test_sparse_tensors_and_mixed_libraries_are_refused():
    eye = torch.eye(2)
    with pytest.raises(TypeError, match="needs a tensor's memory"):
        latite.inv(eye.to_sparse())
    with pytest.raises(TypeError, match="two libraries"):
        latite.solve(np.eye(2), eye)


@needs_jax
def test_jax_keeps_its_precision():
    with jax.enable_x64(False):
        x = latite.solve(jax.numpy.array([[0, 1], [2, 0]]), np.array([3.0, 8.0]))
        assert (x.dtype, x.tolist()) == (np.float32, [4, 3])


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
