"""Products of several matrices and of tensors, and the solves with tensors, through `matmul`."""

from collections.abc import Iterable, Sequence
from math import prod
from operator import index
from typing import Any

from .._errors import LinAlgError
from .arguments import A, ArrayLike
from .arrays import arrays, axes_of, converted, is_exact, moved_last, require_matrices, type_name
from .blas import matmul
from .lu import inv, solve

__all__ = ["matrix_power", "multi_dot", "tensordot", "tensorinv", "tensorsolve"]


def _product(a: Any, b: Any) -> Any:
    """A product of integers stays in integers, so that a next one is checked for rounding too."""
    product = matmul(a, b)
    if not (is_exact(a) and is_exact(b)):
        return product
    if type_name(a) == type_name(b) == "bool":
        return product != 0
    return converted(product, type_name(product).replace("float", "int"))


def matrix_power(a: ArrayLike[A], n: int) -> A:
    """Raises square matrices to a whole power, by repeated squaring.

    Parameters
    ----------
    a : (..., m, m) array_like
        The square matrices.
    n : int
        The exponent. For a negative one the matrices are inverted first.

    Returns
    -------
    (..., m, m) array
        The powers. Integers give integers.

    Raises
    ------
    LinAlgError
        If a matrix is not square, or must be inverted and cannot be.
    TypeError
        If the exponent is not an integer.
    ValueError
        If a power of integers might be rounded.

    Examples
    --------
    >>> latite.matrix_power([[1, 1], [1, 0]], 10)
    array([[89, 55],
           [55, 34]])
    """
    xp, base = arrays(a)
    require_matrices(base, is_square=True)
    exponent = index(n)
    power: Any = None
    if exponent == 0:
        power = xp.triu(xp.tril(xp.ones_like(base)))
    elif exponent < 0:
        base, exponent = inv(base), -exponent
    elif exponent == 1:
        power, exponent = xp.where(base == 0, base, base), 0
    while exponent:
        if exponent % 2:
            power = base if power is None else _product(power, base)
        if exponent := exponent // 2:
            base = _product(base, base)
    result: A = power
    return result


def multi_dot(arrays: Sequence[ArrayLike[A]]) -> A:
    """Multiplies a chain of matrices, in the order that takes the least work.

    Parameters
    ----------
    arrays : sequence of array_like
        Two or more matrices. The first may be a vector, which is a row, and the last a column.

    Returns
    -------
    array
        The product. Integers give integers.

    Raises
    ------
    LinAlgError
        If an array is not a matrix.
    ValueError
        If there are fewer than two, the shapes do not agree, or integers might be rounded.

    Examples
    --------
    >>> latite.multi_dot([[1.0, 1.0], np.diag([2.0, 3.0]), np.ones((2, 3))])
    array([5., 5., 5.])
    """
    result: A = _chain(arrays)
    return result


def _chain(values: Sequence[Any]) -> Any:
    if len(values) < 2:
        raise ValueError(f"a product needs two arrays or more, not {len(values)}")
    _, *factors = arrays(*values)
    last = len(factors) - 1
    for place, factor in enumerate(factors):
        if factor.ndim != 2 and (factor.ndim != 1 or 0 < place < last):
            raise LinAlgError(f"array {place} has {factor.ndim} dimensions, and must have 2")
    extents = [prod(factors[0].shape[:-1]), *(own.shape[0] for own in factors[1:])]
    extents.append(prod(factors[-1].shape[1:]))

    # For each run of factors, its least work and the factor before which it is then cut.
    best = {(place, place + 1): (0, place) for place in range(last + 1)}
    for length in range(2, last + 2):
        for start in range(last + 2 - length):
            stop = start + length
            outer = extents[start] * extents[stop]
            best[start, stop] = min(
                (best[start, cut][0] + best[cut, stop][0] + outer * extents[cut], cut)
                for cut in range(start + 1, stop)
            )

    def product(start: int, stop: int) -> Any:
        if stop == start + 1:
            return factors[start]
        cut = best[start, stop][1]
        return _product(product(start, cut), product(cut, stop))

    return product(0, last + 1)


