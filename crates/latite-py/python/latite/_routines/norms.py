"""Norms and condition numbers. The arrays' own library computes the sums."""

import math
from collections.abc import Sequence
from typing import Any, Literal, TypeAlias, Unpack

from .._errors import LinAlgError
from .arguments import A, ArrayLike, Hints, accept
from .arrays import arrays, axes_of, inexact, moved_last, require_matrices
from .lu import inv
from .svd import svdvals

__all__ = ["cond", "matrix_norm", "norm", "vector_norm"]

_Order: TypeAlias = float | Literal["fro", "nuc"]


def _along_last(xp: Any, x: Any, order: float) -> Any:
    if x.shape[-1] == 0 and order == math.inf:
        # Not every library takes the greatest of nothing as zero.
        order = 1
    function = getattr(xp.linalg, "vector_norm", None) or xp.linalg.norm
    return function(x, ord=order, axis=-1)


def _kept(xp: Any, norms: Any, x: Any, axes: Sequence[int]) -> Any:
    return xp.reshape(norms, tuple(1 if axis in axes else own for axis, own in enumerate(x.shape)))


def vector_norm(
    x: ArrayLike[A],
    /,
    *,
    axis: int | Sequence[int] | None = None,
    keepdims: bool = False,
    ord: float = 2,
) -> A:
    """Computes the norms of vectors.

    Parameters
    ----------
    x : array_like
        The vectors.
    axis : int or tuple of int, optional
        The axes that make up one vector. The default is all of them.
    keepdims : bool, default False
        Whether those axes stay, with an extent of 1.
    ord : float, default 2
        The p of (Σ|x|ᵖ)^(1/p). It may be ±inf, or 0 to count the elements that are not zero.

    Returns
    -------
    array
        The norms.

    Raises
    ------
    ValueError
        If an axis or the order is not valid.

    Examples
    --------
    >>> latite.vector_norm([[3.0, 4.0], [0.0, -2.0]], axis=1)
    array([5., 2.])
    """
    if isinstance(ord, str):
        raise ValueError(f"a vector has no norm of order {ord!r}")
    xp, array = arrays(x)
    axes = axes_of(array, range(array.ndim) if axis is None else axis)
    flat, split = moved_last(xp, inexact(array), axes), array.ndim - len(axes)
    if len(axes) != 1:
        flat = xp.reshape(flat, (*flat.shape[:split], math.prod(flat.shape[split:])))
    norms: A = _along_last(xp, flat, ord)
    return _kept(xp, norms, array, axes) if keepdims else norms


def matrix_norm(x: ArrayLike[A], /, *, keepdims: bool = False, ord: _Order = "fro") -> A:
    """Computes the norms of matrices.

    Parameters
    ----------
    x : (..., m, n) array_like
        The matrices.
    keepdims : bool, default False
        Whether the last two axes stay, with an extent of 1.
    ord : {"fro", "nuc", 1, -1, 2, -2, inf, -inf}, default "fro"
        The Frobenius or the nuclear norm, or the greatest or the least of the columns' sums (±1),
        of the singular values (±2) or of the rows' sums (±inf).

    Returns
    -------
    (...) array
        The norms.

    Raises
    ------
    LinAlgError
        If there is no matrix, or singular values are needed and `svdvals` fails.
    ValueError
        If the order is not valid.

    Examples
    --------
    >>> print(latite.matrix_norm(np.diag([3.0, -4.0]), ord="nuc"))
    7.0
    """
    xp, array = arrays(x)
    require_matrices(array)
    array = inexact(array)
    if ord in ("fro", "f"):
        # NumPy would sum over two axes one term after another, and lose digits.
        *batch, rows, cols = array.shape
        norms = _along_last(xp, xp.reshape(array, (*batch, rows * cols)), 2)
    elif ord == "nuc":
        norms = _along_last(xp, svdvals(array), 1)
    elif ord in (2, -2):
        norms = _along_last(xp, svdvals(array), float(ord) * math.inf)
    elif ord in (1, -1, math.inf, -math.inf):
        sums = vector_norm(array, axis=-2 if ord in (1, -1) else -1, ord=1)
        norms = _along_last(xp, sums, float(ord) * math.inf)
    else:
        raise ValueError(f"a matrix has no norm of order {ord!r}")
    result: A = _kept(xp, norms, array, axes_of(array, (-2, -1))) if keepdims else norms
    return result


