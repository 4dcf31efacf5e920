"""Where arrays of the host are worked on. Those of a GPU stay on their own card."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any
from urllib.parse import urlsplit

from . import _native

__all__ = ["assign_devices", "devices", "release_memory", "using"]

#: The device of the innermost `using`.
chosen: ContextVar[str | None] = ContextVar("latite_device", default=None)
#: The device of each Dask worker in this process, by the worker's address.
of_workers: dict[str, str] = {}


def devices() -> list[str]:
    """Lists the devices that can be opened. This starts every driver.

    Returns
    -------
    list of str
        Names such as "cuda:0", "opencl:0" and "cpu".

    Examples
    --------
    >>> "cpu" in latite.devices()
    True
    """
    return [name for name, _ in _native.list_devices()]


@contextmanager
def using(device: str) -> Iterator[None]:
    """Chooses the device on which arrays of the host are computed, for one `with` block.

    Within the block, and in this thread, those arrays are copied to the device and back. Outside
    it they go to the device that `LATITE_DEVICE` names, or else stay on "cpu". Arrays on a GPU
    always stay on their own card.

    Parameters
    ----------
    device : str
        One of the names that `devices` gives.

    Returns
    -------
    context manager

    Raises
    ------
    ValueError
        If the name is not that of a device.
    RuntimeError
        If the device or its driver is absent.

    Examples
    --------
    >>> with latite.using("cpu"):
    ...     latite.inv([[4.0]])
    array([[0.25]])
    """
    _native.open_device(device)
    previous = chosen.set(device)
    try:
        yield
    finally:
        chosen.reset(previous)


def release_memory() -> None:
    """Waits for the calls that still hold their inputs, and frees idle scratch memory.

    Call it before another library needs a card's memory, or before JAX donates an input.

    Raises
    ------
    RuntimeError
        If a device has stopped working.

    Examples
    --------
    >>> inverse, statuses = latite.inv(np.eye(100), check=False)
    >>> latite.release_memory()
    """
    _native.release_memory()


def assign_devices(client: Any, names: Sequence[str] | None = None) -> dict[str, str]:
    """Gives each worker of a Dask cluster one device, on which it computes NumPy's chunks.

    Call it again when workers have joined or restarted.

    Parameters
    ----------
    client : distributed.Client
        The cluster's client.
    names : list of str, optional
        The devices that the workers of each machine take in turn. The default is the machine's
        CUDA cards, else its other GPUs, else "cpu".

    Returns
    -------
    dict
        The name of each worker's device, by the worker's address.

    Raises
    ------
    ValueError
        If `names` is empty, is one string, or holds something that names no device.

    Examples
    --------
    >>> from distributed import Client
    >>> with Client(host="127.0.0.1", n_workers=1, dashboard_address=None) as client:
    ...     list(latite.assign_devices(client, ["cpu"]).values())
    ['cpu']
    """
    if isinstance(names, str) or (names is not None and not names):
        raise ValueError(f"names must be a list of devices, not {names!r}")
    earlier: Counter[str | None] = Counter()
    places = {}
    for address in sorted(client.nthreads()):
        machine = urlsplit(address).hostname
        places[address] = earlier[machine]
        earlier[machine] += 1
    return dict(client.run(_take_device, places, names, workers=list(places)))


def _take_device(places: dict[str, int], names: Sequence[str] | None, dask_worker: Any) -> str:
    if names is None:
        gpus = [name for name, is_gpu in _native.list_devices() if is_gpu]
        names = [name for name in gpus if name.startswith("cuda")] or gpus or ["cpu"]
    name = names[places[dask_worker.address] % len(names)]
    _native.open_device(name)
    of_workers[dask_worker.address] = name
    return name