def tensordot(
    x1: ArrayLike[A], x2: ArrayLike[A], /, *, axes: int | Sequence[int | Sequence[int]] = 2
) -> A:
    """Sums the products of two tensors over pairs of their axes.

    Parameters
    ----------
    x1, x2 : array_like
        The tensors.
    axes : int, or pair of sequences of int, default 2
        The number of last axes of `x1` and first axes of `x2`, or else each one's axes.

    Returns
    -------
    array
        It has the other axes of `x1`, and then those of `x2`. Integers give integers.

    Raises
    ------
    ValueError
        If the axes or their extents do not agree, or integers might be rounded.

    Examples
    --------
    >>> latite.tensordot(np.ones((2, 3, 4)), np.ones((4, 3)), axes=([1, 2], [1, 0]))
    array([12., 12.])
    """
    xp, *tensors = arrays(x1, x2)
    if not isinstance(axes, Iterable):
        if axes < 0:
            raise ValueError(f"the number of axes is {axes}")
        axes = range(-axes, 0), range(axes)
    matrices, kept, summed = [], [], []
    for tensor, given in zip(tensors, axes, strict=True):
        own = axes_of(tensor, given)
        moved, split = moved_last(xp, tensor, own), tensor.ndim - len(own)
        kept.append(tuple(moved.shape[:split]))
        summed.append(tuple(moved.shape[split:]))
        matrices.append(xp.reshape(moved, (prod(kept[-1]), prod(summed[-1]))))
    if summed[0] != summed[1]:
        raise ValueError(f"the axes to sum over have the extents {summed[0]} and {summed[1]}")
    result: A = xp.reshape(_product(matrices[0], matrices[1].T), kept[0] + kept[1])
    return result


def tensorinv(a: ArrayLike[A], ind: int = 2) -> A:
    """Inverts a tensor, as a map from its last axes to its first.

    Parameters
    ----------
    a : array_like
        The tensor. Its first `ind` axes must hold as many elements as the rest.
    ind : int, default 2
        The number of those first axes.

    Returns
    -------
    array
        The inverse, which has the last axes and then the first.

    Raises
    ------
    LinAlgError
        If the tensor is not square in that sense, is singular, or is not finite.
    ValueError
        If `ind` is not positive.

    Examples
    --------
    >>> latite.tensorinv(np.eye(6).reshape(2, 3, 6)).shape
    (6, 2, 3)
    """
    if ind <= 0:
        raise ValueError(f"ind must be positive, not {ind}")
    xp, tensor = arrays(a)
    first, last = tensor.shape[:ind], tensor.shape[ind:]
    result: A = xp.reshape(inv(xp.reshape(tensor, (prod(first), prod(last)))), (*last, *first))
    return result


def tensorsolve(a: ArrayLike[A], b: ArrayLike[A], axes: Sequence[int] | None = None) -> A:
    """Solves `tensordot(a, x, axes=x.ndim) = b`.

    Parameters
    ----------
    a : array_like
        The tensor, which has the axes of `b` and then those of x.
    b : array_like
        The right-hand side, with as many elements as x.
    axes : sequence of int, optional
        Axes of `a` that are first moved to its end.

    Returns
    -------
    x : array
        The solution.

    Raises
    ------
    LinAlgError
        If the tensor is not square in that sense, is singular, or is not finite.
    ValueError
        If the shapes do not agree.

    Examples
    --------
    >>> latite.tensorsolve(2 * np.eye(4).reshape(4, 2, 2), np.ones(4))
    array([[0.5, 0.5],
           [0.5, 0.5]])
    """
    xp, tensor, side = arrays(a, b)
    tensor = moved_last(xp, tensor, axes_of(tensor, () if axes is None else axes))
    first, last = tensor.shape[: side.ndim], tuple(tensor.shape[side.ndim :])
    matrix, vector = xp.reshape(tensor, (prod(first), prod(last))), xp.reshape(side, (-1,))
    result: A = xp.reshape(solve(matrix, vector), last)
    return result
