"""Hands each call to the library that its arrays belong to."""

from collections.abc import Callable, Sequence
from typing import Any

from . import lists
from .base import Results
from .kinds import leader, library_of
from .signatures import Options


def run(
    routine: str,
    operands: Sequence[Any],
    check: bool,
    into: Callable[..., Any] | None = None,
    **options: float | None,
) -> Any:
    """Runs the core's operation of this name, on operands in the order of its signature.

    Returns the one result, a tuple of several, or what `into` makes of them. Without `check` it
    returns that and the statuses. An option that is None is left out.
    """
    kind = type(operands[0])
    run_on = _run_mixed if issubclass(kind, lists.SEQUENCES) else library_of(operands[0]).run
    for other in operands:
        if type(other) is not kind:
            run_on = _run_mixed
    outputs = run_on(routine, options, operands, check := bool(check))
    if not into and len(outputs) == (1 if check else 2):
        return outputs[0] if check else outputs
    results = outputs if check else outputs[:-1]
    result = into(*results) if into else results
    return result if check else (result, outputs[-1])


def _run_mixed(routine: str, options: Options, operands: Sequence[Any], check: bool) -> Results:
    if lists.are_batches(routine, options, operands):
        return lists.run(routine, options, operands, check)
    library, like = leader(operands)
    return library.run(routine, options, [library.adopt(own, like) for own in operands], check)
