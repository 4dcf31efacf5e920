"""What `latite run` starts, with the arguments `summary|quiet script|module NAME ARGS…`."""

import atexit
import os
import runpy
import sys
from pathlib import Path

from . import calls, install

_BAD_USAGE = 2


def main() -> None:
    _, report, kind, *sys.argv = sys.argv
    name = sys.argv[0]
    try:
        if kind == "script":
            os.stat(name)
        install()
    except (OSError, ValueError, RuntimeError) as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(1 if isinstance(error, RuntimeError) else _BAD_USAGE)
    if report == "summary":
        atexit.register(lambda: print(calls.summary(), file=sys.stderr))
    # The program finds its own modules as it would under `python`.
    if kind == "module":
        sys.path.insert(0, os.getcwd())
        runpy.run_module(name, run_name="__main__", alter_sys=True)
    else:
        sys.path.insert(0, str(Path(name).resolve().parent))
        runpy.run_path(os.path.abspath(name), run_name="__main__")


if __name__ == "__main__":
    main()
