"""CuPy's arrays, on its current stream."""

from collections.abc import Sequence
from typing import Any

import cupy

from .. import _native
from .base import Hooks, Library
from .numpy import exportable, working_dtypes

_HOOKS = Hooks(
    lambda shape, _, dtype: cupy.empty(shape, dtype),
    lambda _: int(cupy.cuda.get_current_stream().ptr),
)


class CuPy(Library):
    def accepts(self, array: Any, like: Any) -> bool:
        return isinstance(array, cupy.ndarray)

    def convert(self, value: Any, like: Any) -> Any:
        if isinstance(value, cupy.ndarray):
            return value
        with like.device:
            return cupy.asarray(value)

    def run(
        self, routine: str, options: object, operands: Sequence[Any], check: bool
    ) -> tuple[Any, ...]:
        given = [operand.dtype for operand in operands]
        dtypes = working_dtypes(routine, *given)
        # A kernel loads a complex element whole, which a view of reals need not allow.
        are_aligned = [operand.data.ptr % operand.itemsize == 0 for operand in operands]
        with operands[0].device:
            arrays = list(map(exportable, operands, dtypes, are_aligned))
            if routine == "matmul" and given[0] != dtypes[0]:
                self.require_exact_product(arrays, [dtype.name for dtype in given])
            try:
                return _native.run(routine, options, arrays, 0, check, _HOOKS, None)
            except MemoryError:
                # Scratch comes from the driver, which cannot reclaim what CuPy has cached.
                _native.release_memory()
                cupy.get_default_memory_pool().free_all_blocks()
            return _native.run(routine, options, arrays, 0, check, _HOOKS, None)


CUPY = CuPy()
