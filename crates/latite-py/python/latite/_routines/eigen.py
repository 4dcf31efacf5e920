"""Eigenvalues and eigenvectors."""

from collections.abc import Callable
from typing import Any, Literal, TypeAlias, Unpack, overload

import numpy as np

from .._libraries import lists, run
from .._libraries.base import each, members
from .._libraries.kinds import library_of
from .._libraries.lists import is_list_of_matrices
from .._libraries.signatures import SIGNATURES
from .._results import EighResult, EigResult
from .arguments import A, ArrayLike, Hints, accept, is_upper
from .arrays import arrays, converted, require_matrices, type_name

__all__ = ["eig", "eigh", "eigvals", "eigvalsh"]

_Uplo: TypeAlias = Literal["L", "U", "l", "u"]


def _hermitian(
    routine: str, a: Any, b: Any, uplo: str, check: bool, into: Callable[..., Any] | None = None
) -> Any:
    if not isinstance(uplo, str):
        raise ValueError("UPLO must be 'L' or 'U'. A second matrix goes by its name, b")
    upper = is_upper(uplo)
    if b is None:
        return run(routine, (a,), check, into, upper=upper)
    a, b = _paired(a, b)
    factored = run("cholesky", (b,), check, None, upper=upper, **{f"before_{routine}": True})
    solved = run(
        f"cho_{routine}", (a, factored if check else factored[0]), check, into, upper=upper
    )
    if check:
        return solved
    (results, statuses), of_b = solved, factored[1]
    return results, of_b + statuses * converted(of_b == 0, "int32")


def _paired(a: Any, b: Any) -> tuple[Any, Any]:
    """A with a matrix for each pair, and B in the type of the whole problem."""
    if is_list_of_matrices(a) or is_list_of_matrices(b):
        a, b = lists.adopted("cho_eigh", (a, b))[1]
        a = a if isinstance(a, list) else [a] * len(b)
    else:
        xp, a, b = arrays(a, b)
        require_matrices(a, is_square=True)
        a = xp.broadcast_to(a, (*np.broadcast_shapes(a.shape[:-2], b.shape[:-2]), *a.shape[-2:]))
    like, names = members(a)[0], [map(type_name, members(own)) for own in (a, b)]
    dtype, _ = SIGNATURES["cho_eigh"].working_types(names, library_of(like).usual_type(like))
    return a, each(converted, b, dtype)


@overload
def eigh(
    a: ArrayLike[A],
    UPLO: _Uplo = "L",
    *,
    b: ArrayLike[A] | None = None,
    check: Literal[True] = True,
    **hints: Unpack[Hints],
) -> EighResult[A]: ...
@overload
def eigh(
    a: ArrayLike[A],
    UPLO: _Uplo = "L",
    *,
    b: ArrayLike[A] | None = None,
    check: Literal[False],
    **hints: Unpack[Hints],
) -> tuple[EighResult[A], A]: ...
def eigh(
    a: ArrayLike[A],
    UPLO: _Uplo = "L",
    *,
    b: ArrayLike[A] | None = None,
    check: bool = True,
    **hints: Unpack[Hints],
) -> Any:
    """Computes the eigenvalues and eigenvectors of Hermitian matrices.

    Parameters
    ----------
    a : (..., n, n) array_like, or list of arrays
        The Hermitian or real symmetric matrices. Only one triangle is read.
    UPLO : {"L", "U"}, default "L"
        Whether that is the lower triangle or the upper.
    b : (..., n, n) array_like, or list of arrays, optional
        Positive definite matrices, for the problem `a @ v = w * b @ v`. The same triangle is read.
        A pair whose `b` fails has the status that `cholesky` gives it.
    check : bool, default True
        Whether to wait and raise for a matrix that fails. With False, the call returns `(result,
        statuses)`, with one status for each matrix of `a`.
    **hints
        SciPy's `overwrite_a`, `overwrite_b` and `check_finite`, which change nothing.

    Returns
    -------
    EighResult
        The `eigenvalues` in ascending order, and the orthonormal `eigenvectors` as columns. With
        `b`, it is Vᴴ·B·V that is the identity.

    Raises
    ------
    LinAlgError
        If a matrix is not square or is not finite, `b` is not positive definite, a result
        overflows, or the iteration does not converge.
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
    return _hermitian("eigh", a, b, UPLO, check, EighResult)


@overload
def eigvalsh(
    a: ArrayLike[A],
    UPLO: _Uplo = "L",
    *,
    b: ArrayLike[A] | None = None,
    check: Literal[True] = True,
    **hints: Unpack[Hints],
) -> A: ...
@overload
def eigvalsh(
    a: ArrayLike[A],
    UPLO: _Uplo = "L",
    *,
    b: ArrayLike[A] | None = None,
    check: Literal[False],
    **hints: Unpack[Hints],
) -> tuple[A, A]: ...
def eigvalsh(
    a: ArrayLike[A],
    UPLO: _Uplo = "L",
    *,
    b: ArrayLike[A] | None = None,
    check: bool = True,
    **hints: Unpack[Hints],
) -> Any:
    """Computes the eigenvalues of Hermitian matrices.

    Parameters
    ----------
    a : (..., n, n) array_like, or list of arrays
        The Hermitian or real symmetric matrices. Only one triangle is read.
    UPLO : {"L", "U"}, default "L"
        Whether that is the lower triangle or the upper.
    b : (..., n, n) array_like, or list of arrays, optional
        Positive definite matrices, for the problem `a @ v = w * b @ v`. The same triangle is read.
        A pair whose `b` fails has the status that `cholesky` gives it.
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
        If a matrix is not square or is not finite, `b` is not positive definite, a result
        overflows, or the iteration does not converge.
    ValueError
        If `UPLO` names no triangle.

    Examples
    --------
    >>> latite.eigvalsh([[2.0, 1.0], [1.0, 2.0]])
    array([1., 3.])
    """
    accept(hints)
    return _hermitian("eigvalsh", a, b, UPLO, check)


@overload
def eig(
    a: ArrayLike[A],
    *,
    left: Literal[False] = False,
    balance: bool = True,
    check: Literal[True] = True,
    **hints: Unpack[Hints],
) -> EigResult[A]: ...
@overload
def eig(
    a: ArrayLike[A],
    *,
    left: Literal[False] = False,
    balance: bool = True,
    check: Literal[False],
    **hints: Unpack[Hints],
) -> tuple[EigResult[A], A]: ...
@overload
def eig(
    a: ArrayLike[A],
    *,
    left: Literal[True],
    balance: bool = True,
    check: bool = True,
    **hints: Unpack[Hints],
) -> Any: ...
def eig(
    a: ArrayLike[A],
    *,
    left: bool = False,
    balance: bool = True,
    check: bool = True,
    **hints: Unpack[Hints],
) -> Any:
    """Computes the eigenvalues and eigenvectors of square matrices.

    On a GPU this waits only above order 128, where the host solves small windows.

    Parameters
    ----------
    a : (..., n, n) array_like, or list of arrays
        The square matrices.
    left : bool, default False
        Whether the left eigenvectors are found too. As in SciPy, the result is then the tuple of
        the eigenvalues, the left vectors and the right ones.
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
    return run(
        "eig", (a,), check, None if left else EigResult, left=bool(left), balance=bool(balance)
    )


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

    On a GPU this waits only above order 128, where the host solves small windows.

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
