"""What the functions that are made of other routines need of their arguments."""

from collections.abc import Iterable, Sequence
from operator import index
from typing import Any

import numpy as np
from numpy.exceptions import AxisError

from .._errors import LinAlgError
from .._libraries.kinds import leader, library_of
from .._libraries.lists import is_list_of_matrices


def arrays(*values: Any) -> tuple[Any, ...]:
    """The module of the values' library, and then each value as one of its arrays."""
    if any(map(is_list_of_matrices, values)):
        raise TypeError("this function takes no list of matrices: stack them, or call it for each")
    library, like = leader(values)
    adopted = [library.adopt(value, like) for value in values]
    return library.namespace(like), *adopted


def in_one_batch(*values: Any) -> list[Any]:
    """The operands, each with a matrix for every problem of the batch."""
    if lengths := [len(own) for own in values if is_list_of_matrices(own)]:
        return [own if is_list_of_matrices(own) else [own] * lengths[0] for own in values]
    xp, *matrices = arrays(*values)
    for own in matrices:
        require_matrices(own)
    batch = np.broadcast_shapes(*(own.shape[:-2] for own in matrices))
    return [xp.broadcast_to(own, (*batch, *own.shape[-2:])) for own in matrices]


def type_name(array: Any) -> str:
    return library_of(array).type_name(array)


def converted(array: Any, dtype: str) -> Any:
    return library_of(array).converted(array, dtype)


def is_exact(array: Any) -> bool:
    return not type_name(array).startswith(("float", "bfloat", "complex"))


def inexact(array: Any) -> Any:
    """The array itself, or its integers in the type in which they are computed."""
    return converted(array, library_of(array).usual_type(array)) if is_exact(array) else array


def require_matrices(array: Any, is_square: bool = False) -> None:
    if array.ndim < 2:
        raise LinAlgError(f"the array has {array.ndim} dimensions, and must have at least 2")
    if is_square and array.shape[-2] != array.shape[-1]:
        raise LinAlgError(f"the matrix is {array.shape[-2]}×{array.shape[-1]}, and must be square")


def axes_of(array: Any, axes: int | Sequence[int]) -> tuple[int, ...]:
    """The axes, counted from the first."""
    given = tuple(axes) if isinstance(axes, Iterable) else (axes,)
    for axis in given:
        if not -array.ndim <= axis < array.ndim:
            raise AxisError(axis, array.ndim)
    counted = tuple(index(axis) % array.ndim for axis in given)
    if len(set(counted)) < len(counted):
        raise ValueError(f"the axes {given} name one twice")
    return counted


def moved_last(xp: Any, array: Any, axes: Sequence[int]) -> Any:
    last = tuple(range(array.ndim - len(axes), array.ndim))
    return array if tuple(axes) == last else xp.moveaxis(array, tuple(axes), last)
