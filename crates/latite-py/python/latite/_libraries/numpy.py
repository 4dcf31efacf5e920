"""NumPy's arrays, and all that NumPy can make one of."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from .. import _devices, _native
from .base import Hooks, Library
from .promotion import PIVOT_LIMITS, working_types

_HOOKS = Hooks(lambda shape, _, dtype: np.empty(shape, dtype))


@cache
def working_dtypes(routine: str, *dtypes: np.dtype[Any]) -> list[np.dtype[Any]]:
    """A name stands for the native order of bytes."""
    return [np.dtype(name) for name in working_types(routine, [own.name for own in dtypes])]


def exportable(array: Any, dtype: np.dtype[Any], is_aligned: bool) -> Any:
    """DLPack counts strides in elements, and kernels need aligned ones."""
    if dtype.kind == "i" and array.itemsize == 8:
        array = array.astype(np.int64).clip(*PIVOT_LIMITS)
    is_whole = is_aligned and not any(step % dtype.itemsize for step in array.strides)
    return array.astype(dtype, copy=not is_whole)


def _as_array(value: Any) -> np.ndarray[Any, Any]:
    is_bare = hasattr(value, "__dlpack__") and not hasattr(value, "__array__")
    return np.from_dlpack(value) if is_bare else np.asarray(value)


class NumPy(Library):
    rank = 0

    def accepts(self, array: Any, like: Any) -> bool:
        return True

    def convert(self, value: Any, like: Any) -> Any:
        return value

    def run(
        self, routine: str, options: object, operands: Sequence[Any], check: bool
    ) -> tuple[Any, ...]:
        arrays = [_as_array(operand) for operand in operands]
        given = [array.dtype for array in arrays]
        dtypes = working_dtypes(routine, *given)
        arrays = list(map(exportable, arrays, dtypes, [array.flags.aligned for array in arrays]))
        if routine == "matmul" and given[0] != dtypes[0]:
            self.require_exact_product(arrays, [dtype.name for dtype in given])
        results = _native.run(routine, options, arrays, 0, check, _HOOKS, _devices.chosen.get())
        return tuple(result if result.ndim else result[()] for result in results)


NUMPY = NumPy()
