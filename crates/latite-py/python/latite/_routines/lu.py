"""The LU factorization, and the solves, inverses and determinants that go through it."""

from typing import Any, Literal, Unpack, overload

from .._libraries import run
from .._results import SlogdetResult
from .arguments import A, ArrayLike, Hints, Trans, accept, transposition

__all__ = ["det", "inv", "lu_factor", "lu_solve", "slogdet", "solve"]


@overload
def solve(
    a: ArrayLike[A], b: ArrayLike[A], *, check: Literal[True] = True, **hints: Unpack[Hints]
) -> A: ...
@overload
def solve(
    a: ArrayLike[A], b: ArrayLike[A], *, check: Literal[False], **hints: Unpack[Hints]
) -> tuple[A, A]: ...
def solve(a: ArrayLike[A], b: ArrayLike[A], *, check: bool = True, **hints: Unpack[Hints]) -> Any:
    """Solves `a @ x = b`, by LU with partial pivoting.

    Parameters
    ----------
    a : (..., n, n) array_like, or list of arrays
        The square matrices.
    b : (n,) or (..., n, k) array_like, or list of arrays
        The right-hand sides. Only an array with one axis is a vector.
    check : bool, default True
        Whether to wait and raise for a matrix that fails. With False, the call returns `(result,
        statuses)`, with one status for each matrix of `a`.
    **hints
        SciPy's `overwrite_a`, `overwrite_b` and `check_finite`, which change nothing.

    Returns
    -------
    x : (..., n) or (..., n, k) array
        The solutions.

    Raises
    ------
    LinAlgError
        If a matrix is not square, is singular, or is not finite.
    ValueError
        If the shapes do not agree.

    Examples
    --------
    >>> a = np.array([[0.0, 1.0], [2.0, 0.0]])
    >>> latite.solve(a, [3.0, 8.0])
    array([4., 3.])

    Systems of different sizes are one call:

    >>> latite.solve([a, np.array([[4.0]])], [np.array([3.0, 8.0]), np.array([2.0])])
    [array([4., 3.]), array([0.5])]
    """
    accept(hints)
    return run("solve", (a, b), check)


@overload
def inv(a: ArrayLike[A], *, check: Literal[True] = True, **hints: Unpack[Hints]) -> A: ...
@overload
def inv(a: ArrayLike[A], *, check: Literal[False], **hints: Unpack[Hints]) -> tuple[A, A]: ...
def inv(a: ArrayLike[A], *, check: bool = True, **hints: Unpack[Hints]) -> Any:
    """Inverts matrices.

    Parameters
    ----------
    a : (..., n, n) array_like, or list of arrays
        The square matrices.
    check : bool, default True
        Whether to wait and raise for a matrix that fails. With False, the call returns `(result,
        statuses)`, with one status for each matrix of `a`.
    **hints
        SciPy's `overwrite_a`, `overwrite_b` and `check_finite`, which change nothing.

    Returns
    -------
    (..., n, n) array
        The inverses.

    Raises
    ------
    LinAlgError
        If a matrix is not square, is singular, or is not finite.

    Examples
    --------
    >>> latite.inv([[2.0, 2.0], [1.0, 2.0]])
    array([[ 1. , -1. ],
           [-0.5,  1. ]])
    """
    accept(hints)
    return run("inv", (a,), check)


@overload
def det(a: ArrayLike[A], *, check: Literal[True] = True, **hints: Unpack[Hints]) -> A: ...
@overload
def det(a: ArrayLike[A], *, check: Literal[False], **hints: Unpack[Hints]) -> tuple[A, A]: ...
def det(a: ArrayLike[A], *, check: bool = True, **hints: Unpack[Hints]) -> Any:
    """Computes determinants.

    Parameters
    ----------
    a : (..., n, n) array_like, or list of arrays
        The square matrices.
    check : bool, default True
        Whether to wait and raise for a matrix that fails. With False, the call returns `(result,
        statuses)`, with one status for each matrix of `a`.
    **hints
        SciPy's `overwrite_a`, `overwrite_b` and `check_finite`, which change nothing.

    Returns
    -------
    (...) array
        The determinants. See `slogdet` for those that would overflow.

    Raises
    ------
    LinAlgError
        If a matrix is not square or is not finite. A singular one is no failure.

    Examples
    --------
    >>> latite.det([[[2.0, 0.0], [0.0, 3.0]], [[0.0, 1.0], [1.0, 0.0]]])
    array([ 6., -1.])
    """
    accept(hints)
    return run("det", (a,), check)


