"""Replaces PyTorch's kernels. Autograd, `torch.func` and the compiler lie above those, and stay."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import torch

from ..._libraries.torch.native import never_compiled
from ..calls import attempt
from .backward import RECORDERS
from .kernels import FACTORS_TRANSPOSE, KERNELS, allocator


def _probe_factors() -> None:
    """Finds which operators factor the transpose of a matrix that is stored by rows."""
    a = torch.tensor([[4.0, 1.0], [2.0, 3.0]], dtype=torch.float64, device="cpu")
    factors = {
        "_linalg_solve_ex": torch.ops.aten._linalg_solve_ex(a, a)[1],
        "_linalg_det": torch.ops.aten._linalg_det(a)[1],
        "_linalg_slogdet": torch.ops.aten._linalg_slogdet(a)[2],
    }
    for name, own in factors.items():
        FACTORS_TRANSPOSE[name] = {1.0: False, 2.0: True}[own[0, 1].item()]


@never_compiled
def _either(
    ours: Callable[..., Any], theirs: Any, keys: Any, *arguments: Any, **options: Any
) -> Any:
    result = ours(*arguments, **options)
    return theirs.call_boxed(keys, *arguments, **options) if result is None else result


def _if_recording(recorder: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    return recorder(*arguments, **options) if torch.is_grad_enabled() else None


def _replace(library: Any, name: str, arguments: list[str], key: str, ours: Any) -> None:
    operator = getattr(torch.ops.aten, name).default
    if [own.name for own in operator._schema.arguments] != arguments:
        raise NotImplementedError(f"its kernel has changed to {operator._schema}")
    theirs = torch.library.get_kernel(operator, key)
    library.impl(operator, partial(_either, ours, theirs), key, with_keyset=True)


@contextmanager
def installed(is_forced: bool) -> Iterator[None]:
    with torch._C._DisableTorchDispatch(), torch._C.DisableTorchFunction():
        _probe_factors()
    if torch.version.cuda:
        allocator()
    library = torch.library.Library("aten", "IMPL")
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "(?s).*Overriding a previously registered kernel")
            for key in ["CUDA"] * bool(torch.version.cuda) + ["CPU"] * is_forced:
                for name, (kernel, arguments) in KERNELS.items():
                    _replace(
                        library, name, arguments, key, partial(attempt, f"torch.{name}", kernel)
                    )
                for name, (recorder, arguments) in RECORDERS.items():
                    _replace(
                        library, name, arguments, f"Autograd{key}", partial(_if_recording, recorder)
                    )
        yield
    finally:
        library._destroy()
