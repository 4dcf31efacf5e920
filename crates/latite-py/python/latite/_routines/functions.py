"""Functions of a matrix, and Sylvester's equation."""

from typing import Any, Literal, Unpack, overload

from .._libraries import run
from .arguments import A as _A
from .arguments import ArrayLike, Hints, accept, is_upper
from .arrays import in_one_batch

__all__ = [
    "expm",
    "expm_frechet",
    "hermitian_power",
    "logm",
    "polar",
    "solve_continuous_lyapunov",
    "solve_sylvester",
    "sqrtm",
]


@overload
def expm(A: ArrayLike[_A], *, check: Literal[True] = True) -> _A: ...
@overload
def expm(A: ArrayLike[_A], *, check: Literal[False]) -> tuple[_A, _A]: ...
def expm(A: ArrayLike[_A], *, check: bool = True) -> Any:
    """Computes the exponential of square matrices.

    Parameters
    ----------
    A : (..., n, n) array_like, or list of arrays
        The square matrices. Each is scaled and squared as often as it needs.
    check : bool, default True
        Whether to wait and raise for a matrix that fails. With False, the call returns `(result,
        statuses)`, with one status for each matrix.

    Returns
    -------
    (..., n, n) array
        The exponentials.

    Raises
    ------
    LinAlgError
        If a matrix is not square or is not finite, or a result overflows.

    Examples
    --------
    >>> latite.expm([[0.0, 2.0], [0.0, 0.0]])
    array([[1., 2.],
           [0., 1.]])
    """
    return run("expm", (A,), check)


def expm_frechet(
    A: ArrayLike[_A],
    E: ArrayLike[_A],
    method: Literal["SPS", "blockEnlarge"] | None = None,
    compute_expm: bool = True,
    *,
    check: bool = True,
    **hints: Unpack[Hints],
) -> Any:
    """Computes the exponential of square matrices, and its Fréchet derivative in a direction.

    Parameters
    ----------
    A : (..., n, n) array_like, or list of arrays
        The square matrices.
    E : (..., n, n) array_like, or list of arrays
        The directions.
    method : {"SPS", "blockEnlarge"}, optional
        SciPy's choice of algorithm, which changes nothing.
    compute_expm : bool, default True
        Whether the exponential is returned too.
    check : bool, default True
        Whether to wait and raise for a matrix that fails. With False, the call returns `(result,
        statuses)`, with one status for each matrix.
    **hints
        SciPy's `overwrite_a`, `overwrite_b` and `check_finite`, which change nothing.

    Returns
    -------
    (..., n, n) array, or a tuple of two
        The derivative, after the exponential if that is asked for.

    Raises
    ------
    LinAlgError
        If a matrix is not square or is not finite, or a result overflows.
    ValueError
        If `method` is unknown.

    Examples
    --------
    >>> latite.expm_frechet([[0.0]], [[3.0]])
    (array([[1.]]), array([[3.]]))
    """
    accept(hints)
    if method not in (None, "SPS", "blockEnlarge"):
        raise ValueError(f"method must be 'SPS' or 'blockEnlarge', not {method!r}")
    return run("expm_frechet" if compute_expm else "expm_derivative", in_one_batch(A, E), check)


@overload
def sqrtm(A: ArrayLike[_A], *, check: Literal[True] = True) -> _A: ...
@overload
def sqrtm(A: ArrayLike[_A], *, check: Literal[False]) -> tuple[_A, _A]: ...
def sqrtm(A: ArrayLike[_A], *, check: bool = True) -> Any:
    """Computes the principal square root of square matrices.

    A real matrix has a real root or none. An eigenvalue that is negative only by rounding counts as
    zero, so a singular covariance has its root.

    Parameters
    ----------
    A : (..., n, n) array_like, or list of arrays
        The square matrices.
    check : bool, default True
        Whether to wait and raise for a matrix that fails. With False, the call returns `(result,
        statuses)`, with one status for each matrix.

    Returns
    -------
    (..., n, n) array
        The roots, whose eigenvalues have no negative real part.

    Raises
    ------
    LinAlgError
        If a matrix is not square or is not finite, or has a negative eigenvalue or a defective
        one of zero.

    Examples
    --------
    >>> latite.sqrtm([[4.0, 5.0], [0.0, 9.0]])
    array([[2., 1.],
           [0., 3.]])
    """
    return run("sqrtm", (A,), check)


