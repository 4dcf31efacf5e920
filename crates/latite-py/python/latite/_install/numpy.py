"""Stands in for the generalized ufuncs under `numpy.linalg`.

NumPy's own functions still check the arguments, choose the types and wrap the results, and they
reach Latite by whatever name they were imported.
"""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from math import prod
from typing import Any

import numpy as np
from numpy.linalg import _linalg

from .. import _devices, _native
from .._libraries.base import Results
from .._libraries.numpy import NUMPY
from .._libraries.signatures import SIGNATURES
from .calls import COUNTS, attempt, forced_device, replaced, require

#: A call goes to a GPU if NumPy would take at least this many seconds for it.
_WORTHWHILE = 0.02
#: Roughly NumPy's seconds for each matrix, each element of A, and each multiply-add.
_PER_MATRIX, _PER_ELEMENT, _PER_MULTIPLY_ADD = 2e-7, 8e-9, 2e-11
#: No call on smaller operands is worthwhile.
_FEWEST_ELEMENTS = 50_000
_TOO_SMALL = "it is too small to send to a GPU"
#: What LAPACK puts for an `rcond` that is not between 0 and 1.
_UNIT_ROUNDOFF = 2.0**-53


@functools.cache
def _first_gpu() -> str | None:
    """CUDA's cards are listed first."""
    return next((name for name, is_gpu in _native.list_devices() if is_gpu), None)


def _seconds_in_numpy(routine: str, options: dict[str, float], operands: tuple[Any, ...]) -> float:
    extents = dict.fromkeys("mnkl", 1)
    for operand, array in zip(SIGNATURES[routine].inputs, operands, strict=True):
        extents.update(zip(operand.axes, array.shape[-operand.max_ndim :], strict=False))
    work = _native.multiply_adds(routine, options, [extents[name] for name in "mnkl"])
    a = operands[0]
    seconds = prod(a.shape[:-2]) * (_PER_MATRIX + work * _PER_MULTIPLY_ADD) + a.size * _PER_ELEMENT
    return float(seconds)


def _run(routine: str, signature: str, *operands: Any, **options: float) -> Results:
    """NumPy computes in double precision, whatever it is given."""
    require(all(own.size for own in operands), "it is empty")
    device = forced_device()
    if not device:
        is_worthwhile = _seconds_in_numpy(routine, options, operands) >= _WORTHWHILE
        require(is_worthwhile, _TOO_SMALL)
        require(device := _first_gpu(), "there is no GPU")
    arrays = [np.asarray(own, signature[0]) for own in operands]
    with _devices.using(_devices.chosen.get() or str(device)):
        return NUMPY.run(routine, options, arrays, True)


def _plain(routine: str, **options: float) -> Callable[..., Any]:
    def gufunc(*operands: Any, signature: str) -> Any:
        results = _run(routine, signature, *operands, **options)
        # NumPy warns of this, or raises, as the program has asked.
        require(routine != "det" or np.isfinite(results[0]).all(), "its result overflows")
        return results if len(results) > 1 else results[0]

    return gufunc


def _lstsq(a: Any, b: Any, rcond: float, *, signature: str) -> Results:
    rtol = rcond if 0 < rcond < 1 else _UNIT_ROUNDOFF
    results = _run("lstsq", signature, a, b, rtol=rtol)
    values, noise = results[-1], _UNIT_ROUNDOFF * max(a.shape)
    is_clear = rtol > noise or values[-1] > noise * values[0]
    require(is_clear, "its rank would depend on rounding errors")
    return results


def _qr_r_raw(a: Any, *, signature: str) -> Any:
    a[...], taus = _run("qr_factor", signature, a)
    return taus


def _qr_complete(factors: Any, taus: Any, *, signature: str) -> Any:
    return _run("qr_multiply", signature, factors, taus, np.eye(factors.shape[-2]))[0]


_GUFUNCS: dict[str, Callable[..., Any]] = {
    "solve": _plain("solve"),
    "solve1": _plain("solve"),
    "inv": _plain("inv"),
    "det": _plain("det"),
    "slogdet": _plain("slogdet"),
    "cholesky_lo": _plain("cholesky"),
    "cholesky_up": _plain("cholesky", upper=True),
    "eigh_lo": _plain("eigh"),
    "eigh_up": _plain("eigh", upper=True),
    "eigvalsh_lo": _plain("eigvalsh"),
    "eigvalsh_up": _plain("eigvalsh", upper=True),
    "eig": _plain("eig", balance=True),
    "eigvals": _plain("eigvals", balance=True),
    "svd": _plain("svdvals"),
    "svd_s": _plain("svd"),
    "svd_f": _plain("svd", full=True),
    "lstsq": _lstsq,
    "qr_r_raw": _qr_r_raw,
    "qr_reduced": _plain("qr_q"),
    "qr_complete": _qr_complete,
}


class _Gufuncs:
    """NumPy's module of them, with Latite before each that it has."""

    def __init__(self, original: Any, is_forced: bool) -> None:
        self._original = original
        for name, ours in _GUFUNCS.items():
            vars(self)[name] = _either(f"numpy.{name}", ours, getattr(original, name), is_forced)

    def __getattr__(self, name: str) -> Any:
        return getattr(self._original, name)


def _either(name: str, ours: Any, theirs: Any, is_forced: bool) -> Callable[..., Any]:
    fewest, too_small = 0 if is_forced else _FEWEST_ELEMENTS, (name, _TOO_SMALL)

    def gufunc(a: Any, *others: Any, **options: Any) -> Any:
        # A small call takes NumPy only a few microseconds, so it must be declined in less.
        if a.size < fewest and (not others or others[0].size < fewest):
            COUNTS[too_small] += 1
            return theirs(a, *others, **options)
        # NumPy has asked to be called back on an invalid operation, which is how LAPACK fails.
        with np.errstate(all="ignore"):
            result = attempt(name, ours, a, *others, **options)
        return theirs(a, *others, **options) if result is None else result

    return gufunc


@contextmanager
def installed(is_forced: bool) -> Iterator[None]:
    with replaced(_linalg, "_umath_linalg", _Gufuncs(vars(_linalg)["_umath_linalg"], is_forced)):
        yield
