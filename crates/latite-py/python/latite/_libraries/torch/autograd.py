"""Gives PyTorch the derivatives, in reverse and forward mode and under `torch.func`."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, islice, repeat
from typing import Any

import torch
from torch import _C, Tensor
from torch.autograd import Function, forward_ad

from ... import _errors
from ..._derivatives import COMPOSITES, RULES, Algebra, Rule
from ..base import Results
from ..signatures import SIGNATURES, Check, Options, Signature
from ..transforms import inferred, mapped
from . import namespace, operator
from .native import NAMES, LinAlgError, never_compiled

_functorch: Any = _C._functorch


def _is_differentiated(tensor: Tensor) -> bool:
    """Whether any level of `torch.func`, or autograd beneath them, wants a derivative."""
    while not (tensor.requires_grad and torch.is_grad_enabled()):
        if not _functorch.is_functorch_wrapped_tensor(tensor):
            return (
                forward_ad._current_level >= 0
                and forward_ad.unpack_dual(tensor).tangent is not None
            )
        if forward_ad._current_level >= 0:
            return True
        tensor = _functorch.get_unwrapped(tensor)
    return True


def are_differentiated(tensors: Sequence[Tensor]) -> bool:
    return any(map(_is_differentiated, tensors))


def apply(routine: str, options: Options, tensors: Sequence[Tensor], check: Check) -> Results:
    """Runs an operation on matrices that have their working types, under any transform."""
    level = _functorch.peek_interpreter_stack()
    is_transformed = level is not None and level.key() != _functorch.TransformType.Functionalize
    if not is_transformed and (level is not None or operator.is_traced(tensors)):
        return operator.dispatch(routine, options, tensors, check)
    return _record(routine, options, tensors, check, is_transformed)


def _record(
    routine: str,
    options: Options,
    tensors: Sequence[Tensor],
    check: Check,
    is_transformed: bool = False,
) -> Results:
    is_differentiated = are_differentiated(tensors)
    if is_differentiated and routine in COMPOSITES:
        try:
            return tuple(COMPOSITES[routine](_TENSORS, check, *tensors, **options))
        except (IndexError, RuntimeError, ValueError):
            _require_shapes(routine, options, tensors)
            raise
    if not (is_differentiated or is_transformed):
        return operator.evaluate(routine, options, tensors, check)
    function = _Transformed if is_transformed else _Eager
    return tuple(function.apply(_Call(routine, options, check), *tensors))


operator.differentiate_by(_record)


def _require_shapes(routine: str, options: Options, tensors: Sequence[Tensor]) -> None:
    """Raises the usual error, where a composite has tripped over one of its parts."""
    try:
        inferred(routine, options, [own.shape for own in tensors], NAMES[tensors[0].dtype], None)
    except _errors.LinAlgError as error:
        raise _errors.retyped(error, LinAlgError) from None
    except ValueError as error:
        raise error from None


class _Tensors(Algebra):
    xp = namespace

    def run(self, routine: str, options: Options, operands: Sequence[Any], check: Check) -> Results:
        dtype = torch.promote_types(operands[0].dtype, operands[-1].dtype)
        if dtype.is_complex:
            operands = [own.to(dtype) if own.is_floating_point() else own for own in operands]
        return apply(routine, options, operands, check)

    def run_on_constants(
        self, routine: str, options: Options, operands: Sequence[Any], check: Check
    ) -> Results:
        constants = [own.detach() for own in operands]
        if _C._are_functorch_transforms_active():
            # Its wrappers do not tell whether they have a tangent.
            return tuple(_Transformed.apply(_Call(routine, options, check), *constants))
        return operator.evaluate(routine, options, constants, check)

    def constant(self, a: Tensor) -> Tensor:
        return a.detach()

    def eye(self, rows: int, cols: int, like: Tensor) -> Tensor:
        return torch.eye(rows, cols, dtype=like.dtype, device=like.device)

    def arange(self, start: int, stop: int, like: Tensor) -> Tensor:
        return torch.arange(start, stop, dtype=like.dtype, device=like.device)


_TENSORS = _Tensors()


@dataclass
class _Call:
    routine: str
    options: Options
    check: Check


def _is_inexact(tensor: Tensor) -> bool:
    return tensor.is_floating_point() or tensor.is_complex()


def _rule(ctx: Any, saved: Sequence[Tensor | None]) -> Rule:
    call, count = ctx.call, len(ctx.shapes)
    operands, results = saved[:count], saved[count:]
    return RULES[call.routine](_TENSORS, call.routine, call.options, ctx.shapes, operands, results)


def _transposed(
    rule: Rule, dtype: torch.dtype, wanted: Sequence[bool], gradients: Sequence[Tensor | None]
) -> Sequence[Tensor | None]:
    """The adjoint of a rule's `push`, as PyTorch's gradient of that linear map."""
    given = {place: own for place, own in enumerate(gradients) if own is not None}
    like = given[min(given)]

    def spread(values: Sequence[Tensor]) -> list[Tensor | None]:
        remaining = iter(values)
        return [next(remaining) if is_wanted else None for is_wanted in wanted]

    def push(*tangents: Tensor) -> dict[int, Tensor]:
        pushed = enumerate(islice(rule.push(*spread(tangents)), max(given) + 1))
        return {place: own for place, own in pushed if place in given and own is not None}

    shapes = (shape for shape, is_wanted in zip(rule.shapes, wanted, strict=True) if is_wanted)
    zeros = [torch.zeros(shape, dtype=dtype, device=like.device) for shape in shapes]
    if _C._are_functorch_transforms_active() or operator.is_traced(zeros):
        pushed, pull, *_ = torch.func.vjp(push, *zeros)
        return spread(pull({place: given[place] for place in pushed}))

    # `torch.func` refuses hooks on saved tensors, and gives zeros in inference mode.
    is_recording = torch.is_grad_enabled()
    with torch.inference_mode(False), torch.enable_grad():
        zeros = [own.clone().requires_grad_() for own in zeros]
        pushed = push(*zeros)
        if not pushed:
            return [None] * len(wanted)
        outputs, weights = list(pushed.values()), [given[place] for place in pushed]
        return spread(
            torch.autograd.grad(
                outputs, zeros, weights, create_graph=is_recording, allow_unused=True
            )
        )


class _Derivatives(Function):
    @staticmethod
    @never_compiled
    def backward(ctx: Any, *gradients: Tensor | None) -> Any:
        wanted, gradients = ctx.needs_input_grad[1:], gradients[: ctx.result_count]
        if all(own is None for own in gradients):
            return (None,) * (1 + len(wanted))
        saved = ctx.saved_tensors
        if hasattr(RULES[ctx.call.routine], "pull"):
            rule: Any = _rule(ctx, saved)
            return None, *rule.pull(wanted, *gradients)
        if not torch.is_grad_enabled() and forward_ad._current_level < 0:
            saved = [own if own is None else own.detach() for own in saved]
        return None, *_transposed(_rule(ctx, saved), ctx.dtype, wanted, gradients)

    @staticmethod
    def jvp(ctx: Any, _: None, *tangents: Tensor | None) -> Any:
        # PyTorch turns forward mode off here, which would give an outer `jvp` zeros in silence.
        with forward_ad._set_fwd_grad_enabled(True):
            saved = [own if own is None else _primal(own) for own in ctx.saved_tensors]
            pushed = chain(_rule(ctx, saved).push(*tangents), repeat(None))
            return tuple(map(_tangent, pushed, ctx.outputs))


def _primal(tensor: Tensor) -> Tensor:
    primal: Tensor = forward_ad.unpack_dual(tensor).primal
    return primal


def _tangent(pushed: Tensor | None, output: tuple[Any, ...] | None) -> Tensor | None:
    if output is None:
        return None
    shape, dtype, device = output
    if pushed is None:
        return torch.zeros(shape, dtype=dtype, device=device)
    return pushed.expand(shape)


def _keep(ctx: Any, call: _Call, operands: Sequence[Tensor], outputs: Results) -> None:
    kind = RULES.get(call.routine)
    if kind is None:
        return
    ctx.call, ctx.shapes, ctx.dtype = call, [own.shape for own in operands], operands[0].dtype
    has_statuses = call.check is False and SIGNATURES[call.routine].has_statuses
    ctx.result_count = len(outputs) - has_statuses
    saved = [own if place in kind.reads else None for place, own in enumerate(operands)]
    saved += outputs[: ctx.result_count] if kind.reads_results else []
    ctx.set_materialize_grads(False)
    ctx.save_for_backward(*saved)
    if forward_ad._current_level >= 0:
        ctx.save_for_forward(*saved)
        ctx.outputs = [
            (own.shape, own.dtype, own.device) if _is_inexact(own) else None for own in outputs
        ]


class _Eager(_Derivatives):
    """`torch.func` cannot take this form, but the other inspects its signature on every call."""

    @staticmethod
    def forward(ctx: Any, call: _Call, *operands: Tensor) -> Results:
        outputs = operator.evaluate(call.routine, call.options, operands, call.check)
        _keep(ctx, call, operands, outputs)
        return outputs


class _Transformed(_Derivatives):
    @staticmethod
    def forward(call: _Call, *operands: Tensor) -> Results:
        return operator.evaluate(call.routine, call.options, operands, call.check)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Results) -> None:
        _keep(ctx, inputs[0], inputs[1:], output)

    @staticmethod
    def vmap(_: Any, axes: Sequence[int | None], call: _Call, *operands: Tensor) -> Any:
        def run(tensors: Sequence[Tensor]) -> Results:
            return apply(call.routine, call.options, tensors, call.check)

        signature = Signature(call.routine, call.options)
        results, result_axes = mapped(namespace, signature, call.check, operands, axes[1:], run)
        return tuple(results), tuple(result_axes)
