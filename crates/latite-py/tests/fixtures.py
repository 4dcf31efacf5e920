"""The kinds of array and the devices that are installed, and how to make operands for each."""

import importlib
import importlib.util
import os
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

import latite

TYPES = (np.float32, np.float64, np.complex64, np.complex128)


@dataclass(frozen=True)
class Backend:
    """A kind of array, and the device that computes on it."""

    name: str
    send: Callable
    fetch: Callable = np.asarray
    #: The device for arrays of the host.
    device: str = "cpu"
    #: Whether its views may have any positive strides, and negative ones too.
    has_views: bool = True
    has_reversals: bool = True
    #: The random cases of each property. OpenCL compiles slowly, so it takes few, and one type.
    cases: int = 25
    types: tuple = TYPES
    is_cuda: bool = False

    def place(self, values, random):
        """The same values, under random strides where the library has those."""
        if not self.has_views or values.ndim == 0:
            return self.send(values)
        order = random.permutation(values.ndim) if random.random() < 0.5 else np.arange(values.ndim)
        choices = [1, 1, 1, 2, -1, -2] if self.has_reversals else [1, 1, 2]
        steps = random.choice(choices, values.ndim) if random.random() < 0.5 else [1] * values.ndim
        picked = tuple(slice(None, None, int(step)) for step in steps)
        shape = [values.shape[axis] * abs(step) for axis, step in zip(order, steps, strict=True)]
        stored = np.full(shape, np.nan if values.dtype.kind in "fc" else -1, values.dtype)
        stored[picked] = values.transpose(order)
        view, back = self.send(stored)[picked], [int(axis) for axis in np.argsort(order)]
        return view.permute(back) if hasattr(view, "permute") else view.transpose(back)


def installed(package):
    is_required = os.environ.get("LATITE_REQUIRE_OPENCL") and package != "cupy"
    return (
        importlib.import_module(package)
        if is_required or importlib.util.find_spec(package)
        else None
    )


torch, jax, cupy = (installed(package) for package in ("torch", "jax", "cupy"))
OPENCL = [name for name in latite.devices() if name.startswith("opencl")][:1]
CUDA = [name for name in latite.devices() if name.startswith("cuda")][:1]
assert OPENCL or not os.environ.get("LATITE_REQUIRE_OPENCL")


def _backends():
    yield Backend("numpy", np.array, cases=150)
    for name in CUDA or OPENCL:
        few = {} if CUDA else {"cases": 4, "types": (np.complex64,)}
        yield Backend(f"numpy-{name}", np.array, device=name, **few)
    for device in ["cpu", "cuda"][: 1 + len(CUDA)]:
        is_cuda = device == "cuda"
        if torch:
            yield Backend(
                f"torch-{device}",
                lambda values, device=device: torch.tensor(np.array(values), device=device),
                lambda tensor: tensor.cpu().numpy(),
                has_reversals=False,
                is_cuda=is_cuda,
            )
        if jax:
            yield Backend(
                f"jax-{device}",
                lambda values, device=device: jax.device_put(values, jax.devices(device)[0]),
                has_views=False,
                cases=4,
                is_cuda=is_cuda,
            )
    if cupy and CUDA:
        yield Backend("cupy", cupy.array, cupy.asnumpy, is_cuda=True)


BACKENDS = list(_backends())
