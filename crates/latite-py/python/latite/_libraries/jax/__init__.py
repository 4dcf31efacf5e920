"""JAX's arrays. Those that are traced or sharded go through XLA, and the rest through DLPack."""

from collections.abc import Sequence
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax._src.core import trace_state_clean

from ..base import Results, members
from ..signatures import Check, Options
from ..standard import Standard
from ..transforms import matrix_by_matrix, on_matrices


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
        # These lean on much that is private to JAX, and that an eager call should not depend on.
        from . import derivatives, primitive  # noqa: F401

        return on_matrices(
            routine, operands, lambda own: primitive.bind(routine, options, own, check)
        )


def _is_local(array: Any) -> bool:
    """Whether the array has its memory, on one device."""
    return not isinstance(array, jax.core.Tracer) and len(array.sharding.device_set) == 1


JAX = Jax()
