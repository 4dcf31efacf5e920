"""What `latite run` starts, with the arguments `summary|quiet script|module NAME ARGS…`.

It is run as a file, and imports the package only after the script has imported a framework. So a
variable that the script sets first, such as `OMP_NUM_THREADS`, still reaches that framework.
"""

import atexit
import builtins
import importlib
import os
import runpy
import sys
from collections.abc import Callable, Collection, Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader
from types import ModuleType
from typing import Any

FRAMEWORKS = ("numpy", "torch", "jax", "cupy")
_BAD_USAGE = 2


def is_imported(name: str) -> bool:
    """Whether a module's import has ended."""
    module = sys.modules.get(name)
    return bool(module) and not getattr(getattr(module, "__spec__", None), "_initializing", False)


class ImportHook:
    """A finder for `sys.meta_path`, which calls a function after each of some modules has run."""

    def __init__(self, names: Collection[str], then: Callable[[str], None]) -> None:
        self.names, self.then = names, then

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name not in self.names:
            return None
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec: Any = hasattr(finder, "find_spec") and finder.find_spec(name, path, target)
            if spec:
                spec.loader = spec.loader and _Loader(spec.loader, self.then)
                return spec  # type: ignore[no-any-return]
        return None


class _Loader:
    def __init__(self, loader: Any, then: Callable[[str], None]) -> None:
        self.loader, self.then = loader, then

    def __getattr__(self, name: str) -> Any:
        return getattr(self.loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self.loader
        self.loader.exec_module(module)
        self.then(module.__name__)


def _install_at_first_use() -> None:
    is_installed = False

    def after(name: str) -> None:
        nonlocal is_installed
        # The package itself imports NumPy.
        if name != "latite" and "latite" in sys.modules and not is_imported("latite"):
            return
        is_first, is_installed = not is_installed, True
        package = importlib.import_module("latite._install")
        if is_first:
            package.install()
        package.follow(name)

    sys.meta_path.insert(0, ImportHook((*FRAMEWORKS, "latite"), after))
    for name in filter(is_imported, FRAMEWORKS):
        after(name)


def _report() -> None:
    calls = sys.modules.get("latite._install.calls")
    print(calls.summary() if calls else "latite: no framework was imported", file=sys.stderr)


def main() -> None:
    """Runs the program as `python` would, in a `__main__` that outlasts its last line."""
    _, report, kind, *sys.argv = sys.argv
    name = sys.argv[0]
    if kind == "script" and not os.path.isfile(name):
        print(f"error: {name} is not a file", file=sys.stderr)
        sys.exit(_BAD_USAGE)
    if report == "summary":
        atexit.register(_report)
    _install_at_first_use()
    program = sys.modules["__main__"] = ModuleType("__main__")
    vars(program).update(__builtins__=builtins)
    if kind == "module":
        sys.path.insert(0, os.getcwd())
        runpy._run_module_as_main(name)  # type: ignore[attr-defined]
    else:
        path = os.path.abspath(name)
        sys.path.insert(0, os.path.dirname(os.path.realpath(path)))
        loader = SourceFileLoader("__main__", path)
        vars(program).update(__file__=path, __cached__=None, __loader__=loader)
        exec(loader.source_to_code(loader.get_data(path), path), vars(program))
