"""Derivatives on PyTorch's tensors, against finite differences."""

import itertools

import numpy as np
import pytest

import latite
from differentiable import CASES, SPECTRAL_LOSSES, SYSTEMS, adjoint, operand
from fixtures import CUDA, OPENCL, torch

pytestmark = pytest.mark.skipif(not torch, reason="needs PyTorch")
each_field = pytest.mark.parametrize("dtype", ["float64", "complex128"])


@pytest.fixture(params=["cpu", "cuda"][: 1 + len(CUDA)])
def make(request):
    """Makes tensors that need a gradient."""
    random = np.random.default_rng(1)
    torch.manual_seed(1)
    return lambda dtype, *shape: torch.tensor(
        operand(random, shape, dtype), device=request.param, requires_grad=True
    )


def loss_of(function):
    def loss(*operands):
        results = function(*operands)
        parts = results if isinstance(results, tuple) else (results,)
        return sum(abs(own + 1j).square().sum() for own in parts)

    return loss


@each_field
@pytest.mark.parametrize("name", CASES)
def test_both_modes_agree_with_differences_to_second_order(make, dtype, name):
    function, all_shapes = CASES[name]
    for shapes in all_shapes:
        inputs = [make(dtype, *shape) for shape in shapes]
        assert torch.autograd.gradcheck(function, inputs, check_forward_ad=True, fast_mode=True)
        assert torch.autograd.gradgradcheck(
            function, inputs, check_fwd_over_rev=True, fast_mode=True
        )
        with torch.no_grad():
            expected = function(*inputs)
        torch.testing.assert_close(function(*inputs), expected)


@pytest.mark.parametrize("name", CASES)
def test_the_transforms_of_torch_func_agree_with_autograd(make, name):
    function, [shapes, *_] = CASES[name]
    first, *others = (make("float64", *shape).detach() for shape in shapes)
    func = torch.func

    def loss(a):
        return loss_of(function)(a, *others)

    def along(scale):
        return loss(first * (1 + scale * first.cos()))

    scale = first.new_tensor(0.01)
    expected = torch.autograd.functional.hessian(along, scale)
    for outer in (func.jacfwd, func.jacrev):
        for inner in (func.jacfwd, func.jacrev):
            torch.testing.assert_close(outer(inner(along))(scale), expected)

    stack = torch.stack([first, 2 * first], dim=1).requires_grad_()
    (expected,) = torch.autograd.grad(sum(map(loss, stack.unbind(1))), stack)
    torch.testing.assert_close(func.vmap(func.grad(loss), 1, 1)(stack), expected)
    torch.testing.assert_close(func.grad(lambda a: func.vmap(loss, 1)(a).sum())(stack), expected)
    torch.testing.assert_close(
        torch.autograd.grad(func.vmap(loss, 1)(stack).sum(), stack)[0], expected
    )
    torch.testing.assert_close(func.vjp(loss, first)[1](scale / scale)[0], expected[:, 0])


@each_field
def test_that_of_cholesky_has_the_hermitian_part_of_pytorchs(make, dtype):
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


@pytest.mark.parametrize(
    ("device", "dtype", "order"),
    [
        *itertools.product(["cpu"], ["float64", "complex128"], [130, 700]),
        *itertools.product(OPENCL, ["complex128"], [300]),
    ],
)
def test_that_of_a_large_cholesky_factor_is_pytorchs(make, device, dtype, order):
    p, weights = make(dtype, order, order), make(dtype, order, order).detach().cos()

    def derivatives(cholesky):
        factor, tangent = torch.func.jvp(lambda p: cholesky(p @ p.mH), (p,), (weights,))
        return tangent, torch.autograd.grad((factor * weights).real.sum(), p)[0]

    with latite.using(device):
        torch.testing.assert_close(derivatives(latite.cholesky), derivatives(torch.linalg.cholesky))


@each_field
def test_equal_values_give_the_gradient_of_a_loss_that_needs_no_basis(make, dtype):
    q = torch.linalg.qr(make(dtype, 4, 4).detach()).Q
    weights = make(dtype, 4, 4).detach()

    def projector(a):
        vectors = latite.eigh(a).eigenvectors[:, :2]
        return (vectors @ adjoint(vectors) * weights).real.sum()

    def polar(a):
        u, _, vh = latite.svd(a)
        return (u @ vh * weights).real.sum()

    for values in ([1, 1, 3, 3], [1, 1, 1 + 1e-1, 3]):
        for basis in (q, torch.eye(4).to(q)):
            a = (basis * q.new_tensor(values) @ basis.mH).requires_grad_()
            for loss in (projector, polar, lambda a: latite.pinv(a, rtol=1e-6)):
                assert torch.autograd.gradcheck(loss, a, check_forward_ad=True, fast_mode=True)
    zeros = torch.zeros_like(q, requires_grad=True)
    for loss in (projector, polar, loss_of(latite.svdvals), loss_of(latite.eigvalsh)):
        assert torch.autograd.grad(loss(zeros), zeros)[0].isfinite().all()


@pytest.mark.parametrize("name", SPECTRAL_LOSSES)
def test_close_and_graded_values_keep_the_gradient_accurate(make, name):
    loss, a, exact, tolerance = SPECTRAL_LOSSES[name]
    a = torch.tensor(a, device=make("float64").device)
    np.testing.assert_allclose(
        torch.func.grad(loss)(a).cpu(), exact, 0, tolerance * abs(exact).max()
    )
    if "close" not in name:
        slope = torch.func.jvp(loss, (a,), (torch.tensor(exact).to(a),))[1].item()
        assert slope == pytest.approx(np.square(exact).sum(), tolerance)


