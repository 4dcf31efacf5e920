"""The Schur form and the Hessenberg form."""

import inspect
from collections.abc import Callable
from typing import Any, Literal, Unpack

from .._libraries import run
from .._libraries.base import each
from .._libraries.kinds import library_of
from .arguments import A, ArrayLike, Hints, accept
from .arrays import converted, type_name

__all__ = ["hessenberg", "schur"]

#: SciPy's names for the regions, in the order of their numbers.
_REGIONS = ("lhp", "rhp", "iuc", "ouc")


def _takes_two(select: Callable[..., Any]) -> bool:
    try:
        inspect.signature(select).bind(0, 0)
    except (TypeError, ValueError):
        return False
    return True


def _marks(values: Any, select: Callable[..., Any], is_real: bool) -> Any:
    """Asks `select` of each eigenvalue. As in SciPy, it gets a real form's by parts."""
    parts, flat = 2 if _takes_two(select) else 1, values.reshape(-1).tolist()
    marks = [
        bool(select(*(own.real, own.imag)[:parts]) if is_real else select(own)) for own in flat
    ]
    return converted(library_of(values).adopt(marks, values), "int32").reshape(values.shape)


def schur(
    a: ArrayLike[A],
    output: Literal["real", "complex", "r", "c"] = "real",
    lwork: int | None = None,
    *,
    sort: Literal["lhp", "rhp", "iuc", "ouc"] | Callable[..., Any] | None = None,
    check: bool = True,
    **hints: Unpack[Hints],
) -> Any:
    """Computes the Schur form A = Z·T·Zᴴ of square matrices.

    Parameters
    ----------
    a : (..., n, n) array_like, or list of arrays
        The square matrices.
    output : {"real", "complex"}, default "real"
        Whether a real matrix gets a real T, with a diagonal block of order 2 for each conjugate
        pair, or a complex triangle.
    lwork : int, optional
        SciPy's size of a workspace, which changes nothing.
    sort : {"lhp", "rhp", "iuc", "ouc"} or callable, optional
        The eigenvalues that come first: those in the left or the right half-plane, those inside or
        outside the unit circle, or those of which a function holds. That takes a complex number or,
        for a real form, its real and imaginary part, or only the first. It runs on the host, so it
        cannot be compiled. The values are selected before they move, which rounds them again.
    check : bool, default True
        Whether to wait and raise for a matrix that fails. With False, the call returns `(result,
        statuses)`, with one status for each matrix.
    **hints
        SciPy's `overwrite_a`, `overwrite_b` and `check_finite`, which change nothing.

    Returns
    -------
    T : (..., n, n) array
        The triangular or quasi-triangular form.
    Z : (..., n, n) array
        The unitary Schur vectors.
    sdim : (...) array
        Only with `sort`: how many eigenvalues were selected.

    Raises
    ------
    LinAlgError
        If a matrix is not square or is not finite, the iteration does not converge, or two
        eigenvalues are too close to be exchanged.
    ValueError
        If `output` or `sort` is unknown.

    Examples
    --------
    >>> t, z, stable = latite.schur([[1.0, 2.0], [3.0, 0.0]], sort="lhp")
    >>> t.diagonal().round(9), int(stable)
    (array([-2.,  3.]), 1)
    """
    accept(hints)
    if output not in ("real", "complex", "r", "c"):
        raise ValueError(f"output must be 'real' or 'complex', not {output!r}")
    if not (sort is None or callable(sort) or sort in _REGIONS):
        raise ValueError(f"sort must be a function or one of {_REGIONS}, not {sort!r}")
    region = _REGIONS.index(sort) + 1 if isinstance(sort, str) else None
    found = run("schur", (a,), check, complex=output[0] == "c", sort=region)
    (t, z, values, *counts), statuses = (found, None) if check else found
    if callable(sort):
        is_real = "complex" not in type_name(t[0] if isinstance(t, list) else t)
        found = run("schur_reorder", (t, z, each(_marks, values, sort, is_real)), check)
        (t, z, _, *counts), later = (found, None) if check else found
        statuses = None if check else statuses + later * converted(statuses == 0, "int32")
    return (t, z, *counts) if check else ((t, z, *counts), statuses)


def hessenberg(
    a: ArrayLike[A], calc_q: bool = False, *, check: bool = True, **hints: Unpack[Hints]
) -> Any:
    """Reduces square matrices to Hessenberg form, A = Q·H·Qᴴ.

    Parameters
    ----------
    a : (..., n, n) array_like, or list of arrays
        The square matrices.
    calc_q : bool, default False
        Whether Q is returned too.
    check : bool, default True
        Whether to wait and raise for a matrix that fails. With False, the call returns `(result,
        statuses)`, with one status for each matrix.
    **hints
        SciPy's `overwrite_a`, `overwrite_b` and `check_finite`, which change nothing.

    Returns
    -------
    H : (..., n, n) array
        The form, which is zero below its first subdiagonal.
    Q : (..., n, n) array
        Only with `calc_q`: the unitary transform.

    Raises
    ------
    LinAlgError
        If a matrix is not square or is not finite, or a result overflows.

    Examples
    --------
    >>> h, q = latite.hessenberg(np.ones((3, 3)), calc_q=True)
    >>> float(h[2, 0]), np.allclose(q @ h @ q.T, 1)
    (0.0, True)
    """
    accept(hints)
    return run("hessenberg_q" if calc_q else "hessenberg", (a,), check)
