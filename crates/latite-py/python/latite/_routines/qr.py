"""The QR factorization, and least squares through it."""

from typing import Any, Literal, Unpack, overload

from .._libraries import run
from .._libraries.base import each
from .._results import QRResult
from .arguments import A, ArrayLike, Hints, accept

__all__ = ["qr", "qr_factor", "qr_solve"]


def _transposed(array: Any) -> Any:
    return array.swapaxes(-1, -2)


@overload
def qr(
    a: ArrayLike[A],
    mode: Literal["reduced", "complete"] = "reduced",
    *,
    check: Literal[True] = True,
    **hints: Unpack[Hints],
) -> QRResult[A]: ...
@overload
def qr(
    a: ArrayLike[A],
    mode: Literal["reduced", "complete"] = "reduced",
    *,
    check: Literal[False],
    **hints: Unpack[Hints],
) -> tuple[QRResult[A], A]: ...
@overload
def qr(
    a: ArrayLike[A], mode: Literal["r"], *, check: Literal[True] = True, **hints: Unpack[Hints]
) -> A: ...
@overload
def qr(
    a: ArrayLike[A], mode: Literal["r"], *, check: Literal[False], **hints: Unpack[Hints]
) -> tuple[A, A]: ...
@overload
def qr(
    a: ArrayLike[A], mode: Literal["raw"], *, check: Literal[True] = True, **hints: Unpack[Hints]
) -> tuple[A, A]: ...
@overload
def qr(
    a: ArrayLike[A], mode: Literal["raw"], *, check: Literal[False], **hints: Unpack[Hints]
) -> tuple[tuple[A, A], A]: ...
def qr(
    a: ArrayLike[A], mode: str = "reduced", *, check: bool = True, **hints: Unpack[Hints]
) -> Any:
    """Factors matrices as A = Q·R, by Householder reflectors.

    Parameters
    ----------
    a : (..., m, n) array_like, or list of arrays
        The matrices.
    mode : {"reduced", "complete", "r", "raw"}, default "reduced"
        With "reduced", Q has min(m, n) columns. With "complete" it has m.
    check : bool, default True
        Whether to wait and raise for a matrix that fails. With False, the call returns `(result,
        statuses)`, with one status for each matrix of `a`.
    **hints
        SciPy's `overwrite_a`, `overwrite_b` and `check_finite`, which change nothing.

    Returns
    -------
    QRResult, array or tuple
        `Q` and `R`. The mode "r" gives R alone, and "raw" gives the results of `qr_factor` with the
        factors transposed, as NumPy does.

    Raises
    ------
    LinAlgError
        If a matrix is not finite. Dependent columns are no failure.
    ValueError
        If the mode is not known.

    Examples
    --------
    >>> a = np.array([[3.0, 1.0], [4.0, 2.0], [0.0, 5.0]])
    >>> q, r = latite.qr(a)
    >>> q.shape, r.shape, np.allclose(q @ r, a)
    ((3, 2), (2, 2), True)
    """
    accept(hints)
    if mode == "raw":
        return run("qr_factor", (a,), check, lambda h, taus: (each(_transposed, h), taus))
    if mode == "r":
        return run("qr", (a,), check, r_only=True)
    if mode not in ("reduced", "complete"):
        raise ValueError(f"mode must be 'reduced', 'complete', 'r' or 'raw', not {mode!r}")
    return run("qr", (a,), check, QRResult, complete=mode == "complete")


@overload
def qr_factor(a: ArrayLike[A], *, check: Literal[True] = True) -> tuple[A, A]: ...
@overload
def qr_factor(a: ArrayLike[A], *, check: Literal[False]) -> tuple[tuple[A, A], A]: ...
def qr_factor(a: ArrayLike[A], *, check: bool = True) -> Any:
    """Factors matrices as A = Q·R without forming Q, for `qr_solve`. This is LAPACK's `geqrf`.

    Parameters
    ----------
    a : (..., m, n) array_like, or list of arrays
        The matrices.
    check : bool, default True
        Whether to wait and raise for a matrix that fails. With False, the call returns `(result,
        statuses)`, with one status for each matrix of `a`.

    Returns
    -------
    qr : (..., m, n) array
        R on and above the diagonal, and the vectors of Q's reflectors below it.
    taus : (..., min(m, n)) array
        The reflectors' scalar factors.

    Raises
    ------
    LinAlgError
        If a matrix is not finite. Dependent columns are no failure.

    Examples
    --------
    >>> latite.qr_factor([[3.0], [4.0]])
    (array([[-5. ],
           [ 0.5]]), array([1.6]))
    """
    return run("qr_factor", (a,), check)


@overload
def qr_solve(
    qr_and_taus: tuple[ArrayLike[A], ArrayLike[A]], b: ArrayLike[A], *, check: Literal[True] = True
) -> A: ...
@overload
def qr_solve(
    qr_and_taus: tuple[ArrayLike[A], ArrayLike[A]], b: ArrayLike[A], *, check: Literal[False]
) -> tuple[A, A]: ...
def qr_solve(
    qr_and_taus: tuple[ArrayLike[A], ArrayLike[A]], b: ArrayLike[A], *, check: bool = True
) -> Any:
    """Finds the x that minimises ‖a @ x − b‖, with the QR factors of `a`.

    The columns of `a` must be independent. `lstsq` takes any shape and any rank.

    Parameters
    ----------
    qr_and_taus : tuple
        What `qr_factor` returned, for m × n matrices with m ≥ n.
    b : (m,) or (..., m, k) array_like, or list of arrays
        The right-hand sides. Only an array with one axis is a vector.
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
        If R has a zero on its diagonal, or the factors are not finite.
    ValueError
        If the matrices are wide, or the shapes do not agree.

    Examples
    --------
    >>> factors = latite.qr_factor([[1.0, 0.0], [1.0, 1.0], [1.0, 2.0]])
    >>> latite.qr_solve(factors, [1.0, 3.0, 5.0])
    array([1., 2.])
    """
    factors, taus = qr_and_taus
    return run("qr_solve", (factors, taus, b), check)