@pytest.mark.parametrize("scale", [1e-30, 1e30])
def test_the_svd_has_a_gradient_where_squares_would_leave_the_range(make, scale):
    a, weights = make("float64", 4, 3).detach().float(), make("float64", 4, 3).detach().float()

    def polar(a):
        u, _, vh = latite.svd(a, full_matrices=False)
        return (u @ vh * weights).sum()

    gradient = torch.func.grad(polar)
    torch.testing.assert_close(gradient(a * scale) * scale, gradient(a))


@each_field
def test_a_singular_matrix_has_its_cofactors_as_the_gradient_of_its_determinant(make, dtype):
    singular = [[[1, 2, 3], [2, 4, 6], [1, 0, 1]], [[0, 1, 2], [0, 3, 1], [0, 1, 1]], [[1] * 3] * 3]
    for values in [*singular, [[0]], [[0, 0], [0, 0]]]:
        a = make(dtype).new_tensor(values).requires_grad_()
        assert torch.autograd.gradcheck(latite.det, a, check_forward_ad=True)


@pytest.mark.parametrize(("large", "small"), [(1e8, 1), (1e4, 1e-8), (1e-10, 1e-10)])
def test_a_badly_scaled_singular_matrix_has_its_cofactors_too(make, large, small):
    a = make("float64").new_tensor([large, small, 0]).float().diag()
    gradient = torch.func.grad(latite.det)(a) / (large * small)
    torch.testing.assert_close(gradient, a.new_tensor([0, 0, 1]).diag())


@pytest.mark.parametrize("name", ["pinv", "eigvals", "lu_factor", "qr_factor", "svd"])
def test_a_backward_pass_may_run_in_inference_mode_or_under_hooks(make, name):
    a, loss = make("float64", 3, 3), loss_of(CASES[name][0])
    expected = torch.autograd.grad(loss(a), a)
    for context in (torch.inference_mode, torch.autograd.graph.save_on_cpu):
        result = loss(a)
        with context():
            torch.testing.assert_close(torch.autograd.grad(result, a), expected)


def test_the_backward_pass_factors_nothing(make, monkeypatch):
    a, b = make("float64", 4, 4), make("float64", 4)
    outputs = [latite.solve(a, b), latite.inv(a), latite.slogdet(a)[1], latite.cholesky(a)]
    outputs += [latite.svdvals(a), latite.eigvalsh(a)]
    seen, run = set(), latite._native.run
    monkeypatch.setattr(
        latite._native, "run", lambda name, *rest: seen.add(name) or run(name, *rest)
    )
    sum(output.sum() for output in outputs).backward()
    assert seen == {"lu_solve", "lu_inv", "matmul", "cholesky_vjp"}


def test_every_operation_that_a_function_runs_has_a_derivative():
    from latite._derivatives import COMPOSITES, RULES

    only_under_others = {"cho_inv", "lu_det", "lu_inv", "lu_slogdet"}
    only_under_others |= {"hessenberg_factor", "qr_fit", "qr_multiply", "qr_q"}
    assert set(latite._native.routines()) - {*RULES, *COMPOSITES} == only_under_others


def test_an_input_that_no_derivative_reads_may_be_overwritten(make):
    p = make("float64", 3, 3)
    for function in (latite.cholesky, latite.inv, latite.eigvalsh, latite.svdvals):
        a = p.clone()
        result = function(a)
        a.zero_()
        gradients = (torch.autograd.grad(own.sum(), p) for own in (result, function(p)))
        torch.testing.assert_close(*gradients)


def test_a_gradient_that_is_known_to_be_zero_flows_back(make):
    a = make("float64", 3, 3)
    for call in [
        *SYSTEMS.values(),
        *(lambda a, _, one=one: one(a) for one in (latite.inv, latite.cholesky, latite.pinv)),
    ]:
        assert not torch.autograd.grad(torch.sgn(call(a, a)).sum(), a)[0].any()


def test_empty_matrices_have_empty_gradients(make):
    functions = [latite.inv, latite.det, latite.cholesky, latite.eigh, latite.eig, latite.slogdet]
    for shape in [(0, 0), (0, 2, 2), (3, 0), (0, 3)]:
        a = make("float64", *shape)
        oblong = [latite.svd, latite.qr, latite.pinv, latite.qr_factor]
        oblong.append(lambda a: latite.matmul(a, a.mT))
        for function in oblong + functions * (shape[-1] == shape[-2]):
            assert torch.autograd.grad(loss_of(function)(a), a)[0].shape == shape


def test_a_failure_is_reported_on_the_way_to_a_gradient(make):
    a = make("float64", 2, 3, 3) * make("float64", 2, 1, 1).new_tensor([1, 0])[:, None, None]
    for call in (latite.inv, latite.cholesky, lambda a, **options: latite.solve(a, a, **options)):
        with pytest.raises(latite.LinAlgError, match=r"matrix \[1\]"):
            call(a)
        assert call(a, check=False)[1].tolist() == [0, 1]
    with pytest.raises(latite.LinAlgError, match="A is 3×2"):
        latite.solve(a[..., :2], a)
    assert latite.matrix_rank(a).tolist() == [3, 0]