def norm(
    x: ArrayLike[A],
    ord: _Order | None = None,
    axis: int | Sequence[int] | None = None,
    keepdims: bool = False,
    **hints: Unpack[Hints],
) -> A:
    """Computes the norms of vectors along one axis, or of matrices along two.

    Parameters
    ----------
    x : array_like
        The vectors or matrices.
    ord : float, "fro" or "nuc", optional
        An order of `vector_norm` or `matrix_norm`. The default is the root of the sum of squares.
    axis : int or pair of int, optional
        The axis of a vector, or the rows' and the columns' of a matrix. The default is all axes.
    keepdims : bool, default False
        Whether those axes stay, with an extent of 1.
    **hints
        SciPy's `overwrite_a`, `overwrite_b` and `check_finite`, which change nothing.

    Returns
    -------
    array
        The norms.

    Raises
    ------
    LinAlgError
        If singular values are needed, and `svdvals` fails.
    ValueError
        If the axes or the order are not valid.

    Examples
    --------
    >>> print(latite.norm([3.0, 4.0]), latite.norm([[1.0, -2.0], [3.0, 4.0]], 1))
    5.0 6.0
    """
    accept(hints)
    xp, array = arrays(x)
    axes = axes_of(array, range(array.ndim) if axis is None else axis)
    order: Any = 2 if ord is None else ord
    if len(axes) == 1 or (ord is None and (axis is None or len(axes) == 2)):
        norms = vector_norm(array, axis=axes, ord=order)
    elif len(axes) == 2:
        norms = matrix_norm(moved_last(xp, array, axes), ord=order)
    else:
        raise ValueError(f"a norm is taken along one axis or two, not {len(axes)}")
    result: A = _kept(xp, norms, array, axes) if keepdims else norms
    return result


def cond(x: ArrayLike[A], p: _Order | None = None) -> A:
    """Computes condition numbers.

    Parameters
    ----------
    x : (..., m, n) array_like
        The matrices. They must be square unless `p` is None, 2 or -2.
    p : {None, "fro", "nuc", 1, -1, 2, -2, inf, -inf}
        The order of `matrix_norm`. The default is 2.

    Returns
    -------
    (...) array
        ‖A‖·‖A⁻¹‖. It is inf for a singular matrix, and unless that raises, NaN for one that is not
        finite.

    Raises
    ------
    LinAlgError
        If a matrix is empty or is not square where it must be, or `p` is ±2 and `svdvals` fails.
    ValueError
        If the order is not valid.

    Examples
    --------
    >>> latite.cond([np.diag([8.0, 2.0]), np.diag([1.0, 0.0])], 1)
    array([ 4., inf])
    """
    xp, array = arrays(x)
    require_matrices(array)
    if 0 in array.shape[-2:]:
        raise LinAlgError("an empty matrix has no condition number")
    if p is None or p in (2, -2):
        values = svdvals(array)
        above, below = (values[..., at] for at in ((-1, 0) if p == -2 else (0, -1)))
        is_singular = below == 0
        ratios = above / xp.where(is_singular, xp.ones_like(below), below)
    else:
        inverse, statuses = inv(array, check=False)
        is_singular, has_failed = statuses > 0, (statuses != 0)[..., None, None]
        array, inverse = (
            xp.where(has_failed, xp.ones_like(own), own) for own in (inexact(array), inverse)
        )
        ratios = matrix_norm(array, ord=p) * matrix_norm(inverse, ord=p)
        ratios = xp.where(statuses < 0, xp.full_like(ratios, math.nan), ratios)
    ratios = xp.where(is_singular, xp.full_like(ratios, math.inf), ratios)
    # NumPy gives a scalar in place of an array with no axes.
    result: A = ratios if ratios.ndim else ratios[()]
    return result
