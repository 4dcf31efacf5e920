"""Calls on lists of matrices, which may differ in shape.

Whatever NumPy would stack into operands that agree is still an array, and gives arrays.
"""

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np

from .. import _native
from .base import PLAIN, Axes, Library, Results
from .kinds import leader
from .signatures import SIGNATURES, Operand, Options, Signature

SEQUENCES = (list, tuple)


def _holds_arrays(operand: Any) -> bool:
    """Whether this is a list with a vector or a matrix in it, and not just nested numbers."""
    return isinstance(operand, SEQUENCES) and any(
        not isinstance(own, PLAIN) and getattr(own, "ndim", 0) for own in operand
    )


def _is_empty(operand: Any) -> bool:
    return isinstance(operand, SEQUENCES) and not operand


def _shape(value: Any) -> Axes:
    """The shape of an array, or of what NumPy would stack from a list of equal arrays."""
    if _holds_arrays(value):
        return len(value), *_shape(value[0])
    return tuple(value.shape) if hasattr(value, "shape") else np.shape(value)


def is_list_of_matrices(operand: Any) -> bool:
    """Whether this is a list that NumPy would not stack, whatever stands beside it."""
    if not _holds_arrays(operand):
        return False
    shape = _shape(operand[0])
    return any(_shape(own) != shape for own in operand) or (
        len(shape) == 2 and not leader(operand)[0].stacks_lists
    )


def are_batches(routine: str, options: Options, operands: Sequence[Any]) -> bool:
    """Whether the lists of arrays among these operands have a matrix for each problem."""
    inputs = SIGNATURES[routine].inputs
    if _is_empty(operands[0]):
        return inputs[0].min_ndim == 2
    if any(map(is_list_of_matrices, operands)):
        return True

    # Right-hand sides of one length would stack into a single matrix, which is seldom meant.
    if len(operands) == 1 or inputs[-1].max_ndim == 1 or not _holds_arrays(operands[-1]):
        return False
    a, *_, b = shapes = list(map(_shape, operands))
    if (len(a), len(b), a[:1]) != (3, 2, b[:1]):
        return False
    try:
        _native.infer(routine, options, shapes, "float64")
    except ValueError:
        return True
    if b[0] == b[1]:
        warnings.warn(
            f"as in NumPy, these {b[0]} vectors are the rows of one matrix: say so with "
            "numpy.stack, or give each matrix its own right-hand side as a column, b[:, None]",
            stacklevel=5,
        )
    return False


def run(routine: str, options: Options, operands: Sequence[Any], check: bool) -> Results:
    """Runs a call for which `are_batches` holds."""
    if _is_empty(operands[0]):
        _require_one_length([len(own) for own in operands if _holds_arrays(own)] + [0])
        results: list[Any] = [[] for _ in Signature(routine, options).results]
        return tuple(results if check else [*results, np.zeros(0, np.int32)])
    library, arrays = adopted(routine, operands)
    return library.run_lists(routine, options, arrays, check)


def adopted(routine: str, operands: Sequence[Any]) -> tuple[Library, list[Any]]:
    """The library of a call with lists, and each operand as a list of its arrays or as just one."""
    groups = [list(own) if _holds_arrays(own) else [own] for own in operands]
    library, like = leader(array for group in groups for array in group)
    taken = []
    for operand, group, given in zip(SIGNATURES[routine].inputs, groups, operands, strict=True):
        arrays = [library.adopt(own, like) for own in group]
        is_list = _holds_arrays(given)
        taken.append(_require_matrices(operand, arrays) if is_list else _split(operand, *arrays))
    _require_one_length([len(own) for own in taken if isinstance(own, list)])
    return library, taken


def _require_one_length(lengths: Sequence[int]) -> None:
    if min(lengths) != max(lengths):
        raise ValueError(f"one operand has {min(lengths)} matrices, and another {max(lengths)}")


def _require_matrices(operand: Operand, arrays: list[Any]) -> list[Any]:
    for index, array in enumerate(arrays):
        if array.ndim > operand.max_ndim:
            raise ValueError(
                f"matrix [{index}]: {operand.name} has {array.ndim} dimensions, and in a list must "
                f"have at most {operand.max_ndim}"
            )
    return arrays


def _split(operand: Operand, array: Any) -> Any:
    """An array beside a list is a single matrix, or has a first axis that runs along the list."""
    if array.ndim <= operand.max_ndim:
        return array
    if array.ndim > operand.max_ndim + 1:
        raise ValueError(f"beside a list, {operand.name} may have only one batch axis")
    return [array[index, ...] for index in range(array.shape[0])]
