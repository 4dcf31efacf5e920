"""NumPy's arrays, and all that NumPy can make one of."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from .. import _devices, _native
from .base import Eager, Hooks, Results
from .signatures import INT32_LIMITS, Check, Options

_HOOKS = Hooks(lambda shape, _, dtype: np.empty(shape, dtype))


@cache
def name_of(dtype: np.dtype[Any]) -> str:
    """NumPy computes a type's name anew each time, which takes longer than a small call."""
    return dtype.name


def exportable(array: Any, dtype: str, is_aligned: bool) -> Any:
    """The array in this type and in the native order of bytes, as DLPack and kernels need it."""
    size = array.itemsize
    if dtype == "int32" and size == 8:
        array = array.astype(np.int64).clip(*INT32_LIMITS)
    # DLPack counts strides in elements.
    is_whole = array.flags.c_contiguous or not any(step % size for step in array.strides)
    return array.astype(dtype, copy=not (is_aligned and is_whole))


def _unwrapped(result: Any) -> Any:
    """`numpy.linalg` gives a scalar in place of an array with no axes."""
    if isinstance(result, list):
        return list(map(_unwrapped, result))
    return result if result.ndim else result[()]


class NumPy(Eager):
    rank = 0
    stacks_lists = True

    def run(self, routine: str, options: Options, operands: Sequence[Any], check: Check) -> Results:
        if type(operands[0]) is not np.ndarray:
            operands = [self.convert(value, None) for value in operands]
        return Eager.run(self, routine, options, operands, check)

    def namespace(self, like: Any) -> Any:
        return np

    def accepts(self, array: Any, like: Any) -> bool:
        return True

    def convert(self, value: Any, like: Any) -> Any:
        is_bare = hasattr(value, "__dlpack__") and not hasattr(value, "__array__")
        return np.from_dlpack(value) if is_bare else np.asarray(value)

    def type_name(self, array: Any) -> str:
        return name_of(array.dtype)

    def cast(self, array: Any, dtype: str) -> Any:
        return exportable(array, dtype, array.flags.aligned)

    def cast_member(self, array: Any, dtype: str) -> Any:
        array = self.cast(array, dtype)
        # A list's matrices must be whole elements apart, and NumPy aligns complex ones to half.
        is_shifted = array.dtype.kind == "c" and array.ctypes.data % array.itemsize
        return array.copy() if is_shifted else array

    def call(
        self, routine: str, options: Options, operands: Sequence[Any], check: Check
    ) -> Results:
        results = _native.run(routine, options, operands, 0, check, _HOOKS, _devices.chosen.get())
        return tuple(map(_unwrapped, results))


NUMPY = NumPy()