@overload
def logm(A: ArrayLike[_A], *, check: Literal[True] = True) -> _A: ...
@overload
def logm(A: ArrayLike[_A], *, check: Literal[False]) -> tuple[_A, _A]: ...
def logm(A: ArrayLike[_A], *, check: bool = True) -> Any:
    """Computes the principal logarithm of square matrices.

    A real matrix has a real logarithm or none. This always waits.

    Parameters
    ----------
    A : (..., n, n) array_like, or list of arrays
        The square matrices.
    check : bool, default True
        Whether to wait and raise for a matrix that fails. With False, the call returns `(result,
        statuses)`, with one status for each matrix.

    Returns
    -------
    (..., n, n) array
        The logarithms, whose eigenvalues have imaginary parts between -π and π.

    Raises
    ------
    LinAlgError
        If a matrix is not square or is not finite, or has an eigenvalue that is negative or
        zero.

    Examples
    --------
    >>> latite.logm([[1.0, 2.0], [0.0, 1.0]])
    array([[0., 2.],
           [0., 0.]])
    """
    return run("logm", (A,), check)


@overload
def solve_sylvester(
    a: ArrayLike[_A], b: ArrayLike[_A], q: ArrayLike[_A], *, check: Literal[True] = True
) -> _A: ...
@overload
def solve_sylvester(
    a: ArrayLike[_A], b: ArrayLike[_A], q: ArrayLike[_A], *, check: Literal[False]
) -> tuple[_A, _A]: ...
def solve_sylvester(
    a: ArrayLike[_A], b: ArrayLike[_A], q: ArrayLike[_A], *, check: bool = True
) -> Any:
    """Solves Sylvester's equation `a @ x + x @ b = q`.

    Parameters
    ----------
    a : (..., m, m) array_like, or list of arrays
        The matrices on the left.
    b : (..., n, n) array_like, or list of arrays
        The matrices on the right.
    q : (..., m, n) array_like, or list of arrays
        The right-hand sides.
    check : bool, default True
        Whether to wait and raise for a matrix that fails. With False, the call returns `(result,
        statuses)`, with one status for each matrix.

    Returns
    -------
    (..., m, n) array
        The solutions.

    Raises
    ------
    LinAlgError
        If the shapes do not agree, a matrix is not finite, or two eigenvalues have a sum of
        zero, so that there is no single solution.

    Examples
    --------
    >>> latite.solve_sylvester(np.diag([1.0, 3.0]), [[1.0]], [[4.0], [4.0]])
    array([[2.],
           [1.]])
    """
    return run("solve_sylvester", in_one_batch(a, b, q), check)


@overload
def solve_continuous_lyapunov(
    a: ArrayLike[_A], q: ArrayLike[_A], *, check: Literal[True] = True
) -> _A: ...
@overload
def solve_continuous_lyapunov(
    a: ArrayLike[_A], q: ArrayLike[_A], *, check: Literal[False]
) -> tuple[_A, _A]: ...
def solve_continuous_lyapunov(a: ArrayLike[_A], q: ArrayLike[_A], *, check: bool = True) -> Any:
    """Solves Lyapunov's equation A·X + X·Aᴴ = Q.

    Parameters
    ----------
    a : (..., n, n) array_like, or list of arrays
        The square matrices.
    q : (..., n, n) array_like, or list of arrays
        The right-hand sides.
    check : bool, default True
        Whether to wait and raise for a matrix that fails. With False, the call returns `(result,
        statuses)`, with one status for each matrix.

    Returns
    -------
    (..., n, n) array
        The solutions.

    Raises
    ------
    LinAlgError
        If the shapes do not agree, a matrix is not finite, or two eigenvalues have a sum of
        zero, so that there is no single solution.

    Examples
    --------
    >>> latite.solve_continuous_lyapunov([[-1.0, 1.0], [0.0, -1.0]], -np.eye(2))
    array([[0.75, 0.25],
           [0.25, 0.5 ]])
    """
    return run("solve_lyapunov", in_one_batch(a, q), check)


