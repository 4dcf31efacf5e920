"""The singular value decomposition, and what it solves."""

import math
from typing import Any, Literal, Unpack, overload

from .._libraries import run
from .._libraries.base import each
from .._libraries.kinds import library_of
from .._results import SVDResult
from .arguments import A, ArrayLike, Hints, accept
from .arrays import arrays, converted

__all__ = ["lstsq", "matrix_rank", "pinv", "svd", "svdvals"]


def _tolerance(given: float | None) -> float | None:
    if given is not None and (getattr(given, "ndim", False) or math.isnan(given)):
        raise ValueError(f"the tolerance must be one number, not {given}")
    return None if given is None else float(given)


@overload
def svd(
    a: ArrayLike[A],
    full_matrices: bool = True,
    compute_uv: Literal[True] = True,
    hermitian: bool = False,
    *,
    check: Literal[True] = True,
    **hints: Unpack[Hints],
) -> SVDResult[A]: ...
@overload
def svd(
    a: ArrayLike[A],
    full_matrices: bool = True,
    compute_uv: Literal[True] = True,
    hermitian: bool = False,
    *,
    check: Literal[False],
    **hints: Unpack[Hints],
) -> tuple[SVDResult[A], A]: ...
@overload
def svd(
    a: ArrayLike[A],
    full_matrices: bool = True,
    *,
    compute_uv: Literal[False],
    hermitian: bool = False,
    check: Literal[True] = True,
    **hints: Unpack[Hints],
) -> A: ...
@overload
def svd(
    a: ArrayLike[A],
    full_matrices: bool = True,
    *,
    compute_uv: Literal[False],
    hermitian: bool = False,
    check: Literal[False],
    **hints: Unpack[Hints],
) -> tuple[A, A]: ...
def svd(
    a: ArrayLike[A],
    full_matrices: bool = True,
    compute_uv: bool = True,
    hermitian: bool = False,
    *,
    check: bool = True,
    **hints: Unpack[Hints],
) -> Any:
    """Computes the singular value decomposition A = U·diag(S)·Vh.

    Parameters
    ----------
    a : (..., m, n) array_like, or list of arrays
        The matrices.
    full_matrices : bool, default True
        Whether U and Vh are square. If not, they have min(m, n) vectors.
    compute_uv : bool, default True
        Whether the vectors are computed.
    hermitian : bool, default False
        Whether the matrices are Hermitian, so that only their lower triangles are read.
    check : bool, default True
        Whether to wait and raise for a matrix that fails. With False, the call returns `(result,
        statuses)`, with one status for each matrix of `a`.
    **hints
        SciPy's `overwrite_a`, `overwrite_b` and `check_finite`, which change nothing.

    Returns
    -------
    SVDResult or array
        `U`, the singular values `S` in descending order, and `Vh`. Without `compute_uv`, S alone.

    Raises
    ------
    LinAlgError
        If a matrix is not finite, a result overflows, or the iteration does not converge.

    Examples
    --------
    >>> a = np.array([[3.0, 0.0], [0.0, -4.0], [0.0, 0.0]])
    >>> u, s, vh = latite.svd(a, full_matrices=False)
    >>> s, np.allclose(u * s @ vh, a)
    (array([4., 3.]), True)
    """
    accept(hints)
    if not compute_uv:
        return run("svdvals", (a,), check, hermitian=bool(hermitian))
    return run("svd", (a,), check, SVDResult, full=bool(full_matrices), hermitian=bool(hermitian))


@overload
def svdvals(x: ArrayLike[A], /, *, check: Literal[True] = True, **hints: Unpack[Hints]) -> A: ...
@overload
def svdvals(
    x: ArrayLike[A], /, *, check: Literal[False], **hints: Unpack[Hints]
) -> tuple[A, A]: ...
def svdvals(x: ArrayLike[A], /, *, check: bool = True, **hints: Unpack[Hints]) -> Any:
    """Computes singular values.

    Parameters
    ----------
    x : (..., m, n) array_like, or list of arrays
        The matrices.
    check : bool, default True
        Whether to wait and raise for a matrix that fails. With False, the call returns `(result,
        statuses)`, with one status for each matrix of `x`.
    **hints
        SciPy's `overwrite_a`, `overwrite_b` and `check_finite`, which change nothing.

    Returns
    -------
    (..., min(m, n)) array
        The singular values, in descending order.

    Raises
    ------
    LinAlgError
        If a matrix is not finite, a result overflows, or the iteration does not converge.

    Examples
    --------
    >>> latite.svdvals([[3.0, 0.0], [0.0, -4.0]])
    array([4., 3.])
    """
    accept(hints)
    return run("svdvals", (x,), check)


