"""JAX's arrays. Those that are traced or sharded go through XLA, and the rest through DLPack."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax._src.core import trace_state_clean

from ... import _native
from ..base import Results, members
from ..signatures import SIGNATURES, Check, Options, Signature
from ..standard import Standard
from ..transforms import matrix_by_matrix, on_matrices


def blanked(result: Any, core_ndim: int, has_failed: Any) -> Any:
    """The result with NaN for each matrix that has failed, or −1 if it holds integers."""
    blank = jnp.nan if jnp.issubdtype(result.dtype, jnp.inexact) else -1
    return jnp.where(has_failed[(..., *[None] * core_ndim)], blank, result)


class Jax(Standard):
    def has_values(self, array: Any) -> bool:
        return not isinstance(array, jax.core.Tracer)

    def accepts(self, array: Any, like: Any) -> bool:
        return isinstance(array, np.ndarray | jax.Array)

    def convert(self, value: Any, like: Any) -> Any:
        if isinstance(value, jax.Array):
            return value
        return self.exactly(
            value, jnp.asarray(value, device=like.device if _is_local(like) else None)
        )

    def call(
        self, routine: str, options: Options, operands: Sequence[Any], check: Check
    ) -> Results:
        arrays = [array for operand in operands for array in members(operand)]
        if all(map(_is_local, arrays)) and trace_state_clean():
            return super().call(routine, options, operands, check)
        if list in map(type, operands):
            return matrix_by_matrix(jnp, self.call, routine, options, operands, check)
        return on_matrices(
            routine, operands, lambda own: _through_xla(routine, options, own, check)
        )


def _is_local(array: Any) -> bool:
    """Whether the array has its memory, on one device."""
    return not isinstance(array, jax.core.Tracer) and len(array.sharding.device_set) == 1


def _through_xla(routine: str, options: Options, arrays: Sequence[Any], check: Check) -> Results:
    # This leans on much that is private to JAX, and that an eager call should not depend on.
    from .primitive import bind

    signature = SIGNATURES[routine]
    if not (check and signature.has_statuses):
        return bind(routine, options, arrays, None if check else check)
    *results, statuses = bind(routine, options, arrays, False)
    if not isinstance(statuses, jax.core.Tracer) and statuses.is_fully_addressable:
        for index in np.argwhere(np.asarray(statuses))[:1].tolist():
            _native.raise_failure(routine, index, int(np.asarray(statuses)[tuple(index)]))
        return tuple(results)
    outputs = Signature(routine, options).results
    return tuple(
        blanked(own, output.max_ndim, statuses != 0)
        for own, output in zip(results, outputs, strict=True)
    )


JAX = Jax()
