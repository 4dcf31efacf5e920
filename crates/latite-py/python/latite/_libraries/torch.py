"""PyTorch's tensors, on its current stream."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import _C, Tensor
from torch.autograd import forward_ad

from .. import _devices, _native
from .base import TYPE_NAMES, Eager, Hooks, Results, each, members
from .signatures import INT32_LIMITS, WORKING_TYPES, Options

_TYPES: dict[str, torch.dtype] = {name: getattr(torch, name) for name in TYPE_NAMES}
_NAMES = {dtype: name for name, dtype in _TYPES.items()}
#: Each routine with the types of its operands, for the calls so far that needed no conversion.
_UNCONVERTED: set[tuple[Any, ...]] = set()


def _tensors(operands: Sequence[Any]) -> list[Tensor]:
    return [tensor for operand in operands for tensor in members(operand)]


def _detached(tensor: Tensor) -> Tensor:
    return tensor.detach() if tensor.requires_grad else tensor


def _has_memory(tensor: Tensor) -> bool:
    try:
        return tensor.layout is torch.strided and (tensor.data_ptr() != 0 or tensor.numel() == 0)
    except RuntimeError:
        return False


def _has_tangent(tensor: Tensor) -> bool:
    return forward_ad.unpack_dual(tensor).tangent is not None


def _as_stored(tensors: Sequence[Tensor]) -> tuple[list[Tensor], int]:
    """The tensors as their memory holds them, and a bit for each that stands for its conjugate.

    DLPack has no conjugated or negated views.
    """
    plain = [(own.conj() if own.is_conj() else own).detach().resolve_neg() for own in tensors]
    return plain, sum(own.is_conj() << place for place, own in enumerate(tensors))


def _needs_gradient(tensors: Sequence[Tensor]) -> bool:
    if forward_ad._current_level >= 0 and any(map(_has_tangent, tensors)):
        raise NotImplementedError("Latite has no derivatives in forward mode")
    return torch.is_grad_enabled() and any(tensor.requires_grad for tensor in tensors)


def _refuse_tracing() -> None:
    """A trace would record only the allocation of the results."""
    if _C._len_torch_dispatch_stack():
        from torch.fx.experimental.proxy_tensor import get_proxy_mode

        is_traced = get_proxy_mode() is not None
    else:
        is_traced = _C._is_tracing()
    if is_traced:
        raise TypeError("Latite's calls cannot be traced. torch.compile runs them as they are")


def _stream(like: Tensor) -> int:
    return int(torch.cuda.current_stream(like.device).cuda_stream)


def _hooks(like: Any) -> Hooks:
    if type(like) is Tensor:
        if like.is_cuda and like.get_device() == _C._cuda_getDevice():
            return _ON_CURRENT_CARD
        if like.is_cpu:
            return _ON_HOST
    elif isinstance(like, list):
        return _hooks(like[0])
    return Hooks(lambda shape, _, dtype: like.new_empty(shape, dtype=dtype), _stream, _TYPES)


# The code of `torch.compile` allocates with these, in under half the time of the dispatcher.
_ON_HOST, _ON_CURRENT_CARD = (
    Hooks(getattr(_C._dynamo.guards, f"_empty_strided_{kind}"), _stream, _TYPES)
    for kind in ("cpu", "cuda")
)


def _call(
    routine: str, options: Options, operands: Sequence[Any], conjugated: int, check: bool
) -> Results:
    hooks, device = _hooks(operands[0]), _devices.chosen.get()
    try:
        return _native.run(routine, options, operands, conjugated, check, hooks, device)
    except (MemoryError, torch.cuda.OutOfMemoryError):
        # Neither allocator can reclaim what the other keeps, or what earlier calls hold.
        _native.release_memory()
        torch.cuda.empty_cache()
    except (BufferError, RuntimeError, ValueError):
        if all(map(_has_memory, _tensors(operands))):
            raise
        raise TypeError(
            "Latite needs a tensor's memory, so it takes none that is sparse, meta or fake, "
            "or is under torch.func"
        ) from None
    return _native.run(routine, options, operands, conjugated, check, hooks, device)


def compute(routine: str, options: Options, tensors: Sequence[Tensor], check: bool) -> Results:
    """Runs on tensors that have their working types, and records no gradient."""
    for tensor in tensors:
        if tensor.requires_grad or tensor.is_conj() or tensor.is_neg():
            return _call(routine, options, *_as_stored(tensors), check)
    return _call(routine, options, tensors, 0, check)


class Torch(Eager):
    def run(self, routine: str, options: Options, operands: Sequence[Any], check: bool) -> Results:
        # A small call costs about as much as these tests, so the usual one takes a short cut.
        if _C._len_torch_dispatch_stack() or _C._is_tracing():
            _refuse_tracing()
        key: tuple[Any, ...] = (routine,)
        is_plain = forward_ad._current_level < 0
        for tensor in operands:
            dtype = tensor.dtype
            key += (dtype,)
            if tensor.requires_grad or tensor.is_neg() or (dtype.is_complex and tensor.is_conj()):
                is_plain = False
        if is_plain and key in _UNCONVERTED:
            return _call(routine, options, operands, 0, check)
        given = tuple(map(self.type_name, operands))
        if WORKING_TYPES[routine, given, self.usual_type(operands[0])] == given:
            _UNCONVERTED.add(key)
            return self.call(routine, options, operands, check)
        return super().run(routine, options, operands, check)

    def run_lists(
        self, routine: str, options: Options, operands: Sequence[Any], check: bool
    ) -> Results:
        _refuse_tracing()
        return super().run_lists(routine, options, operands, check)

    def accepts(self, array: Any, like: Any) -> bool:
        return isinstance(array, Tensor)

    def convert(self, value: Any, like: Any) -> Any:
        if isinstance(value, Tensor):
            return value
        # PyTorch would round Python's numbers to its default type.
        exact = torch.as_tensor(np.asarray(value))
        return exact.to(like.device)

    def type_name(self, array: Any) -> str:
        return _NAMES.get(array.dtype) or str(array.dtype).removeprefix("torch.")

    def cast(self, array: Any, dtype: str) -> Any:
        if array.dtype is _TYPES[dtype]:
            return array
        if dtype == "int32" and array.itemsize == 8:
            array = array.to(torch.int64).clamp(*INT32_LIMITS)
        return array.to(_TYPES[dtype])

    def cast_member(self, array: Any, dtype: str) -> Any:
        # The matrices of a batch are all conjugated or none is.
        array = self.cast(array, dtype).resolve_conj().resolve_neg()
        # They must also be whole elements apart, which a view of NumPy's memory need not be.
        is_shifted = array.is_complex() and _has_memory(array) and array.data_ptr() % array.itemsize
        return array.clone() if is_shifted else array

    def call(self, routine: str, options: Options, operands: Sequence[Any], check: bool) -> Results:
        if _needs_gradient(_tensors(operands)):
            from .autograd import differentiate

            return differentiate(routine, options, operands, check)
        if list in map(type, operands):
            return _call(routine, options, [each(_detached, own) for own in operands], 0, check)
        return compute(routine, options, operands, check)


TORCH = Torch()