@overload
def lstsq(
    a: ArrayLike[A],
    b: ArrayLike[A],
    rcond: float | None = None,
    *,
    check: Literal[True] = True,
    **hints: Unpack[Hints],
) -> tuple[A, A, A, A]: ...
@overload
def lstsq(
    a: ArrayLike[A],
    b: ArrayLike[A],
    rcond: float | None = None,
    *,
    check: Literal[False],
    **hints: Unpack[Hints],
) -> tuple[tuple[A, A, A, A], A]: ...
def lstsq(
    a: ArrayLike[A],
    b: ArrayLike[A],
    rcond: float | None = None,
    *,
    check: bool = True,
    **hints: Unpack[Hints],
) -> Any:
    """Finds the x of least norm among those that minimise ‖a @ x − b‖, by the SVD.

    Parameters
    ----------
    a : (..., m, n) array_like, or list of arrays
        The matrices, of any shape and rank.
    b : (m,) or (..., m, k) array_like, or list of arrays
        The right-hand sides. Only an array with one axis is a vector.
    rcond : float, optional
        Singular values up to this times the largest count as zero. The default is eps·max(m, n) in
        double precision. In single precision it keeps every value that can be told from rounding.
    check : bool, default True
        Whether to wait and raise for a matrix that fails. With False, the call returns `(result,
        statuses)`, with one status for each matrix of `a`.
    **hints
        SciPy's `overwrite_a`, `overwrite_b` and `check_finite`, which change nothing.

    Returns
    -------
    x : (..., n) or (..., n, k) array
        The solutions.
    residuals : (..., k) array
        The squared norm of each column of `b - a @ x`. They are empty unless m > n. As in NumPy,
        they are also empty for a single matrix of rank under n, unless the call is unchecked, is
        lazy or traced, or has lists.
    rank : (...) array of int32
        The rank of each matrix.
    s : (..., min(m, n)) array
        The singular values, in descending order.

    Raises
    ------
    LinAlgError
        If a matrix is not finite, a result overflows, or the iteration does not converge.
    ValueError
        If the shapes do not agree, or `rcond` is not one number.

    Examples
    --------
    >>> a = np.array([[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]])
    >>> x, residuals, rank, s = latite.lstsq(a, [1.0, 6.0, 5.0])
    >>> x, residuals, int(rank)
    (array([2., 2.]), array([6.]), 2)
    """
    accept(hints)

    def as_numpy_has_them(x: Any, residuals: Any, rank: Any, values: Any) -> Any:
        is_known = check and not isinstance(x, list) and library_of(rank).has_values(rank)
        if is_known and rank.ndim == 0 and int(rank) < values.shape[-1]:
            residuals = residuals[..., :0]
        return x, residuals, rank, values

    return run("lstsq", (a, b), check, as_numpy_has_them, rtol=_tolerance(rcond))


