"""Eigenvalues and eigenvectors."""

from typing import Any, Literal, TypeAlias, Unpack, overload

from .._libraries import run
from .._results import EighResult, EigResult
from .arguments import A, ArrayLike, Hints, accept

__all__ = ["eig", "eigh", "eigvals", "eigvalsh"]

_Uplo: TypeAlias = Literal["L", "U", "l", "u"]


def _is_upper(uplo: str) -> bool:
    if uplo not in ("L", "U", "l", "u"):
        raise ValueError(f"UPLO must be 'L' or 'U', not {uplo!r}")
    return uplo in "Uu"


@overload
def eigh(
    a: ArrayLike[A], UPLO: _Uplo = "L", *, check: Literal[True] = True, **hints: Unpack[Hints]
) -> EighResult[A]: ...
@overload
def eigh(
    a: ArrayLike[A], UPLO: _Uplo = "L", *, check: Literal[False], **hints: Unpack[Hints]
) -> tuple[EighResult[A], A]: ...
def eigh(a: ArrayLike[A], UPLO: _Uplo = "L", *, check: bool = True, **hints: Unpack[Hints]) -> Any:
    """Computes the eigenvalues and eigenvectors of Hermitian matrices.

    Parameters
    ----------
    a : (..., n, n) array_like, or list of arrays
        The Hermitian or real symmetric matrices. Only one triangle is read.
    UPLO : {"L", "U"}, default "L"
        Whether that is the lower triangle or the upper.
    check : bool, default True
        Whether to wait and raise for a matrix that fails. With False, the call returns `(result,
        statuses)`, with one status for each matrix of `a`.
    **hints
        SciPy's `overwrite_a`, `overwrite_b` and `check_finite`, which change nothing.

    Returns
    -------
    EighResult
        The `eigenvalues` in ascending order, and the orthonormal `eigenvectors` as columns.

    Raises
    ------
    LinAlgError
        If a matrix is not square or is not finite, a result overflows, or the iteration does not
        converge.
    ValueError
        If `UPLO` names no triangle.

    Examples
    --------
    >>> a = np.array([[2.0, 1.0], [1.0, 2.0]])
    >>> values, vectors = latite.eigh(a)
    >>> values, np.allclose(a @ vectors, vectors * values)
    (array([1., 3.]), True)
    """
    accept(hints)
    return run("eigh", (a,), check, EighResult, upper=_is_upper(UPLO))


@overload
def eigvalsh(
    a: ArrayLike[A], UPLO: _Uplo = "L", *, check: Literal[True] = True, **hints: Unpack[Hints]
) -> A: ...
@overload
def eigvalsh(
    a: ArrayLike[A], UPLO: _Uplo = "L", *, check: Literal[False], **hints: Unpack[Hints]
) -> tuple[A, A]: ...
def eigvalsh(
    a: ArrayLike[A], UPLO: _Uplo = "L", *, check: bool = True, **hints: Unpack[Hints]
) -> Any:
    """Computes the eigenvalues of Hermitian matrices.

    Parameters
    ----------
    a : (..., n, n) array_like, or list of arrays
        The Hermitian or real symmetric matrices. Only one triangle is read.
    UPLO : {"L", "U"}, default "L"
        Whether that is the lower triangle or the upper.
    check : bool, default True
        Whether to wait and raise for a matrix that fails. With False, the call returns `(result,
        statuses)`, with one status for each matrix of `a`.
    **hints
        SciPy's `overwrite_a`, `overwrite_b` and `check_finite`, which change nothing.

    Returns
    -------
    (..., n) array
        The real eigenvalues, in ascending order.

    Raises
    ------
    LinAlgError
        If a matrix is not square or is not finite, a result overflows, or the iteration does not
        converge.
    ValueError
        If `UPLO` names no triangle.

    Examples
    --------
    >>> latite.eigvalsh([[2.0, 1.0], [1.0, 2.0]])
    array([1., 3.])
    """
    accept(hints)
    return run("eigvalsh", (a,), check, upper=_is_upper(UPLO))


@overload
def eig(
    a: ArrayLike[A], *, balance: bool = True, check: Literal[True] = True, **hints: Unpack[Hints]
) -> EigResult[A]: ...
@overload
def eig(
    a: ArrayLike[A], *, balance: bool = True, check: Literal[False], **hints: Unpack[Hints]
) -> tuple[EigResult[A], A]: ...
def eig(
    a: ArrayLike[A], *, balance: bool = True, check: bool = True, **hints: Unpack[Hints]
) -> Any:
    """Computes the eigenvalues and right eigenvectors of square matrices.

    This always waits, since the host runs the QR iteration.

    Parameters
    ----------
    a : (..., n, n) array_like, or list of arrays
        The square matrices.
    balance : bool, default True
        Whether each matrix is first permuted and scaled, as NumPy and LAPACK do.
    check : bool, default True
        Whether to wait and raise for a matrix that fails. With False, the call returns `(result,
        statuses)`, with one status for each matrix of `a`.
    **hints
        SciPy's `overwrite_a`, `overwrite_b` and `check_finite`, which change nothing.

    Returns
    -------
    EigResult
        The `eigenvalues`, and the `eigenvectors` as columns of unit length. Both are complex, even
        where NumPy would give real ones.

    Raises
    ------
    LinAlgError
        If a matrix is not square or is not finite, a result overflows, or the iteration does not
        converge.

    Examples
    --------
    >>> a = np.array([[0.0, -1.0], [1.0, 0.0]])
    >>> values, vectors = latite.eig(a)
    >>> np.sort(values.imag), np.allclose(a @ vectors, vectors * values)
    (array([-1.,  1.]), True)
    """
    accept(hints)
    return run("eig", (a,), check, EigResult, balance=bool(balance))


@overload
def eigvals(
    a: ArrayLike[A], *, balance: bool = True, check: Literal[True] = True, **hints: Unpack[Hints]
) -> A: ...
@overload
def eigvals(
    a: ArrayLike[A], *, balance: bool = True, check: Literal[False], **hints: Unpack[Hints]
) -> tuple[A, A]: ...
def eigvals(
    a: ArrayLike[A], *, balance: bool = True, check: bool = True, **hints: Unpack[Hints]
) -> Any:
    """Computes the eigenvalues of square matrices.

    This always waits, since the host runs the QR iteration.

    Parameters
    ----------
    a : (..., n, n) array_like, or list of arrays
        The square matrices.
    balance : bool, default True
        Whether each matrix is first permuted and scaled, as NumPy and LAPACK do.
    check : bool, default True
        Whether to wait and raise for a matrix that fails. With False, the call returns `(result,
        statuses)`, with one status for each matrix of `a`.
    **hints
        SciPy's `overwrite_a`, `overwrite_b` and `check_finite`, which change nothing.

    Returns
    -------
    (..., n) array
        The eigenvalues, which are always complex, in no particular order.

    Raises
    ------
    LinAlgError
        If a matrix is not square or is not finite, a result overflows, or the iteration does not
        converge.

    Examples
    --------
    >>> np.sort(latite.eigvals([[1.0, 5.0], [0.0, 2.0]]))
    array([1.+0.j, 2.+0.j])
    """
    accept(hints)
    return run("eigvals", (a,), check, balance=bool(balance))
