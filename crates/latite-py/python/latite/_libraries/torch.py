"""PyTorch's tensors, on its current stream."""

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

import numpy as np
import torch
from torch import _C, Tensor
from torch.autograd import forward_ad

from .. import _devices, _native
from .base import TYPE_NAMES, Hooks, Library
from .promotion import PIVOT_LIMITS, WITH_PIVOTS, working_types

_TYPES: dict[str, torch.dtype] = {name: getattr(torch, name) for name in TYPE_NAMES}
_REAL, _COMPLEX = (torch.float32, torch.float64), (torch.complex64, torch.complex128)
_DTYPE = attrgetter("dtype")
#: The working types, by routine and given types. `torch.compile` would warn of `functools.cache`.
_PROMOTIONS: dict[tuple[str, tuple[torch.dtype, ...]], tuple[torch.dtype, ...]] = {}


def _name_of(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


def _converted(tensor: Tensor, dtype: torch.dtype) -> Tensor:
    if dtype is torch.int32 and tensor.itemsize == 8:
        tensor = tensor.to(torch.int64).clamp(*PIVOT_LIMITS)
    return tensor.to(dtype)


def _promoted(routine: str, tensors: Sequence[Tensor]) -> Sequence[Tensor]:
    given = tuple(map(_DTYPE, tensors))
    if (dtypes := _PROMOTIONS.get((routine, given))) is None:
        names = working_types(routine, list(map(_name_of, given)))
        dtypes = _PROMOTIONS[routine, given] = tuple(_TYPES[name] for name in names)
    return tensors if dtypes == given else list(map(_converted, tensors, dtypes))


def _has_memory(tensor: Tensor) -> bool:
    try:
        return tensor.layout is torch.strided and (tensor.data_ptr() != 0 or tensor.numel() == 0)
    except RuntimeError:
        return False


def _has_tangent(tensor: Tensor) -> bool:
    return forward_ad.unpack_dual(tensor).tangent is not None


def _as_stored(tensors: Sequence[Tensor]) -> tuple[list[Tensor], int]:
    """DLPack has no conjugated or negated views. The number has a bit for each conjugated one."""
    plain = [(own.conj() if own.is_conj() else own).detach().resolve_neg() for own in tensors]
    return plain, sum(own.is_conj() << place for place, own in enumerate(tensors))


def _is_traced() -> bool:
    """A trace would record only the allocation of the results."""
    if not _C._len_torch_dispatch_stack():
        return _C._is_tracing()
    from torch.fx.experimental.proxy_tensor import get_proxy_mode

    return get_proxy_mode() is not None


def _are_plain(routine: str, tensors: Sequence[Tensor]) -> bool:
    """Whether they can go to the native module as they are."""
    first = None
    for tensor in tensors:
        dtype = tensor.dtype
        first = first or dtype
        if dtype is not first or tensor.requires_grad or tensor.is_neg():
            return False
        if dtype not in _REAL and (dtype not in _COMPLEX or tensor.is_conj()):
            return False
    return routine not in WITH_PIVOTS and forward_ad._current_level < 0


def _stream(like: Tensor) -> int:
    return int(torch.cuda.current_stream(like.device).cuda_stream)


def _hooks(like: Tensor) -> Hooks:
    if type(like) is Tensor:
        if like.is_cuda and like.get_device() == _C._cuda_getDevice():
            return _ON_CURRENT_CARD
        if like.is_cpu:
            return _ON_HOST
    return Hooks(lambda shape, _, dtype: like.new_empty(shape, dtype=dtype), _stream, _TYPES)


# The code of `torch.compile` allocates with these, in under half the time of the dispatcher.
_ON_HOST, _ON_CURRENT_CARD = (
    Hooks(getattr(_C._dynamo.guards, f"_empty_strided_{kind}"), _stream, _TYPES)
    for kind in ("cpu", "cuda")
)


def _call(
    routine: str, options: object, tensors: Sequence[Tensor], conjugated: int, check: bool
) -> tuple[Any, ...]:
    hooks, device = _hooks(tensors[0]), _devices.chosen.get()
    try:
        return _native.run(routine, options, tensors, conjugated, check, hooks, device)
    except (MemoryError, torch.cuda.OutOfMemoryError):
        # Neither allocator can reclaim what the other keeps, or what earlier calls hold.
        _native.release_memory()
        torch.cuda.empty_cache()
    except (BufferError, RuntimeError, ValueError):
        if all(map(_has_memory, tensors)):
            raise
        raise TypeError(
            "Latite needs a tensor's memory, so it takes none that is sparse, meta or fake, "
            "or is under torch.func"
        ) from None
    return _native.run(routine, options, tensors, conjugated, check, hooks, device)


class Torch(Library):
    def accepts(self, array: Any, like: Any) -> bool:
        return isinstance(array, Tensor)

    def convert(self, value: Any, like: Any) -> Any:
        if isinstance(value, Tensor):
            return value
        # PyTorch would round Python's numbers to its default type.
        exact = torch.as_tensor(np.asarray(value))
        return exact.to(like.device)

    def run(
        self, routine: str, options: object, operands: Sequence[Any], check: bool
    ) -> tuple[Any, ...]:
        if _is_traced():
            raise TypeError("Latite's calls cannot be traced. torch.compile runs them as they are")
        if _are_plain(routine, operands):
            return _call(routine, options, operands, 0, check)
        tensors = _promoted(routine, operands)
        if routine == "matmul" and tensors is not operands:
            self.require_exact_product(tensors, [_name_of(own.dtype) for own in operands])
        if forward_ad._current_level >= 0 and any(map(_has_tangent, tensors)):
            raise NotImplementedError("Latite has no derivatives in forward mode")
        for tensor in tensors:
            if tensor.requires_grad and torch.is_grad_enabled():
                from .autograd import differentiate

                return differentiate(routine, options, tensors, check)
        return self.compute(routine, options, tensors, check)

    def compute(
        self, routine: str, options: object, tensors: Sequence[Tensor], check: bool
    ) -> tuple[Any, ...]:
        """Runs on tensors of one type, and records no gradient."""
        for tensor in tensors:
            if tensor.requires_grad or tensor.is_conj() or tensor.is_neg():
                return _call(routine, options, *_as_stored(tensors), check)
        return _call(routine, options, tensors, 0, check)


TORCH = Torch()
