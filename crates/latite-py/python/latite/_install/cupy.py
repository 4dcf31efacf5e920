"""Stands in for the functions of `cupy.linalg`. Those that CuPy builds on them gain too."""

import functools
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import cupy
import cupyx

from .._libraries.base import Results
from .._libraries.cupy import CUPY
from .calls import FACTORED_TYPES, attempt, replaced, require

_FUNCTIONS: dict[str, Callable[..., Any]] = {}


def _replaces(function: Callable[..., Any]) -> Callable[..., Any]:
    _FUNCTIONS[function.__name__] = function
    return function


def _run(routine: str, *arrays: Any, **options: float) -> Results:
    require(all(type(own) is cupy.ndarray for own in arrays))
    require(all(own.dtype.name in FACTORED_TYPES for own in arrays), "Latite lacks its type")
    require(all(own.size for own in arrays), "it is empty")
    # CuPy waits to look for failures only if it is told to.
    check = True if cupyx.geterr()["linalg"] == "raise" else None
    return CUPY.run(routine, options, arrays, check)


def _is_upper(uplo: str) -> bool:
    require(uplo in ("L", "U"))
    return uplo == "U"


@_replaces
def solve(a: Any, b: Any) -> Any:
    # CuPy broadcasts only a vector.
    require(cupy.ndim(b) == 1 or cupy.shape(a)[:-1] == cupy.shape(b)[:-1])
    return _run("solve", a, b)[0]


@_replaces
def inv(a: Any) -> Any:
    return _run("inv", a)[0]


@_replaces
def det(a: Any) -> Any:
    return _run("det", a)[0]


@_replaces
def slogdet(a: Any) -> Any:
    return _run("slogdet", a)


@_replaces
def cholesky(a: Any) -> Any:
    return _run("cholesky", a)[0]


@_replaces
def qr(a: Any, mode: str = "reduced") -> Any:
    require(mode in ("reduced", "complete", "r"), "Latite lacks its mode")
    results = _run("qr", a, complete=mode == "complete", r_only=mode == "r")
    return results[0] if mode == "r" else results


@_replaces
def eigh(a: Any, UPLO: str = "L") -> Any:
    return _run("eigh", a, upper=_is_upper(UPLO))


@_replaces
def eigvalsh(a: Any, UPLO: str = "L") -> Any:
    return _run("eigvalsh", a, upper=_is_upper(UPLO))[0]


@_replaces
def eig(a: Any) -> Any:
    return _run("eig", a, balance=True)


@_replaces
def eigvals(a: Any) -> Any:
    return _run("eigvals", a, balance=True)[0]


@_replaces
def svd(a: Any, full_matrices: bool = True, compute_uv: bool = True) -> Any:
    return _run("svd", a, full=bool(full_matrices)) if compute_uv else _run("svdvals", a)[0]


def _either(name: str, theirs: Callable[..., Any]) -> Callable[..., Any]:
    @functools.wraps(theirs)
    def function(*arguments: Any, **options: Any) -> Any:
        # A program may have kept this function past `uninstall`.
        is_installed = getattr(cupy.linalg, name) is not theirs
        if is_installed:
            result = attempt(f"cupy.{name}", _FUNCTIONS[name], *arguments, **options)
            if result is not None:
                return result
        return theirs(*arguments, **options)

    return function


@contextmanager
def installed(is_forced: bool) -> Iterator[None]:
    with ExitStack() as stack:
        # CuPy has general eigenproblems from version 14.
        for name in _FUNCTIONS.keys() & vars(cupy.linalg).keys():
            theirs = getattr(cupy.linalg, name)
            ours = _either(name, theirs)
            for module in (cupy.linalg, sys.modules[theirs.__module__]):
                stack.enter_context(replaced(module, name, ours))
        yield
