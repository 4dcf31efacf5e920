"""CuPy's arrays, on its current stream."""

from collections.abc import Sequence
from typing import Any

import cupy

from .. import _native
from .base import Eager, Hooks, Results, members
from .numpy import exportable, name_of
from .signatures import Check, Options

_HOOKS = Hooks(
    lambda shape, _, dtype: cupy.empty(shape, dtype),
    lambda _: int(cupy.cuda.get_current_stream().ptr),
)


class CuPy(Eager):
    def run(self, routine: str, options: Options, operands: Sequence[Any], check: Check) -> Results:
        with operands[0].device:
            return super().run(routine, options, operands, check)

    def run_lists(
        self, routine: str, options: Options, operands: Sequence[Any], check: Check
    ) -> Results:
        with members(operands[0])[0].device:
            return super().run_lists(routine, options, operands, check)

    def namespace(self, like: Any) -> Any:
        return cupy

    def accepts(self, array: Any, like: Any) -> bool:
        return isinstance(array, cupy.ndarray)

    def convert(self, value: Any, like: Any) -> Any:
        if isinstance(value, cupy.ndarray):
            return value
        with like.device:
            return cupy.asarray(value)

    def type_name(self, array: Any) -> str:
        return name_of(array.dtype)

    def cast(self, array: Any, dtype: str) -> Any:
        # A kernel loads a complex element whole, which a view of reals need not allow.
        return exportable(array, dtype, array.data.ptr % array.itemsize == 0)

    def call(
        self, routine: str, options: Options, operands: Sequence[Any], check: Check
    ) -> Results:
        try:
            return _native.run(routine, options, operands, 0, check, _HOOKS, None)
        except MemoryError:
            # Scratch comes from the driver, which cannot reclaim what CuPy has cached.
            _native.release_memory()
            cupy.get_default_memory_pool().free_all_blocks()
        return _native.run(routine, options, operands, 0, check, _HOOKS, None)


CUPY = CuPy()
