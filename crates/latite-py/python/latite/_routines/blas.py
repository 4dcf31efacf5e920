"""Products and triangular solves."""

from typing import Any, Literal, overload

from .._libraries import run
from .arguments import A, ArrayLike, Trans, transposition

__all__ = ["matmul", "solve_triangular"]


def matmul(x1: ArrayLike[A], x2: ArrayLike[A], /) -> A:
    """Multiplies matrices, as `x1 @ x2` does.

    This also takes float16 and bfloat16. It has no statuses, and on a GPU it waits only to test
    whether a product of integers is exact.

    Parameters
    ----------
    x1 : (k,) or (..., m, k) array_like, or list of arrays
        The left factors. An array with one axis is a row.
    x2 : (k,) or (..., k, n) array_like, or list of arrays
        The right factors. An array with one axis is a column.

    Returns
    -------
    (..., m, n) array
        The products, without the m of a row or the n of a column. Integers give float64.

    Raises
    ------
    ValueError
        If the shapes do not agree, or if a product of integers might be rounded.

    Examples
    --------
    >>> latite.matmul([[1.0, 2.0], [3.0, 4.0]], [1.0, 1.0])
    array([3., 7.])
    """
    product: A = run("matmul", (x1, x2), check=True)
    return product


@overload
def solve_triangular(
    a: ArrayLike[A],
    b: ArrayLike[A],
    trans: Trans = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    *,
    check: Literal[True] = True,
) -> A: ...
@overload
def solve_triangular(
    a: ArrayLike[A],
    b: ArrayLike[A],
    trans: Trans = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    *,
    check: Literal[False],
) -> tuple[A, A]: ...
def solve_triangular(
    a: ArrayLike[A],
    b: ArrayLike[A],
    trans: Trans = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    *,
    check: bool = True,
) -> Any:
    """Solves `a @ x = b` for a triangular `a`.

    Parameters
    ----------
    a : (..., n, n) array_like, or list of arrays
        The matrices. Only one triangle is read.
    b : (n,) or (..., n, k) array_like, or list of arrays
        The right-hand sides. Only an array with one axis is a vector.
    trans : {0, 1, 2, "N", "T", "C"}, default 0
        Whether the system has the matrix itself, its transpose or its conjugate transpose.
    lower : bool, default False
        Whether the lower triangle is read, and not the upper.
    unit_diagonal : bool, default False
        Whether the diagonal is taken as ones.
    overwrite_b, check_finite : bool
        SciPy's hints, which change nothing.
    check : bool, default True
        Whether to wait and raise for a matrix that fails. With False, the call returns `(result,
        statuses)`, with one status for each matrix of `a`.

    Returns
    -------
    x : (..., n) or (..., n, k) array
        The solutions.

    Raises
    ------
    LinAlgError
        If a matrix is not square, has a zero on its diagonal, or is not finite.
    ValueError
        If the shapes do not agree.

    Examples
    --------
    >>> latite.solve_triangular([[2.0, 0.0], [1.0, 1.0]], [2.0, 4.0], lower=True)
    array([1., 3.])
    """
    return run(
        "solve_triangular",
        (a, b),
        check,
        upper=not lower,
        trans=transposition(trans),
        unit_diagonal=bool(unit_diagonal),
    )
