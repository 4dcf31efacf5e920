"""Hands each call to the library that its arrays belong to. None is imported before it is seen."""

from collections.abc import Sequence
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


_OF_TYPE = _Libraries()


def run(routine: str, options: object, operands: Sequence[Any], check: bool) -> tuple[Any, ...]:
    """The results of a routine of the native module, and without `check` then the statuses."""
    kind = type(operands[0])
    library = _OF_TYPE[kind]
    for other in operands:
        if type(other) is not kind:
            like = max(operands, key=lambda own: _OF_TYPE[type(own)].rank)
            library = _OF_TYPE[type(like)]
            operands = [library.adopt(own, like) for own in operands]
            break
    return library.run(routine, options, operands, check)
