"""What PyTorch's and JAX's transforms both need of a call: its shapes, and a way to map it."""

from collections.abc import Callable, Sequence
from itertools import zip_longest
from typing import Any

from .. import _native
from .._errors import LinAlgError, renumbered
from .base import Results, by_matrix
from .signatures import SIGNATURES, Check, Operand, Options, Signature, in_core

#: Runs a call on these operands.
Call = Callable[[Sequence[Any]], Results]


def on_matrices(routine: str, operands: Sequence[Any], call: Call) -> Results:
    """Makes a call in which each vector that stands for a matrix has become one."""
    signature, matrices, absent = SIGNATURES[routine], list(operands), set()
    for place, (operand, array) in enumerate(zip(signature.inputs, operands, strict=True)):
        if array.ndim == operand.min_ndim < operand.max_ndim:
            matrices[place] = array[:, None] if place else array[None]
            absent.add(operand.axes[1 if place else 0])
    results = list(call(matrices))
    for place, result in enumerate(signature.results if absent else ()):
        index = (0 if axis in absent else slice(None) for axis in result.axes)
        results[place] = results[place][(..., *index)]
    return tuple(results)


def matrix_by_matrix(
    xp: Any,
    run: Callable[[str, Options, Sequence[Any], Check], Results],
    routine: str,
    options: Options,
    operands: Sequence[Any],
    check: Check,
) -> Results:
    """Makes a call for each matrix of the lists, so that each has its own node in a graph."""
    rows, is_shared = [], not isinstance(operands[0], list)
    for index, arrays in enumerate(by_matrix(operands)):
        try:
            rows.append(run(routine, options, arrays, check))
        except ValueError as error:
            if not isinstance(error, LinAlgError) or error.index is None:
                raise type(error)(f"matrix [{index}]: {error}") from None
            raise renumbered(error, () if is_shared else (index,)) from None
    signature, results = SIGNATURES[routine], [list(own) for own in zip(*rows, strict=True)]
    if is_shared:
        # An operation of several operands has the same results under all its options.
        pairs = zip(signature.outputs(check), results, strict=True)
        return tuple(own[0] if output.follows_first else own for output, own in pairs)
    if check is False and signature.has_statuses:
        results[-1] = xp.stack(results[-1])
    return tuple(results)


def inferred(
    routine: str, options: Options, shapes: Sequence[Sequence[Any]], dtype: str, check: Check
) -> list[tuple[tuple[Any, ...], str]]:
    """The shape and the type of each output of a call on matrices.

    Extents may be symbols. Whether such shapes agree is left to the call itself.
    """
    routine, shapes = in_core(routine, shapes)
    signature = Signature(routine, options)
    symbols: dict[int, Any] = {}
    pairs = zip(signature.inputs, shapes, strict=True)
    batches = [tuple(shape[: len(shape) - own.max_ndim]) for own, shape in pairs]
    if all(type(extent) is int for shape in shapes for extent in shape):
        common, cores = _native.infer(routine, options, shapes, dtype)
    else:
        stand_ins, symbols = _stand_ins(signature.inputs, shapes)
        cores = _native.infer(routine, options, stand_ins, dtype)[1]
        columns = zip_longest(*map(reversed, batches), fillvalue=1)
        common = [next((own for own in column if own != 1), 1) for column in columns][::-1]

    outputs = []
    for output, (core, name) in zip(signature.outputs(check), cores[len(shapes) :], strict=False):
        batch = batches[0] if output.follows_first else common
        outputs.append(((*batch, *(symbols.get(own, own) for own in core)), name))
    return outputs


def _stand_ins(
    inputs: Sequence[Operand], shapes: Sequence[Sequence[Any]]
) -> tuple[list[list[int]], dict[int, Any]]:
    """Small matrices on which the core can infer, and the extent that each of theirs stands for."""
    extents: dict[str, Any] = {}
    for operand, shape in zip(inputs, shapes, strict=True):
        if len(shape) < operand.max_ndim:
            raise LinAlgError(f"{operand.name} must have at least {operand.max_ndim} dimensions")
        extents = dict(zip(operand.axes[::-1], shape[::-1], strict=False)) | extents
    numbers = {"k": 2, "m": 4, "n": 5, "l": 6}
    if inputs[0].axes == ["m", "n"] and extents["n"] <= extents["m"]:
        numbers["n"] = 4 if extents["n"] == extents["m"] else 3
    # There is a pivot or a tau for each element of the diagonal.
    steps = min(numbers[axis] for axis in inputs[0].axes)
    stand_ins = [[numbers.get(axis, steps) for axis in operand.axes] for operand in inputs]
    return stand_ins, {numbers[axis]: own for axis, own in extents.items() if axis}


def mapped(
    xp: Any,
    signature: Signature,
    check: Check,
    operands: Sequence[Any],
    axes: Sequence[int | None],
    call: Call,
) -> tuple[list[Any], list[int | None]]:
    """Makes one call for all indices along the operands' axes. Gives its outputs and theirs."""
    given = list(zip(signature.inputs, operands, axes, strict=True))
    size = next(array.shape[axis] for _, array, axis in given if axis is not None)
    ranks = [array.ndim - own.max_ndim - (axis is not None) for own, array, axis in given]
    is_first_mapped = any(own.follows_first and axis is not None for own, _, axis in given)

    arrays = []
    for (operand, array, axis), rank in zip(given, ranks, strict=True):
        array = array[None] if axis is None else xp.moveaxis(array, axis, 0)
        if operand.follows_first and is_first_mapped:
            array = xp.broadcast_to(array, (size, *array.shape[1:]))
        arrays.append(array[(slice(None), *[None] * (max(ranks) - rank))])

    results, result_axes = [], []
    for output, result in zip(signature.outputs(check), call(arrays), strict=True):
        is_mapped = is_first_mapped or not output.follows_first
        if output.follows_first:
            result = result[(slice(None) if is_mapped else 0, *[0] * (max(ranks) - ranks[0]))]
        results.append(result)
        result_axes.append(0 if is_mapped else None)
    return results, result_axes