@overload
def slogdet(a: ArrayLike[A], *, check: Literal[True] = True) -> SlogdetResult[A]: ...
@overload
def slogdet(a: ArrayLike[A], *, check: Literal[False]) -> tuple[SlogdetResult[A], A]: ...
def slogdet(a: ArrayLike[A], *, check: bool = True) -> Any:
    """Computes each determinant's sign and the logarithm of its modulus, which cannot overflow.

    Parameters
    ----------
    a : (..., n, n) array_like, or list of arrays
        The square matrices.
    check : bool, default True
        Whether to wait and raise for a matrix that fails. With False, the call returns `(result,
        statuses)`, with one status for each matrix of `a`.

    Returns
    -------
    SlogdetResult
        The `sign` and the `logabsdet`. They are 0 and -inf for a singular matrix.

    Raises
    ------
    LinAlgError
        If a matrix is not square or is not finite. A singular one is no failure.

    Examples
    --------
    >>> sign, logarithm = latite.slogdet(-1e200 * np.eye(3))
    >>> print(sign, round(logarithm / np.log(10)))
    -1.0 600
    """
    return run("slogdet", (a,), check, SlogdetResult)


@overload
def lu_factor(
    a: ArrayLike[A],
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    check: Literal[True] = True,
) -> tuple[A, A]: ...
@overload
def lu_factor(
    a: ArrayLike[A], overwrite_a: bool = False, check_finite: bool = True, *, check: Literal[False]
) -> tuple[tuple[A, A], A]: ...
def lu_factor(
    a: ArrayLike[A], overwrite_a: bool = False, check_finite: bool = True, *, check: bool = True
) -> Any:
    """Factors matrices as P·A = L·U, for `lu_solve`.

    Parameters
    ----------
    a : (..., m, n) array_like, or list of arrays
        The matrices.
    overwrite_a, check_finite : bool
        SciPy's hints, which change nothing.
    check : bool, default True
        Whether to wait and raise for a matrix that fails. With False, the call returns `(result,
        statuses)`, with one status for each matrix of `a`.

    Returns
    -------
    lu : (..., m, n) array
        L below the diagonal, without its ones, and U on and above it.
    piv : (..., min(m, n)) array of int32
        Row i was swapped with row `piv[i]`. Rows count from 0, as in SciPy.

    Raises
    ------
    LinAlgError
        If a matrix is singular or is not finite.

    Examples
    --------
    >>> lu, piv = latite.lu_factor([[1.0, 3.0], [2.0, 4.0]])
    >>> lu
    array([[2. , 4. ],
           [0.5, 1. ]])
    >>> piv
    array([1, 1], dtype=int32)
    """
    return run("lu_factor", (a,), check)


@overload
def lu_solve(
    lu_and_piv: tuple[ArrayLike[A], ArrayLike[A]],
    b: ArrayLike[A],
    trans: Trans = 0,
    overwrite_b: bool = False,
    check_finite: bool = True,
    *,
    check: Literal[True] = True,
) -> A: ...
@overload
def lu_solve(
    lu_and_piv: tuple[ArrayLike[A], ArrayLike[A]],
    b: ArrayLike[A],
    trans: Trans = 0,
    overwrite_b: bool = False,
    check_finite: bool = True,
    *,
    check: Literal[False],
) -> tuple[A, A]: ...
def lu_solve(
    lu_and_piv: tuple[ArrayLike[A], ArrayLike[A]],
    b: ArrayLike[A],
    trans: Trans = 0,
    overwrite_b: bool = False,
    check_finite: bool = True,
    *,
    check: bool = True,
) -> Any:
    """Solves `a @ x = b` with the LU factors of `a`.

    Parameters
    ----------
    lu_and_piv : tuple
        What `lu_factor` or SciPy's function of that name returned, for square matrices.
    b : (n,) or (..., n, k) array_like, or list of arrays
        The right-hand sides. Only an array with one axis is a vector.
    trans : {0, 1, 2, "N", "T", "C"}, default 0
        Whether the system has the matrix itself, its transpose or its conjugate transpose.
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
        If the factors are not square, are singular or are not finite, or a pivot is out of range.
    TypeError
        If the pivots are not integers.
    ValueError
        If the shapes do not agree.

    Examples
    --------
    >>> factors = latite.lu_factor([[0.0, 1.0], [2.0, 0.0]])
    >>> latite.lu_solve(factors, [3.0, 8.0])
    array([4., 3.])
    >>> latite.lu_solve(factors, [3.0, 8.0], trans="T")
    array([8. , 1.5])
    """
    lu, pivots = lu_and_piv
    return run("lu_solve", (lu, pivots, b), check, trans=transposition(trans))