@overload
def polar(
    a: ArrayLike[_A], side: Literal["right", "left"] = "right", *, check: Literal[True] = True
) -> tuple[_A, _A]: ...
@overload
def polar(
    a: ArrayLike[_A], side: Literal["right", "left"] = "right", *, check: Literal[False]
) -> tuple[tuple[_A, _A], _A]: ...
def polar(a: ArrayLike[_A], side: Literal["right", "left"] = "right", *, check: bool = True) -> Any:
    """Computes the polar decomposition of matrices.

    Parameters
    ----------
    a : (..., m, n) array_like, or list of arrays
        The matrices.
    side : {"right", "left"}, default "right"
        Whether `a = u @ p` or `a = p @ u`.
    check : bool, default True
        Whether to wait and raise for a matrix that fails. With False, the call returns `(result,
        statuses)`, with one status for each matrix.

    Returns
    -------
    u : (..., m, n) array
        A factor with orthonormal columns or rows, whatever the rank.
    p : (..., n, n) or (..., m, m) array
        A Hermitian, positive semidefinite factor.

    Raises
    ------
    LinAlgError
        If a matrix is not finite.
    ValueError
        If `side` is unknown.

    Examples
    --------
    >>> u, p = latite.polar([[0.0, -2.0], [3.0, 0.0]])
    >>> np.allclose(u, [[0, -1], [1, 0]]), np.allclose(p, np.diag([3, 2]))
    (True, True)
    """
    if side not in ("right", "left"):
        raise ValueError(f"side must be 'right' or 'left', not {side!r}")
    return run("polar", (a,), check, left=side == "left")


@overload
def hermitian_power(
    a: ArrayLike[_A],
    exponent: float,
    UPLO: Literal["L", "U", "l", "u"] = "L",
    *,
    shift: float = 0.0,
    check: Literal[True] = True,
) -> _A: ...
@overload
def hermitian_power(
    a: ArrayLike[_A],
    exponent: float,
    UPLO: Literal["L", "U", "l", "u"] = "L",
    *,
    shift: float = 0.0,
    check: Literal[False],
) -> tuple[_A, _A]: ...
def hermitian_power(
    a: ArrayLike[_A],
    exponent: float,
    UPLO: Literal["L", "U", "l", "u"] = "L",
    *,
    shift: float = 0.0,
    check: bool = True,
) -> Any:
    """Raises Hermitian matrices to any real power.

    For a fractional power, an eigenvalue that is negative only by rounding counts as zero. The
    gradient stays finite where eigenvalues repeat.

    Parameters
    ----------
    a : (..., n, n) array_like, or list of arrays
        The Hermitian or real symmetric matrices. Only one triangle is read.
    exponent : float
        The power, such as -1/4 for Shampoo's inverse roots.
    UPLO : {"L", "U"}, default "L"
        Whether that is the lower triangle or the upper.
    shift : float, default 0
        What is first added to each eigenvalue.
    check : bool, default True
        Whether to wait and raise for a matrix that fails. With False, the call returns `(result,
        statuses)`, with one status for each matrix.

    Returns
    -------
    (..., n, n) array
        The whole Hermitian powers.

    Raises
    ------
    LinAlgError
        If a matrix is not square or is not finite, or has an eigenvalue that is negative under
        a fractional power or zero under a negative one.
    ValueError
        If `UPLO` names no triangle, or a number is not finite.

    Examples
    --------
    >>> latite.hermitian_power(np.diag([15.0, 0.0]), -1 / 4, shift=1).diagonal()
    array([0.5, 1. ])
    """
    options = {"exponent": float(exponent), "shift": float(shift), "upper": is_upper(UPLO)}
    return run("hermitian_power", (a,), check, None, **options)
