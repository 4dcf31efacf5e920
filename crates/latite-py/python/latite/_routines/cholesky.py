"""The Cholesky factorization, and the solve with its factor."""

from typing import Any, Literal, Unpack, overload

from .._libraries import run
from .arguments import A, ArrayLike, Hints, accept

__all__ = ["cho_factor", "cho_solve", "cholesky"]


@overload
def cholesky(
    a: ArrayLike[A], /, *, upper: bool = False, check: Literal[True] = True, **hints: Unpack[Hints]
) -> A: ...
@overload
def cholesky(
    a: ArrayLike[A], /, *, upper: bool = False, check: Literal[False], **hints: Unpack[Hints]
) -> tuple[A, A]: ...
def cholesky(
    a: ArrayLike[A], /, *, upper: bool = False, check: bool = True, **hints: Unpack[Hints]
) -> Any:
    """Factors positive definite matrices as A = L·Lᴴ.

    Parameters
    ----------
    a : (..., n, n) array_like, or list of arrays
        The Hermitian, positive definite matrices. Only the factor's triangle is read.
    upper : bool, default False
        Whether to return Lᴴ, and not L.
    check : bool, default True
        Whether to wait and raise for a matrix that fails. With False, the call returns `(result,
        statuses)`, with one status for each matrix of `a`.
    **hints
        SciPy's `overwrite_a`, `overwrite_b` and `check_finite`, which change nothing.

    Returns
    -------
    (..., n, n) array
        The factors, with zeros in the other triangle.

    Raises
    ------
    LinAlgError
        If a matrix is not square, is not positive definite, or is not finite.

    Examples
    --------
    >>> latite.cholesky([[4.0, 2.0], [2.0, 10.0]])
    array([[2., 0.],
           [1., 3.]])
    """
    accept(hints)
    return run("cholesky", (a,), check, upper=bool(upper))


@overload
def cho_factor(
    a: ArrayLike[A],
    lower: bool = False,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    check: Literal[True] = True,
) -> tuple[A, bool]: ...
@overload
def cho_factor(
    a: ArrayLike[A],
    lower: bool = False,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    check: Literal[False],
) -> tuple[tuple[A, bool], A]: ...
def cho_factor(
    a: ArrayLike[A],
    lower: bool = False,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    check: bool = True,
) -> Any:
    """Factors positive definite matrices as A = L·Lᴴ, for `cho_solve`.

    Parameters
    ----------
    a : (..., n, n) array_like, or list of arrays
        The Hermitian, positive definite matrices. Only the factor's triangle is read.
    lower : bool, default False
        Whether the factor is L, and not Lᴴ.
    overwrite_a, check_finite : bool
        SciPy's hints, which change nothing.
    check : bool, default True
        Whether to wait and raise for a matrix that fails. With False, the call returns `(result,
        statuses)`, with one status for each matrix of `a`.

    Returns
    -------
    c : (..., n, n) array
        The factors, with zeros in the other triangle.
    lower : bool
        The argument of that name.

    Raises
    ------
    LinAlgError
        If a matrix is not square, is not positive definite, or is not finite.

    Examples
    --------
    >>> latite.cho_factor([[4.0, 2.0], [2.0, 10.0]])
    (array([[2., 1.],
           [0., 3.]]), False)
    """
    return run("cholesky", (a,), check, lambda c: (c, bool(lower)), upper=not lower)


@overload
def cho_solve(
    c_and_lower: tuple[ArrayLike[A], bool],
    b: ArrayLike[A],
    overwrite_b: bool = False,
    check_finite: bool = True,
    *,
    check: Literal[True] = True,
) -> A: ...
@overload
def cho_solve(
    c_and_lower: tuple[ArrayLike[A], bool],
    b: ArrayLike[A],
    overwrite_b: bool = False,
    check_finite: bool = True,
    *,
    check: Literal[False],
) -> tuple[A, A]: ...
def cho_solve(
    c_and_lower: tuple[ArrayLike[A], bool],
    b: ArrayLike[A],
    overwrite_b: bool = False,
    check_finite: bool = True,
    *,
    check: bool = True,
) -> Any:
    """Solves `a @ x = b` with the Cholesky factor of `a`.

    Parameters
    ----------
    c_and_lower : tuple
        What `cho_factor` returned, or `(cholesky(a), True)`.
    b : (n,) or (..., n, k) array_like, or list of arrays
        The right-hand sides. Only an array with one axis is a vector.
    overwrite_b, check_finite : bool
        SciPy's hints, which change nothing.
    check : bool, default True
        Whether to wait and raise for a matrix that fails. With False, the call returns `(result,
        statuses)`, with one status for each matrix of the factors.

    Returns
    -------
    x : (..., n) or (..., n, k) array
        The solutions.

    Raises
    ------
    LinAlgError
        If a factor is not square, is not finite, or has a diagonal that is not positive.
    ValueError
        If the shapes do not agree.

    Examples
    --------
    >>> factor = latite.cho_factor([[4.0, 2.0], [2.0, 10.0]])
    >>> latite.cho_solve(factor, [8.0, 22.0])
    array([1., 2.])
    """
    factor, lower = c_and_lower
    return run("cho_solve", (factor, b), check, upper=not lower)
