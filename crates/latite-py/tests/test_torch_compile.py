"""Latite's functions in PyTorch's traced, compiled and mapped programs."""

import subprocess
import sys

import numpy as np
import pytest

import latite
from differentiable import CASES, operand
from fixtures import CUDA, torch

pytestmark = pytest.mark.skipif(not torch, reason="needs PyTorch")


@pytest.fixture(params=["cpu", "cuda"][: 1 + len(CUDA)])
def make(request):
    random = np.random.default_rng(1)
    torch.compiler.reset()
    return lambda *shape: torch.tensor(operand(random, shape, "float64"), device=request.param)


def with_gradients(function, *operands):
    inputs = [own.clone().requires_grad_() for own in operands]
    results = function(*inputs)
    parts = results if isinstance(results, tuple) else (results,)
    return results, torch.autograd.grad(sum(abs(own + 1).square().sum() for own in parts), inputs)


def likelihood(kernel, y):
    factor = latite.cholesky(kernel)
    return y @ latite.cho_solve((factor, True), y) + 2 * latite.diagonal(factor).log().sum()


@pytest.mark.parametrize("name", CASES)
def test_each_function_is_one_graph_with_its_gradient(make, name):
    function, [shapes, *_] = CASES[name]
    operands = [make(*shape) for shape in shapes]
    compiled = torch.compile(function, fullgraph=True, backend="aot_eager")
    torch.testing.assert_close(*(with_gradients(own, *operands) for own in (compiled, function)))


def test_inductor_compiles_a_step_for_any_size(make):
    compiled = torch.compile(likelihood, fullgraph=True, dynamic=True)
    for order, stance in [(12, "default"), (13, "fail_on_recompile"), (40, "fail_on_recompile")]:
        kernel, y = make(order, order), make(order)
        with torch.compiler.set_stance(stance):
            got = with_gradients(compiled, kernel, y)
        torch.testing.assert_close(got, with_gradients(likelihood, kernel, y))


@pytest.mark.parametrize("shape", [(7, 3), (3, 7), (7, 7)])
def test_symbolic_shapes_give_the_shapes_of_a_real_call(make, shape):
    from torch.fx.experimental.proxy_tensor import make_fx

    def calls(a, b):
        square = a @ a.mT
        return [
            latite.svd(a),
            latite.svd(a, False),
            latite.qr(a),
            latite.lstsq(a, b, check=False),
            latite.pinv(a),
            latite.matmul(a.mT, b),
            latite.lu_solve(latite.lu_factor(square, check=False)[0], b),
        ]

    def record(a, b):
        results = torch.utils._pytree.tree_leaves(calls(a, b))
        shapes.append([tuple(map(int, own.shape)) for own in results])

    a, b, shapes = make(9, 1, *shape), make(11, shape[0], 13), []
    make_fx(record, tracing_mode="symbolic")(a, b)
    record(a, b)
    assert shapes[0] == shapes[1]


def test_a_compiled_call_has_its_statuses_its_errors_and_its_lists(make):
    a = make(2, 3, 3)
    a[1] = 0

    def compiled(function):
        return torch.compile(function, fullgraph=True, backend="aot_eager")

    assert compiled(lambda a: latite.inv(a, check=False)[1])(a).tolist() == [0, 1]
    assert compiled(latite.matrix_rank)(a).tolist() == [3, 0]
    with pytest.raises(torch.linalg.LinAlgError, match=r"matrix \[1\] is singular"):
        compiled(latite.inv)(a)
    with pytest.raises(torch.linalg.LinAlgError, match="not positive definite"):
        torch.compile(lambda a: (latite.cholesky(a), a + 1)[1], fullgraph=True)(a)
    ragged, b = [make(2, 2), make(3, 3)], [make(2), make(3)]
    torch.testing.assert_close(compiled(latite.solve)(ragged, b), latite.solve(ragged, b))
    torch.testing.assert_close(
        compiled(latite.solve)(a[0], [1, 2, 3]), latite.solve(a[0], [1, 2, 3])
    )
    torch.testing.assert_close(compiled(latite.lstsq)(make(4, 2), make(4))[1].shape, (1,))
    gradient = torch.func.vmap(torch.func.grad(likelihood), (None, 0))
    torch.testing.assert_close(compiled(gradient)(a[0], a[0]), gradient(a[0], a[0]))


