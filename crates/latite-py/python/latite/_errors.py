"""The failure of one matrix."""

from collections.abc import Sequence

import numpy as np

__all__ = ["LinAlgError"]


class LinAlgError(np.linalg.LinAlgError):
    """A matrix is singular, is not positive definite, is not finite or has the wrong shape.

    This is a subclass of `numpy.linalg.LinAlgError`, and so of `ValueError`.

    Attributes
    ----------
    index : tuple of int or None
        The place in the batch, or in the list, of the first matrix that failed. It is None for a
        wrong shape.
    status : int or None
        The status that `check=False` gives that matrix. It is None for a wrong shape.

    Examples
    --------
    >>> try:
    ...     latite.inv([np.eye(2), np.ones((3, 3))])
    ... except latite.LinAlgError as error:
    ...     print(error, error.index, error.status)
    matrix [1] is singular: pivot 2 is zero (1,) 2
    """

    __module__ = "latite"

    index: tuple[int, ...] | None = None
    status: int | None = None
    _reason = ""


def failure(index: Sequence[int], status: int | None, reason: str) -> LinAlgError:
    """The error for the matrix at this index. The native module calls this."""
    error = LinAlgError(f"{f'matrix {list(index)}' if index else 'the matrix'} is {reason}")
    error.index, error.status, error._reason = tuple(index), status, reason
    return error


def renumbered(error: LinAlgError, index: Sequence[int]) -> LinAlgError:
    """The failure of a matrix in one part of a batch, with its index in the whole."""
    return retyped(failure(index, error.status, error._reason), type(error))


def retyped(error: LinAlgError, kind: type[LinAlgError]) -> LinAlgError:
    """The same error, as one of a subclass."""
    copy = kind(*error.args)
    vars(copy).update(vars(error))
    return copy
