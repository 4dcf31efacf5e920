"""The operators that stand for Latite's calls in a traced program.

Exported programs store their names and schemas, and the operations' names and options.
"""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import _C, Tensor
from torch._library.effects import EffectType

from ..base import Results
from ..signatures import SIGNATURES, Check, Options, in_core, options_as_text, options_from_text
from ..transforms import inferred
from .native import NAMES, TYPES, NoMemoryError, compute, never_compiled

_SCHEMA = "(str routine, str options, Tensor[] operands, bool? check) -> Tensor[]"
#: Above these orders a routine may wait whatever `check` is, since the host takes part in it.
_WAITING_ORDERS = {
    **dict.fromkeys(("eig", "eigvals", "schur", "schur_reorder", "sqrtm"), 128),
    **dict.fromkeys(("solve_sylvester", "solve_lyapunov"), 128),
    **dict.fromkeys(("expm", "expm_frechet", "expm_derivative"), 16),
    "polar": 768,
    "logm": 0,
}
_LIBRARY = torch.library.Library("latite", "DEF")


@never_compiled
def _run(routine: str, options: str, operands: list[Tensor], check: Check) -> list[Tensor]:
    name, given = in_core(routine, operands)
    return list(compute(name, options_from_text(options), given, check))


def _fake(routine: str, options: str, operands: list[Tensor], check: Check) -> list[Tensor]:
    like, shapes = operands[0], [own.shape for own in operands]
    outputs = inferred(routine, options_from_text(options), shapes, NAMES[like.dtype], check)
    return [like.new_empty(shape, dtype=TYPES[dtype]) for shape, dtype in outputs]


_TAGS = torch.Tag.flexible_layout, torch.Tag.pt2_compliant_tag
_NAMES = {"call": _TAGS, "call_and_wait": (*_TAGS, torch.Tag.cudagraph_unsafe)}
for _name, _tags in _NAMES.items():
    _LIBRARY.define(_name + _SCHEMA, tags=_tags)
    _LIBRARY.impl(_name, _run, "CompositeExplicitAutograd")
    _LIBRARY.impl(_name, _fake, "Meta")
# A checked call must run for its error, even if no result of it is used.
_LIBRARY._register_effectful_op("latite::call_and_wait", EffectType.ORDERED)


def differentiate_by(function: Callable[[str, Options, Sequence[Tensor], Check], Results]) -> None:
    """Gives the operators their gradients."""

    @never_compiled
    def kernel(routine: str, options: str, operands: list[Tensor], check: Check) -> list[Tensor]:
        return list(function(routine, options_from_text(options), operands, check))

    for name in _NAMES:
        _LIBRARY.impl(name, kernel, "Autograd")


def is_traced(tensors: Sequence[Any]) -> bool:
    """Whether a mode or a subclass must see each call. It would miss one that went around it."""
    return (
        _C._len_torch_dispatch_stack() > 0
        or _C._dispatch_tls_is_dispatch_key_included(_C.DispatchKey.PreDispatch)
        or any(tensor._python_dispatch for tensor in tensors)
    )


def dispatch(routine: str, options: Options, tensors: Sequence[Tensor], check: Check) -> Results:
    """Makes a call through PyTorch's dispatcher."""
    is_large = routine in _WAITING_ORDERS and any(
        own.shape[-1] > _WAITING_ORDERS[routine] for own in tensors
    )
    waits = is_large or (check and SIGNATURES[routine].has_statuses)
    operator = torch.ops.latite.call_and_wait if waits else torch.ops.latite.call
    return tuple(operator.default(routine, options_as_text(options), list(tensors), check))


def evaluate(routine: str, options: Options, tensors: Sequence[Tensor], check: Check) -> Results:
    """Makes a call that records no gradient, past the dispatcher if nothing there needs it."""
    if not is_traced(tensors):
        try:
            name, given = in_core(routine, tensors)
            return compute(name, options, given, check)
        except NoMemoryError:
            pass  # The dispatcher serves meta tensors, known zeros and what torch.func has left.
    with _C._AutoDispatchBelowAutograd():
        return dispatch(routine, options, tensors, check)
