"""Finds the library that an array belongs to. None is imported before one of its arrays is seen."""

import sys
from collections.abc import Iterable
from typing import Any

import numpy as np

from .base import PLAIN, Library
from .numpy import NUMPY


def _means_more_than_its_values(kind: type) -> bool:
    """Whether a subclass of NumPy's array has a mask, or its own arithmetic as units do."""
    hooks = ("__array_ufunc__", "__array_function__")
    return issubclass(kind, np.ndarray) and (
        hasattr(kind, "mask")
        or any(getattr(kind, hook) is not getattr(np.ndarray, hook) for hook in hooks)
    )


def _find(kind: type) -> Library:
    if _means_more_than_its_values(kind):
        raise TypeError(
            f"Latite takes no {kind.__name__}, since it would drop a mask or a unit: "
            "pass plain values, as from a.filled(0) or numpy.asarray(a)"
        )
    packages = {base.__module__.partition(".")[0] for base in kind.__mro__}
    if "torch" in packages:
        from .torch import TORCH

        return TORCH
    if "cupy" in packages:
        from .cupy import CUPY

        return CUPY
    if "dask" in packages and hasattr(kind, "numblocks"):
        from .dask import DASK

        return DASK
    if "numpy" not in packages and not packages.isdisjoint(("jax", "jaxlib")):
        from .jax import JAX

        return JAX
    if "numpy" not in packages and hasattr(kind, "__array_namespace__"):
        from .standard import STANDARD

        return STANDARD
    return NUMPY


class _Libraries(dict[type, Library]):
    def __missing__(self, kind: type) -> Library:
        return self.setdefault(kind, _find(kind))


_LIBRARIES = _Libraries()


def library_of(value: Any) -> Library:
    torch = sys.modules.get("torch")
    if torch and torch.compiler.is_dynamo_compiling():
        # `torch.compile` reads this function, and could not read the search or guard its cache.
        if isinstance(value, torch.Tensor):
            from .torch import TORCH

            return TORCH
        if isinstance(value, PLAIN):
            return NUMPY
    return _LIBRARIES[type(value)]


def leader(values: Iterable[Any]) -> tuple[Library, Any]:
    """The library that takes in all of these values, and one that belongs to it."""
    like, *others = values
    for value in others:
        if library_of(value).rank > library_of(like).rank:
            like = value
    return library_of(like), like