def test_a_fresh_process_compiles_its_first_call_once():
    program = """
import latite, torch
compiled = torch.compile(lambda a: latite.norm(latite.inv(a)), fullgraph=True, backend="aot_eager")
compiled(torch.eye(4))
latite.det(torch.eye(2)), latite.det([[1.0]])
with torch.compiler.set_stance("fail_on_recompile"):
    print(compiled(torch.eye(4) / 2).item())
"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "4.0\n"


@pytest.mark.parametrize("strict", [False, True])
def test_an_exported_program_keeps_its_gradient_and_takes_any_batch(make, strict):
    class Model(torch.nn.Module):
        def forward(self, a, b):
            return latite.solve(a, b).sum(-1) + latite.svdvals(a)[..., 0] + latite.slogdet(a)[1]

    free = {"a": {0: torch.export.Dim("batch")}, "b": None}
    program = torch.export.export(
        Model(), (make(2, 3, 3), make(3)), dynamic_shapes=free, strict=strict
    )
    a, b = make(5, 3, 3), make(3)
    torch.testing.assert_close(
        with_gradients(program.module(), a, b), with_gradients(Model(), a, b)
    )


def test_a_saved_program_loads_in_another_process(tmp_path):
    class Model(torch.nn.Module):
        def forward(self, a):
            return latite.cholesky(a, upper=True)

    torch.export.save(torch.export.export(Model(), (torch.eye(1),)), tmp_path / "model.pt2")
    program = "import latite.torch, sys, torch; "
    program += "print(torch.export.load(sys.argv[1]).module()(torch.tensor([[9.0]])).item())"
    command = [sys.executable, "-c", program, tmp_path / "model.pt2"]
    assert subprocess.check_output(command, text=True) == "3.0\n"


def test_the_operators_are_registered_as_pytorch_expects(make):
    import latite.torch  # noqa: F401

    a = make(2, 3, 3).requires_grad_()
    calls = torch.ops.latite
    torch.library.opcheck(calls.call_and_wait, ("solve", "", [a, make(3, 1)], True))
    torch.library.opcheck(calls.call, ("cholesky", "upper=1", [a], False))


def test_any_operands_may_be_mapped_along_any_axes(make):
    a, b = make(4, 2, 3, 3), make(4, 5, 1, 3, 2)
    lu, pivots = latite.lu_factor(a)
    calls = [
        (lambda a, b: latite.solve(a, b, check=False), [a, b]),
        (lambda a, b: latite.lstsq(a, b, check=False), [a, b]),
        (lambda a, b: latite.matmul(b[0, 0, :, 0], a), [a, b]),
        (lambda lu, pivots, b: latite.lu_solve((lu, pivots), b), [lu, pivots, b]),
    ]
    for function, operands in calls:
        for chosen in range(1, 2 ** len(operands)):
            axes = tuple(1 if chosen >> place & 1 else None for place in range(len(operands)))
            pairs = list(zip(operands, axes, strict=True))
            given = [own.movedim(0, 1) if axis else own[0] for own, axis in pairs]
            each = [function(*(own[at if axis else 0] for own, axis in pairs)) for at in range(4)]
            expected = torch.utils._pytree.tree_map(lambda *own: torch.stack(own), *each)
            torch.testing.assert_close(torch.vmap(function, axes)(*given), expected)


def test_a_trace_records_a_call_and_a_meta_tensor_gives_its_shape():
    from torch.fx.experimental.proxy_tensor import make_fx

    eye = torch.eye(2)
    for options in ({}, {"pre_dispatch": True}, {"tracing_mode": "symbolic"}):
        traced = make_fx(lambda a: latite.inv(a), **options)(eye)
        assert torch.equal(traced(eye / 2), 2 * eye)
    assert torch.equal(torch.func.functionalize(latite.inv)(eye / 2), 2 * eye)
    assert latite.svd(torch.empty(7, 5, 2, device="meta")).Vh.shape == (7, 2, 2)
    if hasattr(torch.jit, "trace"):
        with pytest.raises(TypeError, match=r"use torch\.export"):
            torch.jit.trace(lambda a: latite.inv(a), eye)
    with pytest.raises(ValueError, match="traced ones"):
        torch.vmap(latite.matmul)(*[eye.long()[None]] * 2)
