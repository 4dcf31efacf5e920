"""Puts Latite under the frameworks' own linear algebra.

Each framework has a module here with a context manager `installed`. As it is entered, that raises
for a version that it cannot serve.
"""

import importlib
import sys
import threading
import warnings
from contextlib import AbstractContextManager, ExitStack

from .. import _native
from .calls import forced_device
from .launch import FRAMEWORKS, ImportHook, is_imported

__all__ = ["install", "uninstall"]

_lock = threading.RLock()
#: What undoes the installation in each framework that has been seen.
_seen: dict[str, ExitStack] = {}


def install() -> None:
    """Runs the program's own linear algebra on Latite, in PyTorch, JAX, CuPy and NumPy.

    A framework may be imported before or after. Its results keep their shapes and types,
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
        if _HOOK not in sys.meta_path:
            sys.meta_path.insert(0, _HOOK)
        # A framework that `latite run` catches importing NumPy is followed when it has ended.
        for name in filter(is_imported, FRAMEWORKS):
            _install_in(name)


def uninstall() -> None:
    """Gives every framework its own linear algebra back. No other thread may be using one.

    Examples
    --------
    >>> latite.install()
    >>> latite.uninstall()
    """
    with _lock:
        if _HOOK in sys.meta_path:
            sys.meta_path.remove(_HOOK)
        while _seen:
            _seen.popitem()[1].close()


def follow(name: str) -> None:
    """Installs Latite in a module that has just run, if it is a framework and that is wanted."""
    with _lock:
        if name in FRAMEWORKS and _HOOK in sys.meta_path:
            _install_in(name)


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


_HOOK = ImportHook(FRAMEWORKS, follow)
