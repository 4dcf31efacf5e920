"""Finds the library that an array belongs to. None is imported before one of its arrays is seen."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from .base import Library
from .numpy import NUMPY


def _means_more_than_its_values(kind: type) -> bool:
    """Whether a subclass of NumPy's array has a mask, or its own arithmetic as units do."""
    hooks = ("__array_ufunc__", "__array_function__")
    return issubclass(kind, np.ndarray) and (
        hasattr(kind, "mask")
        or any(getattr(kind, hook) is not getattr(np.ndarray, hook) for hook in hooks)
    )


def _library_of(kind: type) -> Library:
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
    if "numpy" not in packages and ("jax" in packages or hasattr(kind, "__array_namespace__")):
        from .standard import STANDARD

        return STANDARD
    return NUMPY


class _Libraries(dict[type, Library]):
    def __missing__(self, kind: type) -> Library:
        return self.setdefault(kind, _library_of(kind))


LIBRARY_OF = _Libraries()


def leader(values: Iterable[Any]) -> tuple[Library, Any]:
    """The library that takes in all of these values, and one that belongs to it."""
    like = max(values, key=lambda own: LIBRARY_OF[type(own)].rank)
    return LIBRARY_OF[type(like)], like