@overload
def pinv(
    a: ArrayLike[A],
    rcond: float | None = None,
    hermitian: bool = False,
    *,
    rtol: float | None = None,
    check: Literal[True] = True,
    **hints: Unpack[Hints],
) -> A: ...
@overload
def pinv(
    a: ArrayLike[A],
    rcond: float | None = None,
    hermitian: bool = False,
    *,
    rtol: float | None = None,
    check: Literal[False],
    **hints: Unpack[Hints],
) -> tuple[A, A]: ...
def pinv(
    a: ArrayLike[A],
    rcond: float | None = None,
    hermitian: bool = False,
    *,
    rtol: float | None = None,
    check: bool = True,
    **hints: Unpack[Hints],
) -> Any:
    """Computes Moore-Penrose pseudo-inverses, by the SVD.

    Parameters
    ----------
    a : (..., m, n) array_like, or list of arrays
        The matrices.
    rcond : float, optional
        Singular values up to this times the largest count as zero. The default is that of `lstsq`,
        where NumPy's is 1e-15.
    hermitian : bool, default False
        Whether the matrices are Hermitian, so that only their lower triangles are read.
    rtol : float, optional
        The array API standard's name for `rcond`.
    check : bool, default True
        Whether to wait and raise for a matrix that fails. With False, the call returns `(result,
        statuses)`, with one status for each matrix of `a`.
    **hints
        SciPy's `overwrite_a`, `overwrite_b` and `check_finite`, which change nothing.

    Returns
    -------
    (..., n, m) array
        The pseudo-inverses.

    Raises
    ------
    LinAlgError
        If a matrix is not finite, a result overflows, or the iteration does not converge.
    ValueError
        If both tolerances are given, or one is not a single number.

    Examples
    --------
    >>> latite.pinv([[1.0, 1.0], [1.0, 1.0]])
    array([[0.25, 0.25],
           [0.25, 0.25]])
    """
    accept(hints)
    if rcond is not None and rtol is not None:
        raise ValueError("give rcond or rtol, not both")
    rtol = _tolerance(rtol if rcond is None else rcond)
    return run("pinv", (a,), check, rtol=rtol, hermitian=bool(hermitian))


@overload
def matrix_rank(
    a: ArrayLike[A],
    /,
    tol: float | None = None,
    hermitian: bool = False,
    *,
    rtol: float | None = None,
    check: Literal[True] = True,
    **hints: Unpack[Hints],
) -> A: ...
@overload
def matrix_rank(
    a: ArrayLike[A],
    /,
    tol: float | None = None,
    hermitian: bool = False,
    *,
    rtol: float | None = None,
    check: Literal[False],
    **hints: Unpack[Hints],
) -> tuple[A, A]: ...
def matrix_rank(
    a: ArrayLike[A],
    /,
    tol: float | None = None,
    hermitian: bool = False,
    *,
    rtol: float | None = None,
    check: bool = True,
    **hints: Unpack[Hints],
) -> Any:
    """Counts the singular values of each matrix that exceed a tolerance.

    Parameters
    ----------
    a : (..., m, n) array_like, or list of arrays
        The matrices.
    tol : float, optional
        Singular values up to this count as zero.
    hermitian : bool, default False
        Whether the matrices are Hermitian, so that only their lower triangles are read.
    rtol : float, optional
        Singular values up to this times the largest count as zero. With neither tolerance, the
        cut-off is that of `lstsq`.
    check : bool, default True
        Whether to wait and raise for a matrix that fails. With False, the call returns `(result,
        statuses)`, with one status for each matrix of `a`.
    **hints
        SciPy's `overwrite_a`, `overwrite_b` and `check_finite`, which change nothing.

    Returns
    -------
    (...) array of int32
        The ranks.

    Raises
    ------
    LinAlgError
        If a matrix is not finite, a value overflows, or the iteration does not converge.
    ValueError
        If both tolerances are given, or one is not a single number.

    Examples
    --------
    >>> latite.matrix_rank(np.stack([np.eye(3), np.ones((3, 3)), np.zeros((3, 3))]))
    array([3, 1, 0], dtype=int32)
    """
    accept(hints)
    if tol is None:
        return run("matrix_rank", (a,), check, rtol=_tolerance(rtol), hermitian=bool(hermitian))
    if rtol is not None:
        raise ValueError("give tol or rtol, not both")
    cutoff = _tolerance(tol)
    return run(
        "svdvals",
        (a,),
        check,
        lambda own: each(_count_over, own, cutoff),
        hermitian=bool(hermitian),
    )


def _count_over(values: Any, cutoff: float) -> Any:
    xp, values = arrays(values)
    counts = converted(xp.sum(converted(values > cutoff, "int32"), axis=-1), "int32")
    # Under JAX's transforms, a matrix that failed has values of NaN, and the rank −1.
    return counts - converted(xp.any(xp.isnan(values), axis=-1), "int32")
