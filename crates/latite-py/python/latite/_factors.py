"""Factorizations to reuse, and triangular solves, as `scipy.linalg` has them.

SciPy's `overwrite_a`, `overwrite_b` and `check_finite` are accepted, and change nothing: no input
is ever written, and a matrix that is not finite always fails.
"""

from typing import Any

from ._libraries import run
from ._linalg import plain, several, single

_TRANSPOSITIONS: dict[int | str, int] = {0: 0, 1: 1, 2: 2, "N": 0, "T": 1, "C": 2}


def _transposition(trans: int | str) -> int:
    if trans not in _TRANSPOSITIONS:
        raise ValueError(f"trans must be 0, 1, 2, 'N', 'T' or 'C', not {trans!r}")
    return _TRANSPOSITIONS[trans]


def lu_factor(
    a: Any, overwrite_a: bool = False, check_finite: bool = True, *, check: bool = True
) -> Any:
    """`(lu, pivots)`: L below the diagonal and U on and above it, and pivots that count from 0."""
    return several(plain, run("lu_factor", None, (a,), check), check)


def lu_solve(
    lu_and_piv: tuple[Any, Any],
    b: Any,
    trans: int | str = 0,
    overwrite_b: bool = False,
    check_finite: bool = True,
    *,
    check: bool = True,
) -> Any:
    """Solves with the result of `lu_factor`. A `trans` of 1 or 2 takes Aᵀ or Aᴴ."""
    lu, pivots = lu_and_piv
    return single(run("lu_solve", _transposition(trans), (lu, b, pivots), check), check)


def cho_factor(
    a: Any,
    lower: bool = False,
    overwrite_a: bool = False,
    check_finite: bool = True,
    *,
    check: bool = True,
) -> Any:
    """`(c, lower)`, where c is the Cholesky factor that has this triangle."""
    factor, *statuses = run("cholesky", not lower, (a,), check)
    return several(plain, (factor, bool(lower), *statuses), check)


def cho_solve(
    c_and_lower: tuple[Any, bool],
    b: Any,
    overwrite_b: bool = False,
    check_finite: bool = True,
    *,
    check: bool = True,
) -> Any:
    """Solves with the result of `cho_factor`, or with `(cholesky(a), True)`."""
    factor, lower = c_and_lower
    return single(run("cho_solve", bool(lower), (factor, b), check), check)


def qr_factor(a: Any, *, check: bool = True) -> Any:
    """`(qr, taus)`: R on and above the diagonal, and Q's reflectors below it, as in LAPACK."""
    return several(plain, run("qr_factor", None, (a,), check), check)


def qr_solve(qr_and_taus: tuple[Any, Any], b: Any, *, check: bool = True) -> Any:
    """The least-squares solution from the result of `qr_factor`, for independent columns."""
    factors, taus = qr_and_taus
    return single(run("qr_solve", None, (factors, b, taus), check), check)


def solve_triangular(
    a: Any,
    b: Any,
    trans: int | str = 0,
    lower: bool = False,
    unit_diagonal: bool = False,
    overwrite_b: bool = False,
    check_finite: bool = True,
    *,
    check: bool = True,
) -> Any:
    """Solves with one triangle of a. `trans` is as in `lu_solve`."""
    options = (bool(lower), _transposition(trans), bool(unit_diagonal))
    return single(run("solve_triangular", options, (a, b), check), check)
