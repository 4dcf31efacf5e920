"""The tuner, which runs in another process, so that a bad candidate cannot harm this one."""

import json
import subprocess
import sys
from typing import Any

from . import _devices, _native

__all__ = ["tune"]

#: The words that start the command. `-P` keeps the working folder off the path.
PROGRAM = [sys.executable, "-P", "-m", "latite"]
_BAD_USAGE = 2


def tune(*workloads: str, budget: float = 60, device: str | None = None) -> dict[str, Any]:
    """Searches for faster kernel parameters, and stores them for every later call.

    Parameters
    ----------
    *workloads : str
        Workloads such as "gesv/f64/32/40000:row-major", or names of LAPACK's routines. With
        none, every routine has a ladder of sizes.
    budget : float, default 60
        The time to spend, in seconds.
    device : str, optional
        The device to tune. The default is the one that `using` has chosen, or else the best.

    Returns
    -------
    dict
        The report of `latite tune --json`.

    Raises
    ------
    ValueError
        If a workload or the device's name is not valid.
    RuntimeError
        If the tuner fails.

    Examples
    --------
    >>> report = latite.tune("getrf/f32/16", budget=1, device="cpu")
    >>> [row["workload"] for row in report["workloads"]]
    ['getrf/f32/16']
    """
    command = [*PROGRAM, "tune", "--json", f"--budget={float(budget)}"]
    if name := device or _devices.chosen.get():
        command.append(f"--device={name}")
    finished = subprocess.run([*command, "--", *workloads], capture_output=True, text=True)
    _native.forget_parameters()
    if finished.returncode != 0:
        kind = ValueError if finished.returncode == _BAD_USAGE else RuntimeError
        raise kind(finished.stderr.strip())
    report: dict[str, Any] = json.loads(finished.stdout)
    return report
