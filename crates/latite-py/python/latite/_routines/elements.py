"""The functions of `numpy.linalg` that factor nothing. The arrays' own library computes them."""

from typing import Any

from .arguments import A, ArrayLike
from .arrays import arrays, axes_of, is_exact, require_matrices, type_name

__all__ = ["cross", "diagonal", "matrix_transpose", "outer", "trace", "vecdot"]


def _vectors(x1: Any, x2: Any, axis: int) -> tuple[Any, Any, Any]:
    """The library's module, and each array with its vectors along the last axis."""
    xp, *given = arrays(x1, x2)
    a, b = (xp.moveaxis(own, *axes_of(own, axis), -1) for own in given)
    if a.shape[-1] != b.shape[-1]:
        raise ValueError(f"the vectors have {a.shape[-1]} and {b.shape[-1]} elements")
    return xp, a, b


def cross(x1: ArrayLike[A], x2: ArrayLike[A], /, *, axis: int = -1) -> A:
    """Computes cross products.

    Parameters
    ----------
    x1, x2 : array_like
        The vectors, of three elements. Their other axes broadcast.
    axis : int, default -1
        The axis of the vectors.

    Returns
    -------
    array
        The products, along the same axis.

    Raises
    ------
    ValueError
        If a vector does not have three elements.

    Examples
    --------
    >>> latite.cross([1, 0, 0], [0, 1, 0])
    array([0, 0, 1])
    """
    xp, a, b = _vectors(x1, x2, axis)
    if a.shape[-1] != 3:
        raise ValueError(f"a cross product needs vectors of 3 elements, not {a.shape[-1]}")
    parts = [a[..., i] * b[..., j] - a[..., j] * b[..., i] for i, j in ((1, 2), (2, 0), (0, 1))]
    result: A = xp.stack(parts, axis=axis)
    return result


def vecdot(x1: ArrayLike[A], x2: ArrayLike[A], /, *, axis: int = -1) -> A:
    """Computes dot products, with the first vector conjugated.

    Parameters
    ----------
    x1, x2 : array_like
        The vectors. Their other axes broadcast.
    axis : int, default -1
        The axis of the vectors.

    Returns
    -------
    array
        The products.

    Raises
    ------
    ValueError
        If the vectors differ in length.

    Examples
    --------
    >>> latite.vecdot([[1.0, 2.0], [3.0, 4.0]], [1.0, 1.0])
    array([3., 7.])
    """
    xp, a, b = _vectors(x1, x2, axis)
    terms = (a if is_exact(a) else xp.conj(a)) * b
    result: A = (xp.any if type_name(terms) == "bool" else xp.sum)(terms, axis=-1)
    return result


def outer(x1: ArrayLike[A], x2: ArrayLike[A], /) -> A:
    """Computes the outer product of two vectors, with neither conjugated.

    Parameters
    ----------
    x1 : (m,) array_like
        The column.
    x2 : (n,) array_like
        The row.

    Returns
    -------
    (m, n) array
        The product.

    Raises
    ------
    ValueError
        If an array is not one vector.

    Examples
    --------
    >>> latite.outer([1, 2], [3, 4])
    array([[3, 4],
           [6, 8]])
    """
    _, a, b = arrays(x1, x2)
    if (a.ndim, b.ndim) != (1, 1):
        raise ValueError(f"the arrays have {a.ndim} and {b.ndim} dimensions, and must have 1")
    result: A = a[:, None] * b[None, :]
    return result


def matrix_transpose(x: ArrayLike[A], /) -> A:
    """Transposes matrices, without conjugating them.

    Parameters
    ----------
    x : (..., m, n) array_like
        The matrices.

    Returns
    -------
    (..., n, m) array
        The transposes, as a view where the library has those.

    Raises
    ------
    LinAlgError
        If there is no matrix.

    Examples
    --------
    >>> latite.matrix_transpose(np.ones((5, 2, 3))).shape
    (5, 3, 2)
    """
    xp, array = arrays(x)
    require_matrices(array)
    result: A = xp.moveaxis(array, -1, -2)
    return result


def diagonal(x: ArrayLike[A], /, *, offset: int = 0) -> A:
    """Takes a diagonal of each matrix.

    Parameters
    ----------
    x : (..., m, n) array_like
        The matrices.
    offset : int, default 0
        How far the diagonal lies above the main one.

    Returns
    -------
    (..., k) array
        The diagonals, as a view where the library has those.

    Raises
    ------
    LinAlgError
        If there is no matrix.

    Examples
    --------
    >>> latite.diagonal([[1, 2], [3, 4]])
    array([1, 4])
    """
    xp, array = arrays(x)
    require_matrices(array)
    # CuPy and Dask have only the older function, and the standard only the newer.
    has_older = hasattr(xp, "diagonal")
    result: A = (
        xp.diagonal(array, offset, -2, -1)
        if has_older
        else xp.linalg.diagonal(array, offset=offset)
    )
    return result


def trace(x: ArrayLike[A], /, *, offset: int = 0, dtype: Any = None) -> A:
    """Sums a diagonal of each matrix.

    Parameters
    ----------
    x : (..., m, n) array_like
        The matrices.
    offset : int, default 0
        How far the diagonal lies above the main one.
    dtype : data type of the array's library, optional
        The type of the sums.

    Returns
    -------
    (...) array
        The sums.

    Raises
    ------
    LinAlgError
        If there is no matrix.

    Examples
    --------
    >>> print(latite.trace([[1, 2], [3, 4]]))
    5
    """
    xp, array = arrays(x)
    result: A = xp.sum(diagonal(array, offset=offset), axis=-1, dtype=dtype)
    return result
