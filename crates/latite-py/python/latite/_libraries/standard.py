"""JAX's arrays, and those of any other library that follows the array API standard.

Such a library does not tell its stream. So the work runs on a stream of ours, which it orders by
events as the arrays go out and come back through DLPack.
"""

import sys
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _devices, _native
from .base import Axes, Hooks, Library
from .promotion import FULL, HALVES, INTEGERS, PIVOT_LIMITS, working_types

_CUDA = (2, 13)
_DEFAULT_STREAM = 1
_NO_STREAM = -1


class _Unfinished:
    """An array that our stream may still be writing, for its library to import again."""

    def __init__(self, array: Any) -> None:
        self.array = array

    def __dlpack_device__(self) -> Any:
        return self.array.__dlpack_device__()

    def __dlpack__(self, *, stream: int | None = None, **options: Any) -> Any:
        if stream != _NO_STREAM:
            _native.order_before(self.__dlpack_device__()[1], stream or _DEFAULT_STREAM)
        return self.array.__dlpack__(stream=stream, **options)


def _require_concrete(array: Any) -> None:
    if (jax := sys.modules.get("jax")) and isinstance(array, jax.core.Tracer):
        raise TypeError(
            "Latite cannot run under jax.jit, grad or vmap, where arrays have no memory"
        )


def _name_of(dtype: Any, xp: Any) -> str:
    """The standard's types have no names but those that they go by in their namespace."""
    names = (name for name in (*FULL, *HALVES, *INTEGERS, "bool") if hasattr(xp, name))
    return next((name for name in names if dtype == getattr(xp, name)), None) or str(dtype)


def _converted(array: Any, given: str, working: str, xp: Any) -> Any:
    if working == "int32" and given.endswith("64"):
        array = xp.clip(xp.astype(array, xp.int64), *PIVOT_LIMITS)
    return xp.astype(array, getattr(xp, working), copy=False)


def _hooks(like: Any) -> Hooks:
    xp = like.__array_namespace__()

    def empty(shape: Axes, _: Axes, dtype: str) -> Any:
        # JAX may keep a host's copy of a scalar that it has not computed.
        array = xp.empty(shape or (1,), dtype=getattr(xp, dtype), device=like.device)
        return xp.reshape(array, shape)

    return Hooks(empty)


class Standard(Library):
    def accepts(self, array: Any, like: Any) -> bool:
        _require_concrete(array)
        return isinstance(array, np.ndarray | type(like))

    def convert(self, value: Any, like: Any) -> Any:
        _require_concrete(like)
        if isinstance(value, type(like)):
            return value
        xp = like.__array_namespace__()
        array = xp.asarray(value, device=like.device)
        if isinstance(value, np.ndarray) and value.dtype.kind in "iu":
            # With its x64 mode off, JAX wraps NumPy's integers to 32 bits.
            limits = xp.iinfo(array.dtype)
            if value.min(initial=0) < limits.min or value.max(initial=0) > limits.max:
                raise ValueError(f"the integers do not fit the library's {array.dtype}")
        return array

    def largest(self, array: Any) -> int:
        return int(array.__array_namespace__().max(array))

    def _promoted(self, routine: str, operands: Sequence[Any]) -> list[Any]:
        xp = operands[0].__array_namespace__()
        # With JAX's x64 mode off, the usual type is float32.
        usual = _name_of(xp.__array_namespace_info__().default_dtypes()["real floating"], xp)
        given = [_name_of(array.dtype, xp) for array in operands]
        triples = zip(operands, given, working_types(routine, given, usual), strict=True)
        arrays = [_converted(*triple, xp) for triple in triples]
        if routine == "matmul":
            self.require_exact_product(arrays, given, usual)
        return arrays

    def run(
        self, routine: str, options: object, operands: Sequence[Any], check: bool
    ) -> tuple[Any, ...]:
        like = operands[0]
        _require_concrete(like)
        arrays, hooks = self._promoted(routine, operands), _hooks(like)
        results = _native.run(routine, options, arrays, 0, check, hooks, _devices.chosen.get())
        if check or like.__dlpack_device__()[0] not in _CUDA:
            return results
        xp = like.__array_namespace__()
        return tuple(xp.from_dlpack(_Unfinished(own)) if own.size else own for own in results)


STANDARD = Standard()
