"""Puts Latite under the frameworks' own linear algebra.

Each framework has a module here with a context manager `installed`. As it is entered, that raises
for a version that it cannot serve.
"""

import importlib
import sys
import threading
import warnings
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack
from importlib.abc import MetaPathFinder
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from .. import _native
from .calls import forced_device

__all__ = ["install", "uninstall"]

_FRAMEWORKS = ("numpy", "torch", "jax", "cupy")
_lock = threading.RLock()
#: What undoes the installation in each framework that has been seen.
_seen: dict[str, ExitStack] = {}


def install() -> None:
    """Runs the program's own linear algebra on Latite, in PyTorch, JAX, CuPy and NumPy.

    A framework may be imported before or after. Its results keep their shapes, types and strides,
    and its gradients and exceptions stay as they are. A call that Latite lacks, or would run
    slower, goes to the framework. If `LATITE_DEVICE` is set, Latite takes every call that it can,
    on arrays of the host too.

    Raises
    ------
    ValueError
        If `LATITE_DEVICE` is not the name of a device.
    RuntimeError
        If that device or its driver is absent.

    Examples
    --------
    >>> latite.install()
    >>> np.linalg.solve([[0.0, 1.0], [2.0, 0.0]], [3.0, 8.0])
    array([4., 3.])
    >>> latite.uninstall()
    """
    if device := forced_device():
        _native.open_device(device)
    with _lock:
        if _FINDER not in sys.meta_path:
            sys.meta_path.insert(0, _FINDER)
        for name in _FRAMEWORKS:
            if sys.modules.get(name):
                _install_in(name)


def uninstall() -> None:
    """Gives every framework its own linear algebra back. No other thread may be using one.

    Examples
    --------
    >>> latite.install()
    >>> latite.uninstall()
    """
    with _lock:
        if _FINDER in sys.meta_path:
            sys.meta_path.remove(_FINDER)
        while _seen:
            _seen.popitem()[1].close()


def _install_in(name: str) -> None:
    if name in _seen:
        return
    _seen[name] = ExitStack()
    try:
        adapter = importlib.import_module(f".{name}", __name__)
        installed: AbstractContextManager[None] = adapter.installed(bool(forced_device()))
        _seen[name].enter_context(installed)
    # The frameworks promise none of the parts that are replaced, so any error may come of a change.
    except Exception as error:
        version = getattr(sys.modules[name], "__version__", "")
        message = f"Latite cannot serve {name} {version}, and leaves it alone: {error!r}"
        warnings.warn(message, stacklevel=3)


class _Loader:
    """Stands for a framework's loader, and installs Latite once that has run."""

    def __init__(self, loader: Any) -> None:
        self.loader = loader

    def __getattr__(self, name: str) -> Any:
        return getattr(self.loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self.loader
        self.loader.exec_module(module)
        with _lock:
            if _FINDER in sys.meta_path:
                _install_in(module.__name__)


class _Finder(MetaPathFinder):
    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in _FRAMEWORKS:
            return None
        others = (own for own in sys.meta_path if own is not self and hasattr(own, "find_spec"))
        spec: Any = next(filter(None, (own.find_spec(name, path, target) for own in others)), None)
        if spec and spec.loader:
            spec.loader = _Loader(spec.loader)
        return spec if spec else None


_FINDER = _Finder()
