"""The functions of `numpy.linalg`. The package's stub has their precise types."""

import math
from collections.abc import Callable
from typing import Any, Unpack

from ._hints import Hints, accept
from ._libraries import run
from ._results import EighResult, EigResult, QRResult, SlogdetResult, SVDResult


def single(results: tuple[Any, ...], check: bool) -> Any:
    return results[0] if check else results


def several(kind: Callable[..., Any], results: tuple[Any, ...], check: bool) -> Any:
    return kind(*results) if check else (kind(*results[:-1]), results[-1])


def plain(*results: Any) -> tuple[Any, ...]:
    return results


def _is_upper(uplo: str) -> bool:
    if uplo not in ("L", "U", "l", "u"):
        raise ValueError(f"UPLO must be 'L' or 'U', not {uplo!r}")
    return uplo in "Uu"


def _tolerance(given: float | None) -> float | None:
    if given is not None and (getattr(given, "ndim", False) or math.isnan(given)):
        raise ValueError(f"the tolerance must be one number, not {given}")
    return None if given is None else float(given)


def matmul(x1: Any, x2: Any, /) -> Any:
    """The product. It also takes 16-bit types, and has no status.

    Integers give float64, and are refused where that might be rounded. Only that test can wait.
    """
    return run("matmul", None, (x1, x2), False)[0]


def solve(a: Any, b: Any, *, check: bool = True, **hints: Unpack[Hints]) -> Any:
    """The x for which a @ x = b, by LU with partial pivoting. Only a b of one axis is a vector."""
    accept(hints)
    return single(run("solve", None, (a, b), check), check)


def inv(a: Any, *, check: bool = True, **hints: Unpack[Hints]) -> Any:
    """The inverse."""
    accept(hints)
    return single(run("inv", None, (a,), check), check)


def det(a: Any, *, check: bool = True, **hints: Unpack[Hints]) -> Any:
    """The determinant. A singular matrix is no failure."""
    accept(hints)
    return single(run("det", None, (a,), check), check)


def slogdet(a: Any, *, check: bool = True) -> Any:
    """The determinant's sign and the logarithm of its modulus: 0 and −inf if it is singular."""
    return several(SlogdetResult, run("slogdet", None, (a,), check), check)


def cholesky(a: Any, /, *, upper: bool = False, check: bool = True, **hints: Unpack[Hints]) -> Any:
    """The L for which L @ Lᴴ = a, or with `upper` Lᴴ. Only that triangle of a is read."""
    accept(hints)
    return single(run("cholesky", bool(upper), (a,), check), check)


def qr(a: Any, mode: str = "reduced", *, check: bool = True, **hints: Unpack[Hints]) -> Any:
    """Q and R, by Householder reflectors. The modes are "reduced", "complete", "r" and "raw"."""
    accept(hints)
    if mode == "raw":
        factors, *rest = run("qr_factor", None, (a,), check)
        return several(plain, (factors.swapaxes(-1, -2), *rest), check)
    if mode not in ("reduced", "complete", "r"):
        raise ValueError(f"mode must be 'reduced', 'complete', 'r' or 'raw', not {mode!r}")
    results = run("qr", (mode != "r", mode == "complete"), (a,), check)
    return single(results, check) if mode == "r" else several(QRResult, results, check)


def lstsq(
    a: Any, b: Any, rcond: float | None = None, *, check: bool = True, **hints: Unpack[Hints]
) -> Any:
    """The least-squares solution of least norm, its squared residuals, the rank and the values.

    Singular values up to `rcond` times the largest count as zero. The default is eps·max(m, n) in
    double precision, and in single precision keeps every value that can be told from rounding.
    The residuals are empty unless m > n. For a single matrix that is checked at once, they are also
    empty if its rank is under n, as in NumPy.
    """
    accept(hints)
    x, residuals, rank, values, *statuses = run("lstsq", _tolerance(rcond), (a, b), check)
    is_known = check and rank.ndim == 0 and not hasattr(rank, "compute")
    if is_known and int(rank) < values.shape[-1]:
        residuals = residuals[..., :0]
    return several(plain, (x, residuals, rank, values, *statuses), check)


def pinv(
    a: Any,
    rcond: float | None = None,
    hermitian: bool = False,
    *,
    rtol: float | None = None,
    check: bool = True,
    **hints: Unpack[Hints],
) -> Any:
    """The pseudo-inverse. `rcond` or `rtol` is as in `lstsq`. `hermitian` is as in `svd`."""
    accept(hints)
    if rcond is not None and rtol is not None:
        raise ValueError("give rcond or rtol, not both")
    options = (_tolerance(rtol if rcond is None else rcond), bool(hermitian))
    return single(run("pinv", options, (a,), check), check)


def eigh(a: Any, UPLO: str = "L", *, check: bool = True, **hints: Unpack[Hints]) -> Any:
    """The rising eigenvalues and the vectors of the Hermitian matrix that has this triangle."""
    accept(hints)
    return several(EighResult, run("eigh", _is_upper(UPLO), (a,), check), check)


def eigvalsh(a: Any, UPLO: str = "L", *, check: bool = True, **hints: Unpack[Hints]) -> Any:
    """The values of `eigh` alone."""
    accept(hints)
    return single(run("eigvalsh", _is_upper(UPLO), (a,), check), check)


def eig(a: Any, *, balance: bool = True, check: bool = True, **hints: Unpack[Hints]) -> Any:
    """The eigenvalues and right vectors, always complex. It waits, since the host iterates.

    Without `balance`, a is not permuted and scaled first, as NumPy and LAPACK do.
    """
    accept(hints)
    return several(EigResult, run("eig", bool(balance), (a,), check), check)


def eigvals(a: Any, *, balance: bool = True, check: bool = True, **hints: Unpack[Hints]) -> Any:
    """The values of `eig` alone."""
    accept(hints)
    return single(run("eigvals", bool(balance), (a,), check), check)


def svd(
    a: Any,
    full_matrices: bool = True,
    compute_uv: bool = True,
    hermitian: bool = False,
    *,
    check: bool = True,
    **hints: Unpack[Hints],
) -> Any:
    """U, the falling singular values S, and Vh. Of a `hermitian` a, the lower triangle is read."""
    accept(hints)
    options = (bool(full_matrices), bool(hermitian))
    if not compute_uv:
        return single(run("svdvals", options, (a,), check), check)
    return several(SVDResult, run("svd", options, (a,), check), check)


def svdvals(x: Any, /, *, check: bool = True, **hints: Unpack[Hints]) -> Any:
    """The values of `svd` alone."""
    accept(hints)
    return single(run("svdvals", (False, False), (x,), check), check)
