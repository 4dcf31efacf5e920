"""The arrays of any library that follows the array API standard.

Such a library does not tell its stream. So the work runs on a stream of ours, which it orders by
events as the arrays go out and come back through DLPack.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _devices, _native
from .base import Axes, Eager, Hooks, Results, each, members
from .signatures import FLOATS, INT32_LIMITS, INTEGERS, SIGNATURES, Check, Options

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


def _name_of(dtype: Any, xp: Any) -> str:
    """The standard's types have no names but those that they go by in their namespace."""
    names = (name for name in (*FLOATS, *INTEGERS, "bool") if hasattr(xp, name))
    return next((name for name in names if dtype == getattr(xp, name)), None) or str(dtype)


def _ordered(result: Any) -> Any:
    """The result as an array that its library will not read before our stream has written it."""
    return result.__array_namespace__().from_dlpack(_Unfinished(result)) if result.size else result


def _hooks(like: Any) -> Hooks:
    xp = like.__array_namespace__()

    def empty(shape: Axes, _: Axes, dtype: str) -> Any:
        # JAX may keep a host's copy of a scalar that it has not computed.
        array = xp.empty(shape or (1,), dtype=getattr(xp, dtype), device=like.device)
        return xp.reshape(array, shape)

    return Hooks(empty)


class Standard(Eager):
    def namespace(self, like: Any) -> Any:
        return like.__array_namespace__()

    def accepts(self, array: Any, like: Any) -> bool:
        return isinstance(array, np.ndarray | type(like))

    def convert(self, value: Any, like: Any) -> Any:
        if isinstance(value, type(like)):
            return value
        return self.exactly(value, like.__array_namespace__().asarray(value, device=like.device))

    def exactly(self, value: Any, array: Any) -> Any:
        """The array that was made from `value`, unless that changed an integer."""
        if isinstance(value, np.ndarray) and value.dtype.kind in "iu":
            # With its x64 mode off, JAX wraps NumPy's integers to 32 bits.
            limits = array.__array_namespace__().iinfo(array.dtype)
            if value.min(initial=0) < limits.min or value.max(initial=0) > limits.max:
                raise ValueError(f"the integers do not fit the library's {array.dtype}")
        return array

    def largest(self, array: Any) -> int:
        return int(array.__array_namespace__().max(array))

    def usual_type(self, like: Any) -> str:
        # With JAX's x64 mode off, it is float32.
        xp = like.__array_namespace__()
        return _name_of(xp.__array_namespace_info__().default_dtypes()["real floating"], xp)

    def type_name(self, array: Any) -> str:
        return _name_of(array.dtype, array.__array_namespace__())

    def converted(self, array: Any, dtype: str) -> Any:
        xp = array.__array_namespace__()
        return xp.astype(array, getattr(xp, dtype))

    def cast(self, array: Any, dtype: str) -> Any:
        xp = array.__array_namespace__()
        if dtype == "int32" and self.type_name(array).endswith("64"):
            array = xp.clip(xp.astype(array, xp.int64), *INT32_LIMITS)
        return xp.astype(array, getattr(xp, dtype), copy=False)

    def call(
        self, routine: str, options: Options, operands: Sequence[Any], check: Check
    ) -> Results:
        like, device = members(operands[0])[0], _devices.chosen.get()
        results = _native.run(routine, options, operands, 0, check, _hooks(like), device)
        has_waited = check and SIGNATURES[routine].has_statuses
        if has_waited or like.__dlpack_device__()[0] not in _CUDA:
            return results
        return tuple(each(_ordered, result) for result in results)


STANDARD = Standard()
