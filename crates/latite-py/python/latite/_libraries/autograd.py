"""Gradients for PyTorch, from the factors of the forward pass.

Each backward pass is made of these same functions, so it can be differentiated in turn. LU's
factors go along as constants: it is A that they stand for, and A that gets the gradient.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.autograd import Function

from .._errors import LinAlgError, renumbered
from .base import Results, by_matrix
from .signatures import SIGNATURES, Options
from .torch import TORCH, compute

_PLAIN, _TRANSPOSE, _ADJOINT = range(3)
Factors = tuple[Tensor, Tensor]


def _unchecked(routine: str, *tensors: Tensor, **options: float) -> Tensor:
    """The first result of a call that does not wait, and that may be differentiated again."""
    # A gradient that is known to be zero may have no memory.
    stored = [tensor.clone() if tensor._is_zerotensor() else tensor for tensor in tensors]
    result: Tensor = TORCH.run(routine, options, stored, False)[0]
    return result


def _product(a: Tensor, b: Tensor) -> Tensor:
    return _unchecked("matmul", a, b)


def _outer(left: Tensor, right: Tensor, like: Tensor) -> Tensor:
    """left·rightᴴ, summed over the axes along which `like` was broadcast."""
    if like.shape[:-2].numel() == 1 and left.shape[:-2] == right.shape[:-2]:
        # The sum is one product, and needs no matrix for each term.
        columns = left.shape[:-2].numel() * left.shape[-1]
        left, right = (own.movedim(-2, 0).reshape(own.shape[-2], columns) for own in (left, right))
        return _product(left, right.mH).reshape(like.shape)
    return _product(left, right.mH).sum_to_size(like.shape)


class _Product(Function):
    @staticmethod
    def forward(ctx: Any, a: Tensor, b: Tensor) -> Tensor:
        ctx.save_for_backward(a, b)
        return _product(a, b)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Any:
        (a, b), (wants_a, wants_b) = ctx.saved_tensors, ctx.needs_input_grad
        return (
            _outer(grad, b, a) if wants_a else None,
            _outer(a.mH, grad.mH, b) if wants_b else None,
        )


class _Solve(Function):
    @staticmethod
    def forward(ctx: Any, a: Tensor, b: Tensor, factors: Factors, is_adjoint: bool) -> Tensor:
        x = _unchecked("lu_solve", *factors, b, trans=_ADJOINT * is_adjoint)
        ctx.save_for_backward(a, x, *factors)
        ctx.is_adjoint, ctx.b_shape = is_adjoint, b.shape
        return x

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Any:
        a, x, *factors = ctx.saved_tensors
        y = _Solve.apply(a, grad, tuple(factors), not ctx.is_adjoint)
        left, right = (x, y) if ctx.is_adjoint else (y, x)
        of_a = -_outer(left, right, a) if ctx.needs_input_grad[0] else None
        return of_a, y.sum_to_size(ctx.b_shape), None, None


class _Inverse(Function):
    @staticmethod
    def forward(ctx: Any, a: Tensor, factors: Factors) -> Tensor:
        inverse = _unchecked("lu_inv", *factors)
        ctx.save_for_backward(inverse)
        return inverse

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Any:
        (inverse,) = ctx.saved_tensors
        return -_product(_product(inverse.mH, grad), inverse.mH), None


class _LogDeterminant(Function):
    @staticmethod
    def forward(ctx: Any, a: Tensor, factors: Factors, check: bool) -> Any:
        sign, logarithm, *statuses = compute("lu_slogdet", {}, factors, check)
        ctx.save_for_backward(a, sign, *factors)
        return sign, logarithm, *statuses

    @staticmethod
    def backward(ctx: Any, of_sign: Tensor, weight: Tensor, *_: Any) -> Any:
        a, sign, *factors = ctx.saved_tensors
        if a.is_complex():
            weight = weight + 1j * (of_sign * sign.conj()).imag
        return weight[..., None, None] * _Inverse.apply(a, tuple(factors)).mH, None, None


class _Cholesky(Function):
    """The lower factor. Only the lower triangle is read, so only that has a gradient."""

    @staticmethod
    def forward(ctx: Any, a: Tensor, check: bool) -> Any:
        results = compute("cholesky", {}, (a,), check)
        ctx.save_for_backward(results[0])
        return results

    @staticmethod
    def backward(ctx: Any, grad: Tensor, *_: Any) -> Any:
        (factor,) = ctx.saved_tensors
        # L⁻ᴴ·(Φ + Φᴴ)·L⁻¹, where Φ is the lower triangle of Lᴴ·grad with half of its diagonal.
        half = _lower_half(_product(factor.mH, grad))
        whole = half + half.mH
        for _side in range(2):
            whole = _unchecked("solve_triangular", factor, whole, trans=_ADJOINT).mH
        return _lower_half(whole), None


def _lower_half(a: Tensor) -> Tensor:
    return (a.tril() + a.tril(-1)) / 2


class _TriangularSolve(Function):
    @staticmethod
    def forward(ctx: Any, a: Tensor, b: Tensor, is_upper: bool, is_unit: bool, check: bool) -> Any:
        ctx.options, ctx.b_shape = {"upper": is_upper, "unit_diagonal": is_unit}, b.shape
        results = compute("solve_triangular", ctx.options, (a, b), check)
        ctx.save_for_backward(a, results[0])
        return results

    @staticmethod
    def backward(ctx: Any, grad: Tensor, *_: Any) -> Any:
        (a, x), of_a = ctx.saved_tensors, None
        y = _unchecked("solve_triangular", a, grad, trans=_ADJOINT, **ctx.options)
        if ctx.needs_input_grad[0]:
            whole, skipped = -_outer(y, x, a), int(ctx.options["unit_diagonal"])
            of_a = whole.triu(skipped) if ctx.options["upper"] else whole.tril(-skipped)
        return of_a, y.sum_to_size(ctx.b_shape), None, None, None


class _CholeskySolve(Function):
    """A solve with a lower Cholesky factor."""

    @staticmethod
    def forward(ctx: Any, factor: Tensor, b: Tensor, check: bool) -> Any:
        results = compute("cho_solve", {}, (factor, b), check)
        ctx.save_for_backward(factor, results[0])
        ctx.b_shape = b.shape
        return results

    @staticmethod
    def backward(ctx: Any, grad: Tensor, *_: Any) -> Any:
        (factor, x), of_factor = ctx.saved_tensors, None
        y = _unchecked("cho_solve", factor, grad)
        if ctx.needs_input_grad[0]:
            half = _outer(y, x, factor)
            of_factor = -_product(half + half.mH, factor.tril()).tril()
        return of_factor, y.sum_to_size(ctx.b_shape), None


def _factor(a: Tensor, check: bool) -> tuple[Factors, list[Tensor]]:
    lu, pivots, *statuses = compute("lu_factor", {}, (a,), check)
    return (lu, pivots), statuses


Rule = Callable[..., Sequence[Tensor]]
_RULES: dict[str, Rule] = {}


def _rule(rule: Rule) -> Rule:
    """Makes a function the differentiable form of the operation whose name it has."""
    _RULES[rule.__name__] = rule
    return rule


@_rule
def solve(a: Tensor, b: Tensor, check: bool) -> Any:
    factors, statuses = _factor(a, check)
    return _Solve.apply(a, b, factors, False), *statuses


@_rule
def inv(a: Tensor, check: bool) -> Any:
    factors, statuses = _factor(a, check)
    return _Inverse.apply(a, factors), *statuses


@_rule
def slogdet(a: Tensor, check: bool) -> Any:
    return _LogDeterminant.apply(a, _factor(a, False)[0], check)


@_rule
def cholesky(a: Tensor, check: bool, upper: bool) -> Any:
    factor, *statuses = _Cholesky.apply(a.mH if upper else a, check)
    return factor.mH.resolve_conj() if upper else factor, *statuses


@_rule
def cho_solve(factor: Tensor, b: Tensor, check: bool, upper: bool = False) -> Any:
    return _CholeskySolve.apply(factor.mH if upper else factor, b, check)


@_rule
def solve_triangular(
    a: Tensor, b: Tensor, check: bool, trans: int, upper: bool = False, unit_diagonal: bool = False
) -> Any:
    if trans != _PLAIN:
        a, upper = a.mT if trans == _TRANSPOSE else a.mH, not upper
    return _TriangularSolve.apply(a, b, upper, unit_diagonal, check)


@_rule
def matmul(a: Tensor, b: Tensor, check: bool) -> Any:
    return (_Product.apply(a[None], b).squeeze(-2) if a.ndim == 1 else _Product.apply(a, b),)


def differentiate(routine: str, options: Options, operands: Sequence[Any], check: bool) -> Results:
    """Runs an operation on tensors, or lists of them, of which one needs a gradient."""
    if routine not in _RULES:
        raise NotImplementedError(
            f"latite.{routine} has no gradient: detach its inputs, or call it under "
            f"torch.no_grad(). These have one: {', '.join(sorted(_RULES))}"
        )
    if list in map(type, operands):
        return _differentiate_each(routine, options, operands, check)
    first, *others = operands
    if first.ndim < SIGNATURES[routine].inputs[0].min_ndim:
        # This raises the usual error, where a rule would trip over the missing axes.
        return compute(routine, options, operands, check)
    if others and others[-1].ndim == 1:
        x, *statuses = _RULES[routine](*operands[:-1], others[-1][:, None], check, **options)
        return x[..., 0], *statuses
    return tuple(_RULES[routine](*operands, check, **options))


def _differentiate_each(
    routine: str, options: Options, operands: Sequence[Any], check: bool
) -> Results:
    """Makes a call for each matrix of the lists, so that each has its own node in the graph."""
    rows, is_shared = [], not isinstance(operands[0], list)
    for index, tensors in enumerate(by_matrix(operands)):
        try:
            rows.append(differentiate(routine, options, tensors, check))
        except ValueError as error:
            if not isinstance(error, LinAlgError) or error.index is None:
                raise type(error)(f"matrix [{index}]: {error}") from None
            raise renumbered(error, () if is_shared else (index,)) from None
    results: list[Any] = list(map(list, zip(*rows, strict=True)))
    if not check and SIGNATURES[routine].has_statuses:
        results[-1] = results[-1][0] if is_shared else torch.stack(results[-1])
    return tuple(results)
